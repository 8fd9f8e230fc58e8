/** Reduces the reply to a search to a count and digests, which are equal if a user would call two replies the same. */
import { isPlainObject, mapValues, omit } from 'es-toolkit';
import { digest } from '../../shared/digest.ts';
import type { SearchReply } from '../gateway/sample-queries.ts';

/** A sum of floating-point numbers depends on the order of its terms, in its last digits. */
const SIGNIFICANT_DIGITS = 10;

/** OpenSearch 3 scales every score down without changing the ranking. `sort` may hold a score. */
const INCIDENTAL = ['_score', 'sort', '_explanation', '_shard', '_node'];

function ofHit(hit: Record<string, unknown>): unknown {
  return { ...omit(hit, INCIDENTAL), inner_hits: ofComputed(hit.inner_hits) };
}

/** Aggregations and inner hits may hold further lists of hits, at any depth. */
function ofComputed(value: unknown): unknown {
  if (typeof value === 'number') return Number.isInteger(value) ? value : value.toPrecision(SIGNIFICANT_DIGITS);
  if (Array.isArray(value)) return value.map(ofComputed);
  if (!isPlainObject(value)) return value;
  const fields: Record<string, unknown> = value;
  const { hits, total } = fields;
  return Array.isArray(hits) && hits.every(isPlainObject)
    ? { total, hits: hits.map(ofHit) }
    : mapValues(fields, ofComputed);
}

export function digestsOf({ hits: { total, hits }, aggregations, suggest }: SearchReply) {
  const each = hits.map((hit) => digest(ofHit(hit), 32));
  return {
    total: total?.value,
    hits: digest(each.toSorted()),
    order: digest(each),
    aggregations: digest(ofComputed({ aggregations, suggest })),
  };
}

import { orderBy, sumBy, uniq } from 'es-toolkit';
import type { InputOf } from '../../shared/contracts/jobs/operations.ts';
import type { Request } from '../../shared/contracts/jobs/protocol.ts';
import { digest } from '../../shared/digest.ts';
import { OPERATOR } from '../../shared/names.ts';
import type { LiveIndex } from '../gateway/index-list.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { isUserData } from './collapse.ts';
import { packCounts, packNames } from './counts.ts';
import type { SnapshotMetadata } from './metadata.ts';
import { fits, isTemporary, quoted, resolve } from './patterns.ts';
import { seriesOf } from './series.ts';

/**
 * Returns the names to include in a snapshot, and the open indices behind those names. Unlike in a restore, a pattern
 * also matches names with a leading dot. Selecting a backing index selects its whole data stream.
 */
export function choose(live: LiveIndex[], patterns?: string[]) {
  // A searchable snapshot index keeps its data in another snapshot, so a new snapshot would list it without data.
  const possible = live.filter(({ name, searchableSnapshot }) => !isTemporary(name) && !searchableSnapshot);
  const names = resolve(patterns, (pattern) => {
    const matches = possible.filter(({ name, stream, aliases }) =>
      [name, stream ?? name, ...aliases].some((one) => fits(pattern, one)),
    );
    if (matches.length === 0 && !pattern.includes('*'))
      throw new Blocked('NoIndices', `The cluster has no index "${pattern}" that a snapshot can hold.`);
    return uniq(matches.map(({ name, stream }) => stream ?? name));
  });
  if (patterns && names.length === 0) throw new Blocked('NoIndices', `No index matches ${quoted(patterns)}.`);
  const chosen = new Set(names);
  const open = live.filter((index) => index.open && chosen.has(index.stream ?? index.name));
  return { names, open: open.map(({ name }) => name) };
}

/** OpenSearch rejects larger snapshot metadata. */
const METADATA_BYTES = 1024;

const MOST_MOUNTED = 40;

/** Puts the older indices of a series last. They no longer change, and may leave the backups without a warning. */
const ranked = <Entry extends [index: string, ...unknown[]]>(entries: Entry[]) =>
  orderBy(
    entries.filter(([index]) => isUserData(index)),
    [([index]) => Number(seriesOf(index) !== undefined), ([index]) => index.slice(seriesOf(index)?.length)],
    ['asc', 'desc'],
  );

export function buildMetadata(
  cluster: Request['cluster'] & Pick<Context, 'namespaceId'>,
  { owner, scheduled, indices, accepted, lastVerified }: Omit<InputOf<'snapshot'>, 'repository' | 'snapshot'>,
  indexCounts: [index: string, documents: number | undefined][] = [],
  mounted: string[] = [],
): SnapshotMetadata {
  const named = ranked(mounted.map((index): [string] => [index])).slice(0, MOST_MOUNTED);
  const counts = indexCounts.filter((entry): entry is [string, number] => entry[1] !== undefined);
  const metadata = {
    managed_by: OPERATOR,
    cluster: cluster.name,
    cluster_uuid: cluster.uuid,
    namespace_id: cluster.namespaceId,
    owner,
    scheduled,
    all_indices: !indices,
    accepted,
    last_verified: lastVerified && digest(lastVerified),
    documents: counts.length === indexCounts.length ? sumBy(counts, ([, documents]) => documents) : undefined,
    ...(named.length > 0 && { mounted: packNames(named.flat()) }),
    counts: '',
  } as const;
  // An index whose count does not fit is compared by its size.
  return { ...metadata, counts: packCounts(ranked(counts), METADATA_BYTES - 1 - JSON.stringify(metadata).length) };
}

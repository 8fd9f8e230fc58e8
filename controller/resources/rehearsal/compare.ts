/** Turns what the two versions have made of one snapshot into sentences. */
import { compact } from 'es-toolkit';
import type { QueryOutcome, Trial } from '../../../shared/api/operation/rehearsal.ts';

export interface Versions {
  from: string;
  to: string;
}

export const NOT_PROVEN = [
  'That nodes of both versions work together during the rolling upgrade, or that the new version opens the existing volumes.',
  'That writes, ingest pipelines, clients, Dashboards, logins, roles, or any query but the samples work as before.',
  'That speed and memory use stay the same, or that scores do: only the order of hits is compared.',
  'Anything about indices that were not restored, such as those of plugins and searchable snapshots, about transient settings, or about remote clusters.',
];

/** What has failed under one version. */
export const errorsIn = ({ stateError, indices, queries }: Trial, version: string) =>
  compact([
    stateError && `The global state cannot be restored on ${version}. ${stateError}`,
    ...indices.map(({ name, error }) => error && `Index "${name}" cannot be restored on ${version}. ${error}`),
    ...queries.map(({ name, error }) => error && `Query ${name} fails on ${version}. ${error}.`),
  ]);

function differenceOf(before: QueryOutcome, after: QueryOutcome | undefined, { from, to }: Versions) {
  const subject = `Query ${before.name}`;
  if (!after) return `${subject} was not run on ${to}.`;
  if (after.error) return undefined;
  if (before.total !== after.total)
    return `${subject} matches ${before.total} documents on ${from}, and ${after.total} on ${to}.`;
  if (before.hits !== after.hits) return `${subject} returns other hits on ${to}.`;
  if (before.order !== after.order) return `${subject} returns the same hits in another order on ${to}.`;
  return before.aggregations === after.aggregations
    ? undefined
    : `${subject} returns other aggregations or suggestions on ${to}.`;
}

/** Any of these fails the rehearsal. */
export function differences(before: Trial, after: Trial, versions: Versions) {
  const { from, to } = versions;
  const indices = new Map(after.indices.map((index) => [index.name, index]));
  const queries = new Map(after.queries.map((query) => [query.name, query]));
  const counts = before.indices.map(({ name, documents }) => {
    const now = indices.get(name);
    if (!now) return `Index "${name}" was not restored on ${to}.`;
    const differs = documents !== undefined && now.documents !== undefined && documents !== now.documents;
    return differs && `Index "${name}" has ${documents} documents on ${from}, and ${now.documents} on ${to}.`;
  });
  const results = before.queries.map((query) => differenceOf(query, queries.get(query.name), versions));
  return [...errorsIn(after, to), ...compact([...counts, ...results])];
}

/** These are worth reading, and fail nothing. */
export function warnings(before: Trial, after: Trial, { from, to }: Versions) {
  const skipped = [...before.indices, ...after.indices].filter((one) => one.documents === undefined && !one.error);
  return [
    ...after.archived.map((what) => `Archived by ${to}, and without effect. ${what}`),
    ...after.deprecations.map((what) => `Deprecated in ${to}. ${what}`),
    ...before.deprecations
      .filter((what) => !after.deprecations.includes(what))
      .map((what) => `Deprecated in ${from}. ${what}`),
    ...new Set(skipped.map(({ name }) => `Index "${name}" was not compared, because a plugin creates it in a copy.`)),
    ...before.queries.filter(({ total }) => total === 0).map(({ name }) => `Query ${name} matches nothing on ${from}.`),
  ];
}

/**
 * The standing checks, the most telling first. A check's finding is a warning condition of the cluster, with the
 * check's name as its type. docs/health.md describes each under a heading of that name.
 */
export const CHECK_NAMES = [
  'WritesBlocked',
  'DiskPressure',
  'AllocationDisabled',
  'RequestsRejected',
  'BreakersTripped',
  'HeapPressure',
  'ShardLimitNear',
  'DiskFilling',
  'BackupFailing',
  'BackupCollapsed',
  'RepositoryUndeclared',
  'CaChanging',
  'IndicesWithoutReplicas',
  'ShardsTooLarge',
  'HotNode',
] as const;
export type CheckName = (typeof CHECK_NAMES)[number];

/** Returns the conditions that are findings of standing checks, the most telling first. */
export const findingsAmong = <Condition extends { type: string; status: string }>(conditions: Condition[] = []) =>
  CHECK_NAMES.flatMap((name) => conditions.filter(({ type, status }) => type === name && status === 'True'));

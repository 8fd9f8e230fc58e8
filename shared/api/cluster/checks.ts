import * as z from 'zod';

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
  'CertificateExpiring',
  'CaChanging',
  'LoginFailing',
  'IndicesWithoutReplicas',
  'ShardsTooLarge',
  'HotNode',
] as const;
export type CheckName = (typeof CHECK_NAMES)[number];

export const checkName = z.enum(CHECK_NAMES);

export const checksSpec = z.object({
  silenced: z
    .array(checkName)
    .max(64)
    .optional()
    .describe('The checks whose findings are not shown. Changing this restarts no node.'),
  speedup: z
    .int()
    .min(1)
    .max(10_000)
    .optional()
    .describe("To rehearse alerts on a test cluster: divides the observer's delays and windows by this. Default: 1."),
});

/** Returns the conditions that are findings of standing checks, the most telling first. */
export const findingsAmong = <Condition extends { type: string; status: string }>(conditions: Condition[] = []) =>
  CHECK_NAMES.flatMap((name) => conditions.filter(({ type, status }) => type === name && status === 'True'));

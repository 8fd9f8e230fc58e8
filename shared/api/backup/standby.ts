import * as z from 'zod';
import { duration, durationOfAtLeast } from '../duration.ts';
import { type Rule, validations } from '../validation.ts';
import { indexPatterns, repositoryName } from './fields.ts';

export const standbySpec = z
  .object({
    repository: repositoryName.describe('The repository that the other cluster writes to. It must be read-only here.'),
    indices: indexPatterns.optional().describe('Which indices and data streams to follow, chosen as for a restore.'),
    pollInterval: durationOfAtLeast('1s').default('30s').describe('How often to look for a new snapshot.'),
    maxLag: duration.default('1h').describe('How old the data may be before the warning StandbyLagging appears.'),
  })
  .meta(
    validations({
      rule: "!has(self.indices) || !('.opendistro_security' in self.indices)",
      message: 'cannot name the security index: a standby has users of its own',
      fieldPath: '.indices',
    }),
  );
export type StandbySpec = z.output<typeof standbySpec>;

export const standbyStatus = z.object({
  since: z.string().describe('When the cluster became a standby.'),
  snapshot: z.string().optional().describe('The snapshot whose data it serves, or served when it was promoted.'),
  takenAt: z.string().optional().describe('When that snapshot began. The lag is the time since then.'),
  indices: z.int().optional().describe('How many of its indices were restored.'),
  documents: z.int().optional().describe('How many documents they hold, nested ones included.'),
  promotedAt: z.string().optional().describe('When the cluster was promoted. It follows no snapshot after that.'),
});
export type StandbyStatus = z.infer<typeof standbyStatus>;

/** Whether a Job has found the cluster to be a standby that has not been promoted. */
export const isFollowing = (status: StandbyStatus | undefined): status is StandbyStatus =>
  status !== undefined && !status.promotedAt;

/** The lag is measured from this time. */
export const dataTimeOf = ({ takenAt, since }: StandbyStatus) => takenAt ?? since;

const withStandby = (rule: string) => `!has(self.spec.standby) || ${rule}`;

export const standbyRules: Rule[] = [
  {
    rule: withStandby(
      'has(self.spec.general.snapshotRepositories) && self.spec.general.snapshotRepositories.exists(one, one.name == self.spec.standby.repository)',
    ),
    message: 'must be among general.snapshotRepositories',
    fieldPath: '.spec.standby.repository',
  },
  {
    rule: withStandby('!has(self.spec.backup) || self.spec.backup.repository != self.spec.standby.repository'),
    message: "cannot be standby.repository: a standby never writes to the other cluster's repository",
    fieldPath: '.spec.backup.repository',
  },
  {
    rule: withStandby('!has(self.spec.restoreFrom)'),
    message: 'cannot be combined with standby, which restores the first snapshot too',
    fieldPath: '.spec.restoreFrom',
  },
  {
    rule: 'has(self.spec.standby) || !has(oldSelf.spec.standby) || !has(oldSelf.status) || !has(oldSelf.status.standby) || !has(oldSelf.status.standby.snapshot) || has(oldSelf.status.standby.promotedAt)',
    message: 'can be removed only after the cluster has been promoted: run kubectl opensearch promote',
    fieldPath: '.spec.standby',
  },
];

import { digest } from '../digest.ts';
import { waiting } from '../reason.ts';
import type { Desired, Task } from './model.ts';
import type { ClusterRecord } from './record.ts';
import type { Round } from './round.ts';
import { isOutdated, nodesOf, type Pool } from './survey.ts';

/** In place of a key, while the cluster may have the old repositories, the new ones or some of each. */
export const REPOSITORIES_CHANGING = 'changing';

/** Why a cluster that starts from a snapshot is not ready, and takes and deletes no snapshot. */
export function awaitedSeed({ name, seed }: Desired, { applied }: ClusterRecord) {
  return seed && applied.seed === undefined
    ? waiting('Restoring', `Cluster ${name} is still to be restored from snapshot ${seed.snapshot}.`)
    : undefined;
}

/** A node that restarts takes its shards out of a running snapshot, which then is no backup. */
export function snapshotRunning({ jobs }: ClusterRecord) {
  const job = jobs.find(({ operation, withdrawnAt }) => operation === 'snapshot' && !withdrawnAt);
  return job && waiting('SnapshotRunning', `Restarts wait for the snapshot that Job ${job.name} is taking.`);
}

/** The restore that a new cluster starts from, and only after that its repositories. */
export function backupTask({ desired, record }: Round, pools: Pool[]): Task | undefined {
  const { repositories = [], seed } = desired;
  // A node that is still to be restarted may lack the repository's volume, plugin or credentials.
  const isCurrent = !!record.applied.join && record.returning.length === 0 && !nodesOf(pools).some(isOutdated);
  if (seed && awaitedSeed(desired, record)) {
    const mayRun = record.restoring ? record.restoring === seed.owner : isCurrent;
    return mayRun ? { key: digest(seed), call: { operation: 'seed', input: seed } } : undefined;
  }

  if (repositories.length === 0 && !record.applied.repositories) return undefined;
  const key = digest(repositories);
  if (record.applied.repositories === key) return undefined;
  record.applied = { ...record.applied, repositories: REPOSITORIES_CHANGING };
  return isCurrent ? { key, call: { operation: 'repositories', input: { repositories } } } : undefined;
}

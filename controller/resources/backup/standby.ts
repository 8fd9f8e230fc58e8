/** What `spec.standby` changes in the rest of a reconcile. */
import { omit } from 'es-toolkit';
import { dataTimeOf, isFollowing } from '../../../shared/api/backup/standby.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { milliseconds } from '../../../shared/api/duration.ts';
import { repositoryOf } from '../../../shared/contracts/jobs/repositories.ts';
import { followProgress } from '../../../shared/planning/jobs/standby.ts';
import type { Desired } from '../../../shared/planning/model.ts';
import type { Plan } from '../../../shared/planning/plan.ts';
import type { Context } from '../../runtime/context.ts';
import { acceptedOf } from './collapses.ts';

/** The cluster without the parts of its spec that take effect only after a promotion. */
export function untilPromoted(cluster: Cluster, { standby }: ClusterStatus): Cluster {
  if (!isFollowing(standby)) return cluster;
  // The `follow` Job sets this, so that no client's write creates an index.
  const clusterSettings = omit(cluster.spec.clusterSettings, ['action.auto_create_index']);
  return { ...cluster, spec: { ...cluster.spec, backup: undefined, clusterSettings } };
}

export function desiredStandby(context: Pick<Context, 'cache'>, cluster: Cluster): Desired['standby'] {
  const { standby } = cluster.spec;
  return (
    standby && {
      repository: repositoryOf(cluster.spec, standby.repository),
      indices: standby.indices,
      pollMs: milliseconds(standby.pollInterval),
      accepted: acceptedOf(context, cluster, new Date()),
    }
  );
}

export function standbyWarnings({ spec }: Cluster, { record, jobs }: Pick<Plan, 'record' | 'jobs'>, now: number) {
  const { standby } = record;
  if (!spec.standby || !isFollowing(standby)) return {};
  const { maxLag } = spec.standby;
  const progress = followProgress(record, jobs);
  const holding = standby.snapshot
    ? `The standby serves snapshot ${standby.snapshot} of ${standby.takenAt}, which is more than ${maxLag} old.`
    : `The standby has had no snapshot for more than ${maxLag}.`;
  const isLagging = now - Date.parse(dataTimeOf(standby)) > milliseconds(maxLag);
  return {
    lagging: isLagging ? `${holding} ${progress?.message ?? ''}`.trim() : undefined,
    failing: standby.snapshot && progress?.stalled ? `${progress.reason}: ${progress.message}` : undefined,
  };
}

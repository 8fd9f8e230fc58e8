import { clusters } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { ignoreStatus } from '../../../shared/kubernetes/api.ts';
import { ROLLOUT_QUEUED } from '../../../shared/planning/fleet.ts';
import { fleetOf } from '../../cluster/fleet.ts';
import type { ClusterResource, Session } from '../session.ts';

const statusIn = ({ status }: ClusterResource) => (status ?? {}) as ClusterStatus;

/** The clusters that a rollout would queue behind, or a note for a user who may not list them. */
export async function previewFleet({ kubernetes }: Session, resource: ClusterResource) {
  const { rolloutLimits: limits, conditions } = statusIn(resource);
  if (!limits) return {};
  const all = await kubernetes.list(clusters, undefined).catch(ignoreStatus(403));
  if (!all) {
    const queued = conditions?.find(({ reason }) => reason === ROLLOUT_QUEUED);
    return {
      note:
        queued?.message ??
        'The operator limits rollouts, so this one may wait for other clusters, which you may not list.',
    };
  }
  const ours = all.filter((other) => statusIn(other).rolloutLimits?.installation === limits.installation);
  return { fleet: fleetOf(limits, resource.metadata, ours) };
}

/** Reads what the installation's other clusters say about their rollouts. */
import { compact } from 'es-toolkit';
import type { ClusterRecord } from '../../shared/api/cluster/record.ts';
import { clusters, type OpenSearchCluster } from '../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../shared/api/cluster/status.ts';
import type { Ref, Stored } from '../../shared/kubernetes/api.ts';
import { type Fleet, type FleetMember, inState, nextInQueue, ROLLOUT_QUEUED } from '../../shared/planning/fleet.ts';
import type { RolloutLimits } from '../../shared/planning/fleet.ts';
import type { Context } from '../runtime/context.ts';
import { keyOf } from '../runtime/groups.ts';

/** It does not parse the status, because every reconcile asks this of every cluster. */
function memberOf(resource: Stored<OpenSearchCluster>): FleetMember | undefined {
  const { record, phase, conditions } = (resource.status ?? {}) as ClusterStatus;
  const rolledBack = !!(record?.failed ?? record?.rolledBack) && phase !== 'Paused';
  // Nothing reconciles a resource that is being deleted, so it would never free its slot.
  if (resource.metadata.deletionTimestamp || !(record?.rolloutSlot ?? rolledBack)) return undefined;
  const queued = !!conditions?.some(({ reason }) => reason === ROLLOUT_QUEUED);
  return { key: keyOf(resource.metadata), slot: record?.rolloutSlot, queued, rolledBack };
}

const membersOf = (all: Stored<OpenSearchCluster>[]) => compact(all.map(memberOf));

export function fleetOf(limits: RolloutLimits, cluster: Ref, all: Stored<OpenSearchCluster>[]): Fleet {
  const key = keyOf(cluster);
  return { ...limits, key, others: membersOf(all).filter((member) => member.key !== key) };
}

const isLimited = ({ config: { rollouts } }: Context) => !!(rollouts.maxConcurrent ?? rollouts.holdAfterRollbacks);

/** For the status, where `kubectl opensearch plan` can read them. */
export const publishedLimits = (context: Context): ClusterStatus['rolloutLimits'] =>
  isLimited(context) ? { ...context.config.rollouts, installation: context.ownNamespace ?? '' } : undefined;

/** Only a claim needs the other clusters from past the cache. */
export async function observeFleet(context: Context, cluster: Ref, { rolloutSlot }: ClusterRecord, fresh: boolean) {
  if (!isLimited(context)) return undefined;
  const { cache, config, kubernetes } = context;
  const scopes = config.namespaces.length > 0 ? config.namespaces : [undefined];
  const all =
    fresh && rolloutSlot?.state === 'Claimed'
      ? (await Promise.all(scopes.map((namespace) => kubernetes.list(clusters, namespace)))).flat()
      : cache.list(clusters);
  return fleetOf(config.rollouts, cluster, all);
}

/** The keys of the waiting clusters for which a slot is free. */
export function nextRollouts(context: Context) {
  if (!isLimited(context)) return [];
  const next = nextInQueue(context.config.rollouts, membersOf(context.cache.list(clusters)));
  return inState(next, 'Waiting').map(({ key }) => key);
}

/** The pools that serve mounted indices. */
import major from 'semver/functions/major.js';
import type { Disruption } from '../../api/cluster/record.ts';
import type { ClusterStatus } from '../../api/cluster/status.ts';
import { listed, stalled } from '../../reason.ts';
import type { Desired } from '../model.ts';
import type { PlanState } from '../state.ts';
import { namesOf, storedRevision } from './nodes.ts';

export const hasWarmTier = ({ desired, observed }: PlanState) =>
  [...desired.pools, ...observed.sets].some(({ revision }) => revision?.warm);

/** The status keeps what it has while the observer cannot tell, because that protects the repositories. */
export function mountedStatus(state: PlanState): Pick<ClusterStatus, 'mounted'> {
  const { observation } = state;
  if (observation?.state !== 'formed' || (!observation.mounted && hasWarmTier(state))) return {};
  return { mounted: observation.mounted?.length ? observation.mounted : undefined };
}

/** Whether the disruption's nodes serve mounted indices afterwards, if they do now and are not being removed. */
export function warmRoleAfter(state: PlanState, { action, pool: name, nodes }: Disruption) {
  const pool = state.pools.find((each) => each.name === name);
  const stopping = pool?.nodes.filter((node) => namesOf(nodes).includes(node.name)) ?? [];
  const isWarm = stopping.some((node) => node.pod?.revision.warm ?? storedRevision(state, node)?.warm);
  if (!isWarm || !pool?.target || action === 'Remove') return undefined;
  const stored = state.observed.revisions.get(name)?.find(({ id }) => id === pool.target?.id);
  return (stored ?? pool.target).warm ? ('kept' as const) : ('lost' as const);
}

/** A manager on 2.x takes a `warm` node of 3.x for a data node, and gives it shards that it may not keep. */
export function warmPoolTooEarly({ version, pools }: Desired, lowest: string) {
  if (major(lowest) >= 3 || major(version) < 3) return undefined;
  const early = pools.filter(({ replicas, revision }) => replicas > 0 && revision?.warm && revision.specialised);
  return early.length > 0
    ? stalled(
        'WarmPoolTooEarly',
        `Pool ${listed(namesOf(early))} cannot have the role warm while a node still runs ${lowest}. Give it the role search alone, or leave it out, until the upgrade has ended.`,
      )
    : undefined;
}

/** Which nodes may hold which shard copies. A rule that looks for another node asks here. */
import gte from 'semver/functions/gte.js';
import {
  type ClusterNode,
  type ClusterState,
  effective,
  memberNamed,
  type ShardCopy,
  splitNames,
} from '../contracts/cluster-state.ts';

/** Ordinary shards, those of mounted indices, and the search replicas of OpenSearch 3. */
export type Tier = 'data' | 'warm' | 'search';

export const isMounted = ({ mounted = {} }: ClusterState, index: string) => Object.hasOwn(mounted, index);

export function tierOf(cluster: ClusterState, { index, searchOnly }: Pick<ShardCopy, 'index' | 'searchOnly'>): Tier {
  if (isMounted(cluster, index)) return 'warm';
  return searchOnly ? 'search' : 'data';
}

const TIERS: Record<Tier, (node: ClusterNode) => boolean | undefined> = {
  data: ({ holdsData }) => holdsData,
  warm: ({ warm }) => warm,
  search: ({ specialised, warm }) => specialised && !warm,
};

export const nodesOfTier = ({ members }: ClusterState, tier: Tier) => members.filter(TIERS[tier]);

/** Whether any other node could take this node's copies of that tier. */
export function hasStandIn(cluster: ClusterState, node: string, tier: Tier) {
  const version = memberNamed(cluster, node)?.version ?? '0.0.0';
  const excluded = splitNames(effective(cluster.excludedNames));
  return nodesOfTier(cluster, tier).some(
    (other) => other.name !== node && !excluded.includes(other.name) && gte(other.version, version),
  );
}

/** Whether a drain could move any shard off this node. It depends on the roles alone, so it holds throughout a drain. */
export function canMoveShardsOff(cluster: ClusterState, node: string) {
  const member = memberNamed(cluster, node);
  return (Object.keys(TIERS) as Tier[]).some(
    (tier) => member && TIERS[tier](member) && hasStandIn(cluster, node, tier),
  );
}

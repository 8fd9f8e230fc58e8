import { sortBy } from 'es-toolkit';
import { effective, memberNamed, shardId, splitNames } from '../../shared/contracts/cluster-state.ts';
import type { Obstacle, ShardCopy, ClusterState } from '../../shared/contracts/cluster-state.ts';
import { isMounted, nodesOfTier, type Tier, tierOf } from '../../shared/safety/tiers.ts';
import { explainAllocation } from '../gateway/allocation.ts';
import type { Timeouts } from '../gateway/cluster.ts';
import type { Gateway } from '../gateway/transport.ts';

const MAX_REQUESTS = 25;
const TIME_BUDGET_MS = 1000;
const ASK_AGAIN_MS = 3000;

const everyNodeHasOne = (tier: Tier): Obstacle => ({
  nowhereToGo: true,
  explanation: `every ${tier} node already holds a copy`,
});

const NO_WARM_NODE: Obstacle = { nowhereToGo: true, explanation: 'the index is mounted, and there is no warm node' };

interface ObstacleInputs {
  /** A digest that changes when the members or the cluster settings change. */
  cacheKey: string;
  settingsVersions: Map<string, number>;
  /** The node that is being drained. */
  draining?: string;
}

function stuckOn({ shards, excludedNames }: ClusterState, node: string | undefined) {
  if (node === undefined || !splitNames(effective(excludedNames)).includes(node)) return [];
  const held = shards.filter((copy) => copy.node === node);
  return held.every(({ state }) => state === 'STARTED') ? held : [];
}

/**
 * Sets `obstacle` on the shard copies of a cluster state. Each explain request loads the manager, so a call sends few,
 * and caches each answer until its inputs change. A copy without an answer has no obstacle, so the rules wait for it.
 */
export function obstacleFinder(gateway: Gateway, timeouts: Timeouts) {
  let answers = new Map<string, { obstacle: Obstacle | undefined; at: number }>();
  let pause: string | undefined;

  return async (cluster: ClusterState, { cacheKey, settingsVersions, draining }: ObstacleInputs) => {
    const copiesOf = Map.groupBy(cluster.shards, shardId);
    const holders = (copy: ShardCopy) => (copiesOf.get(shardId(copy)) ?? []).filter(({ node }) => node !== undefined);
    const recovering = cluster.shards.some(({ state }) => state === 'INITIALIZING');

    // OpenSearch does not explain why a started shard of a mounted index stays where it is.
    const toExplain = stuckOn(cluster, draining).filter(({ index }) => !isMounted(cluster, index));
    for (const copy of cluster.shards.filter(({ state }) => state === 'UNASSIGNED')) {
      const held = holders(copy);
      const tier = tierOf(cluster, copy);
      const homes = nodesOfTier(cluster, tier);
      const everywhere = homes.every(({ name }) => held.some(({ node }) => node === name));
      if (tier === 'warm' && homes.length === 0) copy.obstacle = NO_WARM_NODE;
      else if (!copy.primary && held.length > 0 && everywhere) copy.obstacle = everyNodeHasOne(tier);
      // While copies are recovering, the unassigned replicas are most likely only throttled.
      else if (copy.primary || !recovering) toExplain.push(copy);
    }

    // Shards of one index on the same nodes share one explanation, except for unassigned primaries.
    const cases = Map.groupBy(toExplain, (copy) => {
      const placed = holders(copy).map(({ node, primary, state }) => `${node}/${primary}/${state}`);
      const own = copy.primary && copy.node === undefined ? copy.shard : '';
      return [
        cacheKey,
        copy.index,
        settingsVersions.get(copy.index),
        copy.primary,
        copy.node,
        own,
        ...placed.sort(),
      ].join();
    });
    // Pausing or resuming allocation changes every explanation, except for a copy that no node can take.
    const samePause = pause === effective(cluster.allocation);
    pause = effective(cluster.allocation);
    answers = new Map(
      [...answers].filter(([key, { obstacle }]) => cases.has(key) && (samePause || obstacle?.nowhereToGo)),
    );

    const startedAt = Date.now();
    const askedAt = ([key]: [string, unknown]) => answers.get(key)?.at ?? 0;
    const due = [...cases].filter((entry) => startedAt - askedAt(entry) > ASK_AGAIN_MS);
    for (const [key, [copy]] of sortBy(due, [askedAt]).slice(0, MAX_REQUESTS)) {
      if (!copy || Date.now() - startedAt > TIME_BUDGET_MS) break;
      const { index, shard, primary, node } = copy;
      const current_node = node && memberNamed(cluster, node)?.id;
      const obstacle = await explainAllocation(gateway, { index, shard, primary, current_node }, timeouts);
      answers.set(key, { obstacle, at: Date.now() });
    }

    for (const [key, copies] of cases) {
      const obstacle = answers.get(key)?.obstacle;
      if (obstacle) for (const copy of copies) copy.obstacle = obstacle;
    }
  };
}

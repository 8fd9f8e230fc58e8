/** The end of a change: a node joins, then its pod becomes ready and its primaries start, and the observer sees that. */
import { agreeing, listed, type Reason, waiting } from '../../reason.ts';
import { nodesOf } from './nodes.ts';
import type { Node, PlanState } from '../state.ts';

/** The observer reports a change within this. */
export const OBSERVER_LAG_MS = 10_000;

export const becameReadyWithin = (milliseconds: number, { pod }: Node, now: number) =>
  !!pod?.ready && now - pod.since < milliseconds;

/** Why health is red, if it is. */
export function whyRed({ observation }: PlanState): Reason | undefined {
  if (observation?.state !== 'formed' || observation.health !== 'red') return undefined;
  const { redIndices, redIndexCount: count = redIndices.length } = observation;
  if (count === 0) return waiting('ShardsUnassigned', 'Health is red: not every primary shard has started yet.');
  const quoted = redIndices.map((index) => `"${index}"`);
  const subject = `${agreeing(count, 'index', 'indices')} ${listed(quoted, 5, count)} ${agreeing(count, 'has', 'have')}`;
  return waiting('ShardsUnassigned', `Health is red: ${subject} a shard with no live copy.`);
}

/**
 * Why nodes that have rejoined may not serve their shards yet. The observer's report counts only if it has them as
 * members. A primary that OpenSearch cannot start is not waited for, because it may never start.
 */
export function awaitedPrimaries({ observation }: PlanState, nodes: Node[]): Reason | undefined {
  const isSeen = ({ pod }: Node) =>
    observation?.state === 'formed' && observation.members.some(({ podUid }) => podUid === pod?.uid);
  if (observation?.state !== 'formed' || !nodes.every(isSeen))
    return waiting('HealthUnknown', 'Waiting for the observer to report on the shards.');
  return observation.health === 'red' && !observation.primariesStuck
    ? waiting('ShardsRecovering', 'Waiting for the primary shards to start.')
    : undefined;
}

/** Whether all that the cluster lacks is what follows the start of a node by itself. */
export function isArriving({ observed, observation, pools }: PlanState) {
  const nodes = nodesOf(pools);
  const isNew = ({ pod, failing }: Node) => !!pod?.running && !pod.everReady && !failing && !pod.problem;
  if (!nodes.every((node) => node.pod?.ready || isNew(node))) return false;
  if (observation?.state === 'formed' && !observation.primariesStuck) return true;
  return nodes.some((node) => isNew(node) || becameReadyWithin(OBSERVER_LAG_MS, node, observed.now));
}

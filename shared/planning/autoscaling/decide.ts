import { isEqual, pick } from 'es-toolkit';
import { MOST_DECISIONS, type PoolScaling } from '../../api/cluster/autoscaling.ts';
import { milliseconds } from '../../api/duration.ts';
import type { Load } from '../../contracts/jobs/membership.ts';
import { counted } from '../../reason.ts';
import { observationOf } from '../jobs/observer.ts';
import type { Observed } from '../model.ts';
import { sizeOf } from '../pools/nodes.ts';
import { timeOf } from '../state.ts';
import { type ClusterConditions, describeLoad, isOversized, largerSize, shrinkBlocker } from './load.ts';
import { asQuantity, type ScaledPool, type Size, wantedSize } from './size.ts';

interface PoolState extends ClusterConditions {
  pool: ScaledPool;
  /** `size` is what the pool should have, and `nodes` is how many nodes it has now. */
  size: Size;
  nodes: number;
  load: Load;
  /** The cluster's `Stalled` condition is true. */
  stalled: boolean;
  disrupting: boolean;
  /** The pool has a node beyond its size for the sake of a move, which does not mean that it is shrinking. */
  hasTemporaryNode: boolean;
}

/** The size that the load calls for, or why it is held. A change without a direction is applied at once. */
type Proposal = { held?: string; to?: Size; direction?: 'Up' | 'Down' };

function propose(state: PoolState): Proposal {
  const { pool, size, nodes, load } = state;
  const { minReplicas, maxReplicas } = pool.policy;
  if (nodes === size.replicas + 1 && nodes <= maxReplicas && load.nodes === nodes && !state.hasTemporaryNode) {
    // The pool is shrinking. A drain adds load, so the load is compared with the targets and not the margin below them.
    // A drain also moves shard copies within the pool, so only a stalled drain shows that an index needs the node.
    const blocker = shrinkBlocker({ ...load, leastNodes: 0 }, state);
    const mustKeepNode = state.stalled || !isOversized(pool, load, 1) || blocker;
    return mustKeepNode && !pool.policy.recommendOnly ? { to: { ...size, replicas: nodes } } : {};
  }
  const larger = largerSize(pool, size, load, state);
  if (!isEqual(larger, size)) {
    const to = { ...larger, replicas: Math.max(size.replicas, Math.min(larger.replicas, maxReplicas)) };
    return isEqual(to, size) ? { held: 'It is above a target, and at maxReplicas.' } : { to, direction: 'Up' };
  }
  const steady = nodes === size.replicas && load.nodes === nodes && !state.disrupting && !state.stalled;
  if (!steady || nodes <= minReplicas || !isOversized(pool, load)) return {};
  const held = shrinkBlocker(load, state);
  return held ? { held } : { to: { ...size, replicas: nodes - 1 }, direction: 'Down' };
}

function describe({ pool, size, load }: PoolState, { direction }: Proposal, to: Size) {
  const changes = [
    to.replicas !== size.replicas && `from ${size.replicas} to ${counted(to.replicas, 'node')}`,
    to.diskBytes !== size.diskBytes &&
      `from ${asQuantity(size.diskBytes ?? 0)} to ${asQuantity(to.diskBytes ?? 0)} of disk`,
  ];
  const applied = direction ? 'scales' : 'cannot spare its node, and scales back';
  const verb = pool.policy.recommendOnly ? 'should scale' : applied;
  return `Pool ${pool.name} ${verb} ${changes.filter(Boolean).join(' and ')}: ${describeLoad(pool, load)}.`;
}

function advance(state: PoolState, scaling: PoolScaling, since: PoolScaling['trend'], now: number): PoolScaling {
  const proposal = propose(state);
  const { to, direction, held } = proposal;
  if (!to) return { ...scaling, held };
  const { recommendOnly, scaleUp, scaleDown } = state.pool.policy;
  const trend = direction && (since?.direction === direction ? since : { direction, since: timeOf(now) });
  if (trend) {
    const { window, cooldown } = direction === 'Up' ? scaleUp : scaleDown;
    const cooled = scaling.scaledAt === undefined || now >= Date.parse(scaling.scaledAt) + milliseconds(cooldown);
    if (!cooled || now < Date.parse(trend.since) + milliseconds(window)) return { ...scaling, trend };
  }
  const last = scaling.decisions.at(-1);
  const repeated = last?.applied === false && last.replicas === to.replicas && last.diskBytes === to.diskBytes;
  if (recommendOnly && repeated && trend && last.time >= trend.since) return { ...scaling, trend };
  const decision = { time: timeOf(now), ...to, applied: !recommendOnly, message: describe(state, proposal, to) };
  const decisions = [...scaling.decisions, decision].slice(-MOST_DECISIONS);
  return { ...scaling, ...(recommendOnly ? { trend } : to), scaledAt: timeOf(now), decisions };
}

/**
 * Computes the next `status.autoscaling`. It does no I/O, and returns the same status while no change is called for.
 * `resting` means that the cluster is paused or hibernating.
 */
export function autoscale(
  pools: ScaledPool[],
  before: PoolScaling[],
  observed: Observed,
  { stalled, resting }: { stalled: boolean; resting: boolean },
): PoolScaling[] {
  const { record, claims, now } = observed;
  const seen = observationOf({ observed, record });
  const observation = seen?.state === 'formed' && seen.uuid === record.uuid && !resting ? seen : undefined;
  return pools.map((pool) => {
    const earlier = before.find((scaling) => scaling.pool === pool.name);
    const size = wantedSize(pool, earlier, observed);
    const kept = earlier ? pick(earlier, ['scaledAt', 'decisions']) : { decisions: [] };
    const scaling = { pool: pool.name, ...kept, ...(!pool.policy.recommendOnly && size) };
    const load = observation?.load?.find((figures) => figures.pool === pool.name);
    if (!observation || !load) return scaling;
    const nodes = sizeOf(observed, pool.name);
    const pods = observed.pods.filter((pod) => pod.pool === pool.name);
    const state: PoolState = {
      pool,
      size,
      nodes,
      load,
      stalled,
      disrupting: record.disruption !== undefined || record.returning.length > 0,
      hasMixedRoles: new Set(pods.map(({ revision }) => revision.data)).size > 1,
      hasTemporaryNode: Object.hasOwn(record.temporaryNodes ?? {}, pool.name),
      green: observation.health === 'green',
      diskPressure: observation.fullDisks.length > 0,
      disksSettled: claims.every(
        (claim) => claim.pool !== pool.name || claim.ordinal >= nodes || (claim.capacity ?? 0) >= (size.diskBytes ?? 0),
      ),
    };
    return advance(state, scaling, earlier?.trend, now);
  });
}

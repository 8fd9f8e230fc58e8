import { sumBy, uniq } from 'es-toolkit';
import type { ClusterStatus, Phase } from '../../api/cluster/status.ts';
import type { Candidate } from '../disruption/candidates.ts';
import { OBSERVER_LANE } from '../jobs/observer.ts';
import { isLeaving, isOutdated, namesOf, nodesOf } from '../pools/nodes.ts';
import { isOlder, type Versions } from '../pools/versions.ts';
import { mountedStatus } from '../pools/warm.ts';
import { type Node, type PlanState, type Pool, timeOf } from '../state.ts';
import { quorumOf } from './quorum.ts';

export type Summary = Pick<
  ClusterStatus,
  | 'phase'
  | 'health'
  | 'readyNodes'
  | 'version'
  | 'operation'
  | 'pools'
  | 'nodesWithOlderTemplate'
  | 'rollout'
  | 'mounted'
>;

function phaseOf(state: PlanState, versions: Versions, pending: Candidate[], hibernated: boolean): Phase {
  const { desired, observed, observation, record, pools } = state;
  const nodes = nodesOf(pools);
  const rolling = pending.length + record.returning.length > 0 || record.disruption !== undefined;
  if (desired.paused) return 'Paused';
  if (hibernated) return observed.pods.length > 0 ? 'Hibernating' : 'Hibernated';
  if (observed.sets.length + observed.pods.length === 0) return 'Pending';
  if (!record.uuid || !record.applied.join) return quorumOf(state)?.reason === 'QuorumLost' ? 'Degraded' : 'Forming';
  if (record.failed && rolling) return 'RollingBack';
  const isUpgrading = rolling && versions.cleared && isOlder(versions.lowest ?? desired.version, desired.version);
  if (versions.preflight || versions.held || isUpgrading) return 'Upgrading';
  const joining = record.jobs.some(({ operation }) => operation === 'join');
  if (joining || pools.some((pool) => pool.nodes.length !== pool.wanted) || record.disruption?.action === 'Remove')
    return 'Scaling';
  if (rolling) return 'Updating';
  const isUnhealthy = observation && (observation.state !== 'formed' || observation.health === 'red');
  return isUnhealthy || nodes.some(({ pod }) => !pod?.ready) ? 'Degraded' : 'Running';
}

/** The nodes that are still to be stopped, or to rejoin. */
export function changingNodes({ record, pools }: PlanState, pending: Candidate[]) {
  const known = [...(record.disruption?.nodes ?? pending.map(({ node }) => node)), ...record.returning];
  return uniq(namesOf(known.length > 0 || record.failed ? known : nodesOf(pools).filter(isOutdated)));
}

function operationOf({ observed, record }: PlanState) {
  const { disruption, jobs, returning } = record;
  // The next node's Job starts as soon as a pod is deleted, and does nothing until that pod's node is back.
  const isNext = (name: string) => namesOf(disruption?.nodes ?? []).includes(name);
  const awaited = returning.filter(({ name, until }) => observed.now < Date.parse(until) && !isNext(name));
  if (awaited.length > 0 && (disruption?.stage ?? 'Preparing') === 'Preparing')
    return `wait for ${namesOf(awaited).join(',')}`;
  if (!disruption) {
    const own = jobs.filter(({ lane, operation }) => lane !== OBSERVER_LANE && operation !== 'follow');
    return own.find(({ withdrawnAt }) => !withdrawnAt)?.operation ?? (own[0] && `cancel ${own[0].operation}`);
  }
  const draining = disruption.job === 'drain' && disruption.stage === 'Preparing';
  const verb = draining || disruption.job === 'drill' ? disruption.job : disruption.action.toLowerCase();
  return `${verb} ${namesOf(disruption.nodes).join(',')}`;
}

/** The names of the nodes that the rollout has yet to finish with. */
function nodesLeft({ record, pools }: PlanState, pending: Candidate[]) {
  const changing = nodesOf(pools).filter((node) => isLeaving(node) || (!record.failed && isOutdated(node)));
  const others = [...pending.map(({ node }) => node), ...record.returning, ...(record.disruption?.nodes ?? [])];
  return new Set(namesOf([...changing, ...others]));
}

function rolloutOf({ record }: PlanState, left: number): Summary['rollout'] {
  const away = namesOf(record.returning);
  if (left === 0) return undefined;
  if (!record.rollout) return { done: 0, left };
  const { startedAt, lastAt, nodes } = record.rollout;
  const done = Math.max(0, nodes - away.length);
  // The estimate moves only when a node is stopped, so that waiting causes no writes.
  const pace = (Date.parse(lastAt) - Date.parse(startedAt)) / (nodes - 1);
  const ahead = left - away.length + 1;
  const estimatedCompletion = nodes > 1 ? timeOf(Date.parse(lastAt) + Math.round(pace * ahead)) : undefined;
  return { done, left, estimatedCompletion };
}

/** What `kubectl get` shows. */
export function summarize(state: PlanState, versions: Versions, pending: Candidate[], hibernated: boolean) {
  const { desired, observation, pools } = state;
  const isReady = ({ pod, joined }: Node) => (observation?.state === 'formed' ? joined : pod?.ready && !pod.deleting);
  const left = nodesLeft(state, pending);
  const states = pools.map(({ name, nodes, set }) => ({
    name,
    nodes: nodes.length,
    ready: nodes.filter(isReady).length,
    updated: nodes.filter((node) => node.pod && !isOutdated(node) && !left.has(node.name)).length,
    revision: set?.revision.id,
  }));
  // No restart would bring a node to a spec that has been rolled back.
  const newest = ({ spec, target }: Pool) => (state.record.failed ? target : (spec?.revision ?? target));
  const older = nodesOf(pools).filter(({ pod, pool }) => pod && pod.revision.id !== (newest(pool) ?? pod.revision).id);
  const summary: Summary = {
    phase: phaseOf(state, versions, pending, hibernated),
    health: observation?.state === 'formed' ? observation.health : 'unknown',
    readyNodes: `${sumBy(states, ({ ready }) => ready)}/${sumBy(desired.pools, ({ replicas }) => replicas)}`,
    version: versions.lowest,
    operation: operationOf(state),
    pools: states,
    nodesWithOlderTemplate: older.length > 0 ? namesOf(older) : undefined,
    rollout: rolloutOf(state, left.size),
    ...mountedStatus(state),
  };
  return { summary, record: summary.rollout ? undefined : { rollout: undefined } };
}

import { intersection } from 'es-toolkit';
import type { Returning, Undo } from '../api/cluster/record.ts';
import {
  isActive,
  isOn,
  memberNamed,
  type ShardCopy,
  sharesShardWith,
  type ClusterState,
} from '../contracts/cluster-state.ts';
import type { DrainRequest, RestartRequest, SettleRequest } from '../contracts/jobs/operations.ts';
import { listed, type Reason, waiting } from '../reason.ts';
import { type Change, converge, type Overrides, excludeVoters } from './converge.ts';
import { hasQuorumWithout, hasTooFewManagers, type Rule, type Rules, safetyRules, type Subject } from './rules.ts';
import { convergeSteering, noSteering, type Steering, steeredMembers, steeringFor } from './steering.ts';
import { canMoveShardsOff } from './tiers.ts';
import { withoutWaived } from './waivers.ts';

/** What a worker knows when it decides. It reads the cluster state again after every action. */
export interface Situation {
  state: ClusterState;
  undo: Undo;
  now: number;
  /** Whether this worker has flushed since its last wait. */
  flushed: boolean;
  /** Whether this worker has waited for the running searches since its last change or wait. */
  searchesEnded?: boolean;
  /** Is set once OpenSearch has refused this worker's weights so often that it goes on without them. */
  weightsRefused?: string;
  /** Is set while OpenSearch is taking a snapshot that would fail if a node stopped. */
  snapshotting?: Reason;
}

export type WorkerAction =
  | { kind: 'wait'; reason: Reason }
  | ({ kind: 'change' } & Change)
  | { kind: 'flush' }
  /** Waits, with a deadline, for the searches that are running now. */
  | { kind: 'awaitSearches' }
  /** The controller may stop `nodes`. The list is empty for `join` and `settle`. */
  | { kind: 'done'; nodes: string[]; outage?: string; unsteered?: string };

const wait = (reason: Reason | undefined): WorkerAction | undefined => reason && { kind: 'wait', reason };

function convergeTo({ state, undo }: Situation, overrides: Overrides): WorkerAction | undefined {
  const change = converge(state, undo, overrides);
  return change && { kind: 'change', ...change };
}

function refusal(rules: Rule[], state: ClusterState, subject: Subject) {
  for (const rule of rules) {
    const reason = rule(state, subject);
    if (reason) return reason;
  }
  return undefined;
}

/**
 * A deleted pod's node is still a member while it shuts down, so a node has returned only once it is in a new pod.
 * The node `except` is to be stopped again, so it only has to have left.
 */
function awaitReturn({ state, undo, now }: Situation, returning: Returning[], except?: string) {
  const away = returning.filter(({ name, podUid, until }) => {
    const member = memberNamed(state, name);
    return now < Date.parse(until) && (member ? member.podUid === podUid : name !== except);
  });
  if (away.length === 0) return undefined;
  // The weights affect every search, so they are lifted as soon as the node has left.
  const isStopping = steeredMembers(state).some((member) => away.some(({ podUid }) => podUid === member.podUid));
  const change = isStopping ? undefined : convergeSteering(state, undo, []);
  if (change) return { kind: 'change', ...change } as const;
  return wait(waiting('NodeReturning', `Waiting for ${listed(away.map(({ name }) => name))} to rejoin.`));
}

/** A voting exclusion is tied to a node id, so it must be renewed for a node that has returned with a new volume. */
function awaitQuorum({ state, undo }: Situation, subject: Subject, rules: Rules): WorkerAction | undefined {
  const reason = rules.keepQuorum(state, subject);
  const { node, retire } = subject;
  const stillVotes = retire && undo.votes.includes(node) && state.voters.includes(memberNamed(state, node)?.id ?? '');
  return reason && stillVotes ? { kind: 'change', ...excludeVoters(undo, [node]) } : wait(reason);
}

function subjectOf({ nodes, expected, managers, retire, warmRole }: RestartRequest, leaving: string[]): Subject {
  return { node: nodes[0]?.name ?? '', expected, managers, leaving, retire, warmRole };
}

function outageOf(state: ClusterState, subject: Subject) {
  const { node } = subject;
  if (!hasQuorumWithout(state, node)) {
    const few = hasTooFewManagers(state, subject);
    return `The cluster takes no writes until ${node} is back: ${few ? 'it has fewer than three managers' : 'too few voters remain'}.`;
  }
  const isElsewhere = sharesShardWith(state.shards.filter((copy) => isActive(copy) && !isOn(copy, node)));
  const last = state.shards.find((copy) => isOn(copy, node) && !isElsewhere(copy));
  return last && `Index "${last.index}" is unavailable until ${node} is back: no other node has a copy.`;
}

/** Drops the shard copies that no rule about these nodes reads: active copies of shards that none of them holds. */
function focusedOn(state: ClusterState, nodes: string[]): ClusterState {
  const names = new Set<string | undefined>(nodes);
  const isTheirs = sharesShardWith(state.shards.filter((copy) => names.has(copy.node) || names.has(copy.relocatingTo)));
  return { ...state, shards: state.shards.filter((copy) => !isActive(copy) || isTheirs(copy)) };
}

/** Returns the first node, and each further allowed node that shares no shard with those before it. */
function batchOf(state: ClusterState, names: string[], allowed: (node: string) => boolean) {
  const taken: ((copy: ShardCopy) => boolean)[] = [];
  return names.filter((name, position) => {
    const held = state.shards.filter((copy) => isOn(copy, name));
    if (position > 0 && (taken.some((isTaken) => held.some(isTaken)) || !allowed(name))) return false;
    taken.push(sharesShardWith(held));
    return true;
  });
}

const steeringOf = ({ steerSearches }: RestartRequest, situation: Situation, state: ClusterState, nodes: string[]) =>
  steerSearches ? steeringFor(state, nodes, situation.weightsRefused) : noSteering(nodes);

function permit({ searchesEnded }: Situation, steering: Steering, outage: string | undefined): WorkerAction {
  const { nodes, awaitsSearches, unsteered } = steering;
  if (awaitsSearches && !searchesEnded) return { kind: 'awaitSearches' };
  return { kind: 'done', nodes, outage, ...(unsteered && { unsteered }) };
}

export function restartAction(request: RestartRequest, situation: Situation, all: Rules = safetyRules): WorkerAction {
  const rules = withoutWaived(all, request.waived, request.retire);
  const names = request.nodes.map(({ name }) => name);
  const state = focusedOn(situation.state, names);
  const subject = subjectOf(request, []);
  const { node } = subject;
  const returning = awaitReturn(situation, request.returning, node);
  if (returning) return returning;
  // Restarting an absent node takes nothing from the cluster, and its volume is kept.
  if (!memberNamed(state, node)) return convergeTo(situation, {}) ?? { kind: 'done', nodes: [node] };

  // Without a data node no shard can start, and this restart may be the one that adds the data role.
  const hasData = state.members.some(({ holdsData }) => holdsData);
  const forShards = hasData ? [rules.everyShardAlive, rules.shardsRecovered, rules.keepLastCopy] : [];
  const checks = [rules.everyNodePresent, rules.keepMounted, ...forShards, rules.managerRemains];
  const refused = wait(refusal(checks, state, subject) ?? situation.snapshotting);
  if (refused) return convergeTo(situation, {}) ?? refused;

  const votes = request.retire ? [node] : [];
  const noQuorum = awaitQuorum(situation, subject, rules);
  if (noQuorum) return convergeTo(situation, { votes }) ?? noQuorum;

  const holdsData = memberNamed(state, node)?.holdsData;
  const overrides = { votes, primariesOnly: holdsData };
  if (holdsData && !situation.flushed) {
    // A flush may take long, so it comes before the weights. Those that another run of this Job relies on must stay.
    const steered = steeredMembers(state).map(({ name }) => name);
    const mayStay = situation.undo.steering && steered.every((name) => names.includes(name));
    return convergeTo(situation, { ...overrides, steered: mayStay ? steered : [] }) ?? { kind: 'flush' };
  }

  function mayJoinBatch(other: string) {
    const view = focusedOn(state, [other]);
    const its = { ...subject, node: other };
    return !refusal(checks, view, its) && outageOf(view, its) === undefined;
  }
  const steering = steeringOf(request, situation, state, batchOf(state, names, mayJoinBatch));
  return (
    convergeTo(situation, { ...overrides, steered: steering.steered }) ??
    permit(situation, steering, outageOf(state, subject))
  );
}

export function drainAction(request: DrainRequest, situation: Situation, all: Rules = safetyRules): WorkerAction {
  const rules = withoutWaived(all, request.waived, true);
  const { undo } = situation;
  const subject = { ...subjectOf(request, request.leaving), keepsVolume: request.keepsVolume };
  const { node, leaving, keepsVolume } = subject;
  if (keepsVolume && !canMoveShardsOff(situation.state, node)) return restartAction(request, situation, all);
  const state = focusedOn(situation.state, [node]);
  const done: WorkerAction = { kind: 'done', nodes: [node] };
  const returning = awaitReturn(situation, request.returning, node);
  if (returning) return returning;

  // The exclusion keeps shards off an absent node that returns before the controller uses the permit.
  if (!memberNamed(state, node)) {
    const lost = wait(rules.everyShardAlive(state, subject));
    return lost ? (convergeTo(situation, {}) ?? lost) : (convergeTo(situation, { excluded: [node] }) ?? done);
  }

  // Do not exclude nodes whose shards no other node can take, because new indices could then not be allocated.
  const absent = wait(rules.everyNodePresent(state, subject));
  const possible = [rules.roomElsewhere, rules.managerRemains, ...(keepsVolume ? [rules.keepMounted] : [])];
  const impossible = wait(refusal(possible, state, subject));
  if (impossible) return convergeTo(situation, {}) ?? absent ?? impossible;
  if (absent) return convergeTo(situation, { excluded: intersection(undo.excluded, leaving) }) ?? absent;

  const forShards = [rules.everyShardAlive, rules.shardsRecovered];
  // With `keepsVolume`, wait for recoveries first. Otherwise a copy that may stay would be reported as stuck.
  const checks = keepsVolume ? [...forShards, rules.nodeEmpty] : [rules.nodeEmpty, ...forShards];
  const busy = wait(refusal(checks, state, subject) ?? situation.snapshotting);
  const votes = request.retire && !busy ? [node] : [];
  const overrides = { excluded: leaving, votes };
  const held = busy ?? awaitQuorum(situation, subject, rules);
  if (held) return convergeTo(situation, overrides) ?? held;
  const steering = steeringOf(request, situation, state, [node]);
  return (
    convergeTo(situation, { ...overrides, steered: steering.steered }) ??
    permit(situation, steering, outageOf(state, subject))
  );
}

/** A drill simulates an accident, so the worker neither flushes nor pauses allocation. */
export function drillAction({ nodes, expected, returning }: RestartRequest, situation: Situation): WorkerAction {
  const ready = settleAction({ expected, returning }, situation);
  if (ready.kind !== 'done') return ready;
  return situation.state.shards.every(isActive)
    ? { kind: 'done', nodes: nodes.map(({ name }) => name) }
    : { kind: 'wait', reason: waiting('NotGreen', 'Waiting for the cluster to be green before the drill.') };
}

export function settleAction(request: SettleRequest, situation: Situation): WorkerAction {
  const absent = request.expected.filter((name) => !memberNamed(situation.state, name));
  return (
    awaitReturn(situation, request.returning) ??
    convergeTo(situation, {}) ??
    (absent.length > 0
      ? { kind: 'wait', reason: waiting('NodesJoining', `Waiting for ${listed(absent)} to join.`) }
      : { kind: 'done', nodes: [] })
  );
}

/** Everything but the planner: pods, OpenSearch and Jobs, each doing what it should. */
import { isEqual, uniq } from 'es-toolkit';
import type { RecordedJob } from '../api/cluster/record.ts';
import type { ShardCopy, ClusterState } from '../contracts/cluster-state.ts';
import type { Layout } from '../contracts/jobs/layout.ts';
import type { Call } from '../contracts/jobs/operations.ts';
import { upgradeBlockers } from '../contracts/upgrade/blockers.ts';
import { DISRUPTION_LANE } from '../planning/jobs/lanes.ts';
import { OBSERVER_LANE } from '../planning/jobs/observer.ts';
import type { Observed } from '../planning/model.ts';
import { namesOf } from '../planning/pools/nodes.ts';
import { timeOf } from '../planning/state.ts';
import type { Reason } from '../reason.ts';
import { drainAction, type WorkerAction, restartAction, settleAction, type Situation } from '../safety/actions.ts';
import { finishDeletions, startPods, withJobState } from './advance.ts';
import { allocate } from './allocation.ts';
import { admit, blankClusterState, elect, applyWrite, observationOf } from './membership.ts';

export interface World {
  readonly cluster: string;
  /** As things were when the preview began. */
  readonly start: { observed: Observed; members: string[]; indices: Layout['indices'] };
  observed: Observed;
  state: ClusterState;
  /** The copies that have left a node that is draining. */
  moved: ShardCopy[];
  /** Why the last Job could not steer searches. */
  unsteered?: string;
}

/** Far more than a Job takes: each action either changes one setting or removes one from the undo record. */
const MOST_ACTIONS = 50;

export const update = (world: World, change: Partial<Observed>) => (world.observed = { ...world.observed, ...change });

export function createWorld(cluster: string, observed: Observed, layout?: Layout): World {
  const seen = [...observed.jobs.values()].map(({ configMap }) => configMap?.observation).findLast(Boolean);
  const onClaims = observed.claims.find(({ marks }) => marks.uuid)?.marks.uuid;
  const { uuid = observed.record.uuid ?? onClaims ?? 'new', manager = '' } = seen?.state === 'formed' ? seen : {};
  const snapshot = layout?.snapshot ?? elect(admit(blankClusterState(uuid, manager), observed.pods));
  const start = { observed, members: namesOf(snapshot.members), indices: layout?.indices ?? [] };
  return { cluster, start, observed, state: snapshot, moved: [] };
}

function settleOpenSearch(world: World) {
  const { start } = world;
  const snapshot = elect(admit(world.state, world.observed.pods));
  const newcomers = namesOf(snapshot.members).filter((name) => !start.members.includes(name));
  const returned = newcomers.filter((name) => start.observed.claims.some(({ node }) => node === name));
  const allocated = allocate(snapshot, { newcomers, returned });
  world.state = allocated.snapshot;
  world.moved.push(...allocated.moved);
}

/** Lets the next thing happen that needs no Job, and says whether there was one. */
export function passTime(world: World): boolean {
  const before = world.observed;
  const happened = () => !isEqual(before, world.observed);
  world.observed = finishDeletions(before);
  if (happened()) return true;

  const zones = new Map(world.start.observed.pods.map(({ name, zone }) => [name, zone]));
  world.observed = startPods(before, world.cluster, zones, world.start.observed.claims);
  settleOpenSearch(world);
  const configMap = { started: true, withdrawn: false, observation: observationOf(world.state) };
  for (const { name } of before.record.jobs.filter(({ lane, withdrawnAt }) => lane === OBSERVER_LANE && !withdrawnAt)) {
    update(world, withJobState(world.observed, name, { ready: true, configMap }));
  }
  return happened();
}

const callOf = ({ operation, input }: RecordedJob) => ({ operation, input }) as Call;

function actionOf(call: Call, situation: Situation): WorkerAction {
  if (call.operation === 'restart') return restartAction(call.input, situation);
  if (call.operation === 'drain') return drainAction(call.input, situation);
  if (call.operation === 'join' || call.operation === 'settle') return settleAction(call.input, situation);
  const message = `A ${call.operation} Job is running, and the preview cannot foresee its effect.`;
  return { kind: 'wait', reason: { reason: 'NotPreviewed', message } };
}

/** Takes the worker's own actions, under the real safety rules. */
function takeActions(world: World, job: RecordedJob): Reason | undefined {
  const { now, record, jobs } = world.observed;
  let undo = jobs.get(job.name)?.configMap?.undo ?? record.undo;
  for (let count = 0; count < MOST_ACTIONS; count++) {
    const action = actionOf(callOf(job), { state: world.state, undo, now, flushed: true, searchesEnded: true });
    if (action.kind === 'wait') {
      const configMap = { started: true, withdrawn: false, undo, progress: action.reason };
      if (record.disruption?.move) update(world, withJobState(world.observed, job.name, { configMap }));
      return action.reason;
    }
    if (action.kind === 'change') {
      undo = action.undo;
      if (action.write) world.state = applyWrite(world.state, action.write);
      settleOpenSearch(world);
    } else if (action.kind === 'done') {
      world.unsteered = action.unsteered;
      const { uuid, members } = world.state;
      const output = { uuid, members, nodes: action.nodes, outage: action.outage, issuedAt: timeOf(now) };
      const configMap = { started: true, withdrawn: false, undo, result: { outcome: 'succeeded', output } as const };
      update(world, withJobState(world.observed, job.name, { ended: true, configMap }));
      return undefined;
    }
  }
  throw new Error(`The ${job.operation} Job does not come to an end in the preview.`);
}

/** Runs a Job to its end, or says what it would wait for for ever. */
export function runJob(world: World, job: RecordedJob): Reason | undefined {
  if (job.lane === DISRUPTION_LANE) return takeActions(world, job);
  const call = callOf(job);
  if (call.operation === 'preflight') {
    const running = uniq(world.state.members.map(({ version }) => version));
    const objections = upgradeBlockers({ ...call.input, running, indices: world.start.indices });
    if (objections[0]) return { ...objections[0], message: objections.map(({ message }) => message).join(' ') };
  }
  // The Job's output is not modelled, only that it has succeeded.
  const { record } = world.observed;
  const jobs = record.jobs.filter(({ name }) => name !== job.name);
  const applied = { ...record.applied, [job.lane]: job.key };
  update(world, { record: { ...record, jobs, restoring: undefined, applied } });
  return undefined;
}

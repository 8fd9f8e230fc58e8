import type { RecordedJob } from '../../../../shared/api/cluster/record.ts';
import type { Observation } from '../../../../shared/contracts/jobs/membership.ts';
import type { Result } from '../../../../shared/contracts/jobs/protocol.ts';
import { DRILL_ARMED } from '../../../../shared/contracts/jobs/requested.ts';
import { timeOf } from '../../../../shared/planning/state.ts';
import { waiting } from '../../../../shared/reason.ts';
import {
  drainAction,
  drillAction,
  restartAction,
  settleAction,
  type Situation,
  type WorkerAction,
} from '../../../../shared/safety/actions.ts';
import { checkWorkerWrite } from '../invariants/disruptions.ts';
import { checkSteered, checkWeightsLast } from '../invariants/searches.ts';
import { isSame, put, resourceOf } from '../kubernetes/store.ts';
import { membersOf, observationOf, send, snapshotOf } from '../opensearch/rest.ts';
import { answersJobs } from '../opensearch/state.ts';
import { acts, note, type World } from '../world.ts';
import { loadOf } from './autoscaler.ts';

/** A worker yields wherever it could be killed or overtaken; `idle` gives up the rest of its turn. */
type Work = Generator<'idle' | undefined, Result | undefined>;

export interface Run {
  job: RecordedJob;
  uuid?: string;
  work?: Work;
  hungUntil?: number;
  isRerun?: boolean;
}

/** As in the real worker, a decision older than this is made again. */
const STALE_MS = 10_000;

const json = JSON.stringify;

/** The Role names only the ConfigMaps of the Jobs in the record. */
function read(world: World, { job }: Run) {
  const configMap = world.api.configMaps.get(job.name);
  const allowed = resourceOf(world).record.jobs.some(({ name }) => name === job.name);
  return allowed && configMap && !configMap.withdrawn && !configMap.result ? configMap : undefined;
}

const reachable = ({ cluster, now, partitionedUntil }: World, { uuid }: Run) =>
  now >= partitionedUntil &&
  cluster?.manager &&
  (uuid ?? cluster.uuid) === cluster.uuid &&
  cluster.members.some(answersJobs);

function* makeMoves(world: World, run: Run, decide: (situation: Situation) => WorkerAction): Work {
  const { name } = run.job;
  let [known, sharedUntil] = [run.isRerun ? undefined : read(world, run)?.undo, 0];
  let [flushed, searchesEnded] = [false, false];
  for (let configMap; (configMap = read(world, run));) {
    if (!reachable(world, run)) {
      yield 'idle';
      continue;
    }
    const { cluster, now } = world;
    const { undo } = configMap;
    if (undo !== known && !isSame(undo, known)) [known, sharedUntil] = [undo, now + STALE_MS];
    const [seen, members] = [cluster.members, membersOf(cluster)];
    const move = decide({ state: snapshotOf(cluster), undo, now, flushed, searchesEnded });
    if (move.kind === 'done' && run.job.operation !== 'drill' && run.job.input.steerSearches)
      checkSteered(world, move.nodes, searchesEnded);
    flushed = move.kind === 'flush' || (flushed && move.kind !== 'wait');
    searchesEnded = move.kind === 'awaitSearches';
    if (move.kind === 'wait') {
      if (configMap.progress?.message !== move.reason.message) {
        note(world, `${name} waits: ${move.reason.message}`);
        world.reached.add(`a worker waited: ${move.reason.reason}`);
        put(world, 'configMaps', name, { progress: move.reason });
      }
      yield 'idle';
      continue;
    }
    if (move.kind === 'change' && !move.write && now <= sharedUntil) {
      yield 'idle';
      continue;
    }
    yield;
    if (move.kind === 'done') {
      const output = { uuid: cluster.uuid, members, nodes: move.nodes, issuedAt: timeOf(now), outage: move.outage };
      return { outcome: 'succeeded', output };
    }
    if (move.kind !== 'change' || read(world, run)?.undo !== undo) continue;
    put(world, 'configMaps', name, { undo: move.undo });
    known = move.undo;
    yield;
    if (!move.write || world.now - now > STALE_MS || !reachable(world, run)) continue;
    note(world, `${name}: ${move.description}`);
    checkWeightsLast(world, move.write, now, resourceOf(world).desired.rejoinMs);
    send(cluster, move.write);
    checkWorkerWrite(world, move.write, now, seen);
  }
}

function* once(world: World, run: Run, act?: () => void): Work {
  while (read(world, run) && !reachable(world, run)) yield 'idle';
  if (!read(world, run)) return undefined;
  act?.();
  yield;
  return { outcome: 'succeeded', output: {} };
}

function* observe(world: World, run: Run, { lifetimeSeconds, measured, lastCopies }): Work {
  const { name } = run.job;
  const until = world.now + lifetimeSeconds * 1000;
  for (let last: Observation | undefined; read(world, run) && world.now < until; yield 'idle') {
    const observation = observationOf(world, lastCopies);
    if (observation.state !== 'formed')
      observation.since = last?.state === observation.state ? last['since'] : timeOf(world.now);
    if (measured && observation.state === 'formed') observation.load = measured.flatMap((pool) => loadOf(world, pool));
    if (!isSame(observation, last)) put(world, 'configMaps', name, { observation });
    if (!world.api.jobs.get(name).ready) put(world, 'jobs', name, { ready: true });
    last = observation;
  }
  return { outcome: 'succeeded', output: {} };
}

function* measure(world: World, run: Run, { victims, timeoutSeconds }): Work {
  const notMeasured = { outcome: 'blocked', reason: 'NotMeasured', message: '' } as const;
  const startedAt = world.now;
  for (let wholeAt: number | undefined, configMap; (configMap = read(world, run)); yield 'idle') {
    const seen = observationOf(world);
    const members = seen.state === 'formed' ? seen.members : [];
    const alive = victims.filter(({ podUid }) => members.some((member) => member.podUid === podUid)).length;
    const back = victims.every(({ name }) => members.some((member) => member.name === name));
    if (alive === victims.length) wholeAt = world.now;
    else if (seen.state === 'formed' && wholeAt === undefined) return notMeasured;
    else if (back && seen['health'] === 'green')
      return alive ? notMeasured : { outcome: 'succeeded', output: { secondsToRecover: 1 } };
    else if (world.now - (wholeAt ?? startedAt) > timeoutSeconds * 1000) return notMeasured;
    const reason = alive === victims.length ? DRILL_ARMED : 'Recovering';
    if (configMap.progress?.reason !== reason)
      put(world, 'configMaps', run.job.name, { progress: waiting(reason, '') });
  }
}

const settle = (world: World, run: Run, input) => makeMoves(world, run, (now) => settleAction(input, now));

/** One entry for each operation. */
const operations: Record<string, (world: World, run: Run, input) => Work> = {
  restart: (world, run, input) => makeMoves(world, run, (now) => restartAction(input, now, world.rules)),
  drain: (world, run, input) => makeMoves(world, run, (now) => drainAction(input, now, world.rules)),
  drill: (world, run, input) => makeMoves(world, run, (now) => drillAction(input, now)),
  measure,
  join: settle,
  settle,
  observe,
  preflight: (world, run) => once(world, run),
  settings: (world, run, { set, unset }) =>
    once(world, run, () => {
      if (set.setting || unset.includes('setting')) world.cluster.setting = set.setting;
    }),
};

function* answer(world: World, run: Run): Work {
  const { name, operation, input } = run.job;
  if (!read(world, run)) return undefined;
  run.isRerun = read(world, run).started;
  put(world, 'configMaps', name, { started: true });
  const result = yield* operations[operation](world, run, input);
  if (!result || !read(world, run)) return undefined;
  note(world, () => `${name} answers ${json({ ...result, output: { ...result['output'], members: undefined } })}`);
  put(world, 'configMaps', name, { result });
  yield;
}

export function endRun(world: World, run: Run) {
  const { name } = run.job;
  world.runs = world.runs.filter((other) => other !== run);
  const last = !world.runs.some(({ job }) => job.name === name);
  if (last && world.api.jobs.has(name)) put(world, 'jobs', name, { ended: true, ready: false });
}

export function runWorkers(world: World) {
  for (const run of world.runs) {
    if (world.now < run.hungUntil) continue;
    run.work ??= answer(world, run);
    for (let moves = 0; moves < 12 && (acts(world) || (moves > 0 && acts(world))); moves++) {
      const { done, value } = run.work.next();
      if (done) endRun(world, run);
      if (done || value === 'idle') break;
    }
  }
}

/** Decisions and results for one very large cluster. OpenSearch is a stand-in that serves its cluster state. */
import { range } from 'es-toolkit';
import { NOTHING_TO_UNDO } from '../../shared/api/cluster/record.ts';
import { plan } from '../../shared/planning/plan.ts';
import { drainAction, restartAction } from '../../shared/safety/actions.ts';
import { createGateway } from '../../worker/gateway/transport.ts';
import { driftFinder } from '../../worker/objects/drift.ts';
import { clusterStateReader } from '../../worker/survey/cluster-state.ts';
import { answerChecks, contextOf, runObserver } from '../harness/fake-checks.ts';
import { BATCH, givenLargeCluster, mailboxSizes } from '../harness/large-cluster.ts';
import { cleanUp } from '../unit/worker/given.ts';
import { figure, type Row, secondsOf } from './figures.ts';

const RUNS = 21;

function milliseconds(work: () => unknown) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

/** The longest reply to each call of an observer that follows another, with the first so many indices and 2,000 GiB a node. */
async function idleObserver(fake, count: number) {
  const { indices } = fake.state;
  fake.state.indices = Object.fromEntries(Object.entries(indices).slice(0, count));
  const served = Object.assign(answerChecks(fake), { storeBytes: 2000 * 2 ** 30 });
  const life = { lifetimeSeconds: 5, speedup: 1000, dataNodes: fake.state.nodes.length };
  const first = await runObserver(fake, { findings: [], sizes: [{ at: 0, pools: {} }] }, life);
  served.longest = {};
  await runObserver(fake, first.at(-1).handover, life);
  await driftFinder(contextOf(fake))([], [{ key: 'search.max_buckets', ticket: 'setting', mark: '' }]);
  if (!first.at(-1).handover.mark || !served.longest['/_cluster/state/blocks'])
    throw new Error('The checks did not run.');
  Object.assign(fake, { intercept() {} }).state.indices = indices;
  return served.longest;
}

export async function* planningCost(): AsyncGenerator<Row> {
  const large = await givenLargeCluster();
  const { cluster, fake, names } = large;
  const survey = clusterStateReader(createGateway({ urls: [fake.url] }, new AbortController().signal));
  const reading = [];
  for (let run = 0; run < 5; run++) reading.push(await secondsOf(survey));
  const { state } = await survey();

  const request = {
    nodes: names.slice(-BATCH).map((name) => ({ name })),
    expected: names,
    returning: [],
    retire: false,
  };
  const paused = { ...state, allocation: { transient: 'primaries' } };
  const situation = { state: paused, undo: { ...NOTHING_TO_UNDO, allocation: {} }, now: 0, flushed: true };
  const decisions = {
    plan: () => plan(cluster.desired, cluster.observed),
    restart: () => restartAction(request, situation),
    drain: () => drainAction({ ...request, leaving: [request.nodes[0].name] }, situation),
  };
  const permit = decisions.restart();
  if (permit.kind !== 'done' || permit.nodes.length < BATCH)
    throw new Error(`Not every rule ran: ${JSON.stringify(permit)}`);
  const runs = range(RUNS).map(() => Object.values(decisions).map(milliseconds));

  const subject = `${names.length} nodes, ${state.shards.length.toLocaleString('en')} shards`;
  const both = runs.map(([planning, ...moves]) => planning + Math.max(...moves));
  yield {
    work: `${subject}: the plan, and the safety rules for ${BATCH} nodes`,
    result: figure('ms', ...both),
    target: 100,
  };
  yield { work: `${subject}: a worker reads the cluster state`, result: figure('s', ...reading) };
  const [few, many] = [await idleObserver(fake, 1), await idleObserver(fake, Infinity)];
  yield {
    work: `${subject}: an idle observer's replies that are longer than with 20 shards`,
    result: figure('', Object.keys(many).filter((path) => many[path] > few[path] || !(path in few)).length),
    target: 0,
  };
  const largest = Math.max(...Object.values(await mailboxSizes(large))) / 1024;
  yield { work: `${subject}: the largest ConfigMap, of 1,024 KiB`, result: figure('KiB', largest), target: 512 };
  await cleanUp();
}

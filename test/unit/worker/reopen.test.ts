/** The fault itself is in `test/long/primary-mode.test.ts`. These tests are about what must be left alone. */
import { mock } from 'node:test';
import { expect } from 'chai';
import { keys } from '../../../shared/contracts/jobs/protocol.ts';
import { TIMEOUTS } from '../../../worker/gateway/cluster.ts';
import { createGateway } from '../../../worker/gateway/transport.ts';
import { BEGUN_AFTER_MS, stuckRecoveryFinder } from '../../../worker/survey/stuck-recovery.ts';
import { givenCluster, reasonIn } from '../planning/given.ts';
import { cleanUp, eventually, givenJob, givenOpenSearch } from './given.ts';

const task = (index: string, node: string, phase = 'waiting_for_retry', seconds = 3) => ({
  node: `id-${node}`,
  description: `BasicReplicationRequest{[${index}][0]}`,
  status: { phase },
  running_time_in_nanos: seconds * 1e9,
});

const STUCK = { index: 'stuck', shard: 0, source: 'n-0', startedAt: 1 };

const recovery = (stage: string, fields = {}) => ({
  ...{ id: 0, primary: false, stage, source: { name: 'n-0' } },
  ...{ start_time_in_millis: 1, total_time_in_millis: 60_000, ...fields },
});

/** The recovery of "stuck" lasts until a primary is cancelled. */
async function givenStuck(tasks) {
  const fake = await givenOpenSearch();
  const given = { fake, tasks, recoveries: [recovery('INIT')], onRefresh() {}, isMoving: false };
  fake.state.indices.stuck = [['n-0', 'n-1']];
  fake.intercept = ({ path }) => {
    if (path === '/_refresh') return (given.onRefresh(), [200, {}]);
    if (path === '/_tasks') return [200, { tasks: given.tasks }];
    if (path === '/stuck/_recovery') return [200, { stuck: { shards: given.recoveries } }];
    if (path === '/_cluster/reroute')
      return (Object.assign(given, { tasks: [], recoveries: [] }), [200, { acknowledged: true }]);
    if (!given.isMoving || !path.includes('routing_table')) return undefined;
    const state = fake.clusterState();
    Object.assign(state.routing_table.indices.stuck.shards[0][0], { state: 'RELOCATING', relocating_node: 'id-n-2' });
    return [200, state];
  };
  const called = (wanted: string) => fake.calls.filter(({ path }) => path === wanted);
  return Object.assign(given, {
    called,
    cancelled: () => called('/_cluster/reroute').map(({ body }) => body.commands),
  });
}

const ONLY_STUCK = [[{ cancel: { index: 'stuck', shard: 0, node: 'n-0', allow_primary: true } }]];

describe('a primary that takes no writes', () => {
  afterEach(cleanUp);
  afterEach(() => mock.timers.reset());

  async function expectRepair(job, { cancelled }) {
    await eventually(() => job.get(keys.result));
    expect(job.get(keys.result)).to.deep.include({ outcome: 'succeeded', output: { reopened: 1 } });
    expect(cancelled()).to.eql(ONLY_STUCK);
  }

  it('is reopened only if its own node has put off a refresh while it was active', async () => {
    const given = await givenStuck([
      ...['stuck', 'stuck', 'red'].map((index) => task(index, 'n-0')),
      task('slow', 'n-0', 'waiting_on_primary'),
      task('elsewhere', 'n-1'),
      task('brief', 'n-0', undefined, 0.1),
      task('moved', 'n-1'),
    ]);
    const { indices } = given.fake.state;
    for (const name of ['slow', 'elsewhere', 'brief', 'moved']) indices[name] = [['n-0', 'n-1']];
    indices.red = [[null, null]];
    given.onRefresh = () => void (indices.moved = [['n-1', 'n-0']]);
    await expectRepair(givenJob(given.fake, 'reopen', STUCK), given);
  });

  it('is waited for, with no second refresh, while its node is slow to take the first or lists no task', async () => {
    const given = await givenStuck([]);
    const job = givenJob(given.fake, 'reopen', STUCK);
    await eventually(() => given.called('/_tasks').length >= 2);
    given.tasks = [task('stuck', 'n-0', 'waiting_on_primary')];
    await eventually(() => given.called('/_tasks').length >= 4);
    expect([job.get(keys.result), given.called('/_refresh').length]).to.eql([undefined, 1]);
    given.tasks = [task('stuck', 'n-0')];
    await expectRepair(job, given);
  });

  it('is still looked for after a reply that leaves its recovery out', async () => {
    const given = Object.assign(await givenStuck([]), { recoveries: [] });
    const job = givenJob(given.fake, 'reopen', STUCK);
    await eventually(() => given.called('/_tasks').length >= 2);
    Object.assign(given, { recoveries: [recovery('INIT')], tasks: [task('stuck', 'n-0')] });
    await expectRepair(job, given);
  });

  it('is no longer looked for once its recovery has been gone for a while', async () => {
    mock.timers.enable({ apis: ['Date'], now: Date.now() });
    const given = Object.assign(await givenStuck([]), { recoveries: [] });
    const job = givenJob(given.fake, 'reopen', STUCK);
    await eventually(() => given.called('/_tasks').length >= 2);
    mock.timers.tick(BEGUN_AFTER_MS + 1);
    await eventually(() => job.get(keys.result));
    expect(job.get(keys.result)).to.deep.include({ outcome: 'succeeded', output: { reopened: 0 } });
  });

  it('is reopened while it moves only if the move has not begun', async () => {
    const given = Object.assign(await givenStuck([task('stuck', 'n-0')]), { isMoving: true });
    const move = (stage: string) => recovery(stage, { primary: true, start_time_in_millis: 2 });
    given.recoveries = [recovery('INIT'), move('FINALIZE')];
    const job = givenJob(given.fake, 'reopen', STUCK);
    await eventually(() => given.called('/_tasks').length >= 3);
    expect(given.cancelled()).to.eql([]);
    given.recoveries = [recovery('INIT'), move('INIT')];
    await expectRepair(job, given);
  });

  describe('is suspected', () => {
    let fake, find;
    beforeEach(async () => {
      fake = await givenOpenSearch();
      find = stuckRecoveryFinder(createGateway({ urls: [fake.url] }, new AbortController().signal), TIMEOUTS);
    });

    it('from a recovery that keeps returning to its first stage, and not from a long or a new one', async () => {
      mock.timers.enable({ apis: ['Date'], now: Date.now() });
      async function suspects(start_time_in_millis: number, total_time_in_millis: number, stages: string[]) {
        const found = [];
        for (const stage of stages) {
          const shards = [recovery(stage, { start_time_in_millis, total_time_in_millis })];
          fake.intercept = () => [200, { orders: { shards } }];
          found.push(Boolean(await find(['orders'])));
          mock.timers.tick(8000);
        }
        return found;
      }
      const stages = ['INIT', 'INIT', 'INDEX', 'INDEX', 'INDEX'];
      expect(await suspects(1, 60_000, stages)).to.eql([false, true, true, true, false]);
      expect(await suspects(2, 60_000, ['INDEX', 'INIT', 'INDEX', 'INDEX'])).not.to.include(true);
      expect(await suspects(3, 1000, ['INIT', 'INIT'])).not.to.include(true);
    });

    it('also behind many indices whose recoveries go well', async () => {
      const indices = [...'abcdefghijkl', 'stuck'];
      fake.intercept = ({ path }) => [200, path.includes('stuck') ? { stuck: { shards: [recovery('INIT')] } } : {}];
      const found = [];
      for (let sample = 0; sample < 6; sample++) found.push(await find(indices));
      expect(found.slice(-2)).to.eql([STUCK, STUCK]);
    });
  });

  it('keeps the cluster from being ready, and gets one Job for each stuck recovery, but none during a pause', () => {
    const cluster = givenCluster();
    const report = (startedAt: number) =>
      cluster.report({ health: 'yellow', stuckRecovery: { index: 'orders', shard: 0, source: 'n-0', startedAt } });
    report(1);
    cluster.desired.paused = true;
    expect(reasonIn(cluster.reconcile(), 'RecoveryStuck').message).to.include('"orders"');
    expect(cluster.jobIn('reopen')).to.equal(undefined);

    cluster.desired.paused = false;
    cluster.reconcile();
    const { name } = cluster.jobIn('reopen');
    for (const change of [() => report(5), cluster.report]) {
      change();
      cluster.reconcile();
      expect(cluster.jobIn('reopen').name).to.equal(name);
    }

    report(1);
    cluster.answer('reopen', { outcome: 'succeeded', output: { reopened: 0 } });
    expect(reasonIn(cluster.reconcile(), 'RecoveryStuck')).to.be.an('object');
    cluster.reconcile(600);
    expect(cluster.jobIn('reopen')).to.equal(undefined);
    report(2);
    cluster.reconcile();
    expect(cluster.jobIn('reopen').name).not.to.equal(name);
  });
});

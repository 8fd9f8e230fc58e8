/** The fault itself is in `test/long/primary-mode.test.ts`. These tests are about what must be left alone. */
import { expect } from 'chai';
import { keys } from '../../../shared/contracts/jobs/protocol.ts';
import { TIMEOUTS } from '../../../worker/gateway/cluster.ts';
import { createGateway } from '../../../worker/gateway/transport.ts';
import { stuckRecoveryFinder } from '../../../worker/survey/stuck-recovery.ts';
import { givenCluster, reasonIn } from '../planning/given.ts';
import { cleanUp, eventually, givenJob, givenOpenSearch } from './given.ts';

const task = (index: string, node: string, phase = 'waiting_for_retry', seconds = 3) => ({
  node: `id-${node}`,
  description: `BasicReplicationRequest{[${index}][0]}`,
  status: { phase },
  running_time_in_nanos: seconds * 1e9,
});

describe('a primary that takes no writes', () => {
  afterEach(cleanUp);

  it('is reopened only if its own node has put off a refresh while it was started', async () => {
    const fake = await givenOpenSearch();
    for (const name of ['stuck', 'slow', 'elsewhere', 'brief', 'moved']) fake.state.indices[name] = [['n-0', 'n-1']];
    fake.state.indices.red = [[null, null]];
    let tasks = [
      ...['stuck', 'stuck', 'red'].map((index) => task(index, 'n-0')),
      task('slow', 'n-0', 'waiting_on_primary'),
      task('elsewhere', 'n-1'),
      task('brief', 'n-0', undefined, 0.1),
      task('moved', 'n-1'),
    ];
    fake.intercept = ({ path }) => {
      if (path === '/_refresh') return ((fake.state.indices.moved = [['n-1', 'n-0']]), [200, {}]);
      if (path === '/_tasks') return [200, { tasks }];
      if (path === '/_cluster/reroute') return ((tasks = []), [200, { acknowledged: true }]);
    };
    const job = givenJob(fake, 'reopen', {});
    await eventually(() => job.get(keys.result));
    expect(job.get(keys.result)).to.deep.include({ outcome: 'succeeded', output: { reopened: 1 } });
    expect(fake.calls.filter(({ path }) => path === '/_cluster/reroute').map(({ body }) => body.commands)).to.eql([
      [{ cancel: { index: 'stuck', shard: 0, node: 'n-0', allow_primary: true } }],
    ]);
  });

  it('is suspected from a recovery that is mostly at its first stage, and not from a long or a new one', async () => {
    const fake = await givenOpenSearch();
    const find = stuckRecoveryFinder(createGateway({ urls: [fake.url] }, new AbortController().signal), TIMEOUTS);
    const missing = [{ index: 'orders', shard: 0, primary: false, state: 'INITIALIZING' }];
    async function suspects(start_time_in_millis: number, total_time_in_millis: number, stages: string[]) {
      const found = [];
      for (const stage of stages) {
        const recovery = { id: 0, stage, start_time_in_millis, total_time_in_millis, source: { name: 'n-0' } };
        fake.intercept = () => [200, { orders: { shards: [recovery] } }];
        found.push((await find(missing))?.source);
      }
      return found.map(Boolean);
    }
    expect(await suspects(1, 60_000, ['INIT', 'INIT', 'INDEX', 'INIT'])).to.eql([false, true, true, true]);
    expect(await suspects(2, 60_000, ['INDEX', 'INIT', 'INDEX', 'INDEX'])).not.to.include(true);
    expect(await suspects(3, 1000, ['INIT', 'INIT'])).not.to.include(true);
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
    cluster.report();
    cluster.reconcile();
    expect(cluster.jobIn('reopen').name).to.equal(name);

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

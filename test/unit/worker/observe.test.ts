import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { PassThrough } from 'node:stream';
import { expect } from 'chai';
import { isFull } from '../../../shared/checks/disks.ts';
import { createLog } from '../../../shared/logging.ts';
import { createGateway } from '../../../worker/gateway/transport.ts';
import { observeAt } from '../../../worker/operations/observe.ts';
import { layoutServer } from '../../../worker/survey/layout.ts';
import { sampler } from '../../../worker/survey/sample.ts';
import { refusal } from '../../harness/fake-opensearch.ts';
import { cleanUp, cleanUps, eventually, givenOpenSearch } from './given.ts';

function contextFor(...fakes) {
  const { signal } = new AbortController();
  const connection = { urls: fakes.map(({ url }) => url) };
  const log = createLog({ stream: new PassThrough().resume() });
  return { cluster: { name: 'logs' }, connection, gateway: createGateway(connection, signal), log, signal };
}

describe('the observer', () => {
  let fake;
  beforeEach(async () => (fake = await givenOpenSearch()));
  afterEach(cleanUp);

  it('is ready once it has written, writes only what changed, and ends with its lifetime', async () => {
    const free = createServer().listen(0, '127.0.0.1');
    await once(free, 'listening');
    const { port } = free.address();
    await once(free.close(), 'close');
    const readiness = async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).status;

    const written = [];
    const stored = Promise.withResolvers();
    const publishObservation = (observation) => (written.push(observation.health), stored.promise);
    const observe = observeAt({ port, host: '127.0.0.1' });
    const ended = observe(
      { lifetimeSeconds: 7 },
      { ...contextFor(fake), publishObservation, intended() {}, handover() {}, watched() {} },
    );
    await eventually(() => written.length === 1);
    expect(await readiness()).to.equal(503);
    stored.resolve();
    await eventually(async () => (await readiness()) === 200);
    fake.state.indices.orders = [[null, null]];
    expect(await ended).to.eql({});
    expect(written).to.eql(['green', 'red']);
  });

  it("serves the shard layout only to a caller that knows its ConfigMap's UID", async () => {
    const server = createHttpServer(layoutServer({ ...contextFor(fake), requestUid: 'uid-1' })).listen(0, '127.0.0.1');
    await once(server, 'listening');
    cleanUps.push(() => server.close().closeAllConnections());
    const ask = (headers) => fetch(`http://127.0.0.1:${server.address().port}/layout`, { headers });
    expect([(await ask({})).status, (await ask({ 'x-request-uid': 'uid-2' })).status]).to.eql([403, 403]);
    expect(fake.calls).to.eql([]);

    const settings = { 'index.version.created': '136408327', 'index.note': 'private' };
    fake.intercept = ({ path, query }) => {
      if (path === '/_cat/shards') return [200, [{ index: 'orders', shard: '0', prirep: 'p', store: '2048' }]];
      if (path.startsWith('/_cluster/state') && query.get('flat_settings') === 'true')
        return [200, { cluster_uuid: 'uuid-1', metadata: { indices: { orders: { settings } } } }];
    };
    const { snapshot, bytes, indices } = await (await ask({ 'x-request-uid': 'uid-1' })).json();
    expect(snapshot.shards.map(({ node }) => node)).to.eql(['n-0', 'n-2']);
    expect(bytes).to.eql({ 'orders/0': 2048 });
    expect(indices[0].settings).to.eql({ 'index.version.created': 136408327, 'index.note': null });
  });

  it('takes two small calls for a green cluster that has not changed', async () => {
    const sample = sampler(contextFor(fake));
    expect((await sample()).observation).to.deep.include({ settled: true, manager: 'n-0', versions: ['2.19.1'] });
    fake.calls.length = 0;
    await sample();
    expect(fake.calls).to.have.length(2);
    expect(fake.calls.map(({ path }) => path).join()).not.to.contain('routing_table');
  });

  it('tells settled yellow from yellow that will recover, and names red indices and full disks', async () => {
    const sample = sampler(contextFor(fake));
    fake.state.usedDisk = 91;
    fake.state.indices.orders = [['n-0', 'n-1', 'n-2', null]];
    expect((await sample()).observation).to.deep.include({ settled: true, fullDisks: ['n-0', 'n-1', 'n-2'] });
    fake.state.indices.orders = [['n-0', null]];
    expect((await sample()).observation).to.include({ health: 'yellow', settled: false });
    fake.state.indices.orders = [[null, null]];
    expect((await sample()).observation).to.deep.include({ health: 'red', redIndices: ['orders'] });
  });

  it('counts the red indices that it does not name', async () => {
    for (const index of 'abcdefgh') fake.state.indices[index] = [[null]];
    const { observation } = await sampler(contextFor(fake))();
    expect(observation).to.deep.include({ redIndices: [...'abcde'], redIndexCount: 8 });
  });

  it('names the nodes that have a last copy or a vote that the quorum needs, if it is asked to', async () => {
    const sample = sampler(contextFor(fake), { lastCopies: true });
    const lastCopies = async () => (await sample()).observation.lastCopies;
    expect(await lastCopies()).to.eql([]);
    fake.state.indices = { orders: [['n-0', 'n-2']], scratch: [['n-1']], recovering: [['n-2', null]] };
    expect(await lastCopies()).to.have.deep.members([
      { node: 'n-1', index: 'scratch' },
      { node: 'n-2', index: 'recovering' },
    ]);
    Object.assign(fake.state, { nodes: ['n-0', 'n-1'], indices: {} });
    expect(await lastCopies()).to.eql([{ node: 'n-0' }, { node: 'n-1' }]);
    expect((await sampler(contextFor(fake))()).observation).not.to.have.property('lastCopies');
  });

  it('reads the last copies once for each cluster state, and gives none of an earlier state', async () => {
    const sample = sampler(contextFor(fake), { lastCopies: true });
    await sample();
    fake.calls.length = 0;
    expect((await sample()).observation.lastCopies).to.eql([]);
    expect(fake.calls).to.have.length(2);

    fake.state.indices.scratch = [['n-1']];
    fake.intercept = ({ path }) => (path.includes('routing_table') ? refusal(400, 'exception', 'Not now.') : undefined);
    expect((await sample()).observation)
      .to.include({ health: 'green' })
      .but.not.have.property('lastCopies');
    fake.intercept = () => undefined;
    expect((await sample()).observation.lastCopies).to.eql([{ node: 'n-1', index: 'scratch' }]);
  });

  it('does not report an outage for one node that has no manager, but does when all say so', async () => {
    const other = await givenOpenSearch();
    const sample = sampler(contextFor(fake, other));
    fake.intercept = () => refusal(503, 'cluster_manager_not_discovered_exception', null);
    expect((await sample()).observation.state).to.equal('formed');
    other.intercept = fake.intercept;
    const { observation } = await sample();
    expect(observation.state).to.equal('no-manager');
    expect(Date.parse(observation.since)).to.be.closeTo(Date.now(), 5000);
    expect((await sample()).observation).to.eql(observation);
  });

  it('says since when it is shut out, and does not count an overloaded node as that', async () => {
    const sample = sampler(contextFor(fake));
    async function sinceWith(status: number) {
      fake.intercept = () => refusal(status, 'exception', 'No.');
      return (await sample()).observation.since;
    }
    const first = await sinceWith(401);
    expect(Date.parse(first)).to.be.closeTo(Date.now(), 5000);
    expect([await sinceWith(403), await sinceWith(429)]).to.eql([first, undefined]);
    expect(await sinceWith(401)).not.to.be.oneOf([first, undefined]);
  });

  it('reports within 8 s that nodes accept connections and never answer', async () => {
    const other = await givenOpenSearch();
    fake.intercept = other.intercept = () => 'hang';
    const startedAt = Date.now();
    expect((await sampler(contextFor(fake, other))()).observation.state).to.equal('unreachable');
    expect(Date.now() - startedAt).to.be.below(8000);
  });

  it('reads watermarks as percentages, ratios and free sizes', () => {
    const disk = (freeGiB) => ({ total_in_bytes: 100 * 2 ** 30, available_in_bytes: freeGiB * 2 ** 30 });
    for (const [high, flood_stage] of [
      ['80%', '95%'],
      ['0.8', '0.95'],
      ['20gb', '5gb'],
      ['84%', '85%'],
    ]) {
      expect([21, 19].map((free) => isFull(disk(free), { high, flood_stage }))).to.eql([false, true]);
    }
  });
});

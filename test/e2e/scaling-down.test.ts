import { expect } from 'chai';
import { uniq } from 'es-toolkit';
import { watchRemovals } from '../harness/drain-watch.ts';
import { startFaultyProxy } from '../harness/faulty-proxy.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';

describe('a cluster without security that shrinks', () => {
  cleanUpClusters({ story: true });
  let cluster;

  before(async () => {
    const pools = [
      pool('managers', 3, ['cluster_manager']),
      pool('data', 4, ['data']),
      pool('front', 1, [], { persistence: { emptyDir: {} } }),
    ];
    cluster = await givenCluster({ secure: false, pools });
    await eventually('the client Service', () => cluster.call('GET', '/'));
    // Without replicas, removing any node too early loses documents.
    await cluster.createIndex('orders', { number_of_shards: 8, number_of_replicas: 0 });
    await cluster.addDocuments('orders', 400);
  });

  it('answers plain HTTP without credentials, and has no certificate or password', async () => {
    expect(await cluster.endpoint()).to.have.all.keys('host', 'port');
    expect(await cluster.members()).to.have.length(8);
    expect(await cluster.list('secrets', '')).to.eql([]);
  });

  it('makes a coordinating-only node of roles: [] (F16)', async () => {
    const { nodes } = await cluster.call('GET', '/_nodes/search-front-0');
    expect(Object.values(nodes).map(({ roles }) => roles)).to.eql([[]]);
  });

  it('removes nothing while the shard listing fails during a drain (F6)', async function () {
    needsSandbox(this);
    let draining = false;
    const refused = [];
    const proxy = await startFaultyProxy(cluster, ({ method, path, body, from }) => {
      draining ||= method === 'PUT' && body.includes('search-data-3');
      if (!draining || !/routing_table|_cat\/shards/.test(path)) return;
      // An empty reply is the more dangerous fault: it can be mistaken for an empty node.
      const turn = refused.filter((address) => address === from).length;
      refused.push(from);
      return turn % 2 === 0
        ? { status: 200, body: {} }
        : { status: 500, body: { error: { reason: 'injected fault' } } };
    });
    await cluster.patch({ general: { operatorClusterURL: proxy.address } });
    await cluster.ready();

    await cluster.resize('data', 3);
    await eventually('the drain to meet both faults', async () => {
      const drainers = (await cluster.workerPods('drain')).map(({ status }) => status.podIP);
      return drainers.some((ip) => refused.filter((address) => address === ip).length >= 2);
    });
    await throughout(12, async () =>
      expect((await cluster.get('statefulsets', 'search-data')).spec.replicas).to.equal(4),
    );
    expect((await cluster.condition('Ready')).status).to.equal('False');

    await cluster.resize('data', 4);
    proxy.close();
    await cluster.patch({ general: { operatorClusterURL: null } });
    await cluster.ready();
    expect(await cluster.leftovers()).to.eql([]);
  });

  it('lowers data nodes by three at once, each empty when it goes (F5)', async () => {
    const witness = await cluster.startWitness({ replicas: 0 });
    const stopWatching = watchRemovals(cluster, 'data');
    await cluster.scale('data', 1);

    const samples = await stopWatching();
    expect(uniq(samples.map(({ replicas }) => replicas))).to.eql([4, 3, 2, 1]);
    expect(samples.flatMap(({ stranded }) => stranded)).to.eql([]);
    expect(await witness.stop()).to.include(UNHARMED);
    expect(await cluster.count('orders')).to.equal(400);
    expect(await cluster.leftovers()).to.eql([]);
  });

  it('keeps its quorum from three managers to one, and the last survives a restart (F4)', async () => {
    const uuid = await cluster.uuid();
    const witness = await cluster.startWitness({ replicas: 0 });
    await cluster.scale('managers', 1);
    expect(await witness.stop()).to.include({ ...UNHARMED, failedWrites: 0 });
    expect(await cluster.members()).to.eql(['search-data-0', 'search-front-0', 'search-managers-0']);
    expect(await cluster.leftovers()).to.eql([]);

    await cluster.kubectl(['delete', 'pod', 'search-managers-0']);
    await eventually('a change that needs a manager', () => cluster.call('PUT', '/orders/_alias/latest'), {
      seconds: 180,
    });
    await cluster.ready();
    expect(await cluster.uuid()).to.equal(uuid);
    expect(await cluster.count('orders')).to.equal(400);
  });
});

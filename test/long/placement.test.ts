import { expect } from 'chai';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { green, podUids, versionsOf, watchRestarts } from '../harness/restart-watch.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';

describe('rollouts that change where shards may lie', () => {
  cleanUpClusters({ story: true });
  let cluster;

  async function rollOut(change) {
    const witness = await cluster.startWitness();
    await green(cluster);
    const stopWatching = await watchRestarts(cluster);
    await change();
    await cluster.ready({ seconds: 480 });
    const { order, mostDown, statuses } = await stopWatching();
    expect(order).to.have.length(3);
    expect(mostDown).to.equal(1);
    expect(statuses.flatMap(({ record }) => record.outage ?? [])).to.eql([]);
    expect(await witness.stop()).to.include(UNHARMED);
    expect(await cluster.leftovers()).to.eql([]);
  }

  before(async function () {
    needsSandbox(this);
    cluster = await givenCluster({ secure: false, pools: [pool('nodes', 3)] });
    await eventually('the client Service', () => cluster.call('GET', '/'));
  });

  it('brings zone awareness in, while the nodes that lack a zone keep their shards', async () => {
    await rollOut(() => cluster.patch({ zoneAwareness: {} }));
    const { nodes } = await cluster.call('GET', '/_nodes/settings?flat_settings');
    for (const { attributes, settings } of Object.values(nodes)) {
      expect(attributes.zone).to.match(/^zone-\d$/);
      expect(settings['cluster.routing.allocation.awareness.attributes']).to.equal('zone');
    }
    expect((await cluster.call('GET', '/_cluster/settings')).persistent).to.eql({});
  });

  it('takes zone awareness away, and each restarted node gets its shards back', async () => {
    await rollOut(() => cluster.patch({ zoneAwareness: null }));
    const { nodes } = await cluster.call('GET', '/_nodes?filter_path=nodes.*.attributes');
    expect(Object.values(nodes).flatMap(({ attributes }) => attributes.zone ?? [])).to.eql([]);
    expect((await cluster.call('GET', '/_cluster/settings')).persistent).to.eql({});
  });

  it('upgrades under drainDataNodes, moving the last copies and leaving those with nowhere to go (F12)', async () => {
    await cluster.createIndex('single', { number_of_shards: 3, number_of_replicas: 0 });
    await cluster.createIndex('everywhere', { number_of_shards: 1, number_of_replicas: 2 });
    for (const index of ['single', 'everywhere']) await cluster.addDocuments(index, 60);
    await rollOut(() => cluster.patch({ general: { version: '3.5.0', drainDataNodes: true } }));
    expect(await versionsOf(cluster)).to.eql(Array(3).fill('3.5.0'));
    await green(cluster);
    for (const index of ['single', 'everywhere']) expect(await cluster.count(index)).to.equal(60);
  });

  it('does not turn its only data nodes into warm nodes', async () => {
    const before = await podUids(cluster);
    await cluster.edit(({ general, nodePools: [nodes] }) => {
      general.drainDataNodes = false;
      nodes.roles = ['cluster_manager', 'warm'];
    });
    await cluster.reports(/^Stalled RoomElsewhere.*no data node would remain/);
    await cluster.editPool('nodes', (nodes) => (nodes.roles = pool('nodes', 3).roles));
    await cluster.ready();
    expect(await podUids(cluster)).to.eql(before);
  });
});

import { expect } from 'chai';
import { cleanUpClusters, givenCluster, onHostPath, pool } from '../harness/given.ts';
import { green, podUids, watchRestarts } from '../harness/restart-watch.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';

describe('changes of topology and storage', () => {
  cleanUpClusters({ story: true });
  let cluster, uuid;
  const claims = async () =>
    Object.fromEntries(
      (await cluster.list('persistentvolumeclaims')).map(({ metadata, spec }) => [
        metadata.name,
        `${spec.resources.requests.storage} ${spec.storageClassName}`,
      ]),
    );

  /** No index has a replica, so a node that goes before it is empty loses documents. */
  async function safely(change) {
    const witness = await cluster.startWitness({ replicas: 0 });
    await change();
    await cluster.ready();
    expect(await witness.stop()).to.include(UNHARMED);
    expect(await cluster.count('orders')).to.equal(200);
    expect(await cluster.uuid()).to.equal(uuid);
    expect(await cluster.leftovers()).to.eql([]);
  }

  before(async function () {
    needsSandbox(this);
    const fixed = { diskSize: '2Gi', persistence: { pvc: { storageClass: 'fixed-size' } } };
    cluster = await givenCluster({ secure: false, pools: [pool('old', 1), pool('data', 2, ['data'], fixed)] });
    uuid = await eventually('the client Service', cluster.uuid);
    await cluster.createIndex('orders', { number_of_shards: 6, number_of_replicas: 0 });
    await cluster.addDocuments('orders', 200);
  });

  it('reports an expansion that the storage class refuses, and lets it be taken back', async () => {
    const before = await podUids(cluster);
    await cluster.editPool('data', (data) => (data.diskSize = '3Gi'));
    await cluster.reports(/^Stalled ExpansionRefused.*support resize/);
    await safely(() => cluster.editPool('data', (data) => (data.diskSize = '2Gi')));
    expect(await podUids(cluster)).to.eql(before);
  });

  it('shrinks disks and changes their class by replacing one node at a time, and touches no other pool', async () => {
    const stopWatching = await watchRestarts(cluster);
    await safely(() =>
      cluster.editPool('data', (data) =>
        Object.assign(data, { diskSize: '1Gi', persistence: { pvc: { storageClass: 'standard' } } }),
      ),
    );
    expect(await stopWatching()).to.deep.include({ order: ['search-data-1', 'search-data-0'], mostDown: 1 });
    expect(await claims()).to.include({ 'data-search-data-0': '1Gi standard', 'data-search-data-1': '1Gi standard' });
  });

  it('reports an expansion that fails, and lets it be lowered', async () => {
    const before = await podUids(cluster);
    await cluster.editPool('old', (old) => (old.diskSize = '20Ti'));
    await cluster.reports(/^Stalled ExpansionFailed.*data-search-old-0.*larger than any disk/);
    await safely(() => cluster.editPool('old', (old) => (old.diskSize = '2Gi')));
    const { status } = await cluster.get('persistentvolumeclaims', 'data-search-old-0');
    expect(status.capacity.storage).to.equal('2Gi');
    expect(await podUids(cluster)).to.eql(before);
  });

  it('clears the exclusion of a drain that is paused, and keeps its node', async () => {
    const pinned = { number_of_replicas: 0, 'routing.allocation.require._name': 'search-data-1' };
    await cluster.createIndex('pinned', pinned);
    const before = await podUids(cluster);
    await cluster.resize('data', 1);
    await cluster.reports(/^Stalled NodeEmpty.*"pinned" cannot move: .*filter/);
    expect(await cluster.leftovers()).to.have.length(1);

    await cluster.patch({ paused: true });
    await eventually('the exclusion to go', async () => (await cluster.leftovers()).length === 0);
    await cluster.until('the pause', ({ status }) => status.phase === 'Paused' && !status.operation);
    expect(await podUids(cluster)).to.eql(before);
    await safely(() =>
      cluster.edit((spec) => {
        spec.paused = false;
        spec.nodePools.at(-1).replicas = 2;
      }),
    );
  });

  it('clears the exclusion of a drain in which its resource was deleted', async () => {
    const { spec } = await cluster.resource();
    await cluster.resize('data', 1);
    await cluster.reports(/^Stalled NodeEmpty.*"pinned" cannot move: .*filter/);
    expect(await cluster.leftovers()).to.have.length(1);

    await cluster.kubectl(['delete', 'opensearchcluster', 'search']);
    await cluster.apply({ ...cluster.manifest, spec });
    await cluster.ready();
    expect(await eventually('the client Service', cluster.leftovers)).to.eql([]);
    await cluster.call('DELETE', '/pinned');
  });

  it('renames the pool of its only manager: the new node joins, the old one drains, then goes (F7)', async () => {
    await safely(() => cluster.editPool('old', (old) => (old.component = 'new')));
    expect(await cluster.members()).to.eql(['search-data-0', 'search-data-1', 'search-new-0']);
    expect(await claims()).not.to.have.property('data-search-old-0');
    await eventually('the old pool to go', async () => !(await cluster.get('services', 'search-old')));
    expect(await cluster.get('statefulsets', 'search-old')).to.equal(undefined);
  });

  it('refuses to change the kind of a volume in place, and says what to do', async () => {
    const { spec } = await cluster.resource();
    await cluster.editPool('data', (data) => (data.persistence = { emptyDir: {} }));
    await cluster.reports(/^Stalled VolumeKindChanged.*new name/);
    await safely(() => cluster.edit((now) => Object.assign(now, spec)));
  });

  it('adds a pool on emptyDir, and drains its node before each restart', async () => {
    const scratch = pool('scratch', 1, ['data'], { persistence: { emptyDir: {} } });
    await safely(() => cluster.edit(({ nodePools }) => nodePools.push(scratch)));
    await eventually('a shard on the new node', async () =>
      (await cluster.shards('orders')).some(({ node }) => node === 'search-scratch-0'),
    );
    const before = await podUids(cluster, 'scratch');
    await safely(() => cluster.editPool('scratch', (found) => (found.jvm = '-Dexample=1')));
    expect(await podUids(cluster, 'scratch')).not.to.eql(before);
  });

  it('drains a node before it loses the data role, while another pool is removed', async () => {
    await safely(() =>
      cluster.edit((spec) => {
        spec.nodePools.pop();
        spec.nodePools.find(({ component }) => component === 'data').roles = ['ingest'];
        spec.nodePools.find(({ component }) => component === 'data').replicas = 1;
      }),
    );
    const nodes = await cluster.call('GET', '/_cat/nodes?format=json&h=name,node.role&s=name');
    expect(nodes.map(Object.values)).to.eql([
      ['search-data-0', 'i'],
      ['search-new-0', 'dm'],
    ]);
  });
});

describe('a cluster on hostPath volumes that restarts a zone at a time', () => {
  cleanUpClusters();

  it('keeps its documents, and takes nodes of one zone that share no shard together', async function () {
    needsSandbox(this);
    const inZone = (zone, fields = {}) => ({ nodeSelector: { 'topology.kubernetes.io/zone': zone }, ...fields });
    const cluster = await givenCluster({
      secure: false,
      podSecurity: 'privileged',
      pools: [
        pool('steady', 1, ['cluster_manager', 'data'], inZone('zone-1')),
        pool('many', 3, ['data'], inZone('zone-2', onHostPath())),
      ],
      spec: { zoneAwareness: {}, updateStrategy: { maxUnavailable: 3 } },
    });
    await eventually('the client Service', () => cluster.call('GET', '/'));
    const witness = await cluster.startWitness();
    await green(cluster);
    const stopWatching = await watchRestarts(cluster);
    await cluster.editPool('many', (many) => (many.jvm = '-Dexample=1'));
    await cluster.ready();

    const { order, mostDown } = await stopWatching();
    expect(order, 'the canary, then the rest').to.have.members(['search-many-0', 'search-many-1', 'search-many-2']);
    expect(mostDown).to.equal(2);
    expect(await cluster.jobs('restart')).to.have.length(2);
    expect(await witness.stop()).to.include(UNHARMED);
  });
});

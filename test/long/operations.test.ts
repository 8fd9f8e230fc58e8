import { expect } from 'chai';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { operate, requestOperation } from '../harness/operations.ts';
import { podUids } from '../harness/restart-watch.ts';
import { eventually } from '../harness/wait.ts';

describe('replacing and killing nodes on request', () => {
  cleanUpClusters();
  let cluster;

  before(async () => {
    cluster = await givenCluster({ secure: false, pools: [pool('nodes', 3)], spec: { zoneAwareness: {} } });
    await eventually('the client Service', () => cluster.call('GET', '/'));
    await cluster.createIndex('orders', { number_of_shards: 3, number_of_replicas: 1 });
    await cluster.addDocuments('orders', 120);
  });

  /** Resolves to what the drill measured, and the nodes whose pods it took. */
  async function drill(name, target) {
    const before = await podUids(cluster);
    const { result } = await operate(cluster, name, { type: 'Drill', drill: target });
    const after = await podUids(cluster);
    expect(await eventually('the client Service', () => cluster.count('orders'))).to.equal(120);
    return { ...result, killed: Object.keys(after).filter((node) => after[node] !== before[node]) };
  }

  it('gives a node a new volume, after moving its shards and its vote', async () => {
    await cluster.createIndex('single', { number_of_shards: 3, number_of_replicas: 0 });
    await cluster.addDocuments('single', 60);
    const claimUid = async () => (await cluster.get('persistentvolumeclaims', 'data-search-nodes-1')).metadata.uid;
    const before = await claimUid();
    await operate(cluster, 'replace', { type: 'Replace', node: 'search-nodes-1' });

    expect(await claimUid()).to.not.equal(before);
    expect(await cluster.count('single')).to.equal(60);
    expect(await cluster.leftovers()).to.eql([]);
    await cluster.call('DELETE', '/single');
  });

  it('refuses a drill until the cluster opts in', async () => {
    const operation = await requestOperation(cluster, 'uninvited', { type: 'Drill', drill: { target: 'AllNodes' } });
    await operation.reaches('Failed', 'DrillsNotAllowed');
    await cluster.patch({ allowDrills: true });
    await cluster.ready();
  });

  it('kills the elected manager, and times the election and the recovery', async () => {
    const [{ node }] = await cluster.call('GET', '/_cat/cluster_manager?format=json');
    const { killed, secondsToElect, secondsToRecover } = await drill('manager', { target: 'ElectedManager' });
    expect(killed).to.eql([node]);
    expect(secondsToElect).to.be.above(0).and.below(secondsToRecover);
  });

  it('kills a zone', async () => {
    const pods = await cluster.pods();
    const zoneOf = ({ metadata }) => metadata.annotations['opensearch-operator.io/zone'];
    const zone = zoneOf(pods[0]);
    const { killed, secondsToRecover } = await drill('zone', { target: 'Zone', zone });
    expect(killed).to.eql(pods.filter((pod) => zoneOf(pod) === zone).map(({ metadata }) => metadata.name));
    expect(secondsToRecover).to.be.above(1);
  });

  it('kills every node, and the same cluster returns', async () => {
    const uuid = await cluster.uuid();
    const { killed, secondsToElect } = await drill('all', { target: 'AllNodes' });
    expect(killed).to.have.length(3);
    expect(secondsToElect).to.be.above(1);
    expect(await cluster.uuid()).to.equal(uuid);
  });
});

describe('rotating certificates on request', () => {
  cleanUpClusters();

  it('issues new certificates, then a new CA, without a restart or an edit', async () => {
    const cluster = await givenCluster({ spec: { security: { tls: { caOverlap: '2s' } } } });
    const seen = async () => ({
      ca: await cluster.secret('search-ca', 'ca.crt'),
      leaf: (await eventually('a verified reply', () => cluster.request('GET', '/'))).certificate.fingerprint256,
    });
    const pods = await podUids(cluster);
    const first = await seen();

    await operate(cluster, 'leaves', { type: 'RotateCertificates' });
    const second = await seen();
    expect(second.ca).to.equal(first.ca);
    expect(second.leaf).to.not.equal(first.leaf);

    await operate(cluster, 'ca', { type: 'RotateCertificates', rotateCertificates: { ca: true } });
    const third = await seen();
    expect(third.ca).to.not.include(first.ca.trim());
    expect(third.leaf).to.not.equal(second.leaf);
    expect(await podUids(cluster)).to.eql(pods);
    expect((await cluster.resource()).metadata.generation).to.equal(1);
  });
});

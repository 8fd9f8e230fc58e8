import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { annotations } from '../../shared/names.ts';
import { evictable, expectNoEviction, tryEviction } from '../harness/evictions.ts';
import { cleanUpClusters, givenCluster, onHostPath, pool } from '../harness/given.ts';
import { kubectl } from '../harness/kubernetes.ts';
import { operate, requestOperation } from '../harness/operations.ts';
import { green, podUids } from '../harness/restart-watch.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';

const EMPTY_DIR = { persistence: { emptyDir: {} } };

async function fill(cluster, settings) {
  await eventually('the client Service', () => cluster.call('GET', '/'));
  await cluster.createIndex('orders', { number_of_replicas: 0, ...settings });
  await cluster.addDocuments('orders', 100);
  await green(cluster);
}

const allDocuments = (cluster) => eventually('every document', async () => (await cluster.count('orders')) === 100);

describe('evictions of nodes on emptyDir', () => {
  cleanUpClusters({ story: true });
  let cluster;

  before(async () => {
    const pools = [pool('main', 1, ['cluster_manager']), pool('data', 2, ['data'], EMPTY_DIR)];
    cluster = await givenCluster({ secure: false, pools });
    await evictable(cluster, 'search-data-0');
  });

  it('are refused while an index has no replica, and a condition says why (F28)', async () => {
    await fill(cluster, { number_of_shards: 2 });
    await cluster.reports(
      /^EvictionBlocked .*search-data-\d has the only copy of a shard of index "orders" on an emptyDir/,
    );
    await expectNoEviction(cluster, 'search-data-0');
    expect((await cluster.condition('Ready')).status).to.equal('True');
  });

  it("are refused under the pool's own budget too", async () => {
    await cluster.editPool('data', (data) => (data.pdb = { enable: true, maxUnavailable: 2 }));
    await cluster.ready();
    await expectNoEviction(cluster, 'search-data-1');
    await allDocuments(cluster);
  });

  it('are allowed one at a time once each shard has a replica, and lose nothing', async () => {
    await cluster.call('PUT', '/orders/_settings', { number_of_replicas: 1 });
    await cluster.stopsReporting(/^EvictionBlocked/);
    const before = await podUids(cluster, 'data');
    const left = new Set(Object.keys(before));
    // As two drains at once would ask.
    await eventually(
      'both pods to be evicted',
      async () => {
        const answers = await Promise.all(
          [...left].map(async (name) => [name, await tryEviction(cluster, name, { dryRun: false })]),
        );
        const granted = answers.filter(([, answer]) => answer === 'allowed');
        for (const [name] of granted) left.delete(name);
        return left.size === 0;
      },
      { seconds: 240 },
    );
    await cluster.until(
      'two new pods',
      async () =>
        (await cluster.pods('data')).filter(({ metadata }) => metadata.uid !== before[metadata.name]).length === 2,
    );
    await cluster.ready();
    await green(cluster);
    await allDocuments(cluster);
  });
});

describe('evictions of a node on a local volume', () => {
  cleanUpClusters();

  it('are refused while it has the last vote or a last copy (P4)', async function () {
    needsSandbox(this);
    const name = `local-${Date.now()}`;
    const path = join(process.env.OPERATOR_CACHE, 'state/volumes', name);
    mkdirSync(path, { recursive: true });
    chmodSync(path, 0o777);
    const machine = { key: 'kubernetes.io/hostname', operator: 'In', values: ['node-2'] };
    const volume = {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name },
      spec: {
        storageClassName: name,
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '1Gi' },
        local: { path },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [machine] }] } },
      },
    };
    const cluster = await givenCluster({
      secure: false,
      // Kubernetes allows no eviction anyway under a budget none of whose pods has a StatefulSet, so there is a second pool.
      pools: [
        pool('nodes', 1, undefined, { persistence: { pvc: { storageClass: name } } }),
        pool('ingest', 1, ['ingest']),
      ],
      objects: [volume],
    });
    await cluster.reports(/^EvictionBlocked .*search-nodes-0 has a vote that the quorum needs on a local volume/);
    await expectNoEviction(cluster, 'search-nodes-0');
    await fill(cluster);
    await cluster.reports(/^EvictionBlocked .*index "orders" on a local volume/);
    await expectNoEviction(cluster, 'search-nodes-0');

    await cluster.patch({ paused: true });
    await cluster.until('the pause', ({ status }) => status.phase === 'Paused');
    await cluster.kubectl(['delete', 'statefulset', 'search-nodes', '--cascade=orphan']);
    const budget = () => cluster.get('poddisruptionbudgets', 'search-pdb');
    await eventually('Kubernetes to count both pods under minAvailable', async () => {
      const { metadata, spec, status } = await budget();
      return spec.minAvailable > 2 && status.observedGeneration === metadata.generation && status.currentHealthy === 2;
    });
    await expectNoEviction(cluster, 'search-nodes-0');
    await cluster.patch({ paused: false });
    await eventually('the usual form of a closed budget', async () => (await budget()).spec.maxUnavailable === 0);
    await expectNoEviction(cluster, 'search-nodes-0');
  });
});

describe('a node on a hostPath whose machine is cordoned (F79)', () => {
  cleanUpClusters({ story: true });
  const NODE = 'search-data-0';
  let cluster, home;
  const machine = async () => (await cluster.get('pods', NODE))?.spec.nodeName;

  async function expectItToWait() {
    await cluster.reports(new RegExp(`Its data is in a hostPath on ${home}, so it can run only there`));
    await throughout(5, async () => expect(await machine()).to.equal(undefined));
    await kubectl(['uncordon', home]);
    await cluster.ready({ patient: true });
    expect(await machine()).to.equal(home);
    await allDocuments(cluster);
  }

  before(async function () {
    needsSandbox(this);
    const pools = [pool('main', 1), pool('data', 1, ['data'], onHostPath())];
    cluster = await givenCluster({ secure: false, podSecurity: 'privileged', pools });
    await fill(cluster, { 'routing.allocation.require._name': NODE });
    home = await machine();
    cluster.onDestroy(() => kubectl(['uncordon', home]));
  });

  it('is not evicted with a last copy (P4)', async () => {
    await cluster.reports(/^EvictionBlocked .*search-data-0 has the only copy .* on a hostPath volume/);
    await expectNoEviction(cluster, NODE);
  });

  it('is not stopped by a Restart until the cordon is lifted, and then returns to its data', async () => {
    const before = await podUids(cluster, 'data');
    await kubectl(['cordon', home]);
    const spec = { type: 'Restart', node: NODE, waive: ['KeepLastCopy'] };
    const restart = await requestOperation(cluster, 'restart', spec);
    await cluster.reports(/^Ready MoveBlocked: Waiting to stop search-data-0, whose pod could not start again/);
    await throughout(5, async () => expect(await podUids(cluster, 'data')).to.eql(before));
    await kubectl(['uncordon', home]);
    await restart.reaches('Complete');
    await cluster.ready();
    expect(await podUids(cluster, 'data')).not.to.eql(before);
    expect(await machine()).to.equal(home);
    await allDocuments(cluster);
  });

  it('returns to its data after its pod is deleted', async () => {
    await kubectl(['cordon', home]);
    await cluster.kubectl(['delete', 'pod', NODE]);
    await expectItToWait();
  });

  it('returns to its data after the resource is deleted and applied again', async () => {
    await cluster.kubectl(['delete', 'opensearchcluster', 'search', '--cascade=foreground']);
    await eventually('the pods to go', async () => (await cluster.pods()).length === 0);
    const { metadata } = await cluster.get('configmaps', 'search-hosts');
    expect(metadata.annotations[annotations.clusterUuid], 'what tells of the data (F76)').to.have.length(22);
    await kubectl(['cordon', home]);
    await cluster.apply(cluster.manifest);
    await expectItToWait();
  });

  it('is moved by a Replace, which drains it first', async () => {
    await cluster.call('PUT', '/orders/_settings', { 'routing.allocation.require._name': null });
    await kubectl(['cordon', home]);
    await operate(cluster, 'move', { type: 'Replace', node: NODE });
    await cluster.ready();
    const next = await machine();
    expect(next).to.be.a('string').and.not.equal(home);
    expect((await cluster.status()).record.hosts[NODE].name).to.equal(next);
    expect(await cluster.leftovers()).to.eql([]);
    await allDocuments(cluster);
  });

  it('is moved by the operator, if the pool opts in', async () => {
    await kubectl(['uncordon', home]);
    home = await machine();
    await cluster.patch({ updateStrategy: { restartOnCordon: true } });
    await cluster.editPool('data', (data) => (data.persistence.replaceLocalVolumes = true));
    await kubectl(['cordon', home]);
    await eventually('another machine', async () => ![home, undefined].includes(await machine()), { seconds: 180 });
    await cluster.ready();
    expect((await cluster.status()).record.hosts[NODE].name).to.equal(await machine());
    await allDocuments(cluster);
  });
});

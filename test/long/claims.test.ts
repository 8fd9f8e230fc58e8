import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { pick } from 'es-toolkit';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { get } from '../harness/kubernetes.ts';
import { plugin } from '../harness/plugin.ts';
import { labelsOf, podUids, relabel } from '../harness/restart-watch.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';

const allDocuments = (cluster) => eventually('every document', async () => (await cluster.count('orders')) === 100);

async function withDocuments(given) {
  const cluster = await givenCluster({ secure: false, ...given });
  await eventually('the client Service', () => cluster.call('GET', '/'));
  await cluster.createIndex('orders', { number_of_replicas: 0, number_of_shards: 2 });
  await cluster.addDocuments('orders', 100);
  return cluster;
}

describe('a claim that holds data', () => {
  cleanUpClusters({ story: true });
  const CLAIM = 'data-search-data-0';
  let cluster, first;
  const claim = () => cluster.get('persistentvolumeclaims', CLAIM);
  const editData = (fields) => cluster.editPool('data', (data) => Object.assign(data, fields));

  const expectNothingToMove = () =>
    throughout(8, async () => {
      expect((await claim()).metadata)
        .to.include({ uid: first.claim })
        .and.not.have.property('deletionTimestamp');
      expect(await podUids(cluster)).to.eql(first.pods);
      expect(await cluster.jobs('drain')).to.eql([]);
    });

  before(async () => {
    cluster = await withDocuments({ pools: [pool('main', 1), pool('data', 1, ['data'], { diskSize: '2Gi' })] });
    first = { claim: (await claim()).metadata.uid, pods: await podUids(cluster) };
  });

  it('stays when somebody else grows it, also when diskSize then grows by less (F34)', async () => {
    const larger = { spec: { resources: { requests: { storage: '5Gi' } } } };
    await cluster.kubectl(['patch', 'pvc', CLAIM, '-p', JSON.stringify(larger)]);
    await eventually('the claim to grow', async () => (await claim()).status.capacity.storage === '5Gi');
    await expectNothingToMove();
    await editData({ diskSize: '3Gi' });
    await cluster.ready();
    await expectNothingToMove();
    expect((await claim()).spec.resources.requests.storage).to.equal('5Gi');
  });

  it('stays when the new storage class does not exist, and plan says so (F35)', async () => {
    const manifest = structuredClone(cluster.manifest);
    Object.assign(manifest.spec.nodePools[1], { diskSize: '3Gi', persistence: { pvc: { storageClass: 'gp33' } } });
    const { code, stdout } = await plugin(['plan', '-f', '-', '-n', cluster.namespace], { input: manifest });
    expect(stdout).to.match(/Refused \(ClaimRefused\).*StorageClass "gp33" does not exist/);
    expect(code).to.equal(2);

    await cluster.apply(manifest);
    await cluster.reports(/^Stalled ClaimRefused.*StorageClass "gp33" does not exist.*standard/);
    await expectNothingToMove();
    await cluster.editPool('data', (data) => delete data.persistence);
    await cluster.ready();
    await expectNothingToMove();
  });

  it('stays when a LimitRange would refuse the smaller claim', async () => {
    const limits = [{ type: 'PersistentVolumeClaim', min: { storage: '2Gi' } }];
    await cluster.apply({ apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'disks' }, spec: { limits } });
    await editData({ diskSize: '1Gi' });
    await cluster.reports(/^Stalled ClaimRefused.*minimum storage usage/);
    await expectNothingToMove();
  });

  it('is replaced by a smaller one once that can be had, under a quota with no claim to spare', async () => {
    const hard = { persistentvolumeclaims: 2, 'requests.storage': '6Gi' };
    await cluster.apply({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'disks' }, spec: { hard } });
    await eventually('the quota to be counted', async () => (await cluster.get('resourcequotas', 'disks')).status.used);
    await cluster.kubectl(['delete', 'limitrange', 'disks']);
    await cluster.ready({ patient: true });
    expect((await claim()).metadata.uid).not.to.equal(first.claim);
    expect((await claim()).status.capacity.storage).to.equal('1Gi');
    await allDocuments(cluster);
  });
});

describe('a node that a backup tool is bringing back (P9)', () => {
  cleanUpClusters({ story: true });
  const [NODE, CLAIM] = ['search-nodes-0', 'data-search-nodes-0'];
  let cluster, uuid, folder, restored;
  const uids = async () => ({
    claim: (await cluster.get('persistentvolumeclaims', CLAIM))?.metadata.uid,
    pod: (await cluster.get('pods', NODE))?.metadata.uid,
  });
  const expectBothToStay = () => throughout(10, async () => expect(await uids()).to.eql(restored));

  /** As Velero restores a pod's files: the pod comes back with an init container that waits for them. */
  function waitingForFiles({ metadata, spec: { nodeName: _, ...spec } }) {
    const wait = {
      name: 'restore-wait',
      image: 'busybox:latest',
      imagePullPolicy: 'Never',
      command: ['sh', '-c', 'until rm /restores/done; do sleep 1; done'],
      securityContext: spec.containers[0].securityContext,
      volumeMounts: [{ name: 'data', mountPath: '/restores' }],
    };
    return {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: pick(metadata, ['name', 'labels', 'annotations']),
      spec: { ...spec, initContainers: [wait, ...spec.initContainers] },
    };
  }

  before(async function () {
    needsSandbox(this);
    cluster = await withDocuments();
    uuid = await cluster.uuid();
    const [pod, claim] = [await cluster.get('pods', NODE), await cluster.get('persistentvolumeclaims', CLAIM)];
    folder = (await get(undefined, 'persistentvolumes', claim.spec.volumeName)).spec.hostPath.path;
    await cluster.kubectl(['delete', 'opensearchcluster', 'search', '--cascade=foreground']);
    await cluster.kubectl(['delete', 'pvc', CLAIM]);

    await cluster.apply({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: pick(claim.metadata, ['name', 'labels']),
      spec: {
        accessModes: ['ReadWriteOnce'],
        storageClassName: '',
        selector: { matchLabels: { restored: cluster.namespace } },
        resources: { requests: { storage: '2Gi' } },
      },
    });
    await cluster.apply(waitingForFiles(pod));
    restored = await uids();
    await cluster.apply(cluster.manifest);
  });

  it('keeps a claim that waits for its volume, though its size is not that of the spec', async () => {
    await eventually('the StatefulSet', () => cluster.get('statefulsets', 'search-nodes'));
    await expectBothToStay();
  });

  it('keeps an outdated pod that waits for its files, and says so', async () => {
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: cluster.namespace, labels: { restored: cluster.namespace } },
      spec: { accessModes: ['ReadWriteOnce'], capacity: { storage: '2Gi' }, hostPath: { path: folder } },
    });
    await relabel(cluster, 'second');
    await cluster.reports(/waits for init container restore-wait, which may be restoring its data/);
    await expectBothToStay();
  });

  it('is the same cluster with the same documents once the files are there', async () => {
    writeFileSync(join(folder, 'done'), '');
    await cluster.ready({ patient: true });
    await allDocuments(cluster);
    expect(await cluster.uuid()).to.equal(uuid);
    expect(await labelsOf(cluster)).to.eql(['second']);
    expect((await uids()).claim).to.equal(restored.claim);
  });
});

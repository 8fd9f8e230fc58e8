import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { askRestore, askSnapshot, BACKUPS, fsRepository, requestAt } from '../harness/backups.ts';
import { sharedClaim, sharedVolume, snapshotsIn } from '../harness/backups.ts';
import { isReady } from '../harness/cluster-waits.ts';
import { isWorking } from '../harness/drain-watch.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { kubectl } from '../harness/kubernetes.ts';
import { controllerPods, OPERATOR_NAMESPACE } from '../harness/operator.ts';
import { killContainers, needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';

describe('backups in fs repositories on a shared volume', () => {
  cleanUpClusters();
  const slowly = { max_snapshot_bytes_per_sec: '50kb', max_restore_bytes_per_sec: '50kb' };
  const ROLE = '/_plugins/_security/api/roles/reader';
  let cluster;

  const inNode = (script) =>
    cluster.kubectl(['exec', 'search-nodes-0', '-c', 'opensearch', '--', 'bash', '-ec', script]);
  const exists = async (path) => (await cluster.request('GET', path)).status === 200;
  const namesIn = async (repository) => (await snapshotsIn(cluster, repository)).map(({ snapshot }) => snapshot);
  const repository = async (name) => (await cluster.call('GET', `/_snapshot/${name}`))[name].settings;
  const snapshot = async (name, spec = {}) => (await askSnapshot(cluster, name, spec)).ended();
  const restore = async (name, spec) => (await askRestore(cluster, name, spec)).ended();
  const scheduled = async () => (await cluster.list('opensearchsnapshots')).map(({ metadata }) => metadata.name);

  /** A worker can be at work before the kubelet has reported that it runs. */
  async function killWorker(operation) {
    const running = async () => (await cluster.workerPods(operation)).find(isWorking);
    expect(await killContainers(await eventually('its pod to run', running, { everyMs: 100 }))).to.equal(1);
  }

  async function deleteCluster() {
    await cluster.kubectl(['delete', 'opensearchclusters', 'search']);
    await eventually('its pods to go', async () => {
      await cluster.kubectl(['delete', 'pods', '--all', '--grace-period=1', '--wait=false']);
      return (await cluster.pods()).length + (await cluster.list('statefulsets')).length === 0;
    });
  }

  before(async () => {
    const general = {
      additionalConfig: { 'path.repo': BACKUPS },
      additionalVolumes: [sharedVolume],
      snapshotRepositories: [fsRepository('backups'), fsRepository('slow', slowly), fsRepository('fragile')],
    };
    cluster = await givenCluster({ objects: [sharedClaim], spec: { general } });
    await cluster.createIndex('orders', { number_of_shards: 2, number_of_replicas: 0 });
    await cluster.addDocuments('orders', 500);
    await cluster.call('PUT', '/scans', { mappings: { properties: { scan: { type: 'binary' } } } });
    const scan = () => `{"index":{}}\n{"scan":"${randomBytes(3000).toString('base64')}"}\n`;
    await cluster.call('POST', '/scans/_bulk?refresh=true', Array.from({ length: 100 }, scan).join(''));
  });

  let slow;

  it('makes one snapshot when its worker is killed in the middle', async function () {
    needsSandbox(this);
    const request = await askSnapshot(cluster, 'slow', { repository: 'slow', indices: ['scans'] });
    await eventually('OpenSearch to begin', async () => (await namesIn('slow')).length, { everyMs: 200 });
    await killWorker('snapshot');
    expect((await snapshotsIn(cluster, 'slow'))[0].state).to.equal('IN_PROGRESS');

    slow = await request.ended();
    expect(slow, slow.message).to.include({ phase: 'Complete', indices: 1 });
    expect(slow.jobs).to.have.length(2);
    const stored = await snapshotsIn(cluster, 'slow');
    expect(stored.map(({ snapshot, state }) => [snapshot, state])).to.eql([[slow.snapshot, 'SUCCESS']]);
    expect((await cluster.status()).backup, 'a snapshot of one index is no backup').to.equal(undefined);
  });

  it('makes one restore, under a new name, when its worker is killed in the middle', async function () {
    needsSandbox(this);
    const renamed = { renamePattern: '(.+)', renameReplacement: 'old-$1', replaceExisting: true };
    const request = await askRestore(cluster, 'slow', { repository: 'slow', snapshot: slow.snapshot, ...renamed });
    const recovery = async () => (await cluster.call('GET', '/old-scans/_recovery'))['old-scans'].shards[0];
    const first = await eventually('OpenSearch to begin', recovery, { everyMs: 200 });
    await request.until('to show progress', ({ message }) => /0 of 1 shard done/.test(message));
    await killWorker('restore');
    expect((await recovery()).stage).not.to.equal('DONE');

    const status = await request.ended();
    expect(status, status.message).to.include({ phase: 'Complete', indices: 1 });
    expect(status.jobs).to.have.length(2);
    expect((await recovery()).source.restoreUUID)
      .to.be.a('string')
      .and.to.equal(first.source.restoreUUID);
    expect(await cluster.count('old-scans')).to.equal(100);
  });

  let manual;

  it('replaces an index only when told to, and leaves the security index and global state alone', async () => {
    await cluster.call('PUT', ROLE, { cluster_permissions: ['cluster_monitor'] });
    await cluster.call('PUT', '/_ingest/pipeline/tidy', { processors: [] });
    manual = await snapshot('manual');
    await cluster.call('DELETE', ROLE);
    await cluster.call('DELETE', '/_ingest/pipeline/tidy');
    await cluster.call('DELETE', '/orders/_doc/1?refresh=true');
    await cluster.call('POST', '/scans/_close');

    const refused = await restore('careful', { snapshot: manual.snapshot, indices: ['scans'] });
    expect(refused).to.include({ phase: 'Failed', reason: 'IndexExists' });
    const all = await restore('all', { snapshot: manual.snapshot, indices: ['*', '.*'], replaceExisting: true });
    expect(all, all.message).to.include({ phase: 'Complete' });
    expect([await cluster.count('orders'), await cluster.count('scans')]).to.eql([500, 100]);
    expect([await exists(ROLE), await exists('/_ingest/pipeline/tidy')]).to.eql([false, false]);

    const asked = { indices: ['.opendistro_security'], includeGlobalState: true, replaceExisting: true };
    const security = await restore('security', { snapshot: manual.snapshot, ...asked });
    expect(security, security.message).to.include({ phase: 'Complete' });
    expect([await exists(ROLE), await exists('/_ingest/pipeline/tidy')]).to.eql([true, true]);
  });

  it('fails a snapshot that is partial, and one whose files are damaged', async () => {
    const spec = { repository: 'fragile', indices: ['orders'] };
    await cluster.call('PUT', '/_snapshot/fragile/first?wait_for_completion=true', { indices: 'orders' });
    const shards = `${BACKUPS}/fragile/indices/*`;
    await inNode(`for file in ${shards}/0/__*; do printf XXXX | dd of=$file bs=1 seek=60 conv=notrunc; done`);
    const damaged = await snapshot('damaged', { ...spec, verification: {} });
    expect(damaged, damaged.message).to.include({ phase: 'Failed', reason: 'VerificationFailed' });

    await inNode(`chmod a-w ${shards}/1`);
    const partial = await snapshot('partial', spec);
    await inNode(`chmod u+w ${shards}/1`);
    expect(partial, partial.message).to.include({ phase: 'Failed', reason: 'SnapshotPartial' });
    expect(partial.message).to.include('orders/1');
    expect(await cluster.call('GET', '/.operator-verify-*?expand_wildcards=all')).to.eql({});
  });

  let nightly;

  it('runs a schedule once after the operator has missed it three times, verifies, and prunes only its own', async () => {
    await cluster.call('PUT', '/_snapshot/theirs', { type: 'fs', settings: { location: `${BACKUPS}/theirs` } });
    await cluster.call('PUT', '/_snapshot/backups/by-hand?wait_for_completion=true', { indices: 'orders' });
    const earlier = await snapshot('earlier', { scheduled: true });
    await cluster.kubectl(['delete', 'opensearchsnapshots', '--all']);
    const schedule = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
    await cluster.edit((spec) => {
      spec.backup = { repository: 'backups', schedule, retention: { keep: 1 }, verification: { indices: ['orders'] } };
      spec.general.snapshotRepositories = [fsRepository('backups')];
    });
    await cluster.ready();
    expect(await cluster.call('GET', '/_snapshot')).to.have.keys('backups', 'theirs');
    expect(await namesIn('backups')).to.have.members([manual.snapshot, 'by-hand', earlier.snapshot]);
    expect(await scheduled()).to.eql([]);

    const scale = (count) =>
      kubectl(['scale', 'deployments', '--all', `--replicas=${count}`, '-n', OPERATOR_NAMESPACE]);
    const { length: replicas } = await controllerPods();
    try {
      await scale(0);
      await eventually('the operator to stop', async () => (await controllerPods()).length === 0);
      // In place of waiting three days.
      const status = { backup: { scheduledUntil: new Date(Date.now() - 72 * 3600_000).toISOString() } };
      const patch = ['--subresource=status', '--type=merge', '-p', JSON.stringify({ status })];
      await cluster.kubectl(['patch', 'opensearchclusters', 'search', ...patch]);
    } finally {
      await scale(replicas);
    }

    const name = await eventually('the missed run', async () => (await scheduled())[0]);
    nightly = await requestAt(cluster, 'opensearchsnapshots', name).ended();
    expect(nightly, nightly.message).to.deep.include({ verified: { indices: 1, documents: 500 }, pruned: 1 });
    expect(await scheduled()).to.eql([name]);
    await cluster.kubectl(['delete', 'opensearchsnapshots', name]);
    await throughout(6, async () => expect(await scheduled()).to.eql([]));
    expect(await namesIn('backups')).to.have.members([manual.snapshot, 'by-hand', nightly.snapshot]);
    expect((await cluster.status()).backup).to.include({
      lastGoodAt: nightly.takenAt,
      lastVerifiedAt: nightly.takenAt,
    });
    expect(await cluster.call('GET', '/.operator-verify-*?expand_wildcards=all')).to.eql({});
  });

  let successor;

  it('starts a new cluster from the snapshot once the old one and its volumes are gone', async () => {
    const before = await cluster.uuid();
    const source = nightly ?? (await snapshot('last'));
    await deleteCluster();
    await cluster.kubectl(['delete', 'persistentvolumeclaims', 'data-search-nodes-0']);

    successor = structuredClone(cluster.manifest);
    delete successor.spec.general.additionalConfig['path.repo'];
    successor.spec.general.snapshotRepositories = [fsRepository('backups', { max_restore_bytes_per_sec: '50kb' })];
    Object.assign(successor.spec, {
      security: { enabled: false },
      backup: { repository: 'backups' },
      restoreFrom: { repository: 'backups', snapshot: source.snapshot },
    });
    await cluster.apply(successor);
    const restoring = await cluster.until(
      'the restore',
      (resource) =>
        isReady(resource) || /shards done/.test(JSON.stringify(resource.status?.conditions)) ? resource : undefined,
      { seconds: 360 },
    );
    expect(isReady(restoring)).to.equal(false);
    expect(await repository('backups')).to.include({ readonly: 'true' });

    await cluster.ready();
    expect(await cluster.uuid()).not.to.equal(before);
    const { hits } = await cluster.call('GET', '/orders/_search?size=1000&sort=number');
    expect(hits.hits.map(({ _source }) => _source.number)).to.eql([...Array(500).keys()]);
    expect(await cluster.count('scans')).to.equal(100);
    expect(await repository('backups')).not.to.have.property('readonly');
  });

  it('does not restore again when the resource is applied anew over its kept volumes', async () => {
    await cluster.call('DELETE', '/*');
    await deleteCluster();
    await cluster.apply(successor);
    await cluster.ready();
    expect(await cluster.jobLogs('seed')).to.include('restored before');
    expect(await cluster.call('GET', '/orders,scans?ignore_unavailable=true')).to.eql({});
  });
});

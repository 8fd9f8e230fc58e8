import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { OPERATOR } from '../../shared/names.ts';
import { askRestore, askSnapshot, BACKUPS, fsRepository, requestAt } from '../harness/backups.ts';
import { sharedClaim, sharedVolume, snapshotsIn } from '../harness/backups.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { declare, objectsIn } from '../harness/objects.ts';
import { requestOperation } from '../harness/operations.ts';
import { eventually } from '../harness/wait.ts';

describe('requests, declared objects, passwords and repositories around a restore', () => {
  cleanUpClusters();
  const orders = declare('Index', 'orders', { settings: { number_of_replicas: 0 } });
  const events = declare('Index', 'events', { dataStream: true });
  const replacing = { indices: ['orders'], replaceExisting: true };
  let cluster, objects, snapshot;

  const take = async (name) => (await askSnapshot(cluster, name, {})).ended();
  const settingsOf = async (name) => (await cluster.call('GET', `/_snapshot/${name}`))[name].settings;
  async function restore(name, spec) {
    const { phase, message } = await (await askRestore(cluster, name, { snapshot, ...spec })).ended();
    expect(phase, message).to.equal('Complete');
  }
  const count = (name) => cluster.call('POST', `/${name}/_refresh`).then(() => cluster.count(name));
  const write = (name) => cluster.call('POST', `/${name}/_doc?refresh=true`, { '@timestamp': new Date() });

  before(async () => {
    const general = {
      additionalConfig: { 'path.repo': BACKUPS },
      additionalVolumes: [sharedVolume],
      snapshotRepositories: [fsRepository('backups')],
    };
    cluster = await givenCluster({ name: 'demo', objects: [sharedClaim], spec: { general } });
    objects = objectsIn(cluster);
    const template = { settings: { number_of_replicas: 0 } };
    await cluster.call('PUT', '/_index_template/events', { index_patterns: ['events'], data_stream: {}, template });
    await objects.apply(orders, events);
    await objects.reach('Synced', [orders, events]);
    await Promise.all(['orders', 'events'].map(write));
    ({ snapshot } = await take('first'));
  });

  it('F32: reports a deleted data stream, and an index that a write has made anew, until they are restored', async () => {
    await cluster.call('DELETE', '/_data_stream/events');
    await cluster.call('DELETE', '/orders');
    await cluster.createIndex('orders', { number_of_replicas: 0 });
    await objects.reach('DataLost', [orders, events]);
    expect((await cluster.request('GET', '/_data_stream/events')).status).to.equal(404);
    await restore('back', { ...replacing, indices: ['orders', 'events'] });
    await objects.reach('Synced', [orders, events]);
    expect([await count('orders'), await count('events')]).to.eql([1, 1]);
  });

  it('F27: does not run a restore that is created again from its export', async () => {
    await write('orders');
    const exported = await cluster.get('opensearchrestores', 'back');
    expect(exported.spec).not.to.have.property('ttlSecondsAfterFinished');
    await cluster.kubectl(['delete', 'opensearchrestores', 'back']);
    await cluster.kubectl(['create', '-f', '-'], { input: exported });
    const copy = await requestAt(cluster, 'opensearchrestores', 'back').ended();
    expect([copy.reason, copy.jobs, await count('orders')]).to.eql(['Copied', undefined, 2]);
  });

  it("F68: applies the admin's present password after a restore of the security index", async () => {
    const isApplied = ({ status }) => ![undefined, 'overwritten'].includes(status.record.applied.security);
    const login = async (password) =>
      (await cluster.request('GET', '/', undefined, { auth: `admin:${password}` })).status;
    const old = await cluster.secret('demo-admin-password', 'password');
    const password = randomBytes(12).toString('hex');
    await cluster.kubectl([
      'patch',
      'secret',
      'demo-admin-password',
      '-p',
      JSON.stringify({ stringData: { password } }),
    ]);
    await cluster.until('the new password', isApplied);
    await restore('users', { indices: ['.opendistro_security'], replaceExisting: true });
    await cluster.until('the restore to be noted', ({ status }) => status.record.overwrittenAt);
    await cluster.ready();
    expect([await login(password), await login(old)]).to.eql([200, 401]);
  });

  it('F67: recovers from another writer, and writes after another cluster only when told to take over', async () => {
    async function intrude(name, metadata) {
      await cluster.call('PUT', '/_snapshot/intruder', { type: 'fs', settings: { location: `${BACKUPS}/backups` } });
      await cluster.call('PUT', `/_snapshot/intruder/${name}?wait_for_completion=true`, {
        indices: 'orders',
        metadata,
      });
      await cluster.call('DELETE', '/_snapshot/intruder');
      // OpenSearch notices when this cluster next writes, and then disables the repository.
      await cluster.request('PUT', `/_snapshot/backups/after-${name}?wait_for_completion=true`, { indices: 'orders' });
    }
    await intrude('by-hand', {});
    expect(await take('recovered')).to.include({ phase: 'Complete' });

    await intrude('theirs', { managed_by: OPERATOR, cluster: 'other', cluster_uuid: 'other-uuid' });
    expect(await take('refused')).to.include({ phase: 'Failed', reason: 'RepositoryInUse' });
    expect(await settingsOf('backups')).to.include({ readonly: 'true' });
    await cluster.patch({
      general: { snapshotRepositories: [{ ...fsRepository('backups'), takeOverFrom: 'other-uuid' }] },
    });
    await cluster.ready();
    expect(await take('taken-over')).to.include({ phase: 'Complete' });
  });

  it("I13: holds a restart during somebody else's snapshot", async () => {
    const settings = { location: `${BACKUPS}/slow`, max_snapshot_bytes_per_sec: '1kb' };
    await cluster.call('PUT', '/_snapshot/slow', { type: 'fs', settings });
    await cluster.call('PUT', '/scans', { settings: { number_of_replicas: 0 } });
    await cluster.call('POST', '/scans/_doc?refresh=true', { scan: randomBytes(100_000).toString('base64') });
    await cluster.call('PUT', '/_snapshot/slow/theirs', { indices: 'scans' });
    const restart = await requestOperation(cluster, 'restart', { type: 'Restart' });
    await restart.reaches('Reconciling', 'SnapshotRunning', 60);
    expect((await snapshotsIn(cluster, 'slow'))[0].state).to.equal('IN_PROGRESS');
    await restart.cancel();
  });

  it('F31: restores a new cluster before it makes a declared index, and lets it follow its namesake', async () => {
    await objects.remove(orders, events);
    await cluster.kubectl(['delete', 'opensearchclusters', 'demo']);
    await eventually('its pods to go', async () => {
      await cluster.kubectl(['delete', 'pods', '--all', '--grace-period=1', '--wait=false']);
      return (await cluster.pods()).length + (await cluster.list('statefulsets')).length === 0;
    });
    await cluster.kubectl(['delete', 'persistentvolumeclaims', 'data-demo-nodes-0']);
    const successor = structuredClone(cluster.manifest);
    Object.assign(successor.spec, {
      security: { enabled: false },
      backup: { repository: 'backups' },
      restoreFrom: { repository: 'backups', snapshot },
    });
    await objects.apply(successor, orders, events);
    await cluster.ready();
    await objects.reach('Synced', [orders, events]);
    expect([await count('orders'), await count('events')]).to.eql([1, 1]);
    expect(await settingsOf('backups')).not.to.have.property('readonly');
  });
});

/**
 * Two pairs of a source and its standby go through one story at the same time. The first standby has two nodes, and
 * loses the repository together with its source. The second has the security plugin, and keeps the repository.
 * `E2E_VERSIONS=3.5.0,2.19.1` swaps their versions.
 */
import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { mapValues, omit, pick } from 'es-toolkit';
import { askSnapshot, BACKUPS, fsRepository, sharedClaim, sharedVolume } from '../harness/backups.ts';
import { applyCluster, cleanUpClusters, pool } from '../harness/given.ts';
import { get, kubectl } from '../harness/kubernetes.ts';
import { declare, objectsIn } from '../harness/objects.ts';
import { requestOperation } from '../harness/operations.ts';
import { plugin } from '../harness/plugin.ts';
import { killContainers, needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';

const VERSIONS = (process.env.E2E_VERSIONS ?? '2.19.1,3.5.0').split(',');
const NAMES = ['orders', 'archive', 'scans', 'logs', 'events'];
const TENANT = '1234567890123456789';
const REPOSITORY = `${BACKUPS}/backups`;

const general = (...snapshotRepositories) => ({ additionalVolumes: [sharedVolume], snapshotRepositories });
const declaredIndex = declare('Index', 'orders', {
  opensearchCluster: { name: 'search' },
  settings: { refresh_interval: '3s' },
});

const inNode = (cluster, script) =>
  cluster.kubectl(['exec', 'search-nodes-0', '-c', 'opensearch', '--', 'bash', '-O', 'globstar', '-ec', script]);
const addEvent = (cluster) =>
  cluster.request('POST', '/events/_doc?refresh', { '@timestamp': new Date().toISOString() });
const secondsSince = (time) => ((Date.now() - new Date(time).getTime()) / 1000).toFixed(1);

function addScans(cluster, count) {
  const scan = () => `{"index":{}}\n{"scan":"${randomBytes(7500).toString('base64')}"}\n`;
  return cluster.call('POST', '/scans/_bulk?refresh=true', Array.from({ length: count }, scan).join(''));
}

/** Every document under each name. */
async function contentsOf(cluster) {
  const contents = {};
  for (const name of NAMES) {
    const { hits, _shards } = await cluster.call('GET', `/${name}/_search?size=5000`);
    expect(_shards.failed).to.equal(0);
    contents[name] = Object.fromEntries(
      hits.hits.map(({ _id, _source }) => [_id, JSON.stringify(_source).slice(0, 80)]),
    );
  }
  return contents;
}

async function shapeOf(cluster) {
  const indices = await cluster.call('GET', '/orders,archive,scans,logs-*?flat_settings');
  const kept = ['index.number_of_shards', 'index.number_of_replicas', 'index.max_result_window'];
  return mapValues(indices, ({ settings, ...rest }) => ({ ...rest, settings: pick(settings, kept) }));
}

const uuidsOf = async (cluster) =>
  Object.fromEntries(
    (await cluster.call('GET', '/_cat/indices?format=json&expand_wildcards=all')).map(({ index, uuid }) => [
      index,
      uuid,
    ]),
  );

/** Stands in for a bucket that two Kubernetes clusters can reach. */
async function shareVolume(source, standby) {
  const volume = await eventually("the source's volume", async () => {
    const { volumeName } = (await source.get('persistentvolumeclaims', 'backups')).spec;
    return volumeName && get(undefined, 'persistentvolumes', volumeName);
  });
  const name = `backups-${standby.namespace}`;
  const spec = { ...pick(volume.spec, ['accessModes', 'capacity', 'hostPath']), storageClassName: '' };
  standby.onDestroy(() => kubectl(['delete', 'persistentvolume', name, '--wait=false', '--ignore-not-found']));
  await standby.apply({ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name }, spec });
  await standby.apply({ ...sharedClaim, spec: { ...sharedClaim.spec, storageClassName: '', volumeName: name } });
}

async function givenPair(version, losesRepository) {
  const source = await applyCluster({
    version,
    secure: false,
    objects: [sharedClaim],
    spec: { general: general(fsRepository('backups', { chunk_size: '100kb' })) },
  });
  const followed = fsRepository('backups', { readonly: true, max_restore_bytes_per_sec: '100kb' });
  const standby = await applyCluster({
    version,
    secure: !losesRepository,
    pools: [pool('nodes', 1), ...(losesRepository ? [pool('data', 1, ['data'])] : [])],
    objects: [declaredIndex],
    spec: {
      general: general(followed, fsRepository('own')),
      standby: { repository: 'backups', pollInterval: '2s' },
      backup: { repository: 'own' },
    },
  });
  await shareVolume(source, standby);
  await source.ready();
  await standby.reports(/Waiting for a new snapshot in repository backups. It has none yet/, { seconds: 150 });
  return { version, losesRepository, source, standby, snapshots: 0, held: undefined, contents: undefined, files: '' };
}

describe('a standby', () => {
  cleanUpClusters({ story: true });
  let pairs;

  async function inBoth(step) {
    const outcomes = await Promise.allSettled(pairs.map(step));
    const failures = outcomes.flatMap(({ reason }, place) =>
      reason ? `${pairs[place].version}: ${reason.stack}` : [],
    );
    if (failures.length > 0) throw new Error(failures.join('\n'));
  }

  async function takeSnapshot(pair) {
    const status = await (await askSnapshot(pair.source, `backup-${++pair.snapshots}`, {})).ended();
    expect(status, status.message).to.include({ phase: 'Complete' });
    return status;
  }

  async function expectFollowed(pair, { snapshot, takenAt }, seconds = 90) {
    const { source, standby } = pair;
    await standby.until(`snapshot ${snapshot}`, ({ status }) => status.standby.snapshot === snapshot, { seconds });
    console.log(`      ${pair.version}: served ${secondsSince(takenAt)} s after ${snapshot} began`);
    pair.held = (await standby.status()).standby;
    pair.contents = await contentsOf(source);
    expect(pair.held).to.include({ takenAt });
    expect(await contentsOf(standby)).to.eql(pair.contents);
    expect(await shapeOf(standby)).to.eql(await shapeOf(source));
  }

  const midRestore = (standby) =>
    eventually('a restore to be copying', async () => {
      const recoveries = await standby.call(
        'GET',
        '/_cat/recovery?active_only&expand_wildcards=all&format=json&bytes=b',
      );
      return recoveries.some(
        ({ index, type, bytes_recovered }) => /scans/.test(index) && type === 'snapshot' && bytes_recovered > 0,
      );
    });

  const filesOf = (standby) => inNode(standby, `stat -c '%n %s %y' ${REPOSITORY}/**`);

  before(async function () {
    needsSandbox(this);
    pairs = await Promise.all(VERSIONS.map((version, place) => givenPair(version, place === 0)));
  });

  it('is not ready, and cannot be promoted, before it holds a snapshot', () =>
    inBoth(async ({ standby }) => {
      expect(await standby.condition('Ready')).to.include({ status: 'False' });
      await (await requestOperation(standby, 'early', { type: 'Promote' })).reaches('Failed', 'NothingToPromote', 60);
      await objectsIn(standby).reach('NotPromoted', [declaredIndex]);
    }));

  it('serves the first snapshot, and refuses writes', () =>
    inBoth(async (pair) => {
      const { source, standby } = pair;
      const settings = { number_of_shards: 2, number_of_replicas: Number(pair.losesRepository) };
      await source.call('PUT', '/scans', { settings, mappings: { properties: { scan: { type: 'binary' } } } });
      await addScans(source, 50);
      for (const index of ['orders', 'archive', 'logs-000001', 'tmp-2020.01.01', 'tmp-2020.01.02']) {
        await source.call('PUT', `/${index}`, {
          settings: { ...settings, number_of_shards: index === 'orders' ? 2 : 1 },
        });
        await source.addDocuments(index, 100);
      }
      await source.call('PUT', '/archive/_settings', { 'blocks.write': true });
      await source.call('PUT', '/logs-000001/_alias/logs', { is_write_index: true });
      await source.call('PUT', '/orders/_alias/tenant', `{"filter":{"term":{"number":${TENANT}}}}\n`);
      const template = { settings: { ...settings, number_of_shards: 1 } };
      await source.call('PUT', '/_index_template/events', { index_patterns: ['events'], data_stream: {}, template });
      for (let n = 0; n < 3; n++) await addEvent(source);

      await expectFollowed(pair, await takeSnapshot(pair));
      await standby.ready({ seconds: 60 });
      expect(pair.held).to.include({ indices: 7, documents: 553 });
      expect((await standby.request('GET', '/_alias/tenant')).text).to.include(TENANT);
      if (pair.losesRepository) expect(await standby.count('*')).to.equal(553);
      for (const name of ['orders', 'logs', 'events'])
        expect((await standby.request('POST', `/${name}/_doc`, { number: 1 })).status, name).to.equal(403);
      expect((await standby.request('POST', '/other/_doc', { number: 1 })).status).to.equal(404);
    }));

  it('reads only the files that are new, and replaces only the indices that have changed', () =>
    inBoth(async (pair) => {
      const { source, standby } = pair;
      const before = await uuidsOf(standby);
      const hidden = await inNode(source, `chmod -v 0 ${REPOSITORY}/**/*.part*`);
      expect(hidden).to.include('.part1');
      await addScans(source, 2);
      await source.call('PUT', '/orders/_doc/7?refresh', { number: -7 });
      await source.call('POST', '/logs/_rollover', { settings: { number_of_replicas: 0 } });
      await source.call('POST', '/events/_rollover');
      await addEvent(source);
      await source.call('DELETE', '/tmp-2020.01.01');
      await source.call('PUT', '/tmp-2020.01.02/_mapping', { properties: { added: { type: 'keyword' } } });

      await expectFollowed(pair, await takeSnapshot(pair));
      await inNode(source, `chmod 644 ${REPOSITORY}/**/*.part*`);
      const after = await uuidsOf(standby);
      const served = Object.keys(before).filter((name) => !/^(\.|top_queries|security-auditlog)/.test(name));
      expect(served.filter((name) => after[name] === before[name])).to.have.members([
        'archive',
        'logs-000001',
        'ds-events-000001',
      ]);
      expect(Object.keys(after).filter((name) => name.includes('tmp-2020.01.01'))).to.eql([]);
      expect(JSON.stringify(await standby.call('GET', '/tmp-2020.01.02/_mapping'))).to.include('added');
    }));

  it('goes on after its worker and a node are killed in mid-restore', () =>
    inBoth(async (pair) => {
      const { source, standby } = pair;
      await addScans(source, 150);
      const taken = await takeSnapshot(pair);
      await midRestore(standby);
      expect(await contentsOf(standby)).to.eql(pair.contents);
      const victims = [...(await standby.workerPods('follow')), (await standby.pods())[0]];
      expect((await Promise.all(victims.map(killContainers))).filter(Boolean)).to.have.length(2);
      // Meanwhile, a cluster with data of its own is made a standby by mistake.
      const { spec } = await source.resource();
      const repositories = [...spec.general.snapshotRepositories, fsRepository('own', { readonly: true })];
      await source.patch({ general: { snapshotRepositories: repositories }, standby: { repository: 'own' } });
      await source.reports(/^Stalled StandbyNotEmpty/, { seconds: 60 });
      await source.patch({ standby: null });
      await expectFollowed(pair, taken, 180);
    }));

  it('keeps a whole copy when the source is lost in mid-restore, and is promoted', () =>
    inBoth(async (pair) => {
      const { source, standby, losesRepository } = pair;
      const own = await askSnapshot(standby, 'own', { repository: 'own' });
      await source.addDocuments('orders', 150);
      await source.call('POST', '/events/_rollover');
      await addEvent(source);
      await addScans(source, 400);
      await takeSnapshot(pair);
      await midRestore(standby);
      await source.destroy();
      if (losesRepository) {
        await inNode(standby, `mv ${REPOSITORY} ${REPOSITORY}-lost`);
        await standby.patch({ standby: { maxLag: '1s' } });
        await standby.reports(/^StandbyFailing/, { seconds: 60 });
        await standby.reports(new RegExp(`^StandbyLagging.*${pair.held.snapshot}`), { seconds: 30 });
      } else pair.files = await filesOf(standby);
      expect(await contentsOf(standby)).to.eql(pair.contents);
      await own.until('to wait', ({ message }) => /until it is promoted/.test(message));
      const refusal = await standby.patch({ standby: null }).catch(({ message }) => message);
      expect(refusal).to.include('can be removed only after the cluster has been promoted');

      const startedAt = Date.now();
      const { code, stdout, stderr } = await plugin(['promote', 'search', '-n', standby.namespace]);
      console.log(`      ${pair.version}: promoted in ${secondsSince(startedAt)} s. ${stdout.trim()}`);
      expect(code, stdout + stderr).to.equal(0);
      expect(await contentsOf(standby)).to.eql(pair.contents);
      expect(stdout.includes('"events" is an alias')).to.equal(losesRepository);
      expect((await standby.request('GET', '/_data_stream/events')).status).to.equal(losesRepository ? 400 : 200);
      expect((await addEvent(standby)).status).to.equal(201);
      for (const name of ['orders', 'logs', 'other'])
        await standby.call('PUT', `/${name}/_doc/new?refresh`, { number: 1 });
      expect((await standby.request('POST', '/archive/_doc', { number: 1 })).status).to.equal(403);
      expect(Object.keys(await uuidsOf(standby)).filter((name) => name.startsWith('.operator-'))).to.eql([]);
      expect(await own.ended()).to.include({ phase: 'Complete' });
      await objectsIn(standby).reach('Synced', [declaredIndex]);
      await standby.stopsReporting(/^Standby/, { seconds: 30 });
    }));

  it('stays promoted when spec.standby is applied again, and when the resource comes back without its status', () =>
    inBoth(async (pair) => {
      const { standby } = pair;
      if (pair.losesRepository) {
        await inNode(standby, `rm -rf ${REPOSITORY}; mv ${REPOSITORY}-lost ${REPOSITORY}`);
        pair.files = await filesOf(standby);
      }
      const { standby: promoted } = await standby.status();
      expect(omit(promoted, ['promotedAt'])).to.eql(pair.held);
      const contents = await contentsOf(standby);
      async function expectPromoted() {
        const { status } = await standby.ready({ seconds: 150 });
        expect(status.standby).to.eql(promoted);
        await throughout(5, async () =>
          expect((await standby.status()).record.jobs.map(({ operation }) => operation)).not.to.include('follow'),
        );
        expect(await contentsOf(standby)).to.eql(contents);
        await standby.call('POST', '/other/_doc', { number: 1 });
      }

      await standby.patch({ standby: null });
      await standby.ready({ seconds: 60 });
      expect((await standby.request('PUT', '/_snapshot/backups/by-hand')).text).to.match(/readonly|read-only/);
      await standby.apply(standby.manifest);
      await expectPromoted();

      await standby.kubectl(['delete', 'opensearchclusters.opensearch-operator.io', 'search']);
      await standby.apply(standby.manifest);
      await expectPromoted();
      // The repository has a later snapshot than the one that was promoted.
      const { snapshots } = await standby.call('GET', '/_snapshot/backups/_all');
      expect(snapshots.at(-1).snapshot).to.match(/^backup-4-/);
      expect(await filesOf(standby)).to.equal(pair.files);
    }));
});

import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { askRestore, askSnapshot, BACKUPS, fsRepository, sharedClaim, sharedVolume } from '../harness/backups.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { plugin } from '../harness/plugin.ts';
import { eventually } from '../harness/wait.ts';

const TENANT = '1234567890123456789';

describe('restores into a cluster that serves', () => {
  cleanUpClusters();
  let cluster, snapshot, slow;
  let count = 0;

  const inNode = (script) =>
    cluster.kubectl(['exec', 'search-nodes-0', '-c', 'opensearch', '--', 'bash', '-ec', script]);
  const ask = (spec) => askRestore(cluster, `restore-${++count}`, { snapshot, ...spec });
  const restore = async (spec) => (await ask(spec)).ended();
  const documents = async (index) => (await cluster.call('POST', `/${index}/_refresh`), cluster.count(index));
  const settingsOf = async (index) => (await cluster.call('GET', `/${index}/_settings?flat_settings`))[index].settings;
  const set = (persistent) => cluster.call('PUT', '/_cluster/settings', { persistent });
  const event = () => cluster.request('POST', '/events/_doc', { '@timestamp': new Date().toISOString() });

  function addScans(from, to) {
    const scan = (id) => `{"index":{"_id":"${id}"}}\n{"scan":"${randomBytes(1500).toString('base64')}"}\n`;
    return cluster.call(
      'POST',
      '/scans/_bulk?refresh=true',
      Array.from({ length: to - from }, (_, n) => scan(from + n)).join(''),
    );
  }

  async function askSlowly(spec) {
    const request = await ask({ repository: 'slow', snapshot: slow, ...spec });
    await request.until('to be copying', ({ message }) => /[01] of 2 shards done/.test(message));
    return request;
  }

  async function expectComplete(request) {
    const status = await request;
    expect(status, status.message).to.include({ phase: 'Complete' });
    return status;
  }

  before(async () => {
    const general = {
      additionalConfig: { 'path.repo': BACKUPS },
      additionalVolumes: [sharedVolume],
      snapshotRepositories: [fsRepository('backups'), fsRepository('slow', { max_restore_bytes_per_sec: '20kb' })],
    };
    const version = process.env.E2E_OPENSEARCH;
    cluster = await givenCluster({ version, secure: false, objects: [sharedClaim], spec: { general } });
    await eventually('the client Service', () => cluster.call('GET', '/'));
    const settings = { number_of_shards: 2, number_of_replicas: 0 };
    await cluster.call('PUT', '/scans', { settings, mappings: { properties: { scan: { type: 'binary' } } } });
    await addScans(0, 200);
    await cluster.call('PUT', '/scans/_alias/all-scans');
    await cluster.createIndex('orders-v1', { ...settings, refresh_interval: '2s' });
    await cluster.addDocuments('orders-v1', 100);
    await cluster.call('PUT', '/orders-v1/_alias/orders', { is_write_index: true });
    await cluster.call('PUT', '/orders-v1/_alias/tenant', `{"filter":{"term":{"number":${TENANT}}}}\n`);
    await cluster.createIndex('archive', { ...settings, 'blocks.write': true });
    await cluster.call('PUT', '/_index_template/events', {
      index_patterns: ['events'],
      data_stream: {},
      template: { settings },
    });
    for (let n = 0; n < 10; n++) await (n === 5 ? cluster.call('POST', '/events/_rollover').then(event) : event());
    ({ snapshot } = await expectComplete((await askSnapshot(cluster, 'all', {})).ended()));
    const scans = await askSnapshot(cluster, 'scans', { repository: 'slow', indices: ['scans'] });
    ({ snapshot: slow } = await expectComplete(scans.ended()));
  });

  afterEach('nothing temporary is left', async function () {
    if (this.currentTest.state === 'failed') return;
    await eventually('the clean-up', async () => !(await cluster.status()).record.restoring);
    const indices = await cluster.call('GET', '/*?expand_wildcards=all&flat_settings');
    expect(JSON.stringify(Object.entries(indices).map(([name, { aliases }]) => [name, aliases]))).not.to.include(
      '.operator-',
    );
    const blocked = Object.keys(indices).filter((name) =>
      /"index\.blocks\./.test(JSON.stringify(indices[name].settings)),
    );
    expect(blocked).to.eql(['archive']);
    expect(JSON.stringify(await cluster.call('GET', '/_cluster/settings'))).not.to.include('auto_create_index');
  });

  it('replaces indices with their settings and aliases, and gives the figures', async () => {
    const before = await settingsOf('orders-v1');
    await cluster.addDocuments('orders-v1', 150);
    await cluster.call('PUT', '/orders-v1/_alias/newer');
    await cluster.call('DELETE', '/orders-v1/_alias/orders');
    const status = await expectComplete(restore({ indices: ['orders-v1', 'archive'], replaceExisting: true }));
    expect(status).to.include({ snapshot, indices: 2, documents: 100 });
    expect(status.bytes).to.be.above(1000);
    expect([await documents('orders'), await documents('newer')]).to.eql([100, 100]);
    const after = await settingsOf('orders-v1');
    for (const key of ['index.refresh_interval', 'index.number_of_replicas', 'index.hidden'])
      expect(after[key], key).to.equal(before[key]);
    expect(await cluster.call('GET', '/_alias/tenant?format=yaml')).to.include(TENANT);
    expect(await cluster.jobLogs('restore'))
      .to.include('Cloning')
      .and.not.include('Cannot clone');
  });

  it('leaves an alias alone that now points elsewhere, and says so (F66)', async () => {
    await cluster.call('DELETE', '/orders-v1');
    await cluster.call('PUT', '/orders-v2', { aliases: { orders: {} }, settings: { number_of_replicas: 0 } });
    const status = await expectComplete(restore({ snapshot: '_latest', indices: ['orders-v1'] }));
    expect(status.snapshot).to.equal(snapshot);
    expect(status.message).to.include('Alias orders is in other use now');
    await cluster.addDocuments('orders', 1);
    expect([await documents('orders'), await documents('orders-v1')]).to.eql([1, 100]);
    expect(await cluster.call('GET', '/_alias/tenant?format=yaml'))
      .to.include(TENANT)
      .and.include('orders-v1');
  });

  it('replaces a data stream and an index while clients write to both, and loses no later write', async () => {
    const write = () => Promise.all([event(), cluster.request('POST', '/orders-v1/_doc', { late: true })]);
    const stop = new AbortController();
    const writing = (async () => {
      for (const end = Date.now() + 120_000; !stop.signal.aborted && Date.now() < end;) await write();
    })();
    const status = await restore({ indices: ['events', 'orders-v1'], replaceExisting: true }).finally(() =>
      stop.abort(),
    );
    await writing;
    expect(status, status.message).to.include({ phase: 'Complete', indices: 3, documents: 110 });
    const before = [await documents('events'), await documents('orders-v1')];
    expect((await write()).map((reply) => reply.status)).to.eql([201, 201]);
    expect([await documents('events'), await documents('orders-v1')]).to.eql(before.map((number) => number + 1));
    expect((await cluster.call('GET', '/_data_stream/events')).data_streams[0].generation).to.equal(2);
  });

  it('restores the global state together with a data stream', async () => {
    await cluster.call('DELETE', '/_data_stream/events');
    await cluster.call('DELETE', '/_index_template/events');
    await expectComplete(restore({ indices: ['events'], includeGlobalState: true }));
    expect(await documents('events')).to.equal(10);
    await cluster.call('GET', '/_index_template/events');
    expect((await cluster.call('GET', '/_data_stream')).data_streams).to.have.length(1);
  });

  it('leaves the live data as it was when a blob is missing (F65)', async () => {
    await addScans(200, 300);
    const live = [await documents('scans'), await documents('events')];
    await inNode(
      `cd ${BACKUPS}/backups; blob=$(shopt -s globstar; ls -S **/__* | head -n 1); echo $blob >../blob; mv $blob ../hidden`,
    );
    const status = await restore({ indices: ['scans', 'events'], replaceExisting: true });
    const renamed = await restore({ indices: ['scans', 'archive'], renamePattern: '^', renameReplacement: 'old-' });
    await inNode(`cd ${BACKUPS}/backups; mv ../hidden $(cat ../blob)`);
    for (const one of [status, renamed])
      expect(one, one.message).to.include({ phase: 'Failed', reason: 'RestoreFailed' });
    expect([await documents('scans'), await documents('events')]).to.eql(live);
    expect(await cluster.call('GET', '/old-*')).to.eql({});
    expect((await cluster.call('GET', '/_cluster/health')).status).not.to.equal('red');
  });

  it('is undone when its request is deleted (F33)', async () => {
    await addScans(200, 300);
    await askSlowly({ replaceExisting: true });
    await cluster.kubectl(['delete', 'opensearchrestores', `restore-${count}`]);
    await eventually('the clean-up', async () => !(await cluster.status()).record.restoring);
    await addScans(300, 301);
    expect(await documents('scans')).to.equal(301);
  });

  it("has the snapshot's documents after its node is lost in mid-copy (F62)", async () => {
    await addScans(200, 300);
    await cluster.call('POST', '/scans/_forcemerge?max_num_segments=1');
    const request = await askSlowly({ replaceExisting: true });
    expect(await documents('*scans*,-x*'), 'the live index meanwhile').to.be.at.least(300);
    await cluster.kubectl(['delete', 'pod', 'search-nodes-0']);
    await cluster.ready({ patient: true });
    await expectComplete(request.ended());
    expect(await documents('scans')).to.equal(200);
  });

  it('runs again for a new index too, and hibernation waits for it (F63)', async () => {
    const request = await askSlowly({ renamePattern: '^', renameReplacement: 'copy-of-' });
    await cluster.kubectl(['delete', 'pod', 'search-nodes-0']);
    await eventually(
      'the Job to begin again',
      async () =>
        /begins again/.test(
          await cluster.kubectl(['logs', `job/${(await cluster.jobs('restore')).at(-1).metadata.name}`]),
        ),
      { seconds: 120 },
    );
    await cluster.until('the observer to see it', ({ status }) => status.health !== 'unknown');
    const asleep = { ...cluster.manifest, spec: { ...cluster.manifest.spec, hibernate: true } };
    const { stdout } = await plugin(['plan', '-f', '-', '-n', cluster.namespace], { input: asleep });
    expect(stdout).to.include('Hibernation waits for the restore');
    await cluster.apply(asleep);
    await cluster.reports(/Hibernation waits for the restore/);
    await expectComplete(request.ended());
    await cluster.until('hibernation', ({ status }) => status.phase === 'Hibernated');
    await cluster.apply(cluster.manifest);
    await cluster.ready();
    await eventually('every document', async () => (await documents('copy-of-scans')) === 200);
  });

  it('is refused with the figures for want of shards or disk, and can then replace in place (F74)', async () => {
    const { active_shards, unassigned_shards } = await cluster.call('GET', '/_cluster/health');
    const used = active_shards + unassigned_shards;
    await set({ 'cluster.max_shards_per_node': used + 3 });
    const renamed = await restore({ renamePattern: '^', renameReplacement: 'more-' });
    expect(renamed).to.include({ phase: 'Failed', reason: 'NoRoom' });
    expect(renamed.message).to.include(`at least 10 more shards, and the cluster has ${used} of the ${used + 3}`);

    await addScans(200, 300);
    await set({
      'cluster.max_shards_per_node': null,
      'cluster.routing.allocation.disk.watermark.low': '900tb',
      'cluster.routing.allocation.disk.watermark.high': '900tb',
      'cluster.routing.allocation.disk.watermark.flood_stage': '1mb',
    });
    const full = await restore({ indices: ['scans'], replaceExisting: true });
    await set({ 'cluster.max_shards_per_node': used, 'cluster.routing.allocation.disk.watermark.*': null });
    expect(full.message).to.match(/needs [\d.]+ KiB of disk, and the data nodes have 0 B free.*set inPlace/);
    expect(await documents('scans')).to.equal(300);

    await expectComplete(restore({ indices: ['scans'], replaceExisting: true, inPlace: true }));
    await set({ 'cluster.max_shards_per_node': null });
    expect(await documents('scans')).to.equal(200);
  });

  it('verifies a sound backup where each index must have a copy in every zone (F72)', async () => {
    const awareness = 'cluster.routing.allocation.awareness';
    await set({
      [`${awareness}.balance`]: true,
      [`${awareness}.attributes`]: 'pod_uid',
      [`${awareness}.force.pod_uid.values`]: 'a,b,c',
    });
    const request = await askSnapshot(cluster, 'zoned', { verification: { indices: ['scans'] } });
    const status = await request.ended().finally(() => set({ [`${awareness}.*`]: null }));
    expect(status, status.message).to.deep.include({
      phase: 'Complete',
      verified: { indices: 1, documents: await documents('scans') },
    });
  });
});

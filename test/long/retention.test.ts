import { expect } from 'chai';
import { askRestore, askSnapshot, BACKUPS, fsRepository, sharedClaim, sharedVolume } from '../harness/backups.ts';
import { snapshotsIn } from '../harness/backups.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { namedContext } from '../harness/kubernetes.ts';
import { plugin } from '../harness/plugin.ts';
import { eventually } from '../harness/wait.ts';

describe('what snapshots hold, retention and the catalogue', () => {
  cleanUpClusters();
  let cluster;

  async function complete(request) {
    const status = await (await request).ended();
    expect(status, status.message).to.include({ phase: 'Complete' });
    return status;
  }
  const run = (name: string) => complete(askSnapshot(cluster, name, { scheduled: true }));
  const stored = async (name: string) => (await cluster.call('GET', `/_snapshot/backups/${name}`)).snapshots[0];
  const names = async () =>
    (await cluster.call('GET', '/_snapshot/backups/_all?verbose=false')).snapshots.map(({ snapshot }) => snapshot);
  const inNode = (script: string) =>
    cluster.kubectl(['exec', 'search-nodes-0', '-c', 'opensearch', '--', 'bash', '-ec', script]);
  const snapshots = (...args: string[]) =>
    plugin(['snapshots', 'search', ...args, '-n', cluster.namespace, `--context=${namedContext() ?? 'sandbox'}`]);
  const event = () => cluster.call('POST', '/events/_doc', { '@timestamp': new Date().toISOString() });

  before(async () => {
    const general = {
      additionalVolumes: [sharedVolume],
      snapshotRepositories: [fsRepository('backups'), fsRepository('fragile')],
    };
    const backup = { repository: 'backups', retention: { keep: 2 } };
    cluster = await givenCluster({ objects: [sharedClaim], spec: { general, backup } });
    await cluster.createIndex('orders', { number_of_replicas: 0 });
    await cluster.addDocuments('orders', 500);
    const template = { settings: { number_of_replicas: 0, refresh_interval: -1 } };
    await cluster.call('PUT', '/_index_template/events', { index_patterns: ['events'], data_stream: {}, template });
    for (let left = 3; left > 0; left--) await event();
  });

  it('takes a data stream whole, counts what no refresh has shown, and ignores an exclusion of nothing', async () => {
    const indices = ['-.*', '-scratch', '-top_queries-*', '-security-auditlog-*'];
    const status = await complete(askSnapshot(cluster, 'chosen', { indices }));
    expect((await stored(status.snapshot)).indices).to.have.members(['orders', '.ds-events-000001']);
    const { stats } = (await cluster.call('GET', `/_snapshot/backups/${status.snapshot}/_status`)).snapshots[0];
    expect(status).to.include({ indices: 2, documents: 503, bytes: stats.total.size_in_bytes });
  });

  let full;

  it('sees no collapse when an index of a data stream ages out', async () => {
    const first = await run('first');
    expect((await stored(first.snapshot)).indices).to.include('.opendistro_security');
    await cluster.call('POST', '/events/_rollover');
    await event();
    await cluster.call('DELETE', '/.ds-events-000001');
    full = await run('full');
    await eventually('the status', async () => (await cluster.status()).backup.lastGoodSnapshot === full.snapshot);
    expect(await cluster.condition('BackupCollapsed')).to.equal(undefined);
  });

  it('keeps the last backup of an index that was made again empty, and restores _latest from it', async () => {
    await cluster.call('DELETE', '/orders');
    await cluster.createIndex('orders', { number_of_replicas: 0 });
    await run('empty-1');
    await run('empty-2');
    expect(await names()).to.include(full.snapshot);
    const { status } = await cluster.get('opensearchsnapshots', 'first');
    expect(status.message).to.include('has been deleted');
    expect(await names()).not.to.include(status.snapshot);

    const copy = { snapshot: '_latest', indices: ['orders'], renamePattern: '(.+)', renameReplacement: 'old-$1' };
    expect(await complete(askRestore(cluster, 'back', copy))).to.include({ snapshot: full.snapshot });
    expect(await cluster.count('old-orders')).to.equal(500);
  });

  it('lets that backup go once the command in the warning has been run', async () => {
    const { message } = await cluster.condition('BackupCollapsed');
    await cluster.kubectl(/kubectl (annotate .*)$/.exec(message)[1].split(' '));
    await eventually('the warning to go', async () => !(await cluster.condition('BackupCollapsed')));
    expect(await run('accepted')).to.include({ pruned: 2 });
    expect(await names()).not.to.include(full.snapshot);
  });

  it('lists what the repository holds, even a snapshot that cannot be read, and deletes one', async () => {
    const { snapshot } = await cluster.call('PUT', '/_snapshot/backups/by-hand?wait_for_completion=true', {
      indices: 'orders',
    });
    const file = `${BACKUPS}/backups/snap-${snapshot.uuid}.dat`;
    await inNode(`chmod a-r ${file}`);
    const listing = await snapshots('-o', 'json');
    await inNode(`chmod u+r ${file}`);
    expect(listing.code, listing.stderr).to.equal(0);
    const entries = JSON.parse(listing.stdout);
    expect(entries.map(({ name }) => name)).to.have.members(await names());
    expect(entries[0]).to.have.keys('name', 'problem').and.to.include({ name: 'by-hand' });
    const { status } = await cluster.get('opensearchsnapshots', 'accepted');
    const { takenAt, indices, documents, bytes } = status;
    expect(entries.at(-1)).to.include({ name: status.snapshot, takenAt, indices, documents, bytes, latest: true });
    expect(await cluster.list('opensearchoperations', '')).to.eql([]);

    const deletion = await snapshots(status.snapshot, '--delete');
    expect(deletion.code, deletion.stderr).to.equal(0);
    expect(await names()).not.to.include(status.snapshot);
    await eventually('the last good backup to go back', async () =>
      /^empty-2-/.test((await cluster.status()).backup.lastGoodSnapshot),
    );
  });

  it('marks a snapshot that fails verification in its repository', async () => {
    await cluster.call('PUT', '/_snapshot/fragile/first?wait_for_completion=true', { indices: 'old-orders' });
    await inNode(
      `for file in ${BACKUPS}/fragile/indices/*/0/__*; do printf XXXX | dd of=$file bs=1 seek=60 conv=notrunc; done`,
    );
    const spec = { repository: 'fragile', indices: ['old-orders'], verification: {} };
    const damaged = await (await askSnapshot(cluster, 'damaged', spec)).ended();
    expect(damaged, damaged.message).to.include({ reason: 'VerificationFailed' });
    const [mark] = (await cluster.call('GET', `/_snapshot/fragile/${damaged.snapshot}.failed-verification`)).snapshots;
    expect(mark).to.deep.include({ state: 'SUCCESS', indices: [], data_streams: [] });
    const { stdout } = await snapshots('--repository', 'fragile');
    expect(stdout).to.match(new RegExp(`^${damaged.snapshot} .* request +SUCCESS +1 +500 .* failed$`, 'm'));
    expect(stdout).not.to.include('failed-verification');
  });
});

describe('retention on OpenSearch 3, with a searchable snapshot', () => {
  cleanUpClusters();

  it('skips the snapshot behind the index, deletes the rest, and takes closed and read-only indices', async () => {
    const general = {
      additionalConfig: { 'node.search.cache.size': '50mb' },
      additionalVolumes: [sharedVolume],
      snapshotRepositories: [fsRepository('backups')],
    };
    const cluster = await givenCluster({
      version: '3.5.0',
      secure: false,
      pools: [pool('nodes', 1, ['cluster_manager', 'data', 'warm'])],
      objects: [sharedClaim],
      spec: { general, backup: { repository: 'backups', retention: { keep: 1 } } },
    });
    async function run(name: string) {
      const status = await (await askSnapshot(cluster, name, { scheduled: true })).ended();
      expect(status, status.message).to.include({ phase: 'Complete' });
      return status;
    }
    for (const index of ['orders', 'closed', 'blocked']) {
      await cluster.createIndex(index, { number_of_replicas: 0 });
      await cluster.addDocuments(index, 100);
    }
    await cluster.call('POST', '/closed/_close');
    await cluster.call('PUT', '/blocked/_settings', { 'index.blocks.read_only': true });
    const mounted = await run('mounted');
    const mount = {
      indices: 'orders',
      storage_type: 'remote_snapshot',
      rename_pattern: '.+',
      rename_replacement: 'frozen',
    };
    await cluster.call('POST', `/_snapshot/backups/${mounted.snapshot}/_restore?wait_for_completion=true`, mount);

    await run('second');
    const third = await run('third');
    expect(third.pruned).to.equal(1);
    expect(third.documents).to.be.at.least(200);
    expect(third.message).to.include(`${mounted.snapshot} stays for as long as a searchable snapshot index`);
    const stored = await snapshotsIn(cluster, 'backups');
    expect(stored.map(({ snapshot }) => snapshot)).to.eql([mounted.snapshot, third.snapshot]);
    expect(stored[1].indices).to.include.members(['orders', 'closed', 'blocked']).and.not.include('frozen');
    expect(await cluster.condition('BackupCollapsed')).to.equal(undefined);

    // A closed index has no count, so its loss is found by its bytes.
    await cluster.call('DELETE', '/closed');
    await run('fourth');
    const { message } = await eventually('the warning', () => cluster.condition('BackupCollapsed'));
    expect(message).to.include(`${third.snapshot} (closed)`);
  });
});

import { expect } from 'chai';
import { warmRoleOf } from '../../shared/api/cluster/warm-role.ts';
import { askRestore, askSnapshot, fsRepository, sharedClaim, sharedVolume, snapshotsIn } from '../harness/backups.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { namedContext } from '../harness/kubernetes.ts';
import { operate, requestOperation } from '../harness/operations.ts';
import { outline, plugin } from '../harness/plugin.ts';
import { eventually } from '../harness/wait.ts';

const DOCUMENTS = 2000;
const SOON = { seconds: 60 };

/** More shards than a node recovers at once. */
const SHARDS = 6;

function givenWarmTier(version: string, pools: object[], secure = false) {
  const general = { additionalVolumes: [sharedVolume], snapshotRepositories: [fsRepository('backups')] };
  const backup = { repository: 'backups', retention: { keep: 1 }, beforeUpgrade: false };
  return givenCluster({ version, secure, pools, objects: [sharedClaim], spec: { general, backup } });
}

async function complete(request) {
  const status = await (await request).ended();
  expect(status, status.message).to.include({ phase: 'Complete' });
  return status;
}

const backUp = (cluster, name: string) => complete(askSnapshot(cluster, name, { scheduled: true }));
const stored = async (cluster) => (await snapshotsIn(cluster, 'backups')).map(({ snapshot }) => snapshot);
const podUids = async (cluster) => (await cluster.pods()).map(({ metadata }) => metadata.uid);
const setReplicas = (cluster, count: number) =>
  cluster.call('PUT', '/old/_settings', { 'index.number_of_replicas': count });

const holders = async (cluster, index: string) => [
  ...new Set((await cluster.shards(index)).flatMap(({ node }) => node ?? [])),
];

/** Reads every document from the shards, and checks their number and the sum of their values. */
async function expectWhole(cluster, index: string) {
  const search = { size: DOCUMENTS, aggs: { total: { sum: { field: 'number' } } } };
  const { hits, aggregations, _shards } = await cluster.call('POST', `/${index}/_search`, search);
  expect(_shards.failed).to.equal(0);
  expect(new Set(hits.hits.map(({ _source }) => _source.number)).size).to.equal(DOCUMENTS);
  expect(aggregations.total.value).to.equal((DOCUMENTS * (DOCUMENTS - 1)) / 2);
}

const primariesStarted = (cluster) =>
  cluster.call('GET', '/_cluster/health?wait_for_status=yellow&wait_for_no_initializing_shards&timeout=20s');

async function planOf(cluster, edit) {
  const manifest = structuredClone(cluster.manifest);
  edit(manifest.spec);
  const args = ['plan', '-f', '-', '-o', 'json', '-n', cluster.namespace, `--context=${namedContext() ?? 'sandbox'}`];
  const { stdout, stderr } = await plugin(args, { input: manifest });
  expect(stdout, stderr).not.to.equal('');
  return JSON.parse(stdout).clusters[0];
}

/** Runs a step on all clusters at once, and reports every failure. */
async function onAll(clusters, step) {
  const outcomes = await Promise.allSettled(clusters.map(step));
  const failures = outcomes.flatMap(({ reason }, at) => (reason ? `${clusters[at].namespace}: ${reason.stack}` : []));
  if (failures.length > 0) throw new Error(failures.join('\n'));
}

describe('a warm pool, on OpenSearch 2.19 and 3.5', () => {
  cleanUpClusters();
  let clusters;
  const onBoth = (title: string, step) => it(title, () => onAll(clusters, step));

  before(async () => {
    clusters = await Promise.all(
      ['2.19.1', '3.5.0'].map(async (version) => {
        const pools = [pool('main', 1), pool('warm', 1, [warmRoleOf(version)], { diskSize: '2Gi' })];
        const cluster = await givenWarmTier(version, pools, version === '3.5.0');
        const settings = {
          number_of_shards: SHARDS,
          number_of_replicas: 0,
          'routing.allocation.require._name': 'search-main-0',
          'blocks.metadata': false,
        };
        await cluster.createIndex('old', settings);
        await cluster.addDocuments('old', DOCUMENTS);
        await cluster.call('PUT', '/old/_alias/history');
        await cluster.call('PUT', '/old/_block/write');
        await cluster.createIndex('new', { number_of_replicas: 0 });
        await cluster.addDocuments('new', 10);
        return Object.assign(cluster, { snapshot: (await backUp(cluster, 'first')).snapshot });
      }),
    );
  });

  onBoth('moves an index to the warm node with its alias, whose cache is sized from its disk', async (cluster) => {
    const { nodes } = await cluster.call('GET', '/_nodes/search-warm-0/stats/fs');
    expect(Object.values(nodes)[0].fs.total.cache_reserved_in_bytes).to.be.closeTo(0.8 * 2 ** 31, 1024);

    const mount = { snapshot: cluster.snapshot, indices: ['old'], searchable: true, replaceExisting: true };
    const status = await complete(askRestore(cluster, 'mount', mount));
    expect(status).to.include({ indices: 1, documents: DOCUMENTS });
    expect(status.message).to.match(/^Mounted 1 index /);
    expect(await holders(cluster, 'old')).to.eql(['search-warm-0']);
    await expectWhole(cluster, 'history');
    expect((await cluster.request('POST', '/old/_doc', {})).status).to.equal(403);
    const indices = await cluster.call('GET', '/_cat/indices/.operator-*?format=json&expand_wildcards=all');
    expect(indices).to.eql([]);
    const mounted = await eventually('the status', async () => (await cluster.status()).mounted);
    expect(mounted).to.eql([{ repository: 'backups', location: 'fs:/mnt/backups/backups', indices: 1 }]);
  });

  onBoth('keeps the mounted snapshot, deletes the others, and sees no collapse', async (cluster) => {
    await backUp(cluster, 'second');
    const third = await backUp(cluster, 'third');
    expect(third.pruned).to.equal(1);
    const deletion = { type: 'DeleteSnapshot', snapshots: { repository: 'backups', name: cluster.snapshot } };
    await (await requestOperation(cluster, 'delete', deletion)).reaches('Failed', 'SnapshotInUse', 60);
    expect(await stored(cluster)).to.eql([cluster.snapshot, third.snapshot]);
    expect(await cluster.condition('BackupCollapsed')).to.equal(undefined);
  });

  onBoth('refuses to remove the repository or the last warm node, and touches no pod', async (cluster) => {
    const before = await podUids(cluster);
    const withoutRepository = (spec) => delete spec.general.snapshotRepositories;
    expect((await planOf(cluster, withoutRepository)).refusal.message).to.include('"backups" cannot be removed');
    await cluster.edit(withoutRepository);
    await cluster.reports(/^Stalled InvalidSpec.*"backups" cannot be removed/, SOON);
    await cluster.patch({ general: { snapshotRepositories: [fsRepository('backups')] } });

    await cluster.resize('warm', 0);
    await cluster.reports(/^Stalled RoomElsewhere.*no warm node would remain/, SOON);
    await cluster.resize('warm', 1);
    await cluster.ready(SOON);
    expect(await podUids(cluster)).to.eql(before);
    await expectWhole(cluster, 'old');
  });

  onBoth('restarts the only warm node, and gives it a new volume while a replica has no node', async (cluster) => {
    await (
      await requestOperation(cluster, 'restart', { type: 'Restart', pool: 'warm' })
    ).reaches('Complete', undefined, 120);
    await primariesStarted(cluster);
    await expectWhole(cluster, 'old');

    await setReplicas(cluster, 1);
    const replacement = await requestOperation(cluster, 'replace', { type: 'Replace', node: 'search-warm-0' });
    await replacement.reaches('Complete', undefined, 120);
    await cluster.ready(SOON);
    await primariesStarted(cluster);
    await expectWhole(cluster, 'old');
  });

  onBoth('scales up, and drains a warm node onto the other', async (cluster) => {
    await cluster.resize('warm', 2);
    await cluster.ready({ seconds: 120 });
    await cluster.call('GET', '/_cluster/health/old?wait_for_status=green&timeout=20s');
    await cluster.resize('warm', 1);
    await cluster.reports(/^Stalled RoomElsewhere.*"old" has 1 replica and only 1 warm node/, SOON);
    await cluster.resize('warm', 2);

    await setReplicas(cluster, 0);
    const move = { index: 'old', shard: 0, from_node: 'search-warm-0', to_node: 'search-warm-1' };
    const isOnNewNode = async () => (await holders(cluster, 'old')).some((node) => node.endsWith('search-warm-1'));
    if (!(await isOnNewNode())) await cluster.call('POST', '/_cluster/reroute', { commands: [{ move }] });
    await eventually('a shard on the new node', isOnNewNode, { seconds: 30 });
    await cluster.resize('warm', 1);
    await cluster.ready({ seconds: 90 });
    expect(await holders(cluster, 'old')).to.eql(['search-warm-0']);
    await expectWhole(cluster, 'old');
    expect(await cluster.leftovers()).to.eql([]);
  });

  onBoth('brings the index back to the data node, after which its snapshot may go', async (cluster) => {
    await complete(
      askRestore(cluster, 'back', { snapshot: cluster.snapshot, indices: ['old'], replaceExisting: true }),
    );
    expect(await holders(cluster, 'old')).to.eql(['search-main-0']);
    await expectWhole(cluster, 'history');
    await eventually('the status', async () => !(await cluster.status()).mounted);
    await backUp(cluster, 'fourth');
    expect(await stored(cluster)).not.to.include(cluster.snapshot);
  });
});

describe('mounted indices through a rolling restart and an upgrade from 2.19', () => {
  cleanUpClusters({ story: true });
  let dedicated, mixed;

  before(async () => {
    [dedicated, mixed] = await Promise.all([
      givenWarmTier('2.19.1', [pool('main', 1), pool('warm', 2, ['search'], { diskSize: '2Gi' })]),
      givenWarmTier('2.19.1', [pool('main', 1, ['cluster_manager', 'data', 'search'], { diskSize: '4Gi' })], true),
    ]);
    await onAll([dedicated, mixed], async (cluster) => {
      await cluster.createIndex('orders', { number_of_shards: 2, number_of_replicas: 0 });
      await cluster.addDocuments('orders', DOCUMENTS);
      const { snapshot } = await backUp(cluster, 'first');
      cluster.mount = {
        snapshot,
        indices: ['orders'],
        renamePattern: '.+',
        renameReplacement: 'old',
        searchable: true,
      };
      await complete(askRestore(cluster, 'mount', cluster.mount));
      await expectWhole(cluster, 'old');
    });
  });

  it('restarts two warm nodes in turn, and refuses to take the role from a node that serves the index', async () => {
    async function restart() {
      const plan = await planOf(dedicated, ({ nodePools: [, warm] }) => (warm.labels = { tier: 'warm' }));
      expect(outline(plan).filter((step) => step.startsWith('Restart'))).to.have.length(2);
      expect(plan.steps.filter(({ outage }) => outage)).to.eql([]);
      await operate(dedicated, 'restart', { type: 'Restart', pool: 'warm' });
      await dedicated.call('GET', '/_cluster/health/old?wait_for_status=green&timeout=20s');
      expect(await holders(dedicated, 'old')).to.have.members(['search-warm-0', 'search-warm-1']);
      await expectWhole(dedicated, 'old');
    }
    async function refuse() {
      const before = await podUids(mixed);
      await mixed.editPool('main', (main) => (main.roles = ['cluster_manager', 'data']));
      await mixed.reports(/^Stalled KeepMounted/, SOON);
      await mixed.editPool('main', (main) => main.roles.push('search'));
      await mixed.ready(SOON);
      expect(await podUids(mixed)).to.eql(before);
    }
    await onAll([dedicated, mixed], (cluster) => (cluster === mixed ? refuse() : restart()));
  });

  it('refuses the upgrade with the steps to take', async () => {
    const upgrade = (spec) => (spec.general.version = '3.5.0');
    const { refusal } = await planOf(dedicated, upgrade);
    expect(refusal).to.include({ reason: 'MountedIndices' });
    expect(refusal.message).to.include(`"old" (snapshot ${dedicated.mount.snapshot} in backups)`);

    await dedicated.edit(upgrade);
    await mixed.edit(upgrade);
    await mixed.reports(/^Stalled InvalidSpec.*does not start with search beside another role/, SOON);
    await mixed.editPool('main', (main) => (main.roles = ['cluster_manager', 'data', 'warm']));
    await onAll([dedicated, mixed], async (cluster) => {
      await cluster.reports(/^Stalled MountedIndices/, SOON);
      await expectWhole(cluster, 'old');
    });
  });

  it('has the index mounted on 3.5 after those steps, although retention ran in between', () =>
    onAll([dedicated, mixed], async (cluster) => {
      const again = await askRestore(cluster, 'mount-again', cluster.mount);
      await again.until('to wait', ({ message }) => message?.includes('Waiting for the upgrade'));
      await cluster.call('DELETE', '/old');
      await backUp(cluster, 'second');
      expect(await stored(cluster)).to.include(cluster.mount.snapshot);
      await cluster.until('3.5.0', ({ status }) => status.version === '3.5.0', { seconds: 300 });
      if (cluster === dedicated) {
        await again.until('to stall', ({ message }) => message?.includes('Add one with the role warm'));
        await cluster.editPool('warm', (warm) => (warm.roles = ['warm']));
      }
      await cluster.ready();
      expect(await complete(again)).to.include({ documents: DOCUMENTS });
      await expectWhole(cluster, 'old');
      await expectWhole(cluster, 'orders');
    }));

  it('refuses a mount for which the cache is too small, and keeps the live index', async () => {
    // The node's cache is 1 GiB, so this leaves no room.
    const transient = { 'cluster.routing.allocation.disk.watermark': { low: '1gb', high: '1mb', flood_stage: '1mb' } };
    await mixed.call('PUT', '/_cluster/settings', { transient });
    const replace = { snapshot: mixed.mount.snapshot, indices: ['orders'], searchable: true, replaceExisting: true };
    const status = await (await askRestore(mixed, 'too-large', replace)).ended();
    expect(status, status.message).to.include({ reason: 'NoRoom' });
    expect(status.message).to.include('the warm nodes may serve');
    await mixed.call('PUT', '/orders/_settings', { refresh_interval: '2s' });
    await expectWhole(mixed, 'orders');
  });
});

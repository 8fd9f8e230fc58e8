import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { range } from 'es-toolkit';
import { findingsAmong } from '../../shared/api/cluster/checks.ts';
import { askRestore, askSnapshot, fsRepository, sharedVolume, singleNodeClaim } from '../harness/backups.ts';
import type { Cluster } from '../harness/cluster.ts';
import { sampling } from '../harness/drain-watch.ts';
import { ANY_DISK, cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { declare, objectsIn } from '../harness/objects.ts';
import { operate } from '../harness/operations.ts';
import { podUids } from '../harness/restart-watch.ts';
import { killContainers, needsSandbox, writesByPods } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';

/** The window of 15 minutes then takes 10 s. */
const SPEEDUP = 90;
const SOON = { seconds: 45 };
const WATERMARK = 'cluster.routing.allocation.disk.watermark';

const findings = async (cluster: Cluster) => findingsAmong((await cluster.status()).conditions);
const types = async (cluster: Cluster) => (await findings(cluster)).map(({ type }) => type);
const set = (cluster: Cluster, persistent: object) => cluster.call('PUT', '/_cluster/settings', { persistent });
const watermarks = (low, high, flood_stage) => ({
  [`${WATERMARK}.low`]: low,
  [`${WATERMARK}.high`]: high,
  [`${WATERMARK}.flood_stage`]: flood_stage,
});
const speed = (cluster: Cluster, speedup: number) => cluster.patch({ checks: { speedup } });

const showsNone = (cluster: Cluster) =>
  eventually(
    'every finding to clear',
    async () => {
      expect(await findings(cluster)).to.eql([]);
      return (await cluster.condition('Ready')).reason === 'Running';
    },
    { seconds: 60 },
  );

/** Repeats `action` until `outcome` has settled. */
async function repeating<T>(action: () => Promise<unknown>, outcome: () => Promise<T>, everyMs = 300) {
  let done = false;
  const loop = (async () => {
    for (let turn = 0; turn < 1000 && !done; turn++) await action().then(() => sleep(everyMs));
  })();
  const result = outcome().finally(() => (done = true));
  return (await Promise.all([result, loop]))[0];
}

const addScans = (cluster: Cluster, index: string, kilobytes: number) =>
  cluster.request(
    'POST',
    `/${index}/_bulk?refresh=true`,
    range(kilobytes / 100)
      .map(() => `{"index":{}}\n{"scan":"${randomBytes(75_000).toString('base64')}"}\n`)
      .join(''),
  );

describe('standing checks', () => {
  cleanUpClusters();
  /** Two nodes of 3.5.0 with security, and one node of 2.19.1 without. */
  let pair: Cluster;
  let lone: Cluster;
  const onBoth = (action: (cluster: Cluster) => Promise<unknown>) => Promise.all([pair, lone].map(action));

  before(async function () {
    needsSandbox(this);
    // OpenSearch lifts its block on new indices only once its interval between reroutes has passed.
    const intervals = {
      'cluster.info.update.interval': '10s',
      'cluster.routing.allocation.disk.reroute_interval': '5s',
    };
    const quick = { ...ANY_DISK, ...intervals };
    const checks = { speedup: SPEEDUP };
    const fewThreads = { ...quick, 'thread_pool.search.size': 1, 'thread_pool.search.queue_size': 3 };
    const general = {
      additionalConfig: { ...quick, 'indexing_pressure.memory.limit': '2mb' },
      additionalVolumes: [sharedVolume],
      snapshotRepositories: [fsRepository('backups', { max_restore_bytes_per_sec: '60kb' })],
    };
    [pair, lone] = await Promise.all([
      givenCluster({
        version: '3.5.0',
        pools: [pool('nodes', 2)],
        spec: { checks, general: { additionalConfig: fewThreads } },
      }),
      givenCluster({ secure: false, objects: [singleNodeClaim], spec: { checks, general } }),
    ]);
    await onBoth((cluster) => eventually('the client Service', () => cluster.call('GET', '/')));
    await pair.createIndex('orders', { number_of_replicas: 1 });
    await lone.createIndex('orders', { number_of_replicas: 1 }, { wait: false });
    await lone.call('PUT', '/scans', {
      settings: { number_of_replicas: 0, 'store.stats_refresh_interval': '1s' },
      mappings: { properties: { scan: { type: 'binary' } } },
    });
    await addScans(lone, 'scans', 1000);
    await onBoth((cluster) => cluster.addDocuments('orders', 100));
  });

  it('finds nothing on ordinary clusters, and writes nothing, for the equal of half an hour', async () => {
    await onBoth((cluster) => cluster.ready());
    await sleep(5000);
    const since = Date.now();
    await throughout(20, () => onBoth(async (cluster) => expect(await findings(cluster)).to.eql([])));
    const namespaces = [pair.namespace, lone.namespace];
    expect(writesByPods().filter(({ at, namespace }) => at > since && namespaces.includes(namespace))).to.eql([]);
    await onBoth(async (cluster) => expect(await cluster.jobLogs('observe')).not.to.include('a read has failed'));
  });

  it("takes neither a restart's allocation limit, a restore's blocks nor declared blocks for a fault", async () => {
    const stops = [pair, lone].map((cluster) => sampling(cluster, () => types(cluster)));
    const stopBlocks = sampling(lone, () => lone.call('GET', '/_cluster/state/blocks'));
    async function restoreAndDeclare() {
      const { snapshot } = await (await askSnapshot(lone, 'first', {})).ended();
      const copy = { snapshot, indices: ['scans'], renamePattern: '.+', renameReplacement: 'copy' };
      expect(await (await askRestore(lone, 'copy', copy)).ended()).to.include({ phase: 'Complete' });
      const settings = { number_of_replicas: 0, 'blocks.write': true };
      const archive = declare('Index', 'archive', { opensearchCluster: { name: lone.name }, settings });
      await objectsIn(lone).apply(archive);
      await objectsIn(lone).reach('Synced', [archive]);
      await lone.patch({ clusterSettings: { 'cluster.blocks.read_only': true } });
      await lone.ready();
      expect((await lone.request('POST', '/orders/_doc', {})).status).to.equal(403);
      await sleep(6000);
      await lone.patch({ clusterSettings: null });
      await lone.ready();
    }
    await Promise.all([operate(pair, 'restart', { type: 'Restart', node: 'search-nodes-1' }), restoreAndDeclare()]);
    await pair.ready();
    expect(await pair.jobLogs('restart')).to.include('Limiting allocation');
    expect((await stopBlocks()).filter(({ blocks }) => blocks.indices?.copy)).to.have.length.above(8);
    for (const stop of stops) expect((await stop()).flat()).to.eql([]);
  });

  it('finds the faults that only time shows', async () => {
    async function overloadOneNode() {
      const settings = { number_of_replicas: 0, 'routing.allocation.require._name': 'search-nodes-1' };
      await pair.createIndex('single', { ...settings, 'store.stats_refresh_interval': '1s' });
      await pair.addDocuments('single', 120);
      const source = 'double sum = 0; for (int i = 0; i < 200000; i++) { sum += Math.sqrt(i); } return sum > 0;';
      const search = () => pair.request('POST', '/single/_search', { query: { script: { script: { source } } } });
      // Each client waits for its answer, so the one search thread is always at work and its queue overflows.
      const clients = (count: number, outcome: () => Promise<unknown>) =>
        count === 0 ? outcome() : repeating(search, () => clients(count - 1, outcome), 200);
      await clients(7, async () => {
        await pair.reports(/^RequestsRejected .*rejected searches on .*search-nodes-1,/, SOON);
        await pair.reports(/^HotNode .*kept search-nodes-1 far busier/, SOON);
      });
      await pair.reports(/^IndicesWithoutReplicas .*no replica of index "single"/, SOON);

      // OpenSearch counts every file in a shard's folder. A sparse one makes the shard large without filling the disk.
      await speed(pair, 4 * SPEEDUP);
      const [{ uuid }] = await pair.call('GET', '/_cat/indices/single?format=json&h=uuid');
      const large = `data/nodes/0/indices/${uuid}/0/index/large`;
      await pair.kubectl(['exec', 'search-nodes-1', '-c', 'opensearch', '--', 'truncate', '-s', '101G', large]);
      await pair.call('POST', '/single/_doc?refresh=true', {});
      await pair.reports(/^ShardsTooLarge .*index "single"/, SOON);
    }

    async function exhaustMemory() {
      const tooLarge = async () => expect((await addScans(lone, 'scans', 2500)).status).to.equal(429);
      await repeating(
        tooLarge,
        () => lone.reports(/^RequestsRejected .*rejected writes on search-nodes-0/, SOON),
        1000,
      );
      await set(lone, { 'indices.breaker.total.limit': '20mb' });
      try {
        await repeating(
          () => lone.request('GET', '/orders/_search'),
          async () => {
            await lone.reports(/^BreakersTripped .*breaker parent .* on search-nodes-0/, SOON);
            await lone.reports(/^HeapPressure .*search-nodes-0/, SOON);
          },
        );
      } finally {
        await set(lone, { 'indices.breaker.total.limit': null });
      }
    }

    /** A day takes 16 s, and adds about 15 MB. */
    async function fillDisk() {
      await speed(lone, 5400);
      // Others write to the same disk, so the high watermark follows its free space.
      async function keepRoom() {
        const { nodes } = await lone.call('GET', '/_nodes/stats/fs');
        const mark = `${Object.values(nodes)[0].fs.total.available_in_bytes - 40 * 2 ** 20}b`;
        await set(lone, watermarks(mark, mark, '200mb'));
      }
      try {
        await repeating(
          () => addScans(lone, 'scans', 800),
          async () => {
            await sleep(40_000);
            expect(await types(lone)).not.to.include('DiskFilling');
            await repeating(keepRoom, () => lone.reports(/^DiskFilling .*in pool nodes within (a day|\d days)/, SOON));
          },
          400,
        );
      } finally {
        await set(lone, watermarks(null, null, null));
      }
      await showsNone(lone);
    }

    const outcomes = await Promise.allSettled([
      overloadOneNode()
        .finally(() => pair.call('DELETE', '/single'))
        .then(() => showsNone(pair)),
      exhaustMemory().finally(fillDisk),
    ]);
    await onBoth((cluster) => speed(cluster, SPEEDUP));
    const failures = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? outcome.reason.message : []));
    expect(failures, failures.join(' ')).to.eql([]);
  });

  it('names a write block, the shard limit and allocation that is off, also in Diagnose (F89)', async () => {
    const expected = ['WritesBlocked', 'AllocationDisabled', 'ShardLimitNear'];
    await onBoth(async (cluster) => {
      await cluster.call('PUT', '/orders/_settings', { 'index.blocks.write': true });
      await set(cluster, { 'cluster.max_shards_per_node': 1, 'cluster.routing.allocation.enable': 'none' });
      const { message, result } = await operate(cluster, 'why', { type: 'Diagnose' });
      expect(message).to.match(/WritesBlocked: OpenSearch refuses writes to index "orders"/);
      for (const type of expected) expect(result.findings.join('\n')).to.include(`${type}: `);
      expect(result.findings.join('\n')).not.to.include('could not be run');
      await eventually('the findings', async () => expect(await types(cluster)).to.eql(expected), SOON);
      expect(await cluster.condition('Ready')).to.include({ status: 'True', reason: 'SomeWritesBlocked' });
      expect((await cluster.condition('ShardLimitNear')).message).to.include('has reached its limit');
    });
  });

  it('keeps its findings and sizes when the observer is replaced or killed, and silences a check', async () => {
    const [before, pods] = [await findings(pair), await podUids(pair)];
    const shown = await findings(lone);
    const observerOf = async (cluster: Cluster) =>
      (await cluster.status()).record.jobs.findLast(({ operation }) => operation === 'observe')?.name;
    const sizesOf = async (cluster: Cluster, job: string) =>
      JSON.parse((await cluster.get('configmaps', job)).data.handover).sizes;
    await onBoth(async (cluster) => {
      const first = await observerOf(cluster);
      const sizes = await sizesOf(cluster, first);
      expect(sizes[0].pools).to.have.keys('nodes');
      if (cluster === pair) await cluster.patch({ worker: { labels: { round: 'second' } } });
      else for (const pod of await cluster.workerPods('observe')) await killContainers(pod);
      await eventually('another observer', async () => ((await observerOf(cluster)) ?? first) !== first, SOON);
      const next = await observerOf(cluster);
      await eventually('its report', async () => (await cluster.get('configmaps', next)).data.observation, SOON);
      await cluster.ready();
      await sleep(4000);
      expect((await sizesOf(cluster, next))[0]).to.eql(sizes[0]);
    });
    const lasting = (all) => all.map(({ type, message, lastTransitionTime }) => [type, message, lastTransitionTime]);
    expect(lasting(await findings(pair))).to.eql(lasting(before));
    expect(lasting(await findings(lone))).to.eql(lasting(shown));

    const refusal = await pair.patch({ checks: { silenced: ['WritesBlock'] } }).catch(({ message }) => message);
    expect(refusal).to.match(/Unsupported value: "WritesBlock"/);
    await pair.patch({ checks: { silenced: ['WritesBlocked', 'ShardLimitNear'] } });
    await pair.ready();
    expect(await types(pair)).to.eql(['AllocationDisabled']);
    expect((await pair.condition('Ready')).reason).to.equal('Running');
    await pair.patch({ checks: { silenced: null } });
    await pair.reports(/^WritesBlocked/, SOON);
    expect(await podUids(pair)).to.eql(pods);
  });

  it('is not Ready while the whole cluster is read-only, and clears each finding with its cause', () =>
    onBoth(async (cluster) => {
      await cluster.call('PUT', '/orders/_settings', { 'index.blocks.write': null });
      await set(cluster, { 'cluster.max_shards_per_node': null, 'cluster.routing.allocation.enable': null });
      await set(cluster, { 'cluster.blocks.read_only': true });
      try {
        await cluster.reports(/^Ready WritesBlocked: The cluster refuses every write/, SOON);
        expect(await cluster.status()).to.include({ phase: 'Degraded' });
        for (const type of ['Ready', 'Stalled']) expect(await cluster.condition(type)).to.include({ status: 'False' });
      } finally {
        await set(cluster, { 'cluster.blocks.read_only': null });
      }
      await showsNone(cluster);
    }));

  it('says that indices are read-only past the flood stage (F52)', () =>
    onBoth(async (cluster) => {
      await set(cluster, watermarks('900tb', '900tb', '900tb'));
      try {
        await cluster.reports(/^DiskPressure .*search-nodes-0.* has reached the flood stage, so its indices are/, SOON);
        await cluster.reports(/^Ready WritesBlocked: .*a disk has reached the flood stage/, SOON);
        expect((await cluster.request('POST', '/orders/_doc', {})).status).to.equal(429);
      } finally {
        await set(cluster, watermarks(null, null, null));
      }
      await showsNone(cluster);
    }));
});

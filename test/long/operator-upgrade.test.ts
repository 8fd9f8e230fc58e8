import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { omit, pick, sortBy, uniq } from 'es-toolkit';
import { labels } from '../../shared/names.ts';
import { askSnapshot, fsRepository, snapshotsIn } from '../harness/backups.ts';
import { sampling } from '../harness/drain-watch.ts';
import { AS_CLERK, definedKinds, givenDemo, KEYSTORE, keystoreSecret } from '../harness/every-kind.ts';
import { makeEveryKind, POLICIES, SYNCED } from '../harness/every-kind.ts';
import { applyCluster, cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { objectsIn } from '../harness/objects.ts';
import { operate } from '../harness/operations.ts';
import { controllerPods, installOperator } from '../harness/operator.ts';
import { installRelease, RELEASED } from '../harness/release.ts';
import { electedManager, labelsOf, podUids, relabel } from '../harness/restart-watch.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';

const PLUGIN_INDEX = '.plugins-ml-config';
const READER = { name: 'reader', password: 'Looks-0nly-7391!' };
const REQUESTS = ['opensearchoperations', 'opensearchsnapshots', 'opensearchrestores'];

/** The REST handlers through which the operator writes declared objects and carries out requests. */
const WRITES = [
  'put_composable_index_template_action',
  'put_component_template_action',
  'ingest_put_pipeline_action',
  'create_index_action',
  'create_data_stream_action',
  'create_snapshot_action',
  'restore_snapshot_action',
  'force_merge_action',
];
/** The release may not have called these since the node started. */
const OTHER_WRITES = [
  'put_repository_action',
  'cluster_update_settings_action',
  'update_settings_action',
  'put_mapping_action',
  'indices_aliases_action',
];

const imageOf = (pod) => pod.spec.containers[0].image;
const older = async (cluster) => (await cluster.status()).nodesWithOlderTemplate;
const answering = (cluster) => eventually('the client Service', () => cluster.call('GET', '/'));
const revisions = (syncs) => syncs.map(({ revision }) => revision);
const configMapsOf = (cluster) => cluster.list('configmaps', '');

describe('an upgrade of the operator from its release', () => {
  cleanUpClusters();
  /** `demo` has a resource of every kind. The others are in mid-drain, in mid-restart, and without a started pod. */
  let demo, draining, rolling, pending;
  let slowSnapshot, snapshotAfterUpgrade, restartOrder, stopWatchingRestarts, rolledOut;
  const witnesses = [];
  /** What was true under the release, just before the upgrade. */
  const released = {};

  async function asAdminCertificate(method, path, body?) {
    const [cert, key] = await Promise.all(['tls.crt', 'tls.key'].map((file) => demo.secret('demo-admin-cert', file)));
    return demo.call(method, path, body, { auth: null, clientCertificate: { cert, key } });
  }

  async function documentsForReader(index) {
    const auth = `${READER.name}:${READER.password}`;
    const { status, body } = await demo.request('GET', `/${index}/_search`, undefined, { auth });
    expect(status, JSON.stringify(body)).to.be.oneOf([200, 403]);
    return body.hits?.hits.length ?? 0;
  }

  /** The node counts the calls of each handler, even those that change nothing. */
  async function writeCounts() {
    const [{ rest_actions }] = Object.values((await demo.call('GET', '/_nodes/usage/rest_actions')).nodes);
    expect(rest_actions).to.include.keys(WRITES);
    return pick(rest_actions, [...WRITES, ...OTHER_WRITES]);
  }

  /** Every write to a document raises its version, even if the content is the same. */
  async function securityVersions() {
    const ids = ['internalusers', 'roles', 'rolesmapping', 'actiongroups', 'tenants', 'config'];
    const { docs } = await asAdminCertificate('POST', '/.opendistro_security/_mget', { ids });
    for (const { _id, _version } of docs) expect(_version, _id).to.be.a('number');
    return docs.map(({ _id, _version }) => [_id, _version]);
  }

  const syncs = async (manifests) => (await objectsIn(demo).read(manifests)).map(({ status }) => status.sync);

  const finishedRequests = async () =>
    (await Promise.all(REQUESTS.map((plural) => demo.list(plural, ''))))
      .flat()
      .filter(({ metadata }) => metadata.name !== 'slow')
      .map(({ kind, metadata, status }) => ({ kind, name: metadata.name, status }));

  async function newJobsOfDemo() {
    const known = released.jobs.map(({ metadata }) => metadata.uid);
    return (await demo.jobs()).filter(({ metadata }) => !known.includes(metadata.uid));
  }

  async function fingerprintOf(cluster) {
    const { data } = (await configMapsOf(cluster)).find(({ data }) => data?.['revision.json']);
    const fingerprint = JSON.parse(data['revision.json']).asked.followed['Secret/keystore'];
    expect(fingerprint).to.have.length(32);
    return fingerprint;
  }

  const allPodUids = async () =>
    Object.assign({}, ...(await Promise.all([demo, draining, rolling].map((cluster) => podUids(cluster)))));

  /** A finalizer keeps a deleted pod's name taken, so its node stays down. */
  const setFinalizers = (node, finalizers) =>
    rolling.kubectl(['patch', 'pod', node, '--type=merge', '-p', JSON.stringify({ metadata: { finalizers } })]);

  async function prepareDemo() {
    demo = await givenDemo(fsRepository('slow', { max_snapshot_bytes_per_sec: '3kb' }));
    await operate(demo, 'early-restart', { type: 'Restart' });
    await demo.ready();
    await makeEveryKind(demo);

    const user = { password: READER.password, opendistro_security_roles: ['readall'] };
    await demo.call('PUT', `/_plugins/_security/api/internalusers/${READER.name}`, user);
    await demo.createIndex(PLUGIN_INDEX, { number_of_replicas: 0 });
    await demo.addDocuments(PLUGIN_INDEX, 1);

    const mappings = { properties: { scan: { type: 'binary' } } };
    await demo.call('PUT', '/scans', { settings: { number_of_replicas: 0 }, mappings });
    const scan = () => `{"index":{}}\n{"scan":"${randomBytes(3000).toString('base64')}"}\n`;
    await demo.call('POST', '/scans/_bulk?refresh=true', Array.from({ length: 80 }, scan).join(''));
  }

  /** All shards but one have left the node, and that one is pinned to it. */
  async function holdInMidDrain() {
    draining = await givenCluster({
      name: 'draining',
      secure: false,
      pools: [pool('nodes', 2)],
      objects: [keystoreSecret()],
      spec: { general: { keystore: KEYSTORE } },
    });
    await answering(draining);
    await draining.createIndex('pinned', {
      number_of_replicas: 0,
      'routing.allocation.require._name': 'draining-nodes-1',
    });
    await draining.addDocuments('pinned', 50);
    witnesses.push(await draining.startWitness({ replicas: 0 }));
    await draining.resize('nodes', 1);
    await draining.reports(/^Stalled NodeEmpty.*"pinned" cannot move/);
  }

  /** The first node has restarted, the second is down, and the third has yet to go. */
  async function holdInMidRestart() {
    rolling = await givenCluster({ name: 'rolling', secure: false, pools: [pool('nodes', 3)] });
    await answering(rolling);
    const elected = await electedManager(rolling);
    restartOrder = sortBy((await rolling.members()).reverse(), [(node) => Number(node === elected)]);
    await setFinalizers(restartOrder[1], ['example.com/hold']);
    rolling.onDestroy(() => setFinalizers(restartOrder[1], null).catch(() => {}));
    witnesses.push(await rolling.startWitness());
    const first = await podUids(rolling);
    const stop = sampling(rolling, () => podUids(rolling));
    stopWatchingRestarts = async () => [first, ...(await stop()), await podUids(rolling)];
    await relabel(rolling, 'second');
    const others = [restartOrder[0], restartOrder[2]].sort().join();
    const isHeld = async () =>
      (await rolling.get('pods', restartOrder[1])).metadata.deletionTimestamp &&
      (await rolling.members()).join() === others;
    await rolling.until('the second node to be down', isHeld, { seconds: 300 });
    expect(await podUids(rolling)).to.include(pick(first, restartOrder.slice(1)));
  }

  async function expectBothHeld() {
    expect(await draining.leftovers()).to.eql(['cluster.routing.allocation.exclude._name=draining-nodes-1']);
    expect(await rolling.leftovers()).to.eql(['cluster.routing.allocation.enable=primaries']);
  }

  before('the release, at work', async function () {
    needsSandbox(this);
    await installRelease();
    const nowhere = pool('nodes', 1, undefined, { nodeSelector: { 'example.com/rack': 'none' } });
    pending = await applyCluster({ name: 'pending', pools: [nowhere] });
    await Promise.all([prepareDemo(), holdInMidDrain(), holdInMidRestart()]);
    slowSnapshot = await askSnapshot(demo, 'slow', { repository: 'slow', indices: ['scans'] });
    Object.assign(released, {
      snapshot: await eventually('the snapshot to begin', async () => (await snapshotsIn(demo, 'slow'))[0]),
      kinds: uniq(JSON.parse(await demo.kubectl(['get', 'opensearch', '-o', 'json'])).items.map(({ kind }) => kind)),
      pods: await allPodUids(),
      pendingPod: (await pending.pods())[0],
      pendingConfigMaps: await configMapsOf(pending),
      jobs: await demo.jobs(),
      requests: await finishedRequests(),
      syncs: await syncs(SYNCED),
      policies: await syncs(POLICIES),
      writeCounts: await writeCounts(),
      securityVersions: await securityVersions(),
      fingerprints: [await fingerprintOf(demo), await fingerprintOf(draining)],
      documentsForReader: await documentsForReader(PLUGIN_INDEX),
    });
    await expectBothHeld();
    for (const pod of await controllerPods()) expect(imageOf(pod)).to.include(RELEASED);
  });

  before('the upgrade', async () => {
    await installOperator();
    const isNew = (pod) => !imageOf(pod).endsWith(RELEASED);
    await eventually("the release's controllers to go", async () => (await controllerPods()).every(isNew));
    for (const cluster of [demo, draining, rolling]) {
      await cluster.until("the new operator's Jobs to take over", async () => {
        const running = (await cluster.workerPods()).filter(({ status }) => status.phase === 'Running');
        return running.length > 0 && running.every(isNew);
      });
    }
    snapshotAfterUpgrade = (await snapshotsIn(demo, 'slow'))[0];
  });

  it('began with a resource of every kind', () => {
    expect(released.kinds).to.have.members(definedKinds());
  });

  it('restarts no node, and keeps the settings that the disruptions in flight need', async () => {
    await throughout(15, async () => {
      expect(await allPodUids()).to.eql(released.pods);
      await expectBothHeld();
    });
  });

  it('finishes the drain, and takes the exclusion back', async () => {
    await draining.call('PUT', '/pinned/_settings', { 'routing.allocation.require._name': null });
    await draining.ready();
    expect(await podUids(draining)).to.eql(pick(released.pods, ['draining-nodes-0']));
    expect(await draining.leftovers()).to.eql([]);
    expect(await draining.count('pinned')).to.equal(50);
  });

  it('finishes the rollout with one restart of each node, and allows replicas to be allocated again', async () => {
    await setFinalizers(restartOrder[1], null);
    await rolling.ready();
    const samples = await stopWatchingRestarts();
    for (const node of restartOrder) expect(uniq(samples.flatMap((uids) => uids[node] ?? [])), node).to.have.length(2);
    expect(await labelsOf(rolling)).to.eql(['second', 'second', 'second']);
    expect(await rolling.leftovers()).to.eql([]);
    rolledOut = await podUids(rolling);
  });

  it('has lost no acknowledged write', async () => {
    for (const witness of witnesses) {
      expect(await witness.stop()).to.include({ lostWrites: 0, wentRed: false });
    }
  });

  it('finishes the snapshot that was being taken, and takes no other', async () => {
    expect(snapshotAfterUpgrade.state, 'its state after the upgrade').to.equal('IN_PROGRESS');
    const status = await slowSnapshot.ended();
    expect(status.phase, status.message).to.equal('Complete');
    const stored = (await snapshotsIn(demo, 'slow')).map(({ uuid, state }) => [uuid, state]);
    expect(stored).to.eql([[released.snapshot.uuid, 'SUCCESS']]);
  });

  it('runs no request again', async () => {
    expect(await finishedRequests()).to.eql(released.requests);
    const started = (await newJobsOfDemo()).map(({ metadata }) => metadata.labels[labels.operation]);
    expect(started.filter((operation) => !['observe', 'objects'].includes(operation))).to.eql(['snapshot']);
    expect(await writeCounts()).to.eql(released.writeCounts);
    expect(await podUids(demo)).to.eql(pick(released.pods, ['demo-nodes-0']));
  });

  it('rewrites no declared object', async () => {
    expect(await writeCounts()).to.eql(released.writeCounts);
    expect(await securityVersions()).to.eql(released.securityVersions);
    // An index gains its creation date, from the observer.
    expect((await syncs(SYNCED)).map((sync) => omit(sync, ['createdAt']))).to.eql(released.syncs);
    expect(revisions(await syncs(POLICIES))).to.eql(revisions(released.policies));
    // The policies are tried again from time to time, and no Job may have dealt with anything else.
    for (const { metadata } of await newJobsOfDemo()) {
      const { result } = (await demo.get('configmaps', metadata.name)).data;
      if (metadata.labels[labels.operation] !== 'objects' || !result) continue;
      const { outcomes = [] } = JSON.parse(result).output ?? {};
      expect(revisions(released.policies)).to.include.members(revisions(outcomes));
    }
  });

  it("lists the nodes that have the release's template, and their clusters stay Ready", async () => {
    for (const cluster of [demo, draining]) {
      await cluster.ready();
      expect(await older(cluster)).to.eql([`${cluster.name}-nodes-0`]);
    }
  });

  it("has given today's template to the node of the rollout that had yet to go, and restarts no other for it", async () => {
    expect(await older(rolling)).to.include(restartOrder[0]);
    expect(await older(rolling)).not.to.include(restartOrder[2]);
    expect(await podUids(rolling)).to.eql(rolledOut);
    expect((await rolling.condition('Ready')).status).to.equal('True');
  });

  it("replaces a pod that never started by one with today's template", async () => {
    function protectsSystemIndices(pod, configMaps) {
      const mounted = pod.spec.volumes.map(({ configMap }) => configMap?.name);
      const { data } = configMaps.find(
        ({ metadata, data }) => mounted.includes(metadata.name) && data['opensearch.yml'],
      );
      return data['opensearch.yml'].includes('plugins.security.system_indices.enabled');
    }
    const { pendingPod, pendingConfigMaps } = released;
    expect(pendingPod.status.phase).to.equal('Pending');
    expect(protectsSystemIndices(pendingPod, pendingConfigMaps)).to.equal(false);
    const isNew = ({ metadata }) => metadata.uid !== pendingPod.metadata.uid;
    const pod = await pending.until('a new pod', async () => (await pending.pods()).find(isNew), { seconds: 20 });
    expect(protectsSystemIndices(pod, await configMapsOf(pending))).to.equal(true);
    expect(await older(pending)).to.equal(undefined);
  });

  it("leaves the release's fingerprint of a keystore Secret in no ConfigMap", async () => {
    for (const [position, cluster] of [demo, draining].entries()) {
      const holders = (await configMapsOf(cluster)).filter((one) =>
        JSON.stringify(one).includes(released.fingerprints[position]),
      );
      expect(holders.map(({ metadata }) => metadata.name)).to.eql([]);
      expect(released.pods).to.include(await podUids(cluster));
    }
  });

  it('still restarts a node of the release when its keystore Secret changes', async () => {
    const before = pick(released.pods, ['draining-nodes-0']);
    expect(await podUids(draining)).to.eql(before);
    await draining.apply(keystoreSecret('second'));
    await draining.until('a new pod', async () =>
      (await draining.pods()).some(({ metadata }) => metadata.uid !== before[metadata.name]),
    );
    await draining.ready();
    await eventually('every document', async () => (await draining.count('pinned')) === 50);
    expect(await older(draining)).to.equal(undefined);
  });

  it("lets a user with readall read a plugin's index until the node restarts (F80)", async () => {
    expect(released.documentsForReader, 'under the release').to.equal(1);
    expect(await documentsForReader(PLUGIN_INDEX), 'after the upgrade').to.equal(1);
  });

  describe('after a Restart', () => {
    before(async () => {
      await operate(demo, 'restart', { type: 'Restart' });
      await demo.ready();
      await eventually('the documents', async () => (await demo.count('orders')) === 50);
    });

    it("keeps the plugin's index from that user (F80), and lists the node no more", async () => {
      expect(await documentsForReader('orders')).to.be.above(0);
      expect(await documentsForReader(PLUGIN_INDEX)).to.equal(0);
      expect(await documentsForReader('.plugins-*')).to.equal(0);
      expect(await older(demo)).to.equal(undefined);
    });

    it('has all its data, and its declared objects are still synced', async () => {
      expect((await asAdminCertificate('GET', `/${PLUGIN_INDEX}/_count`)).count).to.equal(1);
      expect([await demo.count('old-orders'), await demo.count('scans')]).to.eql([50, 80]);
      expect((await demo.call('GET', '/orders/_search', undefined, AS_CLERK)).hits.total.value).to.equal(50);
      await objectsIn(demo).reach('Synced', SYNCED);
      expect(revisions(await syncs(SYNCED))).to.eql(revisions(released.syncs));
    });
  });
});

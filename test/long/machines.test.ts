import { expect } from 'chai';
import { omit } from 'es-toolkit';
import { evictable, tryEviction } from '../harness/evictions.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { kubectl } from '../harness/kubernetes.ts';
import { outline, plugin } from '../harness/plugin.ts';
import { allowance, green, podUids } from '../harness/restart-watch.ts';
import { killNode, needsSandbox, reviveNode } from '../harness/sandbox-powers.ts';
import { NO_FAILED_SEARCH, startSearchLoad } from '../harness/search-load.ts';
import { eventually, throughout } from '../harness/wait.ts';

const MACHINES = ['node-1', 'node-2', 'node-3'];
const KARPENTER = 'karpenter.sh/disrupted:NoSchedule';

const machineOf = async (cluster, node: string) => (await cluster.get('pods', node))?.spec.nodeName;

const expectNoRestart = (cluster, before) =>
  throughout(5, async () => {
    expect((await cluster.status()).record.disruption).to.equal(undefined);
    expect(await podUids(cluster)).to.eql(before);
  });

describe('a cordon, in a cluster whose volumes outlive their machines', () => {
  cleanUpClusters({ story: true });
  const NODE = 'search-data-0';
  let cluster, before, home;

  it('restarts nothing, and leaves the pod to its eviction', async function () {
    needsSandbox(this);
    const probes = { readiness: { command: ['test', '!', '-e', '/tmp/unready'], periodSeconds: 1 } };
    const first = { nodeSelector: { 'kubernetes.io/hostname': 'node-1' }, probes };
    const others = { key: 'kubernetes.io/hostname', operator: 'NotIn', values: ['node-1'] };
    const required = { nodeSelectorTerms: [{ matchExpressions: [others] }] };
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } };
    const pools = [pool('main', 1, undefined, first), pool('data', 1, ['data'], { affinity })];
    cluster = await givenCluster({ secure: false, pools });
    cluster.onDestroy(() => kubectl(['uncordon', ...MACHINES]));
    await eventually('the client Service', () => cluster.call('GET', '/'));
    await evictable(cluster, NODE);
    [before, home] = [await podUids(cluster), await machineOf(cluster, NODE)];
    await kubectl(['cordon', home]);
    await expectNoRestart(cluster, before);
    await evictable(cluster, NODE);
  });

  it('moves the node at once if the cluster opts in, restarts no other, and fails no search', async () => {
    const load = await startSearchLoad(cluster, { clients: 2, pauseMs: 20 });
    await cluster.patch({ updateStrategy: { restartOnCordon: true } });
    await cluster.reports(new RegExp(`Moving ${NODE} off Kubernetes node ${home}, which is cordoned`));
    await eventually('another machine', async () => ![home, undefined].includes(await machineOf(cluster, NODE)));
    await cluster.ready();
    expect(await load.stop()).to.include(NO_FAILED_SEARCH);
    expect(omit(await podUids(cluster), [NODE])).to.eql(omit(before, [NODE]));
    await kubectl(['uncordon', home]);
  });

  it('leaves a pod that could be scheduled nowhere else, and status says why', async () => {
    before = await podUids(cluster);
    await kubectl(['cordon', 'node-1']);
    const { message } = await cluster.reports(/^MoveBlocked/);
    expect(message).to.equal(
      'search-main-0 stays with Kubernetes node node-1, which is cordoned. No other Kubernetes node can take its pod: 1 marked for removal, 2 ruled out by its nodeSelector or node affinity.',
    );
    await expectNoRestart(cluster, before);
    expect((await cluster.condition('Ready')).status).to.equal('True');
    await kubectl(['uncordon', 'node-1']);
    await cluster.stopsReporting(/^MoveBlocked/);
  });

  it('lets a pod that is not ready be evicted, although it has closed the budget (P18)', async () => {
    await evictable(cluster, NODE);
    await cluster.kubectl(['exec', 'search-main-0', '--', 'touch', '/tmp/unready']);
    await eventually('the budget to close', async () => (await allowance(cluster)) === 0);
    await evictable(cluster, 'search-main-0');
    expect(await tryEviction(cluster, NODE)).to.include('disruption budget');
  });
});

describe('a node whose volume is pinned to its machine (P5)', () => {
  cleanUpClusters({ story: true });
  const [NODE, TEMPORARY] = ['search-local-0', 'search-local-1'];
  let cluster, before, home;
  const claimUid = async () => (await cluster.get('persistentvolumeclaims', `data-${NODE}`))?.metadata.uid;
  const untaint = () => kubectl(['taint', 'node', home, `${KARPENTER}-`]).catch(() => {});

  async function expectBackAtSize() {
    await eventually('the temporary node to go', async () => !(await cluster.status()).record.temporaryNodes, {
      seconds: 180,
    });
    await cluster.ready();
    expect(await cluster.members()).to.eql([NODE, 'search-main-0']);
    expect(await cluster.list('persistentvolumeclaims')).to.have.length(2);
    expect(await cluster.leftovers()).to.eql([]);
    expect([await cluster.count('replicated'), await cluster.count('single')]).to.eql([100, 100]);
  }

  it('stays on a cordoned machine while its pool has not opted in, and plan shows what opting in does', async function () {
    needsSandbox(this);
    // The sandbox's kube-proxy needs the Node node-1, so the machine that is deleted must be another.
    const others = { key: 'kubernetes.io/hostname', operator: 'NotIn', values: ['node-1'] };
    const required = { nodeSelectorTerms: [{ matchExpressions: [others] }] };
    const local = {
      persistence: { pvc: { storageClass: 'node-pinned' } },
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } },
    };
    const main = { nodeSelector: { 'kubernetes.io/hostname': 'node-1' } };
    const pools = [pool('main', 1, undefined, main), pool('local', 1, ['data'], local)];
    cluster = await givenCluster({ secure: false, pools });
    cluster.onDestroy(() => kubectl(['uncordon', ...MACHINES]));
    await eventually('the client Service', () => cluster.call('GET', '/'));
    await cluster.createIndex('replicated', { number_of_replicas: 1 });
    await cluster.createIndex('single', {
      number_of_replicas: 0,
      'routing.allocation.require._name': 'search-local-*',
    });
    for (const index of ['replicated', 'single']) await cluster.addDocuments(index, 100);
    await cluster.reports(/^EvictionBlocked .*set persistence.replaceLocalVolumes in pool local.*Karpenter/);

    [before, home] = [await podUids(cluster), await machineOf(cluster, NODE)];
    await kubectl(['cordon', home]);
    await cluster.reports(/^MoveBlocked .*search-local-0 stays .* Its volume is on that machine/);
    await expectNoRestart(cluster, before);

    const input = structuredClone(cluster.manifest);
    input.spec.nodePools[1].persistence.replaceLocalVolumes = true;
    const { stdout, stderr } = await plugin(['plan', '-n', cluster.namespace, '-f', '-', '-o', 'json'], { input });
    const steps = outline(JSON.parse(stdout).clusters[0]).filter((step) => !step.startsWith('Run'));
    expect(steps, stdout + stderr).to.eql([`Add ${TEMPORARY}`, `Replace ${NODE}`, `Remove ${TEMPORARY}`]);
  });

  it('is not moved after all if the machine is uncordoned in mid-drain', async () => {
    await cluster.call('PUT', '/single/_settings', { 'routing.allocation.require._name': NODE });
    await cluster.editPool('local', (local) => (local.persistence.replaceLocalVolumes = true));
    await cluster.reports(/^Stalled NodeEmpty: Moving search-local-0 .* search-local-1 as a temporary node/, {
      seconds: 180,
    });
    expect((await cluster.leftovers()).join()).to.include(NODE);
    await kubectl(['uncordon', home]);
    await expectBackAtSize();
    expect(await podUids(cluster)).to.eql(before);
  });

  it("is drained onto a temporary node and replaced for Karpenter's taint", async () => {
    await cluster.call('PUT', '/single/_settings', { 'routing.allocation.require._name': 'search-local-*' });
    const claim = await claimUid();
    cluster.onDestroy(untaint);
    await kubectl(['taint', 'node', home, KARPENTER]);
    await cluster.reports(/which has the taint karpenter.sh\/disrupted, with search-local-1 as a temporary node/);
    await expectBackAtSize();
    expect(await machineOf(cluster, NODE)).not.to.equal(home);
    expect(await claimUid()).not.to.equal(claim);
    await untaint();
  });

  it('keeps its claim when the machine is gone for good, until every shard lives elsewhere', async () => {
    await green(cluster);
    const [claim, lost] = [await claimUid(), await machineOf(cluster, NODE)];
    cluster.onDestroy(() => reviveNode(lost));
    await killNode(lost);
    await kubectl(['delete', 'node', lost]);
    // Kubernetes would do this itself after a minute.
    await kubectl(['delete', 'pods', '-A', `--field-selector=spec.nodeName=${lost}`, '--force', '--grace-period=0']);
    await cluster.reports(/which has been deleted.* index "single" has a shard with no live copy/, { seconds: 180 });
    await throughout(5, async () => expect(await claimUid()).to.equal(claim));

    await cluster.call('DELETE', '/single');
    await eventually('a new claim', async () => ![claim, undefined].includes(await claimUid()));
    await cluster.ready({ patient: true });
    await green(cluster);
    expect((await cluster.shards('replicated')).map(({ node }) => node).sort()).to.eql([NODE, 'search-main-0']);
    expect(await cluster.count('replicated')).to.equal(100);
    expect(await cluster.leftovers()).to.eql([]);
  });
});

import { expect } from 'chai';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { kubectl } from '../harness/kubernetes.ts';
import { expectNoRestart, machineOf, ON_FIRST_MACHINE, ON_OTHER_MACHINES, uncordonAll } from '../harness/machines.ts';
import { outline, plugin } from '../harness/plugin.ts';
import { green, podUids } from '../harness/restart-watch.ts';
import { killNode, needsSandbox, reviveNode } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';

const KARPENTER = 'karpenter.sh/disrupted:NoSchedule';

describe('a node whose volume is pinned to its machine (P5)', () => {
  cleanUpClusters({ story: true });
  const [NODE, TEMPORARY] = ['search-local-0', 'search-local-1'];
  let cluster, before, home, planned;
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

  it('stays on a cordoned machine while its pool has not opted in', async function () {
    needsSandbox(this);
    const local = {
      persistence: { pvc: { storageClass: 'node-pinned' } },
      ...ON_OTHER_MACHINES,
    };
    const pools = [pool('main', 1, undefined, ON_FIRST_MACHINE), pool('local', 1, ['data'], local)];
    cluster = await givenCluster({ secure: false, pools });
    cluster.onDestroy(uncordonAll);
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
    planned = await plugin(['plan', '-n', cluster.namespace, '-f', '-', '-o', 'json'], { input });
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

  it('had the move shown by a plan of the opt-in', () => {
    const { stdout, stderr } = planned;
    const steps = outline(JSON.parse(stdout).clusters[0]).filter((step) => !step.startsWith('Run'));
    expect(steps, stdout + stderr).to.eql([`Add ${TEMPORARY}`, `Replace ${NODE}`, `Remove ${TEMPORARY}`]);
  });
});

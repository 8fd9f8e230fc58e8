import { expect } from 'chai';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { kubectl } from '../harness/kubernetes.ts';
import { allowance, green } from '../harness/restart-watch.ts';
import { killNode, needsSandbox, reviveNode } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';

const ZONES = ['zone-1', 'zone-2', 'zone-3'];
const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';

describe('a cluster in three zones that loses things', () => {
  cleanUpClusters({ story: true });
  let cluster, uuid;

  async function loseVolumes(...nodes) {
    await cluster.kubectl(['delete', 'pods', ...nodes, '--grace-period=1', '--wait=false']);
    await cluster.kubectl(['delete', 'persistentvolumeclaims', ...nodes.map((node) => `data-${node}`), '--wait=false']);
  }
  async function expectTheSameCluster() {
    await cluster.ready({ patient: true });
    await green(cluster);
    expect(await cluster.uuid()).to.equal(uuid);
    expect(await cluster.count('orders')).to.equal(200);
  }

  before(async function () {
    needsSandbox(this);
    cluster = await givenCluster({
      secure: false,
      pools: [pool('nodes', 3)],
      spec: { zoneAwareness: { forcedZones: ZONES } },
    });
    uuid = await eventually('the client Service', cluster.uuid);
    await cluster.createIndex('orders', { number_of_shards: 3, number_of_replicas: 2 });
    await cluster.addDocuments('orders', 200);
  });

  it('spreads its nodes over the zones, and tells OpenSearch of each', async () => {
    const { nodes } = await cluster.call('GET', '/_nodes/settings?flat_settings');
    expect(Object.values(nodes).map(({ attributes }) => attributes.zone)).to.have.members(ZONES);
    expect(Object.values(nodes)[0].settings).to.deep.include({
      'cluster.routing.allocation.awareness.attributes': 'zone',
      'cluster.routing.allocation.awareness.force.zone.values': ZONES,
    });
  });

  it('rebuilds a node whose volume is lost', async () => {
    const claim = async () => (await cluster.get('persistentvolumeclaims', 'data-search-nodes-1'))?.metadata.uid;
    const before = await claim();
    await loseVolumes('search-nodes-1');
    await eventually('a new claim', async () => ![before, undefined].includes(await claim()), { seconds: 120 });
    await expectTheSameCluster();
  });

  it('replaces a claim that Kubernetes reports as Lost', async () => {
    const claim = () => cluster.get('persistentvolumeclaims', 'data-search-nodes-2');
    const { metadata, spec } = await claim();
    await kubectl(['delete', 'persistentvolume', spec.volumeName, '--wait=false']);
    await kubectl([
      'patch',
      'persistentvolume',
      spec.volumeName,
      '--type=merge',
      '-p',
      '{"metadata":{"finalizers":null}}',
    ]);
    await eventually('the claim to be Lost', async () => (await claim()).status.phase === 'Lost');
    await cluster.kubectl(['delete', 'pod', 'search-nodes-2', '--grace-period=1', '--wait=false']);
    await eventually('a new claim', async () => ![metadata.uid, undefined].includes((await claim())?.metadata.uid), {
      seconds: 120,
    });
    await expectTheSameCluster();
  });

  it('serves on without a zone whose Kubernetes node is dead, closes its budget, and says how the pod can move', async () => {
    const witness = await cluster.startWitness();
    const revive = async () => {
      await reviveNode('node-3');
      await kubectl(['taint', 'node', 'node-3', `${OUT_OF_SERVICE}-`]).catch(() => {});
    };
    cluster.onDestroy(revive);
    await killNode('node-3');
    await cluster.reports(/^Stalled KubernetesNodeLost.*node-3.*out-of-service/, { seconds: 180 });
    expect(await allowance(cluster)).to.equal(0);
    await witness.wrote(witness.ids().length + 5);

    await kubectl(['taint', 'node', 'node-3', `${OUT_OF_SERVICE}=dead:NoExecute`]);
    await cluster.ready({ patient: true });
    expect((await cluster.status()).health, 'forced awareness leaves the lost zone its replicas').to.equal('yellow');
    expect(await witness.stop()).to.include({ lostWrites: 0 });
    expect(await cluster.count('orders')).to.equal(200);
    await revive();
  });

  it('reports lost quorum with the way out, forms no new cluster, and keeps what is left', async () => {
    const survivor = async () => (await cluster.get('persistentvolumeclaims', 'data-search-nodes-0')).metadata.uid;
    const before = await survivor();
    await cluster.patch({ hibernate: true });
    await cluster.until('hibernation', ({ status }) => status.phase === 'Hibernated');
    await cluster.kubectl(['delete', 'persistentvolumeclaims', 'data-search-nodes-1', 'data-search-nodes-2']);
    await cluster.patch({ hibernate: false });

    await cluster.until('three running nodes', ({ status }) => status.readyNodes === '3/3', { seconds: 240 });
    await cluster.reports(/QuorumLost.*restore a snapshot/);
    await throughout(20, async () => {
      expect([uuid, '_na_']).to.include(await cluster.uuid());
      expect(await cluster.status()).to.include({ health: 'unknown', clusterUUID: uuid });
    });
    expect(await survivor()).to.equal(before);
  });
});

import { expect } from 'chai';
import { uniq } from 'es-toolkit';
import { isReady } from '../harness/cluster-waits.ts';
import type { Cluster } from '../harness/cluster.ts';
import { applyCluster, cleanUpClusters, pool } from '../harness/given.ts';
import { conditionOf, namedContext } from '../harness/kubernetes.ts';
import { requestOperation } from '../harness/operations.ts';
import { plugin } from '../harness/plugin.ts';
import { eventually } from '../harness/wait.ts';

const [MAIN, FRONT] = ['search-main-0', 'search-front-0'];
const SHARDS = 150;

const flagOf = (container: string) => `/dev/shm/unready-${container}`;
const checkOf = (name: string) => ['sh', '-c', `if [ -e ${flagOf(name)} ]; then echo the flag is set; exit 1; fi`];
const QUICK = { periodSeconds: 1, failureThreshold: 1 };

// The kubelet sends 25 Events of a pod at once and then one in five minutes, so the startup probe must leave some.
const probes = { startup: { periodSeconds: 3 }, readiness: { command: checkOf('opensearch'), ...QUICK } };

const sidecar = {
  name: 'shipper',
  image: 'busybox:latest',
  imagePullPolicy: 'Never',
  command: ['sh', '-c', 'trap exit TERM; sleep 9999 & wait'],
  readinessProbe: { exec: { command: checkOf('shipper') }, ...QUICK },
};

describe('what the status says while nodes start, restart or are not ready', () => {
  cleanUpClusters();
  let cluster: Cluster;

  /** Every status that is seen until `isOver` holds. */
  async function statusesUntil(isOver: (resource) => unknown) {
    const seen = [];
    async function look() {
      const resource = await cluster.resource();
      const { reason, message } = conditionOf(resource, 'Ready');
      seen.push({ ...resource.status, reason, message, stalled: conditionOf(resource, 'Stalled').status === 'True' });
      return isOver(resource);
    }
    await eventually('the end of the change', look, { seconds: 150, everyMs: 200 });
    return seen;
  }
  const all = (statuses, field: string) => uniq(statuses.map((status) => status[field]));

  before(async () => {
    const main = pool('main', 1, undefined, { probes });
    const front = pool('front', 1, [], { probes, sidecarContainers: [sidecar] });
    cluster = await applyCluster({ secure: false, pools: [main, front] });
    expect(all(await statusesUntil(isReady), 'phase')).not.to.include('Degraded');
    await eventually('the client Service', () => cluster.members());
  });

  it('names the container that is not ready, and quotes its probe (F95, F45)', async () => {
    const onFlag = (pod, name, ...words) => cluster.kubectl(['exec', pod, '-c', name, '--', ...words, flagOf(name)]);
    try {
      await Promise.all([onFlag(MAIN, 'opensearch', 'touch'), onFlag(FRONT, 'shipper', 'touch')]);
      const cause = (name) => new RegExp(`^Ready NodeNotReady: .*container ${name} is not ready: .*the flag is set`);
      await cluster.reports(cause('opensearch'), { seconds: 40 });
      expect(await cluster.kubectl(['get', 'opensearchclusters'])).to.match(/green .* Degraded +False +NodeNotReady/);
      await onFlag(MAIN, 'opensearch', 'rm');
      const { message } = await cluster.reports(cause('shipper'), { seconds: 20 });
      expect(message).to.include(`${FRONT} has joined the cluster, but its pod is not ready.`);
    } finally {
      await onFlag(MAIN, 'opensearch', 'rm', '-f');
      await onFlag(FRONT, 'shipper', 'rm', '-f');
    }
    await cluster.ready({ seconds: 30 });
  });

  it('counts no node as up to date whose volume is still to be replaced (F50)', async () => {
    await cluster.editPool('front', (front) => (front.persistence = { pvc: { storageClass: 'fixed-size' } }));
    const seen = await statusesUntil(isReady);
    const during = seen.filter(({ rollout }) => rollout);
    expect(all(during, 'operation')).to.include(`wait for ${FRONT}`);
    for (const { pools, rollout } of during)
      expect([rollout.left, pools.map(({ updated }) => updated)]).to.eql([1, [1, 0]]);
    expect(all(seen, 'phase')).not.to.include('Degraded');
  });

  it('says that the nodes are starting when it wakes, and why a Job was withdrawn (F94, F50)', async () => {
    await cluster.patch({ hibernate: true });
    await cluster.until('hibernation', ({ status }) => status.phase === 'Hibernated' && !status.record.jobs.length);
    await cluster.kubectl(['wait', '--for=condition=Complete', 'jobs', '--all', '--timeout=20s']);
    const { stdout } = await plugin([
      'history',
      '--observers',
      `--context=${namedContext() ?? 'sandbox'}`,
      '-n',
      cluster.namespace,
    ]);

    await cluster.patch({ hibernate: false });
    const seen = await statusesUntil(isReady);
    expect(all(seen, 'reason'))
      .to.include('NodesStarting')
      .and.not.include('QuorumLost')
      .and.not.include('Unreachable');
    expect(all(seen, 'stalled')).to.eql([false]);
    expect(all(seen, 'phase')).not.to.include('Degraded');
    expect(stdout)
      .to.match(/search-observe-\w+ +withdrawn .*The operator no longer needed it/)
      .and.not.include('succeeded pods');
  });

  it('names the node that is down, and completes a Restart only once the primaries have started (F50, F96)', async () => {
    await eventually('the client Service', () => cluster.members());
    await cluster.createIndex('many', { number_of_shards: SHARDS, number_of_replicas: 0 }, { wait: false });
    await eventually('the shards', async () => (await cluster.call('GET', '/_cluster/health')).status === 'green');
    await cluster.addDocuments('many', 300);
    const oneByOne = { 'cluster.routing.allocation.node_initial_primaries_recoveries': 1 };
    await cluster.call('PUT', '/_cluster/settings', { persistent: oneByOne });

    await requestOperation(cluster, 'all', { type: 'Restart' });
    const messages = new Set<string>();
    const seen = await statusesUntil(async () => {
      const { status } = await cluster.get('opensearchoperations', 'all');
      messages.add(status.message);
      return status.completionTime;
    });
    const [{ status }] = await cluster.pods('main');
    const health = await cluster.call('GET', '/_cluster/health', undefined, { host: status.podIP });
    expect(health).to.include({ status: 'green', unassigned_shards: 0, initializing_shards: 0 });
    expect([...messages]).to.include.members([
      'Waiting for the primary shards to start.',
      `Restarted ${MAIN}, ${FRONT}.`,
    ]);
    expect(await eventually('the documents', () => cluster.count('many'))).to.equal(300);

    // The elected manager is last, and its Job starts while the other node is down.
    const whileDown = seen.filter(({ record }) => record.returning[0]?.name === FRONT && record.disruption);
    expect(all(whileDown, 'operation')).to.eql([`wait for ${FRONT}`]);
    expect(all(seen, 'phase')).not.to.include('Degraded');
    expect(all(seen, 'reason')).not.to.include('QuorumLost');
  });
});

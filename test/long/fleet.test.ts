import { expect } from 'chai';
import { sum, uniq } from 'es-toolkit';
import { budgetName } from '../../shared/names.ts';
import { isReady } from '../harness/cluster-waits.ts';
import type { Cluster } from '../harness/cluster.ts';
import { tryEviction } from '../harness/evictions.ts';
import { applyCluster, cleanUpClusters, pool } from '../harness/given.ts';
import { apply, conditionOf, get, isPodReady, kubectl, list } from '../harness/kubernetes.ts';
import { samplesOf } from '../harness/manager-api.ts';
import { controllerPods, leaderPod, OPERATOR_NAMESPACE } from '../harness/operator.ts';
import { plugin, pluginPath } from '../harness/plugin.ts';
import { killNode, needsSandbox, reviveNode } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';

const OPERATOR = 'opensearch-operator';
const CONFIG = 'limited-rollouts';
const HOSTNAME = 'kubernetes.io/hostname';

const inOperator = (...args: string[]) => kubectl(['-n', OPERATOR_NAMESPACE, ...args]);

async function useConfig(name: string) {
  const patch = { spec: { template: { spec: { volumes: [{ name: 'config', configMap: { name } }] } } } };
  await inOperator('patch', 'deployment', OPERATOR, '-p', JSON.stringify(patch));
  await inOperator('rollout', 'status', `deployment/${OPERATOR}`, '--timeout=50s');
}

/** Resolves to the leader's Kubernetes node, once the standby is ready on another. */
const spreadReplicas = () =>
  eventually('a leader, and a standby on another node', async () => {
    const leader = await leaderPod();
    const pods = await controllerPods();
    if (!leader || pods.length !== 2 || !pods.every(isPodReady)) return undefined;
    const standby = pods.find(({ metadata }) => metadata.name !== leader.metadata.name);
    if (standby.spec.nodeName !== leader.spec.nodeName) return leader.spec.nodeName;
    await inOperator('delete', 'pod', standby.metadata.name);
  });

async function jobsCounted(outcome: string) {
  const path = `/api/v1/namespaces/${OPERATOR_NAMESPACE}/pods/${(await leaderPod()).metadata.name}:8081/proxy/metrics`;
  const samples = Object.entries<number>(samplesOf(await kubectl(['get', '--raw', path])));
  return sum(samples.filter(([name]) => /^jobs_total/.test(name) && name.includes(`"${outcome}"`)).map(([, n]) => n));
}

const readyObserver = (cluster: Cluster, except?) =>
  eventually('a ready observer', async () =>
    (await cluster.workerPods('observe')).find((pod) => isPodReady(pod) && pod.metadata.uid !== except?.metadata.uid),
  );

describe('two clusters under one operator', () => {
  cleanUpClusters();
  let [first, second]: Cluster[] = [];
  /** The node of the leader and the observers. */
  let doomed: string;
  let usualConfig: string;

  before(async function () {
    needsSandbox(this);
    const { volumes } = (await get(OPERATOR_NAMESPACE, 'deployments', OPERATOR)).spec.template.spec;
    usualConfig = volumes.find(({ name }) => name === 'config').configMap.name;
    const metadata = { namespace: OPERATOR_NAMESPACE, name: CONFIG };
    const data = { 'config.yaml': 'rollouts: { maxConcurrent: 1 }' };
    await apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
    await useConfig(CONFIG);
    doomed = await spreadReplicas();

    const safe = (await list(undefined, 'nodes')).find(({ metadata }) => metadata.name !== doomed).metadata.name;
    // So the scheduler would put the next observer on the dead node too.
    const preference = { matchExpressions: [{ key: HOSTNAME, operator: 'In', values: [doomed] }] };
    const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] };
    const pools = [pool('nodes', 1, undefined, { nodeSelector: { [HOSTNAME]: safe } })];
    const given = { secure: false, pools, spec: { worker: { affinity: { nodeAffinity } } } };
    [first, second] = await Promise.all(['first', 'second'].map((name) => applyCluster({ ...given, name })));
    // Bundling the plugin would take much of a rollout's time.
    pluginPath();
    await Promise.all([first.ready(), second.ready()]);
  });

  after(async () => {
    if (!usualConfig) return;
    if (doomed) await reviveNode(doomed);
    await useConfig(usualConfig);
    await inOperator('delete', 'configmap', CONFIG);
  });

  it('restarts one cluster after the other under a limit of one, and shows the wait in the status and the plan', async () => {
    const edit = { general: { additionalConfig: { 'node.attr.rack': 'new' } } };
    const [untouched] = await second.pods();
    await first.patch(edit);
    await first.until('a slot', ({ status }) => status.record.rolloutSlot?.state === 'Held', { seconds: 20 });
    await second.patch(edit);
    await second.reports(new RegExp(`^Reconciling RolloutQueued: .*${first.namespace}/first`), { seconds: 20 });

    const { apiVersion, kind, spec } = await second.resource();
    const input = { apiVersion, kind, metadata: { name: 'second', namespace: second.namespace }, spec };
    const { stdout, stderr } = await plugin(['plan', '-f', '-', '--context=sandbox'], { input });
    expect(stdout, stderr).to.match(/1\. +Wait .*\/first[^]*2\. +Restart +second-nodes-0/);

    await eventually(
      'the end of the first rollout',
      async () => {
        const [pod] = await second.pods();
        if (!(await first.status()).record.rolloutSlot) return true;
        if (pod?.metadata.uid !== untouched.metadata.uid || pod.metadata.deletionTimestamp) return 'too early';
      },
      { seconds: 120 },
    ).then((outcome) => expect(outcome).to.equal(true));
    expect((await first.pods()).every(isPodReady)).to.equal(true);
    await Promise.all([first.ready(), second.ready({ seconds: 120 })]);
    expect((await second.pods())[0].metadata.uid).not.to.equal(untouched.metadata.uid);
  });

  it('starts an observer again each time that it is evicted, and counts no failure', async () => {
    // It starts meanwhile, for the next test.
    await second.edit(({ nodePools }) =>
      nodePools.push(pool('extra', 1, ['ingest'], { nodeSelector: { [HOSTNAME]: doomed } })),
    );
    const failedBefore = await jobsCounted('failed');
    let observer = await readyObserver(first);
    for (let left = 3; left > 0; left--) {
      expect(await tryEviction(first, observer.metadata.name, { dryRun: false })).to.equal('allowed');
      observer = await readyObserver(first, observer);
      const resource = await first.resource();
      expect(resource.status.record.retries).to.eql({});
      expect(conditionOf(resource, 'Stalled').status).to.equal('False');
    }
    await first.ready({ seconds: 30 });
    expect([await jobsCounted('evicted'), await jobsCounted('failed')]).to.eql([3, failedBefore]);

    const args = ['history', '--observers', '-o', 'json', '-n', first.namespace, '--context=sandbox'];
    const { history } = JSON.parse((await plugin(args)).stdout);
    const outcomes = history.filter(({ operation }) => operation === 'observe').map(({ outcome }) => outcome);
    expect(uniq(outcomes)).to.have.members(['evicted', 'running']);
  });

  it("has unknown health and a closed budget within 30 s of the death of the observer's and the leader's node, and a report within 60 s", async () => {
    await second.ready({ seconds: 90 });
    const isOpen = async (cluster: Cluster) =>
      (await cluster.get('poddisruptionbudgets', budgetName(cluster.name))).status.disruptionsAllowed > 0;
    for (const cluster of [first, second]) {
      expect((await readyObserver(cluster)).spec.nodeName).to.equal(doomed);
      await eventually('an open budget', () => isOpen(cluster), { seconds: 20 });
    }
    expect((await leaderPod()).spec.nodeName).to.equal(doomed);
    const sequence = (await first.status()).record.sequence;

    // A node that dies just after a renewal is the last to be noticed.
    const renewal = async () => (await get('kube-node-lease', 'leases', doomed)).spec.renewTime;
    const last = await renewal();
    await eventually('a renewal', async () => (await renewal()) !== last, { everyMs: 100 });
    const diedAt = Date.now();
    await killNode(doomed);

    async function measure(cluster: Cluster) {
      const secondsUntil = (what: string, check: () => Promise<unknown>) =>
        eventually(what, check, { seconds: 75, everyMs: 200 }).then(() => (Date.now() - diedAt) / 1000);
      const isUnknown = async () => (await cluster.status()).health === 'unknown';
      const [unknown, closed] = await Promise.all([
        secondsUntil('unknown health', isUnknown),
        secondsUntil('a closed budget', async () => !(await isOpen(cluster))),
      ]);
      const reported = await secondsUntil('a new report', async () => !(await isUnknown()));
      console.log(
        `      ${cluster.name}: unknown after ${unknown} s, closed after ${closed} s, reported after ${reported} s`,
      );
      return { unknown, closed, reported };
    }
    // The second cluster loses a node too, to which its Service still sends requests.
    for (const { unknown, closed, reported } of await Promise.all([first, second].map(measure))) {
      expect(Math.max(unknown, closed)).to.be.below(30);
      expect(reported).to.be.below(60);
    }
    await first.until('Ready', isReady, { seconds: 20 });
    expect((await first.status()).record).to.deep.include({ sequence: sequence + 1, retries: {} });
  });
});

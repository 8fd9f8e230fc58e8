/** Needs a sandbox that was started with KUBERNETES_VERSION, and has it to itself: it removes the operator. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { get, kubectl, list } from '../harness/kubernetes.ts';
import { oldestKubernetes } from '../harness/oldest-kubernetes.ts';
import { operate } from '../harness/operations.ts';
import { installOperator, OPERATOR_NAMESPACE } from '../harness/operator.ts';
import { PROJECT, run } from '../harness/process.ts';
import { podUids, watchRestarts } from '../harness/restart-watch.ts';
import { eventually } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';
import { isInsideSandbox } from '../sandbox/control.ts';

const NODES = ['search-nodes-0', 'search-nodes-1', 'search-nodes-2'];

describe('the oldest supported Kubernetes', () => {
  cleanUpClusters({ story: true });
  let cluster, uuid;

  async function expectData() {
    expect(await cluster.members()).to.eql(NODES);
    expect(await cluster.uuid()).to.equal(uuid);
    expect(await cluster.count('orders')).to.equal(200);
  }

  it('is what the API server and the kubelets run', async () => {
    const { gitVersion } = JSON.parse(await kubectl(['get', '--raw=/version']));
    const kubelets = (await list(undefined, 'nodes')).map(({ status }) => status.nodeInfo.kubeletVersion);
    expect(kubelets).not.to.eql([]);
    for (const version of [gitVersion, ...kubelets])
      expect(version, 'start the sandbox with KUBERNETES_VERSION').to.include(`v${oldestKubernetes()}.`);
  });

  it('forms a secured cluster of three nodes', async () => {
    cluster = await givenCluster({ pools: [pool('nodes', 3)], spec: { deletionProtection: true } });
    uuid = await eventually('the client Service', () => cluster.uuid());
    expect((await cluster.request('GET', '/', undefined, { auth: 'admin:wrong' })).status).to.equal(401);
    await cluster.createIndex('orders', { number_of_shards: 3, number_of_replicas: 1 });
    await cluster.addDocuments('orders', 200);
    await expectData();
  });

  it('restarts it one node at a time, and loses nothing', async () => {
    const witness = await cluster.startWitness();
    const restarts = await watchRestarts(cluster);
    await operate(cluster, 'restart', { type: 'Restart' });
    await cluster.ready();

    const { order, mostDown } = await restarts();
    expect(await witness.stop()).to.include(UNHARMED);
    expect(order).to.have.members(NODES);
    expect(mostDown).to.equal(1);
    await expectData();
    expect(await cluster.leftovers()).to.eql([]);
  });

  it('keeps it serving through "kubectl delete -k deploy", run twice, and a new installation', async () => {
    const processes = async () => [
      await podUids(cluster),
      (await cluster.call('GET', '/_nodes/jvm?filter_path=nodes.*.jvm.start_time_in_millis')).nodes,
    ];
    const before = await processes();
    const witness = await cluster.startWitness();
    const remove = () => kubectl(['delete', '-k', join(PROJECT, 'deploy')]).then(() => 'accepted', String);

    expect(await remove()).to.include('Deleting this CRD would delete');
    const isGone = async () => !(await get(undefined, 'namespaces', OPERATOR_NAMESPACE));
    await eventually("the operator's namespace to be deleted", isGone, { seconds: 120 });
    expect(await remove()).to.include('Deleting this CRD would delete');
    const deletion = cluster.kubectl(['delete', 'opensearchcluster', cluster.name, '--dry-run=server']);
    expect(await deletion.then(() => 'accepted', String)).to.include('is protected');
    await witness.wrote(witness.ids().length + 10);
    await expectData();

    await installOperator();
    // Only a working controller reports on a new generation.
    await cluster.patch({ deletionProtection: false });
    await cluster.ready();
    expect(await witness.stop()).to.include({ ...UNHARMED, failedWrites: 0 });
    expect(await processes()).to.eql(before);
    await expectData();
  });

  it('deletes the CRDs and the policies with the commands in the manual, and keeps the volumes', async function () {
    if (!isInsideSandbox()) this.skip();
    const manual = readFileSync(join(PROJECT, 'docs/upgrade.md'), 'utf8');
    const [, commands] = /## Delete the CRDs[^]*?```sh\n([^`]+)```/.exec(manual);
    await run('env', [`--chdir=${PROJECT}`, 'sh', '-ec', commands], { timeoutMs: 240_000 });

    const kinds = 'crd,validatingadmissionpolicies,validatingadmissionpolicybindings,clusterroles,namespaces';
    expect(await kubectl(['get', kinds, '-o=name'])).not.to.include('opensearch-operator');
    await eventually('the nodes to stop', async () => (await cluster.pods()).length === 0, { seconds: 120 });
    const claims = await cluster.list('persistentvolumeclaims');
    expect(claims.filter(({ metadata }) => !metadata.deletionTimestamp)).to.have.length(3);
    await installOperator();
  });
});

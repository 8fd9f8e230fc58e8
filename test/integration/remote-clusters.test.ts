import { expect } from 'chai';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { connect } from '../../shared/kubernetes/client.ts';
import { secrets } from '../../shared/kubernetes/kinds.ts';
import { API_VERSION } from '../../shared/names.ts';
import { startApiServer } from '../harness/api-server.ts';
import { outline, plugin } from '../harness/plugin.ts';
import { startInstalled } from '../harness/replica.ts';
import { eventually } from '../harness/wait.ts';
import { playNodes, playWorkers } from './plugin/formed.ts';
import { listOf } from './plugin/given.ts';

/** Each cluster has a namespace of its own name. */
const manifest = (name: string, fields = {}, roles = ['cluster_manager', 'data']) => ({
  apiVersion: API_VERSION,
  kind: 'OpenSearchCluster',
  metadata: { name, namespace: name },
  spec: { general: { version: '3.5.0' }, nodePools: [{ component: 'nodes', replicas: 1, roles }], ...fields },
});

const WITH_ROLE = ['cluster_manager', 'data', 'remote_cluster_client'];
const remoteClusters = [{ name: 'east', clusterRef: { name: 'logs', namespace: 'logs' } }];
const caller = manifest('search', { remoteClusters }, WITH_ROLE);
const remote = manifest('logs', { allowRemoteClusters: [{ name: 'search', namespace: 'search' }] });

describe('linked clusters in two namespaces, under the installed controller', function () {
  this.timeout(180_000);
  let server, kubernetes, controller;
  const apply = (...items) => server.kubectl(['apply', '-f', '-'], { input: listOf(...items) });
  const statusOf = async (name) => (await kubernetes.get(clusters, { name, namespace: name })).status;
  const file = async (namespace, suffix, key) =>
    atob((await kubernetes.get(secrets, { name: `${namespace}-${suffix}`, namespace })).data[key]);
  const trusts = async (one, other) =>
    (await file(one, 'security-node', 'transport-ca.crt')).includes(await file(other, 'transport-cert', 'ca.crt'));
  const soon = (what, check) => eventually(what, check, { seconds: 30, everyMs: 100 });

  async function plans(items, kubeconfig = server.kubeconfig) {
    const options = { input: listOf(...items), env: { KUBECONFIG: kubeconfig } };
    const { stdout, stderr } = await plugin(['plan', '-f', '-', '-o', 'json'], options);
    expect(stderr).to.equal('');
    return JSON.parse(stdout).clusters;
  }

  before(async () => {
    server = await startApiServer();
    kubernetes = connect({ kubeconfig: server.kubeconfig });
    controller = await startInstalled(server);
    for (const name of ['search', 'logs']) {
      await server.kubectl(['create', 'namespace', name]);
      await server.kubectl(['create', 'serviceaccount', 'default', '-n', name]);
    }
    await apply(manifest('search', {}, WITH_ROLE), manifest('logs'));
    for (const name of ['search', 'logs']) {
      await eventually(`${name} to form`, async () => {
        await playNodes(kubernetes, name);
        await playWorkers(kubernetes, name);
        return (await statusOf(name)).conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
      });
    }
  });
  after(async () => {
    controller?.signal('SIGKILL');
    await server?.stop();
  });

  it('plans both sides from the same manifests, and says that a link is full trust', async () => {
    const [ofCaller, ofRemote] = await plans([caller, remote]);
    expect(outline(ofCaller)).to.have.members(['Run certificates', 'Run settings']);
    expect(ofRemote.steps.find(({ action }) => action === 'Restart').fields).to.eql(['allowRemoteClusters']);
    for (const { notes } of [ofCaller, ofRemote]) expect(notes.join()).to.include('is full node trust');
  });

  it('plans the restart that adds the role, and says that the remote has not agreed', async () => {
    const [{ steps, notes }] = await plans([
      manifest('logs', { remoteClusters: [{ name: 'a', clusterRef: { name: 'a' } }] }),
    ]);
    expect(steps.find(({ action }) => action === 'Restart').fields).to.eql(['remoteClusters']);
    expect(notes.join()).to.include('runs no cluster logs/a whose spec.allowRemoteClusters has');
  });

  it('exchanges the CAs and sets the alias once both agree', async () => {
    await apply(caller);
    await soon('a refusal', async () => (await statusOf('search')).remoteClusters[0].state === 'RemoteNotAllowed');
    expect([await trusts('search', 'logs'), await trusts('logs', 'search')]).to.eql([false, false]);
    await apply(remote);
    await soon('the CAs', async () => (await trusts('search', 'logs')) && trusts('logs', 'search'));
    const job = await soon('a Job', async () =>
      (await statusOf('search')).record.jobs.find(({ lane }) => lane === 'settings'),
    );
    expect(job.input.set).to.eql({
      'cluster.remote.east.mode': 'proxy',
      'cluster.remote.east.proxy_address': 'logs.logs.svc:9300',
    });
  });

  it("plans for somebody who may not read the other side's namespace", async () => {
    await server.kubectl(['create', 'serviceaccount', 'team', '-n', 'search']);
    const binding = ['--clusterrole=cluster-admin', '--serviceaccount=search:team'];
    await server.kubectl(['create', 'rolebinding', 'team', '-n', 'search', ...binding]);
    const [{ unknown, notes, refusal }] = await plans([caller], await server.kubeconfigFor('search', 'team'));
    expect(unknown.join()).to.include('Whether cluster logs/logs agrees to the link');
    expect([notes, refusal]).to.eql([[], undefined]);
  });

  it('drops the CA and the alias when the remote is deleted, although its Secrets stay', async () => {
    await server.kubectl(['delete', 'opensearchcluster', 'logs', '-n', 'logs']);
    await soon('the CA to be dropped', async () => !(await trusts('search', 'logs')));
    await soon('a Job that removes the alias', async () =>
      (await statusOf('search')).record.jobs.some(({ input }) => input.unset?.length === 2),
    );
  });
});

/** The real controller, with its shipped rights, on an API server that runs no pods. It starts with the cluster `logs`. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { connect } from '../../../shared/kubernetes/client.ts';
import { configMaps, deployments, secrets } from '../../../shared/kubernetes/kinds.ts';
import { startApiServer } from '../../harness/api-server.ts';
import { conditionOf } from '../../harness/kubernetes.ts';
import { PROJECT } from '../../harness/process.ts';
import { startController } from '../../harness/replica.ts';
import { eventually } from '../../harness/wait.ts';
import { decoded, encoded } from '../../unit/security/given.ts';

export const example = parse(readFileSync(join(PROJECT, 'deploy/examples/dashboards-and-monitoring.yaml'), 'utf8'));
export const namespace = 'team';
export let server, kubernetes;
let replica;

export const get = (kind, name) => kubernetes.get(kind, { name, namespace });
export const filesOf = async (name) => decoded(await get(secrets, name));
export const give = (name, files) => kubernetes.apply(secrets, { metadata: { name, namespace }, data: encoded(files) });
export const until = (what, check) => eventually(what, check, { seconds: 30, everyMs: 100 });
export const podOf = async (name = 'logs') => (await get(deployments, `${name}-dashboards`)).spec.template;
export const settingsOf = async (name = 'logs') =>
  JSON.parse((await get(configMaps, `${name}-dashboards-config`)).data['opensearch_dashboards.yml']);
export const condition = async (type, name = 'logs') => conditionOf(await get(clusters, name), type);
export const reports = (type, reason, name?) =>
  until(reason, async () => (await condition(type, name)).reason === reason);
export const revisions = async () => (await get(clusters, 'logs')).status.pools.map(({ revision }) => revision);
export const orderOf = async (name) => JSON.parse((await filesOf(`${name}-security-worker`))['security.json']);
export const userOf = async (user, name = 'logs') =>
  (await orderOf(name)).entries.find(({ file, path }) => file === 'internal_users' && path[0] === user)?.value;

async function settled(writing) {
  const { name, generation } = (await writing).metadata;
  await until(
    `a reconcile of ${name}`,
    async () => (await get(clusters, name)).status.observedGeneration === generation,
  );
}
export const change = (spec, name = 'logs') => settled(kubernetes.patch(clusters, { name, namespace }, { spec }));
export const create = (name, spec) =>
  settled(
    kubernetes.create(clusters, {
      metadata: { name, namespace },
      spec: { general: { version: '3.5.0' }, nodePools: example.spec.nodePools, ...spec },
    }),
  );

/** Resolves to the pod template once `action` has made the controller change it. */
export async function rollingAfter(action, name?) {
  const before = JSON.stringify(await podOf(name));
  await action();
  await until('a new template', async () => JSON.stringify(await podOf(name)) !== before);
  return podOf(name);
}

/** Call once in the `describe`. */
export function runController(options?: Parameters<typeof startApiServer>[0]) {
  before(async () => {
    server = await startApiServer(options);
    kubernetes = connect({ kubeconfig: server.kubeconfig });
    await server.kubectl(['apply', '-k', join(PROJECT, 'deploy')]);
    const metadata = { name: namespace, labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } };
    await server.kubectl(['apply', '-f', '-'], { input: { apiVersion: 'v1', kind: 'Namespace', metadata } });
    const kubeconfig = await server.kubeconfigFor('opensearch-operator', 'opensearch-operator');
    const flags = [`--kubeconfig=${kubeconfig}`, '--own-namespace=opensearch-operator'];
    replica = await startController(flags);
    await eventually('the controller', () => replica.log.includes('Started controller.clusters'), {
      seconds: 90,
    }).catch(() => expect.fail(replica.log));
    await create('logs', { general: { version: '2.19.1' } });
    await until('the nodes', async () => (await revisions())[0]);
  });

  after(async () => {
    replica?.signal('SIGKILL');
    await server?.stop();
  });

  afterEach(function () {
    if (this.currentTest.state === 'failed') console.log(replica.log.slice(-1500));
  });
}

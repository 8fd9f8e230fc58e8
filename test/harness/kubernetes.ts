/** The Kubernetes that end-to-end tests and the demo run in: the sandbox, or a context that was named. */
import { spawn } from 'node:child_process';
import { once as event } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { get as httpGet } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { once } from 'es-toolkit';
import { objectKinds } from '../../shared/api/objects/kinds.ts';
import { API_VERSION } from '../../shared/names.ts';
import { isInsideSandbox } from '../sandbox/control.ts';
import { kubernetesProgram, run, type RunOptions } from './process.ts';

export const namedContext = () => process.env.E2E_CONTEXT;

function contextFlag() {
  const context = namedContext() ?? (isInsideSandbox() ? 'sandbox' : '');
  // An empty name would make kubectl use the current context.
  if (!context) throw new Error('No context is named. Use "npm run test:e2e", with or without "-- --context NAME".');
  return `--context=${context}`;
}

const kubectlPath = once(() => kubernetesProgram('kubectl'));

export const kubectl = (args: string[], options?: RunOptions) => run(kubectlPath(), [contextFlag(), ...args], options);

export const apply = (...items: object[]) =>
  kubectl(['apply', '-f', '-'], { input: { apiVersion: 'v1', kind: 'List', items } });

/** Starts a kubectl that serves until this process exits, and resolves to the first thing that it prints. */
export async function serve(args: string[]) {
  const child = spawn(kubectlPath(), [contextFlag(), ...args], { stdio: ['ignore', 'pipe', 'ignore'] });
  process.once('exit', () => child.kill());
  const [first] = await Promise.race([event(child.stdout, 'data'), event(child, 'exit')]);
  if (!Buffer.isBuffer(first)) throw new Error(`kubectl ${args.join(' ')} ended at once`);
  return first.toString();
}

/** Tests poll, and a kubectl for each read would take the CPU that the nodes need. The socket's folder is private. */
const proxy = once(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'kubectl-proxy-'));
  process.once('exit', () => rmSync(folder, { recursive: true }));
  await serve(['proxy', `--unix-socket=${folder}/socket`, '--keepalive=30s']);
  return `${folder}/socket`;
});

async function read(path: string) {
  const [response] = await event(
    httpGet({ socketPath: await proxy(), path, signal: AbortSignal.timeout(20_000) }),
    'response',
  );
  const body = await text(response);
  if (response.statusCode === 404) return undefined;
  if (response.statusCode !== 200) throw new Error(`GET ${path}: ${response.statusCode} ${body}`);
  return JSON.parse(body);
}

const groups = {
  deployments: 'apps/v1',
  statefulsets: 'apps/v1',
  jobs: 'batch/v1',
  leases: 'coordination.k8s.io/v1',
  endpointslices: 'discovery.k8s.io/v1',
  poddisruptionbudgets: 'policy/v1',
  roles: 'rbac.authorization.k8s.io/v1',
  rolebindings: 'rbac.authorization.k8s.io/v1',
  opensearchclusters: API_VERSION,
  opensearchoperations: API_VERSION,
  opensearchrestores: API_VERSION,
  opensearchsnapshots: API_VERSION,
};

for (const { kind } of objectKinds) groups[kind.plural] = API_VERSION;

const collection = (namespace: string | undefined, plural: string) =>
  `${groups[plural] ? `/apis/${groups[plural]}` : '/api/v1'}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;

/** Resolves to `undefined` if there is no such object. */
export const get = (namespace: string | undefined, plural: string, name: string) =>
  read(`${collection(namespace, plural)}/${name}`);

export const list = async (namespace: string | undefined, plural: string, selector = '') =>
  (await read(`${collection(namespace, plural)}?labelSelector=${encodeURIComponent(selector)}`)).items;

/** Calls `seen` with every version of each object, from now until the function that it resolves to is called. */
export async function watch(namespace: string, plural: string, seen: (object) => unknown) {
  // A watch without a version waits for the API server's cache to catch up, which that of an idle kind may never do.
  const { kind, items, metadata } = await read(collection(namespace, plural));
  for (const item of items) seen({ kind: kind.replace(/List$/, ''), ...item });
  const request = httpGet({
    socketPath: await proxy(),
    path: `${collection(namespace, plural)}?watch=true&timeoutSeconds=1800&resourceVersion=${metadata.resourceVersion}`,
  });
  const [response] = await event(request, 'response');
  createInterface({ input: response })
    .on('line', (line) => {
      const { type, object } = JSON.parse(line);
      if (type === 'ERROR') throw new Error(`The watch of ${plural} has failed: ${object.message}`);
      seen(object);
    })
    .on('error', () => {});
  return () => request.destroy();
}

export const conditionOf = (object, type: string) => object?.status?.conditions?.find((entry) => entry.type === type);

export const isPodReady = (pod) => conditionOf(pod, 'Ready')?.status === 'True' && !pod.metadata.deletionTimestamp;

export const createNamespace = (name: string, level = 'restricted') =>
  apply({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name, labels: { 'pod-security.kubernetes.io/enforce': level } },
  });

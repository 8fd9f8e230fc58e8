/** What a test can do only in the sandbox. Begin such a test with `needsSandbox(this)`. */
import { once } from 'node:events';
import { createReadStream, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo, Server, Socket } from 'node:net';
import { join } from 'node:path';
import { sum } from 'es-toolkit';
import { SANDBOX } from '../sandbox/control.ts';
import { readWrites } from './audit.ts';
import { kubectl, namedContext } from './kubernetes.ts';
import { controllerPods, OPERATOR_NAMESPACE } from './operator.ts';
import { run } from './process.ts';

/** The address at which pods reach the test process. */
export const GATEWAY = '10.77.0.1';
const cached = (...path: string[]) => join(process.env.OPERATOR_CACHE, ...path);

export function needsSandbox(test: Mocha.Context) {
  if (!namedContext()) return;
  console.log(`!!!!! SKIPPED in context ${namedContext()}, because it needs the sandbox: ${test.test.fullTitle()}`);
  test.skip();
}

/** A sandbox has the images that were wanted when it started, and can pull none. */
export function needsOpenSearch(version: string) {
  if (namedContext() || readFileSync(cached('store.complete'), 'utf8').includes(`opensearch:${version}`)) return;
  throw new Error(`The running sandbox has no OpenSearch ${version}. Run "npm run sandbox -- down" first.`);
}

const fault = (...args: string[]) => run(SANDBOX, args, { timeoutMs: 300_000 });

export const restartApiServer = () => fault('restart-api-server');
/** As a power cut would: `node-2` and all its containers stop, and tell nobody. */
export const killNode = (node: string) => fault('kill-node', node);
export const reviveNode = (node: string) => fault('revive-node', node);

/** Sends SIGKILL to a pod's running containers, so that they clean nothing up. Resolves to how many it killed. */
export async function killContainers(pod) {
  const ctr = ['-a', cached('state', pod.spec.nodeName, 'socket'), '-n', 'k8s.io', 'tasks', 'kill', '-s', 'SIGKILL'];
  const running = (pod.status.containerStatuses ?? []).filter(({ state }) => state.running);
  const kills = running.map(({ containerID }) => run('ctr', [...ctr, containerID.replace('containerd://', '')]));
  return (await Promise.allSettled(kills)).filter(({ status }) => status === 'fulfilled').length;
}

/** Kills every replica. Their pods are then deleted, or the kubelet's back-off would grow with each kill. */
export async function killController() {
  const pods = (await controllerPods()).filter(({ spec }) => spec.nodeName);
  if (pods.length === 0) return 0;
  const killed = await Promise.all(pods.map(killContainers));
  const names = pods.map(({ metadata }) => metadata.name);
  await kubectl([
    'delete',
    'pods',
    ...names,
    '-n',
    OPERATOR_NAMESPACE,
    '--grace-period=1',
    '--wait=false',
    '--ignore-not-found',
  ]);
  return sum(killed);
}

/** Every write that a pod has asked of the API server, oldest first. */
export const writesByPods = () => readWrites(cached('state/log/audit'));

/** Lets pods reach a server of the test process. `address` is `host:port`. */
export async function serveToPods(server: Server) {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
  });
  await once(server.listen(0, GATEWAY), 'listening');
  return {
    address: `${GATEWAY}:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Serves `opensearch-job-scheduler` for OpenSearch 2.19.1. `url` goes into `pluginsList`. */
export async function servePlugin() {
  const file = 'opensearch-job-scheduler-2.19.1.0.zip';
  const { address, close } = await serveToPods(
    createServer((request, response) => {
      if (request.url === `/${file}`) createReadStream(cached('plugins', file)).pipe(response);
      else response.writeHead(404).end();
    }),
  );
  return { url: `http://${address}/${file}`, close };
}

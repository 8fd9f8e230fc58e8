import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { freePorts } from './api-server.ts';
import { build, environmentOf } from './built.ts';
import { samplesOf } from './manager-api.ts';
import { PROJECT } from './process.ts';

/** One manager process, with its log and its health endpoints. `program` is a file, or arguments for Node. */
export async function startReplica(program, args) {
  const [port, apiPort] = await freePorts(2);
  const child = spawn(process.execPath, [program, `--health-port=${port}`, `--api-port=${apiPort}`, ...args].flat(), {
    env: { ...process.env, ...environmentOf('controller') },
  });
  const replica = {
    log: '',
    pid: child.pid,
    apiPort,
    metrics: async () => samplesOf(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()),
    exited: once(child, 'close').then(([code]) => code),
    signal: (name) => child.kill(name),
    leads: () => replica.log.includes('Leading as'),
    status: (path) =>
      fetch(`http://127.0.0.1:${port}${path}`).then(
        ({ status }) => status,
        () => undefined,
      ),
  };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (replica.log += text));
  return replica;
}

/** One replica of the controller as its image runs it. */
export const startController = async (args) => startReplica(await build('controller'), args);

/** Installs the operator on a throw-away API server, and runs one replica with the rights that it is given there. */
export async function startInstalled(server) {
  await server.kubectl(['apply', '-k', join(PROJECT, 'deploy')]);
  await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  const kubeconfig = await server.kubeconfigFor('opensearch-operator', 'opensearch-operator');
  const flags = [`--kubeconfig=${kubeconfig}`, '--own-namespace=opensearch-operator'];
  return startController(flags);
}

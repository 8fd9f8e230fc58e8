/**
 * A throw-away etcd and kube-apiserver on free loopback ports, with RBAC on. It needs no root and runs no pods.
 *
 *   const server = await startApiServer();          // allow a minute: the programs are installed on first use
 *   await server.kubectl(['apply', '-f', '-'], { input: manifest });   // text or an object; resolves to stdout
 *   await server.stop();
 *
 * `controllers: true` adds kube-controller-manager (garbage collection, StatefulSets, Jobs, quotas, namespaces).
 * `audited` names a user whose writes `server.writes()` then gives.
 * `version`, such as `1.30`, chooses the version of the servers and of kubectl.
 */
import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync, randomInt, randomUUID } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readWrites, writesOf } from './audit.ts';
import { kubernetesProgram, run, type RunOptions } from './process.ts';

const START_SECONDS = 120;

/**
 * A port that stays free until a server of this process binds it, however much later. The kernel assigns none below
 * 32768 by itself, and other test processes skip a number whose UDP port this process holds.
 */
async function reservePort() {
  for (let tries = 100; ; tries--) {
    const port = randomInt(20_000, 30_000);
    const reservation = createSocket('udp4').unref();
    try {
      await once(reservation.bind(port, '127.0.0.1'), 'listening');
      const probe = createServer().listen(port, '127.0.0.1');
      await once(probe, 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch (error) {
      reservation.close();
      if (error.code !== 'EADDRINUSE' || tries === 0) throw error;
    }
  }
}

export const freePorts = (count: number) => Promise.all(Array.from({ length: count }, reservePort));

const hasEnded = (child: ChildProcess) => child.exitCode !== null || child.signalCode !== null;

async function kill(child: ChildProcess) {
  if (hasEnded(child)) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}

interface Etcd {
  /** In place of conda-forge's. */
  program?: string;
  flags?: string[];
}

export async function startApiServer({ controllers = false, audited = '', version = '', etcd = {} as Etcd } = {}) {
  const kubectlPath = kubernetesProgram('kubectl', version);
  const folder = mkdtempSync(join(tmpdir(), 'api-server-'));
  const [etcdPort, peerPort, port] = await freePorts(3);
  const url = `https://127.0.0.1:${port}`;
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const kubeconfig = join(folder, 'kubeconfig');
  const caFile = join(folder, 'apiserver.crt');
  const children: ChildProcess[] = [];

  const writeKubeconfig = (path: string, token: string) => {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test',
      clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority': caFile } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    };
    writeFileSync(path, JSON.stringify(config));
    return path;
  };
  const kubectl = (args: string[], options?: RunOptions) =>
    run(kubectlPath, [`--kubeconfig=${kubeconfig}`, `--cache-dir=${join(folder, 'cache')}`, ...args], options);

  function start(name: string, args: string[], program = kubernetesProgram(name, version)) {
    const log = openSync(join(folder, `${name}.log`), 'a');
    const child = spawn(program, args, { cwd: folder, stdio: ['ignore', log, log] });
    closeSync(log);
    children.push(child);
    return child;
  }

  /** Not through kubectl, whose every start costs a tenth of a second of CPU time. */
  async function answers(path: string) {
    const headers = { authorization: `Bearer ${token}` };
    const options = { ca: readFileSync(caFile), headers, agent: false, signal: AbortSignal.timeout(10_000) };
    const [reply] = await once(get(url + path, options), 'response');
    return reply.on('error', () => {}).resume().statusCode === 200;
  }

  async function until(path: string, name: string, child: ChildProcess) {
    const deadline = Date.now() + START_SECONDS * 1000;
    while (!hasEnded(child) && Date.now() < deadline) {
      await sleep(200);
      if (await answers(path).catch(() => false)) return;
    }
    throw new Error(`${name} did not start:\n${readFileSync(join(folder, `${name}.log`), 'utf8').slice(-3000)}`);
  }

  async function startServer() {
    const child = start('kube-apiserver', [
      `--etcd-servers=${etcdUrl}`,
      `--secure-port=${port}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--cert-dir=.',
      '--token-auth-file=tokens.csv',
      '--authorization-mode=RBAC',
      '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
      // Without the controller manager no namespace has a default ServiceAccount, and every pod would be refused.
      ...(controllers ? [] : ['--disable-admission-plugins=ServiceAccount']),
      ...(audited
        ? ['--audit-policy-file=audit-policy.json', '--audit-log-path=audit.log', '--audit-log-maxsize=100000']
        : []),
      '--service-cluster-ip-range=10.96.0.0/16',
      '--service-account-key-file=accounts.key',
      '--service-account-signing-key-file=accounts.key',
      '--service-account-issuer=https://kubernetes.default.svc',
    ]);
    await until('/readyz', 'kube-apiserver', child);
    return child;
  }

  function abandon() {
    for (const child of children) child.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
  async function stop() {
    process.off('exit', abandon);
    await Promise.all(children.map(kill));
    abandon();
  }
  process.once('exit', abandon);

  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(join(folder, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  writeFileSync(join(folder, 'tokens.csv'), `${token},admin,admin,system:masters\n`);
  writeKubeconfig(kubeconfig, token);
  writeFileSync(join(folder, 'audit-policy.json'), JSON.stringify(writesOf(audited)));

  let server: ChildProcess;
  try {
    start(
      'etcd',
      [
        '--data-dir=etcd',
        '--unsafe-no-fsync',
        `--listen-client-urls=${etcdUrl}`,
        `--advertise-client-urls=${etcdUrl}`,
        `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
        ...(etcd.flags ?? []),
      ],
      etcd.program,
    );
    server = await startServer();
    if (controllers) {
      const manager = start('kube-controller-manager', [
        `--kubeconfig=${kubeconfig}`,
        '--leader-elect=false',
        '--secure-port=0',
        '--service-account-private-key-file=accounts.key',
        '--flex-volume-plugin-dir=flex',
      ]);
      await until('/api/v1/namespaces/default/serviceaccounts/default', 'kube-controller-manager', manager);
    }
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    url,
    etcdUrl,
    /** The path of an administrator's kubeconfig. */
    kubeconfig,
    /** An administrator's. */
    token,
    kubectl,
    /** The path of a kubeconfig with no more rights than an existing ServiceAccount. */
    async kubeconfigFor(namespace: string, serviceAccount: string) {
      const accountToken = await kubectl(['create', 'token', serviceAccount, '-n', namespace]);
      return writeKubeconfig(join(folder, `${namespace}.${serviceAccount}.kubeconfig`), accountToken.trim());
    },
    /** Kills the API server and starts it again on the same port, with the same data. */
    async restart() {
      await kill(server);
      server = await startServer();
    },
    writes: () => readWrites(join(folder, 'audit.log')),
    stop,
  };
}

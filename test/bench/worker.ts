/** What a worker costs: one `restart` Job, over TLS to stand-ins for the API server and OpenSearch. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { sum } from 'es-toolkit';
import { createCa, DAY_MS, issueLeaf } from '../../controller/security/issue.ts';
import { build } from '../harness/built.ts';
import { startFakeOpenSearch } from '../harness/fake-opensearch.ts';
import { run } from '../harness/process.ts';
import { alternate, figure, ratio, type Row } from './figures.ts';
import { cpuMs, peakMegabytes } from './usage.ts';

const PAIRS = 21;

async function credentialsIn(folder: string) {
  const now = Date.now();
  const ca = await createCa('bench', now);
  const terms = { commonName: 'bench', unit: 'bench', issuedAt: now, notAfter: now + DAY_MS };
  const leaf = await issueLeaf(ca, { ...terms, names: ['localhost', '127.0.0.1'], usages: ['server', 'client'] });
  const file = (name: string, text: string) => (writeFileSync(join(folder, name), text), join(folder, name));
  const files = { ca: file('ca', ca.cert), cert: file('cert', leaf.cert), key: file('key', leaf.key) };
  return { serving: { ...leaf, ca: ca.cert }, tls: { ...files, serverName: 'localhost' }, file };
}

/** An empty environment, as in a container: NODE_EXTRA_CA_CERTS alone would double the floor. */
async function bareNode() {
  const times = await run('env', [
    '-i',
    'bash',
    '-c',
    'TIMEFORMAT="%3U %3S"; exec 2>&1; time "$0" -e 0',
    process.execPath,
  ]);
  return { first: sum(times.trim().split(' ').map(Number)) * 1000 };
}

async function oneJob(args: string[], { serving, tls, file }: Awaited<ReturnType<typeof credentialsIn>>) {
  const used: Record<string, number> = {};
  const opensearch = await startFakeOpenSearch({ ...serving, requestCert: true });
  opensearch.intercept = () => void (used.toOpenSearch ??= cpuMs(worker.pid));
  const input = { nodes: [{ name: 'n-2' }], expected: opensearch.state.nodes, retire: false, returning: [] };
  const request = {
    operation: 'restart',
    input,
    cluster: { name: 'logs' },
    connection: { urls: [opensearch.url], tls },
  };
  const data: Record<string, string> = { request: JSON.stringify(request) };

  const api = createServer(serving, async (call, reply) => {
    used.first ??= cpuMs(worker.pid);
    if (call.method === 'PATCH') Object.assign(data, ((await json(call)) as { data: object }).data);
    if (data.result) Object.assign(used, { whole: cpuMs(worker.pid), peak: peakMegabytes(worker.pid) });
    reply.end(JSON.stringify({ metadata: { uid: 'uid', resourceVersion: '1' }, data }));
  });
  await once(api.listen(0, '127.0.0.1'), 'listening');
  const server = `https://127.0.0.1:${(api.address() as AddressInfo).port}`;
  const kubeconfig = {
    'current-context': 'bench',
    clusters: [{ name: 'bench', cluster: { server, 'certificate-authority': tls.ca } }],
    users: [{ name: 'bench', user: { token: 'token' } }],
    contexts: [{ name: 'bench', context: { cluster: 'bench', user: 'bench' } }],
  };
  const worker = spawn(process.execPath, [...args, '--namespace', 'default', '--request', 'job'], {
    env: { KUBECONFIG: file('kubeconfig', JSON.stringify(kubeconfig)) },
    stdio: ['ignore', 'ignore', 'inherit'],
    timeout: 60_000,
  });
  await once(worker, 'close');
  api.close();
  opensearch.stop();
  if (JSON.parse(data.result ?? '{}').outcome !== 'succeeded') throw new Error(`The worker answered ${data.result}`);
  return used;
}

export async function* workerCost(): AsyncGenerator<Row> {
  const args = await build('worker');
  using folder = mkdtempDisposableSync(join(tmpdir(), 'bench-'));
  const credentials = await credentialsIn(folder.path);
  const runs = await alternate<Record<string, number>>(PAIRS, {
    floor: bareNode,
    operator: () => oneJob(args, credentials),
  });
  const ours = (key: string) => runs.operator.map((used) => used[key]);
  const cpuTo = (key: string) => ratio('ms', { operator: ours(key), floor: runs.floor.map(({ first }) => first) });
  yield* [
    { work: 'Worker: CPU time to its first request', ...cpuTo('first'), target: 2.5 },
    { work: 'Worker: CPU time to its first request to OpenSearch', ...cpuTo('toOpenSearch') },
    { work: 'Worker: CPU time of a whole restart Job', ...cpuTo('whole') },
    { work: 'Worker: peak memory', result: figure('MB', ...ours('peak')), target: 80 },
  ];
}

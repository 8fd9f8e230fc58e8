import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** One manager process, with its log and its health endpoints. */
export async function startReplica(program, args) {
  const probe = createServer().listen(0);
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');

  const child = spawn(process.execPath, [program, `--health-port=${port}`, ...args]);
  const replica = {
    log: '',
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

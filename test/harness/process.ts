import { execFile, execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { memoize } from 'es-toolkit';

export const PROJECT = join(import.meta.dirname, '../..');

export interface RunOptions {
  /** Text, or an object that is sent as JSON. */
  input?: string | object;
  timeoutMs?: number;
}

/** Resolves to the standard output. Rejects with the standard error in the message. */
export function run(command: string, args: string[], { input, timeoutMs = 120_000 }: RunOptions = {}) {
  return new Promise<string>((resolve, reject) => {
    const child = execFile(command, args, { timeout: timeoutMs, maxBuffer: 2 ** 28 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    // A program that exits without reading its input is judged by its exit code.
    child.stdin?.on('error', () => {}).end(typeof input === 'object' ? JSON.stringify(input) : input);
  });
}

const prefixOf = memoize((program: string) =>
  execFileSync(join(PROJECT, 'test/bin/program'), [program], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  }).trim(),
);

/** The path of helm, cosign or another program that `test/bin/cache.sh` knows, installed on first use. */
export const cachedProgram = (name: string, version?: string) =>
  join(prefixOf(version ? `${name}-${version}` : name), 'bin', name);

/** The path of kubectl, etcd or a Kubernetes server, installed on first use. A version is written as `1.30`. */
export function kubernetesProgram(name: string, version?: string) {
  return join(prefixOf(version ? `kubernetes-${version}` : 'kubernetes'), 'bin', name);
}

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

export const SANDBOX = join(import.meta.dirname, 'sandbox');

export const isInsideSandbox = () => existsSync('/run/sandbox');

/** Runs a command of the sandbox in view of the user, and tells whether it succeeded. */
export const sandbox = (...args: string[]) => spawnSync(SANDBOX, args, { stdio: 'inherit' }).status === 0;

/** Gives the running sandbox the images of the released commit, and puts its manifests into the cache. */
export const loadRelease = () =>
  spawnSync(join(import.meta.dirname, 'operator'), ['load-release'], { stdio: 'inherit' }).status === 0;

export const isSandboxRunning = () => spawnSync(SANDBOX, ['status']).status === 0;

/** One line that names what this machine lacks, or nothing. */
export function missingPrerequisite() {
  const { status, stderr } = spawnSync(SANDBOX, ['check'], { encoding: 'utf8' });
  return status === 0 ? undefined : stderr.trim();
}

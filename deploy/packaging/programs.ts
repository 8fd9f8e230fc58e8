/** Runs the programs that a release needs. */
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { memoize } from 'es-toolkit';

export const PROJECT = join(import.meta.dirname, '../..');

/** The project's scripts install these from conda-forge, each under the name on the right. Others come from the PATH. */
const INSTALLED: Record<string, string> = {
  cosign: 'cosign',
  helm: 'helm',
  kubectl: 'kubernetes',
  skopeo: 'skopeo',
  syft: 'syft',
};

const pathOf = memoize((program: string): string => {
  const name = INSTALLED[program];
  return name ? join(run(join(PROJECT, 'test/bin/program'), [name]).trim(), 'bin', program) : program;
});

/** Returns the standard output. Throws with the end of the standard error. */
export function run(program: string, args: string[], { cwd = PROJECT, env = {} } = {}) {
  const { error, status, stdout, stderr } = spawnSync(pathOf(program), args, {
    cwd,
    env: { ...process.env, ...env },
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  if (error) throw new Error(`Cannot run ${program}, which a release needs: ${error.message}`);
  if (status !== 0) throw new Error(`${program} ${args[0]} failed: ${(stderr || stdout).trim().slice(-2000)}`);
  return stdout;
}

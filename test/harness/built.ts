/** The programs as they ship, in `dist/`. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from './process.ts';

type Program = 'controller' | 'worker' | 'plugin';

/** Bundles each program once. Child processes inherit the list, so no test rewrites a bundle that another one runs. */
export function bundle(...programs: Program[]) {
  const done = process.env.OPERATOR_BUNDLED?.split(',') ?? [];
  const missing = programs.filter((program) => !done.includes(program));
  if (missing.length === 0) return;
  execFileSync(process.execPath, ['shared/bundle.js', ...missing], { cwd: PROJECT });
  process.env.OPERATOR_BUNDLED = [...done, ...missing].join();
}

const dockerfileOf = (program: Program) => readFileSync(join(PROJECT, `Dockerfile.${program}`), 'utf8');

/** The variables that a program's Dockerfile sets. */
export const environmentOf = (program: Program) =>
  Object.fromEntries([...dockerfileOf(program).matchAll(/^ENV (\w+)=(.*)/gm)].map(([, name, value]) => [name, value]));

/** Bundles a program, and gives the arguments for Node from its Dockerfile's entry point. */
export async function build(program: 'controller' | 'worker'): Promise<string[]> {
  bundle(program);
  const [, ...args] = JSON.parse(/^ENTRYPOINT (.*)/m.exec(dockerfileOf(program))[1]);
  return args.map((arg) => arg.replace('/app/', `${PROJECT}/dist/`));
}

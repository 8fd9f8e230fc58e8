/** The programs as their images run them, from what `npm run build` has put into `dist/`. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, run } from './process.ts';

/** Builds one, and gives the arguments for Node from its Dockerfile's entry point. */
export async function build(program: 'controller' | 'worker'): Promise<string[]> {
  await run('npm', ['run', '--prefix', PROJECT, `build:${program}`]);
  const dockerfile = readFileSync(join(PROJECT, `Dockerfile.${program}`), 'utf8');
  const [, ...args] = JSON.parse(/^ENTRYPOINT (.*)/m.exec(dockerfile)[1]);
  return args.map((arg) => arg.replace('/app/', `${PROJECT}/dist/`));
}

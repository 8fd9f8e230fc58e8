import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { missingPrerequisite, SANDBOX, sandbox } from '../../sandbox/control.ts';
import type { Row } from '../figures.ts';

/** In an empty sandbox, which is taken down afterwards so that it disturbs no other benchmark. */
export async function* operationsCost(pairs: number): AsyncGenerator<Row> {
  const missing = missingPrerequisite();
  if (missing) throw new Error(`${missing} The groups worker, fleet and planning run without it.`);
  if (!(sandbox('down') && sandbox('up') && sandbox('deploy'))) throw new Error('The sandbox did not start.');
  const { status, stdout } = spawnSync(SANDBOX, ['exec', 'node', join(import.meta.dirname, 'main.ts'), String(pairs)], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  sandbox('down');
  if (status !== 0) throw new Error('The benchmarks on real nodes failed.');
  yield* JSON.parse(stdout);
}

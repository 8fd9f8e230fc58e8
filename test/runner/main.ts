/** Runs the layers of tests, each where it belongs, and ends with one line of totals. */
import { Argument, program } from 'commander';
import { sumBy } from 'es-toolkit';
import { PROJECT } from '../harness/process.ts';
import { endToEnd } from './end-to-end.ts';
import { integration, unit } from './fast.ts';
import { long } from './long.ts';
import type { Tally } from './mocha.ts';

program
  .addArgument(new Argument('<layer>').choices(['fast', 'all', 'unit', 'integration', 'e2e', 'long', 'soak']))
  .argument(
    '[mocha...]',
    'test files and options for mocha, such as --grep; for the layer long, a group may come first',
  )
  .option('--context <name>', 'run the end-to-end tests in this kube context, not in the sandbox')
  .option('--no-load', 'test the operator that is deployed, without building or applying anything')
  .allowUnknownOption()
  .parse();

process.chdir(PROJECT);
const [layer, ...args] = program.args;
const { context, load } = program.opts();
const layers = { fast: ['unit', 'integration'], all: ['unit', 'integration', 'e2e'] }[layer] ?? [layer];
if (layers.length > 1 && args.length > 0)
  program.error('To choose tests, use test:unit, test:integration or test:e2e.');
const runs = (name: string) => layers.includes(name);
const tallies: Tally[] = [];

if (runs('unit')) tallies.push(await unit(args));
if (runs('integration')) tallies.push(await integration(args));
if (runs('e2e')) {
  const suite = { folder: 'test/e2e', timeout: '15m', args };
  tallies.push(await endToEnd(suite, { context, load, fresh: layer === 'all' }));
}
if (layer === 'long') tallies.push(...(await long(args, { context, load })));
if (layer === 'soak')
  tallies.push(await endToEnd({ folder: 'test/soak', timeout: '15m', args }, { context, load, fresh: load }));

const [passed, failed, skipped] = (['passed', 'failed', 'skipped'] as const).map((key) =>
  sumBy(tallies, (tally) => tally[key]),
);
const skipsFail = process.env.CI === 'true' && skipped > 0;
if (skipsFail) console.error('With CI=true, a skipped test fails the run.');
console.log(`${passed} passed, ${failed} failed, ${skipped} skipped`);
process.exit(failed > 0 || skipsFail ? 1 : 0);

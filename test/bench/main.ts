/** Runs the benchmarks one after another, prints a table and writes JSON. A missed target is shown, and fails nothing. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Argument, InvalidArgumentError, program } from 'commander';
import { PROJECT } from '../harness/process.ts';
import { isMet, progress, type Row } from './figures.ts';
import { fleetCost } from './fleet.ts';
import { operationsCost } from './operations/sandboxed.ts';
import { planningCost } from './planning.ts';
import { lineOf, tableOf } from './report.ts';
import { workerCost } from './worker.ts';

const GROUPS = {
  operations: ({ pairs }) => operationsCost(pairs),
  worker: workerCost,
  fleet: ({ clusters }) => fleetCost(clusters),
  planning: planningCost,
};

const multipleOf = (step: number, most: number) => (text: string) => {
  const number = Number(text);
  if (number >= step && number <= most && number % step === 0) return number;
  throw new InvalidArgumentError(
    `It must be ${step > 1 ? `a multiple of ${step}` : 'a whole number'}, from ${step} to ${most}.`,
  );
};

program
  .addArgument(new Argument('[groups...]', 'default: all').choices(Object.keys(GROUPS)))
  .option('--pairs <number>', 'runs of the operator and the floor on real nodes', multipleOf(1, 15), 5)
  .option('--clusters <number>', 'the size of the fleet', multipleOf(10, 2000), 1000)
  .option('--out <file>', 'where the JSON goes', join(PROJECT, 'dist/bench.json'))
  .parse();

const options = program.opts();
const out = resolve(process.env.INIT_CWD ?? '.', options.out);
const machine = {
  cpu: cpus()[0].model,
  cores: cpus().length,
  gigabytes: Math.round(totalmem() / 1e9),
  node: process.version,
};
const rows: Row[] = [];

mkdirSync(dirname(out), { recursive: true });
process.chdir(PROJECT);
for (const group of program.args.length > 0 ? program.args : Object.keys(GROUPS)) {
  progress(`Measuring: ${group}`);
  for await (const row of GROUPS[group](options)) {
    progress(lineOf(row));
    rows.push(row);
    // After each row, so that a failure loses none of the earlier ones.
    const report = { at: new Date(), machine, rows: rows.map((one) => ({ ...one, met: isMet(one) })) };
    writeFileSync(out, `${JSON.stringify(report, undefined, 2)}\n`);
  }
}
console.log(`\n${await tableOf(rows)}\nEvery run is in ${out}.`);
process.exit();

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { program } from 'commander';
import { missingPrerequisite } from '../sandbox/control.ts';
import { endToEnd, type Place } from './end-to-end.ts';
import { fileOf, filesOf, type Group, groups, SIMULATION } from './groups.ts';
import { isFile, mocha, SET_UP_FAILED, skip, type Tally } from './mocha.ts';

type Where = Pick<Place, 'context' | 'load'>;

const NAMES = [...Object.keys(groups), SIMULATION];

const scenarios = (args: string[], place: Place) => endToEnd({ folder: 'test/long', timeout: '30m', args }, place);

const isSetUp = ({ setUp }: Pick<Group, 'setUp'>) => !setUp || spawnSync(setUp, { stdio: 'inherit' }).status === 0;

/** Runs scenarios that reach npm's registry or start servers of their own, and so cannot run in the sandbox. */
async function onHost(args: string[]) {
  const suite = { folder: 'test/long', timeout: '30m', args };
  if (missingPrerequisite()) return skip(suite);
  return isSetUp({ setUp: 'test/bin/set-up-release' }) ? mocha(suite) : SET_UP_FAILED;
}

/** The sandbox's scripts read their settings from the environment, and one group's must not reach the next. */
async function withEnv<T>(env: Group['env'] = {}, work: () => Promise<T>) {
  const before = { ...process.env };
  Object.assign(process.env, env);
  try {
    return await work();
  } finally {
    for (const name of Object.keys(env)) delete process.env[name];
    Object.assign(process.env, before);
  }
}

/** 100,000 histories, half on each of two cores. */
function simulate(options: string[]) {
  const first = Number(process.env.SIMULATION_SEED ?? 1);
  const suite = { folder: 'test/unit/simulation', timeout: '2h', args: options };
  return Promise.all(
    [first, first + 1].map((seed) => mocha(suite, { env: { SIMULATION_HISTORIES: '50000', SIMULATION_SEED: seed } })),
  );
}

async function runGroup(name: string, options: string[], place: Where) {
  if (name === SIMULATION) return simulate(options);
  const group = groups[name];
  if (!isSetUp(group)) return [SET_UP_FAILED];
  const args = [...(group.parallel ? ['--parallel', '--jobs=2'] : []), ...options, ...group.scenarios.map(fileOf)];
  const { fromRelease, empty } = group;
  return [
    ...(group.onHost ? [await onHost(['--parallel', '--jobs=2', ...options, ...group.onHost.map(fileOf)])] : []),
    await withEnv(group.env, () => scenarios(args, { ...place, fresh: place.load, fromRelease, empty })),
  ];
}

/** Files and mocha's options choose scenarios, which run one after another in the sandbox as it is. */
function runChosen(args: string[], place: Where) {
  const paths = args.filter(isFile).map((path) => resolve(path));
  const isNamed = (group: Group) => filesOf(group).some((file) => paths.includes(resolve(file)));
  const wholeFolder = paths.length === 0 || paths.includes(resolve('test/long'));
  const all = Object.values(groups);
  const hostFiles = all.flatMap((group) => group.onHost ?? []).map((name) => resolve(fileOf(name)));
  if (!wholeFolder && paths.every((path) => hostFiles.includes(path))) return onHost(args);
  const empty = all.some((group) => group.empty && isNamed(group));
  const ignored = all.filter((group) => wholeFolder && group.ownSandbox && !isNamed(group)).flatMap(filesOf);
  const chosen = all.filter((group) => !group.ownSandbox && (wholeFolder || isNamed(group)));
  if (!chosen.every(isSetUp)) return SET_UP_FAILED;
  return withEnv(Object.assign({}, ...chosen.map(({ env }) => env)), () =>
    scenarios([...ignored.map((file) => `--ignore=${file}`), ...args], { ...place, fresh: false, empty }),
  );
}

/** The first argument may name a group. Without any argument, every group runs. */
export async function long(args: string[], place: Where): Promise<Tally[]> {
  const [first, ...options] = args;
  if (first !== undefined && !NAMES.includes(first)) {
    if (first.startsWith('-') || isFile(first) || existsSync(first)) return [await runChosen(args, place)];
    program.error(`There is no group or file "${first}". The groups are ${NAMES.join(', ')}.`);
  }
  const tallies: Tally[] = [];
  for (const name of first ? [first] : NAMES) {
    const start = Date.now();
    tallies.push(...(await runGroup(name, options, place)));
    console.log(`The group ${name} took ${((Date.now() - start) / 60_000).toFixed(1)} minutes.`);
  }
  return tallies;
}

import { sumBy } from 'es-toolkit';
import * as fc from 'fast-check';
import { safetyRules, type Rules } from '../../../shared/safety/rules.ts';
import { resourceOf } from './kubernetes/store.ts';
import { newController } from './operator/reconciler.ts';
import { randomFrom } from './random.ts';
import { pool, VERSIONS } from './spec.ts';
import { calmDown } from './story/calm.ts';
import { apply, edits } from './story/edits.ts';
import { faults } from './story/faults.ts';
import { fleetFaults, newFleet } from './story/fleet.ts';
import { drainEveryMachine, machines } from './story/machines.ts';
import { requests } from './story/requests.ts';
import { routing } from './story/routing.ts';
import { surroundings } from './story/surroundings.ts';
import { isQuiet, tick } from './tick.ts';
import { createWorld, START, type World } from './world.ts';

const LAYOUTS = {
  three: [pool('m', 3, 'md')],
  single: [pool('m', 1, 'md')],
  pair: [pool('m', 2, 'md')],
  five: [pool('m', 5, 'md')],
  dedicated: [pool('m', 3, 'm'), pool('d', 3, 'd')],
  wide: [pool('m', 1, 'm'), pool('d', 5, 'd')],
  mixed: [pool('m', 3, 'md'), pool('d', 2, 'd'), pool('x', 1, '')],
  fixed: [pool('m', 3, 'md', { storageClass: 'fixed' })],
  local: [pool('m', 2, 'md', { storageClass: 'local' }), pool('d', 1, 'd')],
  ephemeral: [pool('m', 1, 'm'), pool('d', 3, 'd', { emptyDir: true })],
  disposable: [pool('m', 3, 'md', { emptyDir: true })],
};

const recordOf = (world: World) => resourceOf(world).record;

/** Races live in short moments, so an event waits for one rather than hoping to hit it. */
const MOMENTS: Record<string, (world: World) => unknown> = {
  now: () => true,
  rest: ({ lastPlan }) => lastPlan?.reasons.length === 0,
  holding: (world) =>
    world.runs.some(({ job }) => job.lane === 'disruption' && world.api.configMaps.get(job.name).started),
  permitted: (world) => recordOf(world).jobs.some(({ name }) => world.api.configMaps.get(name)?.result),
  spending: (world) => recordOf(world).disruption?.stage === 'Spending',
  spent: (world) => recordOf(world).returning.length > 0 || recordOf(world).disruption?.stage === 'Spent',
  later: () => false,
};

/** Everything that can happen to a cluster. A new feature adds its table here. */
const happenings = { ...edits, ...faults, ...machines, ...requests, ...routing, ...surroundings };

const integer = fc.noShrink(fc.noBias(fc.integer()));
const oneOf = <T>(values: T[]) => fc.noBias(fc.constantFrom(...values));

const event = fc.record({
  when: oneOf(Object.keys(MOMENTS)),
  ticks: oneOf([0, 0, 1, 2, 4]),
  what: oneOf([
    ...Object.keys(happenings),
    'changeLoad',
    'cancel',
    'upgradeOperator',
    'configureAll',
    'shrink',
    'resizeDisk',
    'revert',
    'cordon',
    'cordon',
    'cordon',
    'evict',
    'evict',
    'deposeLeader',
    'deposeLeader',
    'wakeDeposed',
    'failCalls',
    'failCalls',
    'failCalls',
  ]),
  choice: integer,
});

export const histories = fc.record({
  layout: oneOf(Object.keys(LAYOUTS)),
  replicas: oneOf([[1], [1], [1, 2], [1, 0], [0]]),
  batchSize: oneOf([1, 3]),
  /** Most begin on a cluster that has formed; the rest begin while it forms. */
  formed: oneOf([true, true, true, true, false]),
  /** The operator may be new from the first event on. */
  upgraded: oneOf([false, false, false, true]),
  pace: oneOf([0.9, 0.7, 0.5]),
  schedule: integer,
  first: fc.record({ what: oneOf(Object.keys({ ...edits, ...requests })), choice: integer }),
  events: fc.noBias(fc.array(event, { maxLength: 12, size: 'max' })),
});
export type History = typeof histories extends fc.Arbitrary<infer Value> ? Value : never;

/** OpenSearch cannot open a volume that a later version has opened, so an upgrade that has begun is never taken back. */
const REVERSIBLE = Object.keys(edits).filter((name) => !['upgrade', 'leap', 'brokenUpgrade'].includes(name));

/** A claim shrinks, and a node loses a role, only by a replacement. That needs a node to spare, and a class that grows. */
const CAN_REPLACE = ['five'];

const dataNodesIn = (layout: string) => sumBy(LAYOUTS[layout], ({ data, replicas }) => (data ? replicas : 0));

/** One edit of a formed cluster, and some time later the earlier spec again. The user does nothing else. */
export const reverts = fc
  .tuple(histories, oneOf([...REVERSIBLE, 'cutOffAll', 'cutOffAll']), oneOf([1, 3, 8, 20, 50, 500, 500]))
  .filter(([{ layout }, what]) => !['resizeDisk', 'changeRoles'].includes(what) || CAN_REPLACE.includes(layout))
  .map(([history, what, revertsAfter]) => ({
    ...history,
    // No drain gives up a replica, so the earlier spec must have a node for each.
    replicas: history.replicas.map((count) => Math.min(count, dataNodesIn(history.layout) - 1)),
    ...{ formed: true, upgraded: false, first: { ...history.first, what }, events: [], revertsAfter },
  }));

/** A rival cluster competes for the one rollout slot, and Jobs are evicted or die with their Kubernetes nodes. */
export const contended = fc
  .tuple(
    histories,
    fc.array(oneOf([undefined, undefined, ...Object.keys(fleetFaults)]), { minLength: 12, maxLength: 12 }),
  )
  .map(([history, swaps]) => ({
    ...history,
    contended: true,
    events: history.events.map((each, position) => ({ ...each, what: swaps[position] ?? each.what })),
  }));

/** A formed cluster, whose machines are drained one after another. Nothing else happens to it. */
export const drains = histories.map((history) => ({ ...history, formed: true, drains: true, events: [] }));

/** A cluster with local data meets a cordon or a deleted machine first. One cordon in four is taken back in mid-move. */
export const cordons = fc
  .tuple(histories, oneOf(['local', 'ephemeral', 'disposable']), oneOf(['cordon', 'cordon', 'cordon', 'deleteMachine']))
  .map(([history, layout, what]) => {
    const takenBack =
      history.schedule % 4 === 0
        ? [{ when: 'now', ticks: 0, what: 'uncordonDuringMove', choice: history.schedule }]
        : [];
    return {
      ...history,
      layout,
      formed: true,
      first: { ...history.first, what },
      events: [...takenBack, ...history.events],
    };
  });

async function runUntil(world: World, moment: string) {
  for (let ticks = 0; ticks < 40 && !MOMENTS[moment](world); ticks++) {
    await tick(world);
    if (isQuiet(world)) return;
  }
}

async function play(
  world: World,
  history: History & { jobEveryMs?: number; revertsAfter?: number; contended?: boolean; drains?: boolean },
) {
  if (history.contended) world.fleet = newFleet();
  if (history.jobEveryMs) world.rateLimit = { everyMs: history.jobEveryMs, nextAt: 0 };
  const first = { version: VERSIONS[0], pools: LAYOUTS[history.layout], batchSize: history.batchSize };
  apply(world, first);
  world.leader = newController(world);
  if (history.formed) await runUntil(world, 'rest');
  world.pace = history.pace;
  if (history.drains) return drainEveryMachine(world).then(() => calmDown(world, { byHand: false }));
  if (history.upgraded) happenings.upgradeOperator(world, randomFrom(history.schedule));
  for (const { when, ticks, what, choice } of [{ when: 'now', ticks: 0, ...history.first }, ...history.events]) {
    await runUntil(world, when);
    for (let left = ticks; left > 0; left--) await tick(world);
    world.idleTicks = 0;
    await (happenings[what] ?? fleetFaults[what])(world, randomFrom(choice));
  }
  if (history.revertsAfter === undefined) return calmDown(world);
  for (let left = history.revertsAfter; left > 0 && !isQuiet(world); left--) await tick(world);
  apply(world, first);
  await calmDown(world, { byHand: false });
}

/** Runs one history to its end, or to the first broken invariant. */
export async function simulate(
  history: History,
  rules: Rules = safetyRules,
  checksPermits = true,
): Promise<{ world: World; error?: Error }> {
  const world = createWorld(history.schedule, rules, history.replicas);
  world.checksPermits = checksPermits;
  try {
    await play(world, history);
    return { world };
  } catch (error) {
    return { world, error };
  }
}

export const traceOf = ({ trace }: World) =>
  trace
    .map(
      ([time, line]) =>
        `${((time - START) / 1000).toFixed(1).padStart(8)} s  ${typeof line === 'string' ? line : line()}`,
    )
    .join('\n');

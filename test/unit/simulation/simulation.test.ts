import { expect } from 'chai';
import * as fc from 'fast-check';
import { type Rules, safetyRules } from '../../../shared/safety/rules.ts';
import { contended, cordons, drains, histories, type History, reverts, simulate, traceOf } from './history.ts';
import { CALLS } from './operator/ports.ts';

const HISTORIES = Number(process.env.SIMULATION_HISTORIES ?? 2000);
const SEED = Number(process.env.SIMULATION_SEED ?? 1);
const BUDGET_MS_EACH = 30;

/** A simulation that never gets here would pass without showing anything. Each is met in 1 history of 400 or more. */
const LANDMARKS = [
  ...['Restart after restart', 'Restart after drain', 'Replace after drain', 'Remove after drain'].map(
    (way) => `a member went: ${way}`,
  ),
  ...['died', 'failed', 'hung', 'ran twice'].map((fate) => `a Job ${fate}`),
  ...[
    'EveryNodePresent',
    'EveryShardAlive',
    'ShardsRecovered',
    'KeepLastCopy',
    'RoomElsewhere',
    'NodeEmpty',
    'ManagerRemains',
  ].map((rule) => `a worker waited: ${rule}`),
  ...[
    'RolledBack',
    'CanaryFailed',
    'DowngradeRefused',
    'MajorVersionSkipped',
    'ExpansionRefused',
    'ClaimRefused',
    'PermitVoid',
    'PermitRevoked',
  ],
  ...['Restart', 'Replace', 'Drill'].map((action) => `a request was done: ${action}`),
  ...['added a node', 'removed a node', 'grew a disk'].map((deed) => `the autoscaler ${deed}`),
  'a request failed',
  'a request was cancelled in progress',
  'a member went under a waiver',
  'a batch went together',
  'a manager retired',
  'an outage was announced',
  'a pool hibernated',
  'a volume grew',
  'an eviction was granted',
  'an eviction was refused',
  'a pod with local data was evicted',
  'only a last copy or vote stopped an eviction',
  'a claim that was grown by hand was kept',
  'an edit of diskSize shrank a claim',
  'a node kept an older rendering',
  'a restart brought a new rendering',
  'a pod that had never started got a new rendering',
  'a rendering was rolled back',
  ...CALLS.filter((name) => !['loadSecrets', 'checkClaim'].includes(name)).map((name) => `a call failed: ${name}`),
  'a reconcile had no plan',
  'a step was past its deadline',
  'a stale record was refused',
  'a stale step was refused',
  'a deposed leader took a step',
  "a deposed leader's step was refused",
  'the user had exclusions',
  'searches were steered',
  "the user's weights were kept in a restart",
  'a record was inherited',
];

const MOVES = [
  ...['Restart', 'Replace'].map((action) => `a node was moved: ${action}`),
  'a node was moved with a temporary node',
  'shards went to a marked machine for lack of room',
  'a move was cancelled',
  'a volume on a deleted machine was replaced',
];

/** What goes wrong without each rule. */
const PROTECTS: Record<keyof Rules, string> = {
  everyNodePresent: 'one disruption',
  everyShardAlive: 'no last copy destroyed',
  shardsRecovered: 'one copy at a time',
  keepLastCopy: 'never red',
  roomElsewhere: 'a home for new shards',
  nodeEmpty: 'no last copy destroyed',
  managerRemains: 'a vote remains',
  keepQuorum: 'quorum kept',
};

/** The smallest history that fast-check finds for which `fails` is true. */
async function findHistory(
  arbitrary: typeof histories,
  numRuns: number,
  fails: (history: History) => Promise<boolean>,
) {
  let smallest: History | undefined;
  const property = fc.property(arbitrary, async (history) => {
    const failed = await fails(history);
    if (failed) smallest = history;
    return !failed;
  });
  try {
    await fc.assert(property, { numRuns, seed: SEED });
  } catch (error) {
    if (!smallest) throw error;
  }
  return smallest;
}

async function report(history: History) {
  const { world, error } = await simulate(history);
  const replay = `SIMULATION_SEED=${SEED} SIMULATION_HISTORIES=${HISTORIES}`;
  return `${JSON.stringify(history)}\n${traceOf(world)}\n${error?.stack}\nTo see it again: ${replay}`;
}

describe('the simulation', function () {
  this.timeout(0);

  it(`keeps every invariant and converges in ${HISTORIES} histories`, async () => {
    const counts = new Map<string, number>();
    const before = process.cpuUsage();
    const failure = await findHistory(histories, HISTORIES, async (history) => {
      const { world, error } = await simulate(history);
      for (const landmark of world.reached) counts.set(landmark, (counts.get(landmark) ?? 0) + 1);
      return error !== undefined;
    });
    if (failure) expect.fail(await report(failure));

    const { user, system } = process.cpuUsage(before);
    expect((user + system) / 1000, 'milliseconds of CPU').to.be.below(Math.max(HISTORIES, 2000) * BUDGET_MS_EACH);
    expect(LANDMARKS.filter((landmark) => (counts.get(landmark) ?? 0) < Math.floor(HISTORIES / 400))).to.eql([]);
    expect(counts.get('converged'), 'histories in which faults left a quorum').to.be.above(HISTORIES * 0.85);
  });

  it('keeps them, and converges, when it may start only one Job in 25 s', async () => {
    let queued = 0;
    const rationed = histories.map((history) => ({ ...history, jobEveryMs: 25_000 }));
    const failure = await findHistory(rationed, 300, async (history) => {
      const { world, error } = await simulate(history);
      queued += Number(world.reached.has('JobQueued'));
      return error !== undefined;
    });
    if (failure) expect.fail(await report(failure));
    expect(queued, 'histories in which a Job waited').to.be.above(250);
  });

  it('returns to Ready with no step by hand when an edit is taken back', async () => {
    let cutOff = 0;
    const failure = await findHistory(reverts, HISTORIES / 4, async (history) => {
      const { world, error } = await simulate(history);
      cutOff += Number(world.reached.has('a node that no Job could reach was restarted'));
      return error !== undefined || !world.reached.has('converged');
    });
    if (failure) expect.fail(await report(failure));
    expect(cutOff, 'histories in which an edit cut the Jobs off').to.be.at.least(Math.floor(HISTORIES / 200));
  });

  it('keeps them beside a rival for the one rollout slot, while Jobs are evicted or die with their nodes', async () => {
    const reached: string[] = [];
    const failure = await findHistory(contended, HISTORIES / 8, async (history) => {
      const { world, error } = await simulate(history);
      reached.push(...world.reached);
      return error !== undefined;
    });
    if (failure) expect.fail(await report(failure));
    const rare = [
      'a rollout waited for a slot',
      'a rollout was held',
      'a node was restarted with the slot',
      'an observer died with its node',
      'a Job was evicted',
    ].filter((landmark) => reached.filter((one) => one === landmark).length < Math.floor(HISTORIES / 200));
    expect(rare).to.eql([]);
  });

  it('keeps them, and converges, when machines with local data are cordoned or deleted', async () => {
    const reached = new Set<string>();
    const failure = await findHistory(cordons, Math.max(150, HISTORIES / 16), async (history) => {
      const { world, error } = await simulate(history);
      for (const landmark of world.reached) reached.add(landmark);
      return error !== undefined;
    });
    if (failure) expect.fail(await report(failure));
    expect(MOVES.filter((landmark) => !reached.has(landmark))).to.eql([]);
  });

  it('ends the drain of every machine in turn, with no step by hand', async () => {
    const failure = await findHistory(drains, Math.ceil(HISTORIES / 50), async (history) => {
      const { world, error } = await simulate(history);
      return error !== undefined || !world.reached.has('converged');
    });
    if (failure) expect.fail(await report(failure));
  });

  it('replays a history exactly', async () => {
    for (const history of await fc.sample(histories, { numRuns: 20, seed: SEED })) {
      expect(traceOf((await simulate(history)).world)).to.equal(traceOf((await simulate(history)).world));
    }
  });

  async function expectBroken(invariant: string, rules: Rules, checksPermits: boolean) {
    const breaks = async (history: History) =>
      (await simulate(history, rules, checksPermits)).error?.['invariant'] === invariant;
    const found = await findHistory(fc.noShrink(histories), 5000, breaks);
    expect(found, 'a history that breaks it').to.be.an('object');
    expect((await simulate(found)).error, 'the same history with every check').to.equal(undefined);
  }

  it('names an invariant for every safety rule that it can exercise', () => {
    // No simulated cluster has a mounted index, so `test/unit/planning/warm.test.ts` covers that rule.
    expect([...Object.keys(PROTECTS), 'keepMounted']).to.have.members(Object.keys(safetyRules));
  });

  for (const rule of Object.keys(PROTECTS)) {
    it(`breaks "${PROTECTS[rule]}" without the rule ${rule}`, () =>
      expectBroken(PROTECTS[rule], { ...safetyRules, [rule]: () => undefined }, true));
  }

  it('breaks "never red" if a permit is used without being checked', () =>
    expectBroken('never red', safetyRules, false));
});

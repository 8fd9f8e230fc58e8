/** Histories in which a rival cluster competes for the one rollout slot, and in which Jobs run on Kubernetes nodes. */
import type { ClusterRecord } from '../../../../shared/api/cluster/record.ts';
import type { FleetMember } from '../../../../shared/planning/fleet.ts';
import type { Observed } from '../../../../shared/planning/model.ts';
import type { Plan } from '../../../../shared/planning/plan.ts';
import { timeOf } from '../../../../shared/planning/state.ts';
import type { Step } from '../../../../shared/planning/steps.ts';
import { HOSTS, NODE_GRACE_MS } from '../kubernetes/kubelet.ts';
import { put, resourceOf } from '../kubernetes/store.ts';
import { endRun } from '../operator/workers.ts';
import { specOf } from '../spec.ts';
import { demand, note, type World } from '../world.ts';
import type { Happening } from './edits.ts';
import { killHosts } from './faults.ts';

/** How long after its death a node's Lease gives it away. */
const SILENT_AFTER_MS = 22_000;

export const newFleet = () => ({
  rival: { key: 'rival', queued: true, rolledBack: false } as FleetMember,
  /** The rival as the controller's cache has it. */
  cached: undefined as FleetMember | undefined,
  /** When the rival's rollout or rollback ends. */
  until: 0,
  rolloutsLeft: 6,
  /** By the name of the Job. */
  hosts: new Map<string, string>(),
  /** The Jobs whose workers have died with their nodes. */
  stranded: new Set<string>(),
  evicted: new Set<string>(),
});

const deadFor = ({ deadHosts, now }: World, host?: string) => now - (deadHosts.get(host) ?? Infinity);

function setRival(world: World, changes: Partial<FleetMember>) {
  note(world, `the rival changes: ${JSON.stringify({ slot: null, ...changes })}`);
  world.fleet.rival = { ...world.fleet.rival, slot: undefined, ...changes };
}

/** The rival claims first and looks afterwards, as every cluster does, but it does not wait its turn. */
function runRival(world: World) {
  const { fleet, now, random } = world;
  const { slot, rolledBack } = fleet.rival;
  if (random.chance(0.3) || world.idleTicks > 0) fleet.cached = fleet.rival;
  const ours = resourceOf(world).record.rolloutSlot?.state;
  if (slot?.state === 'Claimed') {
    if (ours === 'Claimed' || ours === 'Held') return setRival(world, {});
    fleet.until = now + random.pick([5000, 60_000, 200_000]);
    return setRival(world, { slot: { ...slot, state: 'Held' } });
  }
  if (now < fleet.until) return;
  if (slot && random.chance(0.3)) {
    fleet.until = now + 100_000;
    setRival(world, { rolledBack: true });
  } else if (slot || rolledBack) setRival(world, { rolledBack: false });
  else if (fleet.rolloutsLeft > 0 && resourceOf(world).record.uuid && random.chance(0.25)) {
    fleet.rolloutsLeft--;
    setRival(world, { slot: { state: 'Claimed', since: timeOf(now) } });
  }
}

/** A Job on a dead node keeps the status that it had, and ends only when the node returns. */
function runHosts(world: World) {
  const { hosts, stranded } = world.fleet;
  for (const run of world.runs) {
    const { name } = run.job;
    if (!hosts.has(name)) {
      const host = world.random.pick(HOSTS.filter((each) => deadFor(world, each) < SILENT_AFTER_MS));
      if (host) hosts.set(name, host);
      else run.hungUntil = world.now + 1000;
    }
    if (!world.deadHosts.has(hosts.get(name))) continue;
    note(world, `${name} is on the dead node ${hosts.get(name)}`);
    stranded.add(name);
    world.runs = world.runs.filter((other) => other !== run);
  }
  for (const name of stranded) {
    if (world.deadHosts.has(hosts.get(name))) continue;
    stranded.delete(name);
    if (world.api.jobs.has(name)) put(world, 'jobs', name, { ended: true, ready: false });
  }
}

export function runFleet(world: World) {
  if (!world.fleet) return;
  runRival(world);
  runHosts(world);
}

/** Adds what the controller knows of the rival, of the nodes' Leases and of evictions. */
export function withFleet(world: World, observed: Observed): Observed {
  const { fleet } = world;
  if (!fleet) return observed;
  const jobs = new Map(observed.jobs);
  for (const { name, lane } of observed.record.jobs) {
    const job = jobs.get(name);
    if (!job) continue;
    const patienceMs = lane === 'observe' || !job.configMap?.started ? SILENT_AFTER_MS : NODE_GRACE_MS;
    const lost = !job.ended && deadFor(world, fleet.hosts.get(name)) >= patienceMs;
    jobs.set(name, { ...job, lost, evicted: fleet.evicted.has(name) });
  }
  const rival = observed.fresh && observed.record.rolloutSlot?.state === 'Claimed' ? fleet.rival : fleet.cached;
  const limits = { maxConcurrent: 1, holdAfterRollbacks: 1 };
  return { ...observed, jobs, fleet: { ...limits, key: 'ours', others: rival ? [rival] : [] } };
}

export function checkFleetPlan(world: World, { observation, record, budget, reasons }: Plan, observed: Observed) {
  const { fleet } = world;
  if (!fleet) return;
  for (const { name, lane } of observed.record.jobs) {
    const { ended, configMap } = observed.jobs.get(name) ?? {};
    const isLongDead = observed.now - world.deadHosts.get(fleet.hosts.get(name)) >= SILENT_AFTER_MS;
    if (isLongDead && configMap?.observation) {
      world.reached.add('an observer died with its node');
      demand(observation !== configMap.observation, 'no stale health', () => `the plan believes ${name}`);
      demand(observation ?? !budget.open, 'no stale health', () => 'the budget is open');
    }
    if (ended && fleet.evicted.has(name) && !configMap?.result) {
      world.reached.add('a Job was evicted');
      demand(!record.retries[lane]?.message.includes(name), 'an eviction is no failure', () => `${name} counts`);
    }
  }
  for (const { message } of reasons) {
    if (message.includes('maxConcurrent')) world.reached.add('a rollout waited for a slot');
    if (message.includes('holdAfterRollbacks')) world.reached.add('a rollout was held');
  }
}

export function checkSlot({ fleet }: World, { rolloutSlot }: ClusterRecord) {
  const both = rolloutSlot?.state === 'Held' && fleet?.rival.slot?.state === 'Held';
  demand(!both, 'one rollout', () => 'both clusters hold the slot');
}

/** Without the slot, the operator stops no serving node only to give it another spec. A move has another reason. */
export function checkRolloutStep(world: World, step: Step, { disruption, failed, rolloutSlot }: ClusterRecord) {
  if (!world.fleet || step.kind !== 'deletePod' || disruption.job !== 'restart') return;
  if (disruption.request || disruption.move) return;
  const { ready, pool, revision } = world.api.pods.get(step.node);
  const isServing = ready && world.cluster.members.some(({ name }) => name === step.node);
  if (!isServing || failed || specOf(revision) === specOf(world.api.sets.get(pool).revision)) return;
  demand(rolloutSlot?.state === 'Held', 'one rollout', () => `${step.node} is restarted without the slot`);
  world.reached.add('a node was restarted with the slot');
}

export const fleetFaults: Record<string, Happening> = {
  evictJob(world, choice) {
    const run = choice.pick(world.runs);
    if (!run) return;
    note(world, `FAULT ${run.job.name} is evicted`);
    world.fleet.evicted.add(run.job.name);
    endRun(world, run);
  },
  killObserversHost(world) {
    const host = world.fleet.hosts.get(world.runs.find(({ job }) => job.lane === 'observe')?.job.name);
    if (host) killHosts(world, [host]);
  },
};

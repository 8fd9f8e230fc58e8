import { isEqual, union } from 'es-toolkit';
import type { Layout } from '../contracts/jobs/layout.ts';
import { ROLLOUT_QUEUED } from '../planning/fleet.ts';
import { OBSERVER_LANE } from '../planning/jobs/observer.ts';
import type { Desired, Observed } from '../planning/model.ts';
import { plan } from '../planning/plan.ts';
import { HIBERNATION_WAITS } from '../planning/pools/hibernation.ts';
import { sameSpec } from '../planning/pools/nodes.ts';
import type { Reason } from '../reason.ts';
import { advance } from './advance.ts';
import { type Entry, entryOf } from './entries.ts';
import { createWorld, passTime, runJob, update, type World } from './world.ts';

interface Preview {
  entries: Entry[];
  /** Why the cluster would not come to be as the spec asks. */
  obstacle?: Reason;
  /** The pools in which a claim would be replaced, unless `observed.refusedClaims` says that it cannot be. */
  newClaims: string[];
  /** Why nodes would stay on machines that are marked for removal. */
  moveBlocked?: string;
}

/** A node takes about a dozen. */
const RECONCILES_FOR_EACH_NODE = 60;

/** A Job that gives a permit is shown with the disruption that it permits. */
const PERMITTING = ['restart', 'drain'];

const json = (value: unknown): unknown => JSON.parse(JSON.stringify(value));

/**
 * As the controller would find it: the spec's revisions are stored, and no clock is behind another. Where the spec has
 * not changed, the controller's rendering stands, since ours is made without Secrets and perhaps by another version.
 */
function prepared({ pools }: Desired, observed: Observed): Observed {
  const revisions = new Map(observed.revisions);
  for (const { name, revision } of pools) {
    if (!revision || observed.sets.some((set) => set.pool === name && sameSpec(set.revision, revision))) continue;
    const stored = revisions.get(name) ?? [];
    if (!stored.some(({ id }) => id === revision.id)) revisions.set(name, [...stored, revision]);
  }
  const times = [...observed.pods.flatMap(({ since, startedAt = 0 }) => [since, startedAt]), observed.now];
  return { ...observed, revisions, now: Math.max(...times), fresh: { evicting: false } };
}

/** Runs the first Job that can end. If none can, gives what the first is waiting for. */
function finishJob(world: World, entries: Entry[]): Reason | 'finished' | undefined {
  const waits: Reason[] = [];
  for (const job of world.observed.record.jobs.filter(({ lane }) => lane !== OBSERVER_LANE)) {
    const wait = runJob(world, job);
    if (wait) waits.push(wait);
    else {
      if (!PERMITTING.includes(job.operation)) entries.push({ action: 'Run', job: job.operation });
      return 'finished';
    }
  }
  return waits[0];
}

/**
 * Runs the planner against a model until nothing more happens. As in life, the planner is quicker than pods, and pods
 * are quicker than the Jobs that wait for them. Without `layout`, the model has no shards.
 */
export function preview(asked: Desired, observed: Observed, layout?: Layout): Preview {
  let desired = asked;
  const world = createWorld(desired.name, prepared(desired, observed), layout);
  const entries: Entry[] = [];
  if (asked.hibernate && observed.record.restoring)
    entries.push({ action: 'Wait', message: HIBERNATION_WAITS.message });
  update(world, { record: { ...world.observed.record, restoring: undefined } });
  let newClaims: string[] = [];
  const nodes = observed.pods.length + desired.pools.reduce((sum, { replicas }) => sum + replicas, 1);

  for (let count = 0; count < nodes * RECONCILES_FOR_EACH_NODE; count++) {
    // A back-off only delays.
    const record = { ...world.observed.record, retries: {} };
    update(world, { now: world.observed.now + 1, record });
    const decided = plan(desired, world.observed);
    update(world, { record: decided.record });
    newClaims = union(newClaims, decided.newClaims);
    for (const step of decided.steps) {
      const entry = entryOf(world, step, layout);
      if (entry) entries.push(entry);
      world.observed = advance(world.observed, step);
    }
    if (decided.steps.length > 0 || !isEqual(json(decided.record), json(record)) || passTime(world)) continue;

    const { jobs } = world.observed;
    const wait = finishJob(world, entries);
    // The planner answers what the Job of a move waits for, such as with a temporary node.
    if (wait === 'finished' || !isEqual(jobs, world.observed.jobs)) continue;
    const outcome = { entries, newClaims, moveBlocked: decided.moveBlocked };
    if (wait) return { ...outcome, obstacle: wait };
    const closed = decided.reasons.find(({ reason }) => reason === 'OutsideMaintenanceWindow');
    const queued = decided.reasons.find(({ reason }) => reason === ROLLOUT_QUEUED);
    const backup = decided.reasons.find((reason) => reason === desired.upgradeHold && !reason.stalled);
    if (desired.paused) return outcome;
    if (closed) {
      entries.push({ action: 'Wait', message: closed.message });
      desired = { ...desired, window: undefined };
    } else if (queued && world.observed.fleet) {
      entries.push({ action: 'Wait', message: queued.message });
      update(world, { fleet: undefined });
    } else if (backup) {
      entries.push({ action: 'Run', job: 'snapshot' });
      desired = { ...desired, upgradeHold: undefined };
    } else return { ...outcome, obstacle: decided.reasons.find(({ stalled }) => stalled) ?? decided.reasons[0] };
  }
  throw new Error('The planner does not come to rest in the preview.');
}

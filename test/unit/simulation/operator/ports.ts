/** The ports of the reconcile, for the model. Any call may fail, be held, or be the controller's last. */
import type { ClusterRecord } from '../../../../shared/api/cluster/record.ts';
import { ApiError } from '../../../../shared/kubernetes/api.ts';
import type { Observed } from '../../../../shared/planning/model.ts';
import { timeOf } from '../../../../shared/planning/state.ts';
import type { Budget } from '../../../../shared/planning/status/budget.ts';
import type { Step } from '../../../../shared/planning/steps.ts';
import { stalled } from '../../../../shared/reason.ts';
import { isConflict, ReasonError } from '../../../../shared/reconcile/errors.ts';
import type { ClusterPorts, Ports, Report } from '../../../../shared/reconcile/ports.ts';
import { checkStep } from '../invariants/disruptions.ts';
import { checkMove, checkMoveStep } from '../invariants/moves.ts';
import { checkRendering } from '../invariants/renderings.ts';
import { checkClaimStep, checkReplacement, noteDiskSizes } from '../invariants/volumes.ts';
import { isSame, put, replaced, resourceOf } from '../kubernetes/store.ts';
import { CLUSTER } from '../spec.ts';
import { checkFleetPlan, checkRolloutStep, checkSlot, withFleet } from '../story/fleet.ts';
import { demand, note, type Store, type World } from '../world.ts';
import { scaledDesired } from './autoscaler.ts';
import { observe } from './observe.ts';
import type { Controller } from './reconciler.ts';
import { operationsPort } from './requests.ts';
import { conflicts, take, type Writer } from './steps.ts';

export const CALLS = `load loadSecrets storeRevisions observeOperations observe checkClaim closeBudgets saveResults
  saveRecord applyStep applyBudgets keepUndo applyAddons cleanup closeExistingBudgets report`.split(/\s+/);

export class InjectedError extends ApiError {}

const [STALE, MOST_MS_AFTER_READ] = [new ApiError(409, 'The object has changed.'), 10_000];

function describe(record: ClusterRecord, fields: string[]) {
  const jobs = record.jobs.map(({ name, withdrawnAt }) => name + (withdrawnAt ? ' (withdrawn)' : ''));
  const disruption = record.disruption && { ...record.disruption, permit: undefined };
  const shown = { ...record, jobs, disruption };
  const told = fields.filter((key) => key !== 'sequence' && key !== 'rollout');
  return `record: ${told.map((key) => `${key}=${JSON.stringify(shown[key])}`).join(' ')}`.replaceAll('"', '');
}

/** Takes the checks out of `checkPermit`, by showing it a permit that was given this instant to the pods as they are. */
function withTrustedPermit(observed: Observed): Observed {
  const { record, pods, now } = observed;
  const { stage, permit } = record.disruption ?? {};
  if (stage !== 'Spending' || !permit) return observed;
  const members = pods
    .filter(({ ready, running, deleting }) => ready && running && !deleting)
    .map(({ name, uid }) => ({ name, podUid: uid }));
  const disruption = { ...record.disruption, permit: { ...permit, members, issuedAt: timeOf(now) } };
  return { ...observed, record: { ...record, disruption } };
}

const letsUnreadyGo = ({ disrupting, local }: Partial<Budget>) => !disrupting && local?.length === 0;

const hasBudget = ({ budget }: Store, wanted: Partial<Budget>) =>
  budget.get(CLUSTER)?.open === wanted.open &&
  budget.get(CLUSTER).extraPod === !!wanted.extraPod &&
  budget.get(CLUSTER).letsUnreadyGo === letsUnreadyGo(wanted);

export function portsFor(world: World, controller: Controller, hold: (step?: Step) => Promise<void>) {
  const { cache } = controller;
  const called: Record<string, unknown> & { report?: Report; defect?: unknown } = {};
  const write: Writer = (kind, name, fields) => {
    controller.asleepUntil = 0;
    cache[kind] = replaced<unknown>(cache[kind], name, put(world, kind, name, fields)) as never;
  };
  const { record: first, uid } = cache.resource.get(CLUSTER);
  let { record: stored, resourceVersion } = cache.resource.get(CLUSTER);
  const record = first.sequence === 0 ? { ...first, undo: world.undoCopy } : first;
  const desired = scaledDesired(cache);
  let [readAt, startsJob] = [world.now, false];
  // What is made for a resource that has been deleted is collected as garbage.
  const orphaned = () => resourceOf(world).uid !== uid;
  const fails = (name: string) => world.failing?.calls.includes(name) && world.now < world.failing.until;

  /** A call that fails with 504 has taken effect all the same. */
  const call =
    <Args extends unknown[], T>(name: string, effect: (...args: Args) => T | Promise<T>) =>
    async (...args: Args) => {
      called[name] ??= true;
      const status = fails(name) ? world.failing.status : undefined;
      if (status) world.reached.add(`a call failed: ${name}`);
      if (status && status !== 504) throw new InjectedError(status, name);
      try {
        const result = await effect(...args);
        if (!status) return result;
      } catch (error) {
        if (!(error instanceof ApiError || error instanceof ReasonError)) called.defect ??= error;
        if (isConflict(error)) called.conflict = true;
        throw error;
      }
      throw new InjectedError(status, name);
    };

  function setBudget(wanted: Partial<Budget>) {
    if (!hasBudget(world.api, wanted) && !orphaned())
      write('budget', CLUSTER, {
        open: wanted.open,
        extraPod: !!wanted.extraPod,
        letsUnreadyGo: letsUnreadyGo(wanted),
      });
  }

  function storeRevisions() {
    for (const { name, revision } of orphaned() ? [] : desired.pools) {
      const all = world.revisions.get(name) ?? [];
      if (!all.some(({ id }) => id === revision.id)) world.revisions.set(name, [...all, revision]);
    }
  }

  async function saveRecord(planned: ClusterRecord, _observed, _fields, confirm: boolean) {
    const { permit } = stored.disruption ?? {};
    const next =
      permit && planned.disruption?.permit ? { ...planned, disruption: { ...planned.disruption, permit } } : planned;
    const fields = Object.keys(next).filter((key) => !isSame(stored[key], next[key]));
    if (fields.length === 0 && !confirm) return;
    controller.asleepUntil = 0;
    await hold();
    if (resourceOf(world).resourceVersion !== resourceVersion) {
      world.reached.add('a stale record was refused');
      throw STALE;
    }
    if (fields.length === 0) return;
    note(world, () => describe(next, fields));
    if (startsJob) world.rateLimit.nextAt = world.now + world.rateLimit.everyMs;
    if (next.disruption?.id > stored.sequence) {
      checkReplacement(world, desired, next);
      checkMove(world, desired, stored, next, called.observation as never);
    }
    checkSlot(world, next);
    write('resource', CLUSTER, { record: next });
    ({ record: stored, resourceVersion } = resourceOf(world));
    await hold();
  }

  async function applyStep(step: Step, record: ClusterRecord) {
    const stopsNode = record.disruption?.stage === 'Spending' && /^delete(Pod|Claim)$/.test(step.kind);
    const isFresh = world.now - readAt <= MOST_MS_AFTER_READ;
    demand(!stopsNode || isFresh, 'no late step', () => `${step.kind} comes ${world.now - readAt} ms after the read`);
    await hold(step);
    const deposed = world.leader.cache !== cache;
    if (conflicts(world, step) || orphaned()) {
      world.reached.add(deposed ? "a deposed leader's step was refused" : 'a stale step was refused');
      throw STALE;
    }
    if (deposed) world.reached.add('a deposed leader took a step');
    const said = () =>
      `${deposed ? 'deposed ' : ''}step: ${JSON.stringify({ ...step, seen: undefined }).replaceAll('"', '')}`;
    world.trace.push([++world.now, said]);
    checkStep(world, step, stored, readAt);
    checkRolloutStep(world, step, stored);
    checkMoveStep(world, step, stored, readAt);
    checkRendering(world, step, desired, stored);
    checkClaimStep(world, step, desired, stored);
    take(world, step, stored, write);
  }

  function load(): ClusterPorts {
    noteDiskSizes(world, desired);
    const incomplete = fails('loadSecrets') ? [stalled('SecurityStateLost', '')] : [];
    const pools =
      incomplete.length > 0 ? desired.pools.map((pool) => ({ ...pool, revision: undefined })) : desired.pools;
    return {
      desired: { ...desired, pools },
      problems: [],
      incomplete,
      prepare: desired.paused || incomplete.length > 0 ? [] : [call('storeRevisions', storeRevisions)],
      resources: [operationsPort(world, cache, { call, hold, write })],
      observe: call('observe', async (fresh) => {
        if (fresh) await hold();
        readAt = world.now;
        const observed = withFleet(world, observe(world, cache, record, fresh));
        return fresh && !world.checksPermits ? withTrustedPermit(observed) : observed;
      }),
      checkClaim: call('checkClaim', (pool) => {
        if (desired.pools.find(({ name }) => name === pool)?.claim?.storageClass === 'missing')
          throw new ReasonError(stalled('ClaimRefused', `Pool ${pool}: no such storage class`));
      }),
      closeBudgets: call(
        'closeBudgets',
        (budget) => (setBudget({ ...budget, open: false, disrupting: true }), { evicting: false }),
      ),
      requestJobStarts(wanted) {
        startsJob = wanted > 0 && world.now >= world.rateLimit?.nextAt;
        return world.rateLimit ? Number(startsJob) : wanted;
      },
      saveRecord: call('saveRecord', saveRecord),
      applyStep: call('applyStep', applyStep),
      applyBudgets: call('applyBudgets', (budget) => {
        if (!hasBudget(cache, budget)) setBudget(budget);
        if (hasBudget(world.api, budget)) world.blame.budgetView = called.observation as never;
      }),
      followRecord: ({ undo }) => [call('keepUndo', () => orphaned() || (world.undoCopy = undo))],
      applyAddons: call('applyAddons', () => {}),
      cleanup(plan, observed) {
        try {
          checkFleetPlan(world, plan, observed);
        } catch (error) {
          called.defect ??= error;
        }
        [world.lastPlan, called.observation] = [plan, plan.observation];
        return fails('cleanup') ? [call('cleanup', () => {})] : [];
      },
    };
  }

  const ports: Ports = {
    now: () => world.now,
    load: call('load', load),
    closeExistingBudgets: call('closeExistingBudgets', () => {
      const extraPod = [...cache.pods.values()].some(({ pool, ordinal, deleting }) => {
        const set = cache.sets.get(pool);
        return !deleting && (!set || set.deleting || ordinal >= set.replicas);
      });
      const budget = cache.budget.get(CLUSTER);
      if (budget?.open || (budget && extraPod)) setBudget({ open: false, extraPod });
    }),
    reportStalled: async () => {},
    report(report) {
      called.report = report;
      return call('report', () => {})();
    },
  };
  return { ports, called };
}

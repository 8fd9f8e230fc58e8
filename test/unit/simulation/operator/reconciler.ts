/** Runs the real reconcile, one call of its ports at a time. */
import { isConflict } from '../../../../shared/reconcile/errors.ts';
import { reconcile } from '../../../../shared/reconcile/reconcile.ts';
import type { Step } from '../../../../shared/planning/steps.ts';
import { acts, demand, KINDS, type Store, type World } from '../world.ts';
import { InjectedError, portsFor } from './ports.ts';

/** What the controller is about to do: a step, another call, or nothing because its reconcile has ended. */
type Next = Step | undefined | 'done';

export interface Controller {
  cache: Store;
  /** Present while a reconcile is held before a call, where it could be frozen or killed. */
  resume?: () => void;
  /** Tells `advance` how far the reconcile has come. */
  waiter?: PromiseWithResolvers<Next>;
  /** Watches that deliver nothing until the given time. */
  stuckUntil: Partial<Record<keyof Store, number>>;
  /** After a reconcile that had nothing to write, the next waits for this time or for an event from a watch. */
  asleepUntil: number;
}

/** The real controller looks again sooner, but nothing may depend on that. */
const REQUEUE_MS = 5000;

export const newController = ({ api }: World): Controller => ({ cache: { ...api }, stuckUntil: {}, asleepUntil: 0 });

async function run(world: World, controller: Controller) {
  controller.asleepUntil = world.now + REQUEUE_MS;
  const hold = (step?: Step) =>
    new Promise<void>((resume) => {
      controller.resume = resume;
      controller.waiter.resolve(step);
    });
  const { ports, called } = portsFor(world, controller, hold);
  try {
    await reconcile(ports);
  } catch (error) {
    if (!isConflict(error) && !(error instanceof InjectedError)) throw error;
    // A report that fails after a conflict throws its own error in the conflict's place.
    if ((isConflict(error) || called.conflict) && !called.defect) return;
  }
  // The reconcile turns every error into a reason, a broken invariant too.
  if (called.defect) throw called.defect;
  demand(called.report, 'errors are reported', () => 'a reconcile has ended without its report');
  const { decided, reasons } = called.report;
  demand(decided || reasons.length > 0, 'errors are reported', () => 'there is no plan, and no reason');
  const defect = reasons.find(({ reason }) => reason === 'ControllerFailing');
  demand(!defect, 'errors are reported', () => `the reconcile has thrown by itself: ${defect.message}`);
  const budget = decided ? 'applyBudgets' : 'closeExistingBudgets';
  demand(called[budget], 'errors are reported', () => `a reconcile has ended without ${budget}`);
  if (reasons.some(({ message }) => message.includes('too slowly'))) world.reached.add('a step was past its deadline');
  if (!decided) world.reached.add('a reconcile had no plan');
}

/** Lets the controller go on until it is held again, and gives the step that it is about to apply there, or `done`. */
export function advance(world: World, controller: Controller): Promise<Next> {
  const { resume } = controller;
  controller.waiter = Promise.withResolvers();
  controller.resume = undefined;
  if (resume) resume();
  else
    run(world, controller).then(
      () => controller.waiter.resolve('done'),
      (error) => controller.waiter.reject(error),
    );
  return controller.waiter.promise;
}

export function refreshCaches(world: World) {
  const { cache, stuckUntil } = world.leader;
  for (const kind of KINDS) {
    if (cache[kind] === world.api[kind] || world.now < stuckUntil[kind] || !acts(world)) continue;
    cache[kind] = world.api[kind] as never;
    world.leader.asleepUntil = 0;
    world.changes++;
  }
}

export const isLeaderDue = ({ leader, now }: World) => leader.resume || now >= leader.asleepUntil;

export async function runLeader(world: World) {
  while ((await advance(world, world.leader)) !== 'done' && (acts(world) || acts(world) || acts(world)));
}

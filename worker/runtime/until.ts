import { setTimeout as sleep } from 'node:timers/promises';
import { attemptAsync, clamp } from 'es-toolkit';
import { messageOf } from '../../shared/logging.ts';
import { stalled, waiting, type Reason } from '../../shared/reason.ts';
import { readUuid } from '../gateway/cluster.ts';
import { isNoManager, OpenSearchError, Unreachable } from '../gateway/errors.ts';
import { Blocked, Failed, type Context } from './implementation.ts';

/** An attempt returns `again` after making a change, so that the next attempt starts without a pause. */
export type Attempt<T> = { done: T } | { wait: Reason; wake?: Wake } | 'again';

/** Resolves as soon as another attempt is worthwhile, and rejects if that is not so within the given time. */
export type Wake = (withinMs: number) => Promise<unknown>;

const SHORTEST_PAUSE_MS = 250;
/** Even a `wake` that always resolves at once leaves this much between two attempts. */
const SHORTEST_WAKE_MS = 50;
const LONGEST_PAUSE_MS = 5000;

/** An error that lasts this long is reported as stalled, because a normal start or election is shorter. */
const STALLED_AFTER_MS = 300_000;

function reasonFor(error: unknown): Reason {
  if (error instanceof Unreachable)
    return waiting('ClusterUnreachable', `Waiting for a node to answer. ${error.message}`);
  if (isNoManager(error)) return waiting('NoClusterManager', 'Waiting for a cluster manager to be elected.');
  if (error instanceof OpenSearchError && /security not initialized/i.test(error.reason)) {
    return waiting('SecurityStarting', 'Waiting for the security plugin to initialise.');
  }
  return waiting('RequestFailed', `Trying again: ${messageOf(error)}`);
}

/** The pause grows with the wait and with the attempt's duration, so that polling does not load a large cluster. */
const pauseAfter = (waitedMs: number, attemptMs: number) =>
  clamp(Math.max(waitedMs / 100, attemptMs * 2), SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS);

/**
 * Repeats `attempt` for as long as the Job is wanted. Only `Blocked` and `Failed` are thrown on. Any other error is
 * reported as progress, and the attempt is repeated.
 */
export async function until<T>(
  { signal, progress }: Pick<Context, 'signal' | 'progress'>,
  attempt: () => Promise<Attempt<T>>,
): Promise<T> {
  let changedAt = Date.now();
  let failingSince: number | undefined;
  for (;;) {
    signal.throwIfAborted();
    const startedAt = Date.now();
    let wake: Wake | undefined;
    try {
      const step = await attempt();
      failingSince = undefined;
      if (step === 'again') {
        changedAt = Date.now();
        continue;
      }
      if ('done' in step) return step.done;
      progress(step.wait);
      ({ wake } = step);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Blocked || error instanceof Failed) throw error;
      failingSince ??= startedAt;
      progress({ ...reasonFor(error), ...(Date.now() - failingSince > STALLED_AFTER_MS && { stalled: true }) });
    }
    const now = Date.now();
    const pauseMs = Math.round(pauseAfter(now - changedAt, failingSince ? 0 : now - startedAt));
    const [notWoken] = wake ? await attemptAsync(() => wake(pauseMs)) : [true];
    await sleep(Math.max(0, now + (notWoken ? pauseMs : SHORTEST_WAKE_MS) - Date.now()), undefined, { signal });
  }
}

/** Returns a reason to change nothing if the cluster that answers has another UUID than the request names. */
export const otherCluster = ({ cluster }: Pick<Context, 'cluster'>, uuid: string) =>
  cluster.uuid === undefined || cluster.uuid === uuid
    ? undefined
    : stalled(
        'OtherCluster',
        `The nodes that answer for ${cluster.name} belong to cluster ${uuid}, not ${cluster.uuid}, so nothing is changed. Bring back the volumes of the original managers.`,
      );

/** Like `until`, but attempts only while a manager is elected and the cluster has the UUID that the request names. */
export const untilInCluster = <T>(context: Context, attempt: () => Promise<Attempt<T>>) =>
  until<T>(context, async () => {
    const wait = otherCluster(context, await readUuid(context.gateway));
    return wait ? { wait } : attempt();
  });

/** Like `untilInCluster`, for a call that has nothing to wait for. */
export const callInCluster = <T>(context: Context, call: () => Promise<T>) =>
  untilInCluster<T>(context, async () => ({ done: await call() }));

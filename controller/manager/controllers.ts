import { throttle, uniqBy } from 'es-toolkit';
import { hasStatus, type Ref, type Resource, type Stored } from '../../shared/kubernetes/api.ts';
import { type Pod, pods } from '../../shared/kubernetes/kinds.ts';
import { messageOf } from '../../shared/logging.ts';
import type { Cache, Context, Controller } from '../runtime/context.ts';
import type { Following } from '../runtime/follow.ts';
import { createJobRateLimiter } from '../runtime/job-rate-limiter.ts';
import { queueMeter } from '../runtime/metrics.ts';
import { createQueue } from '../runtime/queue.ts';
import { clusterOf, keyOf } from '../runtime/groups.ts';
import { aborted, jittered, pause } from '../runtime/timing.ts';
import type { Leadership } from '../runtime/writes.ts';
import { isTrue } from '../status/conditions.ts';

const LONGEST_RETRY_MS = 30_000;
const LONGEST_CONFLICT_RETRY_MS = 1000;

/** A conflict only means that somebody else wrote first. So many in a row mean something else. */
const ROUTINE_CONFLICTS = 10;

const UNBLOCK_EVERY_MS = 250;

/** For so long, a new leader's unfinished resources need not share its one thread with those at rest. */
const HEAD_START = { msEach: 10, mostMs: 1000 };

function refOf(key: string): Required<Ref> {
  const [namespace = '', name = ''] = key.split('/');
  return { namespace, name };
}

interface Standard {
  status?: { observedGeneration?: number; conditions?: { type: string; status: string }[] };
}

const isUnfinished = ({ metadata, status }: Stored<Resource> & Standard) =>
  metadata.generation !== status?.observedGeneration || isTrue(status?.conditions, 'Reconciling');

function clusterKeyOf(object: Stored<Resource>) {
  const cluster = clusterOf(object);
  return cluster && keyOf(cluster);
}

/** The machines on which one cluster has pods. */
const placements = (all: Stored<Pod>[]) =>
  uniqBy(all, ({ spec }) => spec?.nodeName).map((pod) => ({ machine: pod.spec?.nodeName, key: clusterKeyOf(pod) }));

/** Whether any of the resources that name one cluster is unfinished. */
const progress = (all: Stored<Resource>[]) =>
  all.slice(0, 1).map((first) => ({ key: clusterKeyOf(first), unfinished: all.some(isUnfinished) }));

const dependentsOf = (controller: Controller) => controller.subControllers?.flatMap(({ kinds }) => kinds) ?? [];

/** Asks for each summary that `runController` reads, so that the cache makes them while it fills. */
export function prepareController(controller: Controller, cache: Cache) {
  if (controller.owns.includes(pods)) cache.summarize(pods, placements);
  for (const kind of dependentsOf(controller)) cache.summarize(kind, progress);
}

/** Reconciles each resource when it, what it owns or what it follows changes, until the signal aborts. */
export async function runController(controller: Controller, context: Context, leader: Leadership, signal: AbortSignal) {
  const { informers, following, machines, leading } = leader;
  const { config, cache } = context;
  const followers = new Map<string, ReturnType<Following['follower']>>();
  const logOf = (key: string) => context.log.child({ resource: key });

  const rateLimiter = createJobRateLimiter(config.jobs, (key) => queue.add(key));
  const queue = createQueue({
    concurrency: config.concurrency,
    signal,
    meter: queueMeter(controller.name),

    async work(key, failures, isRevisit) {
      // A process that wakes from a freeze may hear of changes before it notices that its term is over.
      if (!leading()) return undefined;
      const follower = followers.get(key) ?? following.follower(() => queue.add(key));
      followers.set(key, follower);
      const ref = refOf(key);
      const { ask, finish } = rateLimiter.begin(key);
      const { againInMs } = await controller.reconcile(
        {
          ...context,
          log: logOf(key),
          follow: follower.follow,
          requestJobStarts: ask,
          keepsFailing: failures > ROUTINE_CONFLICTS,
          isRevisit,
        },
        ref,
      );
      finish();
      if (!follower.prune()) followers.delete(key);
      if (!cache.get(controller.kind, ref)) return againInMs;
      return Math.min(againInMs ?? Infinity, jittered(config.resyncSeconds * 1000));
    },

    failed(key, error, failures) {
      const routine = hasStatus(error, 409) && failures <= ROUTINE_CONFLICTS;
      logOf(key).log(routine || signal.aborted ? 'debug' : 'warn', `Will try again: ${messageOf(error)}`);
      if (!routine && error instanceof Error) logOf(key).debug(String(error.stack));
      return routine ? LONGEST_CONFLICT_RETRY_MS : LONGEST_RETRY_MS;
    },
  });

  // Until a kind has been listed its sub-reconciler fails, which is no news in the first moments of a leader.
  const dependents = dependentsOf(controller);
  const optional = [...dependents.flatMap(informers.watchers), ...(machines ? [machines.watcher] : [])];
  const isListing = () => optional.some(({ synced, problem }) => !synced && !problem);
  while (isListing() && !signal.aborted) await pause(20, signal);

  informers.onChange(controller.kind, ({ metadata }) => queue.add(keyOf(metadata)));
  const enqueueCluster = (object: Stored<Resource>) => {
    const key = clusterKeyOf(object);
    if (key) queue.add(key);
  };
  for (const kind of [...controller.owns, ...dependents]) informers.onChange(kind, enqueueCluster);
  if (controller.owns.includes(pods)) {
    const enqueueOn = (machine: string) => {
      for (const one of cache.summarize(pods, placements)) if (one.machine === machine && one.key) queue.add(one.key);
    };
    machines?.onChange(enqueueOn);
    context.nodeLeases?.onSilent(enqueueOn);
    // The last leader may have died with that machine.
    context.nodeLeases?.silent().forEach(enqueueOn);
  }
  const unblock = () => controller.unblocked?.(context).forEach((key) => queue.add(key));
  informers.onChange(controller.kind, throttle(unblock, UNBLOCK_EVERY_MS, { signal }));
  // What the last leader left in progress comes before a first look at all that is at rest.
  const found = [
    ...cache.list(controller.kind).map((one) => ({ key: keyOf(one.metadata), unfinished: isUnfinished(one) })),
    ...dependents.flatMap((kind) => cache.summarize(kind, progress)),
  ];
  for (const { key, unfinished } of found) if (key && unfinished) queue.add(key);
  const size = cache.list(controller.kind).length;
  await pause(Math.min(size * HEAD_START.msEach, HEAD_START.mostMs), signal);
  for (const { key, unfinished } of found) if (key && !unfinished) queue.revisit(key);

  await aborted(signal);
  await queue.drained();
}

import { isEqual } from 'es-toolkit';
import { hasUndo } from '../../shared/api/cluster/record.ts';
import { memberNamed, type ClusterState } from '../../shared/contracts/cluster-state.ts';
import type { Permit } from '../../shared/contracts/jobs/membership.ts';
import { removedIn } from '../../shared/contracts/upgrade/removed.ts';
import { messageOf } from '../../shared/logging.ts';
import { type Reason, waiting } from '../../shared/reason.ts';
import type { WorkerAction, Situation } from '../../shared/safety/actions.ts';
import type { Change, Write } from '../../shared/safety/converge.ts';
import { awaitQueuedChanges, flush } from '../gateway/cluster.ts';
import { isNoManager, OpenSearchError } from '../gateway/errors.ts';
import { clearWeights, setWeights } from '../gateway/searches.ts';
import { writeSettings } from '../gateway/settings.ts';
import type { Gateway } from '../gateway/transport.ts';
import { clearVotes, excludeVotes } from '../gateway/votes.ts';
import type { Context } from '../runtime/implementation.ts';
import { otherCluster, until } from '../runtime/until.ts';
import { clusterStateReader } from '../survey/cluster-state.ts';
import { obsoleteSettingsCleaner } from '../upgrade/obsolete.ts';
import { searchWaiter } from './search-wait.ts';
import { snapshotWaiter } from './snapshot-wait.ts';
import { wakeFor } from './wake.ts';

/** The worker decides again if recording its decision in the API server took longer than this. */
const STALE_MS = 10_000;

/** One refusal proves nothing, because OpenSearch also refuses weights that miss a node which has just joined. */
const MOST_WEIGHT_REFUSALS = 3;

interface Options {
  draining?: string;
  /** Whether the node must wait for running snapshots before it stops. */
  awaitSnapshots?: boolean;
  /** Runs each time that the action is to wait. */
  whileWaiting?: (state: ClusterState) => Promise<void>;
  /** Runs when no action is left, and may return one more reason to wait. */
  finalCheck?: (state: ClusterState) => Promise<Reason | undefined>;
}

function send(gateway: Gateway, write: Write) {
  if (write.kind === 'settings') return writeSettings(gateway, write);
  if (write.kind === 'setWeights') return setWeights(gateway, write);
  if (write.kind === 'clearWeights') return clearWeights(gateway, write.version);
  return write.kind === 'excludeVotes' ? excludeVotes(gateway, write.nodes) : clearVotes(gateway);
}

/** A flush only shortens the node's recovery, so the restart continues if the flush fails. */
async function tryFlush({ gateway, log, signal }: Context) {
  log.info('Flushing, so that the node recovers quickly.');
  try {
    const failed = await flush(gateway);
    if (failed > 0) log.warn(`Continuing, although the flush failed for ${failed} of the shards.`);
  } catch (error) {
    signal.throwIfAborted();
    log.warn(`Continuing without a flush: ${messageOf(error)}`);
  }
}

/** Reads the cluster state, asks `decide` for an action and performs it, until the action is `done`. */
export function runActions(
  context: Context,
  decide: (situation: Situation) => WorkerAction,
  { draining, awaitSnapshots, whileWaiting, finalCheck }: Options = {},
) {
  const readClusterState = clusterStateReader(context.gateway, { draining });
  const deleteObsolete = obsoleteSettingsCleaner(context);
  const afterSnapshots = snapshotWaiter(context);
  const awaitSearches = searchWaiter(context);
  let flushed = false;
  let searchesEnded = false;
  const weightRefusals: string[] = [];
  // The last write of a killed worker may still be queued, and could apply after this one has cleared the undo record.
  let mayBeQueued = hasUndo(context.undo());
  let lastChange: Change | undefined;
  let known = context.isRerun ? undefined : context.undo();
  /** Until this time, another run of this Job may still send a change that it has recorded. */
  let sharedUntil = 0;

  return until<Permit>(context, async () => {
    if (mayBeQueued) await awaitQueuedChanges(context.gateway);
    mayBeQueued = false;
    const undo = context.undo();
    if (!isEqual(undo, known)) [known, sharedUntil] = [undo, Date.now() + STALE_MS];
    const mayClearUndo = Date.now() > sharedUntil;
    const issuedAt = new Date().toISOString();
    const { state, settings } = await readClusterState();
    const foreign = otherCluster(context, state.uuid);
    if (foreign) return { wait: foreign };
    const manager = memberNamed(state, state.manager);
    if (await deleteObsolete(settings, manager && removedIn(manager.version))) return 'again';

    const decidedAt = Date.now();
    const weightsRefused = weightRefusals[MOST_WEIGHT_REFUSALS - 1];
    const situation = { state, undo, now: decidedAt, flushed, searchesEnded, weightsRefused };
    const choose = (snapshotting?: Reason) => decide({ ...situation, snapshotting });
    const action = awaitSnapshots ? await afterSnapshots(choose) : choose();
    const repeated = isEqual(action, lastChange);
    lastChange = action.kind === 'change' ? action : undefined;
    switch (action.kind) {
      case 'wait':
        flushed = searchesEnded = false;
        await whileWaiting?.(state);
        return { wait: action.reason, wake: wakeFor(context.gateway, action.reason, state) };
      case 'flush':
        await context.confirmWanted();
        await tryFlush(context);
        flushed = true;
        return 'again';
      case 'awaitSearches':
        await awaitSearches();
        searchesEnded = true;
        return 'again';
      case 'change':
        searchesEnded = false;
        if (!action.write && !mayClearUndo) {
          mayBeQueued = true;
          return { wait: waiting('ChangePending', 'Waiting in case another run of this Job applies a change.') };
        }
        await context.recordUndo(action.undo, undo);
        known = context.undo();
        if (action.description && !repeated) context.log.info(`${action.description}.`);
        if (!action.write || Date.now() - decidedAt > STALE_MS) return 'again';
        try {
          await send(context.gateway, action.write);
        } catch (error) {
          if (action.optional && error instanceof OpenSearchError && !isNoManager(error))
            weightRefusals.push(error.message);
          throw error;
        }
        // If OpenSearch accepts a write that has no effect, pause before sending it again.
        return repeated
          ? { wait: waiting('ChangePending', `Waiting for this to take effect: ${action.description}.`) }
          : 'again';
      case 'done': {
        const wait = await finalCheck?.(state);
        if (action.unsteered) context.log.warn(action.unsteered);
        const members = state.members.map(({ name, podUid }) => ({ name, podUid }));
        const done = { uuid: state.uuid, members, nodes: action.nodes, issuedAt, outage: action.outage };
        return wait ? { wait } : { done };
      }
    }
  });
}

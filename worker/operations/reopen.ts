/**
 * When a node that has restarted takes part in an election, OpenSearch promotes the replicas of its primaries but drops
 * their new primary terms. Such a primary is active, and refuses every write and recovery until it is opened again.
 */
import { uniqBy } from 'es-toolkit';
import { isActive, type ShardCopy, shardId } from '../../shared/contracts/cluster-state.ts';
import { listed, stalled, waiting } from '../../shared/reason.ts';
import { TIMEOUTS } from '../gateway/cluster.ts';
import { Unreachable } from '../gateway/errors.ts';
import { readLayout } from '../gateway/layout.ts';
import {
  cancelPrimaries,
  type PeerRecovery,
  readDeferredRefreshes,
  readPeerRecoveries,
  refreshAll,
} from '../gateway/recoveries.ts';
import type { Gateway } from '../gateway/transport.ts';
import type { Implementation } from '../runtime/implementation.ts';
import { untilInCluster } from '../runtime/until.ts';
import { BEGUN_AFTER_MS, isHeldBack, recoveryId } from '../survey/stuck-recovery.ts';

const REFRESH_MS = 3000;

/** OpenSearch gives up on a refresh after this time. */
const REFRESH_LIFE_MS = 60_000;

const primariesIn = (shards: ShardCopy[]) =>
  new Map(shards.filter((copy) => copy.primary && isActive(copy)).map((copy) => [shardId(copy), copy]));

/** Sends a refresh through every primary, and gives the primaries as they were before it. */
async function probe(gateway: Gateway) {
  const before = primariesIn((await readLayout(gateway, TIMEOUTS)).shards);
  const at = Date.now();
  await refreshAll(gateway, REFRESH_MS).catch((error: unknown) => {
    if (!(error instanceof Unreachable) || Date.now() - at < REFRESH_MS * 0.9) throw error;
  });
  return { before, at };
}

/**
 * The primaries that were active before and after the refresh, and whose own node has put it off. One that moves does so
 * for a moment at the end of its move, so it counts only if the move has not begun.
 */
async function findRefusing(gateway: Gateway, before: Map<string, ShardCopy>, recoveries: PeerRecovery[]) {
  const deferred = (await readDeferredRefreshes(gateway)).filter(({ ms }) => ms > REFRESH_MS / 2);
  if (deferred.length === 0) return [];
  const { shards, nodeList } = await readLayout(gateway, TIMEOUTS);
  const after = primariesIn(shards);
  const unmoved = recoveries.filter((one) => one.primary && isHeldBack(one)).map(shardId);
  const refusing = deferred.flatMap(({ index, shard, node: nodeId }) => {
    const [id, node] = [shardId({ index, shard }), nodeList.nodes[nodeId]?.name];
    const isOwn = node && before.get(id)?.node === node && after.get(id)?.node === node;
    return isOwn && (after.get(id)?.state === 'STARTED' || unmoved.includes(id)) ? { index, shard, node } : [];
  });
  return uniqBy(refusing, shardId);
}

export const reopen: Implementation<'reopen'> = async (stuck, context) => {
  const { gateway, log } = context;
  log.info(`Looking for primaries that take no writes, because ${shardId(stuck)} does not begin to recover.`);
  const reopened = new Set<string>();
  const startedAt = Date.now();
  /** Since when every attempt has found the recovery begun or gone. */
  let freeSince: number | undefined;
  let probed: Awaited<ReturnType<typeof probe>> | undefined;

  await untilInCluster(context, async () => {
    const since = freeSince;
    freeSince = undefined;
    if (!probed || Date.now() - probed.at > REFRESH_LIFE_MS) probed = await probe(gateway);
    const recoveries = await readPeerRecoveries(gateway, [stuck.index], TIMEOUTS);
    const refusing = await findRefusing(gateway, probed.before, recoveries);
    if (refusing.length > 0) {
      const names = listed(refusing.map((copy) => `${shardId(copy)} on ${copy.node}`));
      await context.confirmWanted();
      log.warn(`Reopening the primaries that take no writes: ${names}.`);
      probed = undefined;
      await cancelPrimaries(gateway, refusing);
      for (const copy of refusing) reopened.add(shardId(copy));
      return { wait: waiting('RecoveryStuck', `Checking that these primaries take writes again: ${names}.`) };
    }
    // To find nothing proves nothing: a node may be slow to take the refresh, or may not list its tasks.
    const recovery = recoveries.find((one) => recoveryId(one) === recoveryId(stuck));
    if (!recovery && reopened.size > 0) return { done: true };
    // OpenSearch leaves out the recoveries of a node that has failed to answer, and does not say so.
    if (!recovery || recovery.hasBegun) {
      freeSince = since ?? Date.now();
      if (Date.now() - freeSince > BEGUN_AFTER_MS) return { done: true };
      return { wait: waiting('RecoveryStuck', `Checking that the recovery of ${shardId(stuck)} goes on.`) };
    }
    const say = Date.now() - startedAt > 2 * REFRESH_LIFE_MS ? stalled : waiting;
    const message = `${shardId(stuck)} does not begin to recover, but no primary has been shown to refuse writes. Read the log of ${stuck.source}, and open the index if it is closed.`;
    return { wait: say('RecoveryStuck', message) };
  });
  log.info(`The recovery of ${shardId(stuck)} is no longer stuck.`);
  return { reopened: reopened.size };
};

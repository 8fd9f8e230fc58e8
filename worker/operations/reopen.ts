/**
 * When a node that has restarted takes part in an election, OpenSearch promotes the replicas of its primaries but drops
 * their new primary terms. Such a primary is `STARTED`, and refuses every write and recovery until it is opened again.
 */
import { type ShardCopy, shardId } from '../../shared/contracts/cluster-state.ts';
import { listed, waiting } from '../../shared/reason.ts';
import { TIMEOUTS } from '../gateway/cluster.ts';
import { Unreachable } from '../gateway/errors.ts';
import { readLayout } from '../gateway/layout.ts';
import { cancelPrimaries, readDeferredRefreshes, refreshAll } from '../gateway/recoveries.ts';
import type { Gateway } from '../gateway/transport.ts';
import type { Implementation } from '../runtime/implementation.ts';
import { untilInCluster } from '../runtime/until.ts';

const REFRESH_MS = 3000;

/** The node of each started primary, by `shardId`. A primary that moves refuses writes for a moment, and is left out. */
const holdersIn = (shards: ShardCopy[]) =>
  new Map(
    shards.filter(({ primary, state }) => primary && state === 'STARTED').map((copy) => [shardId(copy), copy.node]),
  );

/** The primaries that were started before and after a refresh, and whose own node has put that refresh off. */
async function findRefusing(gateway: Gateway) {
  const before = holdersIn((await readLayout(gateway, TIMEOUTS)).shards);
  const startedAt = Date.now();
  await refreshAll(gateway, REFRESH_MS).catch((error: unknown) => {
    if (!(error instanceof Unreachable) || Date.now() - startedAt < REFRESH_MS * 0.9) throw error;
  });
  const deferred = (await readDeferredRefreshes(gateway)).filter(({ ms }) => ms > REFRESH_MS / 2);
  const { shards, nodeList } = await readLayout(gateway, TIMEOUTS);
  const after = holdersIn(shards);
  const refusing = deferred.flatMap(({ node: id, ...copy }) => {
    const node = nodeList.nodes[id]?.name;
    const isOwn = node && [before, after].every((holders) => holders.get(shardId(copy)) === node);
    return isOwn ? [[shardId(copy), { ...copy, node }] as const] : [];
  });
  return [...new Map(refusing).values()];
}

export const reopen: Implementation<'reopen'> = async (_, context) => {
  const { gateway, log } = context;
  log.info('Looking for primaries that take no writes.');
  const reopened = new Set<string>();
  await untilInCluster(context, async () => {
    const refusing = await findRefusing(gateway);
    if (refusing.length === 0) return { done: true };
    const names = listed(refusing.map((copy) => `${shardId(copy)} on ${copy.node}`));
    await context.confirmWanted();
    log.warn(`Reopening the primaries that take no writes: ${names}.`);
    await cancelPrimaries(gateway, refusing);
    for (const copy of refusing) reopened.add(shardId(copy));
    return { wait: waiting('RecoveryStuck', `Checking that these primaries take writes again: ${names}.`) };
  });
  log.info('No started primary refuses writes.');
  return { reopened: reopened.size };
};

import { minBy, uniq } from 'es-toolkit';
import type { ShardCopy } from '../../shared/contracts/cluster-state.ts';
import type { StuckRecovery } from '../../shared/contracts/jobs/membership.ts';
import type { Timeouts } from '../gateway/cluster.ts';
import { readPeerRecoveries } from '../gateway/recoveries.ts';
import type { Gateway } from '../gateway/transport.ts';

/** A recovery normally leaves its first stage within milliseconds. */
const STUCK_MS = 5000;

/** So many names fit into a URL, however long. A stuck recovery outlasts the others, so its turn comes. */
const MOST_INDICES = 4;

/**
 * Returns a function that names the oldest recovery that does not begin. Such a one leaves its first stage for a moment
 * with each retry, so two of the last three reads decide.
 */
export function stuckRecoveryFinder(gateway: Gateway, timeouts: Timeouts) {
  let reads: Set<string>[] = [];
  const idOf = ({ index, shard, startedAt }: StuckRecovery) => [index, shard, startedAt].join('/');

  return async (missing: ShardCopy[]): Promise<StuckRecovery | undefined> => {
    const recovering = missing.filter(({ primary, state }) => !primary && state === 'INITIALIZING');
    const indices = uniq(recovering.map(({ index }) => index)).slice(0, MOST_INDICES);
    const recoveries = indices.length > 0 ? await readPeerRecoveries(gateway, indices, timeouts) : [];
    reads = [...reads.slice(-2), new Set(recoveries.filter(({ hasBegun }) => !hasBegun).map(idOf))];
    const stuck = recoveries.filter((one) => one.ms > STUCK_MS && reads.filter((ids) => ids.has(idOf(one))).length > 1);
    const oldest = minBy(stuck, ({ startedAt }) => startedAt);
    return oldest && { index: oldest.index, shard: oldest.shard, source: oldest.source, startedAt: oldest.startedAt };
  };
}

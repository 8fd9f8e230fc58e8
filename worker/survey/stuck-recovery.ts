import { minBy, pick, uniq } from 'es-toolkit';
import type { ShardCopy } from '../../shared/contracts/cluster-state.ts';
import type { StuckRecovery } from '../../shared/contracts/jobs/membership.ts';
import type { Timeouts } from '../gateway/cluster.ts';
import { type PeerRecovery, readPeerRecoveries } from '../gateway/recoveries.ts';
import type { Gateway } from '../gateway/transport.ts';

/** A recovery normally leaves its first stage within milliseconds. */
const STUCK_MS = 5000;

/** A stuck recovery leaves its first stage for a moment with each retry, so it has begun only after this long. */
export const BEGUN_AFTER_MS = 20_000;

/** So many names fit into a URL, however long they are. */
const MOST_INDICES = 4;

export const recoveryId = ({ index, shard, startedAt }: StuckRecovery) => [index, shard, startedAt].join('/');

export const isHeldBack = ({ hasBegun, ms }: PeerRecovery) => !hasBegun && ms > STUCK_MS;

/** The indices of which a copy is being recovered from its primary. */
export const recoveringIndices = (shards: ShardCopy[]) =>
  uniq(
    shards
      .filter(({ primary, state }) => state === 'RELOCATING' || (!primary && state === 'INITIALIZING'))
      .map(({ index }) => index),
  );

/** Returns a function that names the oldest recovery that it has twice seen held back. The indices take turns. */
export function stuckRecoveryFinder(gateway: Gateway, timeouts: Timeouts) {
  let suspects = new Map<string, { recovery: StuckRecovery; sightings: number; at: number }>();
  let turn = 0;

  return async (recovering: string[]): Promise<StuckRecovery | undefined> => {
    const suspected = [...suspects.values()].map(({ recovery }) => recovery.index);
    const first = turn++ % Math.ceil(recovering.length / MOST_INDICES) || 0;
    const candidates = uniq([...suspected, ...recovering.slice(first * MOST_INDICES)]);
    const indices = candidates.filter((index) => recovering.includes(index)).slice(0, MOST_INDICES);
    const recoveries = indices.length > 0 ? await readPeerRecoveries(gateway, indices, timeouts) : [];
    suspects = new Map(
      recoveries.flatMap((one) => {
        const known = suspects.get(recoveryId(one));
        const recovery = pick(one, ['index', 'shard', 'source', 'startedAt']);
        const next = isHeldBack(one) ? { recovery, sightings: (known?.sightings ?? 0) + 1, at: Date.now() } : known;
        return next && Date.now() - next.at < BEGUN_AFTER_MS ? [[recoveryId(one), next]] : [];
      }),
    );
    const stuck = [...suspects.values()].filter(({ sightings }) => sightings > 1);
    return minBy(stuck, ({ recovery }) => recovery.startedAt)?.recovery;
  };
}

/** What the routing table says of an index that a restore has made. */
import type { Index, Primary } from '../gateway/catalogue.ts';

export const isActive = ({ state }: Primary) => state === 'STARTED' || state === 'RELOCATING';

/**
 * A restore always makes a new index, which has no earlier files that a node could fall back on. So each primary that
 * is active has come from the snapshot, and OpenSearch has checked its files' checksums on the way.
 */
export const isRestored = (indices: Index[]) =>
  indices.length > 0 && indices.every(({ primaries }) => primaries.length > 0 && primaries.every(isActive));

export interface StuckShard {
  index: string;
  /** Why OpenSearch has given the shard up, unless a node has merely gone away with it. */
  cause?: string;
}

const rootOf = (nested: string) => nested.split('; nested: ').at(-1)?.slice(0, 600);

function causeOf({ recovery_source, unassigned_info: { reason, details = '' } = { reason: '' } }: Primary) {
  if (recovery_source?.type === 'EXISTING_STORE' || reason === 'NODE_LEFT') return undefined;
  return reason === 'ALLOCATION_FAILED'
    ? rootOf(details)
    : 'no node can take it, for want of disk space or by its allocation settings';
}

/** The first primary that will not become active by itself. */
export function stuckShardOf(indices: Index[]): StuckShard | undefined {
  for (const { name, primaries, restoring } of indices) {
    const stuck = primaries.find(
      ({ state, recovery_source, unassigned_info }) =>
        state === 'UNASSIGNED' &&
        (['deciders_no', 'no_valid_shard_copy'].includes(unassigned_info?.allocation_status ?? '') ||
          (recovery_source?.type === 'SNAPSHOT' && !restoring)),
    );
    if (stuck) return { index: name, cause: causeOf(stuck) };
  }
  return undefined;
}

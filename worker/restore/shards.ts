/** Reads the progress of a restored index from the routing table. */
import { isActive } from '../../shared/contracts/cluster-state.ts';
import { shortened } from '../../shared/reason.ts';
import type { Index, Primary } from '../gateway/index-list.ts';

/**
 * If a restore has created the index, a node has no earlier files to fall back on. Each active primary has
 * therefore come from the snapshot, and OpenSearch has verified the checksums of its files.
 */
export const isRestored = (indices: Index[]) =>
  indices.length > 0 && indices.every(({ primaries }) => primaries.length > 0 && primaries.every(isActive));

interface StuckShard {
  index: string;
  /** Why OpenSearch has given up on the shard. It is absent if the shard's node has only left the cluster. */
  cause?: string;
}

const rootOf = (nested: string) => shortened(nested.split('; nested: ').at(-1) ?? '', 600);

function causeOf({ recovery_source, unassigned_info: { reason, details = '' } = { reason: '' } }: Primary) {
  if (recovery_source?.type === 'EXISTING_STORE' || reason === 'NODE_LEFT') return undefined;
  return reason === 'ALLOCATION_FAILED'
    ? rootOf(details)
    : 'no node can take it, for want of disk space or by its allocation settings';
}

/** Returns the first primary that will not become active by itself. */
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

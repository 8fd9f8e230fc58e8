import type { ClusterState } from '../cluster-state.ts';
import type { Upgrade } from '../upgrade/blockers.ts';

/** The path at which the observer serves a `Layout`. It reads the cluster for this only on request. */
export const LAYOUT_PATH = '/layout';

/**
 * Any pod may be able to reach the observer's port, and index names are confidential. The caller therefore sends the
 * UID of the observer's ConfigMap in this header, which it knows only if it may read the namespace's ConfigMaps.
 */
export const LAYOUT_PROOF = 'x-request-uid';

/** What a preview needs to know about a running cluster. */
export interface Layout {
  snapshot: ClusterState;
  /** The size of each shard's primary, by `shardId`. */
  bytes: Record<string, number>;
  /** The indices with the names of their settings. Only `index.version.created` and `MOUNT_SETTINGS` have values. */
  indices: Upgrade['indices'];
}

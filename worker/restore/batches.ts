/** A restore copies an index either under its final name, or as a hidden staged copy beside the one it replaces. */
import type { Batch } from './copier.ts';
import { prefixOf, type RestoreState } from './state.ts';
import { partsOf, type Target } from './targets.ts';

const AUTO_MANAGE = 'index.plugins.index_state_management.auto_manage';

function batchOf(
  restore: RestoreState,
  copies: Batch['copies'],
  options: object,
  settings: object,
  ignored: string[] = [],
): Batch {
  const { includeAliases, renamePattern, manageWithIsm } = restore.request;
  return {
    copies,
    options: {
      // A renamed copy that joined the original's aliases would duplicate the results of every search through them.
      include_aliases: includeAliases ?? renamePattern === undefined,
      // Aliases are restored under temporary names, and get their real names once the indices are complete.
      rename_alias_pattern: '^',
      rename_alias_replacement: prefixOf(restore),
      ignore_index_settings: ['index.blocks.read_only*', ...ignored, ...(manageWithIsm ? [AUTO_MANAGE] : [])],
      ...options,
    },
    settings: { ...(restore.result.outsideIsm && { [AUTO_MANAGE]: false }), ...settings },
  };
}

/** With the block, even if false, no alias could be added. The filters were written for the data nodes. */
const NOT_FOR_MOUNTS = ['index.blocks.metadata', 'index.routing.allocation.*'];

export function finalBatch(restore: RestoreState, targets: Target[]) {
  const { renamePattern, renameReplacement, mount } = restore.request;
  const renaming = { rename_pattern: renamePattern, rename_replacement: renameReplacement };
  // The worker may have to delete this copy and restore it again, so clients must not write to it yet.
  if (!mount) return batchOf(restore, targets, renaming, { 'index.blocks.read_only': true });
  // OpenSearch lets nobody turn `auto_expand_replicas` off once the index is mounted.
  const replicas = { 'index.number_of_replicas': mount.replicas, 'index.auto_expand_replicas': 'false' };
  // A mounted replica waits out this delay even if its node is back, although it has nothing to copy.
  const settings = { ...replicas, 'index.unassigned.node_left.delayed_timeout': 0 };
  return batchOf(restore, targets, { ...renaming, storage_type: 'remote_snapshot' }, settings, NOT_FOR_MOUNTS);
}

export const stagedNamesOf = (restore: RestoreState, target: Target) =>
  partsOf(target).map(({ source }) => prefixOf(restore) + source);

/** With these settings, wildcard searches skip the index, and it takes the disk space of only one copy. */
export const TEMPORARY = { 'index.hidden': true, 'index.number_of_replicas': 0, 'index.auto_expand_replicas': 'false' };

/** The security plugin's permissions match index names, so they would not protect a copy under another name. */
export const UNREADABLE = { ...TEMPORARY, 'index.blocks.read': true };

/** A data stream cannot be hidden, so only its backing indices are staged. */
export function stagedBatch(restore: RestoreState, targets: Target[]) {
  const prefix = prefixOf(restore);
  const copies = targets.flatMap(partsOf).map(({ source }) => ({ source, name: prefix + source }));
  return batchOf(restore, copies, { rename_pattern: '^', rename_replacement: prefix }, UNREADABLE);
}

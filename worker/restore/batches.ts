/** The two forms in which a restore copies something: under its final name, or hidden beside what it is to replace. */
import type { Batch } from './copier.ts';
import { prefixOf, type Journal } from './journal.ts';
import { partsOf, type Target } from './targets.ts';

const AUTO_MANAGE = 'index.plugins.index_state_management.auto_manage';

function batchOf(journal: Journal, copies: Batch['copies'], options: object, settings: object): Batch {
  const { includeAliases, renamePattern, manageWithIsm } = journal.request;
  return {
    copies,
    options: {
      // A copy that joined its original's aliases would double every search through them.
      include_aliases: includeAliases ?? renamePattern === undefined,
      // Aliases arrive under temporary names, and take their own once the indices are whole.
      rename_alias_pattern: '^',
      rename_alias_replacement: prefixOf(journal),
      ignore_index_settings: ['index.blocks.read_only*', ...(manageWithIsm ? [AUTO_MANAGE] : [])],
      ...options,
    },
    settings: { ...(journal.result.outsideIsm && { [AUTO_MANAGE]: false }), ...settings },
  };
}

export function finalBatch(journal: Journal, targets: Target[]) {
  const { renamePattern, renameReplacement } = journal.request;
  // A copy that may have to be made again must not take a write.
  const settings = { 'index.blocks.read_only': true };
  return batchOf(journal, targets, { rename_pattern: renamePattern, rename_replacement: renameReplacement }, settings);
}

export const stagedNamesOf = (journal: Journal, target: Target) =>
  partsOf(target).map(({ source }) => prefixOf(journal) + source);

/** No search finds it, and it takes the space of one copy. */
export const TEMPORARY = { 'index.hidden': true, 'index.number_of_replicas': 0, 'index.auto_expand_replicas': 'false' };

/** The rules of the security plugin go by name, so they would not keep readers from such a copy. */
export const UNREADABLE = { ...TEMPORARY, 'index.blocks.read': true };

/** A data stream cannot be hidden, so its backing indices are staged by themselves. */
export function stagedBatch(journal: Journal, targets: Target[]) {
  const prefix = prefixOf(journal);
  const copies = targets.flatMap(partsOf).map(({ source }) => ({ source, name: prefix + source }));
  return batchOf(journal, copies, { rename_pattern: '^', rename_replacement: prefix }, UNREADABLE);
}

/** The last phase allows writes to the restored indices, adds their aliases, and deletes the temporary indices. */
import { pickBy, sumBy, union } from 'es-toolkit';
import { readAliases } from '../gateway/aliases.ts';
import { type IndexList, indicesOf, readIndexList } from '../gateway/index-list.ts';
import { allowChanges, readIndexUsage, updateSettings } from '../gateway/restores.ts';
import type { Blocked, Context } from '../runtime/implementation.ts';
import { callInCluster, untilInCluster } from '../runtime/until.ts';
import { applyAliases, chooseAliases } from './aliases.ts';
import { releaseNames } from './auto-create.ts';
import { stagedNamesOf } from './batches.ts';
import { createdBy, remove, restoredOf } from './removal.ts';
import { isRestored } from './shards.ts';
import {
  deleteRestoreState,
  inheritedBy,
  prefixOf,
  readRestoreState,
  type RestoreState,
  saveRestoreState,
} from './state.ts';
import type { Target } from './targets.ts';

const MAX_ALIASES_NAMED = 20;

const withAliasesLeft = ({ result }: RestoreState, names: string[]) => {
  const { aliasesLeft: named = [], aliasesLeftCount: before = named.length } = result;
  const all = union(named, names);
  const count = before - named.length + all.length;
  return {
    ...result,
    ...(count > 0 && { aliasesLeft: all.slice(0, MAX_ALIASES_NAMED) }),
    ...(count > MAX_ALIASES_NAMED && { aliasesLeftCount: count }),
  };
};

/**
 * Counts the documents while writes are still blocked. After a failure, it first deletes the incomplete indices.
 * Without a failure, it leaves the restore in the phase `swapping` if a shard has become unavailable.
 */
export const recordResult = (context: Context, from: RestoreState, failed: Blocked | undefined) =>
  untilInCluster<RestoreState>(context, async () => {
    const { gateway } = context;
    const stored = await readRestoreState(context);
    const restore = stored?.owner === from.owner ? stored : from;
    if (restore.phase !== 'swapping') return { done: restore };
    const { usage, isCounted } = await readIndexUsage(gateway);
    const indexList = await readIndexList(gateway);
    const indicesFor = ({ name }: Target) => restoredOf(indexList, restore, name);
    const unfinished = restore.targets.filter((target) => !isRestored(indicesFor(target)));
    if (unfinished.length > 0 && !failed) return { done: restore };
    const broken = unfinished.find((target) => indicesFor(target).length > 0 && !restore.opened.includes(target.name));
    if (broken) return remove(context, indexList, broken.name).then(() => 'again');

    const indices = restore.targets.flatMap(indicesFor);
    const uncounted = indices.find(({ name }) => !failed && !isCounted(name));
    if (uncounted) throw new Error(`Not every shard of ${uncounted.name} has said how many documents it holds.`);
    const documents = sumBy(indices, ({ name }) => usage.get(name)?.documents ?? 0);
    const { aliases, leftAlone } = chooseAliases(indexList, restore, await readAliases(gateway));
    const lost = unfinished.map(({ name }) => name).filter((name) => indicesOf(indexList, name).length === 0);
    const next: RestoreState = {
      ...(failed && { failure: { reason: failed.reason, message: failed.message, lost } }),
      ...restore,
      phase: 'opening',
      aliases,
      result: { ...withAliasesLeft(restore, leftAlone), documents },
    };
    await saveRestoreState(context, next);
    return { done: next };
  });

async function unblock(context: Context, indexList: IndexList, restore: RestoreState) {
  await context.confirmWanted();
  for (const { source, name } of restore.targets) {
    const staged = indexList.indices.get(prefixOf(restore) + source);
    for (const { name: index, settings } of restoredOf(indexList, restore, name)) {
      if (settings.blocks.read_only) await allowChanges(context.gateway, index);
      if (!staged || restore.request.mount) continue;
      // The staged copy shows whether the snapshot itself had a write block.
      const blocks = { 'index.blocks.read': null, 'index.blocks.write': staged.settings.blocks.write ?? null };
      const defaults = pickBy(inheritedBy(restore, name), (value) => value === null);
      await updateSettings(context.gateway, index, { ...defaults, ...blocks });
    }
  }
}

/** Deletes the staged copies. It keeps a copy, and makes it readable, if it is all that is left of an index. */
async function removeStaged(context: Context, indexList: IndexList, restore: RestoreState) {
  const lost = restore.targets.filter(({ name }) => restore.failure?.lost.includes(name));
  const kept = lost.flatMap((target) => stagedNamesOf(restore, target));
  for (const name of createdBy(indexList, restore.owner).filter((one) => one.startsWith(prefixOf(restore)))) {
    if (!kept.includes(name)) await remove(context, indexList, name);
    else {
      context.log.warn(`Keeping ${name}, because the index that it was to replace is gone.`);
      await allowChanges(context.gateway, name);
      await updateSettings(context.gateway, name, { 'index.blocks.read': null });
    }
  }
}

export async function open(context: Context, restore: RestoreState) {
  const { gateway } = context;
  const done = await untilInCluster<RestoreState>(context, async () => {
    const indexList = await readIndexList(gateway);
    await unblock(context, indexList, restore);
    const refused = await applyAliases(context, indexList, restore);
    await releaseNames(context);
    await removeStaged(context, indexList, restore);
    const result = withAliasesLeft(restore, refused);
    return { done: { ...restore, phase: 'done', targets: [], stagedAliases: [], aliases: [], replaced: [], result } };
  });
  // Keep the state after a success, so that a second run of this Job does not restore over later writes.
  await callInCluster(context, () => (restore.failure ? deleteRestoreState(context) : saveRestoreState(context, done)));
  return done;
}

/** Deletes the restore's indices and data streams that `chosen` returns, and returns their number. */
export const rollBack = (context: Context, chosen: (indexList: IndexList) => string[]) =>
  untilInCluster(context, async () => {
    const indexList = await readIndexList(context.gateway);
    const names = chosen(indexList);
    for (const name of names) await remove(context, indexList, name);
    await releaseNames(context);
    await deleteRestoreState(context);
    return { done: names.length };
  });

/** The second phase replaces live data. It clones an index from its staged copy, and restores anything else again. */
import { setTimeout as sleep } from 'node:timers/promises';
import { mapValues, uniq } from 'es-toolkit';
import { stalled } from '../../shared/reason.ts';
import { untilRefused } from '../backup/refusals.ts';
import { refusedWith } from '../gateway/errors.ts';
import { type Index, type IndexList, indicesOf, readIndexList } from '../gateway/index-list.ts';
import { startClone, updateSettings } from '../gateway/restores.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { reserveNames } from './auto-create.ts';
import { finalBatch } from './batches.ts';
import { createCopier, NODE_RETURN_MS } from './copier.ts';
import { remove, restoredOf } from './removal.ts';
import { saveReplaced } from './replaced.ts';
import { isRestored, stuckShardOf } from './shards.ts';
import { inheritedBy, prefixOf, readRestoreState, type RestoreState } from './state.ts';
import { liveOf, type Target } from './targets.ts';

const RETRY_MS = 15_000;

/** How many live indices the worker deletes before it reads the cluster state again. */
const AT_ONCE = 10;

async function clone(context: Context, restore: RestoreState, staged: Index, name: string) {
  await context.confirmWanted();
  context.log.info(`Cloning ${staged.name} to ${name}.`);
  // OpenSearch clones only an index that blocks writes.
  if (!staged.settings.blocks.read_only)
    await updateSettings(context.gateway, staged.name, { 'index.blocks.read_only': true });
  await startClone(context.gateway, staged.name, name, {
    // OpenSearch would store a null as it is, so the worker resets these settings when it opens the index.
    ...mapValues(inheritedBy(restore, name), (value) => value ?? false),
    'index.blocks.read': false,
    'index.blocks.read_only': false,
    // OpenSearch cannot create a read-only clone.
    'index.blocks.write': true,
  });
}

function swapOnce(context: Context, from: RestoreState) {
  const { gateway, log } = context;
  const { owner, request, targets, opened } = from;
  let restore = from;
  const advance = createCopier(context, { ...request, owner }, { keepGoing: true, opened });
  const unclonable = new Set<string>();
  let clonedAt = Date.now();

  const stagedOf = (indexList: IndexList, { source, name, backing }: Target) =>
    backing || request.mount || unclonable.has(name) ? undefined : indexList.indices.get(prefixOf(restore) + source);

  function isToBeCloned(indexList: IndexList, target: Target) {
    const staged = stagedOf(indexList, target);
    return !!staged && isRestored([staged]) && restoredOf(indexList, restore, target.name).length === 0;
  }

  async function deleteLive(indexList: IndexList, target: Target) {
    const live = liveOf(indexList, owner, target);
    for (const name of live) await remove(context, indexList, name);
    return live.length > 0;
  }

  /** Returns whether it changed anything. */
  async function advanceClone(indexList: IndexList, target: Target, staged: Index) {
    const { name } = target;
    if (isToBeCloned(indexList, target)) {
      await deleteLive(indexList, target);
      await clone(context, restore, staged, name).catch((error: unknown) => {
        if (!refusedWith(error, 400) || error.type === 'resource_already_exists_exception') throw error;
        log.warn(`Cannot clone ${staged.name}, so ${name} is restored from the snapshot once more: ${error.reason}`);
        unclonable.add(name);
      });
      clonedAt = Date.now();
      return true;
    }
    const isLost =
      stuckShardOf([staged, ...restoredOf(indexList, restore, name)]) !== undefined &&
      Date.now() - clonedAt > NODE_RETURN_MS;
    if (isLost) unclonable.add(name);
    return isLost;
  }

  return untilRefused(context, 'RestoreRefused', 'OpenSearch refuses the restore', async () => {
    // Another run of this Job may have gone further, and opened the indices for writes.
    const stored = await readRestoreState(context);
    if (stored?.owner === owner) restore = stored;
    if (restore.phase !== 'swapping') return { done: undefined };
    await reserveNames(
      context,
      uniq([...targets.map(({ name }) => name), ...restore.aliases.map(({ alias }) => alias)]),
    );
    const indexList = await readIndexList(gateway);
    const isDone = (target: Target) =>
      liveOf(indexList, owner, target).length === 0 && isRestored(indicesOf(indexList, target.name));
    const left = targets.filter((target) => !isDone(target));

    // Restoring again is slow, so do that first, while the indices that can be cloned keep serving.
    const slow = left.filter((target) => !stagedOf(indexList, target));
    const next = slow.length > 0 ? slow : left.filter((target) => isToBeCloned(indexList, target)).slice(0, AT_ONCE);
    if (await saveReplaced(context, indexList, restore, next)) return 'again';
    let changed = false;
    for (const target of slow) changed = (await deleteLive(indexList, target)) || changed;
    if (changed) return 'again';
    if (slow.length > 0) return advance(indexList, [finalBatch(restore, slow)]);

    for (const target of next.length > 0 ? next : left) {
      const staged = stagedOf(indexList, target);
      changed = (staged && (await advanceClone(indexList, target, staged))) || changed;
    }
    if (changed) return 'again';
    const [first] = left;
    return first
      ? { wait: { reason: 'Restoring', message: `Waiting for the shards of ${first.name}.` } }
      : { done: undefined };
  });
}

/** Returns the failure if it gives up. Without `mayFail` it retries forever, because live data is already deleted. */
export async function swap(context: Context, restore: RestoreState, mayFail: boolean) {
  for (let reporting = context; ;) {
    try {
      return await swapOnce(reporting, restore);
    } catch (error) {
      if (!(error instanceof Blocked)) throw error;
      if (mayFail) return error;
      const advice = `The restore has begun to replace data, so it is tried again until it succeeds. The snapshot's documents are safe in the indices ${prefixOf(restore)}*.`;
      const reason = stalled(error.reason, `${error.message} ${advice}`);
      context.progress(reason);
      reporting = { ...context, progress: () => context.progress(reason) };
      await sleep(RETRY_MS, undefined, { signal: context.signal });
    }
  }
}

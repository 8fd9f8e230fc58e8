/** The first phase restores everything from the snapshot, while the indices to be replaced keep serving. */
import { chunk, partition } from 'es-toolkit';
import { waiting } from '../../shared/reason.ts';
import { untilRefused } from '../backup/refusals.ts';
import { refusedWith } from '../gateway/errors.ts';
import { readIndexList, RESTORED_BY } from '../gateway/index-list.ts';
import { readDataNodes } from '../gateway/nodes.ts';
import { startRestore } from '../gateway/restores.ts';
import { readRunningSnapshots } from '../gateway/snapshots.ts';
import type { Context } from '../runtime/implementation.ts';
import { setAsideStagedAliases } from './aliases.ts';
import { reserveNames } from './auto-create.ts';
import { finalBatch, stagedBatch, stagedNamesOf, UNREADABLE } from './batches.ts';
import { refuseTooManyShards } from './capacity.ts';
import { createCopier } from './copier.ts';
import { awaitWarmNode } from './mount.ts';
import { createdBy, remove } from './removal.ts';
import { prefixOf, type RestoreState, saveRestoreState } from './state.ts';
import { liveOf, refuseClashes, type Target } from './targets.ts';

/** A remote repository can read this many indices within one deadline. */
const TRIED_AT_ONCE = 20;

/**
 * Checks that the snapshot's metadata is readable, which staging does not for data streams and `inPlace` not at all.
 * OpenSearch reads the metadata before it validates the new name, so a restore under an invalid name is a dry run.
 */
async function tryMetadata({ gateway }: Context, { request }: RestoreState, targets: Target[]) {
  for (const some of chunk(targets, TRIED_AT_ONCE)) {
    const indices = some.map(({ source }) => source);
    const body = { indices, rename_pattern: '$', rename_replacement: 'X', include_aliases: false };
    await startRestore(gateway, request.repository, request.snapshot, body).catch((error: unknown) => {
      if (!refusedWith(error, 400) || error.type !== 'invalid_index_name_exception') throw error;
    });
  }
}

/** OpenSearch restores the global state only together with every data stream, so this deletes those extra copies. */
async function restoreGlobalState(context: Context, restore: RestoreState) {
  const { request, targets, owner } = restore;
  const prefix = `${prefixOf(restore)}state-`;
  async function removeStreams() {
    const indexList = await readIndexList(context.gateway);
    for (const name of createdBy(indexList, owner)) if (name.startsWith(prefix)) await remove(context, indexList, name);
  }
  await removeStreams();
  const streams = targets.filter(({ backing }) => backing).map(({ source }) => source);
  await context.confirmWanted();
  context.log.info('Restoring the global state.');
  await startRestore(context.gateway, request.repository, request.snapshot, {
    indices: streams.length > 0 ? streams : ['-*'],
    include_global_state: true,
    include_aliases: false,
    rename_pattern: '^',
    rename_replacement: prefix,
    index_settings: { ...UNREADABLE, [RESTORED_BY]: owner },
  });
  // The global state has overwritten the template that holds the restore's state.
  await saveRestoreState(context, restore);
  await removeStreams();
}

export function copy(context: Context, begun: RestoreState) {
  let restore = begun;
  const { gateway } = context;
  const { owner, request, targets, opened } = begun;
  const advance = createCopier(context, { ...request, owner }, { opened });

  return untilRefused<RestoreState>(context, 'RestoreRefused', 'OpenSearch refuses the restore', async () => {
    await reserveNames(
      context,
      targets.map(({ name }) => name),
    );
    const indexList = await readIndexList(gateway);
    restore = await setAsideStagedAliases(context, indexList, restore);
    refuseClashes(indexList, targets, { ...request, owner });
    refuseTooManyShards(indexList, restore);
    const [replacing, fresh] = partition(
      targets,
      (target) =>
        liveOf(indexList, owner, target).length > 0 ||
        stagedNamesOf(restore, target).some((name) => indexList.indices.has(name)),
    );
    const step = await advance(
      indexList,
      request.inPlace ? [] : [finalBatch(restore, fresh), stagedBatch(restore, replacing)],
    );
    if (step === 'again' || 'wait' in step) return step;

    const [busy] = replacing.length > 0 ? await readRunningSnapshots(gateway) : [];
    if (busy)
      return { wait: waiting('SnapshotRunning', `Waiting for snapshot ${busy.snapshot}, to replace an index.`) };
    // The copies may have taken hours, and no live index may be deleted unless a node can serve its replacement.
    const unserved = request.mount && awaitWarmNode(await readDataNodes(gateway));
    if (unserved) return unserved;
    await tryMetadata(context, restore, request.inPlace ? targets : replacing.filter(({ backing }) => backing));
    if (request.includeGlobalState) await restoreGlobalState(context, restore);
    // After this write, the restore can no longer be undone.
    const next: RestoreState = { ...restore, phase: 'swapping' };
    await saveRestoreState(context, next);
    return { done: next };
  });
}

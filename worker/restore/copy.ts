/** The first phase: everything is copied out of the snapshot, while what it is to replace goes on serving. */
import { minBy, partition } from 'es-toolkit';
import { waiting } from '../../shared/reason.ts';
import { untilRefused } from '../backup/refusals.ts';
import { readAliases } from '../gateway/aliases.ts';
import { indicesOf, readCatalogue, RESTORED_BY, type Catalogue, type Index } from '../gateway/catalogue.ts';
import { refusedWith } from '../gateway/errors.ts';
import { startRestore } from '../gateway/restores.ts';
import { readRunningSnapshots } from '../gateway/snapshots.ts';
import type { Context } from '../implementation.ts';
import { reserveNames } from './auto-create.ts';
import { finalBatch, stagedBatch, stagedNamesOf, TEMPORARY } from './batches.ts';
import { createCopier } from './copier.ts';
import { prefixOf, writeJournal, type Journal } from './journal.ts';
import { madeBy, remove } from './removal.ts';
import { refuseTooManyShards } from './room.ts';
import { liveOf, partsOf, refuseClashes, type Target } from './targets.ts';

/**
 * Staging does not read a data stream's own metadata, and `inPlace` stages nothing. OpenSearch reads all that it needs
 * before it looks at the new name, so a restore under a name that it must refuse shows whether it can.
 */
async function tryMetadata({ gateway }: Context, { request }: Journal, { source }: Target) {
  const body = { indices: [source], rename_pattern: '$', rename_replacement: 'X', include_aliases: false };
  await startRestore(gateway, request.repository, request.snapshot, body).catch((error: unknown) => {
    if (!refusedWith(error, 400) || error.type !== 'invalid_index_name_exception') throw error;
  });
}

/** OpenSearch restores the global state only together with every data stream. Those copies are not needed. */
async function restoreGlobalState(context: Context, journal: Journal) {
  const { request, targets, owner } = journal;
  const prefix = `${prefixOf(journal)}state-`;
  async function removeStreams() {
    const catalogue = await readCatalogue(context.gateway);
    for (const name of madeBy(catalogue, owner)) if (name.startsWith(prefix)) await remove(context, catalogue, name);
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
    index_settings: { ...TEMPORARY, [RESTORED_BY]: owner },
  });
  // The global state has overwritten the journal.
  await writeJournal(context, journal);
  await removeStreams();
}

/** A staged copy has had these overridden. */
const inheritedFrom = ({ settings }: Index) => ({
  'index.number_of_replicas': String(settings.number_of_replicas),
  'index.auto_expand_replicas': settings.auto_expand_replicas ?? null,
  'index.hidden': settings.hidden ?? null,
});

/** Notes what the live indices pass on. From here the restore can only go forward. */
async function commit(context: Context, catalogue: Catalogue, journal: Journal, replacing: Target[]) {
  const live = replacing.filter(({ backing }) => !backing).flatMap(({ name }) => indicesOf(catalogue, name));
  const names = new Set(live.map(({ name }) => name));
  const next: Journal = {
    ...journal,
    phase: 'swapping',
    aliases: (await readAliases(context.gateway)).filter(({ index }) => names.has(index)),
    inherited: live.map((index) => [index.name, inheritedFrom(index)]),
  };
  await writeJournal(context, next);
  return next;
}

export function copy(context: Context, journal: Journal) {
  const { gateway } = context;
  const { owner, request, targets } = journal;
  const advance = createCopier(context, { ...request, owner });

  return untilRefused<Journal>(context, 'RestoreRefused', 'OpenSearch refuses the restore', async () => {
    await reserveNames(
      context,
      targets.map(({ name }) => name),
    );
    const catalogue = await readCatalogue(gateway);
    refuseClashes(catalogue, targets, { ...request, owner });
    refuseTooManyShards(catalogue, journal);
    const [replacing, fresh] = partition(
      targets,
      (target) =>
        liveOf(catalogue, owner, target).length > 0 ||
        stagedNamesOf(journal, target).some((name) => catalogue.indices.has(name)),
    );
    const step = await advance(
      catalogue,
      request.inPlace ? [] : [finalBatch(journal, fresh), stagedBatch(journal, replacing)],
    );
    if (step === 'again' || 'wait' in step) return step;

    const [busy] = replacing.length > 0 ? await readRunningSnapshots(gateway) : [];
    if (busy)
      return { wait: waiting('SnapshotRunning', `Waiting for snapshot ${busy.snapshot}, to replace an index.`) };
    const unstaged = replacing.filter(({ backing }) => request.inPlace || backing);
    const sample = minBy(unstaged, (target) => (target.backing ? partsOf(target).length : Infinity)) ?? unstaged[0];
    if (sample) await tryMetadata(context, journal, sample);
    if (request.includeGlobalState) await restoreGlobalState(context, journal);
    return { done: await commit(context, catalogue, journal, replacing) };
  });
}

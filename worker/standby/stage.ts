/** Restores a snapshot over the staged copies. Nothing here changes a served index. */
import { omitBy, partition, sumBy } from 'es-toolkit';
import type { InputOf } from '../../shared/contracts/jobs/operations.ts';
import { digest } from '../../shared/digest.ts';
import { STAGED_PREFIX } from '../../shared/names.ts';
import { waiting } from '../../shared/reason.ts';
import { quoted, select, streamOf } from '../backup/patterns.ts';
import { callUntilRefused, untilRefused } from '../backup/refusals.ts';
import { type Alias, readAliases } from '../gateway/aliases.ts';
import { readIndex } from '../gateway/index-contents.ts';
import { type Index, type IndexList, readIndexList, RESTORED_BY } from '../gateway/index-list.ts';
import { hasPlugin, startRestore } from '../gateway/restores.ts';
import { sizeReader, type SnapshotInfo } from '../gateway/snapshots.ts';
import { openOrClose, readPrimaries } from '../gateway/standby.ts';
import type { Gateway } from '../gateway/transport.ts';
import { reserveNames } from '../restore/auto-create.ts';
import { type Batch, createCopier } from '../restore/copier.ts';
import { remove } from '../restore/removal.ts';
import { stuckShardOf } from '../restore/shards.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { callInCluster } from '../runtime/until.ts';
import { selectionOf } from './choose.ts';
import { type IsLost, isServed, markInTerm, MARKS, namesOf, servedName, stagedIn, stagedName } from './copies.ts';
import { keptForMounts } from './mounted.ts';
import { refuseNoRoomToClone, refuseNoRoomToStage } from './room.ts';
import type { Copy, Held } from './state.ts';

/** An index of the snapshot. Its size is unknown if the repository takes too long to say. */
type Wanted = Pick<Copy, 'source' | 'stream'> & { shards?: number; bytes?: number };

/** With any of these blocks, the worker could not close, clone or describe an index. */
export const IGNORED_SETTINGS = ['index.blocks.read_only*', 'index.blocks.metadata'];

/** A policy must not delete or roll over what the other cluster still has. */
export const outsideIsm = async (gateway: Gateway) =>
  (await hasPlugin(gateway, 'opensearch-index-management'))
    ? { 'index.plugins.index_state_management.auto_manage': false }
    : {};

/** The aliases of two snapshots must not meet, because each may have another write index. */
const aliasPrefixOf = (mark: string) => `.${mark}-`;

function batchesOf(wanted: Wanted[], mark: string, more: object): Batch[] {
  const copiesOf = (some: Wanted[]) => some.map((one) => ({ source: one.source, name: stagedName(one) }));
  const [backing, plain] = partition(wanted, ({ stream }) => stream !== undefined);
  // The security plugin's permissions match index names, so they would not protect a copy under another name.
  const settings = { 'index.hidden': true, 'index.blocks.read': true, ...more };
  const options = { ignore_index_settings: IGNORED_SETTINGS };
  const renaming = {
    rename_pattern: '^',
    rename_replacement: STAGED_PREFIX,
    rename_alias_pattern: '^',
    rename_alias_replacement: aliasPrefixOf(mark),
  };
  return [
    { copies: copiesOf(plain), options: { ...options, ...renaming }, settings },
    { copies: copiesOf(backing), options: { ...options, include_aliases: false }, settings },
  ];
}

function refuseTakenNames(indexList: IndexList, wanted: Wanted[]) {
  const staged = new Set(stagedIn(indexList));
  const foreign = [...indexList.indices.values()].filter((index) => !staged.has(index) && !isServed(index));
  const inUse = new Set([...indexList.streams.keys(), ...foreign.flatMap(({ name, aliases }) => [name, ...aliases])]);
  const served = wanted.map(servedName);
  const taken = [
    ...wanted
      .flatMap((one) => [servedName(one), stagedName(one), one.stream ?? []].flat())
      .filter((name) => inUse.has(name)),
    ...served.filter((name, place) => served.indexOf(name) < place),
  ];
  if (taken.length > 0) throw nameTaken([...new Set(taken)]);
}

export const nameTaken = (names: string[]) =>
  new Blocked(
    'NameTaken',
    `The standby needs the name ${quoted(names)}, which somebody else has used or made writable. Delete that index, or leave it out of standby.indices.`,
  );

/** These differ between two restores of the same index. OpenSearch 3.5 lifts a read block by itself. */
const OF_THE_RESTORE =
  /^index\.(uuid|blocks\.read|history\.uuid|version\.upgraded.*|verified_before_close|.*\.restored_by)$/;

/** Each write raises a shard's sequence number, and the settings hold the time at which the index was created. */
async function describe(gateway: Gateway, indexList: IndexList, wanted: Wanted[]) {
  const primaries = await readPrimaries(gateway);
  const copies: Copy[] = [];
  for (const { source, stream, bytes } of wanted) {
    const name = stagedName({ source, stream });
    const [index, shards = []] = [indexList.indices.get(name), primaries.get(name)];
    const contents = await readIndex(gateway, name);
    if (!contents || shards.length !== index?.settings.number_of_shards)
      throw new Error(`Not every shard of ${name} has said what it holds.`);
    const settings = omitBy(contents.settings, (_value, key) => OF_THE_RESTORE.test(key));
    copies.push({
      source,
      stream,
      fingerprint: digest([shards, bytes ?? null, settings, contents.mappings], 16),
      documents: sumBy(shards, ({ documents }) => documents),
      writeBlock: index.settings.blocks.write === 'true',
    });
  }
  return copies;
}

function aliasesOf(copies: Copy[], mark: string, present: Alias[]): Alias[] {
  const prefix = aliasPrefixOf(mark);
  const ofPlain = present
    .filter(({ index, alias }) => index.startsWith(STAGED_PREFIX) && alias.startsWith(prefix))
    .map((one) => ({ ...one, index: one.index.slice(STAGED_PREFIX.length), alias: one.alias.slice(prefix.length) }));
  const generationOf = ({ source }: Copy) => Number(source.split('-').at(-1));
  const ofStreams = copies.flatMap((copy) => {
    if (!copy.stream) return [];
    const isLast = !copies.some((other) => other.stream === copy.stream && generationOf(other) > generationOf(copy));
    const definition = JSON.stringify(isLast ? { is_write_index: true } : {});
    return { index: servedName(copy), alias: copy.stream, definition };
  });
  return [...ofPlain, ...ofStreams];
}

/**
 * Stages every index that the standby follows, and returns what it then holds. `before` is what it holds now. After an
 * election it returns nothing, and must be called again.
 */
export async function stage(
  context: Context,
  request: InputOf<'follow'>,
  next: SnapshotInfo,
  { before, isLost }: { before?: Held; isLost: IsLost },
) {
  const { gateway, log } = context;
  const { snapshot, start_time_in_millis, metadata } = next;
  const repository = request.repository.name;
  const { plain, backing } = select(next, request.indices);
  const readSizes = sizeReader(gateway, repository);
  const sizes = await callUntilRefused(context, 'RestoreFailed', `Cannot read snapshot ${snapshot}`, () =>
    readSizes(snapshot, [...plain, ...backing]),
  );
  const wanted: Wanted[] = [
    ...plain.map((source) => ({ source, ...sizes.get(source) })),
    ...backing.map((source) => ({ source, stream: streamOf(source), ...sizes.get(source) })),
  ];
  const byStagedName = new Map(wanted.map((one) => [stagedName(one), one]));
  const stem = MARKS.staged + digest([before?.mark ?? null, snapshot, start_time_in_millis]);
  const mark = markInTerm(stem, await callInCluster(context, () => readIndexList(gateway)));
  const advance = createCopier(context, { repository, snapshot, owner: mark });
  const untilStaged = <T>(attempt: Parameters<typeof untilRefused<T>>[3]) =>
    untilRefused<T>(context, 'RestoreRefused', `OpenSearch refuses to restore snapshot ${snapshot}`, attempt);

  const batches = await untilStaged<Batch[]>(async () => {
    const { indices } = await readIndexList(gateway);
    const added = wanted.filter((one) => !indices.has(stagedName(one)));
    await refuseNoRoomToStage(
      gateway,
      sumBy(added, ({ bytes = 0 }) => bytes),
    );
    return { done: batchesOf(wanted, mark, await outsideIsm(gateway)) };
  });

  function isUseless(index: Index) {
    const one = byStagedName.get(index.name);
    if (!one || (one.shards ?? index.settings.number_of_shards) !== index.settings.number_of_shards) return true;
    return index.restoredBy !== mark && (index.restoring || stuckShardOf([index]) !== undefined);
  }

  /** The copier restores only the indices that do not exist. */
  async function restoreOver(outdated: Index[]) {
    const names = new Set(namesOf(outdated));
    await context.confirmWanted();
    await openOrClose(gateway, '_close', namesOf(outdated.filter(({ open }) => open)));
    for (const { copies, options, settings } of batches) {
      const indices = copies.filter(({ name }) => names.has(name)).map(({ source }) => source);
      if (indices.length === 0) continue;
      await context.confirmWanted();
      log.info(`Reading what has changed in ${quoted(indices)} from ${snapshot}.`);
      const index_settings = { ...settings, [RESTORED_BY]: mark };
      await startRestore(gateway, repository, snapshot, {
        ...options,
        indices,
        include_global_state: false,
        index_settings,
      });
    }
  }

  return untilStaged<Held | undefined>(async () => {
    // A settings Job resets this once, when it hands the user's own value over to the standby.
    await reserveNames(context, ['*']);
    const indexList = await readIndexList(gateway);
    if (markInTerm(stem, indexList) !== mark) return { done: undefined };
    refuseTakenNames(indexList, wanted);
    const fromEarlierTerm = (index: Index) => index.restoredBy !== mark && index.restoredBy?.startsWith(stem);
    // The next restore reuses what this one copies.
    if (stagedIn(indexList).some((index) => fromEarlierTerm(index) && index.restoring && !stuckShardOf([index])))
      return { wait: waiting('Restoring', `Restoring from ${snapshot}.`) };
    const useless = stagedIn(indexList).filter(isUseless);
    for (const { name } of useless) await remove(context, indexList, name);
    if (useless.length > 0) return 'again';
    const outdated = stagedIn(indexList).filter(({ restoredBy, open }) => restoredBy !== mark || !open);
    if (outdated.length > 0) return restoreOver(outdated).then(() => 'again');
    const step = await advance(indexList, batches);
    if (step === 'again' || 'wait' in step) return step;

    const copies = await describe(gateway, indexList, wanted);
    const known = new Map(before?.copies.map(({ source, fingerprint }) => [source, fingerprint]));
    const changed = wanted.filter(({ source }, place) => known.get(source) !== copies[place]?.fingerprint);
    if (changed.length > 0)
      await refuseNoRoomToClone(
        gateway,
        indexList,
        Math.max(...changed.map(({ bytes = 0, shards = 1 }) => bytes / shards)),
      );
    log.info(
      `Snapshot ${snapshot} is staged. It changes ${quoted(changed.map(({ source }) => source)) || 'no index'}.`,
    );
    const kept = keptForMounts(before, next, request.indices, { indexList, isLost });
    const aliases = [...aliasesOf(copies, mark, await readAliases(gateway)), ...kept.aliases];
    const selection = selectionOf(request);
    return {
      done: {
        repository,
        snapshot,
        start_time_in_millis,
        metadata,
        selection,
        mark,
        copies: [...copies, ...kept.copies],
        aliases,
      },
    };
  });
}

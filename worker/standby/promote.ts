/** Makes a standby writable. Each phase is saved before it begins, so any later Job finishes a promotion. */
import { compact, partition, uniq } from 'es-toolkit';
import type { InputOf, OutputOf } from '../../shared/contracts/jobs/operations.ts';
import { firstOf } from '../../shared/reason.ts';
import { quoted } from '../backup/patterns.ts';
import { readIndexList } from '../gateway/index-list.ts';
import { updateSettingsOfAll } from '../gateway/standby.ts';
import { releaseNames } from '../restore/auto-create.ts';
import { remove } from '../restore/removal.ts';
import { isRestored } from '../restore/shards.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { callInCluster, untilInCluster } from '../runtime/until.ts';
import { lossDetector, namesOf, servedIn, servedMark, servedName, stagedIn, stagedName } from './copies.ts';
import { closeStaged, serve } from './serve.ts';
import { type Held, readStandbyState, saveStandbyState, type StandbyState, statusOf } from './state.ts';
import { attachedOf, attachStream } from './streams.ts';

const MOST_WARNINGS = 10;

const streamsOf = ({ copies }: Held) => uniq(compact(copies.map(({ stream }) => stream)));

/** Gives up a snapshot that is not wholly staged, and serves the last one that is. Returns the warnings. */
async function settle(context: Context, held: Held) {
  const isLost = lossDetector();
  await serve(context, held, isLost);
  await closeStaged(context, held, isLost);
  const aliased = new Map<string | undefined, string>();
  for (const stream of streamsOf(held)) {
    const why = await attachStream(context, held, stream);
    if (why)
      aliased.set(
        stream,
        `"${stream}" is an alias of plain indices, because its data stream cannot be restored: ${why}.`,
      );
  }
  // This also puts back the alias of each such data stream.
  const { lost, refusals } = await serve(context, held, isLost);
  const lacking = lost.filter(({ stream }) => !stream || aliased.has(stream)).map(servedName);
  return compact([
    lacking.length > 0 &&
      `A node was lost with the data of ${quoted(lacking)}, which is missing or older than the snapshot.`,
    ...refusals.map(({ message }) => message),
    ...aliased.values(),
  ]);
}

const open = (context: Context, held: Held) =>
  untilInCluster(context, async () => {
    const { gateway, log } = context;
    const indexList = await readIndexList(gateway);
    const attached = streamsOf(held)
      .map((stream) => attachedOf(indexList, stream))
      .filter(isRestored)
      .flat();
    const inStreams = new Set(namesOf(attached));
    const replaced = new Set(held.copies.filter(({ source }) => inStreams.has(source)).map(servedName));
    const [superseded, served] = partition(servedIn(indexList), ({ name }) => replaced.has(name));

    const keepBlock = new Set(held.copies.flatMap((copy) => (copy.writeBlock ? [copy.source, servedName(copy)] : [])));
    const blocked = [...served, ...attached].filter(
      ({ name, settings }) => settings.blocks.write && !keepBlock.has(name),
    );
    if (blocked.length > 0) {
      await context.confirmWanted();
      log.info(`Allowing writes to ${quoted(namesOf(blocked))}.`);
      await updateSettingsOfAll(gateway, namesOf(blocked), { 'index.blocks.write': null, 'index.blocks.read': null });
      return 'again';
    }
    await releaseNames(context);

    // A staged copy stays if no index has its data.
    const unserved = held.copies.filter(
      (copy) => indexList.indices.get(servedName(copy))?.restoredBy !== servedMark(copy),
    );
    const kept = new Set(unserved.map(stagedName));
    const spare = stagedIn(indexList).filter(({ name, restoredBy }) => restoredBy !== held.mark || !kept.has(name));
    for (const { name } of [...superseded, ...spare]) await remove(context, indexList, name);
    return { done: undefined };
  });

/** What a standby holds before its first snapshot is whole. */
const NOTHING: Held = {
  repository: '',
  snapshot: '',
  start_time_in_millis: 0,
  selection: '',
  mark: '',
  copies: [],
  aliases: [],
};

export async function promoteStandby(
  context: Context,
  { evenEmpty }: InputOf<'promote'> = {},
): Promise<OutputOf<'promote'>> {
  const { cluster, log } = context;
  const state = await callInCluster(context, () => readStandbyState(context));
  if (!state) throw new Blocked('NothingToPromote', `Cluster ${cluster.name} is not a standby.`);
  const { held = NOTHING } = state;
  if (held === NOTHING && !evenEmpty && !state.promotion)
    throw new Blocked(
      'NothingToPromote',
      `Standby ${cluster.name} does not hold a whole snapshot yet. To make it an empty cluster that takes writes, remove spec.standby and promote it again.`,
    );

  async function enter(promotion: NonNullable<StandbyState['promotion']>) {
    await saveStandbyState(context, { ...(state as StandbyState), promotion });
    return promotion;
  }
  log.info(`Promoting ${cluster.name}, with ${state.held ? `the data of snapshot ${held.snapshot}` : 'no data'}.`);
  let promotion = state.promotion ?? (await enter({ phase: 'begun', warnings: [] }));
  if (promotion.phase === 'begun')
    promotion = await enter({ phase: 'opening', warnings: firstOf(await settle(context, held), MOST_WARNINGS) });
  if (promotion.phase === 'opening') {
    await open(context, held);
    promotion = await enter({ ...promotion, phase: 'done', at: new Date().toISOString() });
  }
  for (const warning of promotion.warnings) log.warn(warning);
  return { ...statusOf({ ...state, promotion }), warnings: promotion.warnings };
}

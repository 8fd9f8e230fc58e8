/** Only a restore can make a data stream of existing data. It reuses the staged files, but needs the repository. */
import { sumBy } from 'es-toolkit';
import { messageOf } from '../../shared/logging.ts';
import { waiting } from '../../shared/reason.ts';
import { streamOf } from '../backup/patterns.ts';
import { removeAliases } from '../gateway/aliases.ts';
import { type IndexList, indicesOf, readIndexList, RESTORED_BY } from '../gateway/index-list.ts';
import { readRecoveries, startRestore } from '../gateway/restores.ts';
import { remove } from '../restore/removal.ts';
import { isRestored, stuckShardOf } from '../restore/shards.ts';
import type { Context } from '../runtime/implementation.ts';
import { untilInCluster } from '../runtime/until.ts';
import { markInTerm, MARKS, servedIn, stagedIn } from './copies.ts';
import { IGNORED_SETTINGS, outsideIsm } from './stage.ts';
import type { Held } from './state.ts';

/** A repository that hangs must not hold up a promotion for longer than this. */
const NO_PROGRESS_MS = 60_000;
const ATTEMPTS = 2;

/** The backing indices of the data stream, if a promotion has restored it. */
export const attachedOf = (indexList: IndexList, stream: string) =>
  indexList.streams.has(stream)
    ? indicesOf(indexList, stream).filter(({ restoredBy }) => restoredBy?.startsWith(MARKS.attached))
    : [];

/** Restores a data stream in place of its alias, with writes blocked. Returns why it could not, if it could not. */
export function attachStream(context: Context, held: Held, stream: string) {
  const { gateway, log } = context;
  const sources = new Set(held.copies.map(({ source }) => source));
  const failures: string[] = [];
  let progress = { key: '', at: 0 };

  async function start(indexList: IndexList) {
    // OpenSearch refuses a data stream while an index has the name of one of its later generations.
    for (const { name, open } of stagedIn(indexList))
      if (streamOf(name) === stream && (open || !sources.has(name))) await remove(context, indexList, name);
    const index_settings = {
      ...(await outsideIsm(gateway)),
      'index.blocks.write': true,
      [RESTORED_BY]: markInTerm(MARKS.attached, indexList),
    };
    const aliased = servedIn(indexList).filter(({ aliases }) => aliases.includes(stream));
    await context.confirmWanted();
    log.info(`Restoring the data stream ${stream} from ${held.snapshot}, over its staged copy.`);
    if (aliased.length > 0)
      await removeAliases(
        gateway,
        aliased.map(({ name }) => ({ index: name, alias: stream })),
      );
    const body = {
      indices: [stream],
      include_global_state: false,
      ignore_index_settings: IGNORED_SETTINGS,
      index_settings,
    };
    await startRestore(gateway, held.repository, held.snapshot, body).catch((error: unknown) => {
      context.signal.throwIfAborted();
      failures.push(messageOf(error));
    });
  }

  return untilInCluster<string | undefined>(context, async () => {
    const indexList = await readIndexList(gateway);
    const backing = attachedOf(indexList, stream);
    if (backing.some(({ restoredBy }) => restoredBy !== markInTerm(MARKS.attached, indexList)))
      return remove(context, indexList, stream).then(() => 'again');
    if (isRestored(backing)) return { done: undefined };
    if (backing.length === 0) {
      if (indexList.streams.has(stream)) return { done: 'somebody else has made a data stream of that name' };
      if (failures.length >= ATTEMPTS) return { done: failures.at(-1) };
      return start(indexList).then(() => 'again');
    }
    const bytes = sumBy(await readRecoveries(gateway), ({ index, bytes_recovered }) =>
      streamOf(index) === stream ? bytes_recovered : 0,
    );
    const key = JSON.stringify([bytes, backing.map(({ primaries }) => primaries.map(({ state }) => state))]);
    if (key !== progress.key) progress = { key, at: Date.now() };
    const stuck = stuckShardOf(backing);
    if (!stuck && Date.now() - progress.at < NO_PROGRESS_MS)
      return { wait: waiting('Restoring', `Waiting for the shards of the data stream ${stream}.`) };
    await remove(context, indexList, stream);
    return { done: stuck ? (stuck.cause ?? 'a node has left') : 'the repository does not answer' };
  });
}

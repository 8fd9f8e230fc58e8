/** Makes the served indices and their aliases those of the held snapshot. This never reads the repository. */
import { differenceBy } from 'es-toolkit';
import { waiting } from '../../shared/reason.ts';
import { type Alias, changeAliases, readAliases } from '../gateway/aliases.ts';
import { OpenSearchError, refusedWith } from '../gateway/errors.ts';
import { type Index, type IndexList, readIndexList, RESTORED_BY } from '../gateway/index-list.ts';
import { startClone, updateSettings } from '../gateway/restores.ts';
import { openOrClose } from '../gateway/standby.ts';
import { parseExactly } from '../gateway/transport.ts';
import { remove } from '../restore/removal.ts';
import { isRestored, stuckShardOf } from '../restore/shards.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { untilInCluster } from '../runtime/until.ts';
import { type IsLost, isServed, namesOf, servedIn, servedMark, servedName, stagedIn, stagedName } from './copies.ts';
import { nameTaken } from './stage.ts';
import type { Copy, Held } from './state.ts';

/** How many indices are replaced at once, and so cannot be searched. */
const AT_ONCE = 10;

/** OpenSearch answers 500 for an alias with two write indices, and for one that has the name of a data stream. */
const isRefusal = (error: unknown): error is OpenSearchError =>
  refusedWith(error, 400, 403) || (refusedWith(error, 500) && error.type === 'illegal_state_exception');

/** One request changes them all, because an alias's write index may move. */
async function followAliases(context: Context, indexList: IndexList, held: Held) {
  const served = new Set(namesOf(servedIn(indexList)));
  const present = (await readAliases(context.gateway)).filter(({ index }) => served.has(index));
  const wanted = held.aliases.filter(({ index, alias }) => served.has(index) && !indexList.streams.has(alias));
  const pairOf = ({ index, alias }: Alias) => `${index} ${alias}`;
  const actions = [
    ...differenceBy(present, wanted, pairOf).map(({ index, alias }) => ({ remove: { index, alias } })),
    ...differenceBy(wanted, present, (one) => `${pairOf(one)} ${one.definition}`).map(
      ({ index, alias, definition }) => ({
        add: { ...(parseExactly(definition) as object), index, alias },
      }),
    ),
  ];
  if (actions.length === 0) return;
  await context.confirmWanted();
  await changeAliases(context.gateway, actions);
}

async function replace(context: Context, indexList: IndexList, copy: Copy, { name, settings }: Index) {
  const target = servedName(copy);
  await context.confirmWanted();
  // OpenSearch clones only an index that blocks writes.
  await updateSettings(context.gateway, name, { 'index.blocks.write': true });
  if (indexList.indices.has(target)) await remove(context, indexList, target);
  context.log.info(`Cloning ${name} to ${target}.`);
  await startClone(context.gateway, name, target, {
    'index.number_of_replicas': settings.number_of_replicas,
    'index.auto_expand_replicas': settings.auto_expand_replicas ?? undefined,
    'index.hidden': false,
    'index.blocks.read': false,
    'index.blocks.write': true,
    [RESTORED_BY]: servedMark(copy),
  });
}

export interface Served {
  /** The indices that are older than the snapshot or lack a shard, and whose staged copy is lost. */
  lost: Copy[];
  refusals: Blocked[];
}

export function serve(context: Context, held: Held, isLost: IsLost) {
  const { gateway } = context;
  const names = new Set(held.copies.map(servedName));
  const refused = new Map<string, Blocked>();
  const refusal = (what: string) => (error: unknown) => {
    // Another run of this Job may have made the same clone.
    if (!isRefusal(error) || error.type === 'resource_already_exists_exception') throw error;
    return new Blocked('RestoreRefused', `OpenSearch refuses ${what}: ${error.reason}`);
  };

  function stateOf({ indices }: IndexList, copy: Copy) {
    const [served, staged] = [indices.get(servedName(copy)), indices.get(stagedName(copy))];
    if (served && !isServed(served)) return 'taken';
    if (served?.restoredBy === servedMark(copy) && !isLost(served)) return isRestored([served]) ? 'served' : 'starting';
    if (refused.has(copy.source)) return 'refused';
    if (staged?.restoredBy !== held.mark || isLost(staged)) return 'lost';
    return !staged.open ? 'closed' : isRestored([staged]) ? 'staged' : 'opening';
  }

  return untilInCluster<Served>(context, async () => {
    const indexList = await readIndexList(gateway);
    const obsolete = namesOf(servedIn(indexList)).filter((name) => !names.has(name));
    for (const name of obsolete) await remove(context, indexList, name);
    if (obsolete.length > 0) return 'again';
    const ofAliases = await followAliases(context, indexList, held).catch(refusal("the snapshot's aliases"));

    const groups = Object.groupBy(held.copies, (copy) => stateOf(indexList, copy));
    const { taken = [], starting = [], lost = [], closed = [], staged = [], opening = [] } = groups;
    if (closed.length > 0) {
      await context.confirmWanted();
      return openOrClose(gateway, '_open', closed.map(stagedName)).then(() => 'again');
    }
    const next = staged.slice(0, Math.max(0, AT_ONCE - starting.length));
    for (const copy of next) {
      const index = indexList.indices.get(stagedName(copy));
      const why = index && (await replace(context, indexList, copy, index).catch(refusal(`to clone ${index.name}`)));
      if (why) refused.set(copy.source, why);
    }
    if (next.length > 0) return 'again';

    const [awaited] = [...starting.map(servedName), ...opening.map(stagedName)].flatMap(
      (name) => indexList.indices.get(name) ?? [],
    );
    if (awaited) {
      const { cause } = stuckShardOf([awaited]) ?? {};
      return { wait: waiting('Restoring', `Waiting for the shards of ${awaited.name}${cause ? `: ${cause}` : ''}.`) };
    }
    const ofNames = taken.length > 0 ? [nameTaken(taken.map(servedName))] : [];
    return { done: { lost, refusals: [...ofNames, ...refused.values(), ...(ofAliases ? [ofAliases] : [])] } };
  });
}

/**
 * Between two snapshots the staged copies are closed, so that they take no heap and no search finds them. One that
 * lacks a shard is deleted, because it would hold up restarts. That also stops a restore which is running.
 */
export const closeStaged = (context: Context, held: Held | undefined, isLost: IsLost) =>
  untilInCluster(context, async () => {
    const indexList = await readIndexList(context.gateway);
    const isUnfinished = (index: Index) => index.restoring || (index.open && !isRestored([index]));
    const staged = stagedIn(indexList);
    const broken = staged.filter((index) => isLost(index) || (index.restoredBy !== held?.mark && isUnfinished(index)));
    for (const { name } of broken) await remove(context, indexList, name);
    const open = staged.filter((index) => index.open && !broken.includes(index) && isRestored([index]));
    if (open.length > 0) await context.confirmWanted();
    await openOrClose(context.gateway, '_close', namesOf(open));
    return { done: undefined };
  });

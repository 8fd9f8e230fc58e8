/** A restore from its journal's phase to its end. */
import type { Restored, RestoreRequest } from '../../shared/jobs/backups.ts';
import { untilRefused } from '../backup/refusals.ts';
import { openRepository } from '../backup/repository.ts';
import { indicesOf, readCatalogue, type Catalogue } from '../gateway/catalogue.ts';
import { reloadSecurity } from '../gateway/restores.ts';
import { Blocked, type Context } from '../implementation.ts';
import { untilInCluster } from '../until.ts';
import { releaseNames } from './auto-create.ts';
import { begin } from './begin.ts';
import { copy } from './copy.ts';
import { open, rollBack, takeStock } from './finish.ts';
import { prefixOf, readJournal, type Journal } from './journal.ts';
import { madeBy } from './removal.ts';
import { swap } from './swap.ts';

const lastJournal = (context: Context) => untilInCluster(context, async () => ({ done: await readJournal(context) }));

async function finish(context: Context, from: Journal, mayFail: boolean) {
  let journal = from;
  let failure: Blocked | undefined;
  while (journal.phase === 'swapping') {
    failure = await swap(context, journal, mayFail);
    journal = await takeStock(context, journal, !!failure);
  }
  const { result } = journal.phase === 'opening' ? await open(context, journal, !!failure) : journal;
  if (result.security && context.connection.tls) {
    context.log.info('Making the nodes read the restored security index.');
    await untilRefused(context, 'RestoreFailed', 'The nodes cannot use the restored security index', async () => ({
      done: await reloadSecurity(context.gateway),
    }));
  }
  return { result, failure };
}

/**
 * What a restore is still at work on. A snapshot's global state may bring back the journal of one that ended long ago,
 * whose indices are live by now.
 */
const inHand = (catalogue: Catalogue, journal: Journal) =>
  madeBy(catalogue, journal.owner).filter(
    (name) =>
      name.startsWith(prefixOf(journal)) ||
      indicesOf(catalogue, name).every(({ settings }) => settings.blocks.read_only === 'true'),
  );

/** Undoes a restore that nobody wants any more or, if it has begun to replace data, finishes it. */
export async function abandonRestore(context: Context): Promise<Restored> {
  const { gateway, log } = context;
  const journal = await lastJournal(context);
  if (!journal || journal.phase === 'done')
    return untilInCluster(context, () => releaseNames(context).then(() => ({ done: {} })));

  const { snapshot } = journal.request;
  const held = await untilInCluster(context, async () => ({ done: inHand(await readCatalogue(gateway), journal) }));
  if (journal.phase === 'opening' || (journal.phase === 'swapping' && held.length > 0)) {
    log.info(`Finishing the restore from ${snapshot}, which has begun to replace data.`);
    const { result, failure } = await finish(context, journal, true);
    if (failure) log.warn(`It has failed: ${failure.message}`);
    return result;
  }
  log.info(`Undoing the restore from ${snapshot}.`);
  await rollBack(context, (catalogue) => inHand(catalogue, journal));
  return {};
}

export async function runRestore(context: Context, request: RestoreRequest): Promise<Restored> {
  let journal = await lastJournal(context);
  let earlier: Restored = {};
  if (journal?.owner !== request.owner) {
    earlier = await abandonRestore(context);
    await openRepository(context, request.repository);
    journal = await begin(context, request);
  }
  const begun = journal;
  if (begun.phase === 'copying') {
    journal = await copy(context, begun).catch(async (error: unknown) => {
      if (error instanceof Blocked) await rollBack(context, (catalogue) => madeBy(catalogue, begun.owner));
      throw error;
    });
  }
  const { result, failure } = await finish(context, journal, request.inPlace === true);
  if (failure) throw new Blocked(failure.reason, `${failure.message} Because of inPlace, its live data is gone.`);
  return { ...(earlier.security && { security: true }), ...(earlier.globalState && { globalState: true }), ...result };
}

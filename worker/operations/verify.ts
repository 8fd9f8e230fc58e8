import { digest } from '../../shared/digest.ts';
import { counted } from '../../shared/reason.ts';
import { select } from '../backup/patterns.ts';
import { untilRefused } from '../backup/refusals.ts';
import { openRepository } from '../backup/repository.ts';
import { readIndexList } from '../gateway/index-list.ts';
import { countDocuments } from '../gateway/restores.ts';
import { TEMPORARY } from '../restore/batches.ts';
import { createCopier, type Source } from '../restore/copier.ts';
import { remove } from '../restore/removal.ts';
import { abandonRestore } from '../restore/run.ts';
import { openSnapshot } from '../restore/source.ts';
import { Blocked, type Context, type Implementation } from '../runtime/implementation.ts';

/** Zone awareness does not require a replica in each zone for an index whose name begins with a dot. */
const SCRATCH = '.operator-verify-';

/** Index blocks are dropped, so that the worker can read and delete the temporary copy. */
const options = { include_aliases: false, ignore_index_settings: ['index.blocks.*'], rename_pattern: '.+' };

const removeScratch = (context: Context) =>
  untilRefused(context, 'CleanUpRefused', 'Cannot delete a temporary index', async () => {
    const indexList = await readIndexList(context.gateway);
    for (const { name, restoredBy } of indexList.indices.values()) {
      // `restoredBy` distinguishes the worker's temporary index from a user's index with a similar name.
      if (/^\.?operator-verify-/.test(name) && restoredBy === name) await remove(context, indexList, name);
    }
    return { done: {} };
  });

export const tidy: Implementation<'tidy'> = ({ restore }, context) =>
  restore ? abandonRestore(context, restore) : removeScratch(context);

/** Restores one index, which verifies every file's checksum, and returns how many documents a search finds. */
function restoreAndCount(context: Context, source: Omit<Source, 'owner'>, index: string, name: string) {
  const advance = createCopier(context, { ...source, owner: name });
  const batch = {
    copies: [{ source: index, name }],
    options: { ...options, rename_replacement: name },
    settings: TEMPORARY,
  };
  return untilRefused<number>(context, 'VerificationFailed', 'OpenSearch refuses the restore', async () => {
    const step = await advance(await readIndexList(context.gateway), [batch]);
    if (step === 'again' || 'wait' in step) return step;
    const { count, _shards } = await countDocuments(context.gateway, name);
    // Retry, because a node that has just left does not mean that the snapshot is bad.
    if (_shards.successful < _shards.total) throw new Error(`Not every shard of ${name} answers.`);
    return { done: count };
  });
}

/** Verifies one index at a time, so that the cluster needs only enough disk space for the largest. */
export const verify: Implementation<'verify'> = async (request, context) => {
  const { repository, snapshot, owner } = request;
  context.log.info(`Verifying snapshot ${snapshot}.`);
  await openRepository(context, repository);
  const { plain, backing } = select(await openSnapshot(context, repository, snapshot), request.indices);
  const indices = [...plain, ...backing];
  let documents = 0;
  await removeScratch(context);
  for (const index of indices) {
    try {
      const count = await restoreAndCount(
        context,
        { repository: repository.name, snapshot },
        index,
        SCRATCH + digest([owner, index]),
      );
      context.log.info(`Index ${index} holds ${counted(count, 'document')}.`);
      documents += count;
    } catch (error) {
      if (!(error instanceof Blocked)) throw error;
      throw new Blocked('VerificationFailed', `Index "${index}" fails verification. ${error.message}`);
    } finally {
      await removeScratch(context);
    }
  }
  return { indices: indices.length, documents };
};

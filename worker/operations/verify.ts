import { digest } from '../../shared/digest.ts';
import { untilRefused } from '../backup/refusals.ts';
import { openSnapshot, restoreOnce } from '../backup/restoring.ts';
import { select } from '../backup/patterns.ts';
import { countDocuments, deleteIndex, readCatalogue } from '../gateway/restores.ts';
import { Blocked, type Context, type Implementation } from '../implementation.ts';

const SCRATCH = 'operator-verify-';

/** No search finds it, it takes the space of one copy, and no block keeps it from being read or deleted. */
const indexSettings = { 'index.hidden': true, 'index.number_of_replicas': 0, 'index.auto_expand_replicas': 'false' };
const options = { include_aliases: false, include_global_state: false, ignore_index_settings: ['index.blocks.*'] };

const removeScratch = (context: Context) =>
  untilRefused(context, 'CleanUpRefused', 'Cannot delete a temporary index', async () => {
    for (const { name, restoredBy } of (await readCatalogue(context.gateway)).indices) {
      // The mark tells ours from a user's index of such a name.
      if (!name.startsWith(SCRATCH) || restoredBy !== name) continue;
      await context.confirmWanted();
      context.log.info(`Deleting ${name}.`);
      await deleteIndex(context.gateway, name);
    }
    return { done: {} };
  });

export const tidy: Implementation<'tidy'> = (_request, context) => removeScratch(context);

const search = (context: Context, index: string, scratch: string) =>
  untilRefused(context, 'VerificationFailed', `The restored copy of "${index}" cannot be searched`, async () => {
    const { count, _shards } = await countDocuments(context.gateway, scratch);
    if (_shards.successful === _shards.total) return { done: count };
    const message = `Only ${_shards.successful} of ${_shards.total} shards of the restored copy of "${index}" answer.`;
    throw new Blocked('VerificationFailed', message);
  });

/** One index at a time, so that it needs only the space of the largest. A restore checks every file's checksum. */
export const verify: Implementation<'verify'> = async (request, context) => {
  context.log.info(`Verifying snapshot ${request.snapshot}.`);
  const { plain, backing } = select(await openSnapshot(context, request), request.indices);
  const indices = [...plain, ...backing];
  let documents = 0;
  await removeScratch(context);
  for (const index of indices) {
    const scratch = SCRATCH + digest([request.owner, index]);
    try {
      await restoreOnce(context, {
        ...request,
        owner: scratch,
        targets: { sources: [index], indices: [scratch], streams: [] },
        replaceExisting: false,
        options: { ...options, rename_pattern: '.+', rename_replacement: scratch },
        indexSettings,
      });
      const count = await search(context, index, scratch);
      context.log.info(`Index ${index} holds ${count} documents.`);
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

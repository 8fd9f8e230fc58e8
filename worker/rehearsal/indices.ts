import type { Trial } from '../../shared/api/operation/rehearsal.ts';
import { counted } from '../../shared/reason.ts';
import { untilRefused } from '../backup/refusals.ts';
import { indicesOf, readIndexList } from '../gateway/index-list.ts';
import { countDocuments } from '../gateway/restores.ts';
import { createCopier, type Source } from '../restore/copier.ts';
import { remove } from '../restore/removal.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { callInCluster } from '../runtime/until.ts';
import { ON_ONE_NODE } from './state.ts';

type Outcome = Trial['indices'][number];

function restoreAndCount(context: Context, source: Source, name: string) {
  const { gateway, log } = context;
  const advance = createCopier(context, source);
  const options = { include_aliases: true, ignore_index_settings: ON_ONE_NODE.ignored };
  const batch = { copies: [{ source: name, name }], options, settings: ON_ONE_NODE.settings };
  return untilRefused<Outcome>(context, 'RestoreRefused', 'OpenSearch refuses the restore', async () => {
    const indexList = await readIndexList(gateway);
    if (indicesOf(indexList, name).some(({ restoredBy }) => restoredBy !== source.owner)) {
      log.warn(`Leaving out ${name}, because a plugin has created an index of that name.`);
      return { done: { name } };
    }
    const step = await advance(indexList, [batch]);
    if (step === 'again' || 'wait' in step) return step;
    const { count, _shards } = await countDocuments(gateway, name);
    if (_shards.successful < _shards.total) throw new Error(`Not every shard of ${name} answers.`);
    log.info(`Index ${name} holds ${counted(count, 'document')}.`);
    return { done: { name, documents: count } };
  });
}

/** Restores one index or data stream. One that fails is deleted, so that it fails no search of the others. */
export async function tryIndex(context: Context, source: Source, name: string): Promise<Outcome> {
  try {
    return await restoreAndCount(context, source, name);
  } catch (error) {
    if (!(error instanceof Blocked)) throw error;
    context.log.warn(`Cannot restore ${name}. ${error.message}`);
    await callInCluster(context, async () => {
      const indexList = await readIndexList(context.gateway);
      if (indicesOf(indexList, name).length > 0) await remove(context, indexList, name);
    });
    return { name, error: error.message };
  }
}

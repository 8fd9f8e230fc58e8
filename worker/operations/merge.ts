import { sum } from 'es-toolkit';
import type { InputOf } from '../../shared/contracts/jobs/operations.ts';
import { counted, type Reason, waiting } from '../../shared/reason.ts';
import { refusedWith } from '../gateway/errors.ts';
import { countSegments, readMerge, refresh, startMerge } from '../gateway/indices.ts';
import { Blocked, Failed, type Context, type Implementation } from '../runtime/implementation.ts';
import { untilInCluster, type Attempt } from '../runtime/until.ts';

/** Retrying does not help with a closed or blocked index, so these errors end the Job as blocked. */
const untilRefused = <T>(context: Context, attempt: () => Promise<Attempt<T>>) =>
  untilInCluster(context, () =>
    attempt().catch((error: unknown) => {
      throw refusedWith(error, 400, 403, 404) ? new Blocked('MergeRefused', error.message) : error;
    }),
  );

const segmentsOf = (context: Context, patterns: string[]) =>
  untilRefused(context, async () => {
    const found: (readonly [string, number])[] = [];
    for (const pattern of patterns) {
      const matching = await countSegments(context.gateway, pattern);
      if (matching.length === 0) throw new Blocked('IndexNotFound', `No open index matches "${pattern}".`);
      found.push(...matching);
    }
    return { done: new Map(found) };
  });

function mergeIndex(context: Context, index: string, request: InputOf<'merge'>, wait: Reason) {
  const { gateway } = context;
  let task: string | undefined;
  return untilRefused(context, async () => {
    if (!task) await context.confirmWanted();
    task ??= await startMerge(gateway, index, request);
    const state = await readMerge(gateway, task);
    if (!state) task = undefined;
    if (!state?.completed) return { wait };
    const failed = state.response?._shards.failed;
    if (failed !== 0)
      throw new Failed(
        `Cannot merge index "${index}": ${state.error?.reason ?? `${counted(failed ?? 0, 'shard')} failed`}`,
      );
    // Searches keep the old segments open until the next refresh.
    await refresh(gateway, index);
    return { done: undefined };
  });
}

/** Merges one index at a time. OpenSearch cannot cancel a merge, so a withdrawn Job leaves at most one running. */
export const merge: Implementation<'merge'> = async (request, context) => {
  const before = await segmentsOf(context, request.indices);
  const names = [...before.keys()].sort();
  for (const [position, index] of names.entries()) {
    const wait = waiting('Merging', `Merging index "${index}", ${position + 1} of ${names.length}.`);
    context.progress(wait);
    await mergeIndex(context, index, request, wait);
  }
  const after = await segmentsOf(context, request.indices);
  return { indices: names.length, segmentsBefore: sum([...before.values()]), segmentsAfter: sum([...after.values()]) };
};

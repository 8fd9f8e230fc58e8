import * as z from 'zod';
import { refusedWith } from './errors.ts';
import type { Gateway } from './transport.ts';

const segments = z.object({ total: z.object({ segments: z.object({ count: z.number() }) }) });

/** The segments of all copies, for each open index that a name or pattern stands for. */
export async function countSegments(gateway: Gateway, pattern: string) {
  try {
    const { indices } = await gateway.call({
      method: 'GET',
      path: `/${encodeURIComponent(pattern)}/_stats/segments`,
      query: { filter_path: 'indices.*.total.segments.count' },
      reply: z.object({ indices: z.record(z.string(), segments).default({}) }),
    });
    return Object.entries(indices).map(([index, { total }]) => [index, total.segments.count] as const);
  } catch (error) {
    if (refusedWith(error, 404)) return [];
    throw error;
  }
}

export const refresh = (gateway: Gateway, index: string) =>
  gateway.call({ method: 'POST', path: `/${encodeURIComponent(index)}/_refresh`, reply: z.object({}) });

/** Resolves to the id of the task, because a merge may outlast any connection. */
export async function startMerge(
  gateway: Gateway,
  index: string,
  { maxSegments, onlyExpungeDeletes = false }: { maxSegments?: number; onlyExpungeDeletes?: boolean },
) {
  const { task } = await gateway.call({
    method: 'POST',
    path: `/${encodeURIComponent(index)}/_forcemerge`,
    query: {
      wait_for_completion: false,
      ...(maxSegments ? { max_num_segments: maxSegments } : { only_expunge_deletes: onlyExpungeDeletes }),
    },
    reply: z.object({ task: z.string() }),
  });
  return task;
}

const mergeTask = z.object({
  completed: z.boolean(),
  response: z.object({ _shards: z.object({ failed: z.number() }) }).optional(),
  error: z.object({ reason: z.string().nullish() }).optional(),
});

/** Resolves to nothing if the task went with its node. */
export const readMerge = (gateway: Gateway, task: string) =>
  gateway
    .call({ method: 'GET', path: `/_tasks/${encodeURIComponent(task)}`, reply: mergeTask })
    .catch((error: unknown) => {
      if (!refusedWith(error, 404)) throw error;
      return undefined;
    });

export const retryFailedShards = (gateway: Gateway) =>
  gateway.call({
    method: 'POST',
    path: '/_cluster/reroute',
    query: { retry_failed: true, filter_path: 'acknowledged' },
    reply: z.object({ acknowledged: z.boolean() }),
  });

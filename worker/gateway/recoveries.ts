/** Reads recoveries, and finds and restarts primaries that refuse every write. */
import * as z from 'zod';
import type { Timeouts } from './cluster.ts';
import type { Gateway } from './transport.ts';

const recovery = z.object({
  id: z.int(),
  primary: z.boolean(),
  stage: z.string(),
  start_time_in_millis: z.number(),
  total_time_in_millis: z.number(),
  /** A recovery from a node's own disk or from a snapshot names no node. */
  source: z.object({ name: z.string().optional() }).optional(),
});

export type PeerRecovery = Awaited<ReturnType<typeof readPeerRecoveries>>[number];

/** The recoveries from other nodes that have not ended. One with `primary` is the move of a primary. */
export async function readPeerRecoveries(gateway: Gateway, indices: string[], { timeoutMs }: Timeouts) {
  const byIndex = await gateway.call({
    method: 'GET',
    path: `/${indices.map(encodeURIComponent).join(',')}/_recovery`,
    query: {
      active_only: true,
      ignore_unavailable: true,
      filter_path: Object.keys(recovery.shape)
        .map((key) => `*.shards.${key}`)
        .join(','),
    },
    reply: z.record(z.string(), z.object({ shards: z.array(recovery) })),
    timeoutMs,
  });
  return Object.entries(byIndex).flatMap(([index, { shards }]) =>
    shards.flatMap(
      ({ id: shard, primary, stage, source, start_time_in_millis: startedAt, total_time_in_millis: ms }) =>
        source?.name ? { index, shard, primary, source: source.name, startedAt, ms, hasBegun: stage !== 'INIT' } : [],
    ),
  );
}

/** A refresh passes through each primary as a write does, but changes no document. It goes on after a time-out. */
export const refreshAll = (gateway: Gateway, timeoutMs: number) =>
  gateway.call({
    method: 'POST',
    path: '/_refresh',
    query: { expand_wildcards: 'open,hidden' },
    reply: z.object({}),
    timeoutMs,
  });

const task = z.object({
  node: z.string(),
  description: z.string(),
  status: z.object({ phase: z.string() }).optional(),
  running_time_in_nanos: z.number(),
});

/** The refreshes that a node has put off, because it has found no primary that takes them. `node` is an id. */
export async function readDeferredRefreshes(gateway: Gateway) {
  const { tasks } = await gateway.call({
    method: 'GET',
    path: '/_tasks',
    query: { actions: 'indices:admin/refresh[s]', detailed: true, group_by: 'none' },
    reply: z.object({ tasks: z.array(task) }),
  });
  return tasks.flatMap(({ node, description, status, running_time_in_nanos }) => {
    const [, index, shard] = /\{\[(.+)\]\[(\d+)\]\}$/.exec(description) ?? [];
    const isDeferred = index && status?.phase === 'waiting_for_retry';
    return isDeferred ? { index, shard: Number(shard), node, ms: running_time_in_nanos / 1e6 } : [];
  });
}

/** OpenSearch promotes an active replica of each, or else opens the same copy again from its disk. */
export const cancelPrimaries = (gateway: Gateway, primaries: { index: string; shard: number; node: string }[]) =>
  gateway.call({
    method: 'POST',
    path: '/_cluster/reroute',
    query: { filter_path: 'acknowledged' },
    body: {
      commands: primaries.map(({ index, shard, node }) => ({ cancel: { index, shard, node, allow_primary: true } })),
    },
    reply: z.object({ acknowledged: z.boolean() }),
  });

import * as z from 'zod';
import { readState } from './cluster.ts';
import { inBatches } from './snapshots.ts';
import type { Gateway } from './transport.ts';

const index = z.object({
  state: z.string(),
  aliases: z.array(z.string()).default([]),
  settings: z.object({ index: z.object({ store: z.object({ type: z.string() }).optional() }) }).optional(),
});

const stream = z.object({ indices: z.array(z.object({ index_name: z.string() })) });

// The filter drops whatever is empty.
const state = z.object({
  metadata: z.object({
    indices: z.record(z.string(), index).default({}),
    data_stream: z.object({ data_stream: z.record(z.string(), stream) }).optional(),
  }),
});

const paths = [
  'metadata.cluster_uuid',
  'metadata.indices.*.state',
  'metadata.indices.*.aliases',
  'metadata.indices.*.settings.index.store.type',
  'metadata.data_stream.data_stream.*.indices.index_name',
];

/** Every index that a snapshot could take, hidden and closed ones included. */
export async function readLiveIndices(gateway: Gateway) {
  const { metadata } = await readState(gateway, { metrics: ['metadata'], paths, reply: state });
  const streams = new Map(
    Object.entries(metadata.data_stream?.data_stream ?? {}).flatMap(([name, { indices }]) =>
      indices.map(({ index_name }) => [index_name, name] as const),
    ),
  );
  return Object.entries(metadata.indices).map(([name, { state, aliases, settings }]) => ({
    name,
    open: state === 'open',
    aliases,
    stream: streams.get(name),
    searchableSnapshot: settings?.index.store?.type === 'remote_snapshot',
  }));
}
export type LiveIndex = Awaited<ReturnType<typeof readLiveIndices>>[number];

const shards = z.object({ _shards: z.object({ failed: z.number() }) });

const stats = shards.extend({
  indices: z
    .record(z.string(), z.object({ primaries: z.object({ docs: z.object({ count: z.number() }) }) }))
    .default({}),
});

/**
 * The documents of these open indices, nested ones included. An index is left out if a shard does not answer. The
 * flush brings the counts up to date and, unlike a refresh, changes nothing that a search sees.
 */
export async function flushAndCount(gateway: Gateway, indices: string[]) {
  const counts = new Map<string, number>();
  for (const { path } of inBatches(indices)) {
    const flushed = await gateway.call({ method: 'POST', path: `/${path}/_flush`, reply: shards });
    const query = { filter_path: '_shards.failed,indices.*.primaries.docs.count' };
    const counted = await gateway.call({ method: 'GET', path: `/${path}/_stats/docs`, query, reply: stats });
    if (flushed._shards.failed + counted._shards.failed > 0) continue;
    for (const [name, { primaries }] of Object.entries(counted.indices)) counts.set(name, primaries.docs.count);
  }
  return counts;
}

/** Reads every index and data stream from the cluster state. */
import * as z from 'zod';
import { readState } from './cluster.ts';
import type { Gateway } from './transport.ts';

/**
 * OpenSearch does not record who restored an index, so each restore adds this setting in the request that creates the
 * index. Allocation filters are among the few index settings that accept any key, and this one excludes no node.
 */
export const RESTORED_BY = 'index.routing.allocation.exclude.restored_by';

const copy = z.object({
  state: z.string(),
  primary: z.boolean(),
  recovery_source: z.object({ type: z.string() }).optional(),
  unassigned_info: z
    .object({ reason: z.string(), details: z.string().optional(), allocation_status: z.string().optional() })
    .optional(),
});
export type Primary = z.infer<typeof copy>;

// OpenSearch stores a null setting if the index was created with one.
const text = z.string().nullish();
const restoredByFilter = z.object({ allocation: z.object({ exclude: z.object({ restored_by: text }) }) });

const settings = z.object({
  uuid: z.string(),
  number_of_shards: z.coerce.number(),
  number_of_replicas: z.coerce.number(),
  auto_expand_replicas: text,
  hidden: text,
  blocks: z.object({ read_only: text, read: text, write: text }).default({}),
  store: z.object({ type: text }).optional(),
  routing: restoredByFilter.optional(),
});

// `filter_path` omits empty objects and lists from the reply.
const state = z.object({
  metadata: z.object({
    cluster_coordination: z.object({ term: z.number() }).optional(),
    indices: z
      .record(
        z.string(),
        z.object({
          state: z.string(),
          aliases: z.array(z.string()).default([]),
          settings: z.object({ index: settings }),
        }),
      )
      .default({}),
    data_stream: z
      .object({
        data_stream: z.record(z.string(), z.object({ indices: z.array(z.object({ index_name: z.string() })) })),
      })
      .optional(),
  }),
  routing_table: z
    .object({ indices: z.record(z.string(), z.object({ shards: z.record(z.string(), z.array(copy)) })) })
    .default({ indices: {} }),
  restore: z.object({ snapshots: z.array(z.object({ indices: z.array(z.string()) })) }).default({ snapshots: [] }),
});

const paths = [
  'metadata.cluster_uuid',
  'metadata.cluster_coordination.term',
  'metadata.indices.*.state',
  'metadata.indices.*.aliases',
  `metadata.indices.*.settings.${RESTORED_BY}`,
  ...Object.keys(settings.shape)
    .filter((key) => key !== 'routing')
    .map((key) => `metadata.indices.*.settings.index.${key}`),
  'metadata.data_stream.data_stream.*.indices.index_name',
  'restore.snapshots.indices',
  ...Object.keys(copy.shape).map((key) => `routing_table.indices.*.shards.*.${key}`),
];

/** Reads the indices, their primary shards and the running restores from one version of the cluster state. */
export async function readIndexList(gateway: Gateway, metrics = ['metadata', 'routing_table', 'customs']) {
  const { metadata, routing_table, restore } = await readState(gateway, { metrics, paths, reply: state });
  const routed = new Map(Object.entries(routing_table.indices));
  const restoring = new Set(restore.snapshots.flatMap(({ indices }) => indices));
  const indices = Object.entries(metadata.indices).map(([name, { state, aliases, settings }]) => ({
    name,
    open: state === 'open',
    aliases,
    settings: settings.index,
    restoredBy: settings.index.routing?.allocation.exclude.restored_by ?? undefined,
    restoring: restoring.has(name),
    primaries: Object.values(routed.get(name)?.shards ?? {}).flatMap((copies) => copies.filter((one) => one.primary)),
  }));
  const streams = Object.entries(metadata.data_stream?.data_stream ?? {});
  return {
    /** Grows with each election of a cluster manager. */
    term: metadata.cluster_coordination?.term,
    indices: new Map(indices.map((index) => [index.name, index])),
    /** Maps each data stream to the names of its backing indices. */
    streams: new Map(streams.map(([name, stream]) => [name, stream.indices.map(({ index_name }) => index_name)])),
  };
}
export type IndexList = Awaited<ReturnType<typeof readIndexList>>;
export type Index = NonNullable<ReturnType<IndexList['indices']['get']>>;

export const isSearchableSnapshot = ({ settings }: Index) => settings.store?.type === 'remote_snapshot';

/** Lists every index that a snapshot could include, also hidden and closed ones. This needs no routing table. */
export async function readLiveIndices(gateway: Gateway) {
  const { indices, streams } = await readIndexList(gateway, ['metadata']);
  const streamOf = new Map([...streams].flatMap(([stream, backing]) => backing.map((index) => [index, stream])));
  return [...indices.values()].map((index) => ({
    name: index.name,
    open: index.open,
    aliases: index.aliases,
    stream: streamOf.get(index.name),
    searchableSnapshot: isSearchableSnapshot(index),
  }));
}
export type LiveIndex = Awaited<ReturnType<typeof readLiveIndices>>[number];

/** Returns the index with this name, or the backing indices of the data stream with this name. */
export const indicesOf = ({ indices, streams }: IndexList, name: string) =>
  (streams.get(name) ?? [name]).flatMap((one) => indices.get(one) ?? []);

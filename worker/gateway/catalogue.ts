/** Every index and data stream, with how far its restore has come. */
import * as z from 'zod';
import { readState } from './cluster.ts';
import type { Gateway } from './transport.ts';

/**
 * OpenSearch keeps no lasting record of who restored an index, so each restore sets this on its indices, in the same
 * change that creates them. It is one of the few index settings that take any key, and excludes no node.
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

// An index keeps a null that it was created with.
const text = z.string().nullish();
const marked = z.object({ allocation: z.object({ exclude: z.object({ restored_by: text }) }) });

const settings = z.object({
  uuid: z.string(),
  number_of_shards: z.coerce.number(),
  number_of_replicas: z.coerce.number(),
  auto_expand_replicas: text,
  hidden: text,
  blocks: z.object({ read_only: text, read: text, write: text }).default({}),
  routing: marked.optional(),
});

// The filter drops whatever is empty.
const state = z.object({
  metadata: z.object({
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

/** From one version of the cluster state. */
export async function readCatalogue(gateway: Gateway) {
  const metrics = ['metadata', 'routing_table', 'customs'];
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
    indices: new Map(indices.map((index) => [index.name, index])),
    /** With the names of their backing indices. */
    streams: new Map(streams.map(([name, stream]) => [name, stream.indices.map(({ index_name }) => index_name)])),
  };
}
export type Catalogue = Awaited<ReturnType<typeof readCatalogue>>;
export type Index = NonNullable<ReturnType<Catalogue['indices']['get']>>;

/** The index of this name, or the backing indices of the data stream. */
export const indicesOf = ({ indices, streams }: Catalogue, name: string) =>
  (streams.get(name) ?? [name]).flatMap((one) => indices.get(one) ?? []);

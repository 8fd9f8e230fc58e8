import * as z from 'zod';
import { readState } from './cluster.ts';
import { acknowledged } from './repositories.ts';
import { snapshotPath } from './snapshots.ts';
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
  unassigned_info: z.object({ details: z.string().optional(), allocation_status: z.string().optional() }).optional(),
});

const mark = z.object({ restored_by: z.string() }).transform(({ restored_by }) => restored_by);
const within = <T>(key: string, inner: z.ZodType<T>) =>
  z.record(z.string(), inner).transform((outer) => outer[key] as T);
const markInSettings = RESTORED_BY.split('.')
  .slice(0, -1)
  .reduceRight<z.ZodType<string>>((inner, key) => within(key, inner), mark);

// The filter drops whatever is empty.
const state = z.object({
  metadata: z.object({
    indices: z
      .record(
        z.string(),
        z.object({ state: z.string(), aliases: z.array(z.string()).default([]), settings: markInSettings.optional() }),
      )
      .default({}),
    data_stream: z.object({ data_stream: z.record(z.string(), z.unknown()) }).optional(),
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
  'metadata.data_stream.data_stream.*.name',
  'restore.snapshots.indices',
  ...Object.keys(copy.shape).map((key) => `routing_table.indices.*.shards.*.${key}`),
];

/** Every index with how far its restore has come, from one version of the cluster state. */
export async function readCatalogue(gateway: Gateway) {
  const metrics = ['metadata', 'routing_table', 'customs'];
  const { metadata, routing_table, restore } = await readState(gateway, { metrics, paths, reply: state });
  const routed = new Map(Object.entries(routing_table.indices));
  const restoring = new Set(restore.snapshots.flatMap(({ indices }) => indices));
  const indices = Object.entries(metadata.indices).map(([name, index]) => ({
    name,
    open: index.state === 'open',
    aliases: index.aliases,
    restoredBy: index.settings,
    restoring: restoring.has(name),
    primaries: Object.values(routed.get(name)?.shards ?? {}).flatMap((copies) => copies.filter((one) => one.primary)),
  }));
  return { indices, dataStreams: Object.keys(metadata.data_stream?.data_stream ?? {}) };
}
export type Catalogue = Awaited<ReturnType<typeof readCatalogue>>;

export const readRecoveries = (gateway: Gateway) =>
  gateway.call({
    method: 'GET',
    path: '/_cat/recovery',
    query: { format: 'json', active_only: true, bytes: 'b', h: 'index,type,bytes,bytes_recovered' },
    reply: z.array(
      z.object({ index: z.string(), type: z.string(), bytes: z.coerce.number(), bytes_recovered: z.coerce.number() }),
    ),
  });

export const startRestore = (gateway: Gateway, repository: string, snapshot: string, body: object) =>
  gateway.call({
    method: 'POST',
    path: `${snapshotPath(repository, snapshot)}/_restore`,
    body,
    reply: z.object({ accepted: z.literal(true) }),
  });

const indexPath = (index: string) => `/${encodeURIComponent(index)}`;

export const setIndexState = (gateway: Gateway, index: string, action: '_open' | '_close') =>
  gateway.call({
    method: 'POST',
    path: `${indexPath(index)}/${action}`,
    query: { wait_for_active_shards: 0 },
    reply: acknowledged,
  });

export const deleteIndex = (gateway: Gateway, index: string) =>
  gateway.call({ method: 'DELETE', path: indexPath(index), reply: acknowledged });

export const countDocuments = (gateway: Gateway, index: string) =>
  gateway.call({
    method: 'GET',
    path: `${indexPath(index)}/_count`,
    reply: z.object({ count: z.number(), _shards: z.object({ total: z.number(), successful: z.number() }) }),
  });

/** Makes every node read the security index again. */
export const reloadSecurity = (gateway: Gateway) =>
  gateway.call({ method: 'DELETE', path: '/_plugins/_security/api/cache', reply: z.object({ status: z.string() }) });

import * as z from 'zod';
import { TIMEOUTS, type Timeouts } from './cluster.ts';
import type { Gateway } from './transport.ts';

const layer = z.record(z.string(), z.union([z.string(), z.array(z.string()), z.null()]));
const layers = z.object({ persistent: layer, transient: layer });
export type ClusterSettings = z.infer<typeof layers>;

export const readSettings = (gateway: Gateway, { serverSeconds, timeoutMs } = TIMEOUTS) =>
  gateway.call({
    method: 'GET',
    path: '/_cluster/settings',
    query: { flat_settings: true, cluster_manager_timeout: `${serverSeconds}s` },
    reply: layers,
    timeoutMs,
  });

/** If an archived setting exists, OpenSearch rejects every update that does not also delete it. */
const WITHOUT_ARCHIVED = { 'archived.*': null };

async function putSettings(gateway: Gateway, body: object) {
  const { acknowledged } = await gateway.call({
    method: 'PUT',
    path: '/_cluster/settings',
    query: { cluster_manager_timeout: '10s', timeout: '15s' },
    body,
    reply: z.object({ acknowledged: z.boolean() }),
  });
  if (!acknowledged) throw new Error('Not every node acknowledged the change of cluster settings.');
}

export const writeSettings = (gateway: Gateway, update: { persistent?: object; transient?: object }) =>
  putSettings(gateway, {
    persistent: { ...WITHOUT_ARCHIVED, ...update.persistent },
    transient: { ...WITHOUT_ARCHIVED, ...update.transient },
  });

/** Writes one setting and nothing else, as OpenSearch requires while the cluster is read-only. */
export const writeAlone = (gateway: Gateway, setting: object, layer: keyof ClusterSettings = 'persistent') =>
  putSettings(gateway, { [layer]: setting });

const limit = z.string().optional();
const watermarks = z.object({ low: limit, high: limit, flood_stage: limit });
const nested = z
  .object({
    cluster: z.object({ routing: z.object({ allocation: z.object({ disk: z.object({ watermark: watermarks }) }) }) }),
  })
  .transform(({ cluster }) => cluster.routing.allocation.disk.watermark)
  .optional();

/** Reads the effective disk watermarks. Each is a percentage or ratio of used space, or a size of free space. */
export const readWatermarks = (gateway: Gateway, { serverSeconds, timeoutMs }: Timeouts) =>
  gateway.call({
    method: 'GET',
    path: '/_cluster/settings',
    query: {
      include_defaults: true,
      filter_path: '*.cluster.routing.allocation.disk.watermark',
      cluster_manager_timeout: `${serverSeconds}s`,
    },
    reply: z
      .object({ defaults: nested, persistent: nested, transient: nested })
      .transform(({ defaults, persistent, transient }) => ({ ...defaults, ...persistent, ...transient }))
      .pipe(watermarks.required({ high: true, flood_stage: true })),
    timeoutMs,
  });

/** Reads one setting in each layer. `defaults` includes `opensearch.yml`, and is set only if no other layer is. */
async function readLayers(gateway: Gateway, key: string) {
  const value = key
    .split('.')
    .reduceRight<z.ZodType<string | undefined>>(
      (inner, part) => z.record(z.string(), inner).transform((outer) => outer[part]),
      z.string(),
    )
    .optional();
  return gateway.call({
    method: 'GET',
    path: '/_cluster/settings',
    query: { include_defaults: true, filter_path: `*.${key}`, cluster_manager_timeout: `${TIMEOUTS.serverSeconds}s` },
    reply: z.object({ defaults: value, persistent: value, transient: value }),
  });
}

export const readAutoCreate = (gateway: Gateway) => readLayers(gateway, 'action.auto_create_index');

/** Returns how many times their cache the warm nodes may serve, or 0 if there is no limit. */
export async function readRemoteDataRatio(gateway: Gateway) {
  const { defaults, persistent, transient } = await readLayers(gateway, 'cluster.filecache.remote_data_ratio');
  return Number(transient ?? persistent ?? defaults ?? 0);
}

export async function areWatermarksEnforced(gateway: Gateway) {
  const { defaults, persistent, transient } = await readLayers(
    gateway,
    'cluster.routing.allocation.disk.threshold_enabled',
  );
  return (transient ?? persistent ?? defaults) !== 'false';
}

/** Returns how many open shards the cluster may have, including replicas, and how many each data node adds. */
export async function readShardLimits(gateway: Gateway, dataNodes: number) {
  async function effectiveValue(key: string) {
    const { defaults, persistent, transient } = await readLayers(gateway, key);
    return Number(transient ?? persistent ?? defaults);
  }
  const total = await effectiveValue('cluster.routing.allocation.total_shards_limit');
  const shardsPerNode = await effectiveValue('cluster.max_shards_per_node');
  return { shardLimit: Math.min(total > 0 ? total : Infinity, dataNodes * shardsPerNode), shardsPerNode };
}

export async function readShardLimit(gateway: Gateway, dataNodes: number) {
  return (await readShardLimits(gateway, dataNodes)).shardLimit;
}

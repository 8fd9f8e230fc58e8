import * as z from 'zod';
import { PATIENT, type Patience } from './cluster.ts';
import type { Gateway } from './transport.ts';

const layer = z.record(z.string(), z.union([z.string(), z.array(z.string()), z.null()]));
const layers = z.object({ persistent: layer, transient: layer });
export type ClusterSettings = z.infer<typeof layers>;

export const readSettings = (gateway: Gateway, { serverSeconds, timeoutMs } = PATIENT) =>
  gateway.call({
    method: 'GET',
    path: '/_cluster/settings',
    query: { flat_settings: true, cluster_manager_timeout: `${serverSeconds}s` },
    reply: layers,
    timeoutMs,
  });

/** One archived setting fails every update that does not also delete it. */
const WITHOUT_ARCHIVED = { 'archived.*': null };

export async function writeSettings(gateway: Gateway, update: { persistent?: object; transient?: object }) {
  const { acknowledged } = await gateway.call({
    method: 'PUT',
    path: '/_cluster/settings',
    query: { cluster_manager_timeout: '10s', timeout: '15s' },
    body: {
      persistent: { ...WITHOUT_ARCHIVED, ...update.persistent },
      transient: { ...WITHOUT_ARCHIVED, ...update.transient },
    },
    reply: z.object({ acknowledged: z.boolean() }),
  });
  if (!acknowledged) throw new Error('Not every node acknowledged the change of cluster settings.');
}

const marks = z.object({ low: z.string().optional(), high: z.string().optional(), flood_stage: z.string().optional() });
const nested = z
  .object({
    cluster: z.object({ routing: z.object({ allocation: z.object({ disk: z.object({ watermark: marks }) }) }) }),
  })
  .transform(({ cluster }) => cluster.routing.allocation.disk.watermark)
  .optional();

/** As in force: each a percentage or ratio of the disk that is used, or a size that is free. */
export const readWatermarks = (gateway: Gateway, { serverSeconds, timeoutMs }: Patience) =>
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
      .pipe(marks.required({ high: true, flood_stage: true })),
    timeoutMs,
  });

/** One setting in each layer that has it. `defaults` includes `opensearch.yml`, and shows only if no other has it. */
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
    query: { include_defaults: true, filter_path: `*.${key}`, cluster_manager_timeout: `${PATIENT.serverSeconds}s` },
    reply: z.object({ defaults: value, persistent: value, transient: value }),
  });
}

export const readAutoCreate = (gateway: Gateway) => readLayers(gateway, 'action.auto_create_index');

/** How many open shards, replicas included, the cluster may have. */
export async function readShardLimit(gateway: Gateway, dataNodes: number) {
  async function inForce(key: string) {
    const { defaults, persistent, transient } = await readLayers(gateway, key);
    return Number(transient ?? persistent ?? defaults);
  }
  const total = await inForce('cluster.routing.allocation.total_shards_limit');
  const byNodes = dataNodes * (await inForce('cluster.max_shards_per_node'));
  return total > 0 ? Math.min(total, byNodes) : byNodes;
}

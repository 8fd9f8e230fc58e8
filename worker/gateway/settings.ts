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

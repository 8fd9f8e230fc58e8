import * as z from 'zod';
import type { Mount } from '../../shared/contracts/mounts.ts';
import { readState, TIMEOUTS } from './cluster.ts';
import { askNodes } from './nodes.ts';
import type { Gateway } from './transport.ts';

const source = z.object({ repository: z.string(), snapshot_id: z.object({ name: z.string() }) });
const index = z.object({ settings: z.object({ index: z.object({ searchable_snapshot: source.optional() }) }) });
const reply = z.object({ metadata: z.object({ indices: z.record(z.string(), index).default({}) }) });

const paths = ['metadata.cluster_uuid', 'metadata.indices.*.settings.index.searchable_snapshot'];

export async function readMounts(gateway: Gateway, timeouts = TIMEOUTS): Promise<Mount[]> {
  const { metadata } = await readState(gateway, { metrics: ['metadata'], paths, reply }, timeouts);
  return Object.entries(metadata.indices).flatMap(([index, { settings }]) => {
    const from = settings.index.searchable_snapshot;
    return from ? { index, repository: from.repository, snapshot: from.snapshot_id.name } : [];
  });
}

const reserved = z
  .object({ fs: z.object({ total: z.object({ cache_reserved_in_bytes: z.number() }) }) })
  .transform(({ fs }) => fs.total.cache_reserved_in_bytes);

/** Reads the size in bytes of each node's cache, by node id. The cache's own statistics differ between versions. */
export const readCacheSizes = (gateway: Gateway) =>
  askNodes(gateway, '/_nodes/stats/fs', ['fs.total.cache_reserved_in_bytes'], reserved, TIMEOUTS);

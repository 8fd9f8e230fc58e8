/** Reads the figures that the standing checks need, and nothing else. */
import { mapValues, sum } from 'es-toolkit';
import * as z from 'zod';
import type { Timeouts } from './cluster.ts';
import { askNodes, disk } from './nodes.ts';
import type { Gateway } from './transport.ts';

/** The parent breaker's default limit, when it measures the real heap. */
const BREAKER_PERCENT = 95;

const threadPool = z.object({ threads: z.number(), active: z.number(), rejected: z.number() });
const breaker = z.object({ tripped: z.number() });
const parent = breaker.extend({ limit_size_in_bytes: z.number(), estimated_size_in_bytes: z.number() });

const statistics = z
  .object({
    name: z.string(),
    // `filter_path` omits the empty role list of a coordinating node.
    roles: z.array(z.string()).default([]),
    fs: z.object({ total: disk }),
    indices: z.object({ store: z.object({ size_in_bytes: z.number() }) }),
    jvm: z.object({ mem: z.object({ heap_used_percent: z.number() }) }),
    breakers: z.object({ parent }).catchall(breaker),
    thread_pool: z.object({ search: threadPool, write: threadPool }),
    indexing_pressure: z.object({ memory: z.object({ total: z.record(z.string(), z.number()) }) }),
  })
  .transform(({ name, roles, fs, indices, jvm, breakers, thread_pool: { search, write }, indexing_pressure }) => ({
    name,
    holdsData: roles.includes('data'),
    disk: fs.total,
    storeBytes: indices.store.size_in_bytes,
    // The breaker may have a lower limit, or may be set to ignore the real heap.
    memory: Math.max(
      jvm.mem.heap_used_percent / BREAKER_PERCENT,
      breakers.parent.estimated_size_in_bytes / Math.max(1, breakers.parent.limit_size_in_bytes),
    ),
    busy: Math.max(...[search, write].map(({ active, threads }) => active / Math.max(1, threads))),
    rejected: {
      searches: search.rejected,
      writes: write.rejected + sum(Object.values(indexing_pressure.memory.total)),
    },
    tripped: mapValues(breakers, ({ tripped }) => tripped),
  }));

const FIELDS = [
  'name',
  'roles',
  ...Object.keys(disk.shape).map((key) => `fs.total.${key}`),
  'indices.store.size_in_bytes',
  'jvm.mem.heap_used_percent',
  'breakers.*.tripped',
  ...Object.keys(parent.shape).map((key) => `breakers.parent.${key}`),
  ...['search', 'write'].flatMap((pool) => Object.keys(threadPool.shape).map((key) => `thread_pool.${pool}.${key}`)),
  'indexing_pressure.memory.total.*_rejections',
];

export async function readNodeStatistics(gateway: Gateway, timeouts: Timeouts) {
  const path = '/_nodes/stats/fs,jvm,breaker,thread_pool,indexing_pressure,indices/store';
  return Object.values(await askNodes(gateway, path, FIELDS, statistics, timeouts));
}

const copy = z.object({ store: z.object({ size_in_bytes: z.number() }) });

/** Returns the bytes of each open index's largest shard. Unlike `_cat/shards`, the reply names each index only once. */
export async function readLargestShards(gateway: Gateway, { timeoutMs }: Timeouts) {
  const { indices } = await gateway.call({
    method: 'GET',
    path: '/_stats/store',
    query: {
      level: 'shards',
      expand_wildcards: 'open,hidden',
      filter_path: '_shards.failed,indices.*.shards.*.store.size_in_bytes',
    },
    reply: z.object({
      _shards: z.object({ failed: z.literal(0) }),
      indices: z.record(z.string(), z.object({ shards: z.record(z.string(), z.array(copy)) })).default({}),
    }),
    timeoutMs,
  });
  return Object.entries(indices).map(([index, { shards }]) => ({
    index,
    bytes: Math.max(...Object.values(shards).flatMap((copies) => copies.map(({ store }) => store.size_in_bytes))),
  }));
}

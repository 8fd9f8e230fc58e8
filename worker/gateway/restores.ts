import * as z from 'zod';
import { updateIndex } from './index-contents.ts';
import { snapshotPath } from './snapshots.ts';
import { acknowledged, unlessMissing } from './stored.ts';
import type { Gateway } from './transport.ts';

export const readRecoveries = (gateway: Gateway) =>
  gateway.call({
    method: 'GET',
    path: '/_cat/recovery',
    query: {
      format: 'json',
      active_only: true,
      expand_wildcards: 'all',
      bytes: 'b',
      h: 'index,type,bytes,bytes_recovered',
    },
    reply: z.array(
      z.object({ index: z.string(), type: z.string(), bytes: z.coerce.number(), bytes_recovered: z.coerce.number() }),
    ),
  });

export const startRestore = (gateway: Gateway, repository: string, snapshot: string, body: object) =>
  gateway.call({
    method: 'POST',
    path: `${snapshotPath(repository, snapshot)}/_restore`,
    body,
    // A restore without indices finishes at once, and OpenSearch then answers with its outcome.
    reply: z.union([z.object({ accepted: z.literal(true) }), z.object({ snapshot: z.object({}) })]),
  });

const indexPath = (index: string) => `/${encodeURIComponent(index)}`;

/** The clone shares the files of its source, where the file system has hard links. */
export const startClone = (gateway: Gateway, source: string, target: string, settings: object) =>
  gateway.call({
    method: 'POST',
    path: `${indexPath(source)}/_clone${indexPath(target)}`,
    query: { wait_for_active_shards: 0 },
    body: { settings },
    reply: acknowledged,
  });

export const updateSettings = (gateway: Gateway, index: string, body: object) =>
  updateIndex(gateway, index, '_settings', body).catch(unlessMissing);

/** OpenSearch lifts this block only in a request that changes nothing else. */
export const allowChanges = (gateway: Gateway, index: string) =>
  updateSettings(gateway, index, { 'index.blocks.read_only': null });

export const countDocuments = (gateway: Gateway, index: string) =>
  gateway.call({
    method: 'GET',
    path: `${indexPath(index)}/_count`,
    reply: z.object({ count: z.number(), _shards: z.object({ total: z.number(), successful: z.number() }) }),
  });

const usage = z
  .object({
    primaries: z.object({ docs: z.object({ count: z.number() }) }).optional(),
    total: z.object({ store: z.object({ size_in_bytes: z.number() }) }).optional(),
  })
  .transform(({ primaries, total }) => ({ documents: primaries?.docs.count, bytes: total?.store.size_in_bytes }));

const failures = z.array(z.object({ index: z.string().nullish() })).default([]);

/** Reads the documents in the primaries and the bytes of all copies, for each open index with a started shard. */
export async function readIndexUsage(gateway: Gateway) {
  const { indices, _shards } = await gateway.call({
    method: 'GET',
    path: '/_stats/docs,store',
    query: {
      expand_wildcards: 'open,hidden',
      filter_path: '_shards,indices.*.primaries.docs.count,indices.*.total.store.size_in_bytes',
    },
    reply: z.object({ _shards: z.object({ failures }), indices: z.record(z.string(), usage).default({}) }),
  });
  const all = new Map(Object.entries(indices));
  const isCounted = (name: string) =>
    all.get(name)?.documents !== undefined && !_shards.failures.some(({ index }) => index === name);
  return { usage: all, isCounted };
}

export async function hasPlugin(gateway: Gateway, name: string) {
  const query = { format: 'json', h: 'component' };
  const reply = z.array(z.object({ component: z.string() }));
  const plugins = await gateway.call({ method: 'GET', path: '/_cat/plugins', query, reply });
  return plugins.some(({ component }) => component === name);
}

/** Makes every node read the security index again. */
export const reloadSecurity = (gateway: Gateway) =>
  gateway.call({ method: 'DELETE', path: '/_plugins/_security/api/cache', reply: z.object({ status: z.string() }) });

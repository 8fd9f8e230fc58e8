import * as z from 'zod';
import { acknowledged, repositoryPath } from './repositories.ts';
import type { Gateway } from './transport.ts';

export const snapshotPath = (repository: string, ...names: string[]) =>
  `${repositoryPath(repository)}/${names.map(encodeURIComponent).join(',')}`;

const brief = z.object({ snapshot: z.string(), state: z.string() });

const snapshotInfo = brief.extend({
  reason: z.string().nullish(),
  indices: z.array(z.string()),
  data_streams: z.array(z.string()).default([]),
  metadata: z.record(z.string(), z.unknown()).nullish(),
  start_time_in_millis: z.number(),
  failures: z.array(z.object({ index: z.string(), shard_id: z.number(), reason: z.string() })).default([]),
});
export type SnapshotInfo = z.infer<typeof snapshotInfo>;

/** One read of the repository's catalogue, however many snapshots it holds. */
export async function listSnapshots(gateway: Gateway, repository: string) {
  const { snapshots } = await gateway.call({
    method: 'GET',
    path: snapshotPath(repository, '_all'),
    query: { verbose: false },
    reply: z.object({ snapshots: z.array(brief) }),
  });
  return snapshots;
}

/** One read in the repository for each name. Those that do not exist are left out. */
export async function readSnapshots(gateway: Gateway, repository: string, names: string[]) {
  const { snapshots } = await gateway.call({
    method: 'GET',
    path: snapshotPath(repository, ...names),
    query: { ignore_unavailable: true },
    reply: z.object({ snapshots: z.array(snapshotInfo) }),
  });
  return snapshots;
}

const size = z.object({ size_in_bytes: z.number() });

const running = z.object({
  snapshot: z.string(),
  shards_stats: z.object({ done: z.number(), total: z.number() }),
  // OpenSearch leaves out `processed` when it equals `incremental`.
  stats: z.object({ incremental: size, processed: size.optional() }),
});

/** In all repositories, none of which it touches. */
export async function readRunningSnapshots(gateway: Gateway) {
  const reply = z.object({ snapshots: z.array(running) });
  return (await gateway.call({ method: 'GET', path: '/_snapshot/_status', reply })).snapshots;
}

export const startSnapshot = (gateway: Gateway, repository: string, name: string, body: object) =>
  gateway.call({
    method: 'PUT',
    path: snapshotPath(repository, name),
    body,
    reply: z.object({ accepted: z.literal(true) }),
  });

export const deleteSnapshot = (gateway: Gateway, repository: string, name: string) =>
  gateway.call({ method: 'DELETE', path: snapshotPath(repository, name), reply: acknowledged });

import * as z from 'zod';
import { refusedWith } from './errors.ts';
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

/** One read in the repository for each name. Those that do not exist or cannot be read are left out. */
export async function readSnapshots(gateway: Gateway, repository: string, names: string[]) {
  const { snapshots } = await gateway.call({
    method: 'GET',
    path: snapshotPath(repository, ...names),
    query: { ignore_unavailable: true },
    reply: z.object({ snapshots: z.array(snapshotInfo) }),
  });
  return snapshots;
}

/** Undefined only if the repository has no such snapshot. */
export async function readSnapshot(gateway: Gateway, repository: string, name: string) {
  const reply = z.object({ snapshots: z.tuple([snapshotInfo]) });
  try {
    return (await gateway.call({ method: 'GET', path: snapshotPath(repository, name), reply })).snapshots[0];
  } catch (error) {
    if (!refusedWith(error, 404) || error.type !== 'snapshot_missing_exception') throw error;
    // OpenSearch says the same of a snapshot that it lists, when one of its files is gone.
    if ((await listSnapshots(gateway, repository)).some(({ snapshot }) => snapshot === name)) throw error;
    return undefined;
  }
}

/** OpenSearch takes a request line of 4 KiB, and reads a file of the repository for each shard. */
const PER_REQUEST = { characters: 2500, indices: 20 };

/** Index names as lists for the path of a URL. */
export function inBatches(indices: string[]) {
  const batches: { names: string[]; path: string }[] = [];
  for (const index of indices) {
    const [last, encoded] = [batches.at(-1), encodeURIComponent(index)];
    if (last && last.names.length < PER_REQUEST.indices && last.path.length + encoded.length < PER_REQUEST.characters) {
      last.names.push(index);
      last.path += `,${encoded}`;
    } else batches.push({ names: [index], path: encoded });
  }
  return batches;
}

const size = z.object({ size_in_bytes: z.number() });

const indexStatus = z.object({ shards_stats: z.object({ total: z.number() }), stats: z.object({ total: size }) });
const statuses = z.object({ snapshots: z.tuple([z.object({ indices: z.record(z.string(), indexStatus) })]) });

/** The primary shards of these indices in a finished snapshot, and the bytes that a restore of them writes. */
export async function readSizes(gateway: Gateway, repository: string, snapshot: string, indices: string[]) {
  const sizes = new Map<string, { shards: number; bytes: number }>();
  for (const { names, path } of inBatches(indices)) {
    const { snapshots } = await gateway.call({
      method: 'GET',
      path: `${snapshotPath(repository, snapshot)}/${path}/_status`,
      reply: statuses,
    });
    const found = new Map(Object.entries(snapshots[0].indices));
    for (const index of names) {
      // The manager keeps the list of indices in a field that concurrent requests share, so it may answer for others.
      const status = found.get(index);
      if (!status) throw new Error(`The status of snapshot ${snapshot} says nothing of index "${index}".`);
      sizes.set(index, { shards: status.shards_stats.total, bytes: status.stats.total.size_in_bytes });
    }
  }
  return sizes;
}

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

/** An empty list would mean every index. */
export const NO_INDICES = ['.operator-nothing-*'];

export const startSnapshot = (gateway: Gateway, repository: string, name: string, body: object) =>
  gateway.call({
    method: 'PUT',
    path: snapshotPath(repository, name),
    body,
    reply: z.object({ accepted: z.literal(true) }),
  });

export const deleteSnapshot = (gateway: Gateway, repository: string, name: string) =>
  gateway.call({ method: 'DELETE', path: snapshotPath(repository, name), reply: acknowledged });

import { sumBy } from 'es-toolkit';
import * as z from 'zod';
import { isTimeout, refusedWith } from './errors.ts';
import { repositoryPath } from './repositories.ts';
import { acknowledged } from './stored.ts';
import type { Gateway } from './transport.ts';

export const snapshotPath = (repository: string, ...names: string[]) =>
  `${repositoryPath(repository)}/${names.map(encodeURIComponent).join(',')}`;

const brief = z.object({ snapshot: z.string(), uuid: z.string().optional(), state: z.string() });

const snapshotInfo = brief.extend({
  reason: z.string().nullish(),
  indices: z.array(z.string()),
  data_streams: z.array(z.string()).default([]),
  metadata: z.record(z.string(), z.unknown()).nullish(),
  start_time_in_millis: z.number(),
  failures: z.array(z.object({ index: z.string(), shard_id: z.number(), reason: z.string() })).default([]),
});
export type SnapshotInfo = z.infer<typeof snapshotInfo>;

/** Lists names and states. This costs one read of the repository, however many snapshots it holds. */
export async function listSnapshots(gateway: Gateway, repository: string) {
  const { snapshots } = await gateway.call({
    method: 'GET',
    path: snapshotPath(repository, '_all'),
    query: { verbose: false },
    reply: z.object({ snapshots: z.array(brief) }),
  });
  return snapshots;
}

/** Costs one read of the repository for each name. Omits the snapshots that do not exist or cannot be read. */
export async function readSnapshots(gateway: Gateway, repository: string, names: string[]) {
  const { snapshots } = await gateway.call({
    method: 'GET',
    path: snapshotPath(repository, ...names),
    query: { ignore_unavailable: true },
    reply: z.object({ snapshots: z.array(snapshotInfo) }),
  });
  return snapshots;
}

/** Returns undefined only if the repository has no such snapshot. */
export async function readSnapshot(gateway: Gateway, repository: string, name: string) {
  const reply = z.object({ snapshots: z.tuple([snapshotInfo]) });
  try {
    return (await gateway.call({ method: 'GET', path: snapshotPath(repository, name), reply })).snapshots[0];
  } catch (error) {
    if (!refusedWith(error, 404) || error.type !== 'snapshot_missing_exception') throw error;
    // OpenSearch gives the same error for a snapshot that it still lists, if one of the snapshot's files is missing.
    if ((await listSnapshots(gateway, repository)).some(({ snapshot }) => snapshot === name)) throw error;
    return undefined;
  }
}

/** OpenSearch limits a request line to 4 KiB, and reads one file of the repository for each shard. */
const PER_REQUEST = { characters: 2500, indices: 20 };

/** Splits index names into comma-separated lists that fit in the path of a URL. */
export function inBatches(indices: string[], batchSize = PER_REQUEST.indices) {
  const batches: { names: string[]; path: string }[] = [];
  for (const index of indices) {
    const [last, encoded] = [batches.at(-1), encodeURIComponent(index)];
    if (last && last.names.length < batchSize && last.path.length + encoded.length < PER_REQUEST.characters) {
      last.names.push(index);
      last.path += `,${encoded}`;
    } else batches.push({ names: [index], path: encoded });
  }
  return batches;
}

const size = z.object({ size_in_bytes: z.number() });

const indexStatus = z.object({ shards_stats: z.object({ total: z.number() }), stats: z.object({ total: size }) });
const statuses = z.object({ snapshots: z.tuple([z.object({ indices: z.record(z.string(), indexStatus) })]) });

/**
 * Returns a function that reads the number of primary shards and the bytes of each index in a finished snapshot. It
 * caches the answers, so a retry continues where it stopped. After a time-out it asks for half as many indices at once,
 * and it omits an index that times out twice on its own.
 */
export function sizeReader(gateway: Gateway, repository: string) {
  const known = new Map<string, { shards: number; bytes: number }>();
  const timeouts = new Map<string, number>();
  let batchSize = PER_REQUEST.indices;

  async function read(snapshot: string, { names, path }: { names: string[]; path: string }) {
    const { snapshots } = await gateway.call({
      method: 'GET',
      path: `${snapshotPath(repository, snapshot)}/${path}/_status`,
      reply: statuses,
    });
    const found = new Map(Object.entries(snapshots[0].indices));
    for (const index of names) {
      // Concurrent requests share the manager's list of indices, so the reply may be about another request's indices.
      const status = found.get(index);
      if (!status) throw new Error(`The status of snapshot ${snapshot} says nothing of index "${index}".`);
      known.set(`${snapshot}/${index}`, { shards: status.shards_stats.total, bytes: status.stats.total.size_in_bytes });
    }
  }

  return async (snapshot: string, indices: string[]) => {
    const keyOf = (index: string) => `${snapshot}/${index}`;
    const isPending = (index: string) => !known.has(keyOf(index)) && (timeouts.get(keyOf(index)) ?? 0) < 2;
    for (;;) {
      const [batch] = inBatches(indices.filter(isPending), batchSize);
      if (!batch) break;
      try {
        await read(snapshot, batch);
      } catch (error) {
        if (!isTimeout(error)) throw error;
        // This throws if no node answers. The size of the batch is then not the cause of the time-out.
        await listSnapshots(gateway, repository);
        if (batch.names.length > 1) batchSize = Math.floor(batch.names.length / 2);
        else for (const key of batch.names.map(keyOf)) timeouts.set(key, (timeouts.get(key) ?? 0) + 1);
      }
    }
    return new Map(
      indices.flatMap((index) => {
        const found = known.get(keyOf(index));
        return found ? [[index, found] as const] : [];
      }),
    );
  };
}

/** Returns the total bytes of these indices, or undefined if a size is missing. */
export const totalBytes = (sizes: Map<string, { bytes: number }>, indices: string[]) =>
  indices.every((index) => sizes.has(index)) ? sumBy([...sizes.values()], ({ bytes }) => bytes) : undefined;

const running = z.object({
  snapshot: z.string(),
  shards_stats: z.object({ done: z.number(), total: z.number() }),
  // OpenSearch leaves out `processed` when it equals `incremental`.
  stats: z.object({ incremental: size, processed: size.optional() }),
});

/** Lists the running snapshots of all repositories, without reading any repository. */
export async function readRunningSnapshots(gateway: Gateway) {
  const reply = z.object({ snapshots: z.array(running) });
  return (await gateway.call({ method: 'GET', path: '/_snapshot/_status', reply })).snapshots;
}

/** A pattern that matches nothing. OpenSearch would treat an empty list as every index. */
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

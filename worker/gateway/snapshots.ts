import { sumBy } from 'es-toolkit';
import * as z from 'zod';
import { refusedWith, Unreachable } from './errors.ts';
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
export function inBatches(indices: string[], most = PER_REQUEST.indices) {
  const batches: { names: string[]; path: string }[] = [];
  for (const index of indices) {
    const [last, encoded] = [batches.at(-1), encodeURIComponent(index)];
    if (last && last.names.length < most && last.path.length + encoded.length < PER_REQUEST.characters) {
      last.names.push(index);
      last.path += `,${encoded}`;
    } else batches.push({ names: [index], path: encoded });
  }
  return batches;
}

const size = z.object({ size_in_bytes: z.number() });

const indexStatus = z.object({ shards_stats: z.object({ total: z.number() }), stats: z.object({ total: size }) });
const statuses = z.object({ snapshots: z.tuple([z.object({ indices: z.record(z.string(), indexStatus) })]) });

const isTimeout = (error: unknown) => error instanceof Unreachable && error.message.includes('no answer within');

/**
 * Gives the primary shards of indices in a finished snapshot, and the bytes that a restore of them writes. It remembers
 * what it has read, so a retry goes on from there. After a time-out it asks for half as many indices at once, and it
 * leaves out an index that times out twice on its own.
 */
export function sizeReader(gateway: Gateway, repository: string) {
  const known = new Map<string, { shards: number; bytes: number }>();
  const timeouts = new Map<string, number>();
  let most = PER_REQUEST.indices;

  async function read(snapshot: string, { names, path }: { names: string[]; path: string }) {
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
      known.set(`${snapshot}/${index}`, { shards: status.shards_stats.total, bytes: status.stats.total.size_in_bytes });
    }
  }

  return async (snapshot: string, indices: string[]) => {
    const keyOf = (index: string) => `${snapshot}/${index}`;
    const isOpen = (index: string) => !known.has(keyOf(index)) && (timeouts.get(keyOf(index)) ?? 0) < 2;
    for (;;) {
      const [batch] = inBatches(indices.filter(isOpen), most);
      if (!batch) break;
      try {
        await read(snapshot, batch);
      } catch (error) {
        if (!isTimeout(error)) throw error;
        // This throws if nothing answers, which says nothing about the batch.
        await listSnapshots(gateway, repository);
        if (batch.names.length > 1) most = Math.floor(batch.names.length / 2);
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

/** The bytes of these indices together, unless one of the sizes is missing. */
export const totalBytes = (sizes: Map<string, { bytes: number }>, indices: string[]) =>
  indices.every((index) => sizes.has(index)) ? sumBy([...sizes.values()], ({ bytes }) => bytes) : undefined;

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

import { difference } from 'es-toolkit';
import { refusedWith } from '../gateway/errors.ts';
import { readSizes, type SnapshotInfo } from '../gateway/snapshots.ts';
import type { Gateway } from '../gateway/transport.ts';
import { unpackCounts } from './counts.ts';
import { marksIn } from './marks.ts';
import { streamOf, takes } from './patterns.ts';
import { agedOut } from './series.ts';

/** What a restore takes by default. The indices of plugins fill and empty as they please. */
export const isUserData = (index: string) => takes('*', streamOf(index) ?? index);

/** An index has collapsed when less than this share is left. A merge alone can free most of its bytes. */
const SHARE = { documents: 0.5, bytes: 0.1 };

/** A shard without documents is smaller than this, and one with a document is larger. */
const EMPTY_SHARD_BYTES = 1024;

/** The bytes of these indices in a snapshot, or 0 for an empty one. */
export type Weigh = (snapshot: string, indices: string[]) => Promise<(index: string) => number>;

/** Reads each size once. An index whose files are not in the repository, as for a searchable snapshot, is empty. */
export function weigher(gateway: Gateway, repository: string): Weigh {
  const known = new Map<string, number>();
  async function read(snapshot: string, indices: string[]) {
    try {
      for (const [index, { shards, bytes }] of await readSizes(gateway, repository, snapshot, indices))
        known.set(`${snapshot}/${index}`, bytes < shards * EMPTY_SHARD_BYTES ? 0 : bytes);
    } catch (error) {
      if (!refusedWith(error, 404)) throw error;
      if (indices.length > 1) for (const index of indices) await read(snapshot, [index]);
    }
  }
  return async (snapshot, indices) => {
    await read(
      snapshot,
      indices.filter((index) => !known.has(`${snapshot}/${index}`)),
    );
    return (index) => known.get(`${snapshot}/${index}`) ?? 0;
  };
}

type Compared = Pick<SnapshotInfo, 'snapshot' | 'indices' | 'metadata' | 'start_time_in_millis'>;

/**
 * Those of `indices` whose data `full` holds and `later` lacks. An index that either has no count for is judged by its
 * bytes, which takes a read of the repository for each shard, or not at all without `weigh`.
 */
export async function lostIndices(full: Compared, later: Compared, indices: string[], weigh?: Weigh) {
  const remaining = new Set(later.indices);
  const [countBefore, countAfter] = [unpackCounts(marksIn(full).counts), unpackCounts(marksIn(later).counts)];
  const lost: string[] = [];
  const uncounted: string[] = [];
  for (const index of difference(indices, agedOut(full.indices, later.indices))) {
    const [before, after] = [countBefore(index), remaining.has(index) ? countAfter(index) : 0];
    if (before === undefined || after === undefined) uncounted.push(index);
    else if (after < before * SHARE.documents) lost.push(index);
  }
  if (!weigh) return lost;
  const before = await weigh(full.snapshot, uncounted);
  const after = await weigh(
    later.snapshot,
    uncounted.filter((index) => remaining.has(index)),
  );
  return [...lost, ...uncounted.filter((index) => after(index) < before(index) * SHARE.bytes)];
}

/** The latest time up to which the user has accepted collapses, by the request or by any snapshot's metadata. */
export const acceptedUntil = (all: Compared[], accepted?: string) =>
  Math.max(
    -Infinity,
    ...[accepted, ...all.map((one) => marksIn(one).accepted)].map((time) => Date.parse(time ?? '') || -Infinity),
  );

/** Each of `backups`, oldest first, that began after `since` and holds data that the next one lacks. */
export async function findCollapses<Backup extends Compared>(
  backups: Backup[],
  since: number,
  weighFor: (full: Backup) => Weigh | undefined,
) {
  const found: { full: Backup; indices: string[] }[] = [];
  for (const [place, full] of backups.entries()) {
    const next = backups[place + 1];
    if (!next || full.start_time_in_millis <= since) continue;
    const indices = await lostIndices(full, next, full.indices.filter(isUserData), weighFor(full));
    if (indices.length > 0) found.push({ full, indices });
  }
  return found;
}

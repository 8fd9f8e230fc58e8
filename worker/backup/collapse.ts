import { difference } from 'es-toolkit';
import type { Collapse } from '../../shared/api/backup/cluster-fields.ts';
import type { SnapshotInfo } from '../gateway/snapshots.ts';
import { isPacked, unpackCounts } from './counts.ts';
import { metadataOf } from './metadata.ts';
import { streamOf, takes } from './patterns.ts';
import { agedOut } from './series.ts';
import type { ReadSizes } from './sizes.ts';

/** Whether a restore includes the index by default. Plugins' indices may shrink at any time, so they are ignored. */
export const isUserData = (index: string) => takes('*', streamOf(index) ?? index);

/** An index has collapsed when less than this share of it is left. A merge alone can free most of its bytes. */
const SHARE = { documents: 0.5, bytes: 0.1 };

type Compared = Pick<SnapshotInfo, 'snapshot' | 'indices' | 'metadata' | 'start_time_in_millis'>;

/**
 * Returns those of `indices` whose data is in the snapshot `full` but not in `later`. Without both document counts, it
 * compares sizes, which costs one repository read for each shard. Without `readSizes`, it skips such an index.
 */
export async function lostIndices(full: Compared, later: Compared, indices: string[], readSizes?: ReadSizes) {
  const remaining = new Set(later.indices);
  const [countBefore, countAfter] = [unpackCounts(metadataOf(full).counts), unpackCounts(metadataOf(later).counts)];
  const { mounted } = metadataOf(later);
  const lost: string[] = [];
  const uncounted: string[] = [];
  for (const index of difference(indices, agedOut(full.indices, later.indices))) {
    if (isPacked(mounted, index)) continue;
    const [before, after] = [countBefore(index), remaining.has(index) ? countAfter(index) : 0];
    if (before === undefined || after === undefined) uncounted.push(index);
    else if (after < before * SHARE.documents) lost.push(index);
  }
  if (!readSizes) return lost;
  const before = await readSizes(full.snapshot, uncounted);
  const after = await readSizes(
    later.snapshot,
    uncounted.filter((index) => remaining.has(index)),
  );
  // If a size is unknown, assume that the index had data and still has it.
  const left = (index: string) => (remaining.has(index) ? (after(index) ?? Infinity) : 0);
  return [...lost, ...uncounted.filter((index) => left(index) < (before(index) ?? 1) * SHARE.bytes)];
}

/** Returns the latest time up to which the user has accepted collapses, in the request or any snapshot's metadata. */
export const acceptedUntil = (all: Compared[], accepted?: string) =>
  Math.max(
    -Infinity,
    ...[accepted, ...all.map((one) => metadataOf(one).accepted)].map((time) => Date.parse(time ?? '') || -Infinity),
  );

/** Finds the backups that began after `since` and hold data that the next one lacks. `backups` is oldest first. */
export async function findCollapses<Backup extends Compared>(
  backups: Backup[],
  since: number,
  sizeReaderFor: (full: Backup) => ReadSizes | undefined,
) {
  const found: { full: Backup; indices: string[] }[] = [];
  for (const [place, full] of backups.entries()) {
    const next = backups[place + 1];
    if (!next || full.start_time_in_millis <= since) continue;
    const indices = await lostIndices(full, next, full.indices.filter(isUserData), sizeReaderFor(full));
    if (indices.length > 0) found.push({ full, indices });
  }
  return found;
}

const MOST_NAMED = 10;

export const toCollapse = ({ full, indices }: { full: Compared; indices: string[] }): Collapse => ({
  snapshot: full.snapshot,
  takenAt: new Date(full.start_time_in_millis).toISOString(),
  indices: indices.slice(0, MOST_NAMED),
  ...(indices.length > MOST_NAMED && { indexCount: indices.length }),
});

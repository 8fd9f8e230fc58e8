import { chunk, difference, sortBy } from 'es-toolkit';
import { refusedWith } from '../gateway/errors.ts';
import { listSnapshots, readSnapshot, readSnapshots, type SnapshotInfo } from '../gateway/snapshots.ts';
import type { Gateway } from '../gateway/transport.ts';
import { streamOf } from './patterns.ts';

/** Few enough for one URL, and for one deadline on a remote store. */
const NAMES_PER_READ = 10;

/** A snapshot's metadata cannot be changed, so an empty snapshot with this suffix says that it failed verification. */
export const FAILED_SUFFIX = '.failed-verification';

/** What a repository holds. */
export async function readInventory(gateway: Gateway, repository: string) {
  const listed = (await listSnapshots(gateway, repository)).map(({ snapshot }) => snapshot);
  const names = listed.filter((name) => !name.endsWith(FAILED_SUFFIX));
  const found: SnapshotInfo[] = [];
  for (const some of chunk(names, NAMES_PER_READ)) found.push(...(await readSnapshots(gateway, repository, some)));

  const unreadable: { snapshot: string; why: string }[] = [];
  for (const snapshot of difference(
    names,
    found.map((one) => one.snapshot),
  )) {
    try {
      const one = await readSnapshot(gateway, repository, snapshot);
      if (one) found.push(one);
    } catch (error) {
      if (!refusedWith(error, 404, 500) || !/snapshot|repository/.test(error.type ?? '')) throw error;
      unreadable.push({ snapshot, why: error.reason });
    }
  }
  return {
    /** Oldest first. */
    snapshots: sortBy(found, ['start_time_in_millis']),
    unreadable,
    /** The names that are marked as having failed verification. */
    failed: difference(listed, names).map((name) => name.slice(0, -FAILED_SUFFIX.length)),
  };
}
export type Inventory = Awaited<ReturnType<typeof readInventory>>;

/** The data streams that a snapshot lists without holding any of their indices. */
export const hollowStreams = ({ indices, data_streams }: Pick<SnapshotInfo, 'indices' | 'data_streams'>) =>
  difference(data_streams, indices.map(streamOf)) as string[];

/** It holds something, and is not among those that failed verification. A hollow data stream takes nothing from the rest. */
export const isGood = (one: Pick<SnapshotInfo, 'snapshot' | 'state' | 'indices'>, unsound: string[]) =>
  one.state === 'SUCCESS' && one.indices.length > 0 && !unsound.includes(one.snapshot);

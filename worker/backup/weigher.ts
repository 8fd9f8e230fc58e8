/** The sizes of indices in snapshots, and what follows when a shard's file in the repository is damaged. */
import { attemptAsync, compact, memoize } from 'es-toolkit';
import { refusedWith, type OpenSearchError } from '../gateway/errors.ts';
import { sizeReader, type SnapshotInfo } from '../gateway/snapshots.ts';
import type { Gateway } from '../gateway/transport.ts';
import type { Inventory } from './inventory.ts';

/** A shard without documents is smaller than this, and one with a document is larger. */
const EMPTY_SHARD_BYTES = 1024;

/** The bytes of these indices in a snapshot: 0 for an empty one, and none for one that takes too long to read. */
export type Weigh = (snapshot: string, indices: string[]) => Promise<(index: string) => number | undefined>;

class Damaged extends Error {
  readonly snapshot: string;

  constructor(snapshot: string, why: string) {
    super(why);
    this.snapshot = snapshot;
  }
}

/** Not a fault of the whole repository, or of a node. */
const isOfFile = (error: unknown): error is OpenSearchError =>
  refusedWith(error, 404, 500) && /^snapshot|corrupt|parse|no_such_file|i_o/.test(error.type ?? '');

/** Reads each size once, also over several inventories of the repository. Its `Weigh` is for `skippingDamaged`. */
export function weigher(gateway: Gateway, repository: string) {
  const read = sizeReader(gateway, repository);
  const faultsIn = memoize((_snapshot: string) => new Map<string, OpenSearchError>());

  async function faultOf(snapshot: string, indices: string[]) {
    const [error] = await attemptAsync<unknown, Error>(() => read(snapshot, indices));
    if (error && !isOfFile(error)) throw error;
    return error ?? undefined;
  }

  async function lastingFaultOf(snapshot: string, index: string) {
    const faults = faultsIn(snapshot);
    const fault = faults.get(index) ?? (await faultOf(snapshot, [index]));
    if (fault) faults.set(index, fault);
    return fault;
  }

  /** A searchable snapshot index has no files in any snapshot that lists it, whereas damage strikes one of them. */
  async function hasNoFiles(all: SnapshotInfo[], snapshot: string, index: string) {
    const listing = all.filter(({ indices }) => indices.includes(index)).map((one) => one.snapshot);
    const place = listing.indexOf(snapshot);
    for (const other of compact([listing[place - 1], listing[place + 1]]))
      if ((await lastingFaultOf(other, index))?.status === 404) return true;
    return false;
  }

  return (all: SnapshotInfo[]): Weigh =>
    async (snapshot, indices) => {
      const empty = new Set<string>();
      // So a file counts as damaged only once it has failed twice.
      for (const index of (await faultOf(snapshot, indices)) ? indices : []) {
        const fault = await lastingFaultOf(snapshot, index);
        if (!fault) continue;
        if (fault.status !== 404 || !(await hasNoFiles(all, snapshot, index)))
          throw new Damaged(snapshot, fault.reason);
        empty.add(index);
      }
      const sizes = await read(
        snapshot,
        indices.filter((index) => !empty.has(index)),
      );
      return (index) => {
        const size = sizes.get(index);
        return empty.has(index) || (size && size.bytes < size.shards * EMPTY_SHARD_BYTES) ? 0 : size?.bytes;
      };
    };
}
export type Weigher = ReturnType<typeof weigher>;

/** Judges an inventory, and starts again with each snapshot that turns out to be damaged among the unreadable ones. */
export async function skippingDamaged<T>(
  whole: Inventory,
  weighIn: Weigher,
  judge: (inventory: Inventory, weigh: Weigh) => Promise<T>,
) {
  const weigh = weighIn(whole.snapshots);
  for (let inventory = whole; ;) {
    try {
      return await judge(inventory, weigh);
    } catch (error) {
      if (!(error instanceof Damaged)) throw error;
      inventory = {
        ...inventory,
        snapshots: inventory.snapshots.filter(({ snapshot }) => snapshot !== error.snapshot),
        unreadable: [...inventory.unreadable, { snapshot: error.snapshot, why: error.message }],
      };
    }
  }
}

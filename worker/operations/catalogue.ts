import type { CatalogueEntry } from '../../shared/api/backup/catalogue.ts';
import { digest } from '../../shared/digest.ts';
import { shortened } from '../../shared/reason.ts';
import { removeSnapshot } from '../backup/deletion.ts';
import { FAILED_SUFFIX, readInventory, streamsWithoutData } from '../backup/inventory.ts';
import { chooseLatest } from '../backup/latest.ts';
import { metadataOf } from '../backup/metadata.ts';
import { quoted } from '../backup/patterns.ts';
import { readFromRepository } from '../backup/refusals.ts';
import { openForWriting, openRepository } from '../backup/repository.ts';
import { isUpgradeSnapshot } from '../backup/retention.ts';
import { createSizeCache, skippingDamaged } from '../backup/sizes.ts';
import { refusedWith } from '../gateway/errors.ts';
import { inBatches, listSnapshots, sizeReader, type SnapshotInfo, totalBytes } from '../gateway/snapshots.ts';
import { Blocked, type Implementation } from '../runtime/implementation.ts';

/** These limits make the result fit in a ConfigMap and in a status. */
const MAX = { snapshots: 1000, names: 3000 };

/** A size costs one read of the repository for each shard, so a long list has sizes only for the newest snapshots. */
const SIZING_MS = 30_000;

function takenBy(one: SnapshotInfo): CatalogueEntry['takenBy'] {
  const { managed_by, scheduled } = metadataOf(one);
  if (!managed_by) return 'other';
  return scheduled ? 'schedule' : isUpgradeSnapshot(one) ? 'upgrade' : 'request';
}

/** Returns the error of a damaged snapshot as a value, so that the other snapshots are still listed. */
const unlessDamaged = (error: unknown) => {
  if (refusedWith(error, 404, 500)) return error;
  throw error;
};

export const catalogue: Implementation<'catalogue'> = async (
  { repository, snapshot: only, verified, verifying, unsound: notGood, collapses, accepted },
  context,
) => {
  const { gateway, log } = context;
  log.info(`Listing the snapshots in repository ${repository.name}.`);
  await openRepository(context, repository);
  const read = <T>(work: () => Promise<T>) => readFromRepository(context, repository.name, work);

  const inventory = await read(() => readInventory(gateway, repository.name));
  const sizeCache = createSizeCache(gateway, repository.name);
  const criteria = { avoid: notGood, collapses, accepted };
  const choice = await read(() =>
    skippingDamaged(inventory, sizeCache, (rest, sizes) => chooseLatest(rest, criteria, sizes)).catch(unlessDamaged),
  );
  const failed = new Set([...inventory.failed, ...notGood]);
  const passed = new Set([
    ...verified.map((name) => digest(name)),
    ...inventory.snapshots.map((one) => metadataOf(one).last_verified),
  ]);
  function verificationOf(name: string) {
    if (verifying.includes(name)) return 'pending';
    if (failed.has(name)) return 'failed';
    return passed.has(digest(name)) ? 'passed' : undefined;
  }
  const isAsked = ({ snapshot }: { snapshot: string }) => only === undefined || snapshot === only;
  const shown = inventory.snapshots.filter(isAsked).slice(-MAX.snapshots).reverse();
  const unreadable = inventory.unreadable.filter(isAsked);
  if (only !== undefined && shown.length + unreadable.length === 0)
    throw new Blocked('SnapshotMissing', `Repository "${repository.name}" has no snapshot ${only}.`);

  const deadline = Date.now() + (only === undefined ? SIZING_MS : Infinity);
  const readSizes = sizeReader(gateway, repository.name);
  async function sizeOf({ snapshot, indices, state }: SnapshotInfo) {
    let bytes = 0;
    for (const { names } of inBatches(indices)) {
      if (state === 'IN_PROGRESS' || Date.now() > deadline) return {};
      const sizes = await read(() => readSizes(snapshot, names).catch(unlessDamaged));
      if (sizes instanceof Error) return { problem: shortened(sizes.reason, 200) };
      const more = totalBytes(sizes, names);
      if (more === undefined) return {};
      bytes += more;
    }
    return { bytes };
  }

  const snapshots: CatalogueEntry[] = [];
  let room = MAX.names;
  for (const one of shown) {
    const { snapshot: name, state, indices } = one;
    const missing = streamsWithoutData(one);
    room -= indices.length;
    snapshots.unshift({
      name,
      state,
      takenAt: new Date(one.start_time_in_millis).toISOString(),
      takenBy: takenBy(one),
      clusterUUID: metadataOf(one).cluster_uuid ?? undefined,
      indices: indices.length,
      indexNames: room >= 0 ? indices.toSorted() : undefined,
      documents: metadataOf(one).documents,
      verification: verificationOf(name),
      latest: ('chosen' in choice && choice.chosen === name) || undefined,
      problem: missing.length > 0 ? `It lists the data stream ${quoted(missing)} without its data.` : undefined,
      ...(await sizeOf(one)),
    });
  }
  const damaged = unreadable
    .slice(0, 100)
    .map(({ snapshot, why }) => ({ name: snapshot, problem: shortened(why, 200) }));
  return { snapshots: [...damaged, ...snapshots], total: inventory.snapshots.length + inventory.unreadable.length };
};

export const discard: Implementation<'discard'> = async ({ repository, snapshot }, context) => {
  context.log.info(`Deleting snapshot ${snapshot} from repository ${repository.name}, on request.`);
  await openForWriting(context, repository);
  const stored = await readFromRepository(context, repository.name, () =>
    listSnapshots(context.gateway, repository.name),
  );
  for (const name of [snapshot, snapshot + FAILED_SUFFIX])
    await removeSnapshot(context, repository.name, name, 'SnapshotRefused');
  return { found: stored.some((one) => one.snapshot === snapshot) || context.isRerun };
};

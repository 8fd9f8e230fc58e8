import { attempt, intersection } from 'es-toolkit';
import type { RestoreRequest } from '../../shared/contracts/jobs/backups.ts';
import { listed } from '../../shared/reason.ts';
import type { SnapshotInfo } from '../gateway/snapshots.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { acceptedUntil, findCollapses, lostIndices, toCollapse } from './collapse.ts';
import { type Inventory, isGood, readInventory, streamsWithoutData } from './inventory.ts';
import { metadataOf } from './metadata.ts';
import { quoted, select } from './patterns.ts';
import { readFromRepository } from './refusals.ts';
import { openRepository } from './repository.ts';
import { createSizeCache, type ReadSizes, skippingDamaged } from './sizes.ts';

interface Criteria extends Pick<RestoreRequest, 'indices' | 'avoid' | 'collapses' | 'accepted'> {
  /** Skip a snapshot of chosen indices, even if it has some of `indices`. */
  wholeOnly?: boolean;
}

/** How many of the newest backups are compared by size if they have no counts. More would delay the restore. */
const COMPARED_BY_SIZE = 6;

/** This limit makes the list of skipped snapshots fit in a status. */
const MAX_NAMED = 5;

/** Returns what the restore would take from a snapshot, which is nothing if the snapshot lacks a named index. */
function taken(one: SnapshotInfo, { indices }: Criteria) {
  const [, chosen] = attempt(() => select(one, indices));
  return { indices: chosen ? [...chosen.plain, ...chosen.backing] : [], streams: chosen?.streams ?? [] };
}

const isSubset = (one: SnapshotInfo) => metadataOf(one).all_indices === false && !metadataOf(one).scheduled;

/** Returns a function that lists the earlier backups whose requested data a snapshot lacks, unless that is accepted. */
async function lossFinder({ snapshots, failed }: Inventory, criteria: Criteria, readSizes: ReadSizes, bySize: number) {
  const good = snapshots.filter((one) => isGood(one, [...failed, ...(criteria.avoid ?? [])]));
  // Include every cluster UUID, so that the backups of an empty replacement cluster count as a collapse.
  const scheduled = good.filter((one) => metadataOf(one).scheduled);
  const backups = scheduled.length > 0 ? scheduled : good.filter((one) => !isSubset(one));
  const since = acceptedUntil(snapshots, criteria.accepted);
  const reported = (criteria.collapses ?? []).flatMap(({ snapshot, indices }) =>
    good
      .filter((one) => one.snapshot === snapshot && one.start_time_in_millis > since)
      .map((full) => ({ full, indices })),
  );
  // The status names only some indices of a collapse, so compare that backup again, however old it is.
  const byBytes = [...backups.slice(-bySize), ...reported.map(({ full }) => full)];
  const found = await findCollapses(backups, since, (full) => (byBytes.includes(full) ? readSizes : undefined));

  return async (one: SnapshotInfo) => {
    const isEarlier = (other: SnapshotInfo) => other.start_time_in_millis < one.start_time_in_millis;
    const baselines = [...found, ...reported].filter(({ full }) => isEarlier(full));
    // An unscheduled snapshot must hold what the last backup before it held.
    const last = backups.includes(one) ? undefined : backups.findLast(isEarlier);
    if (last && (last.start_time_in_millis > since || !metadataOf(one).all_indices))
      baselines.push({ full: last, indices: last.indices });
    const losses: typeof baselines = [];
    for (const { full, indices } of baselines) {
      const lost = await lostIndices(full, one, intersection(indices, taken(full, criteria).indices), readSizes);
      if (lost.length > 0) losses.push({ full, indices: lost });
    }
    return losses;
  };
}

/** Chooses the newest good snapshot that holds the requested data, and says why each newer one is skipped. */
export async function chooseLatest(inventory: Inventory, criteria: Criteria, readSizes: ReadSizes) {
  const { snapshots, failed, unreadable } = inventory;
  const lossesOf = await lossFinder(inventory, criteria, readSizes, COMPARED_BY_SIZE);

  async function reasonToSkip(one: SnapshotInfo) {
    if (failed.includes(one.snapshot)) return 'failed verification';
    if (one.state !== 'SUCCESS') return `is ${one.state}`;
    if (criteria.avoid?.includes(one.snapshot)) return 'has failed, or has not passed verification';
    const { indices, streams } = taken(one, criteria);
    const missing = intersection(streams, streamsWithoutData(one));
    if (missing.length > 0) return `lists the data stream ${quoted(missing)} without its data`;
    if (indices.length === 0) return 'lacks the indices';
    if ((criteria.wholeOnly || !criteria.indices) && isSubset(one)) return 'is of chosen indices only';
    const [loss] = await lossesOf(one);
    if (loss) return `lacks the data of ${quoted(loss.indices)} that ${loss.full.snapshot} holds`;
    // Reading the sizes finds a damaged shard, which would make the restore fail.
    await readSizes(one.snapshot, indices);
    return undefined;
  }

  const passedOver = unreadable.map(({ snapshot }) => `${snapshot} cannot be read`);
  for (const one of snapshots.toReversed()) {
    const why = await reasonToSkip(one);
    if (!why) return { chosen: one.snapshot, passedOver };
    passedOver.push(`${one.snapshot} ${why}`);
  }
  return { chosen: undefined, passedOver };
}

/** Returns the collapses that would make `_latest` skip a snapshot that has just been taken. */
export async function collapsesAt({ gateway }: Context, repository: string, snapshot: string) {
  return skippingDamaged(
    await readInventory(gateway, repository),
    createSizeCache(gateway, repository),
    async (inventory, readSizes) => {
      const one = inventory.snapshots.find((other) => other.snapshot === snapshot);
      const lossesOf = await lossFinder(inventory, {}, readSizes, 2);
      return one ? (await lossesOf(one)).map(toCollapse) : [];
    },
  );
}

/** Resolves `_latest` to a snapshot, and says why the newer ones are skipped. */
export async function latestGood(context: Context, request: Criteria & Pick<RestoreRequest, 'repository'>) {
  const { gateway, log } = context;
  const { name } = request.repository;
  await openRepository(context, request.repository);
  const sizeCache = createSizeCache(gateway, name);
  const { chosen, passedOver } = await readFromRepository(context, name, async () =>
    skippingDamaged(await readInventory(gateway, name), sizeCache, (inventory, readSizes) =>
      chooseLatest(inventory, request, readSizes),
    ),
  );
  const others = listed(passedOver, 10);
  if (!chosen) {
    const why = others ? `no good snapshot to restore from: ${others}` : 'no snapshots';
    throw new Blocked('SnapshotMissing', `Repository "${name}" has ${why}.`);
  }
  log.info(`The latest good snapshot is ${chosen}${others && `, because ${others}`}.`);
  const more = passedOver.length - MAX_NAMED;
  const named = [...passedOver.slice(0, MAX_NAMED), ...(more > 0 ? [`and ${more} more`] : [])];
  return { snapshot: chosen, ...(named.length > 0 && { passedOver: named }) };
}

/** Rejects a restore that would exceed the cluster's shard limit or disk space. */
import { sumBy } from 'es-toolkit';
import { usedAt } from '../../shared/checks/disks.ts';
import { counted } from '../../shared/reason.ts';
import { size } from '../../shared/size.ts';
import { TIMEOUTS } from '../gateway/cluster.ts';
import { type Index, type IndexList, indicesOf, isSearchableSnapshot } from '../gateway/index-list.ts';
import { readDisks } from '../gateway/nodes.ts';
import { readIndexUsage } from '../gateway/restores.ts';
import { readWatermarks } from '../gateway/settings.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { stagedNamesOf } from './batches.ts';
import type { RestoreState } from './state.ts';
import { liveOf, partsOf, type Target } from './targets.ts';

/** The number and size of the primary shards of each index in the snapshot. */
export type Sizes = Map<string, { shards: number; bytes: number }>;

/** A mounted index counts neither against the limit of shards nor against the data nodes' disks. */
const shardsOf = (index: Index) =>
  index.open && !isSearchableSnapshot(index)
    ? index.settings.number_of_shards * (1 + index.settings.number_of_replicas)
    : 0;

const liveIndices = (indexList: IndexList, { owner }: RestoreState, target: Target) =>
  liveOf(indexList, owner, target).flatMap((name) => indicesOf(indexList, name));

/** A target's peak use beyond the live index: its staged copy, plus the amount by which it exceeds the live index. */
function peakOf({ request }: RestoreState, amounts: { primaries: number; whole: number; live?: number }) {
  const { primaries, whole, live } = amounts;
  if (request.mount) return live === undefined || request.inPlace ? 0 : primaries;
  if (live === undefined) return whole;
  return request.inPlace ? whole - live : primaries + Math.max(0, whole - live);
}

function noRoom(indexList: IndexList, restore: RestoreState, figures: string, remedy: string) {
  const stages =
    !restore.request.inPlace && restore.targets.some((one) => liveIndices(indexList, restore, one).length > 0);
  const inPlace = ' Or set inPlace, which deletes the live data first, and loses it if the restore then fails.';
  return new Blocked('NoRoom', `${figures} ${remedy}, or restore fewer indices.${stages ? inPlace : ''}`);
}

/** A snapshot does not report replica counts, so replicas count only once the restore has created their index. */
export function refuseTooManyShards(indexList: IndexList, restore: RestoreState, sizes?: Sizes) {
  const others = [...indexList.indices.values()].filter(({ restoredBy }) => restoredBy !== restore.owner);
  const needed = sumBy(restore.targets, (target) => {
    const live = liveIndices(indexList, restore, target);
    const made = live.length > 0 ? [] : indicesOf(indexList, target.name);
    if (made.length > 0) return sumBy(made, shardsOf);
    const staged = stagedNamesOf(restore, target).flatMap((name) => indicesOf(indexList, name));
    const primaries = sizes
      ? sumBy(partsOf(target), ({ source }) => sizes.get(source)?.shards ?? 0)
      : sumBy(staged, shardsOf);
    const whole = primaries * (1 + (live.at(-1)?.settings.number_of_replicas ?? 0));
    return peakOf(restore, { primaries, whole, live: live.length > 0 ? sumBy(live, shardsOf) : undefined });
  });
  const used = sumBy(others, shardsOf);
  if (needed > 0 && used + needed > restore.shardLimit) {
    const figures = `The restore needs at least ${counted(needed, 'more shard')}, and the cluster has ${used} of the ${restore.shardLimit} that it may have.`;
    throw noRoom(indexList, restore, figures, 'Add data nodes, raise cluster.max_shards_per_node');
  }
}

/** Ignores replicas, because a replica without disk space only stays unassigned. */
export async function refuseTooLittleDisk(
  { gateway }: Context,
  indexList: IndexList,
  restore: RestoreState,
  { sizes, nodes }: { sizes: Sizes; nodes: { id: string }[] },
) {
  const { high } = await readWatermarks(gateway, TIMEOUTS);
  const disks = await readDisks(gateway, TIMEOUTS);
  const { usage } = await readIndexUsage(gateway);
  const free = sumBy(nodes, ({ id }) => {
    const disk = disks[id];
    if (!disk) throw new Error(`Node ${id} has not said how full its disk is.`);
    return Math.max(0, disk.available_in_bytes - disk.total_in_bytes * (1 - usedAt(high, disk)));
  });
  const needed = sumBy(restore.targets, (target) => {
    const live = liveIndices(indexList, restore, target);
    if (live.length === 0 && indicesOf(indexList, target.name).length > 0) return 0;
    const primaries = sumBy(partsOf(target), ({ source }) => sizes.get(source)?.bytes ?? 0);
    const liveBytes = sumBy(live, (index) => (isSearchableSnapshot(index) ? 0 : (usage.get(index.name)?.bytes ?? 0)));
    const staged = sumBy(stagedNamesOf(restore, target), (name) => usage.get(name)?.bytes ?? 0);
    return peakOf(restore, { primaries, whole: primaries, live: live.length > 0 ? liveBytes : undefined }) - staged;
  });
  if (needed > free) {
    const figures = `The restore needs ${size(needed)} of disk, and the data nodes have ${size(free)} free below the high watermark.`;
    throw noRoom(indexList, restore, figures, 'Raise diskSize, add data nodes');
  }
}

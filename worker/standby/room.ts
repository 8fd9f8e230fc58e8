/** Refuses a snapshot for which the standby has too little disk space, or too few shards left. */
import { sum, sumBy } from 'es-toolkit';
import { usedAt } from '../../shared/checks/disks.ts';
import { size } from '../../shared/size.ts';
import { TIMEOUTS } from '../gateway/cluster.ts';
import type { Index, IndexList } from '../gateway/index-list.ts';
import { describeNodes, readDisks } from '../gateway/nodes.ts';
import { readShardLimit, readWatermarks } from '../gateway/settings.ts';
import type { Gateway } from '../gateway/transport.ts';
import { Blocked } from '../runtime/implementation.ts';
import { servedIn, stagedIn } from './copies.ts';

const ADVICE = 'add data nodes, or follow fewer indices';

/** The free bytes of each data node, below the low and the high watermark. */
async function readRooms(gateway: Gateway) {
  const { high, low = high } = await readWatermarks(gateway, TIMEOUTS);
  const disks = await readDisks(gateway, TIMEOUTS);
  const nodes = Object.entries(await describeNodes(gateway)).filter(([, { roles }]) => roles.includes('data'));
  if (nodes.length === 0) throw new Error('No data node answers.');
  return nodes.map(([id]) => {
    const disk = disks[id];
    if (!disk) throw new Error(`Node ${id} has not said how full its disk is.`);
    const below = (watermark: string) => disk.available_in_bytes - disk.total_in_bytes * (1 - usedAt(watermark, disk));
    return { low: below(low), high: below(high) };
  });
}

/** `bytes` is the size of the indices that have no staged copy yet. */
export async function refuseNoRoomToStage(gateway: Gateway, bytes: number) {
  const free = sum((await readRooms(gateway)).map(({ high }) => Math.max(0, high)));
  if (bytes > free)
    throw new Blocked(
      'NoRoom',
      `The new indices need ${size(bytes)} of disk, and the data nodes have ${size(free)} free below the high watermark. Raise diskSize, ${ADVICE}.`,
    );
}

const shardsOf = (indices: Index[]) =>
  sumBy(indices, ({ open, settings }) => (open ? settings.number_of_shards * (1 + settings.number_of_replicas) : 0));

/**
 * A served index is deleted before its successor is cloned, so the clone must be certain to start. OpenSearch puts it on
 * the node of the staged shard, and counts its whole size there although the two share their files.
 */
export async function refuseNoRoomToClone(gateway: Gateway, indexList: IndexList, largestShardBytes: number) {
  const rooms = await readRooms(gateway);
  if (rooms.some(({ low, high }) => low < 0 || high < largestShardBytes))
    throw new Blocked(
      'NoRoom',
      `Each data node must be below the low watermark, and have ${size(largestShardBytes)} free below the high one, which is the size of the largest changed shard. Raise diskSize, ${ADVICE}.`,
    );
  const needed =
    shardsOf([...indexList.indices.values()]) - shardsOf(servedIn(indexList)) + shardsOf(stagedIn(indexList));
  const limit = await readShardLimit(gateway, rooms.length);
  if (needed > limit)
    throw new Blocked(
      'NoRoom',
      `With two copies of each index, the standby needs ${needed} shards, and it may have ${limit}. Raise cluster.max_shards_per_node, ${ADVICE}.`,
    );
}

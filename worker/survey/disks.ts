import { isFull } from '../../shared/checks/disks.ts';
import type { Timeouts } from '../gateway/cluster.ts';
import { readDisks } from '../gateway/nodes.ts';
import { readWatermarks } from '../gateway/settings.ts';
import type { Gateway } from '../gateway/transport.ts';

/** Returns whether each node's disk is full, by node id, for the nodes that answered. */
export async function readFullness(gateway: Gateway, timeouts: Timeouts) {
  const watermarks = await readWatermarks(gateway, timeouts);
  const disks = await readDisks(gateway, timeouts);
  return Object.entries(disks).map(([id, disk]) => [id, isFull(disk, watermarks)] as const);
}

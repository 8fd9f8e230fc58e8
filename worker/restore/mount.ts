/** What a restore must check before it mounts indices. OpenSearch would find out only after the live ones are deleted. */
import { sum, sumBy } from 'es-toolkit';
import { warmRoleOf } from '../../shared/api/cluster/warm-role.ts';
import { usedAt } from '../../shared/checks/disks.ts';
import { shardId } from '../../shared/contracts/cluster-state.ts';
import { waiting } from '../../shared/reason.ts';
import { size } from '../../shared/size.ts';
import { quoted, SECURITY_INDEX } from '../backup/patterns.ts';
import { TIMEOUTS } from '../gateway/cluster.ts';
import { type IndexList, isSearchableSnapshot } from '../gateway/index-list.ts';
import { readShardSizes } from '../gateway/layout.ts';
import { readCacheSizes } from '../gateway/mounts.ts';
import type { DataNode } from '../gateway/nodes.ts';
import { readRemoteDataRatio, readWatermarks } from '../gateway/settings.ts';
import type { Gateway } from '../gateway/transport.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import type { Sizes } from './capacity.ts';
import type { RestoreState } from './state.ts';
import type { Target } from './targets.ts';

export function refuseUnmountable(targets: Target[]) {
  if (targets.some(({ name }) => name === SECURITY_INDEX))
    throw new Blocked('NotMountable', 'The security index must take writes, so it cannot be mounted. Leave it out.');
  const streams = targets.filter(({ backing }) => backing).map(({ source }) => source);
  if (streams.length > 0)
    throw new Blocked(
      'NotMountable',
      `A data stream must take writes, so ${quoted(streams)} cannot be mounted. Leave it out, or name its backing indices and rename them.`,
    );
}

export const awaitWarmNode = (nodes: DataNode[]) =>
  nodes.some(({ warm }) => warm)
    ? undefined
    : { wait: waiting('AwaitingWarmNode', 'Waiting for a warm node to join.') };

/** The bytes of primaries that these nodes may serve. OpenSearch 3 applies the low watermark to that amount too. */
async function capacityOf(gateway: Gateway, nodes: DataNode[], ratio: number) {
  const caches = await readCacheSizes(gateway);
  const { low = '100%' } = await readWatermarks(gateway, TIMEOUTS);
  return sumBy(nodes, ({ id, version }) => {
    const cache = caches[id];
    if (cache === undefined) throw new Error(`Node ${id} has not said how large its cache is.`);
    // A watermark in bytes is multiplied by the ratio too, so it is measured against the cache.
    const share =
      warmRoleOf(version) === 'warm' ? usedAt(low, { total_in_bytes: cache, available_in_bytes: cache }) : 1;
    return cache * ratio * Math.max(0, share);
  });
}

export async function refuseTooLittleCache(
  { gateway }: Context,
  indexList: IndexList,
  { request, targets }: RestoreState,
  { sizes, nodes }: { sizes: Sizes; nodes: DataNode[] },
) {
  const ratio = request.mount ? await readRemoteDataRatio(gateway) : 0;
  if (ratio === 0) return;
  const capacity = await capacityOf(
    gateway,
    nodes.filter(({ warm }) => warm),
    ratio,
  );
  const shardSizes = await readShardSizes(gateway);
  const names = new Set(targets.map(({ name }) => name));
  const staying = [...indexList.indices.values()].filter((one) => isSearchableSnapshot(one) && !names.has(one.name));
  const used = sum(
    staying.flatMap(({ name: index, primaries }) =>
      primaries.map((_, shard) => shardSizes[shardId({ index, shard })] ?? 0),
    ),
  );
  const needed = sumBy(targets, ({ source }) => sizes.get(source)?.bytes ?? 0);
  if (used + needed > capacity)
    throw new Blocked(
      'NoRoom',
      `The indices hold ${size(needed)}, and the warm nodes may serve ${size(Math.max(0, capacity - used))} more. Add warm nodes, raise their diskSize and restart them, or raise cluster.filecache.remote_data_ratio from ${ratio}.`,
    );
}

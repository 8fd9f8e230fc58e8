import { round } from 'es-toolkit';
import type { Load } from '../../contracts/jobs/membership.ts';
import { counted } from '../../reason.ts';
import { maxDiskBytes, wholeGibibytes, type ScaledPool, type Size } from './size.ts';

/** A smaller pool, or a grown disk, must stay this far below its targets, or the change would soon be undone. */
const MARGIN = 0.9;
const DISK_MARGIN = 0.8;

/** The state of the cluster that decides whether a pool may change size. */
export interface ClusterConditions {
  green: boolean;
  diskPressure: boolean;
  /** Every claim has reached its requested size. */
  disksSettled: boolean;
  /** Only some of the pool's nodes have the data role, so their number does not say whether the shards can spare one. */
  hasMixedRoles: boolean;
}

const cpuPercentOf = ({ cpuMillis }: ScaledPool, load: Load) => (100 * load.cpuMillis) / cpuMillis;

export function describeLoad(pool: ScaledPool, load: Load) {
  const { diskPercent, cpuPercent, shardsPerNode } = pool.policy;
  const against = (target: number | undefined) => (target === undefined ? '' : ` (target ${target})`);
  return [
    `disk ${load.diskPercent} %${against(diskPercent)}`,
    `CPU ${round(cpuPercentOf(pool, load))} %${against(cpuPercent)}`,
    `${round(load.shards / load.nodes, 1)} shards per node${against(shardsPerNode)}`,
  ].join(', ');
}

/** The size at which the load would meet every target, whatever `maxReplicas` says. Disks grow before nodes are added. */
export function largerSize(pool: ScaledPool, size: Size, load: Load, { disksSettled }: ClusterConditions): Size {
  const { diskPercent = Infinity, cpuPercent = Infinity, shardsPerNode = Infinity } = pool.policy;
  const nodesFor = (mean: number, target: number) => Math.ceil((load.nodes * mean) / target);
  const forDisk = nodesFor(load.diskPercent, diskPercent);
  const replicas = Math.max(
    size.replicas,
    nodesFor(cpuPercentOf(pool, load), cpuPercent),
    Math.ceil(load.shards / shardsPerNode),
  );
  const { diskBytes } = size;
  if (forDisk <= replicas) return { replicas, diskBytes };
  const maxBytes = maxDiskBytes(pool.policy);
  if (!diskBytes || diskBytes >= maxBytes || !disksSettled) return { replicas: forDisk, diskBytes };
  const withMargin = wholeGibibytes((diskBytes * load.diskPercent) / (diskPercent * DISK_MARGIN));
  return { replicas, diskBytes: Math.min(maxBytes, withMargin) };
}

/** The disk usage after one node is removed. That node passes on only its shards, not the other files on its disk. */
const diskWithOneLess = (load: Load) => load.diskPercent + load.dataPercent / (load.nodes - 1);

export function isOversized(pool: ScaledPool, load: Load, margin = MARGIN) {
  const { diskPercent = Infinity, cpuPercent = Infinity, shardsPerNode = Infinity } = pool.policy;
  const rest = load.nodes - 1;
  return (
    rest > 0 &&
    diskWithOneLess(load) <= diskPercent * margin &&
    (cpuPercentOf(pool, load) * load.nodes) / rest <= cpuPercent * margin &&
    load.shards / rest <= shardsPerNode * margin
  );
}

/** Why the pool must keep its nodes despite its targets. The text quotes no changing figure, to avoid status writes. */
export function shrinkBlocker(load: Load, { green, diskPressure, disksSettled, hasMixedRoles }: ClusterConditions) {
  if (!green) return 'It does not shrink while the cluster is not green.';
  // The load is a mean that assumes equal disks, and the node to be removed may be the one with the large disk.
  if (!disksSettled) return 'It does not shrink while some of its disks have still to grow.';
  if (hasMixedRoles) return 'It does not shrink while only some of its nodes have the data role.';
  if (load.nodes <= load.leastNodes)
    return `It does not shrink, because an index needs ${counted(load.leastNodes, 'node')} for its copies.`;
  return diskPressure || diskWithOneLess(load) >= load.watermarkPercent
    ? 'It does not shrink, because the other disks would pass the low watermark.'
    : undefined;
}

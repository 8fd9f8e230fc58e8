/** The checks for disks that are nearly full, or will be. */
import { compact, sumBy } from 'es-toolkit';
import type { Intended } from '../contracts/jobs/checks.ts';
import { listed } from '../reason.ts';
import { type Check, DAY_MS, nothingFound, scaled } from './check.ts';
import { growthOf } from './growth.ts';
import { type Disk, FLOOD_BLOCK, type Sample, type Watermarks } from './snapshot.ts';

const FLOOD_MARGIN = 0.05;
const UNITS = 'bkmgtp';

/** Returns the fraction of this disk that is in use when it reaches the watermark. */
export function usedAt(watermark: string, { total_in_bytes }: Disk) {
  const amount = parseFloat(watermark);
  if (watermark.trim().endsWith('%')) return amount / 100;
  const unit = /([bkmgtp])b?\s*$/.exec(watermark.toLowerCase())?.[1];
  return unit ? 1 - (amount * 1024 ** UNITS.indexOf(unit)) / total_in_bytes : amount;
}

const usedOf = (disk: Disk) => 1 - disk.available_in_bytes / disk.total_in_bytes;
const isPast = (watermark: string, disk: Disk) => usedOf(disk) > usedAt(watermark, disk);

/** With `margin`, a disk also counts as full if that much more of it in use would make it so. */
export function isFull(disk: Disk, { high, flood_stage }: Watermarks, margin = 0) {
  const used = usedOf(disk) + margin;
  return used > usedAt(high, disk) || used >= usedAt(flood_stage, disk) - FLOOD_MARGIN;
}

const REMEDY = 'Raise diskSize, add nodes or delete indices.';

export const nearingFloodStage = (nodes: string[]) =>
  `The disk of ${listed(nodes)} is nearing the flood stage, at which its indices become read-only.`;

/** A node that is restarting is no member, but its disk is as full as it was. */
const hasEveryDisk = ({ complete, nodes }: Sample, { dataNodes }: Intended) =>
  complete && [...nodes.values()].filter(({ holdsData }) => holdsData).length >= dataNodes;

const CLEARS_BELOW = 0.02;

export const diskPressure: Check = ({ samples, watermarks, blocks, intended }, standing) => {
  const latest = samples?.at(-1);
  if (!latest || !watermarks || (standing && !hasEveryDisk(latest, intended))) return 'unknown';
  const disks = [...latest.nodes].map(([name, { disk, holdsData }]) => ({ name, disk, holdsData }));
  if (!standing && !disks.some(({ disk }) => isFull(disk, watermarks))) return nothingFound(latest.complete);
  const full = disks.filter(({ disk }) => isFull(disk, watermarks, CLEARS_BELOW));
  if (full.length === 0) return 'passed';
  const names = full.map(({ name }) => name);
  if (!watermarks.enforced) return { message: `The disk of ${listed(names)} is nearly full. ${REMEDY}` };

  const past = (watermark: string) =>
    full.filter(({ disk, holdsData }) => holdsData && isPast(watermark, disk)).map(({ name }) => name);
  // The block outlasts the flood stage, until the disk is below the high watermark.
  const isStillBlocked = blocks?.some(({ setting, deliberate }) => setting === FLOOD_BLOCK && !deliberate);
  const atFlood = past(watermarks.flood_stage);
  const flooded = atFlood.length === 0 && isStillBlocked ? past(watermarks.high) : atFlood;
  const nearing = names.filter((name) => !flooded.includes(name));
  const sentences = compact([
    flooded.length > 0 &&
      `The disk of ${listed(flooded)} has reached the flood stage, so its indices are read-only until it is below the high watermark.`,
    nearing.length > 0 && nearingFloodStage(nearing),
    REMEDY,
  ]);
  return { message: sentences.join(' ') };
};

const DAYS_AHEAD = { raise: 7, clear: 10 };

export const diskFilling: Check = ({ samples, watermarks, sizes, intended }, standing) => {
  const latest = samples?.at(-1);
  if (!latest || !watermarks || !hasEveryDisk(latest, intended)) return 'unknown';
  const dataNodes = [...latest.nodes.values()].filter(({ holdsData }) => holdsData);
  const forecasts = [...Map.groupBy(dataNodes, ({ pool }) => pool)].flatMap(([pool, nodes]) => {
    const growth = growthOf(sizes, pool, scaled(intended, DAY_MS));
    if (!growth || growth.perDay <= 0) return [];
    const rooms = nodes.map(({ disk }) => (usedAt(watermarks.high, disk) - usedOf(disk)) * disk.total_in_bytes);
    // Count from the top of the daily cycle, so that the forecast is the same before and after a deletion.
    const toTop = growth.top - sumBy(nodes, ({ storeBytes }) => storeBytes);
    const days = (Math.min(...rooms) * nodes.length - Math.max(0, toTop)) / growth.perDay;
    // `DiskPressure` reports a pool whose disks are all past the watermark.
    return Math.max(...rooms) > 0 ? { pool, days: Math.max(1, Math.ceil(days)) } : [];
  });
  const near = forecasts.filter(({ days }) => days <= DAYS_AHEAD.clear);
  if (!near.some(({ days }) => standing || days <= DAYS_AHEAD.raise)) return 'passed';
  const pools = near.map(({ pool, days }) => `pool ${pool} within ${days === 1 ? 'a day' : `${days} days`}`);
  return {
    message: `At the rate of the last three days, a disk reaches the high watermark in ${listed(pools)}. Raise diskSize, add nodes or keep data for less time.`,
  };
};

/** The checks for disks that are nearly full, or will be. */
import { compact, difference, sumBy } from 'es-toolkit';
import type { Intended } from '../contracts/jobs/checks.ts';
import { listed } from '../reason.ts';
import { type Check, DAY_MS, nothingFound, scaled } from './check.ts';
import { growthOf } from './growth.ts';
import { type Disk, FLOOD_BLOCK, type NodeSample, type Sample, type Snapshot, type Watermarks } from './snapshot.ts';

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

const FLOODED = 'has reached the flood stage';

const nodesIn = (message: string): string[] => message.match(/\S+-\d+\b/g) ?? [];

/** Whether a finding may be about a node that has not answered. */
const namesAbsentNode = (shown: string | undefined, { nodes }: Sample) =>
  shown === undefined || /and \d+ more/.test(shown) || nodesIn(shown).some((name) => !nodes.has(name));

/** Whether a message names a node that the shown one lacks, among all or among those at the flood stage. */
function isWorse(message: string, shown: string) {
  const flooded = (text: string) => nodesIn(text.slice(0, Math.max(0, text.indexOf(FLOODED))));
  return [nodesIn, flooded].some((named) => difference(named(message), named(shown)).length > 0);
}

/** While a node that the finding names is absent, the finding can only get worse. */
export const diskPressure: Check = (snapshot, standing, shown) => {
  const verdict = ofPresentDisks(snapshot, standing);
  const latest = snapshot.samples?.at(-1);
  if (!standing || !latest || hasEveryDisk(latest, snapshot.intended) || !namesAbsentNode(shown, latest))
    return verdict;
  return typeof verdict === 'object' && isWorse(verdict.message, shown ?? '') ? verdict : 'unknown';
};

const ofPresentDisks: Check = ({ samples, watermarks, blocks }, standing) => {
  const latest = samples?.at(-1);
  if (!latest || !watermarks) return 'unknown';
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
      `The disk of ${listed(flooded)} ${FLOODED}, so its indices are read-only until it is below the high watermark.`,
    nearing.length > 0 && nearingFloodStage(nearing),
    REMEDY,
  ]);
  return { message: sentences.join(' ') };
};

const DAYS_AHEAD = { raise: 7, clear: 10 };

/** Returns the days until the fullest disk of a pool reaches the high watermark. */
function daysLeft({ sizes, intended }: Snapshot, { high }: Watermarks, pool: string, nodes: NodeSample[]) {
  const growth = growthOf(sizes, pool, scaled(intended, DAY_MS));
  if (!growth || growth.perDay <= 0) return Infinity;
  const rooms = nodes.map(({ disk }) => (usedAt(high, disk) - usedOf(disk)) * disk.total_in_bytes);
  // `DiskPressure` reports a pool whose disks are all past the watermark.
  if (Math.max(...rooms) <= 0) return Infinity;
  // Count from the top of the daily cycle, so that the forecast is the same before and after a deletion.
  const toTop = growth.top - sumBy(nodes, ({ storeBytes }) => storeBytes);
  return Math.max(1, Math.ceil((Math.min(...rooms) * nodes.length - Math.max(0, toTop)) / growth.perDay));
}

const daysIn = (message: string) =>
  new Map([...message.matchAll(/pool (\S+) within (a|\d+) day/g)].map(([, pool, days]) => [pool, Number(days) || 1]));

/** Merges move the forecast both ways, so the days that are shown rise again only for much more room. */
function daysToShow(days: number, shown: number | undefined) {
  if (days > DAYS_AHEAD[shown ? 'clear' : 'raise']) return undefined;
  return shown && days <= 1.5 * shown + 1 ? Math.min(days, shown) : days;
}

export const diskFilling: Check = (snapshot, _standing, shown = '') => {
  const { samples, watermarks, intended } = snapshot;
  const latest = samples?.at(-1);
  if (!latest || !watermarks) return 'unknown';
  const before = daysIn(shown);
  const near = Object.entries(intended.dataPools).flatMap(([pool, wanted]) => {
    const nodes = [...latest.nodes.values()].filter((node) => node.holdsData && node.pool === pool);
    // A pool that lacks a node keeps its last forecast.
    const days =
      nodes.length < wanted
        ? before.get(pool)
        : daysToShow(daysLeft(snapshot, watermarks, pool, nodes), before.get(pool));
    return days ? { pool, days } : [];
  });
  if (near.length === 0) return nothingFound(latest.complete);
  const pools = near.map(({ pool, days }) => `pool ${pool} within ${days === 1 ? 'a day' : `${days} days`}`);
  return {
    message: `At the rate of the last three days, a disk reaches the high watermark in ${listed(pools)}. Raise diskSize, add nodes or keep data for less time.`,
  };
};

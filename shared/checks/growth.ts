/** Estimates how fast a pool's data grows, from hourly sizes. */
import { minBy, sumBy } from 'es-toolkit';
import type { DataSize } from '../contracts/jobs/checks.ts';
import type { Sample } from './snapshot.ts';

const DAYS_KEPT = 3;
const DAYS_NEEDED = 2.75;

/** Returns the sizes with this sample's added, and without those that are too old. It leaves out `silentPools`. */
export function withSize(sizes: DataSize[], { at, nodes }: Sample, silentPools: string[], dayMs: number): DataSize[] {
  const known = [...nodes.values()].filter(({ pool, holdsData }) => holdsData && !silentPools.includes(pool));
  const pools = [...Map.groupBy(known, ({ pool }) => pool)].map(
    ([pool, members]) => [pool, sumBy(members, ({ storeBytes }) => storeBytes)] as const,
  );
  const recent = sizes.filter((size) => size.at < at && at - size.at <= DAYS_KEPT * dayMs);
  return [...recent, { at, pools: Object.fromEntries(pools) }];
}

const quantile = (values: number[], fraction: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(fraction * (values.length - 1))] ?? 0;

/**
 * Returns the bytes that a pool gains each day, and its size at the top of the last day, or nothing if its history is
 * too short.
 *
 * A shard that moves within the pool leaves the pool's size as it is. Comparing each size with the one a day earlier
 * cancels a daily deletion. A merge then spoils only a few of those differences, and a single jump, such as a restore,
 * only half of them, so their lower quartile is the growth that lasts.
 */
export function growthOf(sizes: DataSize[], pool: string, dayMs: number) {
  const points = sizes.flatMap(({ at, pools }) => (Object.hasOwn(pools, pool) ? { at, bytes: pools[pool] ?? 0 } : []));
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last || last.at - first.at < DAYS_NEEDED * dayMs) return undefined;
  const gains = points.flatMap(({ at, bytes }) => {
    const distance = (other: { at: number }) => Math.abs(at - dayMs - other.at);
    const before = minBy(points, distance);
    return before && distance(before) <= dayMs / 12 ? { at, gain: bytes - before.bytes } : [];
  });
  // After a long gap, all differences may span the same jump.
  if ((gains.at(-1)?.at ?? 0) - (gains[0]?.at ?? 0) < 1.5 * dayMs) return undefined;
  const lastDay = points.filter(({ at }) => last.at - at <= dayMs);
  return {
    perDay: quantile(
      gains.map(({ gain }) => gain),
      0.25,
    ),
    // The very highest size may be that of a merge.
    top: quantile(
      lastDay.map(({ bytes }) => bytes),
      0.9,
    ),
  };
}

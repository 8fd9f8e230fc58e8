/** What a benchmark gives, and how it is summed up. */
import { mapValues, median, union, zip } from 'es-toolkit';

export interface Spread {
  median: number;
  least: number;
  most: number;
  runs: number[];
}

export interface Figure extends Spread {
  unit: string;
}

export interface Row {
  work: string;
  /** What is held against the target. */
  result: Figure;
  /** The most that the result's median may be. Without it, the row only informs. */
  target?: number;
  /** The two sides of a comparison. */
  operator?: Figure;
  floor?: Figure;
}

export const figure = (unit: string, ...runs: number[]): Figure => ({
  unit,
  median: median(runs),
  least: Math.min(...runs),
  most: Math.max(...runs),
  runs,
});

export const isMet = ({ result, target }: Row) => (target === undefined ? undefined : result.median <= target);

export interface Sides<T> {
  operator: T;
  floor: T;
}

/** Runs each side once for each pair. The order is reversed each time, so that a drift favours no side. */
export async function alternate<T>(pairs: number, sides: Sides<(pair: number) => Promise<T>>) {
  const order = union(['floor', 'operator'], Object.keys(sides));
  const runs = mapValues(sides, (): T[] => []);
  for (let pair = 0; pair < pairs; pair++) {
    for (const side of pair % 2 === 0 ? order : order.toReversed()) {
      runs[side].push(await sides[side](pair));
    }
  }
  return runs;
}

const compared = (
  unit: string,
  runs: Sides<number[]>,
  as: string,
  compare: (ours: number, floor: number) => number,
) => ({
  operator: figure(unit, ...runs.operator),
  floor: figure(unit, ...runs.floor),
  result: figure(as, ...zip(runs.operator, runs.floor).map(([ours, floor]) => compare(ours, floor))),
});

/** Pair by pair. */
export const ratio = (unit: string, runs: Sides<number[]>) => compared(unit, runs, '×', (ours, floor) => ours / floor);
export const excess = (unit: string, runs: Sides<number[]>) =>
  compared(unit, runs, unit, (ours, floor) => ours - floor);

export async function secondsOf(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export const progress = (news: string) => console.error(`${new Date().toISOString().slice(11, 19)}  ${news}`);

import { clamp, random } from 'es-toolkit';

/** Deadlines and Events reach us by no watch, so each cluster is reconciled on a timer too: less often, the more there are. */
const INTERVALS = {
  busy: { clusters: new Set<string>(), msEach: 40, leastMs: 2000, mostMs: 15_000 },
  resting: { clusters: new Set<string>(), msEach: 60, leastMs: 15_000, mostMs: 120_000 },
};

/** The longest pause for a cluster in which nothing has changed for long, for each cluster of the fleet. */
const QUIET_MS_EACH = 1800;

/** By cluster. It is absent for one that has been at rest since this leader began. */
const changedAt = new Map<string, number>();

export interface Visit {
  /** No change has caused it, and the cluster waits for nothing but `dueAt`. */
  isQuiet?: boolean;
  /** A time at which the cluster must be reconciled. */
  dueAt?: number;
  /** How many clusters there are, reconciled yet or not. It counts only with `isQuiet`. */
  fleetSize?: number;
}

/**
 * Without a state, the cluster is forgotten. The other deadlines of a quiet cluster, such as a time to live,
 * count from some change. So it waits as long as it has been unchanged, and a short deadline is missed only by a little.
 */
export function requeueAfter(
  key: string,
  state: keyof typeof INTERVALS | undefined,
  { isQuiet, dueAt = Infinity, fleetSize = 0 }: Visit = {},
): { againInMs?: number } {
  const now = Date.now();
  const isFirst = !Object.values(INTERVALS).some(({ clusters }) => clusters.delete(key));
  if (!state) return (changedAt.delete(key), {});
  if (!isQuiet || state === 'busy') changedAt.set(key, now);
  const { clusters, msEach, leastMs, mostMs } = INTERVALS[state];
  const usualMs = clamp(clusters.add(key).size * msEach, leastMs, mostMs);
  const longestMs = Math.max(usualMs, fleetSize * QUIET_MS_EACH);
  // A new leader looks at every cluster at once, and spreads the second visits.
  const quietMs = now - (changedAt.get(key) ?? (isFirst ? now - random(longestMs) : 0));
  return { againInMs: Math.min(clamp(quietMs, usualMs, longestMs), dueAt > now ? dueAt - now : usualMs) };
}

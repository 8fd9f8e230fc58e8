import { compact, isEqual } from 'es-toolkit';
import type { CheckName } from '../api/cluster/checks.ts';
import type { Finding } from '../contracts/jobs/checks.ts';
import { MINUTE_MS, scaled } from './check.ts';
import { findingOf, OBSERVER_CHECKS } from './list.ts';
import type { Snapshot } from './snapshot.ts';

export interface Standing {
  findings: Finding[];
  /** For each check that disagrees with `findings`: whether it passes, and since when. */
  pending?: Partial<Record<CheckName, { passes: boolean; since: number }>>;
}

/** A finding that is already shown gets a new message within this time, unless its check gives another. */
const REWORD_MS = MINUTE_MS;

/** Evaluates every check. A finding changes only once its check has disagreed for long enough, and never on `unknown`. */
export function evaluate(before: Standing, snapshot: Snapshot, now: number): Standing {
  const pending: Standing['pending'] = {};
  const findings = OBSERVER_CHECKS.map(({ name, check, raiseAfterMs, clearAfterMs, rewordAfterMs }) => {
    const shown = before.findings.find(({ type }) => type === name);
    const verdict = check(snapshot, shown !== undefined, shown?.message);
    const earlier = before.pending?.[name];
    if (verdict === 'unknown') {
      pending[name] = earlier;
      return shown;
    }
    const found = findingOf(name, verdict);
    if (isEqual(found, shown)) return shown;
    const passes = found === undefined;
    const since = earlier?.passes === passes ? earlier.since : now;
    const delay = passes ? clearAfterMs : shown ? (rewordAfterMs ?? Math.min(raiseAfterMs, REWORD_MS)) : raiseAfterMs;
    if (now - since >= scaled(snapshot.intended, delay)) return found;
    pending[name] = { passes, since };
    return shown;
  });
  return { findings: compact(findings), pending };
}

/** Evaluates the checks that one snapshot can decide, without any delay. `shown` names the findings that stand. */
export function evaluateOnce(snapshot: Snapshot, shown: CheckName[]) {
  const verdicts = OBSERVER_CHECKS.filter(({ overTime }) => !overTime).map(({ name, check }) => ({
    name,
    verdict: check(snapshot, shown.includes(name)),
  }));
  const named = (wanted: string) => verdicts.filter(({ verdict }) => verdict === wanted).map(({ name }) => name);
  const found = verdicts.flatMap(({ name, verdict }) => findingOf(name, verdict) ?? []);
  return { found, passed: named('passed'), unknown: named('unknown') };
}

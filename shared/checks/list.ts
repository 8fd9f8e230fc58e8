import { CHECK_NAMES, type CheckName } from '../api/cluster/checks.ts';
import type { Condition } from '../api/condition.ts';
import type { Finding } from '../contracts/jobs/checks.ts';
import { type Check, MINUTE_MS, type Verdict } from './check.ts';
import { diskFilling, diskPressure } from './disks.ts';
import { breakersTripped, heapPressure, hotNode, requestsRejected } from './load.ts';
import { loginFailing } from './login.ts';
import { allocationDisabled, writesBlocked } from './restrictions.ts';
import { indicesWithoutReplicas, shardLimitNear, shardsTooLarge } from './shards.ts';

interface Listed {
  check: Check;
  /** How long the check must fail before its finding is shown. This must be well under the life of an observer. */
  raiseAfterMs: number;
  /** How long it must then pass before the finding is removed. */
  clearAfterMs: number;
  /** How long its message must differ before the finding gets the new one. */
  rewordAfterMs?: number;
  /** It needs a series of samples, so a Job that takes only one cannot evaluate it. */
  overTime?: true;
}

const SOON = 20_000;

/** The controller has the facts for this check, and reports it with its other warnings. */
const BY_CONTROLLER = undefined;

const CHECKS: Record<CheckName, Listed | typeof BY_CONTROLLER> = {
  WritesBlocked: { check: writesBlocked, raiseAfterMs: SOON, clearAfterMs: SOON },
  DiskPressure: { check: diskPressure, raiseAfterMs: SOON, clearAfterMs: SOON },
  AllocationDisabled: { check: allocationDisabled, raiseAfterMs: 2 * MINUTE_MS, clearAfterMs: SOON },
  RequestsRejected: { check: requestsRejected, raiseAfterMs: SOON, clearAfterMs: 15 * MINUTE_MS, overTime: true },
  BreakersTripped: { check: breakersTripped, raiseAfterMs: SOON, clearAfterMs: 15 * MINUTE_MS, overTime: true },
  HeapPressure: { check: heapPressure, raiseAfterMs: MINUTE_MS, clearAfterMs: 5 * MINUTE_MS, overTime: true },
  ShardLimitNear: { check: shardLimitNear, raiseAfterMs: 2 * MINUTE_MS, clearAfterMs: MINUTE_MS },
  DiskFilling: {
    check: diskFilling,
    raiseAfterMs: 10 * MINUTE_MS,
    clearAfterMs: 10 * MINUTE_MS,
    rewordAfterMs: 10 * MINUTE_MS,
    overTime: true,
  },
  BackupFailing: BY_CONTROLLER,
  BackupCollapsed: BY_CONTROLLER,
  RepositoryUndeclared: BY_CONTROLLER,
  CertificateExpiring: BY_CONTROLLER,
  CaChanging: BY_CONTROLLER,
  // This outlasts the first try that fails, so that one lost connection raises nothing.
  LoginFailing: { check: loginFailing, raiseAfterMs: 2 * SOON, clearAfterMs: SOON },
  // A bulk load often runs without replicas for a while.
  IndicesWithoutReplicas: { check: indicesWithoutReplicas, raiseAfterMs: 30 * MINUTE_MS, clearAfterMs: MINUTE_MS },
  // A merge can double a shard for a while, so this outlasts one reading of the sizes.
  ShardsTooLarge: { check: shardsTooLarge, raiseAfterMs: 35 * MINUTE_MS, clearAfterMs: MINUTE_MS },
  HotNode: { check: hotNode, raiseAfterMs: MINUTE_MS, clearAfterMs: 5 * MINUTE_MS, overTime: true },
};

/** The checks that the observer evaluates, the most telling first. */
export const OBSERVER_CHECKS = CHECK_NAMES.flatMap((name) => (CHECKS[name] ? { name, ...CHECKS[name] } : []));

export const isObserverCheck = (type: string) => OBSERVER_CHECKS.some(({ name }) => name === type);

export const observerFindingsIn = (conditions: Condition[] = []): Finding[] =>
  OBSERVER_CHECKS.flatMap(({ name }) =>
    conditions.filter(({ type }) => type === name).map(({ reason, message }) => ({ type: name, reason, message })),
  );

export const findingOf = (type: CheckName, verdict: Verdict): Finding | undefined =>
  typeof verdict === 'string' ? undefined : { type, reason: verdict.reason ?? type, message: verdict.message };

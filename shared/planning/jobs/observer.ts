import { isFollowing } from '../../api/backup/standby.ts';
import type { RecordedJob } from '../../api/cluster/record.ts';
import { type Reason, waiting } from '../../reason.ts';
import { type DesiredJob, QUOTA_EXCEEDED } from '../model.ts';
import { mayHaveLocalData } from '../pools/nodes.ts';
import { hasWarmTier } from '../pools/warm.ts';
import type { PlanState } from '../state.ts';
import { type JobStatus, reportOf } from './lanes.ts';

export const OBSERVER_LANE = 'observe';

const LIFETIME_SECONDS = 3600;

/** The next observer starts three minutes before the last one ends, so that health is never unknown between them. */
const SUCCESSOR_AFTER_MS = (LIFETIME_SECONDS - 180) * 1000;

export const isActiveObserver = ({ lane, withdrawnAt }: RecordedJob) => lane === OBSERVER_LANE && !withdrawnAt;

/** When the successor of the newest observer must be started. */
export function nextObserverAt(jobs: RecordedJob[]) {
  const newest = jobs.findLast(isActiveObserver);
  return newest && Date.parse(newest.createdAt) + SUCCESSOR_AFTER_MS;
}

export function observerJob(state: PlanState): DesiredJob {
  const { desired, observed, record } = state;
  const { measured = [] } = desired;
  const mounted = hasWarmTier(state);
  const lastCopies = mayHaveLocalData(observed);
  const flags = {
    ...(lastCopies && { lastCopies }),
    ...(mounted && { mounted }),
    ...(isFollowing(record.standby) && { standby: true }),
  };
  const extras = { ...(measured.length > 0 && { measured }), ...flags };
  const overQuota = record.jobs.find(
    ({ name, lane, withdrawnAt }) =>
      lane !== OBSERVER_LANE && !withdrawnAt && observed.jobs.get(name)?.problem?.reason === QUOTA_EXCEEDED,
  );
  return {
    lane: OBSERVER_LANE,
    key: ['observe', ...measured, ...Object.keys(flags)].join(' '),
    call: { operation: 'observe', input: { lifetimeSeconds: LIFETIME_SECONDS, ...extras } },
    overlapAfterMs: SUCCESSOR_AFTER_MS,
    blockedBy:
      overQuota &&
      waiting('HealthUnknown', `The observer has given up its place in the quota to Job ${overQuota.name}.`),
  };
}

/** What the newest ready observer reports. */
export const observationOf = ({ observed, record }: Pick<PlanState, 'observed' | 'record'>) =>
  record.jobs
    .filter(isActiveObserver)
    .map((job) => reportOf(observed, job))
    .findLast(Boolean);

export function whyUnobserved({ observation }: PlanState, { blockedBy }: DesiredJob, status?: JobStatus): Reason[] {
  if (observation && !blockedBy) return [];
  const isStarting = !status?.waiting || status.waiting.reason === 'JobRunning';
  return [(!isStarting && status.waiting) || waiting('HealthUnknown', 'Waiting for the observer to start.')];
}

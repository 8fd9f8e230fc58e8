import { uniq } from 'es-toolkit';
import { isFinished, MOST_JOB_NAMES } from '../../../shared/api/one-off.ts';
import type { OneOffDefinition, OneOffSpec, OneOffStatus } from '../../../shared/api/one-off.ts';
import type { JobStatus } from '../../../shared/planning/jobs/lanes.ts';
import { type Reason, waiting } from '../../../shared/reason.ts';
import type { Context } from '../../runtime/context.ts';
import { conditionInput, standardConditions, timestamp } from '../../status/conditions.ts';
import { type EventInput, updateStatus } from '../../status/update-status.ts';
import type { StoredRequest } from './origin.ts';

/** How far a request has come, and why. */
export interface State extends Reason {
  phase: NonNullable<OneOffStatus['phase']>;
  /** Added to the Jobs that it has had. */
  job?: string;
}

export const failed = (reason: string, message: string): State => ({ phase: 'Failed', reason, message });
export const complete = (message: string): State => ({ phase: 'Complete', reason: 'Succeeded', message });
export const queued = (message: string): State => ({ phase: 'Pending', reason: 'Queued', message });

/** The state of a request that needs one Job. `succeeded` is the state for a Job that has succeeded. */
export function jobState({ job, result, waiting: why }: JobStatus, succeeded = complete('')): State {
  if (!result) return { phase: job ? 'Running' : 'Pending', job, ...(why ?? waiting('Starting', 'Starting a Job.')) };
  if (result.outcome === 'succeeded') return { ...succeeded, job };
  return { ...failed(result.outcome === 'blocked' ? result.reason : 'JobFailed', result.message), job };
}

function conditionsOf(state: State) {
  const reasons = state.phase === 'Complete' ? [] : [{ ...state, stalled: state.stalled || state.phase === 'Failed' }];
  const ending = isFinished(state) ? [conditionInput(state.phase, true, state)] : [];
  return [...standardConditions(reasons, undefined, state), ...ending];
}

function eventsOf(before: OneOffStatus, next: State['phase'], { phase, reason, message, stalled, job }: State) {
  const wasStalled = before.conditions?.some(({ type, reason: was }) => type === 'Stalled' && was === reason);
  const events: EventInput[] = [];
  if (job && !before.jobs?.includes(job))
    events.push({ type: 'Normal', reason: 'JobStarted', message: `Started Job ${job}.` });
  if (phase === 'Failed' || (stalled && !wasStalled)) events.push({ type: 'Warning', reason, message });
  else if (next !== before.phase) events.push({ type: 'Normal', reason, message });
  return events;
}

function withJob({ jobs = [], earlierJobs = 0 }: OneOffStatus, job: string) {
  const all = uniq([...jobs, job]);
  const dropped = earlierJobs + Math.max(0, all.length - MOST_JOB_NAMES);
  return { jobs: all.slice(-MOST_JOB_NAMES), earlierJobs: dropped || undefined };
}

/** Gives the resource as it then is. */
export function writeState<Spec extends OneOffSpec, Status extends OneOffStatus>(
  context: Context,
  { kind, status: schema }: OneOffDefinition<Spec, Status>,
  resource: StoredRequest,
  state: State,
  details: Partial<Status> = {},
) {
  const before = schema.parse(resource.status ?? {});
  const conditions = conditionsOf(state);
  // Between two attempts there is no Job, and the request has begun all the same.
  const phase = state.phase === 'Pending' && before.startTime ? 'Running' : state.phase;
  const fields = schema.parse({
    ...details,
    phase,
    message: conditions[0]?.message,
    startTime: before.startTime ?? (phase === 'Pending' ? undefined : timestamp()),
    completionTime: isFinished(state) ? (before.completionTime ?? timestamp()) : undefined,
    ...(state.job && withJob(before, state.job)),
  });
  return updateStatus(context, kind, resource, { fields, conditions, events: eventsOf(before, phase, state) });
}

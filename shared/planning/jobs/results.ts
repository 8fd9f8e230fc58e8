import type { RecordedJob } from '../../api/cluster/record.ts';
import { type OperationName, operations } from '../../contracts/jobs/operations.ts';
import type { Result } from '../../contracts/jobs/protocol.ts';
import { type Reason, waiting } from '../../reason.ts';
import type { Observed } from '../model.ts';
import type { FinishedJob, PlanState } from '../state.ts';
import { DISRUPTION_LANE } from './lanes.ts';
import { OBSERVER_LANE } from './observer.ts';
import { withFailure, withJob } from './retries.ts';

/** Longer than any one call of a worker's, which re-reads its request before the next. */
export const WITHDRAWAL_DEADLINE_MS = 45_000;

function failureOf({ operation }: RecordedJob, exit?: string, result?: Result): Reason {
  if (result?.outcome === 'blocked') return { reason: result.reason, message: result.message, stalled: true };
  if (result?.outcome === 'failed') {
    const message = `The ${operation} Job failed: ${result.message}`;
    return { reason: 'JobFailed', message, stalled: !result.retryable || undefined };
  }
  const message = `The ${operation} Job ended without a result that can be used${exit ? `: ${exit}` : ''}.`;
  return waiting('JobFailed', message);
}

function hasEnded({ jobs, now }: Observed, { name, lane, withdrawnAt }: RecordedJob) {
  const { ended = false, exists, lost, configMap } = jobs.get(name) ?? {};
  if (!withdrawnAt || !configMap?.withdrawn) return ended;
  // An observer changes nothing, and its successor may need its share of a quota.
  if (lost && lane === OBSERVER_LANE) return true;
  // A worker announces itself in the ConfigMap before it acts, and the reply shows it the withdrawal.
  return ended || !exists || !configMap.started || now - Date.parse(withdrawnAt) >= WITHDRAWAL_DEADLINE_MS;
}

/**
 * Reads each Job's result from its ConfigMap, and removes the Jobs that have ended from the record. A Job in an unknown
 * lane stays, because nobody could save its result.
 */
export function readJobResults(state: PlanState) {
  const { desired, observed, record } = state;
  const ended = record.jobs.filter((job) => hasEnded(observed, job) && !desired.unknownLanes?.includes(job.lane));
  const finished: FinishedJob[] = [];
  let { retries } = record;
  for (const job of ended.filter(({ withdrawnAt }) => !withdrawnAt)) {
    const { exit, evicted, configMap: { result } = {} } = observed.jobs.get(job.name) ?? {};
    const contract = operations[job.operation as OperationName];
    const output = result?.outcome === 'succeeded' ? contract.result.safeParse(result.output).data : undefined;
    const isFinal = output ?? (result?.outcome === 'failed' ? !result.retryable : result?.outcome === 'blocked');
    if (result && isFinal) finished.push({ job, result, output });
    if (output || (evicted && !result) || job.worker !== desired.worker) continue;
    const failure = withJob(failureOf(job, exit, result), job.name);
    retries = withFailure({ ...state, record: { ...record, retries } }, job.lane, job.retryKey ?? job.key, failure);
  }
  const disrupting = record.jobs.find(({ lane }) => lane === DISRUPTION_LANE);
  const undo = (disrupting && observed.jobs.get(disrupting.name)?.configMap?.undo) ?? record.undo;
  return { finished, record: { jobs: record.jobs.filter((job) => !ended.includes(job)), retries, undo } };
}

import { Counter, Histogram } from 'prom-client';
import type { ClusterRecord, RecordedJob } from '../../shared/api/cluster/record.ts';
import { type OperationName, operations } from '../../shared/contracts/jobs/operations.ts';
import type { Observed, ObservedJob } from '../../shared/planning/model.ts';
import { metricOptions } from '../runtime/metrics.ts';

const OUTCOMES = ['succeeded', 'blocked', 'failed', 'withdrawn', 'evicted'] as const;

const ended = new Counter(metricOptions('jobs_total', 'Jobs that have ended.', 'operation', 'outcome'));
const durations = new Histogram({
  ...metricOptions('job_duration_seconds', 'From the decision to run a Job until its end was seen.', 'operation'),
  buckets: [2, 5, 15, 60, 300, 1800, 7200, 43_200],
});

// A series that begins at one shows no increase.
for (const operation of Object.keys(operations)) for (const outcome of OUTCOMES) ended.inc({ operation, outcome }, 0);

function outcomeOf({ operation, withdrawnAt }: RecordedJob, job?: ObservedJob): (typeof OUTCOMES)[number] {
  const result = job?.configMap?.result;
  if (withdrawnAt) return 'withdrawn';
  if (job?.evicted && !result) return 'evicted';
  if (result?.outcome !== 'succeeded') return result?.outcome ?? 'failed';
  return operations[operation as OperationName].result.safeParse(result.output).success ? 'succeeded' : 'failed';
}

/** Call once the record is stored. That is a compare-and-swap, so only one reconcile of one leader removes a Job from it. */
export function countEndedJobs(
  { record, jobs, now }: Pick<Observed, 'record' | 'jobs' | 'now'>,
  stored: ClusterRecord,
) {
  for (const job of record.jobs) {
    if (stored.jobs.some(({ name }) => name === job.name)) continue;
    const { operation } = job;
    ended.inc({ operation, outcome: outcomeOf(job, jobs.get(job.name)) });
    durations.observe({ operation }, (now - Date.parse(job.createdAt)) / 1000);
  }
}

import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import type { OneOffSpec, OneOffStatus } from '../../../shared/api/one-off.ts';
import { REPOSITORIES_CHANGING } from '../../../shared/planning/jobs/backups.ts';
import type { JobStatus } from '../../../shared/planning/jobs/lanes.ts';
import { RESTORE_LANE } from '../../../shared/planning/jobs/restores.ts';
import { awaitedPromotion } from '../../../shared/planning/jobs/standby.ts';
import { awaitedSeed, type Desired, type DesiredJob } from '../../../shared/planning/model.ts';
import type { Plan } from '../../../shared/planning/plan.ts';
import { isDisrupting } from '../../../shared/planning/status/budget.ts';
import { type Reason, waiting } from '../../../shared/reason.ts';
import { recordOf } from '../../cluster/status.ts';
import { queued, type State } from '../one-off/report.ts';
import type { OneOff } from '../one-off/requests.ts';

type QueuedRequest = OneOff<OneOffSpec, OneOffStatus>;

/** Why no snapshot or restore may begin. One that has begun goes on in OpenSearch anyway, and is followed. */
function tooEarly(lane: string, desired: Desired, status: ClusterStatus): Reason | undefined {
  const record = recordOf(status);
  if (!record.applied.join) return waiting('ClusterNotFormed', `Waiting for cluster ${desired.name} to form.`);
  // A restore waits from the start, because a cluster with indices of its own does not become a standby.
  if (record.standby ? !record.standby.promotedAt : desired.standby && lane === RESTORE_LANE)
    return awaitedPromotion(desired.name);
  if (isDisrupting(record, Date.now()))
    return waiting('NodeRestarting', `Waiting for a node of cluster ${desired.name} to return.`);
  // A snapshot would hold indices that are half restored, and would keep the restore from replacing any.
  if (record.restoring && lane !== RESTORE_LANE)
    return waiting('Restoring', `Waiting for a restore into cluster ${desired.name} to end.`);
  const lacksRepository =
    status.observedGeneration !== desired.generation ||
    (record.applied.repositories === REPOSITORIES_CHANGING && status.rollout !== undefined);
  return lacksRepository
    ? waiting('RepositoriesChanging', `Waiting for the nodes of cluster ${desired.name} to get its repositories.`)
    : awaitedSeed(desired, record);
}

const BEHIND_CLEAN_UP = queued('Waiting for the operator to clean up after an earlier request.');

/** Each request names the one before it. If all named the first, each would be written again whenever a request ends. */
async function reportBehind(first: QueuedRequest, requests: QueuedRequest[]) {
  let ahead = first;
  for (const request of requests.filter((other) => other !== first)) {
    await request.report(queued(`Waiting for ${ahead.metadata.name} to finish.`));
    ahead = request;
  }
}

/** Gives a cluster's requests of one kind their Jobs, one request at a time. */
export function queueRequests<Request extends QueuedRequest>(
  lane: string,
  requests: Request[],
  status: ClusterStatus,
  jobOf: (request: Request) => Pick<DesiredJob, 'key' | 'call'>,
) {
  const current = requests.find((request) => request.status.startTime) ?? requests[0];
  const job = current && jobOf(current);
  return {
    desiredJobs(desired: Desired): DesiredJob[] {
      if (!job) return [];
      if (!current.status.startTime) return [{ ...job, lane, blockedBy: tooEarly(lane, desired, status) }];
      // A snapshot goes on in OpenSearch, and is safe from restarts only while a Job is recorded for it.
      return [{ ...job, lane, skipRateLimit: job.call.operation === 'snapshot' }];
    },
    /** Saves what has become of the current request's Job, and tells the others what they wait for. */
    async saveResults({ jobs }: Plan, save: (request: Request, status: JobStatus) => Promise<void>) {
      if (!job) return;
      const jobStatus = jobs.get(lane);
      if (jobStatus?.key === job.key) await save(current, jobStatus);
      else if (jobStatus?.operation === 'tidy') await current.report(BEHIND_CLEAN_UP);
      await reportBehind(current, requests);
    },
    /** In place of `saveResults`, while the lane does other work. */
    async hold(state: State) {
      if (!current) return;
      await current.report(state);
      await reportBehind(current, requests);
    },
  };
}

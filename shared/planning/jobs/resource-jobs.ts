/** The Jobs that other resources ask for. They hold up neither a disruption nor the cluster's readiness. */
import { type Reason, waiting } from '../../reason.ts';
import { type DesiredJob, isResourceLane } from '../model.ts';
import type { PlanState } from '../state.ts';
import { RESTORE_LANE, restoreCleanup } from './restores.ts';
import { followJob } from './standby.ts';

export function whyJobsCannotRun({ desired, record }: PlanState, running: boolean) {
  if (desired.paused) return waiting('ClusterPaused', `Cluster ${desired.name} is paused.`);
  if (desired.hibernate && !running) return waiting('ClusterHibernating', `Cluster ${desired.name} is hibernating.`);
  return running && record.uuid
    ? undefined
    : waiting('ClusterNotFormed', `Waiting for cluster ${desired.name} to form.`);
}

export function resourceJobs(state: PlanState, blockedBy: Reason | undefined, running: boolean): DesiredJob[] {
  const { desired, record } = state;
  const asked = desired.jobs.filter(({ lane }) => isResourceLane(lane));
  return [...followJob(state), ...asked, ...restoreCleanup(state)].map((job) => {
    // A restore that has begun holds write blocks, so a pause lets it finish.
    const continues = job.lane === RESTORE_LANE && record.restoring && desired.paused && running;
    return { ...job, blockedBy: job.blockedBy ?? (continues ? undefined : blockedBy) };
  });
}

/**
 * The Jobs that apply a part of the cluster's own spec, or repair it. Each has a lane that is named after its operation,
 * so that none waits behind a drain, and runs until `record.applied` has its key.
 */
import { compact, difference, omit, union } from 'es-toolkit';
import { hasUndo } from '../../api/cluster/record.ts';
import { CLUSTER_BLOCKS, isSet } from '../../contracts/cluster-state.ts';
import { digest } from '../../digest.ts';
import { ADOPTION_LANE, type DesiredJob, isResourceLane } from '../model.ts';
import { clusterSettingsOf } from '../pools/awareness.ts';
import { combine, type JobSource, type PlanState, type StageResult, withResult } from '../state.ts';
import { backupJob } from './backups.ts';
import { DISRUPTION_LANE, type JobStatus } from './lanes.ts';
import { OBSERVER_LANE } from './observer.ts';
import { reopenJob } from './reopen.ts';
import { driftReason, repairMustWait, transientResets } from './settings-drift.ts';

const isClusterLane = (lane: string) => lane !== DISRUPTION_LANE && lane !== OBSERVER_LANE && !isResourceLane(lane);

export function recordApplied({ record, finished }: PlanState): StageResult {
  const succeeded = finished.filter(({ job, output }) => output && isClusterLane(job.lane));
  const keys = Object.fromEntries(succeeded.map(({ job }) => [job.lane, job.key]));
  return succeeded.length > 0 ? { record: { applied: { ...record.applied, ...keys } } } : {};
}

function settingsJob(state: PlanState): JobSource {
  const { applied, settings, settingsWatch, disruption, undo, jobs } = state.record;
  const set = clusterSettingsOf(state);
  const keys = Object.keys(set);
  if (keys.length + settings.length === 0) return {};
  const key = digest(set);
  if (applied.settings === key) return { record: { settings: keys } };
  const reasons = settingsWatch?.drifted && [driftReason(settingsWatch.drifted)];
  if (repairMustWait(state)) return { reasons };
  // Under a read-only block, no Job could release the allocation that a restart has limited.
  const blocks = CLUSTER_BLOCKS.some((name) => isSet(set[name]));
  if (blocks && (disruption || hasUndo(undo)) && !jobs.some((job) => job.key === key)) return { reasons };
  const resetTransient = transientResets(state);
  const input = { set, unset: difference(settings, keys), ...(resetTransient.length > 0 && { resetTransient }) };
  return {
    reasons,
    // From here the cluster may have either the old values or the new, whatever becomes of the Job.
    record: { applied: omit(applied, ['settings']), settings: union(settings, keys) },
    job: { lane: 'settings', key, call: { operation: 'settings', input } },
  };
}

export function clusterJobs(
  state: PlanState,
  preflight: DesiredJob | undefined,
  { active, running }: { active: boolean; running: boolean },
) {
  const { desired, observed, record } = state;
  const formed = running && record.uuid !== undefined;
  const backup = backupJob(state);
  const settings = active && formed ? settingsJob(withResult(state, backup)) : {};
  const reopen = reopenJob(state);
  // A restore that has begun holds write blocks, so a pause lets it finish.
  const isRestoring = running && record.restoring && backup.job?.lane === 'seed';
  const jobs = compact([
    ...desired.jobs.filter(({ lane }) => (formed ? isClusterLane(lane) : lane === ADOPTION_LANE)),
    ...(active && formed ? [settings.job, backup.job, preflight, reopen.job] : isRestoring ? [backup.job] : []),
  ]).filter(({ lane, key }) => record.applied[lane] !== key);
  const others = difference(namesOfLanes(record.jobs), namesOfLanes(jobs)).filter(isClusterLane);
  return {
    ...combine(combine(backup, settings), reopen),
    jobs,
    unknownLanes: observed.incomplete && !desired.paused ? others : [],
  };
}

const namesOfLanes = (jobs: { lane: string }[]) => jobs.map(({ lane }) => lane);

export const clusterJobReasons = (jobs: ReadonlyMap<string, JobStatus>) =>
  [...jobs].flatMap(([lane, { waiting }]) => (isClusterLane(lane) && waiting ? [waiting] : []));

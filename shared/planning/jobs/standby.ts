/** A standby has a `follow` Job until it is promoted. Whether it has been is stored in OpenSearch, and Jobs report it. */
import { isFollowing, standbyStatus } from '../../api/backup/standby.ts';
import type { ClusterRecord } from '../../api/cluster/record.ts';
import { digest } from '../../digest.ts';
import { type Reason, stalled, waiting } from '../../reason.ts';
import { type DesiredJob, resourceLane } from '../model.ts';
import type { PlanState, StageResult } from '../state.ts';
import { DISRUPTION_LANE, type JobStatus } from './lanes.ts';

/** The lane of the operation `Promote`, whose Job therefore stops the `follow` Job and never runs beside it. */
export const STANDBY_LANE = resourceLane('Promote');

export function recordStandby({ record, finished }: PlanState): StageResult {
  const output = finished.find(({ job }) => job.lane === STANDBY_LANE)?.output;
  if (!output) return {};
  const standby = standbyStatus.parse(output);
  const isPromotion = standby.promotedAt && !record.standby?.promotedAt;
  return { record: { standby, ...(isPromotion && { restoredAt: standby.promotedAt }) } };
}

const NOT_FORMED = waiting('ClusterNotFormed', 'Waiting for the nodes to join.');
const RESTARTING = waiting('NodeRestarting', 'Waiting for a node to be restarted or removed.');

/** A restart waits until the shards have recovered, which they never would if one restore followed another. */
function restartAwaitsShards({ observed, record }: PlanState) {
  const job = record.jobs.find(({ lane }) => lane === DISRUPTION_LANE);
  const progress = job && observed.jobs.get(job.name)?.configMap?.progress;
  return progress?.reason === 'ShardsRecovered' && !progress.stalled;
}

export function followJob(state: PlanState): DesiredJob[] {
  const { desired, record } = state;
  if (!desired.standby || record.standby?.promotedAt) return [];
  const input = { ...desired.standby, reported: record.standby };
  const givesWay = restartAwaitsShards(state) && !record.jobs.some(({ lane }) => lane === STANDBY_LANE);
  const blockedBy = !record.applied.join && !record.standby ? NOT_FORMED : givesWay ? RESTARTING : undefined;
  return [{ lane: STANDBY_LANE, key: digest(input), call: { operation: 'follow', input }, blockedBy }];
}

/** What the `follow` Job waits for, or why the last one has failed. */
export function followProgress({ retries }: ClusterRecord, jobs: ReadonlyMap<string, JobStatus>): Reason | undefined {
  const status = jobs.get(STANDBY_LANE);
  if (status?.operation !== 'follow') return undefined;
  const retry = retries[STANDBY_LANE];
  return status.waiting ?? (retry?.key === status.key ? retry : undefined);
}

/** A standby is not ready until it holds a snapshot. Later failures are warnings, because it still serves that one. */
export function awaitedFirstSnapshot({ desired, record }: PlanState, jobs: ReadonlyMap<string, JobStatus>): Reason[] {
  const { standby } = record;
  if (!desired.standby && isFollowing(standby))
    return [
      stalled(
        'NotPromoted',
        `Cluster ${desired.name} has no spec.standby, but refuses writes until you run kubectl opensearch promote.`,
      ),
    ];
  if (!desired.standby || (standby && (standby.snapshot || !isFollowing(standby)))) return [];
  const progress = followProgress(record, jobs);
  const { reason, message = '' } = progress ?? {};
  if (reason && progress?.stalled) return [stalled(reason, message)];
  return [waiting('Restoring', `Standby ${desired.name} is not known to hold a snapshot yet. ${message}`.trim())];
}

export const awaitedPromotion = (cluster: string) =>
  waiting('NotPromoted', `Cluster ${cluster} is a standby. This waits until it is promoted.`);

import { digest } from '../../digest.ts';
import { waiting } from '../../reason.ts';
import type { JobSource, PlanState } from '../state.ts';

const LANE = 'reopen';

/** One Job runs for each recovery that the observer finds stuck. It runs to its end, although the recovery ends first. */
export function reopenJob({ observation, record }: PlanState): JobSource {
  const stuck = observation?.state === 'formed' ? observation.stuckRecovery : undefined;
  const running = record.jobs.find(({ lane, withdrawnAt }) => lane === LANE && !withdrawnAt);
  const key = running?.key ?? (stuck && digest(stuck));
  const message =
    stuck &&
    `A replica of shard ${stuck.shard} of index "${stuck.index}" does not begin to recover, so its primary on ${stuck.source} may take no writes. A reopen Job checks and repairs that, unless the cluster is paused.`;
  return {
    reasons: message ? [waiting('RecoveryStuck', message)] : [],
    job: key ? { lane: LANE, key, call: { operation: 'reopen', input: {} } } : undefined,
  };
}

import { stuckRecovery } from '../../contracts/jobs/membership.ts';
import { digest } from '../../digest.ts';
import { waiting } from '../../reason.ts';
import type { JobSource, PlanState } from '../state.ts';

const LANE = 'reopen';

/** One Job runs for each recovery that the observer finds stuck, and decides for itself when that is over. */
export function reopenJob({ observation, record }: PlanState): JobSource {
  const stuck = observation?.state === 'formed' ? observation.stuckRecovery : undefined;
  const running = record.jobs.find(({ lane, withdrawnAt }) => lane === LANE && !withdrawnAt);
  const input = running ? stuckRecovery.parse(running.input) : stuck;
  const message =
    stuck &&
    `A copy of shard ${stuck.shard} of index "${stuck.index}" does not begin to recover, so its primary on ${stuck.source} may take no writes. A reopen Job checks and repairs that, unless the cluster is paused.`;
  return {
    reasons: message ? [waiting('RecoveryStuck', message)] : [],
    job: input && { lane: LANE, key: digest(input), call: { operation: 'reopen', input } },
  };
}

/** Turns what the observer's standing checks have found into the cluster's conditions. */
import type { Condition } from '../../shared/api/condition.ts';
import { nearingFloodStage } from '../../shared/checks/disks.ts';
import { observerFindingsIn } from '../../shared/checks/list.ts';
import { SOME_WRITES_BLOCKED } from '../../shared/checks/restrictions.ts';
import type { Finding } from '../../shared/contracts/jobs/checks.ts';
import type { Plan } from '../../shared/planning/plan.ts';
import type { ConditionInput } from './conditions.ts';

/** Without a report from an observer, the earlier findings stay, because nothing has shown that they are over. */
export function findingsOf(plan: Pick<Plan, 'observation' | 'summary'> | undefined, earlier: Condition[]): Finding[] {
  if (plan?.summary.phase === 'Hibernated') return [];
  const kept = observerFindingsIn(earlier);
  if (plan?.observation?.state !== 'formed') return kept;
  const { findings, fullDisks } = plan.observation;
  if (findings) return findings;
  // An observer that runs no checks still reports full disks.
  const message = `${nearingFloodStage(fullDisks)} Raise diskSize or add nodes.`;
  const disks: Finding[] = fullDisks.length > 0 ? [{ type: 'DiskPressure', reason: 'DiskPressure', message }] : [];
  return [...kept.filter(({ type }) => type !== 'DiskPressure'), ...disks];
}

export const refusesWrites = ({ type, reason }: Pick<ConditionInput, 'type' | 'reason'>) =>
  type === 'WritesBlocked' && reason !== SOME_WRITES_BLOCKED;

/** Whoever silences `WritesBlocked` for one index must still learn of a cluster that has stopped taking writes. */
export const isShown = (finding: Pick<ConditionInput, 'type' | 'reason'>, silenced: string[]) =>
  !silenced.includes(finding.type) || refusesWrites(finding);

/**
 * Returns `Ready` for a cluster that has these warnings. A block shows there only if nothing else does, and it never
 * makes the cluster `Stalled`, because that would keep the autoscaler from adding the nodes that may end it.
 */
export function withBlock(ready: ConditionInput, warnings: ConditionInput[]): ConditionInput {
  const block = warnings.find(({ type }) => type === 'WritesBlocked');
  if (!block || ready.status !== 'True') return ready;
  const { reason, message } = block;
  return { ...ready, status: refusesWrites(block) ? 'False' : 'True', reason, message };
}

import { omit } from 'es-toolkit';
import { agreeing, listed, stalled, waiting } from '../../reason.ts';
import { NEEDS_FRESH, type PlanState, type StageResult } from '../state.ts';
import { seen, type Step } from '../steps.ts';
import { isVolatile, namesOf } from './nodes.ts';

export const HIBERNATION_WAITS = waiting('Restoring', 'Hibernation waits for the restore that is running.');

/** A restore that has no cluster manager does not count, because hibernation is a step in recovering a lost quorum. */
const isRestoring = ({ observed, observation, record }: PlanState) =>
  record.restoring !== undefined &&
  (observation?.state ?? 'formed') === 'formed' &&
  observed.sets.every(({ sleeping }) => sleeping === undefined);

/** Hibernation is allowed if the spec asks for it and it would lose nothing. */
export function checkHibernation(state: PlanState): StageResult & { allowed: boolean } {
  if (!state.desired.hibernate) return { allowed: false };
  if (isRestoring(state)) return { allowed: false, reasons: [HIBERNATION_WAITS] };
  // The template may already have lost a role that its pods still have.
  const volatile = state.pools.filter(({ set, nodes }) =>
    nodes.some(({ pod }) => [set?.revision, pod?.revision].some((revision) => revision && isVolatile(revision))),
  );
  if (volatile.length === 0) return { allowed: true };
  const names = listed(namesOf(volatile));
  const subject = agreeing(volatile.length, `pool ${names} keeps its`, `pools ${names} keep their`);
  const message = `Cannot hibernate: ${subject} data in emptyDir volumes, which are deleted with their pods.`;
  return { allowed: false, reasons: [stalled('HibernationRefused', message)] };
}

export function hibernate({ observed, record, pools }: PlanState): StageResult {
  const steps = pools.flatMap(({ name, set, nodes }): Step[] =>
    !set || set.deleting || (set.sleeping !== undefined && set.replicas === 0)
      ? []
      : [{ kind: 'scaleSet', pool: name, replicas: 0, sleeping: nodes.length, seen: seen(set) }],
  );
  // The claims must first be marked with every version that their pods show.
  if (steps.length > 0 && !observed.fresh) return NEEDS_FRESH;
  const stopping = waiting('Hibernating', `Waiting for ${listed(namesOf(observed.pods).sort())} to stop.`);
  const changes = { returning: [], applied: omit(record.applied, ['join']) };
  return { record: changes, steps, reasons: observed.pods.length > 0 ? [stopping] : [] };
}

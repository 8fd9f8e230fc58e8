import { ADOPTING, ADOPTION_REFUSED } from '../../shared/api/cluster/adoption.ts';
import type { Phase } from '../../shared/api/cluster/status.ts';
import type { Condition } from '../../shared/api/condition.ts';
import { type Reason, shortened } from '../../shared/reason.ts';
import { QUOTES_ERROR } from '../../shared/reconcile/errors.ts';

export type ConditionInput = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

const MESSAGE_LIMIT = 2000;

export const conditionInput = (type: string, holds: boolean, { reason, message }: Reason): ConditionInput => ({
  type,
  status: holds ? 'True' : 'False',
  reason,
  message: shortened(message, MESSAGE_LIMIT),
});

export const isTrue = (conditions: { type: string; status: string }[] | undefined, type: string) =>
  conditions?.some((condition) => condition.type === type && condition.status === 'True') ?? false;

const AT_REST: Partial<Record<Phase, Reason>> = {
  Hibernated: { reason: 'Hibernated', message: 'No node runs; the volumes are kept. Unset spec.hibernate to wake it.' },
  Paused: { reason: 'Paused', message: 'The operator only observes. Unset spec.paused to go on.' },
};

/** Ready, Reconciling and Stalled as kstatus reads them: at most one of them is true. */
export function standardConditions(reasons: Reason[], phase: Phase | undefined, ready: Reason): ConditionInput[] {
  const stalls = reasons.filter(({ stalled }) => stalled);
  const [stall] = stalls;
  // The first is the likeliest cause; the next shows what it holds up.
  const next = stalls.find(({ message }) => !stall?.message.includes(message));
  const main = stall && next ? { ...stall, message: `${stall.message} ${next.message}` } : (stall ?? reasons[0]);
  // An adoption that is held pauses the cluster, and says itself what lets it go on.
  const ofAdoption = main?.reason === ADOPTING || main?.reason === ADOPTION_REFUSED ? main : undefined;
  const resting = phase && AT_REST[phase] && (ofAdoption ?? AT_REST[phase]);
  const state = main ?? (phase === 'Hibernated' ? resting : undefined) ?? ready;
  return [
    conditionInput('Ready', state === ready, state),
    conditionInput('Reconciling', !!main && !stall && !resting, resting ?? state),
    conditionInput('Stalled', !!stall, stall ? state : { reason: 'NoObstacle', message: '' }),
  ];
}

export const warningConditions = (warnings: Record<string, string | undefined>) =>
  Object.entries(warnings).flatMap(([type, message]) =>
    message ? conditionInput(type, true, { reason: type, message }) : [],
  );

export const quotesError = ({ type, reason }: Pick<ConditionInput, 'type' | 'reason'>) =>
  QUOTES_ERROR.includes(reason) || type === 'CaNotPublished';

const withoutIds = (message: string) => message.replace(/[0-9a-f-]{8,}|\d{4,}/g, '');

/** An error may quote a port or a request's id, and each new message would cause a write and another reconcile. */
export const withSteadyMessages = (conditions: ConditionInput[], earlier: ConditionInput[] = []) =>
  conditions.map((condition) => {
    if (!quotesError(condition)) return condition;
    const was = earlier.find(({ type, reason }) => type === condition.type && reason === condition.reason);
    return was && withoutIds(was.message) === withoutIds(condition.message)
      ? { ...condition, message: was.message }
      : condition;
  });

/** The present, as Kubernetes writes times. */
export const timestamp = () => new Date().toISOString().replace(/\.\d+Z$/, 'Z');

/** Waits for the operator, which does the work of an adoption and of its undoing. */
import { ADOPTION_REFUSED, type AdoptionStage } from '../../../shared/api/cluster/adoption.ts';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { statusOf } from '../../cluster/status.ts';
import { isTrue } from '../../status/conditions.ts';
import { type WaitOptions, waitWithProgress } from '../progress.ts';
import type { ClusterResource, Session } from '../session.ts';

interface Ending {
  stage?: AdoptionStage;
  /** Why it goes no further. */
  obstacle?: string;
}

const GOALS: Record<'adopt' | 'hold' | 'undo', AdoptionStage[]> = {
  adopt: ['Complete'],
  hold: ['Owned', 'Moving', 'Complete'],
  undo: ['Undone'],
};

/** Other stalls, such as a Job that is retried, pass by themselves. */
const FINAL = [ADOPTION_REFUSED, 'NameTaken', 'InvalidSpec', 'SecretInvalid', 'RolledBack'];

export function follow(
  { kubernetes }: Session,
  { metadata }: ClusterResource,
  goal: keyof typeof GOALS,
  options: WaitOptions,
) {
  return waitWithProgress<Ending>(options, async () => {
    const now = await kubernetes.get(clusters, metadata);
    if (now?.metadata.uid !== metadata.uid) return { line: '', end: { obstacle: 'The resource has been deleted.' } };
    const { observedGeneration = 0, adoption: stage = 'Checking', conditions } = statusOf(now);
    if (observedGeneration < (metadata.generation ?? 0)) return { line: 'Waiting for the operator.' };
    const { reason = '', message = '' } = conditions?.find(({ type }) => type === 'Ready') ?? {};
    const line = `${stage}: ${message}`;
    if (GOALS[goal].includes(stage) && (goal !== 'adopt' || isTrue(conditions, 'Ready')))
      return { line, end: { stage } };
    const isOver =
      goal === 'undo'
        ? reason === ADOPTION_REFUSED || stage === 'Complete'
        : FINAL.includes(reason) || stage === 'Undone';
    return { line, end: isOver ? { stage, obstacle: message } : undefined };
  });
}

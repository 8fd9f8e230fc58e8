/**
 * Finds an old operator that is running, wherever it is. The first thing that it does in any reconcile is to add its
 * finalizer to the cluster resource, so that is removed, and a running operator puts it back.
 */
import { ADOPTING, ADOPTION_REFUSED } from '../../shared/api/cluster/adoption.ts';
import { hasStatus, type Kubernetes } from '../../shared/kubernetes/api.ts';
import { type Reason, stalled, waiting } from '../../shared/reason.ts';
import type { OpenRecord } from './record.ts';
import type { Source } from './source.ts';
import { hasTheirFinalizer, removeTheirFinalizers } from './their-kinds.ts';

export const ANSWER_MS = 10_000;
const REPEAT_MS = 30_000;

const RUNNING = stalled(
  ADOPTION_REFUSED,
  'The old operator still reconciles this cluster: it has put its finalizer back. Stop it, or take this namespace out of its --watch-namespace.',
);

/** Gives the reason to wait, or nothing once the old operator has been silent for long enough. */
export async function probeOldOperator(
  kubernetes: Kubernetes,
  source: Source,
  opened: OpenRecord,
  now: number,
): Promise<Reason | undefined> {
  // A running operator would have let a deleted resource go, and only the finalizer keeps what that resource owns.
  const resources = source.resources.filter(({ object }) => !object.metadata.deletionTimestamp);
  if (resources.length === 0) return undefined;
  const { record } = opened;
  const { probedAt } = record ?? {};
  const isBack = resources.some(hasTheirFinalizer);
  const answered = record?.answered || (probedAt !== undefined && isBack);
  const silence = answered ? RUNNING : waiting(ADOPTING, 'Checking that the old operator has stopped.');
  if (probedAt !== undefined && !isBack) return now - probedAt < ANSWER_MS ? silence : undefined;
  if (probedAt !== undefined && now - probedAt < REPEAT_MS) return RUNNING;
  try {
    for (const found of resources) await removeTheirFinalizers(kubernetes, found);
  } catch (error) {
    if (!hasStatus(error, 500) || !error.message.includes('webhook')) throw error;
    const advice = "Delete the old operator's ValidatingWebhookConfiguration";
    return stalled(ADOPTION_REFUSED, `The old resource cannot be edited. ${advice}: ${error.message}`);
  }
  await opened.save({ stage: 'Checking', probedAt: now, answered });
  return silence;
}

import { attemptAsync, sortBy } from 'es-toolkit';
import * as z from 'zod';
import { isFinished, type OneOffDefinition, type OneOffSpec, type OneOffStatus } from '../../../shared/api/one-off.ts';
import { hasStatus, ignoreStatus, type Ref } from '../../../shared/kubernetes/api.ts';
import { messageOf } from '../../../shared/logging.ts';
import { stalled } from '../../../shared/reason.ts';
import type { Context } from '../../runtime/context.ts';
import { updateStatus } from '../../status/update-status.ts';
import type { WhyNoJobs } from '../sub-reconciler.ts';
import { expire } from './expiry.ts';
import { annotateOrigin, COPY_ADVICE, isCopy, type StoredRequest } from './origin.ts';
import { failed, type State, writeState } from './report.ts';

/** A request may be applied together with its cluster. One with a mistyped name must not wait for ever. */
const CLUSTER_GRACE_MS = 60_000;

const COPIED = failed('Copied', `Nothing was done: ${COPY_ADVICE}`);

const notAnnotated = (refusal: unknown): State => ({
  phase: 'Pending',
  ...stalled(
    'KubernetesRefused',
    `The operator cannot annotate this request, which it must do before it runs it: ${messageOf(refusal)}`,
  ),
});

export interface OneOff<Spec, Status> {
  metadata: StoredRequest['metadata'];
  spec: Spec;
  /** Kept up to date by `report`. */
  status: Status;
  /** Stores the state, with `details` over the kind's own fields, and emits Events. */
  report(state: State, details?: Partial<Status>): Promise<void>;
}

/**
 * A cluster's requests of one kind that are neither finished nor deleted, oldest first. On the way it removes those
 * whose time to live is up, and fails those that are copies or cannot be parsed.
 */
export async function openRequests<Spec extends OneOffSpec, Status extends OneOffStatus>(
  context: Context,
  definition: OneOffDefinition<Spec, Status>,
  cluster: Required<Ref>,
): Promise<OneOff<Spec, Status>[]> {
  const { cache } = context;
  const { kind } = definition;
  if (!cache.has(kind)) return [];

  const open = async (cached: StoredRequest) => {
    const [refusal, annotated] = await attemptAsync(() => annotateOrigin(context, kind, cached));
    if (hasStatus(refusal, 404)) return [];
    const resource = annotated ?? cached;
    const { metadata } = resource;
    const status = definition.status.parse(resource.status ?? {});
    if (isFinished(status)) {
      // An edit of the time to live makes a new generation, and GitOps tools wait until the status speaks of that.
      const isCurrent = status.observedGeneration === metadata.generation;
      const update = { conditions: status.conditions ?? [] };
      await expire(context, kind, isCurrent ? resource : await updateStatus(context, kind, resource, update));
      return [];
    }
    const refuse = (state: State) => writeState(context, definition, resource, state).then(() => []);
    // Velero may write the original's status over ours. If that is unfinished, the copy comes here again.
    if (isCopy(resource)) return refuse(COPIED);
    if (refusal && !status.startTime) return refuse(notAnnotated(refusal));
    const { data: spec, error } = definition.spec.safeParse(resource.spec);
    if (error) return refuse(failed('InvalidSpec', z.prettifyError(error)));
    let stored = resource;
    const request: OneOff<Spec, Status> = {
      metadata,
      spec,
      status,
      async report(state, details) {
        stored = (await writeState(context, definition, stored, state, details).catch(ignoreStatus(404))) ?? stored;
        request.status = definition.status.parse(stored.status ?? {});
      },
    };
    return [request];
  };

  const present = cache.ofCluster(kind, cluster).filter(({ metadata }) => !metadata.deletionTimestamp);
  const ordered = sortBy(present, [({ metadata }) => metadata.creationTimestamp, ({ metadata }) => metadata.name]);
  return (await Promise.all(ordered.map(open))).flat();
}

/** For `SubReconciler.withoutCluster`. Without a cluster, a request fails if it had begun, or else after a minute. */
export async function reportWithoutCluster<Spec extends OneOffSpec, Status extends OneOffStatus>(
  context: Context,
  definition: OneOffDefinition<Spec, Status>,
  cluster: Required<Ref>,
  { gone, ...why }: WhyNoJobs,
) {
  for (const request of await openRequests(context, definition, cluster)) {
    const overdue = Date.parse(request.metadata.creationTimestamp) + CLUSTER_GRACE_MS <= Date.now();
    await request.report({ ...why, phase: gone && (overdue || request.status.startTime) ? 'Failed' : 'Pending' });
  }
}

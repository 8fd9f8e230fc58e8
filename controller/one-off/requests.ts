import { sortBy } from 'es-toolkit';
import * as z from 'zod';
import { hasStatus, type Ref, type Stored } from '../../shared/kubernetes/api.ts';
import {
  isFinished,
  type OneOffDefinition,
  type OneOffResource,
  type OneOffSpec,
  type OneOffStatus,
} from '../../shared/one-off.ts';
import type { Reason } from '../../shared/reason.ts';
import type { Context } from '../manager/context.ts';
import { failed, writeState, type State } from './report.ts';

/** A request may be applied together with its cluster. One with a mistyped name must not lie in wait for ever. */
const CLUSTER_GRACE_MS = 60_000;

export interface OneOff<Spec, Status> {
  metadata: Stored<OneOffResource>['metadata'];
  spec: Spec;
  /** Kept up to date by `report`. */
  status: Status;
  /** Stores the state, with `details` over the kind's own fields, and tells of it in Events. */
  report(state: State, details?: Partial<Status>): Promise<void>;
}

/**
 * A cluster's requests of one kind that are neither finished nor deleted, oldest first. On the way it removes those
 * whose time to live is up, and fails those that cannot be parsed.
 */
export async function openRequests<Spec extends OneOffSpec, Status extends OneOffStatus>(
  context: Context,
  definition: OneOffDefinition<Spec, Status>,
  cluster: Required<Ref>,
): Promise<OneOff<Spec, Status>[]> {
  const { cache, kubernetes } = context;
  const { kind } = definition;
  if (!cache.has(kind)) return [];

  const open = async (resource: Stored<OneOffResource>) => {
    const { metadata } = resource;
    const status = definition.status.parse(resource.status ?? {});
    if (isFinished(status)) {
      const { ttlSecondsAfterFinished } = resource.spec as OneOffSpec;
      if (Date.parse(status.completionTime ?? '') + ttlSecondsAfterFinished * 1000 <= Date.now())
        await kubernetes.delete(kind, metadata, { uid: metadata.uid });
      return [];
    }
    const { data: spec, error } = definition.spec.safeParse(resource.spec);
    if (error) {
      await writeState(context, definition, resource, failed('InvalidSpec', z.prettifyError(error)));
      return [];
    }
    let stored = resource;
    const request: OneOff<Spec, Status> = {
      metadata,
      spec,
      status,
      async report(state, details) {
        stored = await writeState(context, definition, stored, state, details).catch((refusal: unknown) => {
          if (hasStatus(refusal, 404)) return stored;
          throw refusal;
        });
        request.status = definition.status.parse(stored.status ?? {});
      },
    };
    return [request];
  };

  const present = cache.ofCluster(kind, cluster).filter(({ metadata }) => !metadata.deletionTimestamp);
  const ordered = sortBy(present, [({ metadata }) => metadata.creationTimestamp, ({ metadata }) => metadata.name]);
  return (await Promise.all(ordered.map(open))).flat();
}

/** For `Attachment.unattended`. Without a cluster, a request fails if it had begun, or else after a minute. */
export async function leaveRequests<Spec extends OneOffSpec, Status extends OneOffStatus>(
  context: Context,
  definition: OneOffDefinition<Spec, Status>,
  cluster: Required<Ref>,
  { gone, ...why }: Reason & { gone?: boolean },
) {
  for (const request of await openRequests(context, definition, cluster)) {
    const overdue = Date.parse(request.metadata.creationTimestamp) + CLUSTER_GRACE_MS <= Date.now();
    await request.report({ ...why, phase: gone && (overdue || request.status.startTime) ? 'Failed' : 'Pending' });
  }
}

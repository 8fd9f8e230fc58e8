import { compact, pick, sortBy, without } from 'es-toolkit';
import { ignoreStatus, type Resource } from '../../../shared/kubernetes/api.ts';
import { OBJECT_FINALIZER } from '../../../shared/names.ts';
import { listed } from '../../../shared/reason.ts';
import type { Context } from '../../runtime/context.ts';
import { standardConditions, warningConditions, withSteadyMessages } from '../../status/conditions.ts';
import { changedStatus, type EventInput, type StatusUpdate, updateStatus } from '../../status/update-status.ts';
import type { ObjectState } from './state.ts';

/** The rest wait for the next reconcile, which each write brings about, so the cluster's own work waits for few. */
const WRITES_IN_A_RECONCILE = 32;

const WRONG_HOST = 'HostNotInCertificate';

const NO_PASSWORDS = 'PasswordLoginOff';
const PASSWORD_REFUSED =
  "OpenSearch refuses the password in the connection Secret, because the cluster's spec.security.login.passwordLogin is false.";

const SYNCED = { reason: 'Synced', message: 'The object in OpenSearch is as declared.' };

export const hasFinalizer = ({ metadata }: Resource) => metadata?.finalizers?.includes(OBJECT_FINALIZER) ?? false;

function setFinalizer({ kubernetes }: Context, { kind, resource: { metadata }, held }: ObjectState) {
  const finalizers = [...without(metadata.finalizers ?? [], OBJECT_FINALIZER), ...(held ? [OBJECT_FINALIZER] : [])];
  return kubernetes.patch(kind.kind, metadata, { metadata: { resourceVersion: metadata.resourceVersion, finalizers } });
}

function updateOf({ resource, rendering, reason, sync, connection }: ObjectState): StatusUpdate {
  const ignored = listed(rendering?.ignored ?? []);
  const conditions = [
    ...standardConditions(compact([reason]), undefined, SYNCED),
    ...warningConditions({
      IgnoredFields: ignored && `These fields have no effect: ${ignored}.`,
      [WRONG_HOST]: connection?.warning,
      [NO_PASSWORDS]: connection?.passwordsOff ? PASSWORD_REFUSED : undefined,
    }),
  ];
  const now = pick(reason ?? SYNCED, ['reason', 'message']);
  const isNew = !resource.status?.conditions?.some((was) => was.type === 'Ready' && was.reason === now.reason);
  const isWarning = reason?.stalled ?? reason?.reason === 'Drifted';
  const event: EventInput = { type: isWarning ? 'Warning' : 'Normal', ...now };
  const fields = { sync, ...(connection && { binding: connection.binding }) };
  return {
    fields,
    conditions: withSteadyMessages(conditions, resource.status?.conditions),
    events: isNew && (!reason || isWarning) ? [event] : [],
  };
}

/** Brings finalizers and statuses in line: first what a Job waits for, then what a Job has found. */
export async function report(context: Context, states: ObjectState[]) {
  const writes = states.flatMap((state) => {
    const { resource, held, due } = state;
    if (held !== hasFinalizer(resource)) return { rank: 0, write: () => setFinalizer(context, state) };
    if (resource.metadata.deletionTimestamp && !held) return [];
    const update = updateOf(state);
    if (!changedStatus(resource, update)) return [];
    return { rank: due ? 2 : 1, write: () => updateStatus(context, state.kind.kind, resource, update) };
  });
  const first = sortBy(writes, ['rank']).slice(0, WRITES_IN_A_RECONCILE);
  // If another change came first, that change brings another reconcile.
  await Promise.all(first.map(({ write }) => write().catch(ignoreStatus(404, 409))));
}

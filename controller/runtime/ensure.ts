import { isEqual, isPlainObject, mapValues, omit } from 'es-toolkit';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { digest } from '../../shared/digest.ts';
import { ignoreStatus } from '../../shared/kubernetes/api.ts';
import type { Kind, Kubernetes, Manifest, Resource, Stored } from '../../shared/kubernetes/api.ts';
import { annotations, labels, OPERATOR } from '../../shared/names.ts';
import { stalled } from '../../shared/reason.ts';
import { ReasonError } from '../../shared/reconcile/errors.ts';
import type { Context } from './context.ts';
import type { Informers } from './informers.ts';
import { isOwnedBy } from './metadata.ts';

export class NameTakenError extends ReasonError {
  constructor({ kind }: Kind<Resource>, { metadata }: Manifest<Resource>) {
    const fault = `${kind} "${metadata.name}" already exists and does not belong to cluster "${metadata.labels?.[labels.cluster]}".`;
    super(stalled('NameTaken', `${fault} Remove it, or choose another name.`));
  }
}

/** No stored object has this version, so an apply that carries it can create but never change. */
export const ONLY_IF_ABSENT = '1';

/** These maps are compared whole, because a key that somebody adds changes what they select. */
const WHOLE_MAPS = new Set(['selector', 'matchLabels', 'nodeSelector']);

const isOmittedWhenStored = (value: unknown) => value === null || value === '' || isEqual(value, []);

/** The fields of `live` that `wanted` also has. This leaves out defaults and other managers' fields. */
function project(live: unknown, wanted: unknown): unknown {
  if (live === undefined && isOmittedWhenStored(wanted)) return wanted;
  if (Array.isArray(live) && Array.isArray(wanted)) return live.map((item, index) => project(item, wanted[index]));
  if (!isPlainObject(live) || !isPlainObject(wanted)) return live;
  return mapValues(wanted, (value, key): unknown =>
    WHOLE_MAPS.has(String(key)) && live[key] ? live[key] : project(live[key], value),
  );
}

export const isOurs = ({ metadata: live }: Stored<Resource>, { metadata: wanted }: Manifest<Resource>) =>
  (live.labels?.[labels.managedBy] === OPERATOR && live.labels[labels.cluster] === wanted.labels?.[labels.cluster]) ||
  live.ownerReferences?.some(({ uid }) => wanted.ownerReferences?.some((owner) => owner.uid === uid));

/** The object as JSON, as it is sent but without preconditions. */
const contentOf = (object: Manifest<Resource>): unknown =>
  JSON.parse(JSON.stringify({ ...object, metadata: omit(object.metadata, ['uid', 'resourceVersion']) }));

/**
 * Two annotations let the comparison survive a restart. `applied` is a digest of what the operator sent, and so reveals
 * a field that it no longer wants. `accepted` is a digest of what was stored, needed only where the API server or
 * a webhook changes a value (`0.5` becomes `500m`). It tells such a change apart from drift.
 */
export function createEnsure(kubernetes: Kubernetes, informers: Pick<Informers, 'peek'>): Context['ensure'] {
  return async (kind, object) => {
    const live = informers.peek(kind, object.metadata) ?? (await kubernetes.get(kind, object.metadata));
    if (live && !isOurs(live, object)) throw new NameTakenError(kind, object);

    const wanted = contentOf(object);
    const applied = digest(wanted);
    const outcomeOf = (stored: Stored<Resource>) => digest([applied, project(stored, wanted)]);
    const isSettled = (stored: Stored<Resource>) =>
      stored.metadata.annotations?.[annotations.applied] === applied &&
      (isEqual(project(stored, wanted), wanted) ||
        stored.metadata.annotations[annotations.accepted] === outcomeOf(stored));
    if (live && isSettled(live)) return live;

    const stored = await kubernetes.apply(kind, {
      ...object,
      metadata: {
        ...object.metadata,
        // Either precondition fails if somebody else's object has taken the name since the check above.
        uid: object.metadata.uid ?? live?.metadata.uid,
        resourceVersion: object.metadata.resourceVersion ?? (live ? undefined : ONLY_IF_ABSENT),
        annotations: { ...object.metadata.annotations, [annotations.applied]: applied },
      },
    });
    if (isSettled(stored)) return stored;
    return kubernetes.patch(kind, stored.metadata, {
      metadata: { uid: stored.metadata.uid, annotations: { [annotations.accepted]: outcomeOf(stored) } },
    });
  };
}

export async function createIfAbsent<T extends Resource>(context: Context, kind: Kind<T>, object: Manifest<T>) {
  if (!context.cache.get(kind, object.metadata)) await context.kubernetes.create(kind, object).catch(ignoreStatus(409));
}

/** Makes these the cluster's only objects of their kind, apart from those of Dashboards and of `spec.expose`. */
export async function keepExactly<T extends Resource>(
  context: Context,
  cluster: Cluster,
  kind: Kind<T>,
  wanted: Manifest<T>[],
) {
  const kept = await Promise.all(wanted.map((object) => context.ensure(kind, object)));
  const names = wanted.map(({ metadata }) => metadata.name);
  const unwanted = context.cache
    .ofCluster(kind, cluster)
    .filter((object) => isOwnedBy(object, cluster) && !object.metadata.labels?.[labels.dashboards])
    .filter(({ metadata }) => !metadata.labels?.[labels.exposes])
    .filter(({ metadata }) => !metadata.deletionTimestamp && !names.includes(metadata.name));
  await Promise.all(unwanted.map(({ metadata }) => context.kubernetes.delete(kind, metadata, { uid: metadata.uid })));
  return kept;
}

/** Writes and deletes the objects of a target. */
import { isEqual } from 'es-toolkit';
import type { Target } from '../../../shared/api/cluster/expose-spec.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { hasStatus, ignoreStatus } from '../../../shared/kubernetes/api.ts';
import type { Kind, Manifest, Resource, Stored } from '../../../shared/kubernetes/api.ts';
import { type Service, services } from '../../../shared/kubernetes/kinds.ts';
import { annotations, labels, OPERATOR } from '../../../shared/names.ts';
import type { Context } from '../../runtime/context.ts';
import { NameTakenError } from '../../runtime/ensure.ts';
import { PROXY_KINDS } from './kinds.ts';
import { nameOf } from './objects.ts';

/** The cluster's labels are not enough: `kubectl expose` copies them, along with the transport port. */
export const isExposing = ({ metadata: { labels: given = {} } }: Stored<Resource>, cluster: string, target?: string) =>
  given[labels.managedBy] === OPERATOR && given[labels.cluster] === cluster && given[labels.exposes] === target;

/** Gives `null` for a kind that the API server does not serve. Only a list tells that from a missing object. */
export async function readUncached(
  kubernetes: Context['kubernetes'],
  kind: Kind<Resource>,
  ref: Manifest<Resource>['metadata'],
) {
  const found = await kubernetes
    .list(kind, ref.namespace, { fieldSelector: `metadata.name=${ref.name}` })
    .catch(ignoreStatus(404));
  return found ? found[0] : null;
}

const read = ({ cache, kubernetes }: Context, kind: Kind<Resource>, ref: Manifest<Resource>['metadata']) =>
  PROXY_KINDS.includes(kind) ? readUncached(kubernetes, kind, ref) : Promise.resolve(cache.get(kind, ref));

/** Gives `undefined` if the kind's CRD is missing. */
export async function keep<T extends Resource>(context: Context, kind: Kind<T>, object: Manifest<T>) {
  const live = await read(context, kind, object.metadata);
  if (live === null) return undefined;
  const { [labels.cluster]: cluster = '', [labels.exposes]: target } = object.metadata.labels ?? {};
  if (live && !isExposing(live, cluster, target)) throw new NameTakenError(kind, object);
  return context.ensure(kind, object);
}

export async function remove(context: Context, kind: Kind<Resource>, cluster: Cluster, target: Target) {
  const live = await read(context, kind, { name: nameOf(cluster, target, kind), namespace: cluster.namespace });
  if (!live || live.metadata.deletionTimestamp || !isExposing(live, cluster.name, target)) return;
  await context.kubernetes.delete(kind, live.metadata, { uid: live.metadata.uid });
}

/** The unwatched kinds of which the Service's target may have an object. */
export function recordedKinds({ metadata }: Stored<Service>) {
  const plurals = metadata.annotations?.[annotations.proxyKinds]?.split(',') ?? [];
  return PROXY_KINDS.filter(({ plural }) => plurals.includes(plural));
}

/** A patch of its own, because the rest of the Service may be refused. */
export async function recordKinds({ kubernetes }: Context, service: Stored<Service>, kinds: Kind<Resource>[]) {
  const ordered = PROXY_KINDS.filter((kind) => kinds.includes(kind));
  if (isEqual(ordered, recordedKinds(service))) return service;
  const { uid, resourceVersion } = service.metadata;
  const value = ordered.map(({ plural }) => plural).join(',') || null;
  const metadata = { uid, resourceVersion, annotations: { [annotations.proxyKinds]: value } };
  return kubernetes.patch(services, service.metadata, { metadata });
}

export const lacksRight = (error: unknown) => hasStatus(error, 403) && /cannot \w+ resource/.test(error.message);

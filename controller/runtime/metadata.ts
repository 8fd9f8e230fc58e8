import { omitBy, sortBy } from 'es-toolkit';
import { type Cluster, ownerReference } from '../../shared/api/cluster/resource.ts';
import type { Kind, Ref, Resource, Stored } from '../../shared/kubernetes/api.ts';
import { clusterLabels, GROUP, labels } from '../../shared/names.ts';
import type { Context } from './context.ts';

export const poolSelector = (cluster: Cluster, pool: string) => ({
  [labels.cluster]: cluster.name,
  [labels.pool]: pool,
});

/** Our labels decide which Services and budgets select a pod, so a user can neither replace nor add one. */
export const withoutOurs = (entries: Record<string, string> = {}) =>
  omitBy(entries, (_value, key) => key.startsWith(`${GROUP}/`) || key === labels.managedBy) as Record<string, string>;

export type Owner = Pick<Cluster, 'name' | 'namespace' | 'uid'>;

export const ownedMetadata = (cluster: Owner, name: string, extraLabels: Record<string, string> = {}) => ({
  name,
  namespace: cluster.namespace,
  labels: { ...clusterLabels(cluster.name), ...extraLabels },
  ownerReferences: [ownerReference(cluster)],
});

/** Labels alone do not make an object ours: `kubectl expose` copies them. */
export const isOwnedBy = ({ metadata }: Resource, cluster: Pick<Cluster, 'uid'>) =>
  metadata?.ownerReferences?.some(({ uid }) => uid === cluster.uid) ?? false;

/** The objects of a cluster's pools, from the cache. */
export const ofPools = <T extends Resource>({ cache }: Context, kind: Kind<T>, cluster: Required<Ref>) =>
  cache.ofCluster(kind, cluster).filter(poolOf);

/** The object of this name in the cluster's namespace, from the cache. */
export const cachedIn = <T extends Resource>({ cache }: Context, kind: Kind<T>, cluster: Required<Ref>, name: string) =>
  cache.get(kind, { name, namespace: cluster.namespace });

export const inWriteOrder = <T extends Stored<Resource>>(objects: T[]) =>
  sortBy(objects, [({ metadata }) => Number(metadata.resourceVersion)]);

export const isNumbered = (stem: string, { metadata }: Stored<Resource>) =>
  metadata.name.startsWith(`${stem}-`) && /^\d+$/.test(metadata.name.slice(stem.length + 1));

export const poolOf = ({ metadata }: Resource) => metadata?.labels?.[labels.pool];

/** It belonged to an earlier resource of the same name, so the garbage collector is coming for it. */
export const hasDeletedOwner = ({ metadata }: Stored<Resource>, { uid }: Pick<Cluster, 'uid'>) =>
  metadata.ownerReferences?.some((owner) => owner.kind === 'OpenSearchCluster' && owner.uid !== uid) ?? false;

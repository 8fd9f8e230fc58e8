import { omitBy } from 'es-toolkit';
import { type Cluster, ownerReference } from '../../../shared/cluster/resource.ts';
import type { Resource } from '../../../shared/kubernetes/api.ts';
import { clusterLabels, GROUP, labels } from '../../../shared/names.ts';

export const poolSelector = (cluster: Cluster, pool: string) => ({
  [labels.cluster]: cluster.name,
  [labels.pool]: pool,
});

/** Our labels decide which Services and budgets select a pod, so a user can neither replace nor add one. */
export const withoutOurs = (entries: Record<string, string> = {}) =>
  omitBy(entries, (_value, key) => key.startsWith(`${GROUP}/`) || key === labels.managedBy) as Record<string, string>;

export const ownedMetadata = (cluster: Cluster, name: string, extraLabels: Record<string, string> = {}) => ({
  name,
  namespace: cluster.namespace,
  labels: { ...clusterLabels(cluster.name), ...extraLabels },
  ownerReferences: [ownerReference(cluster)],
});

/** Labels alone do not make an object ours: `kubectl expose` copies them. */
export const isOwnedBy = ({ metadata }: Resource, cluster: Pick<Cluster, 'uid'>) =>
  metadata?.ownerReferences?.some(({ uid }) => uid === cluster.uid) ?? false;

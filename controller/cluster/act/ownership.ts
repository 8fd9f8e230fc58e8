import { ownerReference, volumeOwners, type Cluster } from '../../../shared/cluster/resource.ts';
import type { Kind, Resource, Stored } from '../../../shared/kubernetes/api.ts';
import { claims, configMaps, statefulSets, type OwnerReference } from '../../../shared/kubernetes/kinds.ts';
import { bootstrapName, claimName, clusterLabels, labels, statefulSetName } from '../../../shared/names.ts';
import type { Context } from '../../manager/context.ts';
import { NotOurs } from '../../manager/ensure.ts';
import { isDoomed, poolOf } from '../observe/objects.ts';
import { ofPools } from '../observe/observe.ts';

const belongsTo = ({ metadata }: Resource, cluster: Cluster) => metadata?.labels?.[labels.cluster] === cluster.name;

/**
 * A StatefulSet takes claims by name, whoever made them. So before a pool is created, claims of its names get our
 * labels, and the planner sees them and forms no new cluster over them.
 */
export async function claimNames(context: Context, cluster: Cluster) {
  const { kubernetes } = context;
  const { name, namespace, spec } = cluster;
  const existing = ofPools(context, statefulSets, cluster).map(poolOf);
  const missing = spec.nodePools.map(({ component }) => component).filter((pool) => !existing.includes(pool));
  if (missing.length === 0) return;

  const all = await kubernetes.list(claims, namespace);
  for (const pool of missing) {
    const ours = { ...clusterLabels(name), [labels.pool]: pool };
    const notOurs = (kind: Kind<Resource>, { metadata }: Stored<Resource>) =>
      new NotOurs(kind, { metadata: { ...metadata, labels: ours } });
    const set = await kubernetes.get(statefulSets, { name: statefulSetName(name, pool), namespace });
    if (set && !belongsTo(set, cluster)) throw notOurs(statefulSets, set);

    const pattern = new RegExp(`^${claimName(statefulSetName(name, pool))}-\\d+$`);
    for (const claim of all.filter((found) => pattern.test(found.metadata.name) && !belongsTo(found, cluster))) {
      if (claim.metadata.labels?.[labels.cluster]) throw notOurs(claims, claim);
      await kubernetes.patch(claims, claim.metadata, {
        metadata: { resourceVersion: claim.metadata.resourceVersion, labels: ours },
      });
    }
  }
}

/** Follows `deletionPolicy` with owner references, so that deletion needs no finalizer and no running operator. */
export function ownershipChores(context: Context, cluster: Cluster) {
  const own = <T extends Resource>(kind: Kind<T>, objects: Stored<T>[], wanted: OwnerReference[]) =>
    objects.flatMap((object) => {
      const { ownerReferences = [], resourceVersion, deletionTimestamp } = object.metadata;
      const others = ownerReferences.filter(({ uid }) => uid !== cluster.uid);
      if (deletionTimestamp ?? (isDoomed(object, cluster) || ownerReferences.length - others.length === wanted.length))
        return [];
      const patch = { metadata: { resourceVersion, ownerReferences: [...others, ...wanted] } };
      return () => context.kubernetes.patch(kind, object.metadata, patch);
    });
  const bootstrap = context.cache.get(configMaps, { name: bootstrapName(cluster.name), namespace: cluster.namespace });
  return [
    ...own(claims, ofPools(context, claims, cluster), volumeOwners(cluster)),
    ...own(configMaps, bootstrap ? [bootstrap] : [], volumeOwners(cluster)),
    ...own(statefulSets, ofPools(context, statefulSets, cluster), [ownerReference(cluster)]),
  ];
}

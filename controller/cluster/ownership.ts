import * as z from 'zod';
import { ownerReference, volumeOwners } from '../../shared/api/cluster/resource.ts';
import type { Cluster, OpenSearchCluster } from '../../shared/api/cluster/resource.ts';
import type { Kind, Resource, Stored } from '../../shared/kubernetes/api.ts';
import { claims, configMaps, type OwnerReference, secrets, statefulSets } from '../../shared/kubernetes/kinds.ts';
import * as names from '../../shared/names.ts';
import { stalled } from '../../shared/reason.ts';
import { readRecord } from '../adoption/record.ts';
import type { Context } from '../runtime/context.ts';
import { cachedIn, hasDeletedOwner, isNumbered, ofPools, poolOf } from '../runtime/metadata.ts';
import { claimStem, dataVolumeOf } from '../workloads/render/volumes.ts';
import { missingPools } from './free-names.ts';

/**
 * A StatefulSet takes claims by name, whoever made them. So before a pool is created, claims of its names get our
 * labels, and the planner sees them and forms no new cluster over them.
 */
export async function labelExistingClaims(context: Context, cluster: Cluster) {
  const missing = missingPools(context, cluster);
  if (missing.length === 0) return;
  const all = await context.kubernetes.list(claims, cluster.namespace);
  const unclaimed = all.filter(({ metadata }) => !metadata.labels?.[names.labels.cluster]);
  for (const pool of missing) {
    const stem = claimStem(cluster, pool);
    const ours = { ...names.clusterLabels(cluster.name), [names.labels.pool]: pool };
    for (const { metadata } of unclaimed.filter((claim) => isNumbered(stem, claim))) {
      const { resourceVersion } = metadata;
      await context.kubernetes.patch(claims, metadata, { metadata: { resourceVersion, labels: ours } });
    }
  }
}

/** The API server refuses an edit of `pvc.name`, but not a new resource that comes to kept claims without it. */
export function misnamedClaims(context: Context, cluster: Cluster) {
  const missing = missingPools(context, cluster);
  return cluster.spec.nodePools.flatMap((pool) => {
    const { component, persistence } = pool;
    if (!missing.includes(component) || persistence?.emptyDir || persistence?.hostPath) return [];
    const held = ofPools(context, claims, cluster).filter((claim) => poolOf(claim) === component);
    const [other] = held;
    if (!other || held.some((claim) => isNumbered(claimStem(cluster, component), claim))) return [];
    const { name } = other.metadata;
    const set = names.statefulSetName(cluster.name, component);
    const template = name.slice(0, name.lastIndexOf(`-${set}-`));
    if (!isNumbered(`${template}-${set}`, other)) return [];
    const message = `Claim "${name}" is pool ${component}'s, but persistence.pvc.name is "${dataVolumeOf(pool)}", so its node would start on an empty one. Delete this resource under deletionPolicy Retain, and apply it with the name "${template}".`;
    return stalled('NameTaken', message);
  });
}

const deleting = z.object({ deletionPolicy: z.literal('Delete') });

/** Read from the raw spec, because it holds whatever else is wrong there. */
export const retains = ({ spec }: OpenSearchCluster) => !deleting.safeParse(spec).success;

/** Gives the writes that leave `wanted` as the only owner references to the cluster with this UID. */
function ownerPatches({ kubernetes }: Context, uid: string, wanted: OwnerReference[]) {
  return (kind: Kind<Resource>, objects: Stored<Resource>[]) =>
    objects.flatMap(({ metadata }) => {
      const { ownerReferences = [], resourceVersion, deletionTimestamp } = metadata;
      const others = ownerReferences.filter((owner) => owner.uid !== uid);
      if (deletionTimestamp ?? ownerReferences.length - others.length === wanted.length) return [];
      const patch = { metadata: { resourceVersion, ownerReferences: [...others, ...wanted] } };
      return () => kubernetes.patch(kind, metadata, patch);
    });
}

/** Under `Retain`, takes the resource off the owners of all that `volumeOwners` gave it. */
export function releaseRetained(context: Context, resource: Stored<OpenSearchCluster>) {
  if (!retains(resource)) return [];
  const { name, namespace, uid } = resource.metadata;
  const release = ownerPatches(context, uid, []);
  const copies = [names.bootstrapName(name), names.undoName(name), names.hostsName(name)];
  const cached = copies.flatMap((copy) => cachedIn(context, configMaps, resource.metadata, copy) ?? []);
  const isKept = ({ metadata }: Stored<Resource>) =>
    metadata.name !== names.adoptionName(name) || readRecord(context, resource.metadata)?.original;
  return [
    ...release(claims, ofPools(context, claims, { name, namespace })),
    ...release(secrets, context.cache.ofCluster(secrets, { name, namespace }).filter(isKept)),
    ...release(configMaps, cached),
  ];
}

/** Follows `deletionPolicy` with owner references, so that deletion needs no finalizer and no running operator. */
export function setOwners(context: Context, cluster: Cluster) {
  const isFree = (object: Stored<Resource>) => !hasDeletedOwner(object, cluster);
  const own = (kind: Kind<Resource>, objects: Stored<Resource>[], wanted: OwnerReference[]) =>
    ownerPatches(context, cluster.uid, wanted)(kind, objects.filter(isFree));
  const bootstrap = cachedIn(context, configMaps, cluster, names.bootstrapName(cluster.name));
  return [
    ...own(claims, ofPools(context, claims, cluster), volumeOwners(cluster)),
    ...own(configMaps, bootstrap ? [bootstrap] : [], volumeOwners(cluster)),
    ...own(statefulSets, ofPools(context, statefulSets, cluster), [ownerReference(cluster)]),
  ];
}

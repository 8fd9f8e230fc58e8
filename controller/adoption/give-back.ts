/** Takes back what `takeOver` has done, however far it came. Every step can be repeated, and none touches a node. */
import { compact, isEqual, mapValues, omit, pickBy } from 'es-toolkit';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { ApiError, type Kind, type Resource, type Stored } from '../../shared/kubernetes/api.ts';
import * as kinds from '../../shared/kubernetes/kinds.ts';
import { adoptionName, GROUP, labels, OPERATOR } from '../../shared/names.ts';
import { listed } from '../../shared/reason.ts';
import type { Context } from '../runtime/context.ts';
import { isNumbered, isOwnedBy } from '../runtime/metadata.ts';
import { isHandOver, nextRevisionName } from './helm-release.ts';
import { POD_REVISION } from './old-pool.ts';
import type { Original, SavedPool } from './record.ts';
import { ofKind } from './source.ts';
import { deleteWithoutPods, stillThere } from './take-over.ts';
import { pointUserAt, releasedStatus } from './their-kinds.ts';

const { budgets, claims, jobs, pods, secrets, services, statefulSets } = kinds;

const isCluster = ({ kind }: { kind: Kind<Resource> }) => kind.kind === 'OpenSearchCluster';

/** The UIDs of the old cluster resources that no longer exist, or are being deleted. */
async function lostOwners({ kubernetes }: Context, { resources }: Original) {
  const lost = resources.filter(isCluster).map(async (found) => {
    const live = await stillThere(kubernetes, found);
    return (!live || live.metadata.deletionTimestamp) && found.object.metadata.uid;
  });
  return compact(await Promise.all(lost));
}

/** Why there is nobody to give the cluster back to. */
export async function whyNoOwner(context: Context, { namespace }: Cluster, original: Original) {
  if ((await lostOwners(context, original)).length > 0) return 'the old resource has been deleted';
  const gone = original.releases.map(
    async (name) => !(await context.kubernetes.get(secrets, { name, namespace })) && name,
  );
  const names = compact(await Promise.all(gone));
  return names.length > 0 ? `Helm no longer has the revision ${listed(names)}` : undefined;
}

/** The merge patch that removes our labels and annotations, and puts back what they replaced. */
function withoutOurMarks({ metadata }: Stored<Resource>, before: Resource['metadata']) {
  const removed = (entries: Record<string, string> = {}) =>
    mapValues(
      pickBy(entries, (_value, key) => key.startsWith(`${GROUP}/`)),
      () => null,
    );
  const isMarked = metadata.labels?.[labels.managedBy] === OPERATOR;
  return {
    labels: {
      ...removed(metadata.labels),
      ...(isMarked && { [labels.managedBy]: before?.labels?.[labels.managedBy] ?? null }),
    },
    annotations: removed(metadata.annotations),
  };
}

type Owners = (saved: Stored<Resource>) => kinds.OwnerReference[];

/** It keeps `managedFields`, so that the old tool's next server-side apply meets no conflict. */
async function createAgain<T extends Resource>(
  { kubernetes }: Context,
  kind: Kind<T>,
  saved: Stored<T>,
  owners: Owners,
) {
  const live = await kubernetes.get(kind, saved.metadata);
  if (live?.metadata.deletionTimestamp)
    throw new ApiError(409, `${kind.kind} ${saved.metadata.name} is being deleted.`);
  const ownerReferences = owners(saved);
  if (live) return kubernetes.patch(kind, live.metadata, { metadata: { ownerReferences } });
  const metadata = { ...omit(saved.metadata, ['uid', 'resourceVersion', 'creationTimestamp']), ownerReferences };
  return kubernetes.create(kind, { ...saved, metadata });
}

async function restoreSet(context: Context, cluster: Cluster, { name, set, podRevision }: SavedPool, owners: Owners) {
  const { kubernetes } = context;
  const live = await kubernetes.get(statefulSets, set.metadata);
  if (live?.metadata.labels?.[labels.pool]) await deleteWithoutPods(kubernetes, live);
  const ofSet = (await kubernetes.list(pods, cluster.namespace)).filter((one) => isNumbered(set.metadata.name, one));
  for (const pod of ofSet) {
    const marks = withoutOurMarks(pod, set.spec?.template.metadata);
    // A pod that our StatefulSet has made has another revision, for which a rolling update would restart it.
    const metadata = { ...marks, labels: { ...marks.labels, [POD_REVISION]: podRevision } };
    await kubernetes.patch(pods, pod.metadata, { metadata });
  }
  const labelSelector = `${labels.cluster}=${cluster.name},${labels.pool}=${name}`;
  for (const claim of await kubernetes.list(claims, cluster.namespace, { labelSelector })) {
    const marks = withoutOurMarks(claim, set.spec?.volumeClaimTemplates?.[0]?.metadata);
    const ownerReferences = claim.metadata.ownerReferences?.filter(({ uid }) => uid !== cluster.uid);
    await kubernetes.patch(claims, claim.metadata, { metadata: { ...marks, ownerReferences } });
  }
  await createAgain(context, statefulSets, set, owners);
}

/** Deletes the cluster's objects of one kind, apart from the record, which says that the adoption has been undone. */
async function deleteOurs({ kubernetes }: Context, { name, namespace }: Cluster, kind: Kind<Resource>) {
  const labelSelector = `${labels.managedBy}=${OPERATOR},${labels.cluster}=${name}`;
  for (const { metadata } of await kubernetes.list(kind, namespace, { labelSelector }))
    if (metadata.name !== adoptionName(name)) await kubernetes.delete(kind, metadata, { uid: metadata.uid });
}

async function restore(context: Context, cluster: Cluster, original: Original) {
  const { kubernetes } = context;
  const { pools, dependents, resources, releases } = original;
  // Kubernetes would delete an object whose owner has gone.
  const lost = await lostOwners(context, original);
  const owners: Owners = ({ metadata }) => metadata.ownerReferences?.filter(({ uid }) => !lost.includes(uid)) ?? [];

  // The Services come first, because our selectors stop matching when the pods lose our labels.
  for (const found of dependents.filter(({ kind }) => kind.kind !== budgets.kind)) {
    const live = await stillThere(kubernetes, found);
    if (!live) continue;
    const metadata = { ...withoutOurMarks(live, found.object.metadata), ownerReferences: owners(found.object) };
    const [saved] = isOwnedBy(live, cluster) ? ofKind([found], services) : [];
    const ours = mapValues((live as kinds.Service).spec?.selector ?? {}, () => null);
    const { selector, ports } = saved?.spec ?? {};
    await kubernetes.patch(found.kind, live.metadata, {
      metadata,
      ...(saved && { spec: { selector: { ...ours, ...selector }, ports } }),
    });
  }
  await deleteOurs(context, cluster, budgets);
  for (const budget of ofKind(dependents, budgets)) await createAgain(context, budgets, budget, owners);
  for (const pool of pools) await restoreSet(context, cluster, pool, owners);

  // The old operator puts its finalizers back by itself.
  for (const found of resources) {
    const live = await stillThere(kubernetes, found);
    const status = { ...omit(live?.status ?? {}, Object.keys(releasedStatus(found.kind))), ...found.object.status };
    if (live?.status && !isEqual(status, live.status)) await kubernetes.replaceStatus(found.kind, { ...live, status });
    if (live) await pointUserAt(kubernetes, { ...found, object: live }, cluster.name);
  }
  for (const name of releases) {
    const added = await kubernetes.get(secrets, { name: nextRevisionName(name), namespace: cluster.namespace });
    if (added && isHandOver(added)) await kubernetes.delete(secrets, added.metadata, { uid: added.metadata.uid });
  }
}

/** Without `original`, nothing of the old cluster has been changed, and there is only our own to delete. */
export async function giveBack(context: Context, cluster: Cluster, original: Original | undefined) {
  await deleteOurs(context, cluster, jobs);
  if (original) await restore(context, cluster, original);
  await deleteOurs(context, cluster, secrets);
  await deleteOurs(context, cluster, kinds.configMaps);
}

/** Makes the old cluster's objects ours without touching a node. Every step can be repeated. */
import { isEqual } from 'es-toolkit';
import { type Cluster, ownerReference, serviceName } from '../../shared/api/cluster/resource.ts';
import { ApiError, hasStatus, type Kubernetes, type Manifest, type Stored } from '../../shared/kubernetes/api.ts';
import * as kinds from '../../shared/kubernetes/kinds.ts';
import * as names from '../../shared/names.ts';
import type { Context } from '../runtime/context.ts';
import { createIfAbsent, ONLY_IF_ABSENT } from '../runtime/ensure.ts';
import { isNumbered, isOwnedBy } from '../runtime/metadata.ts';
import { secretNames } from '../security/names.ts';
import { renderBudgets } from '../workloads/render/budgets.ts';
import type { Revision } from '../workloads/render/revision.ts';
import { renderServices } from '../workloads/render/services.ts';
import { readClaimTemplate, renderStatefulSet } from '../workloads/render/stateful-set.ts';
import { isHandOver, nextRevision, nextRevisionName } from './helm-release.ts';
import type { Original, SavedPool } from './record.ts';
import { adoptedRevision } from './revision.ts';
import { ofKind } from './source.ts';
import { type Found, pointUserAt, releasedStatus, removeTheirFinalizers, type TheirResource } from './their-kinds.ts';

const { budgets, claims, pods, secrets, services, statefulSets } = kinds;

/** The object, unless it has gone or another has taken its name. */
export async function stillThere<T extends TheirResource | kinds.Secret>(kubernetes: Kubernetes, found: Found<T>) {
  const live = await kubernetes.get(found.kind, found.object.metadata);
  return live?.metadata.uid === found.object.metadata.uid ? live : undefined;
}

/** With `cluster`, the object becomes that cluster's. Otherwise it is left without the old owner. */
async function changeOwner(
  kubernetes: Kubernetes,
  { resources }: Original,
  found: Found,
  cluster?: Cluster,
  labelsOf = names.clusterLabels,
) {
  const live = await stillThere(kubernetes, found);
  if (!live || (cluster && isOwnedBy(live, cluster))) return;
  const { ownerReferences = [], resourceVersion } = live.metadata;
  const others = ownerReferences.filter(({ uid }) => !resources.some(({ object }) => object.metadata.uid === uid));
  if (!cluster && others.length === ownerReferences.length) return;
  const metadata = cluster
    ? { ownerReferences: [...others, ownerReference(cluster)], labels: labelsOf(cluster.name) }
    : { ownerReferences: others };
  await kubernetes.patch(found.kind, live.metadata, { metadata: { resourceVersion, ...metadata } });
}

async function releaseResource(kubernetes: Kubernetes, cluster: Cluster, found: Found<TheirResource>) {
  const { kind } = found;
  const live = await stillThere(kubernetes, found);
  if (!live) return;
  const status = { ...live.status, ...releasedStatus(kind) };
  const object = isEqual(status, live.status ?? {}) ? live : await kubernetes.replaceStatus(kind, { ...live, status });
  await removeTheirFinalizers(kubernetes, { kind, object });
  await pointUserAt(kubernetes, { kind, object }, `${cluster.name}-has-been-adopted`);
}

async function releaseFromHelm({ kubernetes }: Context, { namespace, spec }: Cluster, { releases, pools }: Original) {
  const sets = pools.map(({ set }) => set);
  for (let name of releases) {
    let latest = await kubernetes.get(secrets, { name, namespace });
    // Somebody may have upgraded the release since it was read.
    for (let next = latest; next; next = await kubernetes.get(secrets, { name, namespace })) {
      [latest, name] = [next, nextRevisionName(name)];
    }
    if (latest && !isHandOver(latest)) await kubernetes.create(secrets, nextRevision(latest, sets, spec));
  }
}

const setFor = (cluster: Cluster, revision: Revision, { set }: SavedPool) =>
  renderStatefulSet(cluster, revision, { replicas: set.spec?.replicas ?? 0, claim: readClaimTemplate(set) });

/** It is closed, and covers every pool. */
const closedBudgets = (cluster: Cluster) =>
  renderBudgets({ ...cluster, spec: { ...cluster.spec, nodePools: [] } }, { open: false, disrupting: true });

/** It is tried under another name, because theirs still exists. A quota on the count has room once theirs is gone. */
const trySet = (kubernetes: Kubernetes, { name }: Cluster, set: Manifest<kinds.StatefulSet>) =>
  kubernetes
    .dryRun(statefulSets, { ...set, metadata: { ...set.metadata, name: `${name}-trial` } })
    .catch((error: unknown) => {
      if (!hasStatus(error, 403) || !error.message.includes('exceeded quota')) throw error;
    });

/** Throws what a policy or a quota would say to the objects that take the place of theirs, and changes nothing. */
export async function tryTakeOver(
  { kubernetes }: Context,
  cluster: Cluster,
  { version, pools }: Original,
  ours: Revision[],
) {
  for (const budget of closedBudgets(cluster)) await kubernetes.dryRun(budgets, budget);
  for (const pool of pools)
    for (const revision of [adoptedRevision(cluster, version, pool), ...ours.filter((one) => one.pool === pool.name)])
      await trySet(kubernetes, cluster, setFor(cluster, revision, pool));
}

/**
 * A new StatefulSet may still be claiming the running pods. The garbage collector would delete a pod that is claimed
 * after it has released the others, so this waits for Kubernetes to have dealt with the StatefulSet once.
 */
export async function deleteWithoutPods(kubernetes: Kubernetes, { metadata, status }: Stored<kinds.StatefulSet>) {
  if (!status?.observedGeneration && !metadata.deletionTimestamp)
    throw new ApiError(409, `StatefulSet ${metadata.name} is still claiming its pods.`);
  await kubernetes.delete(statefulSets, metadata, { uid: metadata.uid, orphan: true });
  if (await kubernetes.get(statefulSets, metadata))
    throw new ApiError(409, `StatefulSet ${metadata.name} is still releasing its pods.`);
}

/** A StatefulSet's selector and policies cannot be edited, so it is deleted without its pods and made again. */
async function replaceSet(context: Context, cluster: Cluster, version: string, pool: SavedPool) {
  const { kubernetes } = context;
  const { metadata } = pool.set;
  const revision = adoptedRevision(cluster, version, pool);
  const live = await kubernetes.get(statefulSets, metadata);
  if (live?.metadata.labels?.[names.labels.pool]) return;
  const set = setFor(cluster, revision, pool);
  await createIfAbsent(context, kinds.configMaps, revision.configMap);
  if (live) {
    // A policy or a quota that would refuse ours must say so while theirs still exists.
    await trySet(kubernetes, cluster, set);
    await deleteWithoutPods(kubernetes, live);
  }
  const ofPool = { ...names.clusterLabels(cluster.name), [names.labels.pool]: pool.name };
  const stem = names.claimName(metadata.name, revision.claimName);
  for (const one of (await kubernetes.list(claims, cluster.namespace)).filter((each) => isNumbered(stem, each)))
    await kubernetes.patch(claims, one.metadata, { metadata: { labels: ofPool } });
  const { labels, annotations = {} } = revision.template.metadata ?? {};
  const traits = { [names.annotations.traits]: annotations[names.annotations.traits] };
  for (const pod of (await kubernetes.list(pods, cluster.namespace)).filter((each) => isNumbered(metadata.name, each)))
    await kubernetes.patch(pods, pod.metadata, { metadata: { labels, annotations: traits } });
  await kubernetes.apply(statefulSets, { ...set, metadata: { ...set.metadata, resourceVersion: ONLY_IF_ABSENT } });
}

const named = ({ dependents }: Original, kind: Found['kind'], wanted: string[]) =>
  dependents.filter((one) => one.kind.kind === kind.kind && wanted.includes(one.object.metadata.name));

const deleteFound = (kubernetes: Kubernetes, found: Found) =>
  stillThere(kubernetes, found).then(
    (live) => live && kubernetes.delete(found.kind, live.metadata, { uid: live.metadata.uid }),
  );

export async function takeOver(context: Context, cluster: Cluster, original: Original) {
  const { kubernetes } = context;
  const { pools, dependents, resources, version } = original;
  // From here on, removing the old resource or the Helm release deletes nothing.
  for (const found of [...pools.map(({ set }) => ({ kind: statefulSets, object: set })), ...dependents])
    await changeOwner(kubernetes, original, found);
  await releaseFromHelm(context, cluster, original);
  for (const found of resources) await releaseResource(kubernetes, cluster, found);

  // Ours comes before theirs are deleted.
  for (const budget of closedBudgets(cluster)) await context.ensure(budgets, budget);
  for (const pool of pools) await replaceSet(context, cluster, version, pool);
  for (const object of ofKind(dependents, budgets)) await deleteFound(kubernetes, { kind: budgets, object });

  // Only now do our selectors match the pods.
  const wanted = renderServices(cluster, { pools: pools.map(({ name }) => name), onlyManagers: false });
  const serviceNames = wanted.map(({ metadata }) => metadata.name);
  for (const found of named(original, services, serviceNames)) await changeOwner(kubernetes, original, found, cluster);
}

/** Once no old node is left, deletes what only those needed, and frees the names of our own copies and add-ons. */
export async function removeLeftovers({ kubernetes }: Context, cluster: Cluster, original: Original) {
  const { name, spec } = cluster;
  const { transport, http, admin } = secretNames(name);
  const { security, general, nodePools, dashboards } = spec;
  const inSpec = JSON.stringify([security, general, nodePools, dashboards]);
  const ofDashboards = (object: string) => (dashboards?.enable ? [object] : []);
  const files = [
    ...named(original, secrets, [transport, http, admin, ...ofDashboards(`${names.dashboardsName(name)}-cert`)]),
    ...named(original, kinds.configMaps, [`${name}-config`, ...ofDashboards(names.dashboardsConfigName(name))]),
  ];
  const unused = [
    ...files.filter(({ object }) => !inSpec.includes(JSON.stringify(object.metadata.name))),
    ...named(original, kinds.deployments, ofDashboards(names.dashboardsName(name))),
    ...named(original, kinds.serviceMonitors, general.monitoring?.enable ? [names.monitorName(name)] : []),
    ...named(original, kinds.jobs, [`${name}-securityconfig-update`]),
  ];
  for (const found of unused) await deleteFound(kubernetes, found);
  for (const found of named(original, services, ofDashboards(names.dashboardsName(serviceName(cluster)))))
    await changeOwner(kubernetes, original, found, cluster, names.dashboardsLabels);
}

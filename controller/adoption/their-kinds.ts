/** The kinds of the opensearch.org operator, and how to make it leave one of its resources alone. */
import { hasStatus, type Kind, type Kubernetes, type Ref, type Resource } from '../../shared/kubernetes/api.ts';
import type { Stored } from '../../shared/kubernetes/api.ts';
import { defineKind } from '../../shared/kubernetes/kinds.ts';

export interface TheirResource extends Resource {
  spec?: { opensearchCluster?: { name?: string }; general?: { version?: string } };
  status?: Record<string, unknown>;
}

/** An object together with its kind, because the items of a list do not say what they are. */
export interface Found<T extends Resource = Resource> {
  kind: Kind<T>;
  object: Stored<T>;
}

/** The newer group comes first. */
const GROUPS = ['opensearch.org', 'opensearch.opster.io'];

export const CLUSTER_LABELS = ['opensearch.org/opensearch-cluster', 'opster.io/opensearch-cluster'];

/**
 * For each kind, its plural and the status with which that operator neither changes nor deletes the real thing, should
 * it be started again. It does nothing for a cluster in a phase that it does not know, or for what was there before it.
 */
const KINDS: Record<string, [plural: string, released: Record<string, unknown>]> = {
  OpenSearchCluster: ['opensearchclusters', { phase: 'ADOPTED' }],
  OpensearchActionGroup: ['opensearchactiongroups', { existingActionGroup: true }],
  OpensearchComponentTemplate: ['opensearchcomponenttemplates', { existingComponentTemplate: true }],
  OpensearchIndexTemplate: ['opensearchindextemplates', { existingIndexTemplate: true }],
  OpenSearchISMPolicy: ['opensearchismpolicies', { existingISMPolicy: true }],
  OpensearchRole: ['opensearchroles', { existingRole: true }],
  OpensearchSnapshotPolicy: ['opensearchsnapshotpolicies', { existingSnapshotPolicy: true }],
  OpensearchTenant: ['opensearchtenants', { existingTenant: true }],
  OpensearchUser: ['opensearchusers', {}],
  OpensearchUserRoleBinding: ['opensearchuserrolebindings', { provisionedRoles: [] }],
};

export const releasedStatus = ({ kind }: Kind<Resource>) => KINDS[kind]?.[1] ?? {};

const ALL = GROUPS.flatMap((group) =>
  Object.entries(KINDS).map(([kind, [plural]]) => defineKind<TheirResource>(`${group}/v1`, kind, plural)),
);

const isCluster = ({ kind }: Kind<Resource>) => kind === 'OpenSearchCluster';

/** A kind whose CRD is not installed has no objects. */
export async function listFound<T extends Resource>(kubernetes: Kubernetes, kinds: Kind<T>[], namespace: string) {
  const lists = kinds.map(async (kind) => {
    const objects = await kubernetes.list(kind, namespace).catch(async (error: unknown) => {
      if (!hasStatus(error, 403, 404) || (error.status === 403 && (await kubernetes.serves(kind)))) throw error;
    });
    return (objects ?? []).map((object): Found<T> => ({ kind, object }));
  });
  return (await Promise.all(lists)).flat();
}

/** There are two if a resource of the older group has been given a twin in the newer one. */
export const theirClusters = async (kubernetes: Kubernetes, { name, namespace }: Required<Ref>) =>
  (await listFound(kubernetes, ALL.filter(isCluster), namespace)).filter(({ object }) => object.metadata.name === name);

/** Their resources for the cluster's users, roles, templates and policies. */
export async function theirObjects(kubernetes: Kubernetes, { name, namespace }: Required<Ref>) {
  const kinds = ALL.filter((kind) => !isCluster(kind));
  const all = await listFound(kubernetes, kinds, namespace);
  return all.filter(({ object }) => object.spec?.opensearchCluster?.name === name);
}

/**
 * No status keeps that operator from deleting a user, so an old user is pointed at a cluster that does not exist, and
 * back. A webhook that refuses this shows that the operator runs on without this namespace, where it deletes nothing.
 */
export async function pointUserAt(kubernetes: Kubernetes, { kind, object }: Found<TheirResource>, name: string) {
  if (kind.kind !== 'OpensearchUser' || object.spec?.opensearchCluster?.name === name) return;
  await kubernetes.patch(kind, object.metadata, { spec: { opensearchCluster: { name } } }).catch((error: unknown) => {
    if (!hasStatus(error, 400, 403, 422) || !error.message.includes('webhook')) throw error;
  });
}

const THEIR_FINALIZER = /^(Opensearch|Opster|(opensearch\.org|opster\.io)\/(migration|opensearch-data))$/;

export const hasTheirFinalizer = ({ object }: Found) =>
  !!object.metadata.finalizers?.some((name) => THEIR_FINALIZER.test(name));

export async function removeTheirFinalizers(kubernetes: Kubernetes, found: Found) {
  if (!hasTheirFinalizer(found)) return;
  const { metadata } = found.object;
  const finalizers = metadata.finalizers?.filter((name) => !THEIR_FINALIZER.test(name));
  await kubernetes.patch(found.kind, metadata, { metadata: { resourceVersion: metadata.resourceVersion, finalizers } });
}

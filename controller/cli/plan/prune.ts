/** What a GitOps tool that prunes would delete: the stored resources of our kinds that the manifests no longer hold. */
import { compact, uniq } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import type { ObjectKind, ObjectResource } from '../../../shared/api/objects/kind.ts';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import { ignoreStatus, type Kind, type Resource, type Stored } from '../../../shared/kubernetes/api.ts';
import { configMaps, secrets } from '../../../shared/kubernetes/kinds.ts';
import { stalled } from '../../../shared/reason.ts';
import { retains } from '../../cluster/ownership.ts';
import { declare, deletionRuleOf } from '../../resources/objects/declared.ts';
import type { Manifest } from '../manifest-file.ts';
import type { ClusterResource, Session } from '../session.ts';
import { makerOfSecret, namedIn, type RawObject } from './applied.ts';
import type { DryRun } from './dry-run.ts';
import { clusterNamedBy, type ResourceResult } from './resources.ts';

const deletionOf = (kind: string, { metadata: { name, namespace } }: Stored<Resource>): ResourceResult => ({
  kind,
  namespace,
  name,
  exists: true,
  action: 'Delete',
  changes: [],
  notes: [],
  unknown: [],
});

function ofCluster(cluster: ClusterResource): ResourceResult {
  const result = deletionOf(clusters.kind, cluster);
  if (get(cluster, 'spec.deletionProtection') === true) {
    const message = 'spec.deletionProtection refuses the deletion. Set it to false in an earlier change.';
    return { ...result, refusal: stalled('Rejected', message) };
  }
  const stops = { ...result, disruption: true, outage: 'Every node stops.' };
  if (!retains(cluster)) return { ...stops, deletes: 'Its claims are deleted, with all their data.' };
  const isVolatile = clusterSpec
    .safeParse(cluster.spec)
    .data?.nodePools.some(({ persistence }) => persistence?.emptyDir);
  const deletes = isVolatile ? 'The data in its emptyDir volumes is deleted.' : undefined;
  return { ...stops, deletes, notes: ['Its claims and Secrets are kept.'] };
}

function ofObject(kind: ObjectKind, resource: Stored<ObjectResource>, cluster: unknown, isTakenOver: boolean) {
  const result = deletionOf(kind.kind.kind, resource);
  const name = `"${kind.nameOf(resource)}"`;
  if (isTakenOver) return { ...result, notes: [`${name} passes to the resource that now declares it.`] };
  const declared = declare(kind, resource);
  const secret = declared.rendering?.connectionSecret?.name;
  const ofSecret = (fate: string) => (secret ? [`Its connection Secret "${secret}" ${fate}.`] : []);
  if (!deletionRuleOf(cluster)(declared))
    return { ...result, notes: [`${name} stays in OpenSearch.`, ...ofSecret('stays too')] };
  return {
    ...result,
    notes: ofSecret('is deleted'),
    deletes: `${name} is deleted in OpenSearch${kind.type === 'index' ? ', with its documents' : ''}.`,
  };
}

/** The Secrets and ConfigMaps with these labels that the manifests lack. A controller may have copied labels to its own. */
export async function prunedInputs(
  { kubernetes }: Session,
  namespace: string,
  beside: RawObject[],
  labelSelector: string,
) {
  const ofKind = async (kind: Kind<Resource>) => {
    const stored = await kubernetes
      .listWithVersion(kind, { namespace, labelSelector, metadataOnly: true })
      .catch(ignoreStatus(403));
    return (stored?.items ?? [])
      .map(({ metadata }) => metadata)
      .filter(
        ({ name, ownerReferences }) =>
          !ownerReferences?.length && !namedIn(beside, kind.kind, name) && !makerOfSecret(beside, name),
      )
      .map(({ name }) => `${kind.kind}/${name}`);
  };
  return [...(await ofKind(secrets)), ...(await ofKind(configMaps))];
}

/** A pull request may remove all that a folder had in a namespace, so labels are looked for in every namespace. */
async function namespacesToPrune(session: Session, manifests: Manifest[], runs: DryRun[], labelSelector?: string) {
  if (session.namespaceGiven) return [session.namespace];
  if (labelSelector) {
    const kinds: Kind<Resource>[] = [clusters, ...objectKinds.map(({ kind }) => kind)];
    const found = await Promise.all(kinds.map((kind) => session.kubernetes.list(kind, undefined, { labelSelector })));
    return uniq(found.flat().map(({ metadata }) => metadata.namespace));
  }
  const named = manifests.map(
    ({ value }) => (value as Resource).metadata?.[value.kind === 'Namespace' ? 'name' : 'namespace'],
  );
  const all = uniq(compact([...runs.map(({ namespace }) => namespace), ...named]));
  return all.length > 0 ? all : [session.namespace];
}

export async function previewPruning(session: Session, manifests: Manifest[], runs: DryRun[], labelSelector?: string) {
  const { kubernetes } = session;
  const results: ResourceResult[] = [];
  for (const namespace of await namespacesToPrune(session, manifests, runs, labelSelector)) {
    const ofKind = (kind: string) =>
      runs.filter((run) => run.namespace === namespace && run.definition.kind.kind === kind);
    const isLeftOut =
      (kind: string) =>
      ({ metadata }: Stored<Resource>) =>
        !metadata.deletionTimestamp && !ofKind(kind).some(({ name }) => name === metadata.name);
    const selected = await kubernetes.list(clusters, namespace, { labelSelector });
    results.push(...selected.filter(isLeftOut(clusters.kind)).map(ofCluster));

    const stored = await kubernetes.list(clusters, namespace);
    const specOf = (name: string) =>
      (
        ofKind(clusters.kind).findLast((run) => run.name === name)?.resource ??
        stored.find(({ metadata }) => metadata.name === name)
      )?.spec;
    for (const kind of objectKinds) {
      const idOf = (resource: ObjectResource) => JSON.stringify([clusterNamedBy(resource), kind.nameOf(resource)]);
      const declared = new Set(ofKind(kind.kind.kind).flatMap(({ resource }) => (resource ? idOf(resource) : [])));
      const leftOut = (await kubernetes.list(kind.kind, namespace, { labelSelector })).filter(
        isLeftOut(kind.kind.kind),
      );
      results.push(...leftOut.map((one) => ofObject(kind, one, specOf(clusterNamedBy(one)), declared.has(idOf(one)))));
    }
  }
  return results;
}

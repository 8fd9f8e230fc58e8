/** What a GitOps tool that prunes would delete: the stored resources of our kinds that the manifests no longer hold. */
import { uniq } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import type { ObjectKind, ObjectResource } from '../../../shared/api/objects/kind.ts';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import type { Resource, Stored } from '../../../shared/kubernetes/api.ts';
import { stalled } from '../../../shared/reason.ts';
import { retains } from '../../cluster/ownership.ts';
import { declare, deletionRuleOf } from '../../resources/objects/declared.ts';
import type { ClusterResource, Session } from '../session.ts';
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
  return retains(cluster)
    ? { ...stops, notes: ['Its claims and Secrets are kept, and its emptyDir volumes are not.'] }
    : { ...stops, deletes: 'Its claims are deleted, with all their data.' };
}

function ofObject(kind: ObjectKind, resource: Stored<ObjectResource>, cluster: unknown, isTakenOver: boolean) {
  const result = deletionOf(kind.kind.kind, resource);
  const name = `"${kind.nameOf(resource)}"`;
  if (isTakenOver) return { ...result, notes: [`${name} passes to the resource that now declares it.`] };
  if (!deletionRuleOf(cluster)(declare(kind, resource))) return { ...result, notes: [`${name} stays in OpenSearch.`] };
  return {
    ...result,
    deletes: `${name} is deleted in OpenSearch${kind.type === 'index' ? ', with its documents' : ''}.`,
  };
}

export async function previewPruning(
  { kubernetes, namespace: usual }: Session,
  runs: DryRun[],
  labelSelector?: string,
) {
  const results: ResourceResult[] = [];
  for (const namespace of runs.length > 0 ? uniq(runs.map((run) => run.namespace)) : [usual]) {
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

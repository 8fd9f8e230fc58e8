/** What the apply would do to the resources that name a cluster: declared objects and requests. */
import { groupBy } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import { type Cluster, clusters } from '../../../shared/api/cluster/resource.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import { waiting } from '../../../shared/reason.ts';
import type { Session } from '../session.ts';
import { changesOf } from './changes.ts';
import type { DryRun, Outcome } from './dry-run.ts';
import { checkObjects } from './objects.ts';
import type { Planned } from './rehearsal.ts';
import { checkMount, previewRequest } from './requests.ts';

export interface ResourceResult extends Outcome {
  kind: string;
  /** Absent if nothing changes. */
  action?: 'Create' | 'Update' | 'Delete' | 'Run';
  /** It stops nodes. */
  disruption?: boolean;
  /** What it makes unavailable. */
  outage?: string;
}

export const clusterNamedBy = (resource: object) => String(get(resource, 'spec.opensearchCluster.name'));

/** The spec is absent if it is invalid, which the cluster's own plan or status says. */
async function clusterAfter(
  session: Session,
  { namespace, manifest }: DryRun,
  all: DryRun[],
  pruned: ResourceResult[],
) {
  const name = clusterNamedBy(manifest);
  const isIt = (one: { name: string; namespace: string }) => one.name === name && one.namespace === namespace;
  if (pruned.some((one) => one.kind === clusters.kind && isIt(one))) return undefined;
  const run = all.findLast((one) => one.definition.kind.kind === clusters.kind && isIt(one));
  const resource = run
    ? (run.resource ?? run.live ?? run.manifest)
    : await session.kubernetes.get(clusters, { name, namespace });
  if (!resource) return undefined;
  const spec = clusterSpec.safeParse(resource.spec).data;
  const status = (get(resource, 'status') ?? {}) as ClusterStatus;
  return { cluster: spec && ({ name, namespace, uid: '', generation: 0, spec } satisfies Cluster), status };
}

const isObject = ({ definition }: DryRun) => objectKinds.some((kind) => kind === definition);

function resultOf(run: DryRun, cluster?: Planned): ResourceResult {
  const { definition, resource, outcome, live } = run;
  const result = { kind: definition.kind.kind, ...outcome };
  if (!resource) return result;
  if (live) return { ...result, action: outcome.changes.length > 0 ? 'Update' : undefined };
  const changes = changesOf({}, resource.spec);
  return { ...result, changes, ...(isObject(run) ? { action: 'Create' } : previewRequest(run, resource, cluster)) };
}

export async function previewResources(session: Session, all: DryRun[], pruned: ResourceResult[]) {
  const runs = all.filter(({ definition }) => definition.kind.kind !== clusters.kind);
  // A request that exists runs once, whatever has become of its cluster.
  const acting = runs.filter((run) => run.resource && (isObject(run) || !run.live));
  const clusterOf = new Map<DryRun, Planned | undefined>();
  for (const group of Object.values(groupBy(acting, (run) => `${run.namespace}/${clusterNamedBy(run.manifest)}`))) {
    const [first] = group as [DryRun];
    const found = await clusterAfter(session, first, all, pruned);
    for (const run of group) clusterOf.set(run, found?.cluster && { ...found, cluster: found.cluster });
    const message = `There is no OpenSearchCluster "${clusterNamedBy(first.manifest)}" in this namespace.`;
    if (!found) for (const { outcome } of group) outcome.refusal = waiting('ClusterNotFound', message);
    else if (found.cluster) {
      for (const run of group) checkMount(run, found.cluster.spec, found.status);
      await checkObjects(session, found.cluster, group.filter(isObject), pruned);
    }
  }
  return runs.map((run) => resultOf(run, clusterOf.get(run)));
}

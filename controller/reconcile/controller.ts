import { clusters } from '../../shared/api/cluster/resource.ts';
import type { Ref } from '../../shared/kubernetes/api.ts';
import * as kinds from '../../shared/kubernetes/kinds.ts';
import { waiting } from '../../shared/reason.ts';
import { reconcile } from '../../shared/reconcile/reconcile.ts';
import { nextRollouts } from '../cluster/fleet.ts';
import type { Controller, ReconcileContext } from '../runtime/context.ts';
import { keyOf } from '../runtime/groups.ts';
import { kubernetesPorts } from './ports.ts';
import { requeueAfter } from './requeue.ts';
import { enabledSubReconcilers, subReconcilers } from './sub-reconcilers.ts';
import { visitOf } from './visit.ts';

async function reconcileCluster(context: ReconcileContext, ref: Required<Ref>) {
  const resource = context.cache.get(clusters, ref);
  if (resource && !resource.metadata.deletionTimestamp) {
    const requeue = await reconcile(kubernetesPorts(context, resource));
    if (typeof requeue === 'object') throw new Error(requeue.failed);
    return requeueAfter(keyOf(ref), requeue, visitOf(context, ref));
  }
  const enabled = enabledSubReconcilers(context.config);
  const why = waiting('ClusterNotFound', `There is no OpenSearchCluster "${ref.name}" in this namespace.`);
  await Promise.all(enabled.map((each) => each.withoutCluster(context, ref, { ...why, gone: true })));
  // A finished request that names the cluster is still deleted when its time to live is up.
  const isNamed = enabled.some((each) => each.kinds.some((kind) => context.cache.ofCluster(kind, ref).length > 0));
  return requeueAfter(keyOf(ref), isNamed ? 'resting' : undefined);
}

export const clusterController: Controller = {
  name: 'clusters',
  kind: clusters,
  owns: [
    kinds.budgets,
    kinds.claims,
    kinds.configMaps,
    kinds.deployments,
    kinds.jobs,
    kinds.networkPolicies,
    kinds.pods,
    kinds.roleBindings,
    kinds.roles,
    kinds.secrets,
    kinds.serviceAccounts,
    kinds.services,
    kinds.statefulSets,
  ],
  follows: [kinds.configMaps, kinds.secrets],
  subControllers: subReconcilers,
  unblocked: nextRollouts,
  reconcile: reconcileCluster,
};

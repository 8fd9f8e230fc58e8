import type { Cluster } from '../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../shared/api/cluster/status.ts';
import type { Ref } from '../../shared/kubernetes/api.ts';
import type { Reason } from '../../shared/reason.ts';
import type { Resources } from '../../shared/reconcile/ports.ts';
import type { ReconcileContext, SubController } from '../runtime/context.ts';

/** With `gone`, the cluster does not exist or is being deleted. */
export type WhyNoJobs = Reason & { gone?: boolean };

/**
 * The controller of kinds that name a cluster. It runs inside that cluster's reconcile, so that one plan and one record
 * account for every Job of the cluster.
 */
export interface SubReconciler extends SubController {
  /** Every lane that it may ask for. */
  lanes: string[];
  observe(context: ReconcileContext, cluster: Cluster, status: ClusterStatus): Promise<Resources>;
  /** What keeps the cluster from being ready while this sub-reconciler fails. */
  reasonsWhileFailing?(status: ClusterStatus): Reason[];
  /** In place of `observe`, when the cluster cannot run Jobs. */
  withoutCluster(context: ReconcileContext, cluster: Required<Ref>, why: WhyNoJobs): Promise<void>;
}

export function resourcePort(context: ReconcileContext, sub: SubReconciler, cluster: Cluster, status: ClusterStatus) {
  async function observe() {
    // A kind that could not be listed must not pass for one that has no resources.
    const [unknown] = sub.kinds.flatMap((kind) => context.cache.whyUnknown?.(kind) ?? []);
    if (unknown) throw new Error(unknown);
    return sub.observe(context, cluster, status);
  }
  return { name: sub.name, lanes: sub.lanes, observe, reasonsWhileFailing: sub.reasonsWhileFailing?.(status) };
}

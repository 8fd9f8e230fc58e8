import { uniq } from 'es-toolkit';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { networkPolicies, pods, services, statefulSets } from '../../../shared/kubernetes/kinds.ts';
import { labels } from '../../../shared/names.ts';
import type { Context } from '../../runtime/context.ts';
import { keepExactly } from '../../runtime/ensure.ts';
import { ofPools, poolOf } from '../../runtime/metadata.ts';
import { isDedicatedManager } from '../render/inputs.ts';
import { renderNetworkPolicies } from '../render/network-policies.ts';
import { renderServices } from '../render/services.ts';

/** Whether no pod has the client label, or will have it. */
export const hasOnlyManagers = (context: Context, cluster: Cluster) =>
  cluster.spec.nodePools.every((pool) => pool.replicas === 0 || isDedicatedManager(pool)) &&
  !ofPools(context, pods, cluster).some(({ metadata }) => metadata.labels?.[labels.client]);

/** A pool that has left the spec keeps its Service until its last node has drained. */
export async function keepServices(context: Context, cluster: Cluster) {
  const { nodePools } = cluster.spec;
  const nodePods = ofPools(context, pods, cluster);
  const existing = [...ofPools(context, statefulSets, cluster), ...nodePods].flatMap((object) => poolOf(object) ?? []);
  const pools = uniq([...nodePools.map(({ component }) => component), ...existing]);
  const onlyManagers = hasOnlyManagers(context, cluster);
  await keepExactly(context, cluster, services, renderServices(cluster, { pools, onlyManagers }));
}

export const keepNetworkPolicies = (context: Context, cluster: Cluster) =>
  keepExactly(context, cluster, networkPolicies, renderNetworkPolicies(cluster));

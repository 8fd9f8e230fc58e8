/** The names and addresses that `spec.expose` adds to generated certificates. */
import { compact, uniq } from 'es-toolkit';
import { exposedName, type Target } from '../../shared/api/cluster/expose-spec.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { type Service, services } from '../../shared/kubernetes/kinds.ts';
import { labels } from '../../shared/names.ts';
import type { Context } from '../runtime/context.ts';
import { reloads } from './mounts.ts';

/** Some load balancers list the address of every Kubernetes node. */
const MAX_ADDRESSES = 16;

export function exposedService({ cache }: Context, { name, namespace }: Cluster, target: Target) {
  const service = cache.get(services, { name: exposedName(name, target), namespace });
  const { [labels.cluster]: cluster, [labels.exposes]: exposes } = service?.metadata.labels ?? {};
  return cluster === name && exposes === target ? service : undefined;
}

/** They are sorted, so that a load balancer that lists them in another order causes no new certificate. */
export function assignedAddresses(service: Service | undefined) {
  const all = service?.status?.loadBalancer?.ingress ?? [];
  return uniq(compact([...all.map(({ hostname }) => hostname).sort(), ...all.map(({ ip }) => ip).sort()])).slice(
    0,
    MAX_ADDRESSES,
  );
}

/** Nobody edits the spec when a load balancer's address changes, so that address must never restart a node. */
export function certifiedHosts(context: Context, cluster: Cluster, target: Target) {
  const exposure = cluster.spec.expose?.[target];
  if (!exposure || exposure.hosts) return exposure?.hosts?.toSorted() ?? [];
  return target === 'api' && !reloads(cluster) ? [] : assignedAddresses(exposedService(context, cluster, target));
}

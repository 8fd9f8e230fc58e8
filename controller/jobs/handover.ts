/** Tells each observer what the standing checks need from the controller, through its ConfigMap. */
import { maxBy, pickBy } from 'es-toolkit';
import type { ClusterRecord } from '../../shared/api/cluster/record.ts';
import { type Cluster, clusters } from '../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../shared/api/cluster/status.ts';
import { intendedOf } from '../../shared/checks/intended.ts';
import { observerFindingsIn } from '../../shared/checks/list.ts';
import { type Handover, handover } from '../../shared/contracts/jobs/checks.ts';
import { keys } from '../../shared/contracts/jobs/protocol.ts';
import { parseJson } from '../../shared/json.ts';
import { ignoreStatus } from '../../shared/kubernetes/api.ts';
import { configMaps } from '../../shared/kubernetes/kinds.ts';
import { isActiveObserver } from '../../shared/planning/jobs/observer.ts';
import type { Context } from '../runtime/context.ts';

/** The findings come from the status, and the rest from the last observer, whose ConfigMap outlasts it. */
function handoverOf({ cache }: Context, cluster: Cluster): Handover {
  const status = cache.get(clusters, cluster)?.status as ClusterStatus | undefined;
  const earlier = cache.ofCluster(configMaps, cluster).flatMap(({ data = {} }) => {
    return keys.handover in data ? (parseJson(handover, data[keys.handover]) ?? []) : [];
  });
  const latest = maxBy(earlier, ({ sizes }) => sizes.at(-1)?.at ?? 0);
  return { findings: observerFindingsIn(status?.conditions), sizes: latest?.sizes ?? [], mark: latest?.mark };
}

const intendedData = ({ spec }: Cluster, record: ClusterRecord) => ({
  [keys.intended]: JSON.stringify(intendedOf(spec, record)),
});

export const observerData = (context: Context, cluster: Cluster, record: ClusterRecord) => ({
  ...intendedData(cluster, record),
  [keys.handover]: JSON.stringify(handoverOf(context, cluster)),
});

/** An observer rereads `intended` every few seconds, and reads `handover` once, as it starts. */
export async function updateObservers(context: Context, cluster: Cluster, record: ClusterRecord) {
  for (const { name } of record.jobs.filter(isActiveObserver)) {
    const { metadata, data = {} } = context.cache.get(configMaps, { name, namespace: cluster.namespace }) ?? {};
    if (!metadata || !(keys.intended in data)) continue;
    const wanted = keys.started in data ? intendedData(cluster, record) : observerData(context, cluster, record);
    const changed = pickBy(wanted, (value, key) => value !== data[key]);
    if (Object.keys(changed).length === 0) continue;
    // The observer may have started since the cache saw it. Its write then causes another reconcile.
    const patch = { metadata: { resourceVersion: metadata.resourceVersion }, data: changed };
    await context.kubernetes.patch(configMaps, metadata, patch).catch(ignoreStatus(404, 409));
  }
}

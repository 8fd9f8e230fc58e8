/** The controller tells a running observer what to watch through its ConfigMap, so that it needs no restart. */
import type { ClusterRecord, RecordedJob } from '../../shared/api/cluster/record.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { keys } from '../../shared/contracts/jobs/protocol.ts';
import { configMaps } from '../../shared/kubernetes/kinds.ts';
import { isActiveObserver } from '../../shared/planning/jobs/observer.ts';
import { probesOfSettings } from '../../shared/planning/jobs/settings-drift.ts';
import type { Desired } from '../../shared/planning/model.ts';
import type { Context } from '../runtime/context.ts';

export const observersOf = ({ cache }: Context, { namespace }: Cluster, jobs: RecordedJob[]) =>
  jobs.filter(isActiveObserver).flatMap(({ name }) => cache.get(configMaps, { name, namespace }) ?? []);

export async function tellObservers(
  context: Context,
  cluster: Cluster,
  jobs: RecordedJob[],
  key: string,
  probes: object[],
) {
  const value = JSON.stringify(probes);
  for (const { metadata, data } of observersOf(context, cluster, jobs)) {
    if ((data?.[key] ?? '[]') !== value)
      await context.kubernetes.patch(configMaps, metadata, { data: { [key]: value } });
  }
}

export function watchSettings(context: Context, cluster: Cluster, { clusterSettings }: Desired, record: ClusterRecord) {
  const probes = probesOfSettings(clusterSettings, record);
  return tellObservers(context, cluster, record.jobs, keys.watchedSettings, probes);
}

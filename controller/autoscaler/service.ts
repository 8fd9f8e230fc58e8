import type { PoolScaling } from '../../shared/api/cluster/autoscaling.ts';
import { clusters, type OpenSearchCluster } from '../../shared/api/cluster/resource.ts';
import { clusterSpec } from '../../shared/api/cluster/spec.ts';
import { hasStatus, type Stored } from '../../shared/kubernetes/api.ts';
import { claims, configMaps, jobs, pods, statefulSets } from '../../shared/kubernetes/kinds.ts';
import { autoscale } from '../../shared/planning/autoscaling/decide.ts';
import { observe } from '../cluster/observe.ts';
import { recordOf, statusOf } from '../cluster/status.ts';
import type { Context, Service } from '../runtime/context.ts';
import { pause } from '../runtime/timing.ts';
import { isTrue } from '../status/conditions.ts';
import { type EventInput, updateStatus } from '../status/update-status.ts';
import { scaledPool } from './pools.ts';

/** To read a cluster takes a few milliseconds, and a large fleet must leave time for all other work. */
const BETWEEN_CLUSTERS_MS = 30;

/** Asked of every cluster in every run, so it parses nothing. */
function isConcerned({ spec, status }: OpenSearchCluster) {
  const { nodePools } = spec as { nodePools: { autoscaling?: unknown }[] };
  return nodePools.some(({ autoscaling }) => autoscaling) || Object.hasOwn(status ?? {}, 'autoscaling');
}

const eventsOf = (before: PoolScaling[], after: PoolScaling[]) =>
  after.flatMap(({ pool, scaledAt, decisions }): EventInput[] => {
    const latest = decisions.at(-1);
    if (!latest || scaledAt === before.find((scaling) => scaling.pool === pool)?.scaledAt) return [];
    return [{ type: 'Normal', reason: latest.applied ? 'Autoscaled' : 'ScalingRecommended', message: latest.message }];
  });

async function scaleCluster(context: Context, resource: Stored<OpenSearchCluster>) {
  const spec = clusterSpec.safeParse(resource.spec).data;
  if (!spec) return;
  const { name, namespace, uid, generation = 0 } = resource.metadata;
  const status = statusOf(resource);
  const { autoscaling: before = [], conditions } = status;
  const observed = await observe(context, { name, namespace, uid, generation, spec }, recordOf(status));
  if (observed.incomplete) return;
  const pools = spec.nodePools.flatMap((pool) => scaledPool(pool) ?? []);
  const stalled = isTrue(conditions, 'Stalled');
  const scaling = autoscale(pools, before, observed, { stalled, resting: spec.paused || spec.hibernate });
  const fields = { autoscaling: scaling.length > 0 ? scaling : undefined };
  await updateStatus(context, clusters, resource, { fields, events: eventsOf(before, scaling) });
}

/** Writes only `status.autoscaling`, by compare-and-swap. The cluster's controller does the scaling. */
export const autoscalerService: Service = {
  name: 'autoscaler',
  kind: clusters,
  owns: [claims, configMaps, jobs, pods, statefulSets],
  intervalMs: 3000,
  async run(context, signal) {
    for (const [position, { metadata }] of context.cache.list(clusters).filter(isConcerned).entries()) {
      if (position > 0) await pause(BETWEEN_CLUSTERS_MS, signal);
      signal.throwIfAborted();
      const { namespace, name } = metadata;
      const resource = context.cache.get(clusters, metadata);
      if (!resource || resource.metadata.deletionTimestamp) continue;
      // One cluster's error must not keep the others from scaling. After a conflict, the next run decides anew.
      await scaleCluster(context, resource).catch((error: unknown) => {
        if (!hasStatus(error, 404, 409))
          context.log.warn('Cannot autoscale.', { cluster: `${namespace}/${name}`, error });
      });
    }
  },
};

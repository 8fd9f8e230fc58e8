import { orderBy, partition } from 'es-toolkit';
import type { ClusterRecord } from '../../shared/api/cluster/record.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { ignoreStatus, type Kind, type Resource, type Stored } from '../../shared/kubernetes/api.ts';
import { configMaps, jobs, pods } from '../../shared/kubernetes/kinds.ts';
import { labels } from '../../shared/names.ts';
import type { Context } from '../runtime/context.ts';
import { ageOf } from '../workloads/read/events.ts';
import { wasEvicted } from './eviction.ts';
import { endOf, exitOf, podsOfJob, readJobConfigMap } from './observe.ts';

/** How many finished Jobs of each outcome a cluster keeps. Each has its own count, so successes push out no failure. */
export const KEPT = { succeeded: 20, failed: 30, observer: 1, follower: 5 };

/** By then a sidecar that follows the worker has stopped by itself. */
const SIDECAR_GRACE_MS = 10_000;

/** A former leader may still try to create a Job that was withdrawn before it began; its ConfigMap keeps that idle. */
const WITHDRAWN_KEPT_MS = 3_600_000;

/** The writes that clean up after the Jobs that are no longer in the record. */
export function jobCleanup(context: Context, cluster: Cluster, record: ClusterRecord) {
  const { cache, kubernetes } = context;
  const now = Date.now();
  const isPast = ({ metadata }: Stored<Resource>) =>
    metadata.labels?.[labels.operation] !== undefined && !record.jobs.some(({ name }) => name === metadata.name);

  const past = cache.ofCluster(jobs, cluster).filter((job) => isPast(job) && !job.metadata.deletionTimestamp);
  const [finished, stray] = partition(
    past,
    // An evicted pod is gone a moment before its Job has ended.
    (job) => !!endOf(job) || wasEvicted(job) || podsOfJob(context, cluster, job.metadata.name).some(exitOf),
  );
  const groups = Map.groupBy(orderBy(finished, [(job) => Number(job.metadata.resourceVersion)], ['desc']), (job) => {
    const { metadata } = job;
    const configMap = cache.get(configMaps, metadata);
    const { result, withdrawn } = configMap ? readJobConfigMap(configMap) : { result: undefined, withdrawn: false };
    const evicted = !result && wasEvicted(job, podsOfJob(context, cluster, metadata.name)[0]);
    if (!withdrawn && !evicted && result?.outcome !== 'succeeded') return 'failed';
    const operation = metadata.labels?.[labels.operation];
    return operation === 'observe' ? 'observer' : operation === 'follow' ? 'follower' : 'succeeded';
  });
  const tooMany = [...groups].flatMap(([outcome, group]) => group.slice(KEPT[outcome]));

  const forgotten = cache.ofCluster(configMaps, cluster).filter((configMap) => {
    if (!isPast(configMap) || cache.get(jobs, configMap.metadata)) return false;
    return readJobConfigMap(configMap).started || ageOf(configMap, now) > WITHDRAWN_KEPT_MS;
  });
  const heldOpen = finished
    .flatMap((job) => podsOfJob(context, cluster, job.metadata.name))
    .filter((pod) => pod.status?.phase === 'Running' && pod.spec?.activeDeadlineSeconds !== 1)
    .filter((pod) => Date.parse(exitOf(pod)?.finishedAt ?? '') + SIDECAR_GRACE_MS < now);

  const deletions = (kind: Kind<Resource>, objects: Stored<Resource>[]) =>
    objects.map(
      ({ metadata }) =>
        () =>
          kubernetes.delete(kind, metadata, { uid: metadata.uid }),
    );
  return [
    ...deletions(jobs, [...stray, ...tooMany]),
    ...deletions(configMaps, forgotten),
    // A deadline stops the sidecar and frees its quota, and unlike a deletion it keeps the log.
    ...heldOpen.map(
      ({ metadata }) =>
        () =>
          kubernetes.patch(pods, metadata, { spec: { activeDeadlineSeconds: 1 } }).catch(ignoreStatus(404)),
    ),
  ];
}

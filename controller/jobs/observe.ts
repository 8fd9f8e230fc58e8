import type * as z from 'zod';
import { type RecordedJob, undo } from '../../shared/api/cluster/record.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { observation } from '../../shared/contracts/jobs/membership.ts';
import { drifted } from '../../shared/contracts/jobs/objects.ts';
import { keys, progress, result } from '../../shared/contracts/jobs/protocol.ts';
import { parseJson } from '../../shared/json.ts';
import type { Stored } from '../../shared/kubernetes/api.ts';
import { type ConfigMap, configMaps, type Job, jobs, type Pod, pods } from '../../shared/kubernetes/kinds.ts';
import { WORKER_CONTAINER } from '../../shared/names.ts';
import { type ObservedJob, QUOTA_EXCEEDED } from '../../shared/planning/model.ts';
import { type Reason, stalled, waiting } from '../../shared/reason.ts';
import type { Context } from '../runtime/context.ts';
import { ageOf, latestEvent } from '../workloads/read/events.ts';
import { containerOf, isOnDeadNode, mountProblemOf, podProblemOf } from '../workloads/read/pod-problems.ts';
import { wasEvicted } from './eviction.ts';
import { isMisplaced } from './placement.ts';

const POD_EXPECTED_WITHIN_MS = 3000;
const ADMITTED_WITHIN_MS = 60_000;

/** What cannot be parsed is absent, and so permits nothing. */
export function readJobConfigMap({ data = {} }: ConfigMap): NonNullable<ObservedJob['configMap']> {
  const read = <T>(key: string, schema: z.ZodType<T>) => (key in data ? parseJson(schema, data[key]) : undefined);
  return {
    started: keys.started in data,
    withdrawn: keys.withdrawn in data,
    progress: read(keys.progress, progress),
    undo: read(keys.undo, undo),
    observation: read(keys.observation, observation),
    drifted: read(keys.drifted, drifted),
    result: read(keys.result, result),
  };
}

export const podsOfJob = ({ cache }: Context, cluster: Cluster, name: string) =>
  cache.ofCluster(pods, cluster).filter(({ metadata }) => metadata.labels?.['batch.kubernetes.io/job-name'] === name);

export const exitOf = (pod: Pod) => containerOf(pod, WORKER_CONTAINER)?.state?.terminated;

export const endOf = ({ status }: Job) =>
  status?.conditions?.find(({ type, status }) => status === 'True' && ['Complete', 'Failed'].includes(type));

async function problemOf({ kubernetes }: Context, job: Stored<Job>, pod: Stored<Pod> | undefined, now: number) {
  if (pod) return podProblemOf(pod, now) ?? mountProblemOf(kubernetes, pod, now);
  if (ageOf(job, now) < POD_EXPECTED_WITHIN_MS) return undefined;
  const suspension = job.status?.conditions?.find(({ type, status }) => type === 'Suspended' && status === 'True');
  if (suspension) {
    const say = now - Date.parse(suspension.lastTransitionTime ?? '') > ADMITTED_WITHIN_MS ? stalled : waiting;
    const advice = 'Have it admitted, or give the Jobs a queue that has room, with a label in spec.worker.labels.';
    return say('JobSuspended', `Job ${job.metadata.name} is suspended, as Kueue does until it admits a Job. ${advice}`);
  }
  const event = await latestEvent(kubernetes, job);
  if (event?.reason !== 'FailedCreate') return undefined;
  // Each attempt has a random pod name, which would change the status for nothing.
  const cause = event.message?.replace(/^.*Error creating: (pods "[^"]*" is forbidden: )?/, '') ?? '';
  return stalled(
    cause.includes('exceeded quota') ? QUOTA_EXCEEDED : 'PodNotCreated',
    `Job ${job.metadata.name} cannot get a pod: ${cause}`,
  );
}

async function observeJob(context: Context, cluster: Cluster, name: string, fresh: boolean): Promise<ObservedJob> {
  const ref = { name, namespace: cluster.namespace };
  const now = Date.now();
  const job = context.cache.get(jobs, ref);
  const all = podsOfJob(context, cluster, name);
  const live = all.filter((pod) => !exitOf(pod) && pod.status?.phase !== 'Failed');
  const pod = all.find(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === job?.metadata.uid));
  const exit = pod && exitOf(pod);
  // The worker's exit counts, because an injected sidecar may hold the Job open for ever.
  const ended = job !== undefined && (exit !== undefined || (endOf(job) !== undefined && live.length === 0));

  let configMap = context.cache.get(configMaps, ref);
  // The ConfigMap, or the last thing that the worker wrote to it, may not have reached the cache.
  const isOutage = /"(unreachable|no-manager)"/.test(configMap?.data?.[keys.observation] ?? '');
  if ((job && !configMap) || (ended && !configMap?.data?.[keys.result]) || (fresh && isOutage))
    configMap = await context.kubernetes.get(configMaps, ref);
  const problem: Reason | undefined = job && !ended ? await problemOf(context, job, pod, now) : undefined;
  return {
    exists: job !== undefined || live.length > 0,
    ended,
    lost:
      (job !== undefined && !configMap) || live.some((one) => isOnDeadNode(one, now) || isMisplaced(context, job, one)),
    evicted: job && wasEvicted(job, pod),
    ready: !ended && !!pod && !pod.metadata.deletionTimestamp && !!containerOf(pod, WORKER_CONTAINER)?.ready,
    problem,
    exit: exit ? `${exit.reason}, exit code ${exit.exitCode}` : job && (pod?.status?.message ?? endOf(job)?.message),
    configMap: configMap && readJobConfigMap(configMap),
  };
}

export const observeJobs = async (context: Context, cluster: Cluster, recorded: RecordedJob[], fresh: boolean) =>
  new Map(
    await Promise.all(
      recorded.map(async ({ name }) => [name, await observeJob(context, cluster, name, fresh)] as const),
    ),
  );

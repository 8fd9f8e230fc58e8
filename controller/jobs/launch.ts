import { attemptAsync } from 'es-toolkit';
import type { ClusterRecord, RecordedJob } from '../../shared/api/cluster/record.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { keys, type Request } from '../../shared/contracts/jobs/protocol.ts';
import { configMaps, jobs } from '../../shared/kubernetes/kinds.ts';
import { DISRUPTION_LANE } from '../../shared/planning/jobs/lanes.ts';
import { type Observed, QUOTA_EXCEEDED } from '../../shared/planning/model.ts';
import { stalled } from '../../shared/reason.ts';
import { isRefusal, problemOf } from '../../shared/reconcile/errors.ts';
import type { Context } from '../runtime/context.ts';
import { createIfAbsent } from '../runtime/ensure.ts';
import { causeOf } from './cause.ts';
import { observerData } from './handover.ts';
import { avoidingSilentNodes } from './placement.ts';
import { MAKING_ROOM } from './quota.ts';
import { jobMetadata, renderJob, type Worker } from './template.ts';

export interface Launcher {
  context: Context;
  cluster: Cluster;
  record: ClusterRecord;
  worker: Worker;
}

function jobConfigMap(
  { context, cluster, record, worker }: Launcher,
  job: RecordedJob,
  more: Record<string, string> = {},
) {
  const { operation, input } = job;
  const request: Request = {
    operation,
    cluster: { name: cluster.name, uuid: record.uuid },
    podUids: worker.podUids,
    connection: worker.connection,
    input,
  };
  const undo: Record<string, string> = job.lane === DISRUPTION_LANE ? { [keys.undo]: JSON.stringify(record.undo) } : {};
  const asked = {
    [keys.request]: JSON.stringify(request),
    [keys.cause]: JSON.stringify(causeOf(context, cluster, record, job)),
  };
  const forChecks = operation === 'observe' && observerData(context, cluster, record);
  return { metadata: jobMetadata(cluster, job), data: { ...asked, ...undo, ...forChecks, ...more } };
}

/** The name is in the record before either object exists, so doing this twice makes one Job. */
export async function startJob(launcher: Launcher, job: RecordedJob) {
  const { context, cluster, worker } = launcher;
  try {
    await createIfAbsent(context, configMaps, jobConfigMap(launcher, job));
    await createIfAbsent(context, jobs, avoidingSilentNodes(context, renderJob(cluster, job, worker)));
  } catch (error) {
    // The next reconcile starts it, and the cluster is no less ready meanwhile.
    if (problemOf(error) !== MAKING_ROOM) throw error;
  }
}

/** By then a reconcile has tried to create the Job. */
const CREATED_WITHIN_MS = 1000;

/** Gives each recorded Job that Kubernetes refuses to create its refusal, so that whoever asked for it can quote that. */
export async function withRefusals(launcher: Launcher, observed: Observed): Promise<Observed> {
  const { context, cluster, worker } = launcher;
  const all = new Map(observed.jobs);
  for (const job of observed.record.jobs) {
    const seen = all.get(job.name);
    if (!seen || seen.exists || job.withdrawnAt || observed.now - Date.parse(job.createdAt) < CREATED_WITHIN_MS)
      continue;
    const [error] = await attemptAsync(async () => {
      if (!seen.configMap) await context.kubernetes.dryRun(configMaps, jobConfigMap(launcher, job));
      await context.kubernetes.dryRun(jobs, avoidingSilentNodes(context, renderJob(cluster, job, worker)));
    });
    if (!isRefusal(error)) continue;
    const reason = error.message.includes('exceeded quota') ? QUOTA_EXCEEDED : 'KubernetesRefused';
    all.set(job.name, {
      ...seen,
      problem: stalled(reason, `Kubernetes refuses to create Job ${job.name}: ${error.message}`),
    });
  }
  return { ...observed, jobs: all };
}

export async function withdrawJob(launcher: Launcher, job: RecordedJob) {
  const { context } = launcher;
  const data = { [keys.withdrawn]: JSON.stringify(job.withdrawnAt) };
  const configMap = jobConfigMap(launcher, job, data);
  await createIfAbsent(context, configMaps, configMap);
  await context.kubernetes.patch(configMaps, configMap.metadata, { data });
}

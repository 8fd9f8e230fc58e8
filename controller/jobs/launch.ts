import type { Cluster } from '../../shared/cluster/resource.ts';
import { keys, type Request } from '../../shared/jobs/protocol.ts';
import { hasStatus, type Kind, type Manifest, type Resource } from '../../shared/kubernetes/api.ts';
import { configMaps, jobs } from '../../shared/kubernetes/kinds.ts';
import { DISRUPTION_LANE } from '../../shared/planning/lanes.ts';
import type { ClusterRecord, RecordedJob } from '../../shared/planning/record.ts';
import { namesOf } from '../../shared/planning/survey.ts';
import { listed } from '../../shared/reason.ts';
import type { Context } from '../manager/context.ts';
import { jobMetadata, renderJob, type Worker } from './template.ts';

export interface Launcher {
  context: Context;
  cluster: Cluster;
  record: ClusterRecord;
  worker: Worker;
}

export async function createIfAbsent<T extends Resource>(
  { cache, kubernetes }: Context,
  kind: Kind<T>,
  object: Manifest<T>,
) {
  if (cache.get(kind, object.metadata)) return;
  await kubernetes.create(kind, object).catch((error: unknown) => {
    if (!hasStatus(error, 409)) throw error;
  });
}

function causeOf(cluster: Cluster, { disruption }: ClusterRecord, { lane }: RecordedJob) {
  const spec = `generation ${cluster.generation} of the spec`;
  return disruption && lane === DISRUPTION_LANE
    ? `${disruption.action} ${listed(namesOf(disruption.nodes))}, for ${spec}`
    : `For ${spec}`;
}

function mailboxOf({ cluster, record, worker }: Launcher, job: RecordedJob, more: Record<string, string> = {}) {
  const { operation, input } = job;
  const request: Request = {
    operation,
    cluster: { name: cluster.name, uuid: record.uuid },
    connection: worker.connection,
    input,
  };
  const undo: Record<string, string> = job.lane === DISRUPTION_LANE ? { [keys.undo]: JSON.stringify(record.undo) } : {};
  const asked = {
    [keys.request]: JSON.stringify(request),
    [keys.cause]: JSON.stringify(causeOf(cluster, record, job)),
  };
  return { metadata: jobMetadata(cluster, job), data: { ...asked, ...undo, ...more } };
}

/** The name is in the record before either object exists, so doing this twice makes one Job. */
export async function startJob(launcher: Launcher, job: RecordedJob) {
  const { context, cluster, worker } = launcher;
  await createIfAbsent(context, configMaps, mailboxOf(launcher, job));
  await createIfAbsent(context, jobs, renderJob(cluster, job, worker));
}

export async function withdrawJob(launcher: Launcher, job: RecordedJob) {
  const { context } = launcher;
  const data = { [keys.withdrawn]: JSON.stringify(job.withdrawnAt) };
  const mailbox = mailboxOf(launcher, job, data);
  await createIfAbsent(context, configMaps, mailbox);
  await context.kubernetes.patch(configMaps, mailbox.metadata, { data });
}

import { backupSpec, type BackupSpec, type BackupStatus } from '../../../shared/api/backup/cluster-fields.ts';
import { snapshots } from '../../../shared/api/backup/snapshot.ts';
import { type Cluster, clusters, type OpenSearchCluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterSpec } from '../../../shared/api/cluster/spec.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { isFinished } from '../../../shared/api/one-off.ts';
import { parseSchedule } from '../../../shared/api/schedule.ts';
import type { Stored } from '../../../shared/kubernetes/api.ts';
import { messageOf } from '../../../shared/logging.ts';
import { labels, OPERATOR } from '../../../shared/names.ts';
import type { Context, Service } from '../../runtime/context.ts';
import { historyOf, requestSnapshot, type SnapshotResource } from './history.ts';

/** Finished resources of the schedule that stay, for each cluster. Retention does not depend on them. */
const HISTORY = 10;

/** The latest time of the schedule that has come since `since`. The earlier ones that were missed are dropped. */
export function dueRun({ schedule, timeZone }: Pick<BackupSpec, 'schedule' | 'timeZone'>, since: Date, now: Date) {
  if (!schedule) return undefined;
  const cron = parseSchedule(schedule, timeZone);
  const first = cron.nextRun(since);
  if (!first || first > now) return undefined;
  const [latest = first] = cron.previousRuns(1, now);
  return latest > first && latest <= now ? latest : first;
}

const OVERDUE_MS = 5 * 60_000;

/** When the next run will be overdue, unless something asks for it. */
export function overdueAt({ backup }: ClusterSpec, status: ClusterStatus) {
  const since = status.backup?.scheduledUntil;
  const next = backup?.schedule && since && parseSchedule(backup.schedule, backup.timeZone).nextRun(new Date(since));
  return next ? next.getTime() + OVERDUE_MS : undefined;
}

/** The warning, if a run is long due and nothing has asked for it, as when the last one has not ended. */
export function overdueOf(
  { spec }: Cluster,
  scheduledUntil: string | undefined,
  history: SnapshotResource[],
  now: Date,
) {
  if (!spec.backup || !scheduledUntil || spec.hibernate) return undefined;
  const due = dueRun(spec.backup, new Date(scheduledUntil), new Date(now.getTime() - OVERDUE_MS));
  if (!due) return undefined;
  if (spec.paused)
    return `The snapshot of ${due.toISOString()} has not been taken, because the cluster is paused or its spec is invalid. End the pause, or fix the spec.`;
  const running = history.find((run) => run.spec.scheduled && !isFinished(run.status ?? {}));
  return running
    ? `The snapshot of ${due.toISOString()} waits for OpenSearchSnapshot ${running.metadata.name}, which has not ended. Its status says why.`
    : `The snapshot of ${due.toISOString()} has not been asked for. If the cluster is ready, the operator's log says why.`;
}

/** The warning, if a run has made no good backup and its resource, which would say why, has been deleted or has expired. */
export function staleOf({ spec }: Cluster, { lastGoodAt, scheduledUntil }: BackupStatus, history: SnapshotResource[]) {
  if (!spec.backup || !lastGoodAt || !scheduledUntil) return undefined;
  // `lastGoodAt` is from a node's clock, which may be behind.
  const due = dueRun(spec.backup, new Date(Date.parse(lastGoodAt) + OVERDUE_MS), new Date(scheduledUntil));
  const hasResource = history.some(
    (run) => run.spec.scheduled && due && Date.parse(run.metadata.creationTimestamp) >= due.getTime() - OVERDUE_MS,
  );
  return due && !hasResource
    ? `The last good backup is from ${lastGoodAt}, which is older than spec.backup.schedule allows. Apply an OpenSearchSnapshot to take one now.`
    : undefined;
}

async function follow(context: Context, { metadata, ...resource }: Stored<OpenSearchCluster>) {
  const spec = resource.spec as ClusterSpec;
  const { backup: status, record } = (resource.status ?? {}) as ClusterStatus;
  if (!status?.scheduledUntil || metadata.deletionTimestamp || spec.paused || spec.hibernate) return;
  if (!record?.applied.join || (spec.restoreFrom && !record.applied.seed)) return;
  // The cluster's status reports a spec that cannot be parsed.
  const backup = backupSpec.safeParse(spec.backup).data;
  const due = backup && dueRun(backup, new Date(status.scheduledUntil), new Date());
  if (!due) return;

  // Named by its time, so that the same run cannot be asked for twice while `scheduledUntil` has not been updated yet.
  const name = `${metadata.name}-${due.toISOString().slice(0, 16).replace(/[-:]/g, '').replace('T', '-')}`;
  const runs = historyOf(context, metadata).filter((run) => run.spec.scheduled);
  if (runs.some((run) => run.metadata.name === name || !isFinished(run.status ?? {}))) return;
  const { repository, indices, verification } = backup;
  const reason = `Scheduled for ${due.toISOString()}.`;
  await requestSnapshot(context, metadata, name, { repository, indices, verification, reason, scheduled: true });
  context.log.info(`Asked for snapshot ${metadata.namespace}/${name}.`);

  // A user's own `scheduled` request may be kept in Git, and would run again.
  const own = runs.filter((run) => run.metadata.labels?.[labels.managedBy] === OPERATOR);
  for (const old of own.slice(0, -HISTORY))
    await context.kubernetes.delete(snapshots, old.metadata, { uid: old.metadata.uid });
}

/** Turns `spec.backup.schedule` into OpenSearchSnapshots. Each of them ends by applying retention. */
export const backupService: Service = {
  name: 'backups',
  kind: clusters,
  owns: [snapshots],
  intervalMs: 5000,
  async run(context, signal) {
    for (const cluster of context.cache.list(clusters)) {
      signal.throwIfAborted();
      const { namespace, name } = cluster.metadata;
      // One namespace that refuses the write must not keep the others from their backups.
      await follow(context, cluster).catch((error: unknown) =>
        context.log.warn(`Cannot ask for a snapshot of ${namespace}/${name}: ${messageOf(error)}`),
      );
    }
  },
};

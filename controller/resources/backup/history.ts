/** What the cluster's OpenSearchSnapshots, and the requests that delete or restore them, say about its snapshots. */
import { difference, isEqual, sortBy, union } from 'es-toolkit';
import type { BackupStatus } from '../../../shared/api/backup/cluster-fields.ts';
import { LATEST } from '../../../shared/api/backup/fields.ts';
import { restores, type RestoreSpec } from '../../../shared/api/backup/restore.ts';
import { snapshots, type SnapshotSpec, type SnapshotStatus } from '../../../shared/api/backup/snapshot.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { isFinished, type OneOffResource, WEEK_SECONDS } from '../../../shared/api/one-off.ts';
import { operationKind } from '../../../shared/api/operation/resource.ts';
import type { OperationSpec } from '../../../shared/api/operation/spec.ts';
import type { OperationStatus } from '../../../shared/api/operation/status.ts';
import { ignoreStatus, type Ref, type Stored } from '../../../shared/kubernetes/api.ts';
import { OPERATOR } from '../../../shared/names.ts';
import type { Context } from '../../runtime/context.ts';
import { ownedMetadata, type Owner } from '../../runtime/metadata.ts';
import { timestamp } from '../../status/conditions.ts';
import { updateStatus } from '../../status/update-status.ts';
import { isCopy } from '../one-off/origin.ts';

/** The API server has checked it against the schema, and filled in the defaults. */
export type SnapshotResource = Stored<OneOffResource> & { spec: SnapshotSpec; status?: SnapshotStatus };

/** A cluster's OpenSearchSnapshots, oldest first. */
export const historyOf = ({ cache }: Pick<Context, 'cache'>, cluster: Required<Ref>) =>
  sortBy(cache.has(snapshots) ? (cache.ofCluster(snapshots, cluster) as SnapshotResource[]) : [], [
    ({ metadata }) => metadata.creationTimestamp,
  ]);

/** Asks for a snapshot as a user would. The resource is deleted with the cluster, and the snapshot stays. */
export const requestSnapshot = ({ kubernetes }: Context, cluster: Owner, name: string, spec: Partial<SnapshotSpec>) =>
  kubernetes.create(snapshots, {
    metadata: ownedMetadata(cluster, name),
    spec: {
      opensearchCluster: { name: cluster.name },
      requester: OPERATOR,
      ttlSecondsAfterFinished: WEEK_SECONDS,
      ...spec,
    },
  });

/** A snapshot of other indices than the schedule's, or without its verification, must neither displace a backup nor hide that the backups fail. */
export const isBackupRun = ({ spec: { backup } }: Cluster, { scheduled, indices, verification }: SnapshotSpec) =>
  scheduled && isEqual(indices, backup?.indices) && (!backup?.verification || verification !== undefined);

/** So that the status stays small if nothing ever passes. The repository has its own mark of a failed verification. */
const MOST_NOT_GOOD = 1000;

/** The snapshots that count as no backup, whatever state the repository gives them. The names outlast their resources. */
export function notGoodNames(before: BackupStatus, history: SnapshotResource[], gone: string[] = []) {
  const named = (test: (spec: SnapshotSpec, status: SnapshotStatus) => unknown) =>
    history.flatMap(({ spec, status }) => (status?.snapshot && test(spec, status) ? [status.snapshot] : []));
  // From the start, because OpenSearch finishes a snapshot whose resource has been deleted.
  const unproven = named(({ verification }, { takenAt, phase }) => verification ?? (!takenAt && phase === 'Failed'));
  const settled = named((_spec, { verified, deletedAt }) => verified ?? deletedAt);
  return difference(union(before.notGood ?? [], unproven), [...settled, ...gone]).slice(-MOST_NOT_GOOD);
}

const isAfter = (time: string, other?: string) => !other || Date.parse(time) > Date.parse(other);

/** Updates the latest good and verified backups. They outlast their resources, until their snapshot is `gone`. */
export function latestBackups(
  cluster: Cluster,
  before: BackupStatus,
  history: SnapshotResource[],
  { now, uuid, gone = [] }: { now: Date; uuid: string | undefined; gone?: string[] },
) {
  const scheduledUntil = cluster.spec.backup?.schedule && (before.scheduledUntil ?? now.toISOString());
  const latest = { ...before, scheduledUntil };
  if (gone.includes(latest.lastGoodSnapshot ?? '')) latest.lastGoodAt = latest.lastGoodSnapshot = undefined;
  if (gone.includes(latest.lastVerifiedSnapshot ?? '')) latest.lastVerifiedAt = latest.lastVerifiedSnapshot = undefined;
  for (const { metadata, spec, status = {} } of history) {
    const { takenAt, snapshot = '', verified, clusterUUID, deletedAt } = status;
    if (spec.scheduled && latest.scheduledUntil && isAfter(metadata.creationTimestamp, latest.scheduledUntil))
      latest.scheduledUntil = metadata.creationTimestamp;
    // A resource may outlive its cluster, and then names a successor that never held that data.
    if (!uuid || clusterUUID !== uuid || deletedAt || gone.includes(snapshot)) continue;
    if (!takenAt || (spec.indices && !isBackupRun(cluster, spec)) || (spec.verification && !verified)) continue;
    if (isAfter(takenAt, latest.lastGoodAt)) Object.assign(latest, { lastGoodAt: takenAt, lastGoodSnapshot: snapshot });
    if (verified && isAfter(takenAt, latest.lastVerifiedAt))
      Object.assign(latest, { lastVerifiedAt: takenAt, lastVerifiedSnapshot: snapshot });
  }
  return latest;
}

/** The warning, if the schedule's last run has failed. Once the spec has no schedule, only a user's own runs count. */
export function failureOf({ spec: { backup } }: Cluster, history: SnapshotResource[]) {
  const runs = history.filter(({ spec }) => spec.scheduled && (backup?.schedule || spec.requester !== OPERATOR));
  const last = runs.findLast((run) => isFinished(run.status ?? {}) && !isCopy(run));
  return backup && last?.status?.phase === 'Failed'
    ? `OpenSearchSnapshot ${last.metadata.name} failed: ${last.status.message}`
    : undefined;
}

type DeletedSnapshot = { repository: string; snapshot: string };

/** The snapshots that `DeleteSnapshot` operations have deleted. */
export const deletedOnRequest = ({ cache }: Pick<Context, 'cache'>, cluster: Cluster): DeletedSnapshot[] =>
  (cache.has(operationKind) ? cache.ofCluster(operationKind, cluster) : []).flatMap(({ spec, status }) => {
    const { type, snapshots: { repository, name } = {} } = spec as OperationSpec;
    const isDone = type === 'DeleteSnapshot' && (status as OperationStatus | undefined)?.phase === 'Complete';
    return isDone && repository && name ? [{ repository, snapshot: name }] : [];
  });

/** Makes each finished OpenSearchSnapshot whose snapshot is gone say so. How it ended stays as it was. */
export async function reportDeleted(context: Context, history: SnapshotResource[], gone: DeletedSnapshot[]) {
  for (const resource of history) {
    const { spec, status } = resource;
    const isGone = gone.some((one) => one.repository === spec.repository && one.snapshot === status?.snapshot);
    if (!isGone || !status?.takenAt || !status.completionTime || status.deletedAt) continue;
    const note = `Snapshot ${status.snapshot} has been deleted from repository ${spec.repository}.`;
    const message = status.phase === 'Failed' ? `${status.message} ${note}` : note;
    const conditions = status.conditions?.map((one) => (one.message === status.message ? { ...one, message } : one));
    const fields = { message, deletedAt: timestamp() };
    await updateStatus(context, snapshots, resource, { fields, conditions }).catch(ignoreStatus(404));
  }
}

/** Its snapshot may hold the only copy of an index that was unmounted for an upgrade. */
const isFailedMount = ({ searchable, snapshot }: RestoreSpec, { phase }: { phase?: string }) =>
  searchable && snapshot !== LATEST && phase === 'Failed';

/** The snapshots that unfinished restores need, and who needs each. `_latest` may be any snapshot. */
export function neededSnapshots({ cache }: Pick<Context, 'cache'>, cluster: Cluster, { record }: ClusterStatus) {
  const { restoreFrom } = cluster.spec;
  const needs = (cache.has(restores) ? cache.ofCluster(restores, cluster) : [])
    .filter(({ spec, status }) => !isFinished(status ?? {}) || isFailedMount(spec as RestoreSpec, status ?? {}))
    .map(({ metadata, spec }) => ({
      snapshot: (spec as RestoreSpec).snapshot,
      by: `OpenSearchRestore ${metadata.name}`,
    }));
  if (restoreFrom && !record?.applied.seed) needs.push({ snapshot: restoreFrom.snapshot, by: 'spec.restoreFrom' });
  for (const { metadata, status } of cache.has(operationKind) ? cache.ofCluster(operationKind, cluster) : []) {
    const snapshot = (status as OperationStatus | undefined)?.result?.rehearsal?.snapshot;
    if (snapshot && !isFinished(status ?? {})) needs.push({ snapshot, by: `the rehearsal ${metadata.name}` });
  }
  // A restore whose resource has been deleted still finishes what it has begun.
  if (record?.restoring) needs.push({ snapshot: LATEST, by: 'a restore that has not ended' });
  if (cache.whyUnknown?.(restores)) needs.push({ snapshot: LATEST, by: 'a restore that could not be listed' });
  return needs;
}

import { compact, omit, uniq } from 'es-toolkit';
import { isBeforeUpgrade, type SnapshotSpec, type SnapshotStatus } from '../../../shared/api/backup/snapshot.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { type Call, operations, type OutputOf } from '../../../shared/contracts/jobs/operations.ts';
import { repositoryOf } from '../../../shared/contracts/jobs/repositories.ts';
import { digest } from '../../../shared/digest.ts';
import type { JobStatus } from '../../../shared/planning/jobs/lanes.ts';
import { counted, waiting } from '../../../shared/reason.ts';
import { size } from '../../../shared/size.ts';
import type { Context } from '../../runtime/context.ts';
import { complete, jobState, type State } from '../one-off/report.ts';
import type { OneOff } from '../one-off/requests.ts';
import { acceptedOf, openCollapses } from './collapses.ts';
import { historyOf, isBackupRun, neededSnapshots, notGoodNames } from './history.ts';

export type Snapshot = OneOff<SnapshotSpec, SnapshotStatus>;

export interface Stage {
  call: Call;
  /** What its output adds to the status. */
  record: (output: unknown) => Partial<SnapshotStatus> & { skipped?: string[] };
}

/** What the Jobs are told of the cluster's other snapshots. */
export function otherSnapshotsOf(context: Context, cluster: Cluster, status: ClusterStatus) {
  const { backup = {}, clusterUUID: uuid, version } = status;
  const history = historyOf(context, cluster);
  const accepted = acceptedOf(context, cluster, new Date());
  const held = openCollapses(backup.collapses ?? [], accepted).map(({ snapshot }) => snapshot);
  const notGood = notGoodNames(backup, history);
  const stored = history.filter(({ spec }) => spec.repository === cluster.spec.backup?.repository);
  const taken = compact(stored.map(({ status }) => status?.takenAt && !status.deletedAt && status.snapshot));
  return {
    spare: [...neededSnapshots(context, cluster, status).map(({ snapshot }) => snapshot), ...held],
    notGood,
    watched: uniq([...taken, ...notGood, ...held]),
    accepted,
    lastVerified: backup.lastVerifiedSnapshot,
    uuid,
    upgrading: version !== cluster.spec.general.version,
  };
}

/** The UID keeps a re-created resource from taking its predecessor's snapshot for its own. */
const nameOf = ({ metadata }: Snapshot) => `${metadata.name}-${metadata.uid.slice(0, 8)}`;

/** The Jobs that are still to run. Retention comes last, so that only a snapshot that has passed displaces another. */
export function stagesOf(cluster: Cluster, request: Snapshot, known: ReturnType<typeof otherSnapshotsOf>): Stage[] {
  const { spare, notGood, watched, accepted, lastVerified, uuid: clusterUUID, upgrading } = known;
  const { metadata, spec, status } = request;
  const { backup } = cluster.spec;
  const { indices, verification } = spec;
  const scheduled = isBackupRun(cluster, spec);
  const repository = repositoryOf(cluster.spec, spec.repository);
  const stored = { repository, snapshot: nameOf(request), owner: metadata.uid };
  const endsUpgradeBackup = backup?.upgradeRetention && isBeforeUpgrade(cluster.name, metadata.name);
  // Also without a retention, because it is what compares each backup with the one before.
  const prunes = backup?.repository === spec.repository && (scheduled || !!endsUpgradeBackup);
  // Without a schedule, the snapshots on request are the backups.
  const compare = !backup?.schedule && !indices && !prunes;
  const limits = {
    retention: scheduled ? backup?.retention : undefined,
    // The snapshot of an upgrade that is under way is the only way back, however long that takes.
    upgradeRetention: backup?.upgradeRetention && omit(backup.upgradeRetention, upgrading ? ['maxAge'] : []),
  };
  const stages: (Stage | false | undefined)[] = [
    !status.takenAt && {
      call: { operation: 'snapshot', input: { ...stored, indices, scheduled, accepted, lastVerified, compare } },
      record: (output) => ({ ...omit(operations.snapshot.result.parse(output), ['collapses']), clusterUUID }),
    },
    !status.verified &&
      verification && {
        call: { operation: 'verify', input: { ...stored, ...verification } },
        record: (output) => ({ verified: operations.verify.result.parse(output), clusterUUID }),
      },
    prunes && {
      call: { operation: 'prune', input: { repository, ...limits, spare, unsound: notGood, accepted, watched } },
      record: (output) => omit(operations.prune.result.parse(output), ['collapses', 'gone']),
    },
  ];
  return stages.filter((stage) => !!stage);
}

/** A retention that is edited meanwhile withdraws the Job that has the old one. */
export const jobOf = ({ metadata }: Snapshot, { call }: Stage) => ({
  call,
  key: `${metadata.uid}-${call.operation}-${digest(call.operation === 'prune' ? omit(call.input, ['watched']) : null, 4)}`,
});

/** What the lane's Job has found. It does not depend on the request, which may have ended. */
export function findingsIn({ operation, result }: JobStatus = {}): Partial<OutputOf<'prune'>> {
  const reports = operation === 'prune' || operation === 'snapshot';
  return reports && result?.outcome === 'succeeded' ? operations[operation].result.parse(result.output) : {};
}

export function finish(request: Snapshot, details: ReturnType<Stage['record']> = {}): State {
  const { indices = 0, documents, bytes, verified, pruned, skipped = [] } = { ...request.status, ...details };
  const measures = compact([
    documents !== undefined && counted(documents, 'document'),
    bytes !== undefined && size(bytes),
  ]);
  const parts = [
    `Snapshot ${nameOf(request)} holds ${counted(indices, 'index', 'indices')}${measures.length > 0 ? `, with ${measures.join(' and ')}` : ''}.`,
    verified && `Verified ${verified.indices} of them, with ${counted(verified.documents, 'document')}.`,
    pruned && `Retention deleted ${counted(pruned, 'earlier snapshot')}.`,
    ...skipped,
  ];
  return complete(parts.filter(Boolean).join(' '));
}

/** Stores what has become of the first of the stages. */
export function advance(request: Snapshot, stage: Stage, next: Stage | undefined, job: JobStatus) {
  const details = job.result?.outcome === 'succeeded' ? stage.record(job.result.output) : undefined;
  const starting = next && waiting('Starting', `Starting the ${next.call.operation} Job.`);
  const state = jobState(job, starting ? { phase: 'Running', ...starting } : finish(request, details));
  return request.report(state, { snapshot: nameOf(request), ...omit(details ?? {}, ['skipped']) });
}

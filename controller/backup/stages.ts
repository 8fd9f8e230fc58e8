import { repositoryOf } from '../../shared/backup/repositories.ts';
import type { SnapshotSpec, SnapshotStatus } from '../../shared/backup/snapshot.ts';
import type { Cluster } from '../../shared/cluster/resource.ts';
import { digest } from '../../shared/digest.ts';
import { operations, type Call } from '../../shared/jobs/operations.ts';
import type { ErrandReport } from '../../shared/planning/errands.ts';
import type { Task } from '../../shared/planning/model.ts';
import { complete, errandState, type State } from '../one-off/report.ts';
import type { OneOff } from '../one-off/requests.ts';
import { isBackupRun } from './history.ts';

export type Snapshot = OneOff<SnapshotSpec, SnapshotStatus>;

export interface Stage {
  call: Call;
  /** What its output adds to the status. */
  record: (output: unknown) => Partial<SnapshotStatus>;
}

/** The UID keeps a re-created resource from taking its predecessor's snapshot for its own. */
const nameOf = ({ metadata }: Snapshot) => `${metadata.name}-${metadata.uid.slice(0, 8)}`;

/** The Jobs that are still to run. Retention comes last, so that only a snapshot that has passed displaces another. */
export function stagesOf(cluster: Cluster, request: Snapshot, known: { spare: string[]; unsound: string[] }): Stage[] {
  const { metadata, spec, status } = request;
  const { backup } = cluster.spec;
  const { indices, verification } = spec;
  const scheduled = isBackupRun(cluster, spec);
  const repository = repositoryOf(cluster.spec, spec.repository);
  const stored = { repository, snapshot: nameOf(request), owner: metadata.uid };
  const retention = scheduled && backup?.repository === spec.repository ? backup.retention : undefined;
  const stages: (Stage | false | undefined)[] = [
    !status.takenAt && {
      call: { operation: 'snapshot', input: { ...stored, indices, scheduled } },
      record: (output) => operations.snapshot.result.parse(output),
    },
    !status.verified &&
      verification && {
        call: { operation: 'verify', input: { ...stored, ...verification } },
        record: (output) => ({ verified: operations.verify.result.parse(output) }),
      },
    retention && {
      call: { operation: 'prune', input: { repository, retention, ...known } },
      record: (output) => operations.prune.result.parse(output),
    },
  ];
  return stages.filter((stage) => !!stage);
}

/** A retention that is edited meanwhile withdraws the Job that has the old one. */
export const taskOf = ({ metadata }: Snapshot, { call }: Stage): Task => ({
  call,
  key: `${metadata.uid}-${call.operation}-${digest(call.operation === 'prune' ? call.input : null, 4)}`,
});

export function finish(request: Snapshot, details: Partial<SnapshotStatus> = {}): State {
  const { indices, verified, pruned } = { ...request.status, ...details };
  const parts = [
    `Snapshot ${nameOf(request)} holds ${indices} indices.`,
    verified && `Verified ${verified.indices} of them, with ${verified.documents} documents.`,
    pruned && `Retention deleted ${pruned} earlier snapshots.`,
  ];
  return complete(parts.filter(Boolean).join(' '));
}

/** Stores what has become of the first of the stages. */
export function advance(request: Snapshot, stage: Stage, next: Stage | undefined, report: ErrandReport) {
  const details = report.result?.outcome === 'succeeded' ? stage.record(report.result.output) : undefined;
  const state = errandState(report, () =>
    next
      ? { phase: 'Running', reason: 'Starting', message: `Starting the ${next.call.operation} Job.` }
      : finish(request, details),
  );
  return request.report(state, { snapshot: nameOf(request), ...details });
}

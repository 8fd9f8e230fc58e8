import { compact } from 'es-toolkit';
import { LATEST } from '../../../shared/api/backup/fields.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { isFinished } from '../../../shared/api/one-off.ts';
import { catalogue, discard } from '../../../shared/contracts/jobs/backups.ts';
import { readOnly, repositoryOf } from '../../../shared/contracts/jobs/repositories.ts';
import { counted } from '../../../shared/reason.ts';
import type { Context } from '../../runtime/context.ts';
import { collapsesFor } from '../backup/collapses.ts';
import { historyOf, neededSnapshots } from '../backup/history.ts';
import { complete, failed } from '../one-off/report.ts';
import { onlyReport, type Operation, singleJob } from './handler.ts';

/** A Job registers the repository that it is given, and a new cluster's source must stay read-only until it is restored. */
function repositoryFor({ spec }: Operation, cluster: Cluster, { record }: ClusterStatus) {
  const repository = repositoryOf(cluster.spec, spec.snapshots?.repository ?? '');
  const isSource = cluster.spec.restoreFrom?.repository === repository.name && !record?.applied.seed;
  return isSource ? readOnly(repository) : repository;
}

export function listHandler(operation: Operation, context: Context, cluster: Cluster, status: ClusterStatus) {
  const repository = repositoryFor(operation, cluster, status);
  const verifiable = historyOf(context, cluster).flatMap((one) => (one.spec.verification && one.status) ?? []);
  const passed = verifiable.map((one) => one.verified && one.snapshot);
  const input = {
    repository,
    snapshot: operation.spec.snapshots?.name,
    verified: compact([...passed, status.backup?.lastVerifiedSnapshot]),
    verifying: compact(verifiable.map((one) => !one.verified && !isFinished(one) && one.snapshot)),
    unsound: status.backup?.notGood ?? [],
    ...collapsesFor(context, cluster, status.backup),
  };
  return singleJob(operation, { operation: 'catalogue', input }, (output) => {
    const { snapshots, total } = catalogue.result.parse(output);
    const part =
      snapshots.length < total && !input.snapshot
        ? ` The list has the newest, and leaves out ${total - snapshots.length} more.`
        : '';
    const message = `Repository ${repository.name} holds ${counted(total, 'snapshot')}.${part}`;
    return { ...complete(message), result: { snapshots } };
  });
}

export function deleteHandler(operation: Operation, context: Context, cluster: Cluster, status: ClusterStatus) {
  const { spec } = operation;
  const snapshot = spec.snapshots?.name ?? '';
  const repository = repositoryFor(operation, cluster, status);
  const history = historyOf(context, cluster);
  const taking = history.find((one) => one.status?.snapshot === snapshot && !isFinished(one.status));
  const user =
    neededSnapshots(context, cluster, status).find((need) => [snapshot, LATEST].includes(need.snapshot))?.by ??
    (taking && `OpenSearchSnapshot ${taking.metadata.name}`);
  if (user) {
    const outcome = operation.status.startTime
      ? 'its deletion is stopped, if OpenSearch has not begun it'
      : 'it is not deleted';
    const message = `Snapshot ${snapshot} may be needed by ${user}, so ${outcome}.`;
    return onlyReport(operation, failed('SnapshotInUse', message));
  }
  return singleJob(operation, { operation: 'discard', input: { repository, snapshot } }, (output, _plan, job) => {
    // An earlier Job may have deleted it, and died before it could say so.
    const isRepeat = operation.status.jobs?.some((other) => other !== job);
    return discard.result.parse(output).found || isRepeat
      ? complete(`Deleted snapshot ${snapshot} from repository ${repository.name}.`)
      : failed('SnapshotMissing', `Repository "${repository.name}" has no snapshot ${snapshot}.`);
  });
}

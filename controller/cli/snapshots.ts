/** `kubectl opensearch snapshots`. A Job reads the repository, and the operation that asked for it holds the answer. */
import { Command } from 'commander';
import type { CatalogueEntry } from '../../shared/api/backup/catalogue.ts';
import { operationKind } from '../../shared/api/operation/resource.ts';
import type { OperationStatus } from '../../shared/api/operation/status.ts';
import { messageOf } from '../../shared/logging.ts';
import { size } from '../../shared/size.ts';
import { createRequest, waitUntilFinished } from './one-off.ts';
import { green, type Output, outputOption, plain, print, red, table } from './output.ts';
import { timeoutOption, type WaitOptions } from './progress.ts';
import { defaultRepository, repositoryOption } from './requests.ts';
import { findCluster, sessionOf } from './session.ts';

interface Options extends Output, WaitOptions {
  repository?: string;
  delete?: boolean;
  reason?: string;
}

/** The TTL of a listing operation, in case the command is interrupted before it can delete the operation. */
const LISTING_SECONDS = 600;

function notesOn({ latest, clusterUUID, problem }: CatalogueEntry, uuid: string | undefined) {
  const isForeign = clusterUUID && uuid && clusterUUID !== uuid;
  return [latest && '_latest', isForeign && `of cluster ${clusterUUID}`, problem].filter(Boolean).join('; ');
}

const describeSnapshots = (snapshots: CatalogueEntry[], uuid?: string) =>
  table([
    ['NAME', 'TAKEN', 'BY', 'STATE', 'INDICES', 'DOCUMENTS', 'SIZE', 'VERIFICATION', 'NOTES'],
    ...snapshots.map((one) => [
      plain(one.name),
      plain(one.takenAt?.replace(/\.\d+Z$/, 'Z') ?? '-'),
      one.takenBy ?? '-',
      plain(one.state ?? 'unreadable'),
      `${one.indices ?? '-'}`,
      `${one.documents ?? '-'}`,
      one.bytes === undefined ? '-' : size(one.bytes),
      one.verification ? { passed: green, pending: plain, failed: red }[one.verification](one.verification) : '-',
      plain(notesOn(one, uuid)),
    ]),
  ]);

function describeIndices({ indices = 0, indexNames }: Partial<CatalogueEntry> = {}) {
  if (!indexNames && indices > 0) return [`Indices: ${indices}, which are too many to name.`];
  return ['Indices:', ...(indexNames ?? []).map((index) => `  ${plain(index)}`)];
}

export const snapshotsCommand = new Command('snapshots')
  .description('list the snapshots in a repository, show one, or delete one')
  .argument('[cluster]')
  .argument('[snapshot]', 'only this one, with the names of its indices')
  .addOption(repositoryOption())
  .option('--delete', 'delete the snapshot from the repository')
  .option('--reason <text>', 'why, for the record')
  .addOption(timeoutOption())
  .addOption(outputOption())
  .action(async (clusterName: string | undefined, name: string | undefined, options: Options, command: Command) => {
    if (options.delete && !name) throw new Error('Name the cluster and the snapshot to delete.');
    const session = await sessionOf(command);
    const cluster = await findCluster(session, clusterName);
    const created = await createRequest(session, operationKind, cluster.metadata.name, 'snapshots', {
      snapshots: { repository: options.repository ?? defaultRepository(cluster), name },
      reason: options.reason,
      ...(options.delete
        ? { type: 'DeleteSnapshot' }
        : { type: 'ListSnapshots', ttlSecondsAfterFinished: LISTING_SECONDS }),
    });
    const ended = await waitUntilFinished(session, operationKind, created.metadata, options);
    const { phase, message = '', result } = ended.status as OperationStatus;
    if (!options.delete) {
      await session.kubernetes
        .delete(operationKind, ended.metadata, { uid: ended.metadata.uid })
        .catch((error: unknown) => console.error(plain(`The operation stays for ten minutes: ${messageOf(error)}`)));
    }
    if (phase === 'Failed') throw new Error(plain(message));
    if (options.delete) return print(options, ended, () => [green(message)]);

    if (!name) console.error(plain(message));
    const { clusterUUID } = (cluster.status ?? {}) as { clusterUUID?: string };
    print(options, result?.snapshots ?? [], (snapshots) => [
      ...describeSnapshots(snapshots, clusterUUID),
      ...(name ? ['', ...describeIndices(snapshots[0])] : []),
    ]);
  });

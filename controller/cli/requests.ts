import { Option } from 'commander';
import { restores, type RestoreSpec } from '../../shared/api/backup/restore.ts';
import { snapshots, type SnapshotStatus } from '../../shared/api/backup/snapshot.ts';
import { clusterSpec } from '../../shared/api/cluster/spec.ts';
import { operationKind } from '../../shared/api/operation/resource.ts';
import { type OperationSpec, waivableRule } from '../../shared/api/operation/spec.ts';
import type { OperationStatus } from '../../shared/api/operation/status.ts';
import { oneOffCommand } from './one-off.ts';
import type { ClusterResource } from './session.ts';

const list = (text: string, before: string[] = []) => [...before, ...text.split(',')];

/** The repository in `spec.backup`, or else the only one that the cluster declares. */
export function defaultRepository({ metadata, spec }: ClusterResource) {
  const { backup, general } = clusterSpec.safeParse(spec).data ?? {};
  const [first, second] = general?.snapshotRepositories ?? [];
  const name = backup?.repository ?? (second ? undefined : first?.name);
  if (!name) throw new Error(`Give --repository: cluster ${metadata.name} declares ${first ? 'several' : 'none'}.`);
  return name;
}

export const repositoryOption = () =>
  new Option('--repository <name>', "default: spec.backup's, or the only one declared");

const restart = oneOffCommand({
  name: 'restart',
  description: 'restart nodes one by one, under the safety rules',
  kind: operationKind,
  spec: (options: Omit<OperationSpec, 'type'>) => ({ type: 'Restart', ...options }),
})
  .option('--pool <component>', 'only this pool')
  .addOption(new Option('--node <pod>', 'only this node').conflicts('pool'))
  .option('--waive <rules>', `safety rules to skip, separated by commas: ${waivableRule.options.join(', ')}`, list);

const diagnose = oneOffCommand({
  name: 'diagnose',
  description: 'say in plain words what is wrong with a cluster, and what to do',
  kind: operationKind,
  spec: () => ({ type: 'Diagnose' }),
  result: ({ result }: OperationStatus) => result?.findings?.map((finding) => `- ${finding}`) ?? [],
});

const snapshot = oneOffCommand({
  name: 'snapshot',
  description: 'take a snapshot',
  kind: snapshots,
  spec: ({ repository, indices, verify }: { repository?: string; indices?: string[]; verify?: boolean }, cluster) => ({
    repository: repository ?? defaultRepository(cluster),
    indices,
    verification: verify && {},
  }),
  result: ({ snapshot }: SnapshotStatus) => (snapshot ? [`Snapshot: ${snapshot}`] : []),
})
  .addOption(repositoryOption())
  .option('--indices <patterns>', 'separated by commas; default: all', list)
  .option('--verify', 'restore it under temporary names and search it');

const restore = oneOffCommand({
  name: 'restore',
  description: 'restore indices from a snapshot',
  kind: restores,
  spec: (options: Partial<RestoreSpec>, cluster) => ({
    ...options,
    repository: options.repository ?? defaultRepository(cluster),
  }),
})
  .requiredOption('--snapshot <name>', 'its name in the repository, or _latest for the latest good one')
  .addOption(repositoryOption())
  .option('--indices <patterns>', 'separated by commas; default: all that do not begin with a dot', list)
  .option('--rename-pattern <regex>', 'what to replace in each name, such as (.+)')
  .option('--rename-replacement <text>', 'what takes its place, such as restored-$1')
  .option('--replace-existing', 'replace indices and data streams that exist, once their copies are complete')
  .option('--in-place', 'delete them first, to save disk space; they are lost if the restore fails')
  .option('--searchable', 'mount the indices read-only on warm nodes; the snapshot stays their only copy')
  .option('--manage-with-ism', 'let ISM templates take the restored indices')
  .option('--include-global-state', 'also overwrite persistent settings, templates, pipelines and scripts');

const promote = oneOffCommand({
  name: 'promote',
  description: 'make a standby writable for good',
  kind: operationKind,
  spec: () => ({ type: 'Promote' }),
});

export const requestCommands = [restart, snapshot, restore, promote, diagnose];

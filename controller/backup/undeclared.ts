import type { Cluster } from '../../shared/cluster/resource.ts';
import { listed } from '../../shared/reason.ts';
import type { Context } from '../manager/context.ts';
import { historyOf } from './history.ts';

/** The warning, if backups go to a repository that the spec lacks. A snapshot in it proves that somebody registered it. */
export function undeclaredRepository(context: Pick<Context, 'cache'>, cluster: Cluster) {
  const { backup, general } = cluster.spec;
  const declared = general.snapshotRepositories?.map(({ name }) => name) ?? [];
  if (!backup || declared.includes(backup.repository)) return undefined;
  const isProven = historyOf(context, cluster).some(
    ({ spec, status }) => spec.repository === backup.repository && status?.takenAt,
  );
  if (isProven) return undefined;
  return `spec.backup.repository is "${backup.repository}", but general.snapshotRepositories has ${declared.length > 0 ? `only ${listed(declared)}` : 'no entry'}. Every backup will fail, unless somebody else has registered that repository.`;
}

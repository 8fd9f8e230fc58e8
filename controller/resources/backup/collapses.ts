import { sortBy, uniqBy } from 'es-toolkit';
import type { BackupStatus, Collapse } from '../../../shared/api/backup/cluster-fields.ts';
import { clusters, type Cluster } from '../../../shared/api/cluster/resource.ts';
import { annotations } from '../../../shared/names.ts';
import { listed } from '../../../shared/reason.ts';
import type { Context } from '../../runtime/context.ts';

/** The time up to which the user has accepted collapses. One that is still to come would accept what nobody has seen. */
export function acceptedOf({ cache }: Pick<Context, 'cache'>, cluster: Cluster, now: Date) {
  const text = cache.get(clusters, cluster)?.metadata.annotations?.[annotations.acceptCollapse] ?? '';
  const time = /^\d{4}-\d\d-\d\dT/.test(text) ? Date.parse(text) : NaN;
  return time <= now.getTime() ? new Date(time).toISOString() : undefined;
}

/** Those that are neither accepted nor deleted, oldest first. Backups that fill up again accept nothing. */
export function openCollapses(all: Collapse[], accepted = '', gone: string[] = []) {
  const unique = uniqBy(all, ({ snapshot }) => snapshot);
  return sortBy(unique, ['takenAt']).filter(({ snapshot, takenAt }) => takenAt > accepted && !gone.includes(snapshot));
}

/** What a Job needs so that `_latest` goes by the same collapses as the warning. */
export function collapsesFor(context: Pick<Context, 'cache'>, cluster: Cluster, backup: BackupStatus | undefined) {
  const accepted = acceptedOf(context, cluster, new Date());
  return { accepted, collapses: openCollapses(backup?.collapses ?? [], accepted) };
}

export function collapseWarning({ name, namespace }: Cluster, collapses: Collapse[]) {
  const last = collapses.at(-1);
  if (!last) return undefined;
  const losses = collapses.map(
    ({ snapshot, indices, indexCount }) => `${snapshot} (${listed(indices, 3, indexCount)})`,
  );
  const command = `kubectl annotate opensearchcluster ${name} -n ${namespace} --overwrite ${annotations.acceptCollapse}=${last.takenAt}`;
  return `Later backups lack data that snapshot ${listed(losses, 3)} holds, so retention keeps it, and _latest passes over those that lack the data. Restore what was lost by mistake. Then accept the change: ${command}`;
}

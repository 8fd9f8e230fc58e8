import { compact, isEqual } from 'es-toolkit';
import type { ClusterSpec } from '../../../shared/api/cluster/spec.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';

/** What `spec.standby` does that its fields do not show. */
export function standbyNotes(before: ClusterSpec | undefined, after: ClusterSpec, { standby: status }: ClusterStatus) {
  const [was, is] = [before?.standby, after.standby];
  if (!is) return [];
  if (status?.promotedAt) return [`spec.standby has no effect: the cluster was promoted at ${status.promotedAt}.`];
  return compact([
    !was &&
      `The cluster will restore each new good snapshot of repository ${is.repository}, and refuse writes until it is promoted. It needs up to twice the disk space of the indices that it follows.`,
    !was && before && 'The operator refuses to make a standby of a cluster that has indices of its own.',
    was &&
      !isEqual([was.repository, was.indices], [is.repository, is.indices]) &&
      'The standby deletes its copy of each index that it no longer follows.',
    after.backup && !(was && before?.backup) && 'spec.backup takes effect when the standby is promoted.',
  ]);
}

import type { ClusterSpec } from '../../api/cluster/spec.ts';
import type { Repository } from './backups.ts';

export const readOnly = (repository: Repository): Repository =>
  repository.definition
    ? {
        ...repository,
        definition: { ...repository.definition, settings: { ...repository.definition.settings, readonly: true } },
      }
    : repository;

/**
 * Describes a repository for a Job. The repository in `restoreFrom` may belong to a cluster that still runs, and two
 * writers corrupt a repository, so it is read-only unless this cluster's backups also use it.
 */
export function repositoryOf({ general, restoreFrom, backup, standby }: ClusterSpec, name: string): Repository {
  const declared = general.snapshotRepositories?.find((repository) => repository.name === name);
  const definition = declared && { type: declared.type, settings: declared.settings };
  const repository = { name, definition, takeOverFrom: declared?.takeOverFrom };
  const isSource = name === standby?.repository || (name === restoreFrom?.repository && name !== backup?.repository);
  return isSource ? readOnly(repository) : repository;
}

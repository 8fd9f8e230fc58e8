import type { MountedRepository } from '../../shared/api/backup/cluster-fields.ts';
import type { ClusterSpec } from '../../shared/api/cluster/spec.ts';
import { locationOf } from '../../shared/contracts/mounts.ts';
import type { Issue } from '../../shared/exact-values.ts';
import { agreeing, counted } from '../../shared/reason.ts';

function locationIn({ general }: ClusterSpec, name: string) {
  const declared = general.snapshotRepositories?.find((repository) => repository.name === name);
  return declared && locationOf(declared);
}

/**
 * The repositories that an edit removes or moves although mounted indices read from them. The `repositories` Job
 * refuses that too, but only after the nodes have restarted without the repository's volume, plugin or credentials.
 */
export function mountedRepositoryIssues(last: ClusterSpec, spec: ClusterSpec, mounted: MountedRepository[] = []) {
  return mounted.flatMap(({ repository, location, indices }): Issue[] => {
    const [before, after] = [locationIn(last, repository), locationIn(spec, repository)];
    if (!before || after === before || (after && after === location)) return [];
    const message = `repository "${repository}" cannot be ${after ? 'moved' : 'removed'} while it holds the only copy of ${counted(indices, 'mounted index', 'mounted indices')}: put it back, or first delete ${agreeing(indices, 'that index', 'those indices')} or restore ${agreeing(indices, 'it', 'them')} without searchable`;
    return [{ path: ['general', 'snapshotRepositories'], message }];
  });
}

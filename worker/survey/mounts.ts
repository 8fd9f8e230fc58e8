import type { MountedRepository } from '../../shared/api/backup/cluster-fields.ts';
import { locationOf } from '../../shared/contracts/mounts.ts';
import type { Timeouts } from '../gateway/cluster.ts';
import { readMounts } from '../gateway/mounts.ts';
import { readRepositories } from '../gateway/repositories.ts';
import type { Gateway } from '../gateway/transport.ts';

export async function readMountedRepositories(gateway: Gateway, timeouts: Timeouts): Promise<MountedRepository[]> {
  const counts = Map.groupBy(await readMounts(gateway, timeouts), ({ repository }) => repository);
  if (counts.size === 0) return [];
  const registered = await readRepositories(gateway, timeouts.timeoutMs);
  return [...counts.keys()].sort().map((repository) => {
    const found = registered.get(repository);
    return { repository, location: found && locationOf(found), indices: counts.get(repository)?.length ?? 0 };
  });
}

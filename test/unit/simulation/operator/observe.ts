import type { Observed } from '../../../../shared/planning/model.ts';
import type { ClusterRecord } from '../../../../shared/planning/record.ts';
import { CLUSTER } from '../spec.ts';
import type { Store, World } from '../world.ts';

export function observe(world: World, cache: Store, record: ClusterRecord, fresh: boolean): Observed {
  const { sets, pods, claims, bootstrap } = fresh ? world.api : cache;
  const jobs = new Map();
  for (const { name } of record.jobs) {
    const job = cache.jobs.get(name);
    const mail = (job?.ended ? world.api : cache).mails.get(name);
    if (job ?? mail) jobs.set(name, { exists: !!job, ended: !!job?.ended, lost: false, ready: !!job?.ready, mail });
  }
  return {
    now: world.now,
    record,
    sets: [...sets.values()],
    pods: [...pods.values()],
    claims: [...claims.values()],
    revisions: world.revisions,
    bootstrap: bootstrap.get(CLUSTER),
    jobs,
    turns: world.turns && Number(world.now >= world.turns.nextAt),
    fresh: fresh ? { evicting: false } : undefined,
  };
}

import type { ClusterRecord } from '../../../../shared/api/cluster/record.ts';
import type { Observed } from '../../../../shared/planning/model.ts';
import { HOSTS, hostsFor } from '../kubernetes/kubelet.ts';
import { CLUSTER } from '../spec.ts';
import type { Objects, Store, World } from '../world.ts';

function withMark(world: World, pod: Objects['pods'], claims: Store['claims']): Objects['pods'] {
  const claim = pod.revision.volume === 'claim' ? claims.get(pod.name) : undefined;
  const machine = pod.host ?? claim?.host;
  if (machine && !HOSTS.includes(machine)) return { ...pod, marked: { machine, mark: 'is deleted', deleted: true } };
  if (!world.cordoned.has(machine) || world.deadHosts.has(machine)) return pod;
  const obstacle = hostsFor(world, claim?.local ? undefined : claim?.zone).length === 0 ? 'No machine.' : undefined;
  return { ...pod, marked: { machine, mark: 'is cordoned', obstacle } };
}

export function observe(world: World, cache: Store, record: ClusterRecord, fresh?: Observed['fresh']): Observed {
  const { sets, pods, claims, bootstrap } = fresh ? world.api : cache;
  const jobs = new Map();
  const isOutage = (name) => ['unreachable', 'no-manager'].includes(cache.configMaps.get(name)?.observation?.state);
  for (const { name } of record.jobs) {
    const job = cache.jobs.get(name);
    const configMap = (job?.ended || (fresh && isOutage(name)) ? world.api : cache).configMaps.get(name);
    if (job ?? configMap)
      jobs.set(name, { exists: !!job, ended: !!job?.ended, lost: false, ready: !!job?.ready, configMap });
  }
  return {
    now: world.now,
    record,
    sets: [...sets.values()],
    pods: [...pods.values()].map((pod) => withMark(world, pod, claims)),
    seesMachines: true,
    claims: [...claims.values()],
    revisions: world.revisions,
    bootstrap: bootstrap.get(CLUSTER),
    jobs,
    fresh,
  };
}

import { isEqual } from 'es-toolkit';
import { hasUndo } from '../../../../shared/api/cluster/record.ts';
import { splitNames } from '../../../../shared/contracts/cluster-state.ts';
import { checkEviction } from '../invariants/evictions.ts';
import { endPod, HOSTS, zoneOf } from '../kubernetes/kubelet.ts';
import { put, remove, resourceOf, volumeOf } from '../kubernetes/store.ts';
import { mayEvict } from '../kubernetes/workloads.ts';
import { stopProcess } from '../opensearch/coordination.ts';
import { CALLS } from '../operator/ports.ts';
import { advance, newController, refreshCaches } from '../operator/reconciler.ts';
import { endRun } from '../operator/workers.ts';
import { CLUSTER } from '../spec.ts';
import { isQuiet, tick } from '../tick.ts';
import { KINDS, note, type Objects, type World } from '../world.ts';
import { apply, type Happening } from './edits.ts';

export function inject(world: World, what: string) {
  note(world, `FAULT ${what}`);
  world.blame.lastFaultAt = world.now;
}

export function loseVolume(world: World, node: string) {
  const volume = volumeOf(world, node);
  if (volume) world.blame.lostVolumes.add(volume.id);
}

export function deletePod(world: World, { name, revision }: Objects['pods']) {
  if (revision.volume === 'emptyDir') loseVolume(world, name);
  put(world, 'pods', name, { deleting: true });
}

const onPod =
  (what: string, act: (world: World, pod: Objects['pods']) => void): Happening =>
  (world, choice) => {
    const pod = choice.pick([...world.api.pods.values()]);
    if (!pod) return;
    inject(world, `${pod.name} ${what}`);
    act(world, pod);
  };

export function killHosts(world: World, hosts: string[]) {
  inject(world, `the Kubernetes nodes ${hosts} die`);
  for (const host of hosts) world.deadHosts.set(host, world.deadHosts.get(host) ?? world.now);
  for (const { name, host } of world.api.pods.values()) if (hosts.includes(host)) stopProcess(world, name);
}

export function reviveHosts(world: World) {
  if (world.deadHosts.size > 0) note(world, 'the Kubernetes nodes return');
  world.deadHosts.clear();
}

/** The copy of the record is a reconcile behind the worker. The user has to clean up the settings that it has missed. */
function undoWhatIsNotCopied(world: World) {
  const { cluster, api, undoCopy } = world;
  const { jobs, undo } = resourceOf(world).record;
  const latest = api.configMaps.get(jobs.find(({ lane }) => lane === 'disruption')?.name)?.undo ?? undo;
  if (!cluster) return;
  if (isEqual(latest, undoCopy)) return void (hasUndo(latest) && world.reached.add('a record was inherited'));
  note(world, 'the user cleans up');
  const { excludedNames, allocation, awareness, votes } = cluster.users;
  Object.assign(cluster, { excludedNames, allocation, awareness, excludedVotes: votes.map((name) => ({ name })) });
}

/** The claims stay. What the new resource does not ask for is out of the operator's reach. */
export function recreate(world: World) {
  const { spec } = resourceOf(world);
  inject(world, 'the resource is deleted');
  undoWhatIsNotCopied(world);
  for (const pod of world.api.pods.values()) deletePod(world, pod);
  for (const kind of KINDS) if (kind !== 'pods' && kind !== 'claims') world.api[kind] = new Map();
  world.setViews.clear();
  world.revisions = new Map();
  world.runs = [];
  world.blame.takenDown.clear();
  if (world.cluster) world.cluster.setting = undefined;
  apply(world, spec);
  world.leader = newController(world);
}

const onRun =
  (what: string, act: (world: World, run: World['runs'][number]) => void): Happening =>
  (world, choice) => {
    const busy = world.runs.filter(({ job }) => job.lane !== 'observe');
    const run = choice.pick(busy.length > 0 ? busy : world.runs);
    if (!run) return;
    note(world, `FAULT ${run.job.name} ${what}`);
    world.reached.add(`a Job ${what}`);
    act(world, run);
  };

export async function wakeDeposed(world: World) {
  for (const controller of world.deposed.splice(0)) {
    note(world, 'FAULT a deposed leader wakes up');
    while ((await advance(world, controller)) !== 'done');
  }
}

export const faults: Record<string, Happening> = {
  deletePod: onPod('is deleted', deletePod),
  deleteEveryPod(world) {
    inject(world, 'every pod is deleted');
    for (const pod of world.api.pods.values()) deletePod(world, pod);
  },
  crashNode: onPod('is killed', (world, { name, running, host }) => {
    stopProcess(world, name);
    if (running && !world.deadHosts.has(host))
      put(world, 'pods', name, { running: false, ready: false, since: world.now });
  }),
  loseVolume: onPod('loses its volume', (world, pod) => {
    loseVolume(world, pod.name);
    endPod(world, pod);
    const claim = world.api.claims.get(pod.name);
    world.volumes.delete(claim?.uid);
    if (claim) remove(world, 'claims', pod.name);
  }),
  killHost: (world, choice) => killHosts(world, [choice.pick(HOSTS)]),
  killZone(world, choice) {
    const zone = zoneOf(choice.pick(HOSTS));
    killHosts(
      world,
      HOSTS.filter((host) => zoneOf(host) === zone),
    );
  },
  reviveHosts,
  /** Not bad luck: the budget is there to keep it apart from the operator's own disruptions. */
  evict(world, choice) {
    const pod = choice.pick([...world.api.pods.values()]);
    if (!pod) return;
    const granted = mayEvict(world, pod.name);
    world.reached.add(`an eviction was ${granted ? 'granted' : 'refused'}`);
    checkEviction(world, pod.name, granted);
    if (!granted) return;
    note(world, `FAULT ${pod.name} is evicted`);
    deletePod(world, pod);
  },
  stallWatch(world, choice) {
    const kind = choice.pick(KINDS);
    note(world, `FAULT the watch of ${kind} stalls`);
    world.leader.stuckUntil[kind] = world.now + choice.pick([20_000, 90_000, 400_000]);
  },
  /** A policy refuses some calls, or the API server fails them, before or after they take effect. */
  failCalls(world, choice) {
    const calls = [choice.pick(CALLS), ...CALLS.filter(() => choice.chance(0.15))];
    const [status, ms] = [choice.pick([403, 500, 504]), choice.pick([5000, 90_000, 400_000])];
    note(world, `FAULT ${calls} fail with ${status} for ${ms} ms`);
    world.failing = { calls, status, until: world.now + ms };
  },
  /** The nodes are well and serve their clients, so this is no bad luck that would excuse a restart. */
  partitionJobs(world, choice) {
    const ms = choice.pick([5000, 90_000, 400_000]);
    note(world, `FAULT the network cuts the Jobs off from the nodes for ${ms} ms`);
    world.partitionedUntil = world.now + ms;
  },
  restartController(world) {
    note(world, 'FAULT the controller restarts');
    world.leader = newController(world);
  },
  /** It freezes where that is most dangerous: with every check behind it, just before a write. */
  async deposeLeader(world, choice) {
    refreshCaches(world);
    for (let pause = 0; pause < 40 && !isQuiet(world); pause++) {
      const next = await advance(world, world.leader);
      if (next === 'done') await tick(world, false);
      else if (choice.chance(!next ? 0.03 : next.kind.endsWith('Job') ? 0.2 : 0.7)) break;
    }
    note(world, 'FAULT the leader freezes, and another takes over');
    if (world.leader.resume) world.deposed.push(world.leader);
    world.leader = newController(world);
  },
  wakeDeposed,
  killJob: onRun('died', endRun),
  failJob: onRun('failed', (world, run) => {
    const { name } = run.job;
    const { result, withdrawn } = world.api.configMaps.get(name);
    if (!result && !withdrawn)
      put(world, 'configMaps', name, { result: { outcome: 'failed', retryable: true, message: 'no' } });
    endRun(world, run);
  }),
  hangJob: onRun('hung', (world, run) => {
    run.hungUntil = world.now + world.random.pick([30_000, 100_000, 600_000]);
    if (run.job.lane === 'observe') put(world, 'jobs', run.job.name, { ready: false });
  }),
  repeatJob: onRun('ran twice', (world, { job, uuid }) => world.runs.push({ job, uuid })),
  recreate,
  /** The user reads the settings and adds to them, and takes care not to cross a worker's own read and write. */
  excludeByHand(world, choice) {
    const { cluster } = world;
    if (!cluster?.manager || resourceOf(world).record.jobs.some(({ lane }) => lane === 'disruption')) return;
    if (splitNames(cluster.excludedNames.persistent).some((name) => name.startsWith(`${CLUSTER}-`))) return;
    const layer = choice.pick(['persistent', 'transient']);
    note(world, `the user excludes a node (${layer}) and a vote`);
    world.reached.add('the user had exclusions');
    const add = (layers) => ({ ...layers, [layer]: [...splitNames(layers[layer]), 'theirs'].join(',') });
    cluster.excludedNames = add(cluster.excludedNames);
    cluster.users.excludedNames = add(cluster.users.excludedNames);
    if (!cluster.allocation.transient) cluster.allocation = cluster.users.allocation = { [layer]: 'all' };
    if (cluster.users.votes.length === 0) cluster.excludedVotes.push({ name: 'theirs' });
    cluster.users.votes = ['theirs'];
  },
};

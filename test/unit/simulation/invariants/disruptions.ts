import type { ClusterRecord, Disruption } from '../../../../shared/api/cluster/record.ts';
import { splitNames } from '../../../../shared/contracts/cluster-state.ts';
import { nodeName } from '../../../../shared/names.ts';
import type { Step } from '../../../../shared/planning/steps.ts';
import type { Write } from '../../../../shared/safety/converge.ts';
import { volumeOf } from '../kubernetes/store.ts';
import {
  answersJobs,
  excludedOf,
  homesFor,
  isMajority,
  managerIds,
  type Process,
  type Volume,
} from '../opensearch/state.ts';
import { scaledDesired } from '../operator/autoscaler.ts';
import { CLUSTER, rank, specOf } from '../spec.ts';
import { demand, type World } from '../world.ts';

/** No bad luck excuses these: the operator gives up a volume only when nothing depends on it. */
export function checkVolumeEnd({ cluster, blame }: World, volume: Volume) {
  if (!cluster || blame.lostVolumes.has(volume.id)) return;
  const survives = ({ id }: { id: string }) => id !== volume.id && !blame.lostVolumes.has(id);
  const last = cluster.shards.find(({ inSync }) => inSync.includes(volume) && !inSync.some(survives));
  demand(!last, 'no last copy destroyed', () => `${volume.id} has the last copy of ${last.index}/${last.shard}`);
}

function checkVoterEnd({ cluster, blame, volumes }: World, volume: Volume) {
  const ids = [...volumes.values()].map(({ id }) => id).filter((id) => !blame.lostVolumes.has(id));
  const fatal =
    cluster &&
    isMajority(cluster, ids) &&
    !isMajority(
      cluster,
      ids.filter((id) => id !== volume.id),
    );
  demand(!fatal, 'quorum kept', () => `without ${volume.id}, a majority of ${cluster.voters} can never return`);
}

/** The operator is about to stop a member. What follows is judged on what was so before the permit was given. */
function checkTakeDown(world: World, member: Process, { id, permit, action, job, request, move }: Disruption) {
  // A waiver excuses what its rule guards against, and only while the volume stays.
  const waived = (...rules: string[]) => rules.some((rule) => world.requests.get(request)?.waived.includes(rule));
  const waivedForRestart = (...rules: string[]) => job === 'restart' && waived(...rules);
  const { cluster, api, blame } = world;
  const { name } = member;
  const issuedAt = permit ? Date.parse(permit.issuedAt) : world.now;
  const staying = cluster.members.filter((other) => other !== member && !api.pods.get(other.name).deleting);
  const veterans = staying.filter(({ joinedAt }) => joinedAt < issuedAt);

  if (cluster.manager && !isMajority(cluster, managerIds(staying))) {
    // A manager that is away counts: the cluster has a majority to spare once it is back.
    const { pools } = scaledDesired(api);
    const absent = [...api.pods.values()].filter(
      (pod) =>
        pod.revision.manager &&
        pod.since < issuedAt &&
        pod.ordinal < pools.find((pool) => pool.name === pod.pool)?.replicas &&
        !cluster.members.some((other) => other.name === pod.name),
    );
    const unavoidable = permit?.outage && managerIds(veterans).length + absent.length < 2;
    demand(
      unavoidable || (permit?.outage && waivedForRestart('KeepQuorum')),
      'quorum kept',
      () => `without ${name} there is no majority of ${cluster.voters}`,
    );
    world.reached.add('an outage was announced');
  }
  for (const shard of cluster.shards.filter(({ copies }) => copies.some(({ on }) => on === member))) {
    const label = `${shard.index}/${shard.shard}`;
    if (!shard.copies.some(({ on, started }) => started && staying.includes(on))) {
      const home = shard.replicas === 0 && homesFor(cluster, shard).some((other) => veterans.includes(other));
      demand(
        permit?.outage && (!home || waivedForRestart('KeepLastCopy')),
        'never red',
        () => `${name} has the only live copy of ${label}`,
      );
    }
    const batched = [...blame.takenDown.values()].some(({ disruption }) => disruption === id);
    demand(
      batched || waived('ShardsRecovered') || !(shard.recoveringSince < issuedAt),
      'one copy at a time',
      () => `${name} goes while ${label} recovers`,
    );
  }

  if (waived('EveryNodePresent')) return;
  const { pools } = scaledDesired(api);
  for (const pod of api.pods.values()) {
    const down = blame.takenDown.get(pod.name);
    const kept = pod.ordinal < api.sets.get(pod.pool)?.replicas;
    const leaving = !(pod.ordinal < pools.find((pool) => pool.name === pod.pool)?.replicas);
    if (pod.name === name || !kept || down?.disruption === id) continue;
    // A pool is emptied from the top, so nodes that are leaving anyway must not hold up each other.
    if (action === 'Remove' && (leaving || blame.lastEditAt > issuedAt)) continue;
    // A temporary node that has never served takes nothing from the cluster by its absence, even if an edit now keeps it.
    const wasTemporary = blame.wasLeavingAt.get(pod.name) >= issuedAt;
    if (move && (leaving || wasTemporary) && !pod.everReady) continue;
    demand(!down, 'one disruption', () => `${name} goes while ${pod.name} is down by our doing`);
    const absent = !world.processes.has(pod.name) && pod.since < issuedAt;
    demand(!absent, 'one disruption', () => `${name} goes while ${pod.name} is absent`);
  }
}

/** A drill may take every copy and every vote at once, but only from a cluster that had them all, on claims. */
function checkKill({ cluster, api }: World, { name }: Process, { permit }: Disruption) {
  const { pool, revision } = api.pods.get(name);
  demand(
    api.sets.has(pool) && specOf(revision) === specOf(api.sets.get(pool).revision),
    'drills are safe',
    () => `${name} would return changed`,
  );
  const ailing = cluster.shards.find(({ recoveringSince }) => recoveringSince < Date.parse(permit.issuedAt));
  demand(!ailing, 'drills are safe', () => `${name} is killed while ${ailing.index}/${ailing.shard} recovers`);
}

/** Nobody could know of a fault that came after the last uncached read, or that Kubernetes does not show yet. */
const isBadLuck = ({ blame, api, processes }: World, readAt: number) =>
  blame.lastFaultAt >= readAt || [...api.pods.values()].some(({ name, running }) => running && !processes.has(name));

/** No permit can be had, so shards may be unavailable. The node keeps its volume, and the last one that we restarted is back. */
function checkCutOff({ api, blame, processes, reached }: World, name: string, unlucky: boolean) {
  reached.add('a node that no Job could reach was restarted');
  const { volume, data, manager } = api.pods.get(name).revision;
  demand(volume === 'claim' || !(data || manager), 'no last copy destroyed', () => `${name} has no claim`);
  const starting = [...blame.takenDown.keys()].find(
    (other) => other !== name && !processes.has(other) && api.pods.has(other) && !api.pods.get(other).problem,
  );
  demand(unlucky || !starting, 'one disruption', () => `${name} is restarted while ${starting} is down by our doing`);
}

/** Until the observer has reached the revisions that run now, nobody can tell a fault of the network from one of theirs. */
function looksCutOff({ now, partitionedUntil, api }: World, { applied }: ClusterRecord) {
  const running = [...api.pods.values()].map(({ pool, revision }) => `${pool}:${revision.id}`);
  const reached = splitNames(applied.observe);
  return now < partitionedUntil && (reached.length === 0 || reached.some((name) => !running.includes(name)));
}

function checkNodeEnd(world: World, name: string, forGood: boolean, record: ClusterRecord, readAt: number) {
  const { disruption } = record;
  const pod = world.api.pods.get(name);
  const volume = volumeOf(world, name);
  const unlucky = isBadLuck(world, readAt);
  if (volume && (forGood || pod?.revision.volume === 'emptyDir')) {
    checkVolumeEnd(world, volume);
    if (!unlucky) checkVoterEnd(world, volume);
  }
  if (!pod || pod.deleting || world.blame.takenDown.get(name)?.podUid === pod.uid) return;
  demand(
    disruption?.nodes.some((node) => node.name === name),
    'one disruption',
    () => `${name} goes, and is not the disruption in progress`,
  );
  const member = world.cluster?.members.find((process) => process.name === name);
  if (!member) return;
  world.reached.add(`a member went: ${disruption.action} after ${disruption.job}`);
  if (disruption.nodes.length > 1 && disruption.job === 'restart') world.reached.add('a batch went together');
  if (world.requests.get(disruption.request)?.waived.length > 0) world.reached.add('a member went under a waiver');
  if (disruption.retire) world.reached.add('a manager retired');
  // A node that joins unseen as its pod is deleted leaves the cluster as the permit found it.
  // Likewise for a node that was removed without a permit because it had never started, and started after that read.
  const unseen = disruption.permit
    ? member.joinedAt > Date.parse(disruption.permit.issuedAt)
    : disruption.action === 'Remove' && pod.startedAt >= readAt;
  const isCutOff = disruption.job === 'none' && (!answersJobs(member) || looksCutOff(world, record));
  if (isCutOff) checkCutOff(world, name, unlucky);
  else if (!unlucky && !unseen) (disruption.job === 'drill' ? checkKill : checkTakeDown)(world, member, disruption);
  world.blame.takenDown.set(name, { disruption: disruption.id, podUid: pod.uid, at: world.now });
}

/** The start script's guard is for a version that started unseen; one that Kubernetes has shown must be respected. */
function checkTemplate(
  { api, revisions, volumes }: World,
  { pool, revision, seen }: Step & { kind: 'applySet' },
  readAt: number,
) {
  const { version } = revisions.get(pool).find(({ id }) => id === revision);
  if (seen && rank(version) >= rank(api.sets.get(pool).revision.version)) return;
  for (const claim of api.claims.values()) {
    if (claim.pool !== pool || claim.deleting || claim.marks.retired) continue;
    if (!(volumes.get(claim.uid)?.openedAt < readAt)) continue;
    const pod = api.pods.get(claim.node);
    const shown = Math.max(rank(claim.marks.version), pod?.startedAt < readAt ? rank(pod.revision.version) : -1);
    demand(shown <= rank(version), 'no older version', () => `the volume of ${claim.node} is given to ${version}`);
  }
}

/** Called just before the API server accepts one of the operator's writes. */
export function checkStep(world: World, step: Step, record: ClusterRecord, readAt: number) {
  if (step.kind === 'deletePod' || step.kind === 'deleteClaim') {
    checkNodeEnd(world, step.node, step.kind === 'deleteClaim', record, readAt);
  }
  if (step.kind === 'deletePod' && record.disruption.action === 'Restart') {
    const { pool, revision, running } = world.api.pods.get(step.node);
    const next = world.api.sets.get(pool)?.revision.version ?? revision.version;
    demand(
      !running || rank(next) >= rank(revision.version),
      'no older version',
      () => `${step.node} is restarted on ${next}`,
    );
  }
  if (step.kind === 'applySet') checkTemplate(world, step, readAt);
  if (step.kind !== 'applySet' && step.kind !== 'scaleSet') return;
  const set = world.api.sets.get(step.pool);
  const sleeping = step.kind === 'scaleSet' ? step.sleeping : undefined;
  if (sleeping !== undefined) {
    world.reached.add('a pool hibernated');
    world.blame.lastFaultAt = world.now;
  }
  const kept = sleeping !== undefined && set.revision.volume === 'claim' ? sleeping : step.replicas;
  for (let ordinal = kept; ordinal < (set?.sleeping ?? set?.replicas); ordinal++) {
    const name = nodeName(CLUSTER, step.pool, ordinal);
    const volume = volumeOf(world, name);
    if (sleeping === undefined && set.sleeping === undefined) checkNodeEnd(world, name, true, record, readAt);
    else if (volume) checkVolumeEnd(world, volume);
    world.blame.takenDown.delete(name);
  }
}

/** Called just after a worker's write, which it decided on at `decidedAt`, when the members were `seen`. */
export function checkWorkerWrite({ cluster, blame }: World, write: Write, decidedAt: number, seen: Process[]) {
  if (blame.lastFaultAt >= decidedAt) return;
  if (write.kind === 'excludeVotes' && !write.nodes.some((name) => cluster.users.votes.includes(name))) {
    const left = managerIds(cluster.members).filter((id) => !cluster.excludedVotes.some((vote) => vote.id === id));
    demand(left.length > 0, 'a vote remains', () => 'the vote of every manager is excluded');
  }
  const excluded = excludedOf(cluster);
  // The worker cannot know that a node was evicted after it had looked.
  const dataNodes = [...cluster.members, ...seen].filter(({ revision }) => revision.data);
  const homeless = dataNodes.length > 0 && dataNodes.every(({ name }) => excluded.includes(name));
  const ours = write.kind === 'settings' && Object.values({ ...write.persistent, ...write.transient }).join();
  const added = ours && dataNodes.some(({ name, joinedAt }) => joinedAt < decidedAt && ours.split(',').at(-1) === name);
  demand(!(homeless && added), 'a home for new shards', () => 'every data node is excluded from allocation');
}

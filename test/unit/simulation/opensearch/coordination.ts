import { sortBy } from 'es-toolkit';
import { acts, note, Violation, type World } from '../world.ts';
import { dropCopies } from './allocation.ts';
import { isMajority, managerIds, type Cluster, type Process } from './state.ts';

const major = ({ revision }: Process) => parseInt(revision.version);

export function stopProcess(world: World, name: string) {
  const process = world.processes.get(name);
  world.processes.delete(name);
  const { cluster } = world;
  if (!cluster?.members.includes(process)) return;
  cluster.members = cluster.members.filter((member) => member !== process);
  if (cluster.manager && (cluster.manager === process || !isMajority(cluster, managerIds(cluster.members)))) {
    note(world, 'the cluster has no manager');
    cluster.manager = undefined;
  }
  if (cluster.manager) dropCopies(world, cluster);
  // Transient settings live in the managers' memory.
  if (managerIds(cluster.members).length === 0) {
    for (const owner of [cluster, cluster.users]) {
      owner.excludedNames = { persistent: owner.excludedNames.persistent };
      owner.allocation = { persistent: owner.allocation.persistent };
      owner.awareness = { persistent: owner.awareness.persistent };
    }
  }
}

/** Blank managers form a cluster when they are a majority of the list that one of them read at its start. */
function bootstrap(world: World) {
  const blank = [...world.processes.values()].filter(({ revision, volume }) => revision.manager && !volume.uuid);
  const listed = (names: string[]) => blank.filter(({ name }) => names.includes(name));
  const list = blank.map(({ initialManagers }) => initialManagers).find((all) => listed(all).length * 2 > all.length);
  if (!list) return;
  const old = [...world.volumes.values()].find(({ uuid, id }) => uuid && !world.blame.lostVolumes.has(id));
  const { cluster: before, blame } = world;
  // The list cannot be dropped before the UUID is known, so a cluster that loses its managers' volumes at once forms anew.
  if (old && !before.voters.some((id) => blame.lostVolumes.has(id))) {
    throw new Violation('one cluster', `${list} form a second cluster beside the one on ${old.id}`);
  }
  if (before) world.reached.add('a cluster was lost before its UUID was recorded');
  const founders = listed(list);
  world.cluster = {
    uuid: `uuid${++world.serial}`,
    members: [],
    voters: list.map((name) => founders.find((founder) => founder.name === name)?.volume.id ?? `placeholder ${name}`),
    excludedVotes: [],
    excludedNames: {},
    allocation: {},
    awareness: {},
    users: { excludedNames: {}, allocation: {}, awareness: {}, votes: [] },
    shards: world.replicas.flatMap((replicas, index) =>
      [0, 1].map((shard) => ({ index: `i${index}`, shard, replicas, copies: [], inSync: [], delayedUntil: 0 })),
    ),
  };
  note(world, `cluster ${world.cluster.uuid} forms`);
  elect(world, world.cluster);
}

function admit(world: World, cluster: Cluster, process: Process) {
  const { name, volume, revision } = process;
  note(world, `${name} joins`);
  cluster.members = [...cluster.members, process];
  process.joinedAt = world.now;
  volume.uuid = cluster.uuid;
  volume.metadata ||= revision.manager;
  for (const exclusion of cluster.excludedVotes) if (exclusion.name === name) exclusion.id ??= volume.id;
  if (world.blame.takenDown.get(name)?.podUid !== process.podUid) world.blame.takenDown.delete(name);
}

function elect(world: World, cluster: Cluster) {
  const voters = [...world.processes.values()].filter(
    ({ revision, volume }) => revision.manager && cluster.voters.includes(volume.id),
  );
  if (!isMajority(cluster, managerIds(voters))) return;
  for (const voter of voters) if (!cluster.members.includes(voter)) admit(world, cluster, voter);
  cluster.manager = world.random.pick(voters);
  note(world, `${cluster.manager.name} is elected`);
  dropCopies(world, cluster);
}

/** OpenSearch's Reconfigurator, with `auto_shrink_voting_configuration`. */
function reconfigure(world: World, cluster: Cluster) {
  const { members, voters, manager } = cluster;
  const retired = (id: string) =>
    cluster.excludedVotes.some((exclusion) => exclusion.id === id) ||
    members.some(({ volume, revision }) => volume.id === id && !revision.manager);
  const present = managerIds(members);
  const live = present.filter((id) => !retired(id));
  const kept = voters.filter((id) => !retired(id));
  const size = Math.max(live.length - (1 - (live.length % 2)), kept.length < 3 ? 1 : 3);
  if (size === voters.length && kept.length === size && [manager.volume.id, ...voters].every((id) => live.includes(id)))
    return;

  const preference = (id: string) =>
    (id === manager.volume.id ? 0 : 4) + (live.includes(id) ? 0 : 2) + (voters.includes(id) ? 0 : 1);
  const ids = [...new Set([...kept, ...live])].map((id) => ({ id }));
  const next = sortBy(ids, [({ id }) => preference(id), 'id'])
    .slice(0, size)
    .map(({ id }) => id);
  const same = next.length === voters.length && next.every((id) => voters.includes(id));
  if (same || !isMajority({ ...cluster, voters: next }, present)) return;
  note(world, `the voters are ${next}`);
  cluster.voters = next;
  if (!next.includes(manager.volume.id)) elect(world, cluster);
}

export function runCoordination(world: World) {
  if (!world.cluster?.manager && acts(world)) {
    if (world.cluster) elect(world, world.cluster);
    if (!world.cluster?.manager) bootstrap(world);
  }
  const { cluster } = world;
  if (!cluster?.manager) return;
  for (const process of world.processes.values()) {
    if (cluster.members.includes(process) || (process.volume.uuid ?? cluster.uuid) !== cluster.uuid) continue;
    // Once every member is on a later major version, the earlier one is barred.
    if (cluster.members.some((member) => major(member) <= major(process)) && acts(world))
      admit(world, cluster, process);
  }
  if (acts(world)) reconfigure(world, cluster);
}

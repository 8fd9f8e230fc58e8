import { uniqBy } from 'es-toolkit';
import { AWARENESS, type ClusterState, type ShardCopy } from '../../../../shared/contracts/cluster-state.ts';
import type { Observation } from '../../../../shared/contracts/jobs/membership.ts';
import { ALLOCATION, EXCLUDED_NAMES, type Write } from '../../../../shared/safety/converge.ts';
import { lastCopiesOf } from '../../../../shared/safety/last-copies.ts';
import type { World } from '../world.ts';
import { answersJobs, type Cluster, excludedOf, homesFor, isRecovering, type Shard } from './state.ts';
import { writeWeights } from './weights.ts';

const NO_HOME = { nowhereToGo: true, explanation: 'no node may take it' };
const NO_COPY = { nowhereToGo: false, explanation: 'no valid shard copy' };

function copiesOf(cluster: Cluster, each: Shard): ShardCopy[] {
  const { index, shard, copies, replicas, inSync } = each;
  const excluded = excludedOf(cluster);
  const homeless = () => (homesFor(cluster, each).length === 0 ? NO_HOME : undefined);
  const listed: ShardCopy[] = copies.map(({ on, started, movingTo }, position) => ({
    index,
    shard,
    primary: position === 0,
    state: movingTo ? 'RELOCATING' : started ? 'STARTED' : 'INITIALIZING',
    node: on.name,
    relocatingTo: movingTo?.name,
    obstacle: started && !movingTo && excluded.includes(on.name) ? homeless() : undefined,
  }));
  while (listed.length <= replicas) {
    const primary = listed.length === 0;
    const obstacle = primary && inSync.length > 0 ? NO_COPY : homeless();
    listed.push({
      index,
      shard,
      primary,
      state: 'UNASSIGNED',
      obstacle,
      neverAllocated: primary && inSync.length === 0,
    });
  }
  return listed;
}

export const membersOf = ({ members }: Cluster) => members.map(({ name, podUid }) => ({ name, podUid }));

export const snapshotOf = (cluster: Cluster): ClusterState => ({
  uuid: cluster.uuid,
  manager: cluster.manager.name,
  members: cluster.members.map(({ name, podUid, volume, revision }) => ({
    name,
    podUid,
    id: volume.id,
    version: revision.version,
    holdsData: revision.data,
    managerEligible: revision.manager,
  })),
  voters: cluster.voters,
  excludedVotes: cluster.excludedVotes.map(({ name }) => name),
  shards: [].concat(...cluster.shards.map((shard) => copiesOf(cluster, shard))),
  leastReplicas: Object.fromEntries(cluster.shards.map(({ index, replicas }) => [index, replicas])),
  excludedNames: cluster.excludedNames,
  allocation: cluster.allocation,
  awareness: cluster.awareness,
  weights: cluster.weights,
});

export function observationOf(world: World, withLastCopies = false): Observation {
  const { cluster, processes, now, partitionedUntil } = world;
  if (now < partitionedUntil) return { state: 'unreachable', message: '' };
  if (!cluster?.manager || !cluster.members.some(answersJobs))
    return { state: [...processes.values()].some(answersJobs) ? 'no-manager' : 'unreachable', message: '' };
  const red = cluster.shards.filter(({ copies }) => !copies[0]?.started);
  const green = cluster.shards.every(({ copies, replicas }) => copies[replicas]?.started);
  return {
    state: 'formed',
    uuid: cluster.uuid,
    members: membersOf(cluster),
    health: red.length > 0 ? 'red' : green ? 'green' : 'yellow',
    settled: red.length === 0 && !cluster.shards.some((shard) => isRecovering(cluster, shard)),
    manager: cluster.manager.name,
    versions: [],
    redIndices: red.map(({ index }) => index),
    fullDisks: [],
    lastCopies: withLastCopies ? lastCopiesOf(snapshotOf(cluster)) : undefined,
  };
}

export function send(cluster: Cluster, write: Write) {
  if (write.kind === 'clearVotes') cluster.excludedVotes = [];
  else if (write.kind === 'setWeights' || write.kind === 'clearWeights') writeWeights(cluster, write);
  else if (write.kind === 'excludeVotes') {
    const idOf = (name: string) => cluster.members.find((member) => member.name === name)?.volume.id;
    const added = write.nodes.map((name) => ({ name, id: idOf(name) }));
    cluster.excludedVotes = uniqBy([...cluster.excludedVotes, ...added], ({ name, id }) => `${name} ${id}`);
  } else {
    for (const layer of ['persistent', 'transient'] as const) {
      for (const [key, value] of Object.entries(write[layer] ?? {})) {
        const field = (
          { [EXCLUDED_NAMES]: 'excludedNames', [ALLOCATION]: 'allocation', [AWARENESS]: 'awareness' } as const
        )[key];
        cluster[field] = { ...cluster[field], [layer]: value ?? undefined };
      }
    }
  }
}

/** Who is in the cluster, votes and manages it, as OpenSearch would settle that. */
import { sortBy, union, uniq } from 'es-toolkit';
import { AWARENESS, isActive, memberNamed } from '../contracts/cluster-state.ts';
import type { ClusterNode, Layered, ClusterState } from '../contracts/cluster-state.ts';
import type { Observation } from '../contracts/jobs/membership.ts';
import type { ObservedPod } from '../planning/model.ts';
import { ALLOCATION, EXCLUDED_NAMES, type Write } from '../safety/converge.ts';
import { lastCopiesOf } from '../safety/last-copies.ts';
import { POD_UID } from '../safety/steering.ts';

/** A cluster of which nothing is known but its pods. */
export const blankClusterState = (uuid: string, manager: string): ClusterState => ({
  uuid,
  manager,
  members: [],
  voters: [],
  excludedVotes: [],
  shards: [],
  leastReplicas: {},
  excludedNames: {},
  allocation: {},
});

/** Ready pods are members. So are those that already were, and nodes that are not ours. */
export function admit(snapshot: ClusterState, pods: ObservedPod[]): ClusterState {
  const ours = pods.flatMap(({ name, uid, ready, revision }): ClusterNode[] => {
    const known = memberNamed(snapshot, name);
    if (known?.podUid === uid) return [known];
    const { data, specialised, warm, manager } = revision;
    const roles = { holdsData: data && !specialised, specialised, warm, managerEligible: manager };
    return ready ? [{ name, id: known?.id ?? name, podUid: uid, version: revision.version, ...roles }] : [];
  });
  return { ...snapshot, members: [...ours, ...snapshot.members.filter(({ podUid }) => podUid === '')] };
}

/** An odd number of managers vote, and three stay three unless a vote is taken away. The elected one is kept if it can be. */
export function elect(snapshot: ClusterState): ClusterState {
  const { members, excludedVotes, voters } = snapshot;
  const mayVote = ({ managerEligible, name }: ClusterNode) => managerEligible && !excludedVotes.includes(name);
  const live = sortBy(members.filter(mayVote), [
    ({ name }) => Number(name !== snapshot.manager),
    ({ id }) => Number(!voters.includes(id)),
  ]);
  const kept = voters.filter((id) => !members.some((member) => member.id === id && !mayVote(member)));
  if (!live[0]) return snapshot;
  const size = Math.max(live.length - 1 + (live.length % 2), kept.length >= 3 ? 3 : 1);
  const ids = live.map(({ id }) => id);
  return { ...snapshot, manager: live[0].name, voters: union(ids, kept).slice(0, size) };
}

export function applyWrite(snapshot: ClusterState, write: Write): ClusterState {
  if (write.kind === 'clearVotes') return { ...snapshot, excludedVotes: [] };
  if (write.kind === 'excludeVotes') return { ...snapshot, excludedVotes: union(snapshot.excludedVotes, write.nodes) };
  if (write.kind === 'clearWeights') return { ...snapshot, weights: { version: write.version + 1, values: {} } };
  if (write.kind === 'setWeights')
    return { ...snapshot, weights: { version: write.version + 1, attribute: POD_UID, values: write.values } };
  const written = (key: string, before: Layered = {}): Layered => {
    const value = (layer: keyof Layered) =>
      write[layer]?.[key] === null ? undefined : (write[layer]?.[key] ?? before[layer]);
    return { persistent: value('persistent'), transient: value('transient') };
  };
  return {
    ...snapshot,
    excludedNames: written(EXCLUDED_NAMES, snapshot.excludedNames),
    allocation: written(ALLOCATION, snapshot.allocation),
    awareness: { ...snapshot.awareness, ...written(AWARENESS, snapshot.awareness) },
  };
}

/** What the observer would say. */
export function observationOf({ uuid, manager, members, voters, shards }: ClusterState): Observation {
  if (members.filter(({ id }) => voters.includes(id)).length * 2 <= voters.length) {
    return { state: 'no-manager', message: 'No cluster manager is elected.' };
  }
  const missing = shards.filter((copy) => !isActive(copy));
  const redIndices = uniq(missing.filter(({ primary }) => primary).map(({ index }) => index));
  return {
    state: 'formed',
    uuid,
    manager,
    members: members.map(({ name, podUid }) => ({ name, podUid })),
    health: redIndices.length > 0 ? 'red' : missing.length > 0 ? 'yellow' : 'green',
    settled: missing.every(({ primary, obstacle }) => !primary && obstacle?.nowhereToGo),
    versions: uniq(members.map(({ version }) => version)),
    redIndices,
    fullDisks: [],
    lastCopies: lastCopiesOf({ members, voters, shards }),
  };
}

import { memoize } from 'es-toolkit';
import { effective, splitNames, type Layered, type Weights } from '../../../../shared/contracts/cluster-state.ts';
import { rank, type Revision } from '../spec.ts';

export interface Volume {
  /** The node id. */
  id: string;
  /** The start script's mark. */
  version?: string;
  /** When that version first opened it. */
  openedAt?: number;
  uuid?: string;
  /** The shards that have files on it, in sync or not. */
  shards: Set<Shard>;
  /** It holds the metadata of every index, as a manager's does. */
  metadata: boolean;
}

export const blankVolume = (id: string): Volume => ({ id, shards: new Set(), metadata: false });

export interface Process {
  name: string;
  podUid: string;
  revision: Revision;
  volume: Volume;
  initialManagers: string[];
  joinedAt?: number;
}

export interface Copy {
  on: Process;
  started: boolean;
  movingTo?: Process;
}

export interface Shard {
  index: string;
  shard: number;
  replicas: number;
  /** The assigned copies, the primary first. */
  copies: Copy[];
  /** The volumes that have every acknowledged write; none before the shard's first start. */
  inSync: Volume[];
  /** Delayed allocation: until then a replica waits for a node that has its files. */
  delayedUntil: number;
  /** Since when it has lacked a replica that some node could take. */
  recoveringSince?: number;
}

export interface Cluster {
  uuid: string;
  manager?: Process;
  members: Process[];
  voters: string[];
  /** A name is tied to an id once such a node is seen. */
  excludedVotes: { name: string; id?: string }[];
  excludedNames: Layered;
  allocation: Layered;
  awareness: Layered;
  weights?: Weights;
  setting?: unknown;
  shards: Shard[];
  /** What the user has set, and expects to find again. */
  users: { excludedNames: Layered; allocation: Layered; awareness: Layered; votes: string[]; weights?: Weights };
}

export const isMajority = ({ voters }: Cluster, ids: string[]) =>
  voters.filter((id) => ids.includes(id)).length * 2 > voters.length;

export const managerIds = (processes: Process[]) =>
  processes.filter(({ revision }) => revision.manager).map(({ volume }) => volume.id);

const namesIn = memoize(splitNames);

export const excludedOf = ({ excludedNames }: Cluster) => namesIn(effective(excludedNames));

/** The members that the deciders `same_shard`, `filter` and `node_version` allow another copy on. */
export function homesFor(cluster: Cluster, { copies }: Shard) {
  const excluded = excludedOf(cluster);
  const least = rank(copies[0]?.on.revision.version);
  return cluster.members.filter(
    (member) =>
      member.revision.data &&
      !copies.some(({ on, movingTo }) => on === member || movingTo === member) &&
      !excluded.includes(member.name) &&
      rank(member.revision.version) >= least,
  );
}

export const isRecovering = (cluster: Cluster, shard: Shard) =>
  shard.copies.some(({ started }) => !started) ||
  (shard.copies.length <= shard.replicas && homesFor(cluster, shard).length > 0);

export const answersJobs = ({ revision }: Process) => revision.defect !== 'tls';

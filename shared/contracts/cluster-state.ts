import type { Member } from '../api/cluster/record.ts';

export interface ClusterNode extends Member {
  id: string;
  /** `major.minor.patch` */
  version: string;
  holdsData: boolean;
  /** It lacks the `data` role, but holds shards of another kind through the `search` or `warm` role. */
  specialised?: boolean;
  /** It serves mounted indices, with or without the `data` role. */
  warm?: boolean;
  managerEligible: boolean;
  /** It was adopted, and `podUid` is known only from the controller. */
  lacksAttribute?: boolean;
}

/** Why OpenSearch cannot place or move a copy, from the allocation explanation. */
export interface Obstacle {
  /**
   * The cluster's layout rules out every node (`same_shard`, `node_version`, `awareness`, `filter`, `shards_limit`, or
   * its roles). It is false for a temporary cause, such as a full disk, too many retries or disabled allocation.
   */
  nowhereToGo: boolean;
  /** The nodes that could take the copy if they were not excluded from allocation. */
  excludedFrom?: string[];
  explanation: string;
}

export interface ShardCopy {
  index: string;
  shard: number;
  primary: boolean;
  state: 'STARTED' | 'RELOCATING' | 'INITIALIZING' | 'UNASSIGNED';
  /** `node` and `relocatingTo` are node names. A relocating copy is listed once, on its source node. */
  node?: string;
  relocatingTo?: string;
  /** A search replica, which only a `search` node of OpenSearch 3 can hold. */
  searchOnly?: boolean;
  /** An unassigned primary that has never been on a node, so no volume holds it. */
  neverAllocated?: boolean;
  /** Is set only if the worker has found that OpenSearch cannot allocate or move the copy. */
  obstacle?: Obstacle;
}

/** A cluster setting's value in each layer. A transient value hides a persistent one, even if it is empty. */
export interface Layered {
  persistent?: string;
  transient?: string;
}

/** The cluster's one set of weights for routing searches. Without `attribute`, none are in force. */
export interface Weights {
  /** Counts the changes, including deletions. */
  version: number;
  attribute?: string;
  /** The weight of each value of the node attribute. */
  values: Record<string, number>;
}

/** A complete view of a cluster, from its elected manager. The worker treats a partial reply as an error. */
export interface ClusterState {
  uuid: string;
  /** The elected manager's name. */
  manager: string;
  members: ClusterNode[];
  /** The node ids in `last_committed_config`. */
  voters: string[];
  /** The node names in `voting_config_exclusions`. */
  excludedVotes: string[];
  /** The copies of all indices, including closed and hidden ones. */
  shards: ShardCopy[];
  /** The fewest replicas that each index accepts: `number_of_replicas`, or the low end of `auto_expand_replicas`. */
  leastReplicas: Record<string, number>;
  /** Has a key for each mounted index. Is absent if there is none. */
  mounted?: Record<string, true>;
  /** `cluster.routing.allocation.exclude._name` */
  excludedNames: Layered;
  /** `cluster.routing.allocation.enable` */
  allocation: Layered;
  /** `AWARENESS`. The value in the elected manager's `opensearch.yml` counts if neither layer has one. */
  awareness?: Layered & { configured?: string };
  /** Is absent if the cluster has never had any. */
  weights?: Weights;
}

/** The part of a `ClusterState` that says which nodes vote. */
export interface Voting {
  members: Pick<ClusterNode, 'id' | 'name'>[];
  voters: string[];
}

export const effective = ({ persistent, transient }: Layered) => transient ?? persistent;

export const AWARENESS = 'cluster.routing.allocation.awareness.attributes';

/** The settings under which OpenSearch refuses every other change of a cluster setting. */
export const CLUSTER_BLOCKS = ['cluster.blocks.read_only', 'cluster.blocks.read_only_allow_delete'];

export const isSet = (value: unknown) => value === true || value === 'true';

export const splitNames = (list: string | undefined) =>
  (list ?? '')
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);

export const isActive = ({ state }: { state: string }) => state === 'STARTED' || state === 'RELOCATING';
export const isOn = (copy: ShardCopy, node: string) => copy.node === node || copy.relocatingTo === node;
export const shardId = ({ index, shard }: Pick<ShardCopy, 'index' | 'shard'>) => `${index}/${shard}`;

/** Returns a test for whether a copy is of the same shard as one of these. A set of `shardId`s is ten times slower. */
export function sharesShardWith(copies: ShardCopy[]) {
  const shardsOf = new Map<string, Set<number>>();
  for (const { index, shard } of copies) shardsOf.set(index, (shardsOf.get(index) ?? new Set<number>()).add(shard));
  return ({ index, shard }: ShardCopy) => shardsOf.get(index)?.has(shard) ?? false;
}

export const memberNamed = ({ members }: ClusterState, name: string) => members.find((member) => member.name === name);

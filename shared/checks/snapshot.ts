/** What the standing checks are evaluated over. A part that could not be read is absent. */
import type { DataSize, Intended } from '../contracts/jobs/checks.ts';

export interface Disk {
  total_in_bytes: number;
  available_in_bytes: number;
}

/** Each is a percentage or a ratio of used space, or a size of free space. */
export interface Watermarks {
  high: string;
  flood_stage: string;
}

export interface NodeSample {
  pool: string;
  holdsData: boolean;
  disk: Disk;
  storeBytes: number;
  /** The memory in use, as a fraction of the amount at which the parent circuit breaker rejects requests. */
  memory: number;
  /** The fraction of the search threads, or of the write threads if that is higher, that are at work. */
  busy: number;
  /** These count from the start of the node's process. */
  rejected: { writes: number; searches: number };
  tripped: Record<string, number>;
}

export interface Sample {
  at: number;
  /** By name, the members that answered. */
  nodes: Map<string, NodeSample>;
  /** Whether every member answered. */
  complete: boolean;
}

export interface IndexFacts {
  name: string;
  open: boolean;
  shards: number;
  replicas: number;
  /** Its data is in a repository: it is a searchable snapshot, or uses remote-backed storage. */
  remote: boolean;
  searchableSnapshot: boolean;
  /** `index.routing.allocation.enable` */
  allocation?: string;
  /** The index of which it is a shrink, a split or a clone. */
  resizedFrom?: string;
}

export const FLOOD_BLOCK = 'index.blocks.read_only_allow_delete';

export interface IndexBlock {
  index: string;
  setting: string;
  /** Whether a policy, a declared index or a restore has set it. Is absent while the worker does not know. */
  deliberate?: boolean;
}

export interface Snapshot {
  intended: Intended;
  settings?: Record<'persistent' | 'transient', Record<string, unknown>>;
  blocks?: IndexBlock[];
  /** `enforced` is `cluster.routing.allocation.disk.threshold_enabled`. */
  watermarks?: Watermarks & { enforced: boolean };
  /** How many open shards the cluster may have with all data nodes of its spec, including replicas. */
  shardLimit?: number;
  /** `cluster.max_shards_per_node` */
  shardsPerNode?: number;
  indices?: IndexFacts[];
  /** For each index that may have a very large shard, the bytes of its largest. */
  largestShards?: { index: string; bytes: number }[];
  /** The samples of the last `WINDOW_MS` and one before them, oldest first. The last is current. */
  samples?: Sample[];
  /** One sentence for each provider of `spec.security.login` that has a fault. */
  providerFaults?: string[];
  sizes: DataSize[];
}

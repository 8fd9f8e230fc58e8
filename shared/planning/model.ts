import type { ClusterRecord, Undo } from '../api/cluster/record.ts';
import type { Observation } from '../contracts/jobs/membership.ts';
import type { Call, InputOf } from '../contracts/jobs/operations.ts';
import type { Result } from '../contracts/jobs/protocol.ts';
import { type Reason, waiting } from '../reason.ts';
import type { DisruptionRequest } from './disruption-request.ts';
import type { Fleet } from './fleet.ts';

/** What the planner knows of one pod template and its configuration. */
export interface RevisionInfo {
  id: string;
  /**
   * A digest of what the spec asked for. Revisions that share it differ only in how the operator rendered them, and
   * that restarts no node. Absent where it is the id.
   */
  specDigest?: string;
  version: string;
  manager: boolean;
  data: boolean;
  /** It is given shards as a `warm` or `search` node, and lacks the `data` role itself. */
  specialised?: boolean;
  /** It serves mounted indices, with or without the `data` role. */
  warm?: boolean;
  /** The attributes without which it gives a node no shard, if it is the elected manager. */
  awareness?: string[];
  /** `claim`, `emptyDir`, or `hostPath:` and the path. */
  volume: string;
}

export interface ClaimShape {
  bytes: number;
  /** Absent in a template that leaves it to the cluster's default. */
  storageClass?: string;
  accessModes: string[];
}

export interface DesiredPool {
  name: string;
  replicas: number;
  manager: boolean;
  /** Absent while something that its pods need is missing. */
  revision?: RevisionInfo;
  claim?: ClaimShape;
  replacesLocalVolumes?: boolean;
  /** If the pool has a disruption budget of its own, whether the user lets that allow an eviction. */
  ownBudget?: 'open' | 'closed';
}

/** The one way to ask for a Job. */
export interface DesiredJob {
  /** A group of Jobs that run one at a time. */
  lane: string;
  /** What the Job is for. A new key withdraws the lane's running Job. */
  key: string;
  call: Call;
  /** What its failures are counted against, if that outlasts `key`. */
  retryKey?: string;
  skipRateLimit?: boolean;
  /** At this age the Job is replaced. It runs on until its successor is ready, as it does after a change of `key`. */
  overlapAfterMs?: number;
  /** Why it may not run now. Its status then gives this reason. */
  blockedBy?: Reason;
}

/** The lane of the Job that checks a cluster before it is adopted. It alone runs before the cluster has a UUID. */
export const ADOPTION_LANE = 'adopt';

/** The lane of the Jobs that other resources ask for. The prefix is stored in `status.record`. */
export const resourceLane = (name: string) => `errand/${name}`;
export const isResourceLane = (lane: string) => lane.startsWith(resourceLane(''));

export interface ServedCertificates {
  /** Absent for a new cluster's. */
  since?: number;
  notAfter: number;
}

/** The spec, reduced to what decisions depend on. */
export interface Desired {
  name: string;
  uid: string;
  generation: number;
  version: string;
  pools: DesiredPool[];
  paused: boolean;
  hibernate: boolean;
  drainBeforeRestart: boolean;
  batchSize: number;
  steerSearches?: boolean;
  restartOnCordon?: boolean;
  /** The user supplies a certificate for each node of the spec, so a temporary node could not join. */
  lacksSpareCertificate?: boolean;
  rejoinMs: number;
  window?: { schedule: string; timeZone: string; durationMs: number };
  /** The user's keys in `opensearch.yml`. */
  nodeSettings: string[];
  clusterSettings: InputOf<'settings'>['set'];
  repositories?: InputOf<'repositories'>['repositories'];
  /** The restore that the cluster starts from. */
  seed?: InputOf<'seed'>;
  /** What the cluster follows, unless it has been promoted. */
  standby?: Omit<InputOf<'follow'>, 'reported'>;
  /** Why no node may be given a later version yet, although the preflight has passed. */
  upgradeHold?: Reason;
  /** The certificates that the nodes' Secret has held, oldest first. */
  served?: ServedCertificates[];
  /** The Jobs that the cluster's Secrets and its other resources ask for. */
  jobs: DesiredJob[];
  /** The lanes of the resources that could not be read. Their Jobs are left as they are. */
  unknownLanes?: string[];
  request?: DisruptionRequest;
  /** The pools whose load the observer reports. */
  measured?: string[];
  /** Changes when Jobs need another pod template or other credentials. */
  worker: string;
}

/** An object as it was seen: a write that carries this fails if the object has changed since. */
export interface Seen {
  uid: string;
  resourceVersion: string;
}

interface Disruptable extends Seen {
  deleting: boolean;
  /** The id of the last disruption that was revoked on it. */
  fence?: number;
}

export interface ObservedSet extends Disruptable {
  pool: string;
  replicas: number;
  createdAt: number;
  /** While it hibernates, the number of nodes to wake. */
  sleeping?: number;
  revision: RevisionInfo;
  claim?: ClaimShape;
  /** The StatefulSet controller has seen this template, so the next pod will be made from it. */
  acknowledged: boolean;
  /** Why a pod cannot be created. */
  problem?: Reason;
}

/** A pod's machine is marked for removal, or has been deleted. */
export interface Marked {
  /** The Kubernetes node that the pod runs on, or that has the local volume which it waits for. */
  machine: string;
  /** Such as "is cordoned". */
  mark: string;
  deleted?: boolean;
  /** Why the pod could not be scheduled elsewhere, even with a new volume in place of a local one. */
  obstacle?: string;
  /** The pod tolerates the mark. That is then the obstacle, and a new pod can still be scheduled. */
  tolerated?: boolean;
}

export interface ObservedPod extends Disruptable {
  name: string;
  pool: string;
  ordinal: number;
  revision: RevisionInfo;
  scheduled: boolean;
  /** The Kubernetes node that it is scheduled on. */
  host?: string;
  marked?: Marked;
  /** An init container that somebody has added, as a backup tool does, has yet to finish with the data volume. */
  restoring?: boolean;
  /** When the OpenSearch container last started; absent if it never has. */
  startedAt?: number;
  running: boolean;
  crashLooping: boolean;
  ready: boolean;
  everReady: boolean;
  /** When it was created, or its readiness last changed. */
  since: number;
  zone?: string;
  /** The container refused to start because this later version has opened its volume. */
  newerVersion?: string;
  /** OpenSearch refused to start because its volume holds what only a role that it lacks may have. */
  lacksRole?: boolean;
  /** Set only where the node cannot reload its certificates. */
  certificateExpiry?: number;
  /** Why a member's pod is not ready, once that has lasted. Only one pod of a pool has it. */
  unreadyCause?: string;
  problem?: Reason;
}

export interface ClaimMarks {
  uuid?: string;
  version?: string;
  data: boolean;
  manager: boolean;
  retired: boolean;
  /** The pool's `diskSize` when the claim last met it. A claim that somebody else has grown is larger than this. */
  diskSize?: number;
}

export interface ObservedClaim extends Disruptable, ClaimShape {
  node: string;
  pool: string;
  ordinal: number;
  createdAt: number;
  /** `Restoring` has no volume yet either, but will get one that holds data. */
  phase: 'Pending' | 'Restoring' | 'Bound' | 'Lost';
  /** Whether its volume is on one machine's own disk. */
  local?: boolean | 'unknown';
  /** What the volume has; `bytes` is what was asked for. */
  capacity?: number;
  marks: ClaimMarks;
  /** Since when the disk has been larger than the file system on it. */
  resizePendingSince?: number;
  problem?: Reason;
}

export interface ObservedJob {
  /** The Job or one of its pods exists. */
  exists: boolean;
  /** The worker has exited or the Job has finished. The fields from the ConfigMap are then final. */
  ended: boolean;
  /** Its pod is on a Kubernetes node that no longer answers, or somebody has deleted its ConfigMap. */
  lost: boolean;
  /** Kubernetes has evicted or preempted its pod, which is no failure of the Job's. */
  evicted?: boolean;
  ready: boolean;
  /** Why it has no running pod. */
  problem?: Reason;
  /** How it ended, as Kubernetes tells it. */
  exit?: string;
  /** Its ConfigMap, if that exists. */
  configMap?: {
    started: boolean;
    withdrawn: boolean;
    progress?: Reason;
    undo?: Undo;
    observation?: Observation;
    /** The tickets of the probes that the observer has seen fail. */
    drifted?: string[];
    result?: Result;
  };
}

export interface Observed {
  /** The time just before the objects were read. */
  now: number;
  record: ClusterRecord;
  sets: ObservedSet[];
  pods: ObservedPod[];
  claims: ObservedClaim[];
  /** For each pool, the revisions that are stored and so can be returned to, oldest first. */
  revisions: ReadonlyMap<string, RevisionInfo[]>;
  bootstrap?: Seen & { managers: string[] };
  /** By name, for the Jobs in the record. */
  jobs: ReadonlyMap<string, ObservedJob>;
  /**
   * Present when the sets, pods, claims and bootstrap list were read past the cache. In the stage `Spending` the
   * disruption budgets were closed first, and `evicting` tells whether an eviction had already been granted.
   */
  fresh?: {
    evicting: boolean;
    /** Why the budgets could not be closed. */
    refusal?: Reason;
  };
  /** For pools among the last plan's `newClaims`, why Kubernetes would not provide a new claim. Comes with `fresh`. */
  refusedClaims?: ReadonlyMap<string, Reason>;
  /** Whether Nodes can be listed. If not, no pod is `marked`. */
  seesMachines?: boolean;
  /** The list of Nodes has failed for a reason that passes, so it is not known which pods are marked. */
  awaitsMachines?: boolean;
  /** How many Jobs the rate limiter lets this cluster start, clean-up aside. Absent for any number. */
  jobStarts?: number;
  /** Absent without limits on rollouts. With `fresh` and a claimed slot, it too was read past the cache. */
  fleet?: Fleet;
  /**
   * Why a part of the cluster is unknown or cannot be used. The plan then changes no workload and closes the budgets,
   * and goes on observing and cleaning up.
   */
  incomplete?: Reason[];
}

/** The quota refuses the Job's pod. */
export const QUOTA_EXCEEDED = 'QuotaExceeded';

/** Why a cluster that starts from a snapshot is not ready, and takes and deletes no snapshot. */
export function awaitedSeed({ name, seed }: Desired, { applied }: ClusterRecord) {
  return seed && applied.seed === undefined
    ? waiting('Restoring', `Cluster ${name} is still to be restored from snapshot ${seed.snapshot}.`)
    : undefined;
}

import * as z from 'zod';
import { reason } from '../../reason.ts';
import type { restoredFigures } from '../backup/fields.ts';
import type { StandbyStatus } from '../backup/standby.ts';

/** A node that has joined. `podUid` is its `node.attr.pod_uid`, which changes when its pod is recreated. */
export const member = z.object({
  name: z.string().describe("The node's name, which is its pod's."),
  podUid: z.string().describe('The UID of the pod that it runs in.'),
});
export type Member = z.infer<typeof member>;

/** A node whose pod the operator has deleted. */
export const returning = z.object({
  name: z.string().describe("The node's name."),
  podUid: z.string().optional().describe('The UID of the pod that was deleted.'),
  until: z.string().describe('When the operator resumes allocation even if the node has not returned.'),
});
export type Returning = z.infer<typeof returning>;

export const undo = z.object({
  excluded: z.array(z.string()).describe('Nodes that the operator has added to the allocation exclusions.'),
  votes: z.array(z.string()).describe('Nodes whose vote the operator has excluded.'),
  othersVotes: z
    .array(z.string())
    .describe('Voting exclusions that others made, to be put back because OpenSearch can only clear all at once.'),
  allocation: z
    .object({ prior: z.string().optional().describe('The transient value to put back, if there was one.') })
    .optional()
    .describe('Present while the operator has limited allocation to primaries.'),
  steering: z
    .object({
      awareness: z.string().optional().describe('The transient awareness attributes that the operator has set.'),
      prior: z.string().optional().describe('The transient value to put back, if there was one.'),
    })
    .optional()
    .describe('Present while the operator steers searches away from a node with routing weights.'),
});
export type Undo = z.infer<typeof undo>;

export const NOTHING_TO_UNDO: Undo = { excluded: [], votes: [], othersVotes: [] };

export const hasUndo = ({ excluded, votes, othersVotes, allocation, steering }: Undo) =>
  excluded.length + votes.length + othersVotes.length > 0 || allocation !== undefined || steering !== undefined;

/** Whether the changes hinder the whole cluster, and so must not last while a restart is held up. */
export const hindersCluster = ({ allocation, steering }: Undo) => allocation !== undefined || steering !== undefined;

const job = z.object({
  name: z.string().describe('The name of the Job and of its ConfigMap.'),
  lane: z.string().describe('A group of Jobs that run one at a time. Only observers overlap.'),
  operation: z.string().describe('What the worker does.'),
  input: z.looseObject({}).describe("The operation's input."),
  key: z.string().describe('Identifies what the Job is for. The operator cancels the Job when the key changes.'),
  retryKey: z.string().optional().describe('Failures count against this, even after the key changes.'),
  worker: z.string().describe('A digest of the worker settings and credentials that it runs with.'),
  createdAt: z.string().describe('When the operator decided to run it.'),
  withdrawnAt: z.string().optional().describe('When the operator cancelled it.'),
});
export type RecordedJob = z.infer<typeof job>;

const retry = reason.extend({
  key: z.string().describe('What the Job was for.'),
  worker: z.string().describe('A digest of the worker settings and credentials that it ran with.'),
  count: z.int().describe('How many attempts have failed in a row.'),
  notBefore: z.string().describe('The time of the next attempt.'),
});

export const target = z.object({
  name: z.string().describe("The node's name."),
  podUid: z.string().optional().describe("Its pod's UID."),
  claimUid: z.string().optional().describe("Its claim's UID."),
  firstPodUid: z.string().optional().describe('On a hostPath, the UID of its first pod on its Kubernetes node.'),
});

export const hosts = z.record(
  z.string(),
  z.object({
    name: z.string().describe('The name of the Kubernetes node.'),
    firstPodUid: z.string().describe('The UID of the first pod that ran there.'),
  }),
);
export type Hosts = z.infer<typeof hosts>;

const disruption = z.object({
  id: z.int().describe('Its number in the sequence.'),
  action: z
    .enum(['Restart', 'Replace', 'Remove'])
    .describe('Restart deletes the pod, Replace also deletes its claim, and Remove shrinks the pool.'),
  pool: z.string().describe("The nodes' pool."),
  nodes: z.array(target).describe('One node, a batch from one zone, or the victims of a drill.'),
  job: z.enum(['restart', 'drain', 'drill', 'none']).describe('The Job that must permit it; a repair needs none.'),
  request: z.string().optional().describe('The UID of the OpenSearchOperation that asks for it.'),
  retire: z.boolean().describe('The node leaves the voting configuration first.'),
  keepsVolume: z.boolean().optional().describe('The node is drained although it keeps its volume.'),
  move: z.boolean().optional().describe("The node's machine is marked for removal, or has been deleted."),
  ontoMarked: z.boolean().optional().describe('For lack of other room, its shards may go to other marked machines.'),
  stage: z
    .enum(['Preparing', 'Spending', 'Revoking', 'Spent'])
    .describe('Preparing awaits a permit, Spending uses it, Revoking invalidates it, and Spent awaits the deletion.'),
  permit: z
    .object({
      issuedAt: z.string().describe('When the worker read the cluster state.'),
      members: z.array(member).describe('The members that it saw.'),
      outage: z.string().optional().describe('What will be unavailable meanwhile.'),
    })
    .optional()
    .describe('The permit that the Job issued.'),
});
export type Disruption = z.infer<typeof disruption>;

const rolloutSlot = z.object({
  state: z
    .enum(['Waiting', 'Claimed', 'Held'])
    .describe('Waiting is in the queue, Claimed checks that a slot is still free, and Held may stop nodes.'),
  since: z.string().describe('When it asked for a slot, or last got one. The queue is in this order.'),
});
export type RolloutSlot = z.infer<typeof rolloutSlot>;

/** What the planner cannot derive from what is running. It is stored in the cluster's status. */
export const clusterRecord = z.object({
  sequence: z.int().describe('The last number given to a Job or a disruption.'),
  jobs: z.array(job).describe('The Jobs in progress.'),
  retries: z.record(z.string(), retry).describe('For each lane, the last failure.'),
  applied: z.record(z.string(), z.string()).describe('For each operation, the key of its last success.'),
  settings: z.array(z.string()).describe('The cluster settings that the operator has set from the spec.'),
  settingsWatch: z
    .object({
      since: z.int().describe('Reports of drift from before this number in the sequence are ignored.'),
      marks: z
        .record(z.string(), z.string())
        .optional()
        .describe('A digest of each setting that OpenSearch does not return as it was sent.'),
      drifted: z.array(z.string()).optional().describe('The settings that somebody has changed.'),
      repairs: z
        .object({
          keys: z.array(z.string()).describe('The settings that were put back.'),
          count: z.int().describe('How many repairs have followed each other closely.'),
          notBefore: z.string().describe('When these settings may be put back again.'),
        })
        .optional()
        .describe('The latest repairs, which delay the next one.'),
    })
    .optional()
    .describe('How the operator watches those settings for drift.'),
  undo: undo.describe('The temporary changes that the operator has made in OpenSearch.'),
  restoredAt: z.string().optional().describe('When the last restore ended. Declared indices are then written again.'),
  overwrittenAt: z.string().optional().describe('When the last restore of the security index or global state ended.'),
  disruption: disruption.optional().describe('The disruption in progress.'),
  returning: z.array(returning).describe('Restarted nodes that have not rejoined yet.'),
  outage: z.string().optional().describe('What is unavailable until they do.'),
  good: z.record(z.string(), z.string()).describe('For each pool, the last revision on which a node joined.'),
  failed: z
    .object({
      pool: z.string().describe("The canary's pool."),
      revision: z.string().describe('The revision on which it did not rejoin.'),
      generation: z.int().describe('The generation of the spec; the next one tries again.'),
      message: z.string().describe('The cause.'),
    })
    .optional()
    .describe('The revision that was rolled back.'),
  hosts: hosts.optional().describe('For each node on a hostPath, the Kubernetes node that has its data.'),
  temporaryNodes: z
    .record(z.string(), z.enum(['Needed', 'Leaving']))
    .optional()
    .describe('The pools that have one more node than they ask for, to make room for a move.'),
  restoring: z
    .string()
    .optional()
    .describe('The id of a restore that has begun, and has not yet ended and cleaned up.'),
  suspects: z.array(z.string()).optional().describe('The UIDs of pods that had not been ready when a rollback ended.'),
  recovering: z.string().optional().describe('The rejoin deadline of the last stopped node, during recovery.'),
  rollout: z
    .object({
      startedAt: z.string().describe('When the first node was stopped.'),
      lastAt: z.string().describe('When the latest node was stopped.'),
      nodes: z.int().describe('How many nodes have been stopped.'),
    })
    .optional()
    .describe('The pace of the change in progress.'),
  rolloutSlot: rolloutSlot.optional().describe("Where the rollout stands among those of the installation's clusters."),
  rolledBack: z.boolean().optional().describe('A change was rolled back, and no later one has reached every node.'),
});

export type ClusterRecord = z.infer<typeof clusterRecord> & {
  uuid?: string;
  restoredFrom?: z.infer<typeof restoredFigures>;
  standby?: StandbyStatus;
};

export const EMPTY_RECORD: ClusterRecord = {
  sequence: 0,
  jobs: [],
  retries: {},
  applied: {},
  settings: [],
  undo: NOTHING_TO_UNDO,
  returning: [],
  good: {},
};

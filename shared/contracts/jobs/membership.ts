import * as z from 'zod';
import { mountedRepository } from '../../api/backup/cluster-fields.ts';
import { member } from '../../api/cluster/record.ts';
import { finding } from './checks.ts';
import { remoteResult } from './remotes.ts';

export const membership = z.object({ uuid: z.string(), members: z.array(member) });
export type Membership = z.infer<typeof membership>;

export const permit = membership.extend({
  /** The requested nodes that may stop together. */
  nodes: z.array(z.string()).min(1),
  /** When the worker requested the cluster state on which the permit is based. */
  issuedAt: z.iso.datetime(),
  /** What will be unavailable while the nodes are down, if that cannot be avoided. */
  outage: z.string().optional(),
});
export type Permit = z.infer<typeof permit>;

/** The load of one pool. Percentages and CPU are means over its members, and change only in whole steps. */
const load = z.object({
  pool: z.string(),
  nodes: z.int(),
  shards: z.int(),
  /** The fewest nodes that the pool needs, which is the most copies of one shard that it must hold. */
  leastNodes: z.int(),
  diskPercent: z.number(),
  /** The part of the disks that shards take up. */
  dataPercent: z.number(),
  /** The disk use above which OpenSearch allocates no shard to a node. */
  watermarkPercent: z.number(),
  cpuMillis: z.number(),
});
export type Load = z.infer<typeof load>;

/** A node that has the only live copy of a shard of `index`. Without `index`, the quorum needs the node's vote. */
const lastCopy = z.object({ node: z.string(), index: z.string().optional() });
export type LastCopy = z.infer<typeof lastCopy>;

/** A recovery that does not begin. `source` is its primary's node, and `startedAt` is by the other node's clock. */
export const stuckRecovery = z.object({ index: z.string(), shard: z.int(), source: z.string(), startedAt: z.number() });
export type StuckRecovery = z.infer<typeof stuckRecovery>;

export const observation = z.discriminatedUnion('state', [
  /** `since` is when the observer began to fail. It is absent while a node answers that it is overloaded or broken. */
  z.object({ state: z.literal('unreachable'), message: z.string(), since: z.string().optional() }),
  /** A node answers, and has said since `since` that no manager is elected. */
  z.object({ state: z.literal('no-manager'), message: z.string(), since: z.string().optional() }),
  z.object({
    state: z.literal('formed'),
    ...membership.shape,
    health: z.enum(['green', 'yellow', 'red']),
    /** Whether the cluster is green, or yellow only because of replicas that no node can take. */
    settled: z.boolean(),
    manager: z.string(),
    /** The versions that members run, lowest first, each as `major.minor.patch`. */
    versions: z.array(z.string()),
    /** Up to five indices that have an unassigned primary. */
    redIndices: z.array(z.string()),
    /** How many such indices there are. Is present only if `redIndices` does not name them all. */
    redIndexCount: z.int().optional(),
    /** Is true if the cluster is red, and OpenSearch has named an obstacle for every primary that is not live. */
    primariesStuck: z.boolean().optional(),
    stuckRecovery: stuckRecovery.optional(),
    /** Nodes past the high disk watermark, or within five points of the flood stage. */
    fullDisks: z.array(z.string()),
    /** What the standing checks have found. Is absent if this observer does not run them. */
    findings: z.array(finding).optional(),
    /** What the searches of remote clusters have shown. Is absent until one has ended. */
    remotes: z.array(remoteResult).optional(),
    /** Is present only if the request names pools to measure. */
    load: z.array(load).optional(),
    /** Is present only if the request asks for it, and the observer has computed it for the current cluster state. */
    lastCopies: z.array(lastCopy).optional(),
    /** Is present only if the request asks for it, and the observer has read it. */
    mounted: z.array(mountedRepository).optional(),
  }),
]);
export type Observation = z.infer<typeof observation>;

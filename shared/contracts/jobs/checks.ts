import * as z from 'zod';
import { checkName } from '../../api/cluster/checks.ts';

/** What a standing check has found. It becomes a condition of the cluster. */
export const finding = z.object({ type: checkName, reason: z.string(), message: z.string() });
export type Finding = z.infer<typeof finding>;

/** What the checks need to know of the spec and the record, to tell a fault from what is meant. */
export const intended = z.object({
  /** The cluster settings with which `clusterSettings` blocks writes. */
  settings: z.array(z.string()),
  /** Whether the operator has limited allocation to primaries, for a restart. */
  limitsAllocation: z.boolean(),
  /** The data nodes that the spec asks for. Unlike the number of members, this does not change in a restart. */
  dataNodes: z.int(),
  /** The same for each pool. */
  dataPools: z.record(z.string(), z.int()).default({}),
  /** Whether the spec has `standby`. */
  standby: z.boolean().optional(),
  /** `spec.checks.speedup` */
  speedup: z.number().positive(),
});
export type Intended = z.infer<typeof intended>;

/** The bytes that the shards of each pool took at one time, in milliseconds since the epoch. */
const dataSize = z.object({ at: z.number(), pools: z.record(z.string(), z.number()) });
export type DataSize = z.infer<typeof dataSize>;

/** What an observer takes over from the one before it. `sizes` has the oldest first. */
export const handover = z.object({
  findings: z.array(finding),
  sizes: z.array(dataSize),
  /** A digest of the findings and of all that they were judged on. While it holds, no index need be read again. */
  mark: z.string().optional(),
});
export type Handover = z.infer<typeof handover>;

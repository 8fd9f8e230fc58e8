import * as z from 'zod';
import { catalogueEntry } from '../backup/catalogue.ts';
import { target } from '../cluster/record.ts';
import { oneOffStatus } from '../one-off.ts';
import { rehearsalStatus } from './rehearsal.ts';

const result = z.object({
  findings: z
    .array(z.string())
    .optional()
    .describe('Diagnose: what is wrong with the cluster, and what to do. RehearseUpgrade: why it failed.'),
  segmentsBefore: z.int().optional().describe('ForceMerge: the segments of all copies before.'),
  segmentsAfter: z.int().optional().describe('ForceMerge: the segments of all copies after.'),
  secondsToElect: z.number().optional().describe('Drill: from the kill until a manager was elected, if it was killed.'),
  secondsToRecover: z.number().optional().describe('Drill: from the kill until every node was back and health green.'),
  snapshots: z.array(catalogueEntry).optional().describe('ListSnapshots: what the repository holds, oldest first.'),
  warnings: z.array(z.string()).optional().describe('RehearseUpgrade: archived settings, deprecations and the like.'),
  notProven: z.array(z.string()).optional().describe('RehearseUpgrade: what a pass does not prove.'),
  rehearsal: rehearsalStatus.optional().describe('RehearseUpgrade: how far it has come, and its counts and digests.'),
});

export const operationStatus = oneOffStatus.extend({
  progress: z.string().optional().describe('Nodes that are done out of all, such as 2/3.'),
  targets: z.array(target).optional().describe('The nodes that it disrupts, as they were when it started.'),
  result: result.optional().describe('What it found or measured.'),
});
export type OperationStatus = z.infer<typeof operationStatus>;

import * as z from 'zod';
import { condition } from '../cluster/status.ts';
import { verdict } from '../jobs/objects.ts';

const sync = verdict.extend({
  job: z.string().describe('The Job that last dealt with the object.'),
  at: z.string().describe('When it did.'),
  clusterUUID: z.string().describe('The cluster in which it did.'),
  revision: z.string().describe('Names what it was asked for.'),
  failures: z.int().describe('How many attempts at that have failed in a row.'),
});
export type Sync = z.infer<typeof sync>;

export const objectStatus = z.object({
  observedGeneration: z.int().optional().describe('The generation of the spec that this status speaks of.'),
  conditions: z.array(condition).optional().describe('Ready, Reconciling and Stalled, and any warning that holds.'),
  sync: sync.optional().describe("The operator's own notes. Do not edit them."),
});
export type ObjectStatus = z.infer<typeof objectStatus>;

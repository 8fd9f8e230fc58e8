import * as z from 'zod';
import { reason } from '../../reason.ts';
import { condition } from '../condition.ts';

export const createdAt = z
  .string()
  .optional()
  .describe('The creation date of an index or data stream. Once it is set, a missing index counts as data loss.');

export const syncOutcome = z.object({
  owned: z.boolean().describe('Whether the operator has made or adopted the object.'),
  mark: z.string().optional().describe('A digest of the object after the sync. A different digest means drift.'),
  createdAt,
  failure: reason.optional().describe('Why the object is not as declared.'),
});
export type SyncOutcome = z.infer<typeof syncOutcome>;

const sync = syncOutcome.extend({
  job: z.string().describe('The Job that last synced the object.'),
  at: z.string().describe('When it did.'),
  clusterUUID: z.string().describe('The cluster in which it did.'),
  revision: z.string().describe('Identifies the spec that the Job applied.'),
  failures: z.int().describe('How many attempts at that have failed in a row.'),
});
export type Sync = z.infer<typeof sync>;

export const objectStatus = z.object({
  observedGeneration: z.int().optional().describe('The generation of the spec that this status describes.'),
  conditions: z.array(condition).optional().describe('Ready, Reconciling and Stalled, and any warning that holds.'),
  sync: sync.optional().describe("The operator's internal state. Do not edit it."),
});

export const userStatus = objectStatus.extend({
  binding: z
    .object({ name: z.string().describe('Its name.') })
    .optional()
    .describe('The connection Secret, once it exists. A ServiceBinding reads this field.'),
});
export type ObjectStatus = z.infer<typeof userStatus>;

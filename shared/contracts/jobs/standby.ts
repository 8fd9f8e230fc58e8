import * as z from 'zod';
import { indexPatterns } from '../../api/backup/fields.ts';
import { standbyStatus } from '../../api/backup/standby.ts';
import { accepted, repository } from './backups.ts';
import { defineOperation } from './protocol.ts';

/** Keeps a standby at the latest good snapshot, and ends as soon as its status differs from `reported`. */
export const follow = defineOperation({
  name: 'follow',
  request: z.object({
    repository,
    indices: indexPatterns.optional(),
    pollMs: z.number().positive(),
    accepted,
    reported: standbyStatus.optional(),
  }),
  result: standbyStatus,
});

/** Makes a standby writable for good. */
export const promote = defineOperation({
  name: 'promote',
  request: z.object({
    /** Whether to promote a standby that holds no snapshot. */
    evenEmpty: z.boolean().optional(),
  }),
  result: standbyStatus.extend({
    /** A sentence for each way in which the data differs from the snapshot's. */
    warnings: z.array(z.string()),
  }),
});

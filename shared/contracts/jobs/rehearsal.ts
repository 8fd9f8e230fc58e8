import * as z from 'zod';
import { indexPatterns, repositoryName, snapshotName } from '../../api/backup/fields.ts';
import { sampleQuery, trial } from '../../api/operation/rehearsal.ts';
import { defineOperation } from './protocol.ts';

/** Runs only in a rehearsal's copy, whose global state it overwrites. It restores, counts and searches a snapshot. */
export const rehearse = defineOperation({
  name: 'rehearse',
  request: z.object({
    repository: repositoryName,
    snapshot: snapshotName,
    indices: indexPatterns.optional(),
    queries: z.array(sampleQuery),
  }),
  result: trial,
});

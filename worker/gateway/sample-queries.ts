import * as z from 'zod';
import type { SampleQuery } from '../../shared/api/operation/rehearsal.ts';
import { anything } from './stored.ts';
import type { Gateway } from './transport.ts';

const reply = z.object({
  timed_out: z.boolean(),
  _shards: z.object({ failed: z.number() }),
  hits: z.object({ total: z.object({ value: z.number() }).optional(), hits: z.array(anything) }),
  aggregations: anything.optional(),
  suggest: anything.optional(),
});
export type SearchReply = z.infer<typeof reply>;

/** The reply holds documents, and so may the reason of an error. Neither may reach a log or a result. */
export const runSampleQuery = (gateway: Gateway, { index, body }: SampleQuery) =>
  gateway.call({
    method: 'POST',
    path: `/${encodeURIComponent(index)}/_search`,
    query: { allow_no_indices: false, allow_partial_search_results: false },
    // Otherwise OpenSearch stops counting at 10,000, and two totals above that would look the same.
    body: { track_total_hits: true, ...body },
    reply,
  });

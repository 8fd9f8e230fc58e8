import * as z from 'zod';
import { inexactValues } from '../../exact-values.ts';
import { indexPatterns, repositoryName } from '../backup/fields.ts';
import { version } from '../cluster/general-spec.ts';
import { duration } from '../duration.ts';
import { dnsLabel, resources } from '../fields.ts';
import { keyedBy } from '../validation.ts';

/** The status has a count for each index under each version, and must stay far below the size limit of an object. */
export const MOST_REHEARSED_INDICES = 1000;

/** The queries are part of a Job's request, which a cluster's status holds too. */
const MOST_QUERY_BYTES = 100_000;

export const sampleQuery = z.object({
  name: dnsLabel.describe('What the report calls it.'),
  index: z
    .string()
    .max(255)
    .regex(/^[^-_+A-Z\s,/\\?"<>|#:][^A-Z\s,/\\?"<>|#:]*$/)
    .refine((name) => !/^\.\.?$/.test(name), 'is not the name of an index')
    .describe('The index, alias, data stream or * pattern to search.'),
  body: z.looseObject({}).describe('The body of the search request.'),
});
export type SampleQuery = z.infer<typeof sampleQuery>;

const queries = z
  .array(sampleQuery)
  .max(50)
  .meta(keyedBy('name'))
  .superRefine((all, context) => {
    for (const issue of inexactValues(all)) context.addIssue({ code: 'custom', ...issue });
    if (Buffer.byteLength(JSON.stringify(all)) > MOST_QUERY_BYTES)
      context.addIssue({ code: 'custom', message: `may have at most ${MOST_QUERY_BYTES} bytes in all, as JSON` });
  });

export const rehearsalSpec = z.object({
  version: version.describe('The exact version of OpenSearch to try.'),
  repository: repositoryName.optional().describe("For the snapshot. Default: spec.backup's, or the only one declared."),
  indices: indexPatterns.optional().describe('The indices and data streams to try, chosen as for a restore.'),
  queries: queries.optional().describe('Searches whose results must be the same under both versions.'),
  imageTag: z
    .string()
    .max(200)
    .regex(/^\w[-\w.]{0,127}(@sha256:[0-9a-f]{64})?$/)
    .optional()
    .describe("The new image's tag, with or without a digest. Default: the cluster's, with the version replaced."),
  resources: resources.optional().describe("CPU and memory of a copy's one node. Default: those of a data node."),
  timeout: duration.default('6h').describe('How long the whole rehearsal may take.'),
  keep: z.boolean().optional().describe('Keep the last copy until this operation is deleted.'),
});
export type RehearsalSpec = z.output<typeof rehearsalSpec>;

const indexOutcome = z.object({
  name: z.string().describe('The index or data stream.'),
  documents: z.int().optional().describe('How many documents a search finds in it.'),
  error: z.string().optional().describe('Why it could not be restored.'),
});

const queryOutcome = z.object({
  name: z.string().describe("The query's name."),
  total: z.int().optional().describe('How many documents matched, as far as the query counts them.'),
  hits: z.string().optional().describe('A digest of the returned hits, without their order and scores.'),
  order: z.string().optional().describe('A digest of their order.'),
  aggregations: z.string().optional().describe('A digest of the aggregations and suggestions.'),
  error: z.string().optional().describe('How it failed.'),
});
export type QueryOutcome = z.infer<typeof queryOutcome>;

/** What one version has made of the snapshot. It holds nothing from inside a document. */
export const trial = z.object({
  stateError: z.string().optional().describe('Why settings, templates, pipelines and scripts could not be restored.'),
  indices: z.array(indexOutcome).describe('Each index. One that the copy has created itself has only a name.'),
  queries: z.array(queryOutcome).describe('Each query.'),
  archived: z.array(z.string()).describe('The cluster and index settings that this version does not have.'),
  deprecations: z.array(z.string()).describe("OpenSearch's deprecation warnings."),
});
export type Trial = z.infer<typeof trial>;

export const rehearsalStatus = z.object({
  from: z.string().describe('The version that the cluster ran.'),
  refusal: z.string().optional().describe('Why the operator would refuse the upgrade itself.'),
  snapshot: z.string().optional().describe('The snapshot that both copies are restored from.'),
  bytes: z.int().optional().describe('Its size.'),
  copy: z.string().optional().describe('The OpenSearchCluster that is, or last was, the copy.'),
  before: trial.optional().describe('The snapshot under the old version.'),
  after: trial.optional().describe('The snapshot under the new version.'),
});
export type RehearsalStatus = z.infer<typeof rehearsalStatus>;

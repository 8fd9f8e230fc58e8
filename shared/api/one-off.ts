import * as z from 'zod';
import type { Kind, Resource } from '../kubernetes/api.ts';
import { condition } from './condition.ts';
import { type Definition, READY_COLUMNS } from './definition.ts';
import { MAX_SECONDS } from './duration.ts';
import { clusterName } from './fields.ts';
import { type Rule, validations } from './validation.ts';

/** How many Job names a status keeps. */
export const MOST_JOB_NAMES = 50;

/** The time to live that the operator, its HTTP API and its plugin give the requests that they create. */
export const WEEK_SECONDS = 7 * 24 * 3600;

const commonSpec = z.object({
  opensearchCluster: z
    .object({ name: clusterName.describe('The name of the OpenSearchCluster.') })
    .describe('The cluster, which must be in the same namespace.'),
  requester: z.string().max(512).optional().describe('Who asks. The HTTP API fills it in; otherwise it is unchecked.'),
  reason: z.string().max(1024).optional().describe('Why, for the record.'),
  ttlSecondsAfterFinished: z
    .int()
    .min(0)
    .meta(MAX_SECONDS)
    .optional()
    .describe('How long this resource is kept once it is Complete or Failed. Default: until you delete it.'),
});
export type OneOffSpec = z.output<typeof commonSpec>;

/** The time to live may change, because a stored request may have one from an earlier CRD that its manifest lacks. */
const unchanged = (shape: z.ZodRawShape): Rule => ({
  rule: Object.keys({ ...commonSpec.shape, ...shape })
    .filter((field) => field !== 'ttlSecondsAfterFinished')
    .map(
      (field) =>
        `(has(self.${field}) ? has(oldSelf.${field}) && self.${field} == oldSelf.${field} : !has(oldSelf.${field}))`,
    )
    .join(' && '),
  message: 'cannot change: delete it and create another',
});

/** The spec of a request that is carried out once. Only its time to live can be edited. */
export const oneOffSpec = <Shape extends z.ZodRawShape>(shape: Shape, ...rules: Rule[]) =>
  commonSpec.extend(shape).meta(validations(unchanged(shape), ...rules));

/** Each kind extends this with optional fields of its own. */
export const oneOffStatus = z.object({
  observedGeneration: z.int().optional().describe('The generation of the spec that this status describes.'),
  phase: z.enum(['Pending', 'Running', 'Complete', 'Failed']).optional().describe('How far it has come.'),
  message: z.string().optional().describe('What it is waiting for or doing, or how it ended.'),
  startTime: z.string().optional().describe('When it left the queue and started.'),
  completionTime: z.string().optional().describe('When it became Complete or Failed.'),
  jobs: z.array(z.string()).optional().describe(`Its latest ${MOST_JOB_NAMES} Jobs, oldest first.`),
  earlierJobs: z.int().optional().describe('How many Jobs it had before those.'),
  conditions: z
    .array(condition)
    .optional()
    .describe('Ready, Reconciling and Stalled; at the end also Complete or Failed.'),
});
export type OneOffStatus = z.infer<typeof oneOffStatus>;

export const isFinished = ({ phase }: OneOffStatus) => phase === 'Complete' || phase === 'Failed';

/** The resource as the API server holds it, not yet parsed. */
export interface OneOffResource extends Resource {
  spec: unknown;
  status?: unknown;
}

/** A kind with its schemas. It is also what its CRD is generated from. */
export interface OneOffDefinition<Spec extends OneOffSpec, Status extends OneOffStatus> extends Definition {
  kind: Kind<OneOffResource>;
  spec: z.ZodType<Spec>;
  status: z.ZodType<Status>;
}

/** Adds the common printer columns. The kind's own columns come between the cluster and the phase. */
export const defineOneOff = <Spec extends OneOffSpec, Status extends OneOffStatus>(
  definition: Omit<OneOffDefinition<Spec, Status>, 'rules'>,
): OneOffDefinition<Spec, Status> => ({
  ...definition,
  rules: [],
  columns: [
    { name: 'Cluster', type: 'string', jsonPath: '.spec.opensearchCluster.name' },
    ...definition.columns,
    { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
    ...READY_COLUMNS,
    { name: 'Message', type: 'string', jsonPath: '.status.message' },
  ],
});

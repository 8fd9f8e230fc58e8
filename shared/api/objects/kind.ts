import { uniqBy } from 'es-toolkit';
import * as z from 'zod';
import { inexactValues, type Issue } from '../../exact-values.ts';
import type { Kind, Resource } from '../../kubernetes/api.ts';
import { defineKind } from '../../kubernetes/kinds.ts';
import { API_VERSION } from '../../names.ts';
import { nameProblem, variablesIn } from '../../security-text.ts';
import { type Definition, READY_COLUMNS } from '../definition.ts';
import { clusterName } from '../fields.ts';
import type { Rule } from '../validation.ts';
import type { Body } from './fields.ts';
import { objectStatus, type ObjectStatus } from './status.ts';
import { ENTRY_FILES, type ObjectType, type Path, safeName } from './types.ts';

/** The resource as stored. The CRD guarantees the common fields, even if the rest of the spec cannot be parsed. */
export interface ObjectResource extends Resource {
  spec: { adoptExisting?: boolean; deletionPolicy?: 'Retain' | 'Delete'; [field: string]: unknown };
  status?: ObjectStatus;
}

/** A spec converted to OpenSearch's format. */
export interface Rendering {
  body: Body;
  parts?: Path[];
  compared?: Path[];
  passwordFrom?: { name: string; key: string; optional?: boolean };
  connectionSecret?: { name: string };
  /** Fields that are set and have no effect. */
  ignored?: string[];
}

export interface ObjectKind extends Definition {
  kind: Kind<ObjectResource>;
  type: ObjectType;
  nameOf(resource: ObjectResource): string;
  render(spec: unknown): z.ZodSafeParseResult<Rendering>;
}

interface KindOptions<Shape extends z.ZodRawShape> extends Partial<Pick<Definition, 'labels' | 'status'>> {
  type: ObjectType;
  kind: string;
  plural: string;
  description: string;
  /** The field that names the object instead of `metadata.name`, or `null` if there is none. */
  nameField?: string | null;
  deletionPolicy?: 'Retain' | 'Delete';
  fields: Shape;
  rules?: Rule[];
  render: (spec: z.output<z.ZodObject<Shape>>) => Rendering;
}

/** Makes a field immutable. An edit would leave the object under its old name, with no resource to delete it. */
const immutable = (fieldPath: string, valueIn: (root: string) => string): Rule => ({
  rule: `${valueIn('self')} == ${valueIn('oldSelf')}`,
  message: 'cannot change: create another resource, and delete this one',
  fieldPath,
});

/** Finds the fields of a valid spec that OpenSearch would not receive or store as they were written. */
function issuesIn(type: ObjectType, spec: unknown): Issue[] {
  if (!(type in ENTRY_FILES) && type !== 'binding') return inexactValues(spec);
  const { name, roles = [] } = spec as { name?: string; roles?: string[] };
  const names = [{ path: ['name'], name }, ...roles.map((role, index) => ({ path: ['roles', index], name: role }))];
  const misnamed = names.flatMap(({ path, name = '' }) => {
    const message = nameProblem(name);
    return message ? [{ path, message }] : [];
  });
  return uniqBy([...misnamed, ...variablesIn(spec), ...inexactValues(spec)], ({ path }) => JSON.stringify(path));
}

export function defineObjectKind<Shape extends z.ZodRawShape>(options: KindOptions<Shape>): ObjectKind {
  const { type, description, nameField = 'name', deletionPolicy = 'Delete', fields, rules = [] } = options;
  const own = z.object(fields).transform(options.render);
  const spec = z.object({
    opensearchCluster: z
      .object({ name: clusterName.describe('Its name.') })
      .describe('The OpenSearchCluster, in this namespace.'),
    ...(nameField && { [nameField]: safeName.optional().describe('The name in OpenSearch. Default: metadata.name.') }),
    ...fields,
    adoptExisting: z.boolean().optional().describe('Take the object over if it exists and somebody else made it.'),
    deletionPolicy: z
      .enum(['Retain', 'Delete'])
      .default(deletionPolicy)
      .describe('Whether the object in OpenSearch outlives this resource.'),
  });
  const nameIn = (root: string) =>
    `(has(${root}.spec.${nameField}) ? ${root}.spec.${nameField} : ${root}.metadata.name)`;
  return {
    type,
    kind: defineKind(API_VERSION, options.kind, options.plural),
    description,
    labels: options.labels,
    spec,
    status: options.status ?? objectStatus,
    rules: [
      immutable('.spec.opensearchCluster.name', (root) => `${root}.spec.opensearchCluster.name`),
      ...(nameField ? [immutable(`.spec.${nameField}`, nameIn)] : []),
      ...rules,
    ],
    columns: [{ name: 'Cluster', type: 'string', jsonPath: '.spec.opensearchCluster.name' }, ...READY_COLUMNS],
    nameOf: ({ metadata, spec }) => String((nameField && (spec[nameField] as string | undefined)) ?? metadata?.name),
    render(given) {
      const rendered = own.safeParse(given);
      const issues = rendered.success ? issuesIn(type, given) : [];
      if (issues.length === 0) return rendered;
      const error = new z.ZodError(issues.map((issue) => ({ code: 'custom', ...issue })));
      return { success: false, error: error as z.ZodError<Rendering> };
    },
  };
}

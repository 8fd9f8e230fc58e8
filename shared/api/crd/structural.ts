import { isEqual, mapValues, omitBy, uniq } from 'es-toolkit';
import * as z from 'zod';
import { REFERENCES } from '../references.ts';

export interface Schema {
  type?: string;
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  [keyword: string]: unknown;
}

const PRESERVE = { 'x-kubernetes-preserve-unknown-fields': true };

/** Bounds that zod puts on every integer, and keywords that a CRD may not hold. */
const isNoise = (value: unknown, keyword: PropertyKey) =>
  value === undefined ||
  (typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER) ||
  keyword === 'propertyNames' ||
  keyword === 'readOnly' ||
  keyword === REFERENCES;

/** A CRD allows one type for each field. String and number constraints apply only to values of their own type. */
function mergeUnion(branches: Schema[]): Schema {
  const types = uniq(branches.map(({ type }) => type)).sort();
  if (isEqual(types, ['object'])) return { type: 'object', ...PRESERVE };
  const constraints = branches.flatMap(({ pattern, maxLength, minimum, maximum }) =>
    Object.entries(omitBy({ pattern, maxLength, minimum, maximum }, isNoise)),
  );
  const marker = isEqual(types, ['integer', 'string']) ? { 'x-kubernetes-int-or-string': true } : PRESERVE;
  return { ...Object.fromEntries(constraints), ...marker };
}

function otherFields(allowed: Schema['additionalProperties']): Schema {
  if (!allowed) return {};
  return allowed === true || isEqual(allowed, {}) ? PRESERVE : { additionalProperties: convert(allowed) };
}

function convert({ anyOf, oneOf, properties, additionalProperties, items, ...rest }: Schema): Schema {
  const branches = anyOf ?? oneOf;
  return {
    ...omitBy(rest, isNoise),
    ...(branches ? mergeUnion(branches) : rest.type ? {} : PRESERVE),
    ...otherFields(additionalProperties),
    ...(items && { items: convert(items) }),
    ...(properties && !isEqual(properties, {}) && { properties: mapValues(properties, convert) }),
  };
}

export const jsonSchema = (schema: z.ZodType) =>
  z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input' }) as Schema;

/** Converts a schema's input type to the subset of OpenAPI that Kubernetes calls structural. */
export const structuralSchema = (schema: z.ZodType): Schema => convert(jsonSchema(schema));

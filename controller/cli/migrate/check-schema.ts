/** Checks a spec against the CRD's schema, to find what the API server would refuse or drop. */
import { isPlainObject, memoize } from 'es-toolkit';
import { type Schema, structuralSchema } from '../../../shared/api/crd/structural.ts';
import type { Definition } from '../../../shared/api/definition.ts';
import { isInexact } from '../../../shared/exact-values.ts';
import type { Manifest } from '../manifest-file.ts';
import { type Finding, type Path, refuse, remove, set } from './finding.ts';
import { sourceAt } from './tree.ts';

export const schemaOf = memoize(({ spec }: Definition) => structuralSchema(spec));

const ANY_SCALAR: Schema = {};

const isEmpty = (value: unknown) =>
  value === null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);

/** The other operator treats an empty string as absent. */
const forbidsEmpty = ({ pattern, minLength, enum: values }: Schema) =>
  Boolean(minLength ?? values) || (typeof pattern === 'string' && !new RegExp(pattern).test(''));

function unknownField(path: Path, value: unknown, known: string[]): Finding {
  if (isEmpty(value)) return remove(path, 'it is empty, and no field has that name');
  const letters = (name: unknown) =>
    String(name)
      .toLowerCase()
      .replaceAll(/[^a-z]/g, '');
  const meant = known.find((name) => letters(name) === letters(path.at(-1)));
  return refuse(path, `no field has that name. ${meant ? `Write "${meant}".` : `Known here: ${known.join(', ')}.`}`);
}

function checkScalar(manifest: Manifest, schema: Schema, value: number | boolean, path: Path): Finding[] {
  const source = sourceAt(manifest, path) ?? String(value);
  const takesText = schema.type === 'string' || (!schema.type && !schema['x-kubernetes-int-or-string']);
  if (takesText && isInexact(value)) return [set(path, source, 'without quotes, it could be rounded')];
  if (takesText && source.toLowerCase() !== String(value))
    return [set(path, source, `without quotes, kubectl would read it as ${value}`)];
  return schema.type === 'string' ? [set(path, source)] : [];
}

export function checkSchema(manifest: Manifest, schema: Schema, value: unknown, path: Path): Finding[] {
  const { properties = {}, additionalProperties, items } = schema;
  if (typeof value === 'number' || typeof value === 'boolean') return checkScalar(manifest, schema, value, path);
  if (Array.isArray(value))
    return items ? value.flatMap((item, index) => checkSchema(manifest, items, item, [...path, index])) : [];
  if (!isPlainObject(value) || schema.type !== 'object') return [];

  const settings = path.at(-1) === 'additionalConfig' ? ANY_SCALAR : undefined;
  const ofOthers = typeof additionalProperties === 'object' ? additionalProperties : settings;
  return Object.entries<unknown>(value).flatMap(([key, field]) => {
    const at = [...path, key];
    const declared = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (declared && field === '' && forbidsEmpty(declared)) return [remove(at)];
    const ofField = declared ?? ofOthers;
    // The other operator's API server dropped an empty key. Here a server-side apply would refuse it.
    if (ofField && field === null && !ofField.nullable) return [remove(at)];
    if (ofField) return checkSchema(manifest, ofField, field, at);
    return schema['x-kubernetes-preserve-unknown-fields'] ? [] : [unknownField(at, field, Object.keys(properties))];
  });
}

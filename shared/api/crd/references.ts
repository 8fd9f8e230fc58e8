/** Which fields of our kinds name another Kubernetes object. */
import { compact, groupBy } from 'es-toolkit';
import { GROUP } from '../../names.ts';
import type { Definition } from '../definition.ts';
import { REFERENCES, type References } from '../references.ts';
import { jsonSchema, type Schema } from './structural.ts';

export interface ReferenceField {
  /** The kind of the object that is named. */
  target: string;
  /** From the resource's root. A list on the way stands for each of its items. */
  path: string[];
}

function fieldsIn(schema: Schema, path: string[]): ReferenceField[] {
  const own = Object.entries((schema[REFERENCES] ?? {}) as References).flatMap(([target, paths]) =>
    paths.map((below) => ({ target, path: [...path, ...compact(below.split('/'))] })),
  );
  const fields = Object.entries(schema.properties ?? {}).flatMap(([name, field]) => fieldsIn(field, [...path, name]));
  return [...own, ...fields, ...(schema.items ? fieldsIn(schema.items, path) : [])];
}

export const referenceFields = ({ spec }: Definition) => fieldsIn(jsonSchema(spec), ['spec']);

const GROUPS: Record<string, string> = {
  OpenSearchCluster: GROUP,
  StorageClass: 'storage.k8s.io',
  PriorityClass: 'scheduling.k8s.io',
};

/** The configuration with which kustomize follows a renamed object into the fields that name it. */
export function nameReferences(definitions: Definition[]) {
  const all = definitions.flatMap((one) => referenceFields(one).map((field) => ({ ...field, kind: one.kind.kind })));
  const nameReference = Object.entries(groupBy(all, ({ target }) => target)).map(([target, fields]) => ({
    kind: target,
    group: GROUPS[target],
    version: 'v1',
    fieldSpecs: fields.map(({ kind, path }) => ({ group: GROUP, kind, path: path.join('/') })),
  }));
  return { nameReference };
}

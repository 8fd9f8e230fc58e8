/** What an OLM console shows of each kind: an example, and descriptors that come from the CRD's schema. */
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { upperFirst, words } from 'es-toolkit';
import type { customResourceDefinition } from '../../shared/api/crd/definition.ts';
import type { Schema } from '../../shared/api/crd/structural.ts';
import { objectsIn } from './manifests.ts';

export type Crd = ReturnType<typeof customResourceDefinition>;

const DESCRIPTOR = 'urn:alm:descriptor';

function widgetOf(path: string, { type }: Schema) {
  if (path === 'conditions') return 'io.kubernetes.conditions';
  if (path === 'phase') return 'io.kubernetes.phase';
  if (path.endsWith('Secret.name')) return 'io.kubernetes:Secret';
  if (path.endsWith('.resources')) return 'com.tectonic.ui:resourceRequirements';
  return type === 'boolean' ? 'com.tectonic.ui:booleanSwitch' : undefined;
}

function descriptors({ properties = {} }: Schema, depth: number, prefix = ''): object[] {
  return Object.entries(properties).flatMap(([key, field]) => {
    const path = prefix + key;
    const isIgnored = field.description?.startsWith('Accepted and ignored');
    const widget = isIgnored ? 'com.tectonic.ui:hidden' : widgetOf(path, field);
    const own = {
      path,
      displayName: upperFirst(words(key).join(' ').toLowerCase()),
      description: field.description,
      'x-descriptors': widget && [`${DESCRIPTOR}:${widget}`],
    };
    return [own, ...(depth > 1 ? descriptors(field, depth - 1, `${path}.`) : [])];
  });
}

export const ownedKinds = (crds: Crd[]) =>
  crds.flatMap(({ metadata, spec: { names, versions } }) =>
    versions.map(({ name, schema: { openAPIV3Schema: schema } }) => ({
      name: metadata.name,
      version: name,
      kind: names.kind,
      displayName: `OpenSearch ${words(names.kind.replace(/^opensearch/i, '')).join(' ')}`,
      description: schema.description,
      specDescriptors: descriptors(schema.properties.spec, 2),
      statusDescriptors: descriptors(schema.properties.status, 1),
    })),
  );

/** The first example of each kind. */
export function examplesOf(crds: Crd[], source: string) {
  const folder = join(source, 'deploy/examples');
  const files = ['minimal.yaml', ...globSync('{objects,requests}/*.yaml', { cwd: folder }).sort()];
  const examples = files.flatMap((file) => objectsIn(readFileSync(join(folder, file), 'utf8')));
  return crds.map(({ spec: { names } }) => {
    const example = examples.find(({ kind }) => kind === names.kind);
    if (!example) throw new Error(`The bundle needs an example of ${names.kind}. Add one to deploy/examples/objects.`);
    return example;
  });
}

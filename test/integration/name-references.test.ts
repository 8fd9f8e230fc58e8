import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { definitions } from '../../shared/api/crd/files.ts';
import { referenceFields } from '../../shared/api/crd/references.ts';
import { structuralSchema } from '../../shared/api/crd/structural.ts';
import { API_VERSION } from '../../shared/names.ts';
import { exampleFolder } from '../harness/example-folder.ts';
import { kubernetesProgram, run } from '../harness/process.ts';

/** The lists inside the Kubernetes types that our schemas pass on unread. */
const EMBEDDED_LISTS = ['env', 'envFrom', 'sources'];

/** A value of this schema that holds only `name`, at this path. */
function holding(schema, [key, ...rest]: string[], name: string) {
  if (schema?.items) return [holding(schema.items, [key, ...rest], name)];
  if (key === undefined) return name;
  const field = schema?.properties?.[key];
  const value = holding(field, rest, name);
  return { [key]: !field && EMBEDDED_LISTS.includes(key) ? [value] : value };
}

const fieldsOf = (schema, path) =>
  Object.entries<{ description: string }>((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
    { path: `${path}/${name}`, description: field.description },
    ...fieldsOf(field, `${path}/${name}`),
  ]);

describe('the name references for kustomize', () => {
  const fields = definitions.flatMap((definition) =>
    referenceFields(definition).map((field) => ({ definition, ...field })),
  );

  it('cover every field that is named or described as a Secret, a ConfigMap or a cluster', () => {
    const isReference = ({ path, description }) =>
      /(secrets?|configMap|opensearchCluster)$/i.test(path) ||
      /^(A|The name of (a|the)) (Secret|ConfigMap)\b/.test(description);
    const expected = definitions.flatMap(({ kind, spec }) =>
      fieldsOf(structuralSchema(spec), `${kind.kind}/spec`).filter(isReference),
    );
    const covered = fields.map(({ definition, path }) => `${definition.kind.kind}/${path.join('/')}/`);
    expect(expected).to.have.length.above(40);
    expect(expected.filter(({ path }) => !covered.some((one) => one.startsWith(`${path}/`)))).to.eql([]);
  });

  it('make kustomize follow a generated or prefixed name into each of them', async function () {
    this.timeout(60_000);
    const others = {
      PersistentVolumeClaim: 'v1',
      ServiceAccount: 'v1',
      StorageClass: 'storage.k8s.io/v1',
      PriorityClass: 'scheduling.k8s.io/v1',
    };
    const names = { Secret: 'passwords', ConfigMap: 'synonyms', OpenSearchCluster: 'shop' };
    const items = [
      ...Object.entries(others).map(([kind, apiVersion]) => ({ apiVersion, kind, metadata: { name: 'other' } })),
      ...fields.map(({ definition, target, path }, position) => ({
        apiVersion: API_VERSION,
        kind: definition.kind.kind,
        metadata: { name: `field-${position}` },
        spec: holding(structuralSchema(definition.spec), path.slice(1), names[target] ?? 'other'),
      })),
    ];
    const folder = exampleFolder();
    folder.write('fields.yaml', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    folder.replace('kustomization.yaml', 'resources:', 'resources:\n  - fields.yaml');
    const built = parseAllDocuments(await run(kubernetesProgram('kubectl'), ['kustomize', folder.path])).map((one) =>
      one.toJS(),
    );

    for (const [position, { definition, target, path }] of fields.entries()) {
      const renamed = built.find(({ kind, metadata }) => kind === target && !metadata.name.includes('field-')).metadata
        .name;
      expect(renamed).to.match(/^staging-/);
      const { spec } = built.find(({ metadata }) => metadata.name === `staging-field-${position}`);
      expect(spec, path.join('.')).to.eql(holding(structuralSchema(definition.spec), path.slice(1), renamed));
    }
  });
});

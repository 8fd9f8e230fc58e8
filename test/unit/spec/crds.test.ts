import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'chai';
import { customResourceDefinition } from '../../../shared/api/crd/definition.ts';
import { crdFiles, definitions, nameReferencesFile, userRolesFile } from '../../../shared/api/crd/files.ts';

const folder = new URL('../../../crds/', import.meta.url);

function undescribed(schema, path) {
  const inner = schema.items ?? schema.additionalProperties;
  const fields = Object.entries(schema.properties ?? {}).filter(([name]) => path || name !== 'metadata');
  return [
    ...(inner ? undescribed(inner, `${path}[]`) : []),
    ...fields.flatMap(([name, field]) => [
      ...(field.description ? [] : [`${path}.${name}`]),
      ...undescribed(field, `${path}.${name}`),
    ]),
  ];
}

describe('crds/', () => {
  it('is what `npm run generate` writes', () => {
    const stored = readdirSync(folder).map((name) => [name, readFileSync(new URL(name, folder), 'utf8')]);
    expect(Object.fromEntries(stored)).to.eql(crdFiles());
    expect(readFileSync(new URL('../deploy/definitions/user-roles.yaml', folder), 'utf8')).to.equal(userRolesFile());
    const references = new URL('../deploy/components/name-references/configuration.yaml', folder);
    expect(readFileSync(references, 'utf8')).to.equal(nameReferencesFile());
  });

  for (const crd of definitions.map(customResourceDefinition)) {
    it(`describes every field of ${crd.spec.names.kind}`, () => {
      expect(undescribed(crd.spec.versions[0].schema.openAPIV3Schema, '')).to.eql([]);
    });

    it(`lets ${crd.spec.names.kind} refer to no other namespace, but for a Gateway or a linked cluster`, () => {
      const { spec } = crd.spec.versions[0].schema.openAPIV3Schema.properties;
      // A route names its Gateway, whose listener decides which namespaces may attach. The operator reads nothing there.
      // A link needs the consent of the other cluster's spec, and only its certificates are read.
      const exempt = ['parentRefs', 'remoteClusters', 'allowRemoteClusters'];
      const rest = JSON.stringify(spec, (key, value) => (exempt.includes(key) ? undefined : value));
      expect(rest).not.to.match(/"\w*namespaces?":/i);
    });

    it(`keeps ${crd.spec.names.kind} small enough for a client-side apply`, () => {
      expect(Buffer.byteLength(JSON.stringify(crd))).to.be.below(256 * 1024);
    });
  }
});

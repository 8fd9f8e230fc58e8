import { expect } from 'chai';
import { parseManifests } from '../../../controller/cli/manifest-file.ts';
import { migrated, theirs } from './given.ts';

const LONG = ['1234567890123456789', '1234567890123456800', '108123456789012345678'];

const manifest = (kind, spec) =>
  `{apiVersion: opensearch.org/v1, kind: Opensearch${kind}, metadata: {name: x}, spec: {opensearchCluster: {name: logs}, ${spec}}}`;

describe('migrate, given values that could change on their way to OpenSearch', () => {
  it('puts a long number in quotes where the field holds text', () => {
    const { spec, objects } = migrated(manifest('UserRoleBinding', `roles: [r], users: [${LONG}]`));
    expect([spec.users, objects[0].spec.users]).to.eql([LONG, LONG]);
    const cluster = migrated(theirs({ general: { additionalConfig: { id: 1234567890123456789n } } }));
    expect(cluster.spec.general.additionalConfig).to.include({ id: LONG[0] });
  });

  it('refuses by name what the operator would refuse', () => {
    const dls = manifest('Role', `indexPermissions: [{dls: {term: {id: ${LONG[0]}}}}]`);
    expect(() => migrated(dls)).to.throw('spec.indexPermissions[0].dls.term.id: a number beyond');
    expect(() => migrated(manifest('Tenant', "description: '${env.A}'"))).to.throw(
      'spec.description: OpenSearch would',
    );
    const nested = theirs({ general: { additionalConfig: { a: { b: 1234567890123456789n } } } });
    expect(() => migrated(nested)).to.throw('spec.general.additionalConfig.a.b: a number beyond');
  });

  it('reads a long key with all of its digits', () => {
    expect(parseManifests(`data: {${LONG[0]}: a}`, 'in').manifests[0].value.data).to.have.all.keys(LONG[0]);
  });
});

import { X509Certificate } from 'node:crypto';
import { expect } from 'chai';
import { applyCluster, cleanUpClusters } from '../harness/given.ts';
import { eventually } from '../harness/wait.ts';
import { migrated, sample } from '../unit/migrate/given.ts';

describe('a migrated manifest', () => {
  cleanUpClusters();
  let cluster;
  const names = async (plural) => (await cluster.list(plural)).map(({ metadata }) => metadata.name);

  before(async () => {
    cluster = await applyCluster({ name: 'shop', manifest: migrated(sample('written.yaml')).read[0] });
    await cluster.ready();
  });

  it('forms a cluster whose objects have the names that its users know', async () => {
    expect(await names('statefulsets')).to.eql(['shop-nodes']);
    expect(await names('persistentvolumeclaims')).to.eql(['data-shop-nodes-0']);
    expect(await names('services')).to.have.members(['search', 'search-nodes', 'shop-discovery']);
    expect(await names('poddisruptionbudgets')).to.include('shop-nodes-pdb');
    const secrets = ['admin-password', 'ca', 'transport-cert', 'http-cert', 'admin-cert'];
    expect(await names('secrets')).to.include.members(secrets.map((name) => `shop-${name}`));
  });

  it('has the same container, mount and ports', async () => {
    const [{ metadata, spec }] = await cluster.pods();
    const [node] = spec.containers;
    expect(metadata).to.nested.include({ name: 'shop-nodes-0', 'labels.tier': '1' });
    expect(node.name).to.equal('opensearch');
    expect(node.volumeMounts).to.deep.include({ name: 'data', mountPath: '/usr/share/opensearch/data' });
    expect((await cluster.get('services', 'search')).spec.ports.map(({ port }) => port)).to.eql([9200, 9300]);
  });

  it('has the same keys in its Secrets, and the same subjects', async () => {
    const subject = async (secret, key) =>
      new X509Certificate(await cluster.secret(secret, key)).subject.split('\n').sort().join();
    expect(await cluster.secret('shop-admin-password', 'username')).to.equal('admin');
    expect(await cluster.secret('shop-ca', 'ca.key')).to.contain('PRIVATE KEY');
    expect(await subject('shop-ca', 'ca.crt')).to.equal('CN=shop');
    expect(await subject('shop-transport-cert', 'shop-nodes-0.crt')).to.equal('CN=shop-nodes-0,OU=shop');
    expect(await subject('shop-http-cert', 'tls.crt')).to.equal('CN=shop,OU=shop');
    expect(await subject('shop-admin-cert', 'tls.crt')).to.equal('CN=admin,OU=shop');
  });

  it('still has its audit log, which leaves one node green (F54)', async () => {
    expect((await cluster.request('GET', '/', undefined, { auth: 'mallory:guess' })).status).to.equal(401);
    const query = '/security-auditlog-*/_count?q=audit_category:FAILED_LOGIN%20AND%20mallory';
    await eventually('the failed login to be logged', async () => (await cluster.request('GET', query)).body.count > 0);
    expect((await cluster.call('GET', '/_cluster/health/security-auditlog-*')).status).to.equal('green');
  });

  it('answers under its name, and warns of the fields that have no effect', async () => {
    expect((await cluster.call('GET', '/')).cluster_name).to.equal('shop');
    expect((await cluster.condition('FieldsIgnored')).message).to.contain('spec.confMgmt, spec.general.vendor');
  });
});

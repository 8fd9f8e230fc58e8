import { expect } from 'chai';
import { applyCluster, cleanUpClusters } from '../harness/given.ts';
import { declare, objectsIn } from '../harness/objects.ts';
import { migrated, sample } from '../unit/migrate/given.ts';

describe('manifests that rely on what the other operator does unasked', () => {
  cleanUpClusters();
  const [reader, secret, manifest] = migrated(sample('meanings.yaml')).read;
  const { stringData: passwords } = secret as typeof secret & { stringData };
  let cluster;
  const asAdmin = (method, path, body?) => cluster.call(method, path, body, { auth: `admin:${passwords.password}` });

  before(async () => {
    cluster = await applyCluster({ name: 'shop', manifest, objects: [secret], podSecurity: 'baseline' });
    await cluster.ready();
  });

  it("takes the admin's password and the security files from one Secret (F55)", async () => {
    const { watcher } = await asAdmin('GET', '/_plugins/_security/api/roles/watcher');
    expect(watcher.cluster_permissions).to.eql(['cluster_monitor']);
  });

  it('lets a user with the backend role readall read, which that backend role alone does not (F56)', async () => {
    const asWritten = declare('User', 'as-written', { ...reader.spec, opendistroSecurityRoles: undefined });
    const objects = objectsIn(cluster);
    await objects.apply(reader, asWritten);
    await objects.reach('Synced', [reader, asWritten]);
    await asAdmin('PUT', '/orders', { settings: { number_of_replicas: 0 } });
    const search = (name: string) =>
      cluster.request('GET', '/orders/_search', undefined, { auth: `${name}:${passwords.reader}` });
    expect([(await search('reader')).status, (await search('as-written')).status]).to.eql([200, 403]);
  });

  it('runs an init container that changes the owner of a folder as root, and the node not (F57)', async () => {
    const inNode = (...command: string[]) =>
      cluster.kubectl(['exec', 'shop-nodes-0', '-c', 'opensearch', '--', ...command]);
    expect((await inNode('stat', '-c', '%u', 'data/extra')).trim()).to.equal('1234');
    expect((await inNode('id', '-u')).trim()).to.equal('1000');
  });
});

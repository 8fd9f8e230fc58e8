import { expect } from 'chai';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { eventually } from '../harness/wait.ts';

const INDEX = '.plugins-ml-config';
const PASSWORD = 'Looks-0nly-7391!';

for (const version of ['2.19.1', '3.5.0']) {
  describe(`a plugin's index in a new cluster of ${version} (F80)`, () => {
    cleanUpClusters({ story: true });
    let cluster;

    async function documentsForReader(index) {
      const { status, body } = await cluster.request('GET', `/${index}/_search`, undefined, {
        auth: `reader:${PASSWORD}`,
      });
      expect(status, JSON.stringify(body)).to.be.oneOf([200, 403]);
      return body.hits?.hits.length ?? 0;
    }

    before(async () => {
      cluster = await givenCluster({ version });
      await eventually('the client Service', () => cluster.call('GET', '/'));
      const user = { password: PASSWORD, opendistro_security_roles: ['readall'] };
      await cluster.call('PUT', '/_plugins/_security/api/internalusers/reader', user);
      const [cert, key] = await Promise.all(
        ['tls.crt', 'tls.key'].map((file) => cluster.secret('search-admin-cert', file)),
      );
      const asPlugin = { auth: null, clientCertificate: { cert, key } };
      await cluster.call('PUT', `/${INDEX}/_doc/master_key?refresh=true`, { master_key: 'a key' }, asPlugin);
      await cluster.call('PUT', '/orders/_doc/1?refresh=true', { number: 1 });
    });

    it('is kept from a user with readall, by name, by pattern and by id', async () => {
      expect(await documentsForReader('orders')).to.equal(1);
      expect(await documentsForReader(INDEX)).to.equal(0);
      expect(await documentsForReader('.plugins-*')).to.equal(0);
      const { body } = await cluster.request('GET', `/${INDEX}/_doc/master_key`, undefined, {
        auth: `reader:${PASSWORD}`,
      });
      expect(JSON.stringify(body)).not.to.include('a key');
    });

    it('can be read where the spec says so', async () => {
      await cluster.patch({ general: { additionalConfig: { 'plugins.security.system_indices.enabled': false } } });
      await cluster.ready();
      await eventually('the document', async () => (await documentsForReader(INDEX)) === 1);
    });
  });
}

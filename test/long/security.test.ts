import { X509Certificate } from 'node:crypto';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { everyNodeServes, lives, rotateCa, secret } from '../harness/certificates.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { eventually } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';

const API = '/_plugins/_security/api';

describe('security on day two', () => {
  cleanUpClusters({ story: true });
  const lasting = (duration) => ({ security: { tls: { http: { duration }, transport: { duration } } } });
  const applyFiles = (files) =>
    cluster.apply(
      secret('files', Object.fromEntries(Object.entries(files).map(([name, content]) => [name, stringify(content)]))),
    );
  const statusOf = async (path, overrides) => (await cluster.request('GET', path, undefined, overrides)).status;
  let cluster, witness, born, shortLived;

  before(async () => {
    cluster = await givenCluster({ pools: [pool('nodes', 2)], spec: { security: { tls: { caOverlap: '5s' } } } });
    born = await lives(cluster);
    witness = await cluster.startWitness();
  });

  it('forms with no security Job, and reissues when the duration changes', async () => {
    expect([...(await cluster.jobs('security')), ...(await cluster.jobs('certificates'))]).to.eql([]);
    await cluster.patch(lasting('90s'));
    [shortLived] = await everyNodeServes(
      cluster,
      'a short-lived certificate',
      ({ validToDate }) => validToDate < Date.now() + 90_000,
    );
  });

  it('keeps a user made by REST when the security files change (F19)', async () => {
    await cluster.call('PUT', `${API}/internalusers/by-rest`, {
      password: 'Quite-l0ng-and-unusual',
      backend_roles: ['ops'],
    });
    const monitor = { reserved: true, cluster_permissions: ['cluster_monitor'] };
    const proxy = {
      http_enabled: true,
      order: 9,
      http_authenticator: { type: 'proxy', challenge: false },
      authentication_backend: { type: 'noop' },
    };
    const kept = {
      'roles_mapping.yml': { monitor: { backend_roles: ['ops'] } },
      'audit.yml': { config: { enabled: false } },
    };
    await applyFiles({
      ...kept,
      'roles.yml': { monitor, passing: {}, broken: { cluster_permisions: [] }, all_access: {} },
      'config.yml': { config: { dynamic: { authc: { by_proxy: proxy } } } },
    });
    await cluster.patch({ security: { config: { securityConfigSecret: { name: 'files' } } } });
    await cluster.reports(/"all_access" of roles.yml is built in.*"broken" of roles.yml.*cluster_permisions/);
    const domains = async () => (await cluster.call('GET', `${API}/securityconfig`)).config.dynamic.authc;
    expect(await domains()).to.include.keys('by_proxy', 'basic_internal_auth_domain');
    expect(await statusOf(`${API}/roles/passing`)).to.equal(200);

    await applyFiles({ ...kept, 'roles.yml': { monitor }, 'config.yml': {} });
    await eventually('the role to go', async () => (await statusOf(`${API}/roles/passing`)) === 404);
    await cluster.ready();
    expect(await domains()).not.to.include.keys('by_proxy');
    expect((await cluster.call('GET', `${API}/audit`)).config.enabled).to.equal(false);
    expect(await statusOf('/_cluster/health', { auth: 'by-rest:Quite-l0ng-and-unusual' })).to.equal(200);
  });

  it('renews certificates that near their expiry, and nodes serve the new ones (F17)', async () => {
    await everyNodeServes(cluster, 'a renewed certificate', ({ validToDate }) => validToDate > shortLived.validToDate);
    await cluster.patch(lasting(null));
    await cluster.ready();
    expect(await cluster.jobLogs('certificates')).to.include('search-nodes-0, search-nodes-1');
  });

  it('rotates the CA with no outage', async () => {
    const { old, current } = await rotateCa(cluster);
    await everyNodeServes(cluster, 'a certificate of the new CA', (served) => served.verify(current.publicKey), 5);
    expect(current.fingerprint256).not.to.equal(new X509Certificate(old).fingerprint256);
    expect(await statusOf('/', { ca: old }).catch(({ message }) => message)).to.match(/certificate/);
    expect(await witness.stop()).to.include({ ...UNHARMED, failedWrites: 0 });
  });

  it('changes the admin password to one with $, * and quotes, and no pod turns unready (F20)', async () => {
    const readiness = async () =>
      (await cluster.pods()).map(({ status }) => status.conditions.find(({ type }) => type === 'Ready'));
    const before = await readiness();
    const { auth: former } = await cluster.endpoint();
    const password = `a$b*c"d'e \${HOME}`;
    await cluster.kubectl([
      'patch',
      'secret',
      'search-admin-password',
      '-p',
      JSON.stringify({ stringData: { password } }),
    ]);
    await eventually(
      'the new password to work',
      async () => (await statusOf('/', { auth: `admin:${password}` })) === 200,
    );
    await cluster.ready();
    expect(await statusOf('/', { auth: former })).to.equal(401);
    expect(await readiness()).to.eql(before);
  });

  it('has restarted no node for any of this', async () => {
    expect(await lives(cluster)).to.eql(born);
  });
});

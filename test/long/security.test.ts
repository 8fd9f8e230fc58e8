import { X509Certificate } from 'node:crypto';
import { createServer } from 'node:net';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { everyNodeServes, lives, rotateCa, secret } from '../harness/certificates.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { serveIdentityProvider } from '../harness/identity-provider.ts';
import { needsSandbox, serveToPods } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';
import { authority } from '../unit/security/pki.ts';

const API = '/_plugins/_security/api';

/** Hangs up on each LDAP bind. The REST API hides a domain's password; a bind does not. */
async function recordBinds() {
  const binds = [];
  const listener = createServer((socket) =>
    socket.once('data', (request) => {
      binds.push(request.toString());
      socket.destroy();
    }),
  );
  return { ...(await serveToPods(listener)), binds };
}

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

  it('keeps a role made by REST when its replacement is refused, and then taken back', async () => {
    const role = async () => (await cluster.call('GET', `${API}/roles/theirs`)).theirs;
    await cluster.call('PUT', `${API}/roles/theirs`, { cluster_permissions: ['cluster_monitor'] });
    await applyFiles({ 'roles.yml': { theirs: { cluster_permisions: [] }, beside: {} } });
    await cluster.reports(/"theirs" of roles.yml.*cluster_permisions/);
    expect(await statusOf(`${API}/roles/beside`)).to.equal(200);

    await applyFiles({ 'roles.yml': {} });
    await eventually('our role to go', async () => (await statusOf(`${API}/roles/beside`)) === 404);
    await cluster.ready();
    expect(await role()).to.deep.include({ cluster_permissions: ['cluster_monitor'] });
    expect(await cluster.jobLogs('security')).to.match(/Left .*theirs.* of roles.yml in place/);
  });

  it('lets users in by OpenID Connect, binds to LDAP beside a domain made by REST, and gives password login its default back', async function () {
    needsSandbox(this);
    const provider = await serveIdentityProvider(serveToPods, { visitor: ['ops'] });
    const directory = await recordBinds();
    cluster.onDestroy(provider.close);
    cluster.onDestroy(directory.close);
    const domain = (order, http_authenticator, authentication_backend) => ({
      http_enabled: true,
      order,
      http_authenticator: { challenge: false, ...http_authenticator },
      authentication_backend,
    });
    const ldap = (order, password) =>
      domain(
        order,
        { type: 'basic' },
        { type: 'ldap', config: { hosts: [directory.address], bind_dn: 'cn=search', password } },
      );
    const openid = {
      type: 'openid',
      config: {
        openid_connect_url: `${provider.issuer}/.well-known/openid-configuration`,
        openid_connect_idp: { enable_ssl: true, pemtrustedcas_content: provider.ca },
        roles_key: 'groups',
      },
    };
    const authc = {
      basic_internal_auth_domain: domain(0, { type: 'basic' }, { type: 'intern' }),
      oidc: domain(1, openid, { type: 'noop' }),
      ldap: ldap(2, 'a$b "c"'),
    };
    const domains = async () => (await cluster.call('GET', `${API}/securityconfig`)).config.dynamic.authc;
    const headers = { authorization: `Bearer ${await provider.logIn('visitor')}` };
    const whoAmI = () => cluster.request('GET', '/_plugins/_security/authinfo', undefined, { auth: null, headers });
    expect((await whoAmI()).status).to.equal(401);
    const theirs = { op: 'add', path: '/config/dynamic/authc/theirs', value: ldap(5, 'their password') };
    const [cert, key] = await Promise.all(
      ['crt', 'key'].map((kind) => cluster.secret('search-admin-cert', `tls.${kind}`)),
    );
    await cluster.call('PATCH', `${API}/securityconfig`, [theirs], { auth: null, clientCertificate: { cert, key } });

    await applyFiles({ 'config.yml': { config: { dynamic: { authc } } } });
    await eventually('the token to be accepted', async () => (await whoAmI()).status === 200);
    await cluster.ready();
    expect((await whoAmI()).body).to.deep.include({ user_name: 'visitor', backend_roles: ['ops'] });
    expect(await statusOf('/', { auth: 'stranger:unknown' })).to.equal(401);
    expect(directory.binds.join()).to.include('a$b "c"').and.include('their password');
    expect((await domains()).basic_internal_auth_domain.order).to.equal(0);

    await applyFiles({ 'config.yml': {} });
    await eventually('the token to be refused', async () => (await whoAmI()).status === 401);
    await cluster.ready();
    expect(await domains())
      .to.include.keys('theirs')
      .and.not.have.any.keys('oidc', 'ldap');
    expect((await domains()).basic_internal_auth_domain.order).to.equal(4);
  });

  it('rotates the CA with no outage', async () => {
    const { old, current } = await rotateCa(cluster);
    await everyNodeServes(cluster, 'a certificate of the new CA', (served) => served.verify(current.publicKey), 5);
    expect(current.fingerprint256).not.to.equal(new X509Certificate(old).fingerprint256);
    expect(await statusOf('/', { ca: old }).catch(({ message }) => message)).to.match(/certificate/);
    expect(await witness.stop()).to.include({ ...UNHARMED, failedWrites: 0 });
  });

  it("moves to the user's CA, and follows it to its successor, with no outage", async () => {
    const witness = await cluster.startWitness();
    const issuing = { caSecret: { name: 'my-ca' } };
    for (const name of ['First', 'Second']) {
      const { cert, key } = await authority(name);
      await cluster.apply(secret('my-ca', { 'tls.crt': cert, 'tls.key': key }));
      await cluster.patch({ security: { tls: { http: issuing, transport: issuing } } });
      const isAlone = async () => (await cluster.secret('search-ca', 'ca.crt')).trim() === cert.trim();
      await cluster.until(`clients to be given only the CA ${name}`, isAlone, { seconds: 180 });
      await everyNodeServes(cluster, `a certificate of the CA ${name}`, ({ issuer }) => issuer === `CN=${name}`, 5);
      await cluster.ready();
    }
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

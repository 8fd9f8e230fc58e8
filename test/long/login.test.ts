import { expect } from 'chai';
import { stringify } from 'yaml';
import { labels } from '../../shared/names.ts';
import { checkServer } from '../../worker/providers/ldap.ts';
import { lives, secret } from '../harness/certificates.ts';
import { GROUPS, passwordOf, PEOPLE, SEARCHER, serveDirectory } from '../harness/directory.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { CLIENT, DASHBOARDS_URL, serveIdentityProvider } from '../harness/identity-provider.ts';
import { declare } from '../harness/objects.ts';
import { GATEWAY, needsSandbox, serveToPods } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';

const API = '/_plugins/_security/api';
const TEMPLATE = '/_template/opensearch-job-operator-audit';
const OPS = `cn=ops,${GROUPS}`;
const opensearchCluster = { name: 'search' };
const SOON = { seconds: 60 };

const password = (user: string, given = passwordOf(user)) => ({ auth: `${user}:${given}` });
const bearer = (token: string) => ({ auth: null, headers: { authorization: `Bearer ${token}` } });
const whoIs = (cluster, login) => cluster.request('GET', '/_plugins/_security/authinfo', undefined, login);
const statusOf = async (cluster, login) => (await whoIs(cluster, login)).status;
const nodeLog = (cluster) => cluster.kubectl(['logs', 'search-nodes-0', '-c', 'opensearch']);

async function withCertificate(cluster) {
  const [cert, key] = await Promise.all(['crt', 'key'].map((end) => cluster.secret('search-admin-cert', `tls.${end}`)));
  return { auth: null, clientCertificate: { cert, key } };
}

async function auditLog(cluster) {
  if ((await cluster.resource()).spec.security.audit === 'Stdout')
    return [...(await nodeLog(cluster)).matchAll(/\[audit *\] \[\S+\] (\{.*)/g)].map(([, json]) => JSON.parse(json));
  const { body } = await cluster.request('GET', '/security-auditlog-*/_search?size=1000');
  return body.hits?.hits.map(({ _source }) => _source) ?? [];
}

async function failedLogin(cluster, name: string) {
  const headers = { Cookie: 'session=CANARY', 'X-API-Key': 'CANARY' };
  const refused = await cluster.request('POST', '/_search', { CANARY: 1 }, { ...password(name), headers });
  expect(refused.status).to.equal(401);
  const isOurs = (entry) => entry.audit_category === 'FAILED_LOGIN' && entry.audit_request_effective_user === name;
  await eventually(`the failed login of ${name} to be logged`, async () => (await auditLog(cluster)).some(isOurs), {
    seconds: 30,
  });
}

describe('company login and the audit log', () => {
  cleanUpClusters();
  let provider, directory, older, newer, born;

  /** Does the same on both versions at once, and lets both finish before it fails. */
  async function onBoth(work: (cluster) => Promise<unknown>) {
    const outcomes = await Promise.allSettled([older, newer].map(work));
    const errors = outcomes.flatMap((outcome, position) =>
      outcome.status === 'rejected' ? `${['2.19.1', '3.5.0'][position]}: ${outcome.reason.stack}` : [],
    );
    if (errors.length > 0) throw new Error(errors.join('\n'));
  }

  const company = (changes = {}) =>
    secret('company', { client: CLIENT.secret, bind: SEARCHER.password, carol: passwordOf('carol'), ...changes });
  const caOf = (name: string, { ca }) => secret(name, { 'ca.crt': ca });

  before(async function () {
    needsSandbox(this);
    provider = await serveIdentityProvider(serveToPods, { eve: ['analysts'], root: ['admin'] });
    directory = await serveDirectory(GATEWAY);
    const given = (version: string, audit: string, url: string) =>
      givenCluster({
        version,
        objects: [
          company(),
          caOf('oidc-ca', provider),
          caOf('ldap-ca', directory),
          declare('User', 'carol', { opensearchCluster, passwordFrom: { name: 'company', key: 'carol' } }),
          declare('UserRoleBinding', 'staff', {
            opensearchCluster,
            roles: ['readall'],
            backendRoles: ['analysts', OPS],
          }),
        ],
        spec: {
          checks: { speedup: 20 },
          dashboards: { enable: true, replicas: 0 },
          security: {
            audit,
            login: {
              oidc: {
                issuer: provider.issuer,
                clientId: CLIENT.id,
                clientSecretFrom: { name: 'company', key: 'client' },
                dashboardsUrl: DASHBOARDS_URL,
                caSecret: { name: 'oidc-ca' },
                usernameClaim: 'email',
              },
              ldap: {
                urls: [url],
                caSecret: { name: 'ldap-ca' },
                bindDn: SEARCHER.dn,
                bindPasswordFrom: { name: 'company', key: 'bind' },
                userBase: PEOPLE,
                usernameAttribute: 'uid',
                groupBase: GROUPS,
              },
            },
          },
        },
      });
    [older, newer] = await Promise.all([
      given('2.19.1', 'Index', directory.ldaps),
      given('3.5.0', 'Stdout', directory.ldap),
    ]);
    born = await Promise.all([older, newer].map(lives));
    await onBoth((cluster) =>
      cluster.kubectl([
        'wait',
        'opensearchusers,opensearchuserrolebindings',
        '--all',
        '--for=condition=Ready',
        '--timeout=90s',
      ]),
    );
  });

  afterEach(() => {
    directory?.thaw();
    if (provider) provider.down = false;
  });

  after(async () => {
    provider?.close();
    await directory?.close();
  });

  it('tells apart what can be wrong with a directory', async () => {
    const good = { startTls: false, ca: directory.ca, bind: SEARCHER, users: { base: PEOPLE, filter: '(uid={0})' } };
    const faultWith = (changes, url = directory.ldaps) =>
      checkServer({ ...good, ...changes }, url).catch(({ message }) => message);
    expect(await faultWith({})).to.equal(undefined);
    expect(await faultWith({ startTls: true }, directory.ldap)).to.equal(undefined);
    expect(await faultWith({}, directory.ldap)).to.include('ConfidentialityRequired');
    expect(await faultWith({ ca: provider.ca })).to.include('is not trusted');
    expect(await faultWith({ ca: provider.ca, startTls: true }, directory.ldap)).to.include('is not trusted');
    expect(await faultWith({ bind: undefined })).to.include('refuses a search of userBase');
    expect(await faultWith({ users: { base: GROUPS, filter: '(uid={0})' } })).to.include('shows no user');
    expect(await faultWith({ groups: { base: `ou=none,${GROUPS}` } })).to.include('refuses a search of groupBase');
  });

  it('lets in a token that was got with the settings of Dashboards, and maps its groups', () =>
    onBoth(async (cluster) => {
      const [{ data }] = await cluster.list('configmaps', labels.dashboards);
      const openid = (key) => JSON.parse(data['opensearch_dashboards.yml'])[`opensearch_security.openid.${key}`];
      const token = await provider.logIn('eve', {
        connectUrl: openid('connect_url'),
        id: openid('client_id'),
        scope: openid('scope'),
        baseUrl: openid('base_redirect_url'),
        secret: await cluster.secret('search-security-dashboards', 'oidc-client-secret'),
      });
      await eventually('the token to be accepted', async () => (await statusOf(cluster, bearer(token))) === 200, {
        seconds: 20,
      });
      expect((await whoIs(cluster, bearer(token))).body).to.deep.include({
        user_name: 'eve@example.com',
        backend_roles: ['analysts'],
        roles: ['readall'],
      });
      expect(await statusOf(cluster, bearer(await provider.logIn('eve', { id: 'another' })))).to.equal(401);
      const own = await cluster.secret('search-dashboards-password', 'password');
      expect(await statusOf(cluster, password('kibanaserver', own))).to.equal(200);
    }));

  it('lets in users of the directory, over LDAPS and StartTLS, and maps their groups', () =>
    onBoth(async (cluster) => {
      const ada = await whoIs(cluster, password('ada'));
      expect(ada.body).to.deep.include({ user_name: 'ada', backend_roles: [OPS], roles: ['readall'] });
      // His group is named admin.
      expect((await whoIs(cluster, password('bob'))).body).to.deep.include({ user_name: 'bob', roles: [] });
      expect(await statusOf(cluster, password('ada', 'CANARY-wrong'))).to.equal(401);
      expect(await statusOf(cluster, password('a*', passwordOf('ada')))).to.equal(401);
      expect(await cluster.condition('LoginFailing')).to.equal(undefined);
    }));

  it('logs a failed login and a refused request, with no secret and none of what the operator reads', () =>
    onBoth(async (cluster) => {
      const body = { type: 'fs', settings: { location: 'CANARY' } };
      expect((await cluster.request('PUT', '/_snapshot/mine', body, password('carol'))).status).to.equal(403);
      await failedLogin(cluster, 'mallory');
      const isRefusal = ({ audit_category }) => audit_category === 'MISSING_PRIVILEGES';
      await eventually('the refusal to be logged', async () => (await auditLog(cluster)).some(isRefusal), {
        seconds: 20,
      });
      const entries = await auditLog(cluster);
      expect(JSON.stringify(entries)).not.to.match(/CANARY|Bearer|Basic |\$2[aby]\$/);
      const ofOperator = entries.filter((entry) => /^CN=admin/.test(entry.audit_request_effective_user ?? 'CN=admin'));
      const unexpected = ofOperator.filter(
        ({ audit_category: kind }) => !/INTERNAL_CONFIG_WRITE|FAILED_LOGIN/.test(kind),
      );
      expect(unexpected.map((entry) => JSON.stringify(entry))).to.eql([]);
    }));

  it('keeps one node green with the index, and lets no stranger add fields to it', async () => {
    await older.request('GET', '/?made_up=1', undefined, password('trudy'));
    await failedLogin(older, 'trudy');
    const rows = await older.call('GET', '/_cat/indices/security-auditlog-*?format=json&h=health,rep');
    expect(rows).to.deep.include({ health: 'green', rep: '0' });
    expect(JSON.stringify(await older.call('GET', '/security-auditlog-*/_mapping'))).not.to.include('made_up');
  });

  it('names providers that do not answer, while internal users and the probe do not wait for them', async () => {
    directory.freeze();
    provider.down = true;
    await onBoth(async (cluster) => {
      await cluster.call('DELETE', `${API}/cache`);
      for (const login of [{}, password('carol')]) {
        const startedAt = Date.now();
        expect(await statusOf(cluster, login)).to.equal(200);
        // A node would give up on the directory after 2 s.
        expect(Date.now() - startedAt).to.be.below(2000);
      }
      expect(await nodeLog(cluster)).not.to.match(/Cannot retrieve roles for User \[name=(admin|carol)/);
      expect(await statusOf(cluster, password('ada'))).to.equal(401);
      await cluster.reports(/^LoginFailing.*oidc: .* does not answer.*ldap: .* does not answer/, SOON);
      expect((await cluster.condition('Ready')).status).to.equal('True');
    });
    directory.thaw();
    provider.down = false;
    await onBoth(async (cluster) => {
      await cluster.stopsReporting(/^LoginFailing/, SOON);
      expect(await statusOf(cluster, password('ada'))).to.equal(200);
    });
  });

  it('follows the Secrets to wrong values, names them, and follows them back', () =>
    onBoth(async (cluster) => {
      const isOlder = cluster === older;
      const wrong = isOlder
        ? [company({ bind: 'CANARY-wrong', client: 'CANARY-wrong' })]
        : [caOf('oidc-ca', directory), caOf('ldap-ca', provider)];
      for (const object of wrong) await cluster.apply(object);
      const fault = isOlder
        ? /oidc: .*refuses clientId.*ldap: .*refuses bindDn/
        : /oidc: .*not trusted.*ldap: .*not trusted/;
      await cluster.reports(fault, SOON);
      await eventually('the directory to be of no use', async () => (await statusOf(cluster, password('ada'))) === 401);
      expect(await statusOf(cluster, {})).to.equal(200);
      for (const object of [company(), caOf('oidc-ca', provider), caOf('ldap-ca', directory)])
        await cluster.apply(object);
      await cluster.stopsReporting(/^LoginFailing/, SOON);
      await eventually('the directory to work', async () => (await statusOf(cluster, password('ada'))) === 200);
      await cluster.ready(SOON);
    }));

  it('has let no secret into an object or a log', () =>
    onBoth(async (cluster) => {
      const kinds = 'opensearchclusters,configmaps,events,jobs,pods,deployments';
      const texts = await Promise.all([
        cluster.kubectl(['get', kinds, '-o', 'json']),
        cluster.jobLogs('security'),
        cluster.jobLogs('observe'),
        nodeLog(cluster),
        cluster.request('GET', `${API}/securityconfig`).then(({ text }) => text),
      ]);
      expect(texts.join('\n').match(/.{0,200}CANARY/g)).to.equal(null);
    }));

  it('gives full rights to an OpenID group named admin, until the mapping is replaced as the manual says', () =>
    onBoth(async (cluster) => {
      const root = bearer(await provider.logIn('root'));
      const rolesOf = async (login) => (await whoIs(cluster, login)).body.roles;
      expect(await rolesOf(root)).to.eql(['all_access']);
      await cluster.apply(secret('files', { 'roles_mapping.yml': 'all_access: { backend_roles: [] }' }));
      await cluster.patch({ security: { config: { securityConfigSecret: { name: 'files' } } } });
      await eventually('the group to lose its rights', async () => (await rolesOf(root)).length === 0, SOON);
      await cluster.ready(SOON);
      expect(await cluster.call('GET', `${API}/internalusers`)).to.include.keys('admin');
    }));

  it("turns password login off, whatever the user's files say, and the operator and its probe still work (F58)", () =>
    onBoth(async (cluster) => {
      const theirs = { order: 0, http_authenticator: { type: 'basic' }, authentication_backend: { type: 'internal' } };
      const files = {
        'config.yml': stringify({ config: { dynamic: { authc: { theirs } } } }),
        'audit.yml': stringify({ config: { enabled: false, audit: { exclude_sensitive_headers: false } } }),
      };
      await cluster.apply(secret('files', files));
      await cluster.patch({ dashboards: null, security: { login: { passwordLogin: false } } });
      await eventually("the admin's password to be refused", async () => (await statusOf(cluster, {})) === 401);
      await cluster.ready(SOON);
      expect(await statusOf(cluster, password('carol'))).to.equal(401);
      expect(await statusOf(cluster, password('ada'))).to.equal(200);
      expect(await statusOf(cluster, bearer(await provider.logIn('eve')))).to.equal(200);
      const { config } = await cluster.call('GET', `${API}/audit`, undefined, await withCertificate(cluster));
      expect(config).to.nested.include({ enabled: true, 'audit.exclude_sensitive_headers': true });

      // Now no domain is left by which anybody could log in.
      await cluster.patch({ security: { login: { oidc: null, ldap: null } } });
      await eventually('the directory to be left', async () => (await statusOf(cluster, password('ada'))) === 401);
      await cluster.ready(SOON);
      expect(await statusOf(cluster, bearer(await provider.logIn('eve')))).to.equal(401);
      expect((await cluster.request('GET', '/_plugins/_security/health', undefined, { auth: null })).status).to.equal(
        200,
      );
    }));

  it('has restarted no node for any of this', async () => {
    expect(await Promise.all([older, newer].map(lives))).to.eql(born);
  });

  it('takes everything back when the fields are removed, and moves the audit log with one restart', async () => {
    await onBoth(async (cluster) => {
      // An index from before, as a migrated cluster has it.
      const old = { settings: { number_of_replicas: 1 } };
      await cluster.call('PUT', '/security-auditlog-2020.01.01', old, await withCertificate(cluster));
      await cluster.patch({ security: { login: null, config: null, audit: cluster === older ? null : 'Index' } });
      await cluster.ready({ seconds: 180 });
      const { authc, authz } = (await cluster.call('GET', `${API}/securityconfig`)).config.dynamic;
      expect({ ...authc, ...authz }).not.to.have.any.keys(
        'operator_oidc',
        'operator_ldap',
        'operator_nobody',
        'theirs',
      );
      expect(authc.basic_internal_auth_domain).to.nested.include({ order: 4, http_enabled: true });
      if (cluster === newer) {
        await failedLogin(cluster, 'oscar');
        return expect((await cluster.call('GET', '/_cluster/health/security-auditlog-*')).status).to.equal('green');
      }
      expect((await cluster.request('GET', TEMPLATE)).status).to.equal(404);
      const { config } = await cluster.call('GET', `${API}/audit`);
      expect(config).to.deep.nested.include({ enabled: true, 'audit.ignore_users': ['kibanaserver'] });
      expect(await nodeLog(cluster)).to.include('Message routing enabled: false');
    });
  });

  it('takes back domains of its own that the spec lacks, as a restored security index has them', () =>
    onBoth(async (cluster) => {
      const domain = (name, type, order, http_enabled) => ({
        op: 'add',
        path: `/config/dynamic/authc/${name}`,
        value: { http_enabled, order, http_authenticator: { type }, authentication_backend: { type: 'intern' } },
      });
      const edits = [
        domain('operator_nobody', 'proxy', 101, true),
        domain('basic_internal_auth_domain', 'basic', 4, false),
      ];
      await cluster.call('PATCH', `${API}/securityconfig`, edits, await withCertificate(cluster));
      await eventually("the admin's password to be refused", async () => (await statusOf(cluster, {})) === 401, SOON);
      // This asks for a security Job, as a restore does.
      await cluster.apply(secret('roles', { 'roles.yml': 'auditor: { cluster_permissions: [cluster_monitor] }' }));
      await cluster.patch({ security: { config: { securityConfigSecret: { name: 'roles' } } } });
      await eventually("the admin's password to work", async () => (await statusOf(cluster, {})) === 200, SOON);
      const { authc } = (await cluster.call('GET', `${API}/securityconfig`)).config.dynamic;
      expect(authc).not.to.have.any.keys('operator_nobody');
    }));
});

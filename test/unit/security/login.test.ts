import { expect } from 'chai';
import { stringify } from 'yaml';
import { renderConfig, renderDeployment } from '../../../controller/addons/dashboards/objects.ts';
import { conflictsIn } from '../../../controller/workloads/render/conflicts.ts';
import { serverCertificate } from '../../harness/server-certificate.ts';
import { givenCluster, givenRevision } from '../render/given.ts';
import { givenWorld } from './given.ts';

const oidc = { issuer: 'https://login.example.com/', clientId: 'search' };
const ldap = {
  urls: ['ldap://ldap.example.com'],
  caSecret: { name: 'company' },
  bindDn: 'cn=search',
  bindPasswordFrom: { name: 'company', key: 'bind' },
  userBase: 'ou=people',
  groupBase: 'ou=groups',
};
const config = { securityConfigSecret: { name: 'files' } };

const named = (entries, group) =>
  Object.fromEntries(entries.filter(({ path }) => path.at(-2) === group).map((one) => [one.path.at(-1), one]));
const valuesOf = (world, group) =>
  Object.fromEntries(Object.entries(named(world.order().entries, group)).map(([name, { value }]) => [name, value]));

async function edit(world, security) {
  world.security = security;
  await world.reconcile();
}

describe('spec.security.login', () => {
  let files;
  before(async () => {
    const { ca, key } = await serverCertificate('ldap.example.com');
    files = { 'ca.crt': ca + key, bind: 'CANARY-bind', client: 'CANARY-client' };
  });

  async function given(security = {}) {
    const world = givenWorld(security);
    world.give('company', files);
    await world.form();
    await world.succeed();
    return world;
  }

  it('costs a cluster that does not use it no Job, no file and no state', async () => {
    const world = await given();
    expect(world.operations()).to.eql([]);
    expect(world.order()).to.have.all.keys('stamp', 'entries', 'removed');
    expect(world.files('logs-security-worker')).not.to.have.any.keys('providers.json');
    expect(world.files('logs-security-state')['state.json']).not.to.match(/providers|managed|audit|passwordsOff/);
    await edit(world, { login: { passwordLogin: true } });
    expect(world.writes).to.eql([]);
  });

  it('takes one Job and no restart, keeps secrets out of the request, and then writes nothing', async () => {
    const world = await given();
    const { node, workerKey } = world.last;
    await edit(world, { login: { oidc, ldap } });
    expect(world.operations()).to.eql(['security']);
    expect(world.last).to.deep.include({ node, workerKey });
    expect(JSON.stringify(world.last)).not.to.include('CANARY');
    expect(JSON.stringify(world.order())).to.include('CANARY-bind').and.not.include('PRIVATE KEY');
    await world.succeed();
    world.writes = [];
    await world.reconcile();
    expect([world.writes, world.operations()]).to.eql([[], []]);
  });

  it("puts tokens before and the directory after all of the user's domains", async () => {
    const world = await given();
    const proxy = (order) => ({ order, http_authenticator: { type: 'proxy', config: { user_header: `x${order}` } } });
    world.give('files', {
      'config.yml': stringify({ config: { dynamic: { authc: { a: proxy(-10), b: proxy(100) } } } }),
    });
    await edit(world, { config, login: { oidc, ldap } });
    expect(valuesOf(world, 'authc')).to.nested.include({ 'operator_oidc.order': -11, 'operator_ldap.order': 101 });
  });

  it('asks the directory about no internal user that it knows', async () => {
    const world = await given({ login: { ldap } });
    world.users = ['app', '/(/'].map((name) => ({ metadata: { name: 'resource' }, spec: { name } }));
    world.give('files', { 'internal_users.yml': 'filed: { hash: x }' });
    await edit(world, { config, login: { ldap } });
    const skipped = valuesOf(world, 'authz').operator_ldap.authorization_backend.config.skip_users;
    expect(skipped).to.eql(['admin', 'app', 'filed', 'kibanaserver', 'operator_monitoring']);
  });

  it('keeps a provider whose Secret is unusable, and still removes the other', async () => {
    const world = await given({ login: { oidc, ldap } });
    const faults = [{ bind: '${env.CANARY}' }, { bind: 'x'.repeat(1025) }, { bind: '' }, { 'ca.crt': 'CANARY' }];
    for (const fault of faults) {
      world.give('company', { ...files, ...fault });
      await edit(world, { login: { ldap } });
      expect(world.last.problems.map(({ reason }) => reason)).to.eql(['SecretInvalid']);
      expect(world.last.problems[0].message).to.include('spec.security.login.ldap.').and.not.include('CANARY');
      expect(valuesOf(world, 'authc').operator_ldap.authentication_backend.config.password).to.equal('CANARY-bind');
    }
    expect(named(world.order().removed, 'authc')).to.have.all.keys('operator_oidc');
  });

  it('leaves passwords on until their replacement can be set up, and gives them back without it (F58)', async () => {
    const world = await given();
    world.remove('company');
    await edit(world, { login: { ldap, passwordLogin: false } });
    expect(valuesOf(world, 'authc')).to.eql({});
    world.give('company', files);
    await world.reconcile();
    await world.succeed();
    world.remove('company');
    await world.reconcile();
    expect(valuesOf(world, 'authc').basic_internal_auth_domain.http_enabled).to.equal(false);
    await edit(world, { login: { ldap } });
    expect(named(world.order().removed, 'authc').basic_internal_auth_domain.fallback.http_enabled).to.equal(true);
  });

  it("spares a domain of the user's that has the name of password login, and checks something else", async () => {
    const world = await given();
    const domain = { http_authenticator: { type: 'basic' }, authentication_backend: { type: 'ldap' } };
    const authc = { basic_internal_auth_domain: domain };
    world.give('files', { 'config.yml': stringify({ config: { dynamic: { authc } } }) });
    await edit(world, { config, login: { passwordLogin: false } });
    expect(valuesOf(world, 'authc')).to.deep.include(authc).and.to.include.keys('operator_nobody');
  });

  it('redirects to the URL that spec.expose gives Dashboards, unless the spec names another', async () => {
    const world = await given();
    async function redirectWith(exposure, fields = {}) {
      const dashboards = { enable: true, basePath: '/ui/', tls: { enable: true } };
      world.rest = {
        dashboards,
        expose: { dashboards: { hosts: ['logs.example.com', 'a.example.com'], ...exposure } },
      };
      await edit(world, {
        login: { oidc: { ...oidc, clientSecretFrom: { name: 'company', key: 'client' }, ...fields } },
      });
      return world.last.clients.dashboards.oidc.dashboardsUrl;
    }
    expect(await redirectWith({ ingress: {} })).to.equal('https://logs.example.com/ui');
    expect(await redirectWith({ service: { type: 'LoadBalancer' } })).to.equal('https://logs.example.com:5601/ui');
    expect(await redirectWith({ ingress: {} }, { dashboardsUrl: 'https://own' })).to.equal('https://own');
  });

  it('gives Dashboards the secret in a variable, and new pods when it changes', async () => {
    const world = await given();
    world.rest = { dashboards: { enable: true } };
    const forDashboards = {
      clientSecretFrom: { name: 'company', key: 'client' },
      dashboardsUrl: 'https://logs.example.com',
      caSecret: { name: 'company' },
    };
    await edit(world, { login: { oidc: { ...oidc, ...forDashboards } } });
    function render() {
      const cluster = givenCluster(world.rest);
      const release = { version: '3.5.0', image: 'dashboards', plugins: [] };
      const access = world.last.clients.dashboards;
      const inputs = { cluster, spec: cluster.spec.dashboards, release, access, host: { name: 'logs' }, followed: [] };
      const settings = JSON.parse(renderConfig(inputs).data['opensearch_dashboards.yml']);
      return { settings, pod: renderDeployment(inputs, undefined).spec.template };
    }
    const { settings, pod } = render();
    expect(JSON.stringify({ settings, pod })).not.to.include('CANARY');
    expect(settings).to.deep.include({
      'opensearch_security.auth.type': ['basicauth', 'openid'],
      'opensearch_security.auth.multiple_auth_enabled': true,
      'opensearch_security.openid.connect_url': 'https://login.example.com/.well-known/openid-configuration',
      'opensearch_security.openid.client_secret': '${OIDC_CLIENT_SECRET}',
      'opensearch_security.openid.root_ca': '/opt/operator/cluster/oidc-ca.crt',
      'opensearch_security.cookie.secure': true,
    });
    const { name, key } = pod.spec.containers[0].env.find(({ name }) => name === 'OIDC_CLIENT_SECRET').valueFrom
      .secretKeyRef;
    expect(world.files(name)[key]).to.equal('CANARY-client');
    const { items } = pod.spec.volumes.find(({ secret }) => secret?.secretName === name).secret;
    expect(world.files(name))
      .to.include.keys(items.map(({ key }) => key))
      .and.to.include.keys('oidc-ca.crt');
    world.give('company', { ...files, client: 'CANARY-next' });
    await world.reconcile();
    expect(render().pod.metadata.annotations).not.to.eql(pod.metadata.annotations);
  });
});

describe('spec.security.audit', () => {
  it("lets the user's file choose what is logged, but not end the log or put credentials into it", async () => {
    const world = givenWorld({ audit: 'Stdout', config });
    const audit = { exclude_sensitive_headers: false, ignore_users: ['noisy'], disabled_rest_categories: [] };
    world.give('files', { 'audit.yml': stringify({ config: { enabled: false, audit } }) });
    await world.form();
    const written = valuesOf(world, 'config');
    expect(written.enabled).to.equal(true);
    expect(written.audit).to.deep.include({
      exclude_sensitive_headers: true,
      log_request_body: false,
      ignore_users: ['noisy', 'CN=admin,OU=logs'],
      disabled_rest_categories: [],
    });
    world.security = { config };
    await world.reconcile();
    world.restart();
    await world.reconcile();
    expect(valuesOf(world, 'config')).to.eql({ enabled: false, audit });
  });

  it('keeps its filter and its template until no node logs any more, and then takes both back once', async () => {
    const world = await givenWorld({ audit: 'Index' }).form();
    await world.succeed();
    await edit(world, {});
    expect([world.operations(), world.order().auditIndex]).to.eql([[], true]);
    world.restart();
    await world.reconcile();
    expect([world.operations(), world.order().auditIndex]).to.eql([['security'], false]);
    expect(named(world.order().removed, 'config').audit.fallback.ignore_users).to.eql(['kibanaserver']);
    await world.succeed();
    expect(world.operations()).to.eql([]);
    expect(world.order()).not.to.have.any.keys('auditIndex');
  });

  it('restarts the nodes for each of its values', () => {
    const digests = [undefined, 'Stdout', 'Index'].map((audit) => givenRevision({ security: { audit } }).specDigest);
    expect(new Set(digests).size).to.equal(3);
  });

  it('is refused beside a setting or a volume that says something else', () => {
    const refusals = (general, audit?) =>
      conflictsIn(givenCluster({ general, security: { audit } })).map(({ message }) => message);
    const sink = { additionalConfig: { 'plugins.security.audit.type': 'log4j' } };
    const path = '/usr/share/opensearch/config/opensearch-security/audit.yml';
    const volume = { additionalVolumes: [{ name: 'mine', path, configMap: { name: 'mine' } }] };
    expect(refusals(sink, 'Index').join()).to.include('contradicts spec.security.audit');
    expect(refusals(volume, 'Index').join()).to.include('securityConfigSecret');
    expect([refusals(sink, 'Stdout'), refusals(sink), refusals(volume)].flat()).to.eql([]);
  });
});

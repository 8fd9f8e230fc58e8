import { expect } from 'chai';
import { range, toMerged } from 'es-toolkit';
import { applyCluster, cleanUpClusters } from '../harness/given.ts';
import { get, kubectl, namedContext } from '../harness/kubernetes.ts';
import { declare, example, listOf, objectsIn } from '../harness/objects.ts';
import { OPERATOR_NAMESPACE } from '../harness/operator.ts';
import { policySuite } from '../harness/policy-suite.ts';
import { eventually, throughout } from '../harness/wait.ts';

const SECURITY = '/_plugins/_security/api';

describe('Objects declared inside a cluster', () => {
  cleanUpClusters();
  const examples = [...example('access'), ...example('indices')];
  const current = Object.fromEntries(examples.map((manifest) => [manifest.metadata.name, manifest]));
  const edit = (name, spec) => (current[name] = toMerged(current[name], { spec }));
  let cluster, objects;
  let password = 'weak $*"';

  const applyPassword = () =>
    cluster.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'shop-passwords' },
      stringData: { clerk: password },
    });
  const read = (path) => cluster.call('GET', path);
  const entry = async (file, name) => (await read(`${SECURITY}/${file}/${name}`))[name];
  const statusOf = async (path) => (await cluster.request('GET', path)).status;
  const asClerk = async (method, path, body?, secret = password) =>
    (await cluster.request(method, path, body, { auth: `clerk:${secret}` })).status;
  const jobNames = async () => (await cluster.jobs('objects')).map(({ metadata }) => metadata.name);

  /** One fact about each object, from OpenSearch's own API. */
  async function facts() {
    const { orders } = await read('/orders');
    const stream = Object.values(await read('/events-shop'))[0];
    return {
      user: (await entry('internalusers', 'clerk')).attributes.branch,
      binding: (await entry('rolesmapping', 'orders_reader')).users.toSorted().join(),
      role: (await entry('roles', 'orders_reader')).index_permissions[0]?.index_patterns[0],
      group: (await entry('actiongroups', 'look-up')).allowed_actions[0],
      tenant: (await entry('tenants', 'shop')).description,
      template: (await read('/_index_template/events')).index_templates[0].index_template.priority,
      component: (await read('/_component_template/small')).component_templates[0].component_template.version,
      pipeline: (await read('/_ingest/pipeline/stamp')).stamp.processors[0].set.value,
      index: [orders.settings.index.refresh_interval, orders.mappings.dynamic, ...Object.keys(orders.aliases)].join(),
      stream: stream.settings.index.refresh_interval,
    };
  }

  const CHANGED = {
    user: '13',
    binding: 'auditor,clerk',
    role: 'ord*',
    group: 'indices:data/read/*',
    tenant: 'Edited',
    template: 11,
    component: 2,
    pipeline: 'till',
    index: ',true,turnover',
    stream: '7s',
  };

  async function restartOperator() {
    const holder = async () => (await get(OPERATOR_NAMESPACE, 'leases', 'opensearch-operator')).spec.holderIdentity;
    const before = await holder();
    await kubectl(['delete', 'pods', '--all', '-n', OPERATOR_NAMESPACE, '--wait=false']);
    await eventually('another leader', async () => ![before, '', undefined].includes(await holder()));
  }

  before(async () => {
    cluster = await applyCluster({ name: 'demo', objects: examples, version: process.env.E2E_VERSION });
    objects = objectsIn(cluster);
    await cluster.ready();
  });

  it('creates each kind, though applied before its cluster, what it refers to, and its Secret', async () => {
    await objects.reach('SecretMissing', [current.clerk]);
    await applyPassword();
    await objects.reach('Synced', examples);
    expect(await facts()).to.eql({
      user: '12',
      binding: 'clerk',
      role: 'orders*',
      group: 'indices:data/read/search*',
      tenant: "The shop's dashboards",
      template: 10,
      component: undefined,
      pipeline: 'shop',
      index: '5s,,sales',
      stream: undefined,
    });
  });

  it('lets a declared user do what the role allows, and nothing else', async () => {
    expect(await asClerk('GET', '/orders/_search')).to.equal(200);
    expect(await asClerk('POST', '/orders/_doc', { total: 1 })).to.equal(403);
    expect(await asClerk('GET', '/events-shop/_search')).to.equal(403);
  });

  it('gives a user a connection Secret', async () => {
    await objects.apply(edit('clerk', { connectionSecret: { name: 'clerk-login' } }));
    await objects.reach('Synced', [current.clerk]);
    const keys = ['host', 'port', 'username', 'password', 'ca.crt'];
    const [host, port, name, secret, ca] = await Promise.all(keys.map((key) => cluster.secret('clerk-login', key)));
    const endpoint = { host, port: Number(port), ca, auth: `${name}:${secret}` };
    expect((await cluster.request('GET', '/orders/_search', undefined, endpoint)).status).to.equal(200);
    expect((await cluster.get('configmaps', 'demo-ca')).data).to.eql({ 'ca.crt': ca });
  });

  it('takes a new password within 15 s, and shows it nowhere', async () => {
    const old = password;
    password = 'another-0ne';
    await applyPassword();
    await eventually('the new password', async () => (await asClerk('GET', '/orders/_search')) === 200, {
      seconds: 15,
    });
    expect(await asClerk('GET', '/orders/_search', undefined, old)).to.equal(401);
    await eventually(
      'the connection Secret',
      async () => (await cluster.secret('clerk-login', 'password')) === password,
    );
    const visible = await cluster.kubectl(['get', 'opensearch,configmaps,jobs,events', '-o', 'json']);
    expect(visible + (await cluster.jobLogs('objects'))).not.to.match(/another-0ne|\$2[aby]\$/);
  });

  it('changes each kind', async () => {
    edit('clerk', { attributes: { branch: 13 } });
    edit('clerks', { users: ['clerk', 'auditor'] });
    edit('orders-reader', { indexPermissions: [{ indexPatterns: ['ord*'] }] });
    edit('look-up', { allowedActions: ['indices:data/read/*'] });
    edit('shop', { description: 'Edited' });
    edit('events', { priority: 11 });
    edit('small', { version: 2 });
    edit('stamp', { processors: [{ set: { value: 'till' } }] });
    edit('events-shop', { settings: { index: { refresh_interval: '7s' } } });
    const { spec } = edit('orders', { mappings: { dynamic: true } });
    delete spec.settings.refresh_interval;
    spec.aliases = { turnover: {} };
    await objects.apply(...Object.values(current));
    await objects.reach('Synced', examples);
    expect(await facts()).to.eql(CHANGED);
  });

  it('repairs each kind within a minute of a manual edit', async () => {
    const patch = (path, field, value) =>
      cluster.call('PATCH', `${SECURITY}/${path}`, [{ op: 'add', path: field, value }]);
    await patch('internalusers/clerk', '/password', 'Set-by-hand-7391!');
    await patch('rolesmapping/orders_reader', '/users', ['clerk', 'guest']);
    await patch('roles/orders_reader', '/index_permissions', []);
    await patch('actiongroups/look-up', '/allowed_actions', ['indices:admin/get']);
    await cluster.call('DELETE', `${SECURITY}/tenants/shop`);
    await cluster.call('PUT', '/_index_template/events', { index_patterns: ['events-*'], data_stream: {} });
    await cluster.call('PUT', '/_component_template/small', { template: {} });
    await cluster.call('DELETE', '/_ingest/pipeline/stamp');
    await cluster.call('DELETE', '/orders/_alias/turnover');
    await cluster.call('PUT', '/events-shop/_settings', { refresh_interval: '1m' });
    await eventually('the repairs', async () => {
      expect(await facts()).to.eql({ ...CHANGED, binding: 'auditor,clerk,guest' });
      return (await asClerk('GET', '/orders/_search')) === 200;
    });
    await objects.reach('Synced', examples);
  });

  it('makes a deleted index again without the alias that has rolled over from it', async () => {
    const first = declare('Index', 'rolling-000001', { settings: { number_of_replicas: 0 }, aliases: { rolling: {} } });
    await objects.apply(first);
    await objects.reach('Synced', [first]);
    await cluster.call('POST', '/rolling/_rollover', { settings: { number_of_replicas: 0 } });
    await cluster.call('DELETE', '/rolling-000001');
    await eventually('the index', async () => (await statusOf('/rolling-000001')) === 200);
    expect(await read('/_alias/rolling')).to.have.all.keys('rolling-000002');
    await objects.remove(first);
  });

  it('F24: writes nothing at rest or after a restart, though documents add fields', async () => {
    await cluster.call('POST', '/orders/_doc', { total: 1, note: 'a new field' });
    const state = async () => [
      await jobNames(),
      (await objects.read(examples)).map((one) => one.metadata.resourceVersion),
    ];
    const before = await state();
    await restartOperator();
    await throughout(15, async () => expect(await state()).to.eql(before));
  });

  it('has 200 objects ready after at most 5 Jobs', async () => {
    const many = range(50).flatMap((n) => [
      declare('UserRoleBinding', `team-${n}`, { roles: [`team-${n}`], backendRoles: [`team-${n}`] }),
      declare('Role', `team-${n}`, { clusterPermissions: ['cluster_monitor'] }),
      declare('Tenant', `team-${n}`),
      declare('IndexTemplate', `team-${n}`, { indexPatterns: [`team-${n}-*`] }),
    ]);
    const before = await jobNames();
    await cluster.kubectl(['create', '--validate=false', '-f', '-'], { input: listOf(many) });
    await objects.reach('Synced', many, 120);
    expect((await jobNames()).filter((name) => !before.includes(name))).to.have.length.within(1, 5);
    expect(
      Object.keys(await read(`${SECURITY}/rolesmapping`)).filter((name) => name.startsWith('team-')),
    ).to.have.length(50);
  });

  describe('among objects that cannot be written', () => {
    const passwordFrom = { name: 'shop-passwords', key: 'clerk' };
    const good = declare('Role', 'good');
    const theirs = declare('Role', 'theirs', { clusterPermissions: ['cluster_all'] });
    const adopted = declare('Tenant', 'adopted', { description: 'Ours now', adoptExisting: true });
    const more = declare('UserRoleBinding', 'more', { roles: ['orders_reader'], users: ['clerk', 'guest', 'temp'] });
    const LONG = '1234567890123456789';
    const filtered = (name, dls) => declare('Role', name, { indexPermissions: [{ indexPatterns: ['a'], dls }] });
    const exact = filtered('exact', `{"term":{"id":${LONG}}}`);
    const cases = {
      InvalidSpec: [
        filtered('rounded', { term: { id: JSON.rawJSON(LONG) } }),
        declare('Role', 'expanded', { name: 'reader_${env.STAGE:-dev}' }),
      ],
      Refused: [
        declare('Role', 'bad', { indexPermissions: [{ indexPatterns: ['a'], maskedFields: ['a::no-such-hash'] }] }),
        declare('IngestPipeline', 'bad', { processors: [{ frobnicate: {} }] }),
      ],
      Reserved: [
        declare('User', 'admin', { passwordFrom, adoptExisting: true }),
        declare('Role', 'built-in', { name: 'all_access', adoptExisting: true }),
        declare('Index', 'alias', { name: 'turnover', adoptExisting: true, deletionPolicy: 'Delete' }),
      ],
      RoleMissing: [declare('User', 'early', { passwordFrom, opendistroSecurityRoles: ['late'] })],
      AlreadyExists: [theirs],
      Conflict: [declare('Tenant', 'younger', { name: 'shop' })],
    };
    const lacking = namedContext() ? [] : example('policies');
    const all = [...Object.values(cases).flat(), ...lacking, good, adopted, more, exact];

    before(async () => {
      await cluster.call('PUT', `${SECURITY}/roles/theirs`, { cluster_permissions: ['cluster_monitor'] });
      await cluster.call('PUT', `${SECURITY}/tenants/adopted`, { description: 'Theirs' });
      await objects.apply(
        ...all,
        toMerged(current.orders, { spec: { mappings: { properties: { total: { type: 'keyword' } } } } }),
      );
    });

    it('fails each alone, with its own reason', async () => {
      await objects.reach('Synced', [good, adopted, more]);
      for (const [reason, manifests] of Object.entries(cases)) await objects.reach(reason, manifests, 20);
      const [role, pipeline] = await objects.reach('Refused', cases.Refused);
      expect(role.message).to.include('no-such-hash');
      expect(pipeline.message).to.include('frobnicate');
      expect((await entry('tenants', 'adopted')).description).to.equal('Ours now');
    });

    it('F29, F36: stores a long number exactly, and nothing that would be rounded or expanded', async () => {
      await objects.reach('Synced', [exact]);
      const roles = await read(`${SECURITY}/roles`);
      expect(roles.exact.index_permissions[0].dls).to.equal(`{"term":{"id":${LONG}}}`);
      expect(roles).not.to.have.any.keys('rounded', 'reader_dev');
    });

    it('reports a mapping that cannot change in place, and keeps the documents', async () => {
      const [{ message }] = await objects.reach('CannotChangeInPlace', [current.orders]);
      expect(message).to.include('from type [double] to [keyword]');
      expect(await cluster.count('orders')).to.equal(1);
    });

    if (lacking.length > 0) {
      it('says that the policy kinds lack their plugin', async () => {
        for (const { message } of await objects.reach('PluginMissing', lacking))
          expect(message).to.include('index-management');
      });
    }

    it('deletes only what is its own', async () => {
      expect((await facts()).binding).to.equal('auditor,clerk,guest,temp');
      await objects.remove(...all);
      expect(await facts()).to.eql({ ...CHANGED, binding: 'auditor,clerk,guest' });
      expect((await entry('roles', 'theirs')).cluster_permissions).to.eql(['cluster_monitor']);
      expect(await statusOf(`${SECURITY}/tenants/adopted`)).to.equal(404);
    });
  });

  if (namedContext()) {
    describe('with the index-management plugin', () =>
      policySuite({
        request: (...call) => cluster.request(...call),
        apply: async (manifest, reason = 'Synced') => {
          await objects.apply(manifest);
          return (await objects.reach(reason, [manifest]))[0];
        },
        remove: (manifest) => objects.remove(manifest),
        until: (check) => eventually('the policies', check),
        rest: () => restartOperator().then(() => throughout(25, () => {})),
      }));
  }

  describe('at the end', () => {
    it('deletes each kind with its resource, but keeps an index', async () => {
      await cluster.call('PATCH', `${SECURITY}/rolesmapping/orders_reader`, [
        { op: 'add', path: '/users', value: ['clerk', 'auditor'] },
      ]);
      await objects.remove(...examples);
      const entries = [
        'internalusers/clerk',
        'rolesmapping/orders_reader',
        'roles/orders_reader',
        'actiongroups/look-up',
        'tenants/shop',
      ];
      const others = [
        '/_index_template/events',
        '/_component_template/small',
        '/_ingest/pipeline/stamp',
        '/events-shop',
      ];
      for (const path of [...entries.map((one) => `${SECURITY}/${one}`), ...others])
        expect(await statusOf(path), path).to.equal(404);
      expect(await cluster.get('secrets', 'clerk-login')).to.equal(undefined);
      expect(await cluster.count('orders')).to.equal(1);
    });

    it('F22: lets the namespace go with a cluster and its users in it', async () => {
      await objects.apply(current.clerk);
      await eventually('a finalizer', async () => (await objects.read([current.clerk]))[0].metadata.finalizers);
      await cluster.destroy();
      await eventually('the namespace to go', async () => !(await get(undefined, 'namespaces', cluster.namespace)), {
        seconds: 120,
      });
    });
  });
});

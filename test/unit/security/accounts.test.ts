import { compare } from 'bcryptjs';
import { expect } from 'chai';
import { givenWorld } from './given.ts';

describe("the admin's password", () => {
  const users = (world) => JSON.parse(world.files('logs-security-node')['internal_users.yml']);

  it('is generated, and belongs to the only user', async () => {
    const world = await givenWorld().form();
    expect(users(world)).to.have.all.keys('_meta', 'admin');
    expect(await compare(world.files('logs-admin-password').password, users(world).admin.hash)).to.equal(true);
  });

  it('changes byte for byte through one Job, with no restart (F20, a password with $, * and quotes)', async () => {
    const world = await givenWorld().form();
    const { node, workerKey } = world.last;
    const password = ` $*"'\${HOME}é\n`;
    world.give('logs-admin-password', { username: 'admin', password });
    expect(await world.reconcile()).to.deep.include({ node, workerKey });
    const { hash } = world.order().entries[0].value;
    expect([await compare(password, hash), await compare(password.trim(), hash)]).to.eql([true, false]);
    expect(JSON.stringify(world.last)).not.to.include(hash).and.not.include('HOME');
    expect(world.operations()).to.eql(['security']);
    expect((await world.succeed()).jobs).to.eql([]);
  });

  it('keeps a pending change, and only that, when the resource is applied again', async () => {
    const world = await givenWorld().form();
    world.give('logs-admin-password', { username: 'root', password: 'second' });
    await world.reconcile();
    world.state.applied = {};
    await world.reconcile();
    expect([world.operations(), world.order().removed]).to.eql([
      ['security'],
      [{ file: 'internal_users', path: ['admin'] }],
    ]);
    await world.succeed();
    world.state.applied = {};
    expect((await world.reconcile()).jobs).to.eql([]);
  });

  it('is set by a Job when volumes are older than the Secrets', async () => {
    const world = givenWorld();
    world.claims = [{ metadata: { name: 'data-logs-nodes-0' } }];
    expect((await world.form()).operations()).to.eql(['security']);
  });

  it('comes back the same if its Secret is deleted', async () => {
    const world = await givenWorld().form();
    const before = world.files('logs-admin-password');
    world.remove('logs-admin-password');
    await world.reconcile();
    expect(world.files('logs-admin-password')).to.eql(before);
  });

  it('is refused where bcrypt would cut it short', async () => {
    const world = await givenWorld().form();
    world.give('logs-admin-password', { password: 'é'.repeat(37) });
    expect((await world.reconcile()).problems[0].message).to.include('72 bytes');
    expect(world.operations()).to.eql([]);
  });
});

describe("a user's security files", () => {
  const givenFiles = (files) => {
    const world = givenWorld({ config: { securityConfigSecret: { name: 'files' } } });
    world.give('files', files);
    return world;
  };
  const paths = (entries) => entries.map(({ file, path }) => [file, ...path].join('/'));

  it('become entries, and those taken out of them are the only ones removed', async () => {
    const world = await givenFiles({
      'roles.yml': '_meta: {type: roles}\nreader: {}\nwriter: {}\n',
      'tenants.yml': '',
      'internal_users.yml': 'admin: {hash: demo, description: Mine}',
      'config.yml':
        'config: {dynamic: {kibana: {index: k}, authc: {oidc: {order: 1}, basic_internal_auth_domain: {}}, authz: }}',
    }).form();
    const basic = 'config/config/dynamic/authc/basic_internal_auth_domain';
    const deleted = ['roles/writer', 'config/config/dynamic/kibana', 'config/config/dynamic/authc/oidc'];
    expect(paths(world.order().entries)).to.have.members(['internal_users/admin', 'roles/reader', basic, ...deleted]);
    expect(world.order().entries[0].value).to.include({ description: 'Mine' }).and.not.include({ hash: 'demo' });
    expect(world.operations()).to.eql(['security']);
    await world.succeed();

    world.give('files', { 'roles.yml': 'reader: {}' });
    await world.reconcile();
    const { entries, removed } = world.order();
    expect(paths(removed.filter(({ fromFiles }) => fromFiles))).to.have.members([...deleted, basic]);
    expect(paths(removed.filter(({ fallback }) => fallback?.http_enabled))).to.eql([basic]);
    expect(removed).to.have.length(deleted.length + 1);
    expect(paths(entries)).to.eql(['internal_users/admin', 'roles/reader']);
    expect(paths(entries.filter(({ fromFiles }) => fromFiles))).to.eql(['roles/reader']);
  });

  const vouchedRemovals = (world) => paths(world.order().removed.filter(({ vouched }) => vouched));
  async function edit(world, ...versions) {
    for (const files of versions) {
      world.give('files', files);
      await world.reconcile();
    }
  }

  it('are vouched for once a Job has written them, however many edits come before the next', async () => {
    const world = await givenFiles({ 'roles.yml': 'written: {}' }).form();
    expect(world.order().entries.filter(({ vouched }) => vouched)).to.eql([]);
    await world.succeed();
    await edit(world, { 'roles.yml': 'written: {}\npending: {}' }, { 'roles.yml': '' }, { 'roles.yml': 'other: {}' });
    expect(paths(world.order().removed)).to.have.members(['roles/written', 'roles/pending']);
    expect(vouchedRemovals(world)).to.eql(['roles/written']);
  });

  it('are written to an adopted cluster only once they change, or if it has to form again', async () => {
    const world = givenFiles({ 'internal_users.yml': 'ann: {hash: first}\nbob: {hash: first}' });
    world.rest = { adopt: { from: 'Operator' } };
    const users = () => world.order().entries.map(({ path }) => path[0]);
    await world.form();
    expect(users()).to.eql(['operator-admin']);
    await world.succeed();
    await edit(world, { 'internal_users.yml': 'ann: {hash: first}\nbob: {hash: second}' });
    expect(users()).to.eql(['operator-admin', 'bob']);
    await edit(world, { 'internal_users.yml': 'ann: {hash: first}\nbob: {hash: first}' });
    expect(users()).to.eql(['operator-admin', 'bob']);
    await world.succeed();
    world.state.formed = false;
    await world.reconcile();
    expect(users()).to.eql(['operator-admin', 'ann', 'bob']);
  });

  it('do not disown a former admin whom they name', async () => {
    const world = await givenFiles({ 'internal_users.yml': 'admin: {description: Mine}' }).form();
    world.give('logs-admin-password', { username: 'boss', password: 'second' });
    await world.reconcile();
    await edit(world, { 'internal_users.yml': '' });
    expect(vouchedRemovals(world)).to.eql(['internal_users/admin']);
  });

  it("may share their Secret with the admin's password and other keys (F55)", async () => {
    const secret = { name: 'files' };
    const world = givenWorld({ config: { securityConfigSecret: secret, adminCredentialsSecret: secret } });
    const others = { username: 'boss', password: 'hunter2', 'ca.pem': '#'.repeat(140_000), 'removed.yml': '' };
    world.give('files', { ...others, 'roles.yml': 'reader: {}' });
    await world.form();
    expect(paths(world.order().entries)).to.eql(['internal_users/boss', 'roles/reader']);
  });

  const invalid = {
    'roles.yml is not valid YAML': { 'roles.yml': 'password: "hunter2\nb: [' },
    'role.yml is none of': { 'role.yml': 'a: {}' },
    'Config.json is none of': { 'Config.json': '{}' },
    'roles.yml: a must be a map': { 'roles.yml': 'a: hunter2' },
    'config.yml may hold only _meta and config': { 'config.yml': 'dynamic: {}' },
    '128 KiB': { 'roles.yml': '#'.repeat(140_000) },
  };
  for (const [fault, files] of Object.entries(invalid)) {
    it(`are refused without being quoted: ${fault}`, async () => {
      expect((await givenFiles(files).reconcile()).problem.message)
        .to.include(fault)
        .and.not.include('hunter2');
    });
  }
});

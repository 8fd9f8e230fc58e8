import { expect } from 'chai';
import { OVERWRITTEN } from '../../../shared/planning/jobs/overwrites.ts';
import { givenWorld } from './given.ts';

describe("the condition of the admin's password (F93)", () => {
  const SECRET = 'logs-admin-password';
  const said = ({ last: { adminPassword } }) => [adminPassword.condition.reason, adminPassword.version];
  const works = (world) => ['PasswordSet', world.secret(SECRET).metadata.resourceVersion];
  const PENDING = ['PasswordPending', undefined];
  const edit = (world, password) => (world.give(SECRET, { username: 'admin', password }), world.reconcile());

  function givenFiles() {
    const world = givenWorld({ config: { securityConfigSecret: { name: 'files' } } });
    world.give('files', { 'roles.yml': 'reader: {}' });
    return world.form();
  }

  it('is absent until the cluster has formed', async () => {
    const world = givenWorld();
    expect(await world.reconcile()).to.include({ adminPassword: undefined });
    expect(said(await world.form())).to.eql(works(world));
  });

  it("names the Secret's version only when a Job has set that version's password", async () => {
    const world = await givenWorld().form();
    await edit(world, 'first');
    expect(said(world)).to.eql(PENDING);
    const [{ key }] = world.last.jobs;
    await edit(world, 'second');
    world.state.applied.security = key;
    await world.reconcile();
    expect(said(world)).to.eql(PENDING);
    await world.succeed();
    expect(said(world)).to.eql(works(world));
    await edit(world, 'second');
    expect([said(world), world.operations()]).to.eql([works(world), []]);
  });

  it('stays true while only the files change, and becomes true although OpenSearch refuses one of their entries', async () => {
    const world = await givenFiles();
    world.give('files', { 'roles.yml': 'all_access: {}' });
    await world.reconcile();
    expect([said(world), world.operations()]).to.eql([works(world), ['security']]);
    world.state.refused = world.last.jobs[0].key;
    await edit(world, 'new');
    expect(said(world)).to.eql(PENDING);
    world.state.refused = world.last.jobs[0].key;
    await world.reconcile();
    expect([said(world), world.operations()]).to.eql([works(world), ['security']]);
  });

  it('is false while the Secret is unusable, and after a restore has overwritten the password', async () => {
    const world = await givenWorld().form();
    world.state.applied.security = OVERWRITTEN;
    await world.reconcile();
    expect(said(world)).to.eql(PENDING);
    await world.succeed();
    expect(said(world)).to.eql(works(world));
    await edit(world, 'x'.repeat(73));
    expect(said(world)).to.eql(['SecretInvalid', undefined]);
  });
});

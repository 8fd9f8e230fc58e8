import { expect } from 'chai';
import { fakeObjects } from '../objects/given.ts';
import { cleanUp, eventually, givenJob, givenOpenSearch } from '../worker/given.ts';
import { mounted, resultOf } from './job.ts';

const THEIRS = { description: 'theirs' };

describe('the security operation', () => {
  afterEach(cleanUp);
  const role = (name, value = {}) => ({ file: 'roles', path: [name], value });

  const fromFiles = (name, value) => ({ ...role(name, value), fromFiles: true });

  /** `fault` may answer a PATCH in place of OpenSearch, and is given a function that lets it through. */
  async function givenRoles(fault = () => undefined) {
    const fake = await givenOpenSearch();
    const { stored, answer } = fakeObjects();
    const roles = Object.assign(stored.roles, { all_access: { static: true }, theirs: THEIRS, former: {} });
    fake.intercept = (call) => (call.method === 'PATCH' && fault(call.body, () => answer(call))) || answer(call);
    const run = (entries, removed = [], stamp = 'a') =>
      givenJob(fake, 'security', { file: mounted({ stamp, entries, removed }), stamp: 'a' });
    return { fake, stored, roles, run };
  }

  it("writes and removes its own entries through a conflict, and leaves others' (F19, entries made by REST)", async () => {
    let calls = 0;
    const { roles, run } = await givenRoles(() => (calls++ === 0 ? [409, { status: 'CONFLICT' }] : undefined));
    const result = await resultOf(run([role('a/b')], [role('former'), role('gone'), role('all_access')]));
    expect(result.outcome).to.equal('succeeded');
    expect(roles).to.have.all.keys('all_access', 'theirs', 'a~1b');
  });

  it("says by its reason whether the admin's password is among what is refused (F93)", async () => {
    const admin = (hash) => ({ file: 'internal_users', path: ['admin'], value: { hash } });
    const { run } = await givenRoles((edits) => edits[0].value.hash === 'bad' && [400, { reason: 'No' }]);
    const results = await Promise.all(['good', 'bad'].map((hash) => resultOf(run([admin(hash), role('all_access')]))));
    expect(results.map(({ reason }) => reason)).to.eql(['SecurityConfigRefused', 'AdminPasswordRefused']);
  });

  it('names what is built in or refused, hides secrets, and applies the rest', async () => {
    const { roles, run } = await givenRoles((edits) =>
      edits.some(({ path }) => path === '/bad')
        ? [400, { status: 'error', reason: 'Invalid key near hunter2' }]
        : undefined,
    );
    const job = run([role('one'), role('all_access'), role('bad', { config: { password: 'hunter2' } }), role('two')]);
    const { outcome, message } = await resultOf(job);
    expect(outcome).to.equal('blocked');
    expect(message).to.match(/"all_access" of roles.yml is built in.*"bad" of roles.yml: .*Invalid key/);
    expect(message + job.log).not.to.include('hunter2');
    expect(roles).to.deep.include({ one: { description: '' }, two: { description: '' }, all_access: { static: true } });
  });

  for (const [reason, attempts] of [
    ['Unrecognized field "dsl"', 1],
    ['Unrecognized property "dsl"', 1],
    ['java.lang.NullPointerException', 5],
  ]) {
    it(`gives up on an entry that is answered with 500 and ${reason}, and goes on (I11)`, async () => {
      const { fake, stored, run } = await givenRoles(([{ path }]) => path === '/bad' && [500, { message: reason }]);
      const { outcome, message } = await resultOf(run([role('bad'), { ...role('admin'), file: 'internal_users' }]));
      expect([outcome, Object.keys(stored.internalusers)]).to.eql(['blocked', ['admin']]);
      expect(message).to.include('"bad" of roles.yml').and.include(reason.split(' ')[0]);
      expect(fake.changes().filter(({ path }) => path.endsWith('/roles'))).to.have.length(attempts);
    });
  }

  it('writes through a single 500, and nothing to a file whose reading keeps failing (I11)', async () => {
    let calls = 0;
    const { fake, stored, roles, run } = await givenRoles(() => calls++ === 0 && [500, {}]);
    const answer = fake.intercept;
    fake.intercept = (call) => (call.path.endsWith('/tenants') && call.method === 'GET' ? [500, {}] : answer(call));
    const { message } = await resultOf(run([{ ...role('a'), file: 'tenants' }, role('one')]));
    expect(message).to.include('cannot read tenants.yml').and.not.include('roles.yml');
    expect([stored.tenants, roles.one]).to.eql([{}, { description: '' }]);
  });

  describe('with a string that is too long for 3.8.0 (I12)', () => {
    const long = { description: 'x'.repeat(257) };

    it('says what to do, unless the entry is already stored as it is', async () => {
      const reason = 'String value exceeds the maximum allowed length of 256 characters';
      const { roles, run } = await givenRoles(() => [400, { reason }]);
      roles.stored = { ...long, reserved: false, cluster_permissions: [] };
      const { message } = await resultOf(run([role('stored', long), role('fresh', long)]));
      expect(message)
        .to.match(/^OpenSearch refused "fresh".*max_string_length/)
        .and.not.include('"stored"');
    });

    it('is named by the preflight of that version, and of no other', async () => {
      const { fake, roles } = await givenRoles();
      Object.assign(roles, { wordy: long, all_access: { ...long, static: true } });
      const answer = fake.intercept;
      fake.intercept = (call) => {
        if (call.query.get('flat_settings') === 'true' && call.path.startsWith('/_cluster/state')) {
          return [200, { cluster_uuid: 'uuid-1', metadata: {} }];
        }
        return /\/_security\/api\/(?!roles$)/.test(call.path) ? [400, {}] : answer(call);
      };
      const [affected, later] = ['3.8.0', '3.9.0'].map((version) =>
        givenJob(fake, 'preflight', { version, nodeSettings: [] }),
      );
      expect([(await resultOf(affected)).outcome, (await resultOf(later)).outcome]).to.eql(['succeeded', 'succeeded']);
      expect(affected.log).to.include('This affects "wordy" of roles.yml.');
      expect(later.log).not.to.include('wordy');
    });
  });

  it('writes no entry whose name or key OpenSearch would change, but variables in values (F29, F29a)', async () => {
    const { roles, run } = await givenRoles();
    const refused = [role('r_${env.STAGE:-dev}'), role('a~1b'), role('keyed', { '${env.A}': 1 })];
    const { outcome, message } = await resultOf(run([...refused, role('one', { description: '${env.A}' })]));
    expect(outcome).to.equal('blocked');
    for (const { path } of refused) expect(message).to.include(`"${path}" of roles.yml is not written`);
    expect(roles).to.have.all.keys('all_access', 'theirs', 'former', 'one');
    expect(roles.one).to.eql({ description: '${env.A}' });
  });

  it('changes nothing while the kubelet has mounted another version', async () => {
    const { fake, run } = await givenRoles();
    const job = run([role('one')], [], 'older');
    await eventually(() => job.get('progress')?.reason === 'SecretNotMounted');
    expect(fake.changes()).to.eql([]);
  });

  it("sets the operator's own entries without a write to the cluster state", async () => {
    const { stored, run } = await givenRoles();
    expect((await resultOf(run([role('one')], [role('former')]))).output).to.eql({ written: 1, removed: 1 });
    expect(stored.templates).to.eql({});
  });

  describe('given a name that has left the files', () => {
    const mine = fromFiles('theirs', { description: 'mine' });
    const typo = fromFiles('theirs', { typo: true });
    const refuseTypos = (edits) => edits.some(({ value }) => value?.typo) && [400, { status: 'error', reason: 'typo' }];

    it('leaves an entry whose Job never ran, and says so', async () => {
      const { roles, run } = await givenRoles();
      const job = run([], [mine, { ...fromFiles('former'), fallback: { description: 'default' } }]);
      expect((await resultOf(job)).output).to.eql({ written: 0, removed: 0 });
      expect(roles).to.deep.include({ theirs: THEIRS, former: {} });
      expect(job.log).to.match(/Left .*theirs.* of roles.yml in place/);
    });

    it('leaves an entry whose replacement was refused, though its owner has changed it since', async () => {
      const { roles, run } = await givenRoles(refuseTypos);
      expect((await resultOf(run([typo]))).outcome).to.equal('blocked');
      roles.theirs = { description: 'edited' };
      await resultOf(run([], [typo]));
      expect(roles.theirs).to.eql({ description: 'edited' });
    });

    for (const [what, entries] of Object.entries({
      "over somebody else's": [mine],
      'as it already was': [fromFiles('theirs', THEIRS)],
      'before a later version was refused': [mine, typo],
    })) {
      it(`removes an entry that it wrote ${what}`, async () => {
        const { roles, run } = await givenRoles(refuseTypos);
        for (const entry of entries) await resultOf(run([entry]));
        expect((await resultOf(run([], [mine]))).output.removed).to.equal(1);
        expect(roles).not.to.have.property('theirs');
      });
    }

    it('puts the default back in place of an entry that it wrote', async () => {
      const { roles, run } = await givenRoles();
      await resultOf(run([mine]));
      await resultOf(run([], [{ ...mine, fallback: { description: 'default' } }]));
      expect(roles.theirs).to.eql({ description: 'default' });
    });

    it('removes it once, so that a repeated Job spares a successor of that name', async () => {
      const { roles, run } = await givenRoles();
      await resultOf(run([mine]));
      await resultOf(run([], [mine]));
      roles.theirs = THEIRS;
      await resultOf(run([], [mine]));
      expect(roles.theirs).to.eql(THEIRS);
    });

    it('removes what the controller vouches for when the ownership records are lost, and only once', async () => {
      const { roles, run } = await givenRoles(refuseTypos);
      const vouched = { ...mine, vouched: true };
      await resultOf(run([], [vouched]));
      expect(roles).not.to.have.property('theirs');
      roles.theirs = THEIRS;
      await resultOf(run([], [vouched]));
      await resultOf(run([{ ...typo, vouched: true }]));
      await resultOf(run([], [vouched]));
      expect(roles.theirs).to.eql(THEIRS);
    });

    it('puts nothing into the ownership records that depends on a secret', async () => {
      const templates = [];
      for (const password of ['one', 'two']) {
        const { stored, roles, run } = await givenRoles(() => void templates.push(JSON.stringify(stored.templates)));
        roles.theirs = { config: { password, hosts: ['a'] } };
        await resultOf(run([mine]));
      }
      expect(templates[0]).to.include('"over"').and.equal(templates[1]);
    });

    for (const gotThrough of [true, false]) {
      it(`tells, after a Job ended in mid-write, that the write ${gotThrough ? 'got' : 'did not get'} through`, async () => {
        let interrupted = false;
        const { roles, run } = await givenRoles((_edits, letThrough) => {
          if (interrupted) return undefined;
          interrupted = true;
          if (gotThrough) letThrough();
          first.set({ withdrawn: 'now' });
          return [503, {}];
        });
        const first = run([mine]);
        await first.exit;
        expect(roles.theirs).to.eql(gotThrough ? mine.value : THEIRS);
        await resultOf(run([], [mine]));
        expect(roles.theirs).to.eql(gotThrough ? undefined : THEIRS);
      });
    }
  });
});

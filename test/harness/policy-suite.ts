/**
 * What the two policy kinds must do, seen only through the plugin's REST API. The unit tests run it against a fake, and
 * the end-to-end tests against the real plugin when they are given a context of their own.
 */
import { expect } from 'chai';
import { toMerged } from 'es-toolkit';
import { declare, example } from './objects.ts';

export interface PolicyDriver {
  request(method: string, path: string, body?: object): Promise<{ status: number; body }>;
  /** Applies a resource, and gives its Ready condition once that has this reason. */
  apply(manifest: object, reason?: string): Promise<{ message: string }>;
  remove(manifest: object): Promise<unknown>;
  /** Lets the operator work until `check` holds. */
  until(check: () => Promise<boolean>): Promise<unknown>;
  /** Restarts the operator, and lets it look for drift. */
  rest(): Promise<unknown>;
}

const ISM = '/_plugins/_ism/policies';
const SM = '/_plugins/_sm/policies';

export function policySuite(driver: PolicyDriver) {
  const [expiry, nightly] = example('policies');
  const get = async (path: string) => (await driver.request('GET', path)).body;
  const both = () => Promise.all([get(`${ISM}/expire-events`), get(`${SM}/nightly`)]);
  const edited = (manifest, spec: object) => toMerged(manifest, { spec });
  const at = ({ _seq_no, _primary_term }) => `?if_seq_no=${_seq_no}&if_primary_term=${_primary_term}`;
  const idle = { description: 'By hand', default_state: 'idle', states: [{ name: 'idle' }] };
  const idleSpec = { description: 'Declared', defaultState: 'idle', states: [{ name: 'idle' }] };

  it('creates an ISM policy and a snapshot policy', async () => {
    await driver.apply(expiry);
    await driver.apply(nightly);
    const [{ policy }, { sm_policy }] = await both();
    expect(policy.states[0].actions[0].rollover).to.include({ min_index_age: '1d' });
    expect(policy.states[0].transitions).to.eql([{ state_name: 'gone', conditions: { min_index_age: '30d' } }]);
    expect(policy.states[1].actions[0].delete).to.eql({});
    expect(policy.ism_template[0].index_patterns).to.eql(['events-*']);
    expect(sm_policy.deletion.condition).to.eql({ max_age: '2d', min_count: 1 });
  });

  it('F24: writes nothing to an unchanged policy across resyncs and a restart, whatever the plugin has added', async () => {
    const before = await both();
    await driver.rest();
    expect(await both()).to.eql(before);
  });

  it('changes both, so they are still its own', async () => {
    await driver.apply(edited(expiry, { description: 'Edited' }));
    await driver.apply(edited(nightly, { snapshotConfig: { ignoreUnavailable: true } }));
    const [{ policy }, { sm_policy }] = await both();
    expect(policy.description).to.equal('Edited');
    expect(sm_policy.snapshot_config).to.eql({ repository: 'backups', ignore_unavailable: true });
  });

  it('repairs a policy that was replaced, and one that was stopped', async () => {
    const [before] = await both();
    expect((await driver.request('PUT', `${ISM}/expire-events${at(before)}`, { policy: idle })).status).to.equal(200);
    expect((await driver.request('POST', `${SM}/nightly/_stop`)).status).to.equal(200);
    await driver.until(async () => {
      const [{ policy }, { sm_policy }] = await both();
      return policy.default_state === 'hot' && sm_policy.enabled;
    });
  });

  it("gives the plugin's reason for a policy that it refuses", async () => {
    const lost = declare('ISMPolicy', 'lost', { ...idleSpec, defaultState: 'nowhere' });
    expect((await driver.apply(lost, 'Refused')).message).to.match(/default state/i);
    await driver.remove(lost);
  });

  it('refuses an age that the plugin would store and could not read back', async () => {
    const odd = declare('SnapshotPolicy', 'odd', { ...nightly.spec, policyName: 'odd' });
    const { message } = await driver.apply(
      edited(odd, { deletion: { deleteCondition: { maxAge: '36h' } } }),
      'InvalidSpec',
    );
    expect(message).to.include('spec.deletion.deleteCondition.maxAge');
    expect((await driver.request('GET', `${SM}/odd`)).status).to.equal(404);
    await driver.remove(odd);
  });

  it('gives a policy to existing indices, but not to hidden ones or those that have another', async () => {
    await driver.request('PUT', `${ISM}/theirs`, { policy: idle });
    for (const name of ['old-free', 'old-taken', 'old-hidden']) {
      await driver.request('PUT', `/${name}`, { settings: { hidden: name === 'old-hidden', number_of_replicas: 0 } });
    }
    await driver.request('POST', '/_plugins/_ism/add/old-taken', { policy_id: 'theirs' });
    const managers = async () => {
      const found = await get('/_plugins/_ism/explain/old-free,old-taken,old-hidden');
      return ['old-free', 'old-taken', 'old-hidden'].map((name) => found[name].policy_id ?? 'none').join();
    };
    await driver.until(async () => (await managers()) === 'none,theirs,none');
    const spec = { ...idleSpec, ismTemplate: { indexPatterns: ['old-*'] }, applyToExistingIndices: true };
    await driver.apply(declare('ISMPolicy', 'old', spec));
    await driver.until(async () => (await managers()) === 'old,theirs,none');
  });

  it("leaves somebody else's policy alone until it is told to adopt it", async () => {
    const theirs = declare('ISMPolicy', 'theirs', idleSpec);
    await driver.apply(theirs, 'AlreadyExists');
    await driver.remove(theirs);
    expect((await get(`${ISM}/theirs`)).policy.description).to.equal('By hand');
    await driver.apply(edited(theirs, { adoptExisting: true }));
    expect((await get(`${ISM}/theirs`)).policy.description).to.equal('Declared');
  });

  it('deletes both with their resources', async () => {
    await driver.remove(expiry);
    await driver.remove(nightly);
    for (const path of [`${ISM}/expire-events`, `${SM}/nightly`]) {
      expect((await driver.request('GET', path)).status).to.equal(404);
    }
  });
}

import { expect } from 'chai';
import { toMerged } from 'es-toolkit';
import { declare, example } from '../../harness/objects.ts';
import { policySuite } from '../../harness/policy-suite.ts';
import { cleanUp } from '../worker/given.ts';
import { givenOperator } from './given.ts';

describe('Policies, against a fake of the index-management plugin', () => {
  let operator;
  before(async () => (operator = await givenOperator()));
  after(cleanUp);

  async function request(method, path, body?) {
    const response = await fetch(operator.fake.url + path, { method, body: JSON.stringify(body) });
    return { status: response.status, body: await response.json() };
  }
  const watch = () => operator.observe().then(operator.settle);

  policySuite({
    request,
    async apply(manifest, reason = 'Synced') {
      await operator.apply(manifest);
      expect(operator.ready(manifest).reason, operator.ready(manifest).message).to.equal(reason);
      return operator.ready(manifest);
    },
    async remove(manifest) {
      await operator.remove(manifest);
      expect(operator.resource(manifest)).to.equal(undefined);
    },
    until: async (check) => expect(await watch().then(check)).to.equal(true),
    async rest() {
      const activity = () => [operator.world.writes, operator.jobs.length];
      const before = activity();
      await watch();
      operator.restart();
      await watch();
      expect(activity()).to.eql(before);
    },
  });

  it('brings an edit to the indices that run their own copy of the policy', async () => {
    const before = operator.plugin.indices['old-free'].copy;
    await operator.apply(toMerged(operator.resource(declare('ISMPolicy', 'old')), { spec: { description: 'Again' } }));
    expect(operator.plugin.indices['old-free'].copy).to.be.above(before);
  });

  it('reports a policy that a manual edit has made unreadable, and goes on with the others', async () => {
    const [expiry, nightly] = example('policies');
    await operator.apply(expiry, nightly);
    const { _seq_no, sm_policy } = (await request('GET', '/_plugins/_sm/policies/nightly')).body;
    const broken = toMerged(sm_policy, { deletion: { condition: { max_age: '36h' } } });
    await request('PUT', `/_plugins/_sm/policies/nightly?if_seq_no=${_seq_no}&if_primary_term=1`, broken);
    await request('DELETE', '/_plugins/_ism/policies/expire-events');
    // A refusal counts only once it has lasted.
    for (let sample = 0; sample < 3; sample++) await watch();
    expect([nightly, expiry].map((one) => operator.ready(one).reason)).to.eql(['Refused', 'Synced']);
    expect((await request('GET', '/_plugins/_ism/policies/expire-events')).status).to.equal(200);
  });

  it("spells each action as the plugin does, and keeps the user's own keys", async () => {
    const actions = [
      { allocation: { require: 'boxType:warm', include: 'zone=a,b, rack:1', exclude: '', waitFor: 'true' } },
      { notification: { destination: 'ops', messageTemplate: { source: 'Hi' } }, retry: { count: 1 }, timeout: '1h' },
      { shrink: { percentageOfSourceShards: 50, targetIndexNameTemplate: 'small' } },
      { alias: { actions: [{ add: { aliases: ['warm'], isWriteIndex: false } }] } },
      { forceMerge: { maxNumSegments: 1 } },
      { readOnly: null },
    ];
    const states = [{ name: 'a', actions, transitions: [{ stateName: 'a', conditions: {} }] }];
    const errorNotification = { channel: 'ops', messageTemplate: { source: 'Oh' } };
    await operator.apply(declare('ISMPolicy', 'all', { description: 1, defaultState: 'a', states, errorNotification }));
    const { policy } = operator.fake.calls.findLast(
      ({ method, path }) => method === 'PUT' && path.endsWith('/all'),
    ).body;
    expect(operator.ready(declare('ISMPolicy', 'all')).reason).to.equal('Synced');
    expect(policy.error_notification).to.eql({ channel: { id: 'ops' }, message_template: { source: 'Oh' } });
    expect(policy.states[0].transitions).to.eql([{ state_name: 'a' }]);
    expect(policy.states[0].actions).to.eql([
      {
        allocation: { require: { boxType: 'warm' }, include: { zone: 'a,b', rack: '1' }, exclude: {}, wait_for: true },
      },
      {
        notification: { channel: { id: 'ops' }, message_template: { source: 'Hi' } },
        retry: { count: 1 },
        timeout: '1h',
      },
      { shrink: { percentage_of_source_shards: 0.5, target_index_name_template: { source: 'small' } } },
      { alias: { actions: [{ add: { aliases: ['warm'], is_write_index: false } }] } },
      { force_merge: { max_num_segments: 1 } },
      { read_only: {} },
    ]);
  });

  it('refuses two actions in one item, of which the plugin would keep the last', async () => {
    const states = [{ name: 'a', actions: [{ snapshot: { repository: 'r', snapshot: 's' }, delete: {} }] }];
    const policy = declare('ISMPolicy', 'two', { description: '', defaultState: 'a', states });
    await operator.apply(policy);
    expect(operator.ready(policy).message).to.include('spec.states.0.actions.0: needs exactly one action');
  });
});

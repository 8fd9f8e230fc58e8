import { expect } from 'chai';
import { markOf } from '../../../shared/contracts/jobs/settings.ts';
import { createGateway } from '../../../worker/gateway/transport.ts';
import { driftFinder } from '../../../worker/objects/drift.ts';
import { cleanUp, cleanUps, givenJob, givenOpenSearch } from './given.ts';

describe('drift of cluster settings, in the worker (F51)', () => {
  let fake, find;
  beforeEach(async () => {
    fake = await givenOpenSearch();
    const gateway = createGateway({ urls: [fake.url] }, AbortSignal.timeout(20_000));
    cleanUps.push(gateway.reconnect);
    find = driftFinder({ gateway, cluster: { name: 'logs', uuid: 'uuid-1' } });
  });
  afterEach(cleanUp);

  const probe = (key: string, stored?: unknown) => ({ key, ticket: key, mark: markOf(stored) });
  const tickets = async (...probes) => (await find([], probes)).drifted.map(({ ticket }) => ticket);
  async function run(input) {
    const job = givenJob(fake, 'settings', { unset: [], ...input });
    await job.exit;
    return job.get('result').output;
  }

  it('is a changed, missing or hidden value, and the observer reads the settings once for each cluster state', async () => {
    fake.state.settings = {
      persistent: { same: '1', changed: '2', hidden: '1', repeated: '1', theirs: '3' },
      transient: { hidden: '2', repeated: '1', theirs: '4' },
    };
    const probes = [
      ...['same', 'changed', 'missing', 'hidden', 'repeated'].map((key) => probe(key, '1')),
      probe('secret'),
    ];
    for (let sample = 0; sample < 2; sample++)
      expect(await tickets(...probes)).to.eql(['changed', 'missing', 'hidden']);
    expect(fake.calls.filter(({ path }) => path === '/_cluster/settings')).to.have.length(1);
  });

  it('is not what a manager says that started during the sample (F97)', async () => {
    fake.intercept = ({ path }) => void (path === '/_cluster/settings' && (fake.state.manager = 'n-1'));
    expect(await tickets(probe('a', '1')).catch(({ message }) => message)).to.equal('The nodes have changed.');
  });

  it('is put back in both layers, and other keys stay', async () => {
    const block = 'cluster.blocks.read_only';
    fake.state.settings = { persistent: { a: '9' }, transient: { a: '8', b: '7', theirs: '1', [block]: 'true' } };
    const output = await run({ set: { a: '1', b: '2', [block]: 'false' }, resetTransient: ['a', block] });
    expect(fake.changes()[0].body).to.eql({ transient: { [block]: null } });
    expect([output, fake.state.settings.transient]).to.eql([{}, { b: '7', theirs: '1' }]);
    expect(fake.state.settings.persistent).to.include({ a: '1', b: '2' });
  });

  it('is measured from what OpenSearch keeps returning, and not from a change that came right after the write', async () => {
    let reads = 0;
    fake.intercept = ({ method, path }) =>
      method === 'GET' && path === '/_cluster/settings'
        ? [200, { persistent: { spelt: '1.0', raced: ++reads <= 3 ? 'theirs' : '1' }, transient: {} }]
        : undefined;
    const { marks } = await run({ set: { spelt: 1, raced: 1, secret: 'x' } });
    expect(marks).to.eql({ spelt: markOf('1.0'), secret: markOf(undefined) });
  });
});

import { expect } from 'chai';
import { AWARENESS } from '../../../shared/contracts/cluster-state.ts';
import { createGateway } from '../../../worker/gateway/transport.ts';
import { searchWaiter } from '../../../worker/operations/search-wait.ts';
import { refusal } from '../../harness/fake-opensearch.ts';
import { cleanUp, givenJob, givenOpenSearch, restarting } from './given.ts';

const tasks = (...ids: number[]) => [200, { tasks: ids.map((id) => ({ node: 'n', id })) }];

describe('a worker that steers searches', () => {
  let fake;
  beforeEach(async () => (fake = await givenOpenSearch()));
  afterEach(cleanUp);

  it('permits the restart without weights if OpenSearch keeps refusing them, and says so', async () => {
    fake.intercept = ({ path }) =>
      path.endsWith('/weights') ? refusal(403, 'security_exception', 'no permissions') : undefined;
    const job = givenJob(fake, 'restart', { ...restarting, steerSearches: true });
    await job.exit;
    expect(job.get('result').outcome).to.equal('succeeded');
    expect(job.log).to.match(/Searches are not steered away from n-2.*no permissions/);
    expect(fake.state.settings.transient).not.to.have.property(AWARENESS);
    expect(job.get('undo').steering).to.equal(undefined);
  });

  /** Answers each listing of tasks with the next reply, and then with the last. */
  async function waitWith(replies: unknown[], maxMs?: number, waits = 1) {
    fake.intercept = () => replies[fake.calls.length - 1] ?? replies.at(-1);
    const { signal } = new AbortController();
    const gateway = createGateway({ urls: [fake.url] }, signal);
    const warnings = [];
    const log = { warn: (line) => warnings.push(line) };
    const awaitSearches = searchWaiter({ gateway, signal, log, progress: () => {} }, maxMs);
    for (let count = 0; count < waits; count++) await awaitSearches();
    gateway.reconnect();
    return { listings: fake.calls.length, warnings };
  }

  it('waits for the searches that were running, and not for later ones', async () => {
    expect(await waitWith([tasks(1, 2), tasks(2, 3), tasks(3, 4)])).to.eql({ listings: 3, warnings: [] });
  });

  it('does not take a node that is silent for one without searches', async () => {
    const partial = [200, { node_failures: [{ reason: 'timed out' }] }];
    expect(await waitWith([partial, tasks(1), partial, [200, {}]])).to.eql({ listings: 4, warnings: [] });
  });

  it('gives up on a search that does not end, and sooner the second time', async () => {
    expect((await waitWith([tasks(1)], 200, 2)).warnings).to.eql([
      'Continuing after 0.2 s of waiting for 1 running search to end.',
      'Continuing after 0.02 s of waiting for 1 running search to end.',
    ]);
  });
});

import { expect } from 'chai';
import { remoteWatch } from '../../../worker/survey/remotes.ts';
import { cleanUp, eventually, givenOpenSearch } from '../worker/given.ts';

const failure = (status: number, reason: string) => [status, { error: { type: 'exception', reason } }];

const REPLIES = {
  answers: [[200, { _clusters: { successful: 1 } }], failure(403, 'no permissions for [indices:data/read/search]')],
  skipped: [[200, { _clusters: { successful: 0 } }]],
  unreachable: [failure(500, 'Unable to open any proxy connections to remote cluster [east]')],
  refuses: [failure(500, 'Transport client authentication no longer supported.')],
  unknown: [[200, {}], failure(404, 'no such remote cluster: [east]'), failure(429, 'rejected')],
};

describe("the observer's search of remote clusters", () => {
  afterEach(cleanUp);

  async function givenWatch(reply) {
    const fake = await givenOpenSearch();
    const world = { searches: 0, probes: [{ name: 'east', address: 'a:9300' }] };
    fake.intercept = ({ path }) =>
      decodeURIComponent(path).startsWith('/east:') ? (world.searches++, reply) : undefined;
    const results = remoteWatch({
      connection: { urls: [fake.url] },
      signal: new AbortController().signal,
      log: { info: () => {} },
      watched: () => JSON.stringify(world.probes),
    });
    await eventually(() => results().length > 0);
    return Object.assign(world, { results });
  }

  for (const [outcome, replies] of Object.entries(REPLIES)) {
    it(`finds "${outcome}", with one search`, async () => {
      for (const reply of replies) {
        const watch = await givenWatch(reply);
        expect([watch.results(), watch.searches]).to.eql([[{ ...watch.probes[0], outcome }], 1]);
      }
    });
  }

  it('forgets the result when the address changes', async () => {
    const watch = await givenWatch(REPLIES.answers[0]);
    watch.probes = [{ name: 'east', address: 'b:9300' }];
    expect(watch.results()).to.eql([]);
    await eventually(() => watch.results()[0]?.address === 'b:9300');
  });
});

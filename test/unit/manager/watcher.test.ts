import { syncBuiltinESMExports } from 'node:module';
import { mock } from 'node:test';
import { setImmediate as settle, setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { keepWatching } from '../../../controller/runtime/watcher.ts';
import { ApiError } from '../../../shared/kubernetes/api.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';

const fail = (error) => Promise.reject(error);
const event = (resourceVersion) => ({ type: 'ADDED', object: { metadata: { resourceVersion } } });

/** Runs a watcher on a mocked clock, and returns its calls. `server` is asked first about each, and may throw. */
async function callsWithin(
  seconds,
  server,
  { current = '9', handle = () => {}, catchUpAt = Infinity, small = false } = {},
) {
  const calls = [];
  let watcher = undefined;
  const call = (name) => (
    calls.push({ name, at: Date.now() / 1000, synced: watcher?.synced }),
    server(name, calls.length)
  );
  const client = {
    currentVersion: async () => (await call('version'), current),
    async *watch(_kind, _scope, { resourceVersion, seconds: lasts, signal }) {
      yield* (await call(`watch ${resourceVersion}`)) ?? [];
      await sleep(lasts * 1000, undefined, { signal });
    },
  };
  const stop = new AbortController();
  const watching = { client, log: { log() {}, debug() {} }, signal: stop.signal, namespaces: [] } as never;
  const handlers = { list: async () => (await call('list'), '7'), event: handle, isQuickToList: () => small };
  watcher = keepWatching(watching, secrets, {}, handlers);
  while (Date.now() < seconds * 1000) {
    await settle();
    if (Date.now() === catchUpAt * 1000) watcher.catchUp();
    mock.timers.tick(100);
  }
  stop.abort();
  return calls;
}

const namesOf = (calls) => calls.map(({ name }) => name);
const lastGap = (calls) => calls.at(-1).at - calls.at(-2).at;

describe('a watcher', () => {
  beforeEach(() => {
    mock.timers.enable({ apis: ['setTimeout', 'Date'] });
    mock.method(performance, 'now', () => Date.now());
    syncBuiltinESMExports();
  });

  afterEach(() => {
    mock.timers.reset();
    mock.restoreAll();
    syncBuiltinESMExports();
  });

  function* breakingAfter(version) {
    yield event(version);
    throw new Error('socket hang up');
  }
  const breaksOnce = (_name, count) => (count === 2 ? breakingAfter('8') : undefined);

  it('resumes a broken watch at once, from its last event', async () => {
    expect(namesOf(await callsWithin(1, breaksOnce))).to.eql(['list', 'watch 7', 'version', 'watch 8']);
  });

  it('lists again if etcd has been restored to an earlier version', async () => {
    const calls = await callsWithin(1, breaksOnce, { current: '5' });
    expect(namesOf(calls)).to.eql(['list', 'watch 7', 'version', 'list', 'watch 7']);
  });

  it('lists again if an event could not be handled', async () => {
    const calls = await callsWithin(1, breaksOnce, { handle: () => expect.fail('unreadable') });
    expect(namesOf(calls)).to.eql(['list', 'watch 7', 'list', 'watch 7']);
  });

  for (const slowness of [0, 5, 20]) {
    it(`backs off to 30 s when each failure takes ${slowness} s`, async () => {
      const calls = await callsWithin(300, () => sleep(slowness * 1000).then(() => fail(new ApiError(504, 'slow'))));
      expect(lastGap(calls) - slowness).to.be.within(24, 30.5);
    });
  }

  it('backs off when lists succeed and only watches fail', async () => {
    const calls = await callsWithin(300, (name) => (name === 'list' ? undefined : fail(new ApiError(410, 'gone'))));
    expect(lastGap(calls.filter(({ name }) => name === 'list'))).to.be.within(24, 30.5);
  });

  it('is back soon after a short outage, and lists without a wait if its version has expired', async () => {
    let isListed = true;
    const calls = await callsWithin(10, (name, count) => {
      if (count > 1 && Date.now() < 4000) return ((isListed = false), fail(new Error('connection refused')));
      isListed ||= name === 'list';
      return isListed || name === 'version' ? undefined : fail(new ApiError(410, 'too old'));
    });
    expect(namesOf(calls).slice(-4)).to.eql(['version', 'watch 7', 'list', 'watch 7']);
    expect(calls.at(-1).at).to.be.below(6.5);
  });

  describe('that must catch up', () => {
    /** The calls after the request, each marked if the watcher counted as synced. */
    const story = async (server, options = {}) =>
      (await callsWithin(12, server, { catchUpAt: 1, ...options }))
        .filter(({ at }) => at >= 1)
        .map(({ name, synced }) => (synced ? `${name}, synced` : name));
    const sending =
      (...versions) =>
      (_name, count) =>
        count === 4 ? versions.map(event) : undefined;

    it('is synced again only when a new watch has reached the current version', async () => {
      expect(await story(sending('8', '9'))).to.eql(['version', 'watch 7', 'watch 9, synced']);
    });

    it('lists if three such watches end short of it', async () => {
      expect(await story(sending('8'))).to.eql(['version', 'watch 7', 'watch 8', 'watch 8', 'list', 'watch 7, synced']);
    });

    it('lists if such a watch fails', async () => {
      const failing = (_name, count) => (count === 4 ? fail(new Error('no answer within 3.6 s')) : undefined);
      expect(await story(failing)).to.eql(['version', 'watch 7', 'list', 'watch 7, synced']);
    });

    it('lists at once if there are few objects, or etcd has been restored', async () => {
      expect(await story(sending(), { small: true })).to.eql(['list', 'watch 7, synced']);
      mock.timers.setTime(0);
      expect(await story(sending(), { current: '5' })).to.eql(['version', 'list', 'watch 7, synced']);
    });

    it('does not trust a list that began before the request', async () => {
      const slowly = (_name, count) => (count === 1 ? sleep(2000) : count === 3 ? [event('9')] : undefined);
      expect(await story(slowly)).to.eql(['version', 'watch 7', 'watch 9, synced']);
    });
  });

  it('keeps asking every 3 s for a CRD that is missing', async () => {
    expect(lastGap(await callsWithin(60, () => fail(new ApiError(404, 'unknown'))))).to.be.within(2, 3.2);
  });
});

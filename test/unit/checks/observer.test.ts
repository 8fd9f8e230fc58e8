/** Real nodes are in `test/long/checks.test.ts`. These tests need ISM, failing calls, or a very large cluster. */
import { PassThrough } from 'node:stream';
import { mock } from 'node:test';
import { expect } from 'chai';
import { mapValues, range } from 'es-toolkit';
import { evaluateOnce } from '../../../shared/checks/evaluate.ts';
import { createLog } from '../../../shared/logging.ts';
import { checkOnce } from '../../../worker/checks/once.ts';
import { paceOf, snapshotReader } from '../../../worker/checks/snapshot.ts';
import { createGateway } from '../../../worker/gateway/transport.ts';
import { observeAt } from '../../../worker/operations/observe.ts';
import { refusal } from '../../harness/fake-opensearch.ts';
import { givenLargeCluster } from '../../harness/large-cluster.ts';
import { cleanUp, givenOpenSearch } from '../worker/given.ts';
import { GIB, INTENDED } from './given.ts';

const BREAKERS = ['request', 'fielddata', 'in_flight_requests'];
const threads = { threads: 13, active: 1, rejected: 0 };

/** What `filter_path` leaves of a node's statistics. */
const statisticsOf = (name: string, storeBytes: number) => ({
  name,
  roles: ['data', 'ingest'],
  indices: { store: { size_in_bytes: storeBytes } },
  jvm: { mem: { heap_used_percent: 50 } },
  thread_pool: { search: threads, write: threads },
  fs: { total: { total_in_bytes: 4000 * GIB, available_in_bytes: 2000 * GIB } },
  breakers: {
    ...Object.fromEntries(BREAKERS.map((breaker) => [breaker, { tripped: 0 }])),
    parent: { limit_size_in_bytes: 30 * GIB, estimated_size_in_bytes: 15 * GIB, tripped: 0 },
  },
  indexing_pressure: {
    memory: { total: { coordinating_rejections: 0, primary_rejections: 0, replica_rejections: 0 } },
  },
});

const POLICY = {
  states: [
    { name: 'hot', actions: [], transitions: [{ state_name: 'warm' }] },
    { name: 'warm', actions: [{ read_only: {} }], transitions: [] },
  ],
};

/** Makes the fake answer the checks' calls, and counts them. `blocked` has the ISM state of each index with a write block. */
function answerChecks(fake) {
  const served = {
    blocked: {},
    stores: {},
    sources: {},
    storeBytes: GIB,
    version: 0,
    failing: /^$/,
    requests: 0,
    bytes: 0,
  };
  const byIndex = (value) => mapValues(fake.state.indices, value);
  const cluster_uuid = fake.state.uuid;
  const allocation = { total_shards_limit: '-1', disk: { threshold_enabled: 'true' } };

  function reply({ path, query }) {
    const filter = query.get('filter_path') ?? '';
    if (path === '/_cluster/state/blocks,version') return { cluster_uuid, state_uuid: `${served.version}`.padEnd(22) };
    if (path === '/_cluster/state/blocks')
      return { cluster_uuid, blocks: { indices: mapValues(served.blocked, () => ({ 8: { retryable: false } })) } };
    if (path === '/_cluster/state/blocks,metadata') {
      const settingsOf = (shards, name) => ({
        number_of_shards: `${shards.length}`,
        number_of_replicas: '1',
        store: served.stores[name],
        resize: served.sources[name] && { source: { name: served.sources[name] } },
      });
      const indices = byIndex((shards, name) => ({ state: 'open', settings: { index: settingsOf(shards, name) } }));
      return { cluster_uuid, metadata: { indices } };
    }
    if (path.includes('breaker'))
      return {
        nodes: Object.fromEntries(
          fake.state.nodes.map((name, id) => [`${id}`.padEnd(22), statisticsOf(name, served.storeBytes)]),
        ),
      };
    if (path === '/_stats/store') {
      const copies = (nodes) => nodes.map(() => ({ store: { size_in_bytes: 20 * GIB } }));
      return { _shards: { failed: 0 }, indices: byIndex((shards) => ({ shards: { ...shards.map(copies) } })) };
    }
    if (path.startsWith('/_plugins/_ism/explain/')) {
      const names = path
        .split('/')
        .at(-1)
        .split(',')
        .filter((name) => served.blocked[name]);
      const policy = query.get('show_policy') === 'true' ? POLICY : undefined;
      const progress = (state) => (typeof state === 'string' ? { state: { name: state } } : state);
      return Object.fromEntries(names.map((name) => [name, { policy, ...progress(served.blocked[name]) }]));
    }
    if (path.startsWith('/_component_template/')) return { component_templates: [] };
    if (filter.endsWith('max_shards_per_node')) return { defaults: { cluster: { max_shards_per_node: '1000' } } };
    const key = Object.keys(allocation).find((one) => filter.includes(`.${one}`) && !filter.endsWith('watermark'));
    return key && { defaults: { cluster: { routing: { allocation: { [key]: allocation[key] } } } } };
  }

  fake.intercept = (call) => {
    if (served.failing.test(call.path)) return refusal(500, 'exception', 'Not now.');
    const body = reply(call);
    served.requests++;
    // The fake's own replies, about settings, are smaller than this.
    served.bytes += body ? JSON.stringify(body).length : 200;
    return body && [200, body];
  };
  return served;
}

function contextOf({ url }) {
  const { signal } = new AbortController();
  const connection = { urls: [url] };
  const log = createLog({ stream: new PassThrough().resume() });
  return { cluster: { name: 'logs' }, connection, gateway: createGateway(connection, signal), log, signal };
}

describe("the observer's standing checks", () => {
  afterEach(cleanUp);
  afterEach(() => mock.timers.reset());

  it("take a write block for a policy's only once the policy has set it, and pass a searchable snapshot's", async () => {
    const fake = await givenOpenSearch();
    const served = answerChecks(fake);
    const old = range(1000).map((day) => `logs-${day}`.padEnd(30, 'x'));
    served.blocked = { ...Object.fromEntries(old.map((name) => [name, 'warm'])), frozen: null };
    served.stores.frozen = { type: 'remote_snapshot' };
    for (const name of [...old, 'frozen', 'today']) fake.state.indices[name] = [['n-0', 'n-1']];
    const run = () => checkOnce(contextOf(fake), { intended: INTENDED, members: fake.state.nodes }, []);
    expect(await run()).to.deep.include({ found: [], unknown: [] });

    Object.assign(served.blocked, { today: 'hot', orders: null });
    expect((await run()).found[0].message).to.include('indices "orders", "today", because');
    served.failing = /_ism/;
    expect(await run()).to.deep.include({ found: [], unknown: ['WritesBlocked'] });
  });

  it('pass the block of an index between two states, of a completed policy and of a shrink, but not of a split', async () => {
    const fake = await givenOpenSearch();
    const served = answerChecks(fake);
    served.blocked = { done: { policy_completed: true }, moving: { transition_to: 'warm' }, small: null, split: null };
    served.sources = { small: 'deleted', split: 'done' };
    for (const name of ['done', 'moving', 'small']) fake.state.indices[name] = [['n-0', 'n-1']];
    fake.state.indices.split = range(2).map(() => ['n-0', 'n-1']);
    const { found } = await checkOnce(contextOf(fake), { intended: INTENDED, members: fake.state.nodes }, []);
    expect(found[0].message).to.include('writes to index "split", because');
  });

  it('keep what they inherit while every read fails, beside a good health sample, and write once', async () => {
    const fake = await givenOpenSearch();
    const served = answerChecks(fake);
    const inherited = {
      findings: [{ type: 'ShardLimitNear', reason: 'ShardLimitNear', message: 'It is near.' }],
      sizes: [{ at: Date.now() - 3_600_000, pools: { data: GIB } }],
    };
    async function observe(speedup: number, lifetimeSeconds: number) {
      const writes = [];
      const publishObservation = async (observation, handover) => void writes.push({ observation, handover });
      const stored = { intended: () => ({ ...INTENDED, speedup }), handover: () => inherited, watched() {} };
      await observeAt({ port: 0, host: '127.0.0.1' })(
        { lifetimeSeconds },
        { ...contextOf(fake), ...stored, publishObservation },
      );
      expect(writes).to.have.length(1);
      expect(writes[0].observation).to.deep.include({ health: 'green', findings: inherited.findings });
      return writes[0].handover;
    }
    expect((await observe(1, 0.1)).sizes).to.have.length(2);
    served.failing = /breaker|blocks,version$/;
    expect(await observe(1000, 4.1)).to.eql(inherited);
  });

  it('ask little of 500 nodes and 50,000 shards', async function () {
    this.timeout(120_000);
    const { fake, names } = await givenLargeCluster();
    const served = answerChecks(fake);
    served.storeBytes = 2000 * GIB;
    const subject = { intended: { ...INTENDED, dataNodes: 497 }, members: names };
    mock.timers.enable({ apis: ['Date'], now: Date.now() });

    async function anHour(change: () => unknown) {
      Object.assign(served, { requests: 0, bytes: 0 });
      const reader = snapshotReader(contextOf(fake), (error) => expect.fail(String(error)));
      const roundMs = paceOf(subject)(10_000);
      let snapshot;
      for (let at = 0; at < 3_600_000; at += roundMs) {
        snapshot = await reader.read(subject);
        mock.timers.tick(roundMs);
        change();
      }
      expect(evaluateOnce({ ...snapshot, sizes: [] }, [])).to.deep.include({ found: [], unknown: [] });
      return { requests: served.requests, megabytes: Math.round(served.bytes / 1e6) };
    }
    // docs/health.md states these figures.
    expect([await anHour(() => {}), await anHour(() => served.version++)]).to.eql([
      { requests: 133, megabytes: 17 },
      { requests: 325, megabytes: 29 },
    ]);
  });
});

/** Real nodes are in `test/long/checks.test.ts`. These tests need ISM, failing calls, or a very large cluster. */
import { mock } from 'node:test';
import { expect } from 'chai';
import { range } from 'es-toolkit';
import { evaluateOnce } from '../../../shared/checks/evaluate.ts';
import { checkOnce } from '../../../worker/checks/once.ts';
import { paceOf, snapshotReader } from '../../../worker/checks/snapshot.ts';
import { answerChecks, contextOf, runObserver } from '../../harness/fake-checks.ts';
import { givenLargeCluster } from '../../harness/large-cluster.ts';
import { cleanUp, givenOpenSearch } from '../worker/given.ts';
import { GIB, INTENDED } from './given.ts';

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
      const writes = await runObserver(fake, inherited, { speedup, lifetimeSeconds });
      expect(writes).to.have.length(1);
      expect(writes[0].observation).to.deep.include({ health: 'green', findings: inherited.findings });
      return writes[0].handover;
    }
    expect((await observe(1, 0.1)).sizes).to.have.length(2);
    served.failing = /breaker|blocks,version$/;
    expect(await observe(1000, 4.1)).to.eql({ ...inherited, mark: undefined });
  });

  it('read no index and no shard while the cluster is as the last observer left it, and do after any change', async () => {
    const fake = await givenOpenSearch();
    const served = answerChecks(fake);
    served.storeBytes = 200 * GIB;
    let inherited = { findings: [], sizes: [{ at: Date.now() - 3_600_000, pools: { data: GIB } }] };
    async function readsAll() {
      served.longest = {};
      const writes = await runObserver(fake, inherited);
      expect(writes).to.have.length(1);
      inherited = writes[0].handover;
      const read = ['/_stats/store', '/_cluster/state/blocks,metadata'].map((path) => path in served.longest);
      expect(read[0]).to.equal(read[1]);
      return read[0];
    }
    expect([await readsAll(), await readsAll(), await readsAll()]).to.eql([true, false, false]);
    for (const change of [() => served.version++, () => (served.storeBytes += GIB)]) {
      change();
      expect([await readsAll(), await readsAll()]).to.eql([true, false]);
    }
    // A finding that is yet to be raised or cleared needs the facts.
    inherited.findings = [{ type: 'ShardLimitNear', reason: 'ShardLimitNear', message: 'It is near.' }];
    expect([await readsAll(), await readsAll()]).to.eql([true, true]);
  });

  it('ask little of 500 nodes and 50,000 shards', async function () {
    this.timeout(120_000);
    const { fake, names } = await givenLargeCluster();
    const served = answerChecks(fake);
    served.storeBytes = 2000 * GIB;
    const subject = { intended: { ...INTENDED, dataNodes: 497 }, members: names };
    mock.timers.enable({ apis: ['Date'], now: Date.now() });

    async function anHour(change?: () => unknown) {
      Object.assign(served, { requests: 0, bytes: 0 });
      const reader = snapshotReader(contextOf(fake), (error) => expect.fail(String(error)));
      const roundMs = paceOf(subject)(10_000);
      let snapshot;
      for (let at = 0; at < 3_600_000; at += roundMs) {
        snapshot = await reader.read(subject, () => !change);
        mock.timers.tick(roundMs);
        change?.();
      }
      if (change) expect(evaluateOnce({ ...snapshot, sizes: [] }, [])).to.deep.include({ found: [], unknown: [] });
      return { requests: served.requests, megabytes: Math.round(served.bytes / 1e6) };
    }
    // docs/health.md states these figures.
    expect([await anHour(), await anHour(() => served.version++)]).to.eql([
      { requests: 130, megabytes: 11 },
      { requests: 325, megabytes: 29 },
    ]);
  });
});

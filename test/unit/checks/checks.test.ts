import { expect } from 'chai';
import { range } from 'es-toolkit';
import { CHECK_NAMES } from '../../../shared/api/cluster/checks.ts';
import { NOTHING_TO_UNDO } from '../../../shared/api/cluster/record.ts';
import { DAY_MS, MINUTE_MS } from '../../../shared/checks/check.ts';
import { withSize } from '../../../shared/checks/growth.ts';
import { intendedOf } from '../../../shared/checks/intended.ts';
import { blockedStatesOf, mayBeBlocked } from '../../../shared/checks/ism.ts';
import { OBSERVER_CHECKS } from '../../../shared/checks/list.ts';
import { read } from '../docs/pages.ts';
import { disk, GIB, index, INTENDED, node, NODES, samplesOf, snapshot } from './given.ts';

const checkNamed = (wanted: string) => OBSERVER_CHECKS.find(({ name }) => name === wanted).check;
const verdictsOf =
  (name: string) =>
  (parts, standing = false, shown?: string) =>
    checkNamed(name)(snapshot(parts), standing, shown);
const settings = (persistent, transient = {}) => ({ settings: { persistent, transient } });

describe('the standing checks', () => {
  it('all pass for an ordinary cluster, and none passes on a snapshot that could not be read', () => {
    for (const { name, check } of OBSERVER_CHECKS) {
      for (const standing of [false, true]) {
        expect(check(snapshot(), standing), name).to.equal('passed');
        expect(check({ intended: INTENDED, sizes: [] }, standing), name).to.equal('unknown');
      }
    }
  });

  it('do not pass on the figures of nodes while one does not answer', () => {
    const samples = samplesOf().map((sample) => ({ ...sample, complete: false }));
    for (const name of [
      'DiskPressure',
      'DiskFilling',
      'RequestsRejected',
      'BreakersTripped',
      'HeapPressure',
      'HotNode',
    ])
      expect(verdictsOf(name)({ samples }, true), name).to.equal('unknown');
  });

  it('each have a heading in docs/health.md', () => {
    const headings = [...read('docs/health.md').matchAll(/^### (\w+)$/gm)].map(([, name]) => name);
    expect(headings).to.eql(CHECK_NAMES);
  });

  describe('WritesBlocked', () => {
    const verdict = verdictsOf('WritesBlocked');
    const block = (name, deliberate, setting = 'index.blocks.write') => ({ index: name, setting, deliberate });
    const READ_ONLY = 'cluster.blocks.read_only';

    it('finds a block of the cluster, unless clusterSettings has set it', () => {
      const intended = { ...INTENDED, settings: [READ_ONLY] };
      expect(verdict(settings({ [READ_ONLY]: 'true' }))).to.have.keys('message');
      expect(verdict({ ...settings({ [READ_ONLY]: 'true' }), intended })).to.equal('passed');
      expect(verdict(settings({ [READ_ONLY]: 'true' }, { [READ_ONLY]: 'false' }))).to.equal('passed');
      expect(verdict({ ...settings({}, { [READ_ONLY]: 'true' }), intended }).message).to.include(
        '{"transient": {"cluster.blocks.read_only": null}}',
      );
    });

    it("takes the flood stage for the cluster's fault, and other blocks for a part's", () => {
      const flooded = verdict({ blocks: [block('.tasks', undefined, 'index.blocks.read_only_allow_delete')] });
      expect(flooded).to.have.keys('message');
      expect(flooded.message).to.include('flood stage');
      expect(verdict({ blocks: [block('.ds-logs-000001', false)] })).to.include({ reason: 'SomeWritesBlocked' });
      expect(verdict(settings({ 'cluster.blocks.create_index': 'true' }))).to.include({ reason: 'SomeWritesBlocked' });
    });

    it('passes blocks that are meant or on system indices, and waits for those that are not explained yet', () => {
      expect(verdict({ blocks: [block('old', true), block('.kibana_1', false)] })).to.equal('passed');
      expect(verdict({ blocks: [block('old', undefined)] })).to.equal('unknown');
      expect(verdict({ blocks: [block('old', undefined), block('orders', false)] }, true)).to.equal('unknown');
    });

    it('keeps its remedies within the length of a condition', () => {
      const names = range(50).map((n) => `${n}`.padEnd(255, 'x'));
      expect(verdict({ blocks: names.map((name) => block(name, false)) }).message)
        .to.include('and 47 more')
        .and.have.length.below(1100);
    });

    it("counts a block as a policy's only from the state that sets it", () => {
      const state = (name, action, next?) => ({
        name,
        actions: [{ retry: {}, [action]: {} }],
        transitions: next ? [{ state_name: next }] : [],
      });
      const states = [state('hot', 'rollover', 'warm'), state('warm', 'read_only', 'cold'), state('cold', 'close')];
      expect([...blockedStatesOf({ states })]).to.eql(['warm', 'cold']);
      expect(mayBeBlocked({ policy: { states }, completed: true })).to.equal(true);
      expect(mayBeBlocked({ policy: { states: [state('hot', 'rollover')] }, completed: true })).to.equal(false);
    });

    it('says how to lift the block of the flood stage while OpenSearch does not watch the disks', () => {
      const blocks = [block('orders', false, 'index.blocks.read_only_allow_delete')];
      const watermarks = { high: '90%', flood_stage: '95%', enforced: false };
      expect(verdict({ blocks, watermarks }).message).to.include('{"index.blocks.read_only_allow_delete": null}');
    });
  });

  describe('AllocationDisabled', () => {
    const verdict = verdictsOf('AllocationDisabled');
    const KEY = 'cluster.routing.allocation.enable';
    const limiting = { intended: { ...INTENDED, limitsAllocation: true } };

    it("finds a limit that is not a restart's", () => {
      expect(verdict(settings({}, { [KEY]: 'primaries' })).message).to.include('is "primaries"');
      expect(verdict({ ...settings({}, { [KEY]: 'primaries' }), ...limiting })).to.equal('passed');
      expect(verdict({ ...settings({ [KEY]: 'none' }), ...limiting }).message).to.include('is "none"');
      expect(verdict(settings({ [KEY]: 'none' })).message)
        .to.include('silence')
        .and.not.include('clusterSettings');
      expect(verdict(settings({ [KEY]: 'none' }, { [KEY]: 'ALL' }))).to.equal('passed');
      expect(verdict({ indices: [index('orders', { allocation: 'none' })] }).message).to.include('index "orders"');
    });

    it('counts a block as declared until the Job has reset it, but never for a harmless value', () => {
      const nodePools = [
        { component: 'data', roles: ['data'], replicas: 2 },
        { roles: ['cluster_manager'], replicas: 3 },
      ];
      const of = (clusterSettings, applied) =>
        intendedOf({ clusterSettings, nodePools }, { settings: applied, undo: NOTHING_TO_UNDO });
      const BLOCK = 'cluster.blocks.read_only';
      expect(of({ [BLOCK]: true }, [])).to.eql({
        ...INTENDED,
        dataNodes: 2,
        dataPools: { data: 2 },
        settings: [BLOCK],
      });
      expect(of({}, [BLOCK]).settings).to.eql([BLOCK]);
      expect(of({ [BLOCK]: false }, [BLOCK]).settings).to.eql([]);
    });
  });

  describe('DiskPressure', () => {
    const at = (used, standing = false, parts = {}) =>
      verdictsOf('DiskPressure')({ samples: samplesOf(() => ({ disk: disk(used) })), ...parts }, standing);

    it('clears two points below where it rises, with the same message throughout', () => {
      expect([at(89), at(87, true)]).to.eql(['passed', 'passed']);
      expect(at(91).message).to.include('logs-data-0 is nearing the flood stage');
      expect(at(89, true)).to.eql(at(93));
    });

    it('says that indices are read-only for as long as they are (F52)', () => {
      const blocks = [{ index: 'orders', setting: 'index.blocks.read_only_allow_delete', deliberate: false }];
      expect(at(96).message).to.include('indices are read-only').and.not.include('nearing');
      expect(at(92, true, { blocks })).to.eql(at(96));
      const watermarks = { high: '90%', flood_stage: '95%', enforced: false };
      expect(at(96, false, { watermarks }).message).not.to.include('read-only');
    });

    it('stays while a node is restarting', () => {
      expect(at(40, true, { intended: { ...INTENDED, dataNodes: 4 } })).to.equal('unknown');
    });

    it('follows the other disks while a data node is absent', () => {
      const intended = { ...INTENDED, dataNodes: 4 };
      const without = (used, shown) =>
        verdictsOf('DiskPressure')({ samples: samplesOf(() => ({ disk: disk(used) })), intended }, true, shown);
      const nearing = at(91).message;
      expect([without(40, nearing), without(96, nearing)]).to.eql(['passed', at(96)]);
      const both = nearing.replace('logs-data-0', 'logs-data-0, logs-data-3');
      expect([without(40, both), without(91, both), without(96, both)]).to.eql(['unknown', 'unknown', at(96)]);
    });

    it('reads watermarks that are sizes', () => {
      const watermarks = { high: '30gb', flood_stage: '20gb', enforced: true };
      expect(at(69, false, { watermarks })).to.equal('passed');
      expect(at(71, false, { watermarks }).message).to.include('nearing');
      expect(at(81, false, { watermarks }).message).to.include('read-only');
    });
  });

  describe('DiskFilling', () => {
    /** Samples as often as observers change, and gives the verdicts. `used` gives each node's GiB on a day. */
    function follow(used: (day: number, position: number) => number, days: number, parts = {}) {
      let sizes = [];
      return range(0, days * DAY_MS, 57 * MINUTE_MS).map((at) => {
        const filled = (gib) => node({ disk: disk(gib), storeBytes: gib * GIB });
        const nodes = new Map(NODES.map((name, position) => [name, filled(used(at / DAY_MS, position))]));
        const sample = { at, nodes, complete: true };
        sizes = withSize(sizes, sample, [], DAY_MS);
        expect(sizes).to.have.length.below(80);
        return verdictsOf('DiskFilling')({ samples: [sample], sizes, ...parts });
      });
    }
    const neverFinds = (verdicts) => expect(verdicts.filter((verdict) => verdict !== 'passed')).to.eql([]);

    it('counts the days to the high watermark, from seven down', () => {
      const verdicts = follow((day) => 50 + 2 * day, 17.5);
      expect(verdicts.findIndex((verdict) => verdict !== 'passed') * (57 / 60 / 24)).to.be.closeTo(13, 0.2);
      expect(verdicts.at(-1).message).to.include('pool data within 3 days');
      const watermarks = { high: '30gb', flood_stage: '5gb', enforced: true };
      expect(follow((day) => 50 + 2 * day, 5.5, { watermarks }).at(-1).message).to.include('within 5 days');
    });

    it('judges each pool that has all its nodes', () => {
      const last = (dataPools) =>
        follow((day) => 70 + 2 * day, 5, { intended: { ...INTENDED, dataNodes: 4, dataPools } }).at(-1);
      expect(last({ data: 3, cold: 1 }).message).to.include('pool data within');
      expect(last({ data: 4 })).to.equal('passed');
    });

    it('keeps its days while merges come and go or a node is absent, and raises them for much more room', () => {
      const sizes = range(73).map((hour) => ({ at: hour * 60 * MINUTE_MS, pools: { data: (hour / 4) * GIB } }));
      let shown;
      function daysAt(used, parts = {}) {
        const samples = samplesOf(() => ({ disk: disk(used) }));
        shown = verdictsOf('DiskFilling')({ samples, sizes, ...parts }, !!shown, shown).message;
        return /within (\d+)/.exec(shown)?.[1];
      }
      expect([81.9, 82.1, 81.9, 82.1, 79].map((used) => daysAt(used))).to.eql(['5', '4', '4', '4', '4']);
      expect(daysAt(40, { intended: { ...INTENDED, dataPools: { data: 4 } } })).to.equal('4');
      expect([daysAt(73), daysAt(60)]).to.eql(['9', undefined]);
    });

    it('sees growth beneath a daily deletion, at every hour of the day', () => {
      const verdicts = follow((day) => 60 + 2 * day + 10 * (day % 1), 8);
      expect(verdicts.slice(-60)).not.to.include('passed');
    });

    it('is not fooled by a daily deletion, merges, moving shards or a single jump', () => {
      neverFinds(follow((day) => 75 + 12 * (day % 1), 14));
      neverFinds(follow((day) => 80 + (Math.floor(day * 24) % 7 === 0 ? 8 : 0), 14));
      neverFinds(follow((day, position) => 60 + [4 * day, -4 * day, 0][position], 7));
      neverFinds(follow((day) => (day < 4.3 ? 20 : 75) + 12 * (day % 1), 10));
    });
  });

  describe('RequestsRejected and BreakersTripped', () => {
    const rejecting = (counts, standing = false) =>
      verdictsOf('RequestsRejected')(
        { samples: samplesOf((minute) => ({ rejected: { searches: 0, writes: counts[minute] } }), counts.length - 1) },
        standing,
      );

    it('take two bursts to rise, and one to stay', () => {
      expect([rejecting([0, 900, 900]), rejecting([0, 400, 900, 900])]).to.eql(['passed', 'passed']);
      expect(rejecting([0, 5, 5, 9]).message).to.include('rejected writes on logs-data-0,');
      expect(rejecting([0, 900, 900], true)).to.eql(rejecting([0, 5, 5, 9]));
    });

    it('ignore what was counted before the first sample, and a counter that a restart resets', () => {
      expect(rejecting([900, 900, 0, 0], true)).to.equal('passed');
      expect(rejecting([900, 0, 3, 6, 9])).to.have.keys('message');
    });

    it('name the breaker', () => {
      const tripping = (request) => ({
        samples: samplesOf((minute) => ({ tripped: { parent: 7, request: request(minute) } })),
      });
      const verdict = verdictsOf('BreakersTripped');
      expect(verdict(tripping((minute) => (minute > 3 ? 1 : 0))).message).to.match(
        /breaker request .* on logs-data-0,/,
      );
      expect(verdict(tripping((minute) => (minute > 3 ? 0 : 4)))).to.equal('passed');
    });
  });

  describe('HeapPressure', () => {
    const verdict = (memory, standing = false, minutes = 15) =>
      verdictsOf('HeapPressure')({ samples: samplesOf((minute) => ({ memory: memory(minute) }), minutes) }, standing);

    it('finds a heap that no collection frees, and clears well below that', () => {
      expect(verdict(() => 0.93).message).to.include('heap of logs-data-0 has');
      expect(verdict((minute) => (minute === 7 ? 0.5 : 0.97), true)).to.equal('passed');
      expect([verdict(() => 0.85), verdict(() => 0.85, true)]).to.eql(['passed', verdict(() => 0.93)]);
    });

    it('leaves the question open while a new observer has seen only a full heap', () => {
      expect([verdict(() => 0.93, true, 5), verdict(() => 0.5, true, 5)]).to.eql(['unknown', 'passed']);
    });
  });

  describe('HotNode', () => {
    const verdict = (busy, others, standing = false, minutes = 15) =>
      verdictsOf('HotNode')({ samples: samplesOf(() => ({ busy }), minutes, others) }, standing);

    it('finds a busy node among idle ones of its own pool', () => {
      expect(verdict(0.8, { busy: 0.2 }).message).to.include('kept logs-data-0 far busier');
      expect([verdict(0.8, { busy: 0.5 }), verdict(0.2, { busy: 0 })]).to.eql(['passed', 'passed']);
      expect(verdict(0.8, { busy: 0, pool: 'cold' })).to.equal('passed');
      expect([verdict(0.4, {}), verdict(0.4, {}, true)]).to.eql(['passed', verdict(0.8, {})]);
      expect(verdict(0.8, {}, false, 5)).to.equal('unknown');
    });
  });

  describe('the checks of shards', () => {
    it('count open copies against the limit', () => {
      const verdict = (shards, standing = false, fields = {}) =>
        verdictsOf('ShardLimitNear')({ indices: [index('orders', { shards, ...fields })] }, standing);
      expect([verdict(1300), verdict(1100, true)]).to.eql(['passed', 'passed']);
      expect(verdict(1400).message).to.include('is close to its limit of 3000');
      expect(verdict(1300, true)).to.eql(verdict(1400));
      expect(verdict(1500).message).to.include('has reached its limit');
      expect(verdict(1500, false, { open: false })).to.equal('passed');
      expect(verdict(1500, false, { searchableSnapshot: true })).to.equal('passed');
    });

    it('use the limit that OpenSearch enforces while a data node is absent, unless the operator restarts it', () => {
      const verdict = (shards, standing = false, limitsAllocation = false) =>
        verdictsOf('ShardLimitNear')(
          {
            indices: [index('orders', { shards })],
            shardLimit: 4000,
            intended: { ...INTENDED, dataNodes: 4, limitsAllocation },
          },
          standing,
        );
      expect(verdict(1550).message).to.include('has reached its limit of 3000').and.include('a data node is absent');
      expect(verdict(1400, true).message).to.include('is close to its limit of 3000');
      expect([verdict(1400), verdict(1550, false, true), verdict(1550, true, true)]).to.eql([
        'passed',
        'passed',
        'unknown',
      ]);
    });

    it('find a shard above 100 GiB, until it is below 80', () => {
      const verdict = (gib, standing = false) =>
        verdictsOf('ShardsTooLarge')({ largestShards: [{ index: 'orders', bytes: gib * GIB }] }, standing);
      expect([verdict(90), verdict(79, true)]).to.eql(['passed', 'passed']);
      expect(verdict(101).message).to.include('index "orders"');
      expect(verdict(90, true)).to.eql(verdict(101));
    });

    it("find a user's index without a replica, if there is a node for one", () => {
      const verdict = (name, fields = {}, dataNodes = 2) =>
        verdictsOf('IndicesWithoutReplicas')({
          indices: [index(name, { replicas: 0, ...fields })],
          intended: { ...INTENDED, dataNodes },
        });
      for (const name of ['orders', '.ds-logs-000001']) expect(verdict(name).message).to.include(`index "${name}"`);
      for (const name of ['.kibana_1', '.operator-verify-0a', 'top_queries-2027.01.01-12345'])
        expect(verdict(name)).to.equal('passed');
      const others = [
        verdict('orders', {}, 1),
        verdict('orders', { remote: true }),
        verdict('orders', { open: false }),
      ];
      expect(others).to.eql(['passed', 'passed', 'passed']);
    });
  });
});

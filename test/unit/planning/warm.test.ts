import { expect } from 'chai';
import { NOTHING_TO_UNDO } from '../../../shared/api/cluster/record.ts';
import { upgradeBlockers } from '../../../shared/contracts/upgrade/blockers.ts';
import { allocate } from '../../../shared/preview/allocation.ts';
import { applyWrite } from '../../../shared/preview/membership.ts';
import { drainAction, restartAction } from '../../../shared/safety/actions.ts';
import { givenCluster, reasonIn, writesIn } from './given.ts';

const ROLES = {
  d: { holdsData: true },
  w: { holdsData: false, specialised: true, warm: true },
  s: { holdsData: false, specialised: true },
  b: { holdsData: true, warm: true },
};

/** A node's first letter gives its roles: data, warm, search replicas, or both data and warm. */
const member = (name) => ({
  name,
  id: name,
  podUid: name,
  version: '3.5.0',
  managerEligible: false,
  ...ROLES[name[0]],
});

const copies = (index, ...nodes) =>
  nodes.map((node, at) => ({ index, shard: 0, primary: at === 0, state: node ? 'STARTED' : 'UNASSIGNED', node }));

const stateOf = (names: string[], shards) => ({
  ...{ uuid: 'uuid', manager: 'm', voters: ['m'], excludedVotes: [], excludedNames: {}, allocation: {} },
  members: [{ ...member('m'), holdsData: false, managerEligible: true }, ...names.map(member)],
  shards,
  leastReplicas: Object.fromEntries(
    [...Map.groupBy(shards, ({ index }) => index)].map(([index, all]) => [index, all.length - 1]),
  ),
  mounted: { old: true },
});

/** What the Job for the first of these nodes comes to, once its settings are in force and no shard has moved. */
function verdict(action, names: string[], shards, request = {}) {
  const [node] = names;
  const input = {
    nodes: [{ name: node }],
    expected: names,
    managers: ['m'],
    returning: [],
    retire: false,
    leaving: [node],
    ...request,
  };
  const situation = { state: stateOf(names, shards), undo: NOTHING_TO_UNDO, now: 0, flushed: true };
  for (let turn = 0; turn < 10; turn++) {
    const next = action(input, situation);
    if (next.kind === 'wait') return `${next.reason.reason}: ${next.reason.message}`;
    if (next.kind === 'done') return next.outage ? 'outage' : 'permitted';
    situation.undo = next.undo;
    if (next.write) situation.state = applyWrite(situation.state, next.write);
  }
  throw new Error('The Job does not end.');
}

describe('the safety rules for mounted indices', () => {
  const kept = { warmRole: 'kept' };

  it('restart the only warm node, because no data node could take its shards', () => {
    for (const [action, request] of [
      [restartAction, kept],
      [drainAction, kept],
      [drainAction, { ...kept, keepsVolume: true }],
    ])
      expect(verdict(action, ['w0', 'd0', 'd1'], copies('old', 'w0'), request)).to.equal('outage');
  });

  it('keep the last copy if another warm node could have a replica', () => {
    expect(verdict(restartAction, ['w0', 'w1', 'd0'], copies('old', 'w0'), kept)).to.match(/^KeepLastCopy/);
    expect(verdict(drainAction, ['w0', 'w1', 'd0'], copies('old', 'w0'), kept)).to.match(/^NodeEmpty.*"old" stays/);
    for (const action of [restartAction, drainAction])
      expect(verdict(action, ['w0', 'w1', 'd0'], copies('old', 'w0', 'w1'), kept)).to.equal('permitted');
  });

  it('look for a stand-in for each copy of a node that has both roles', () => {
    const shards = [...copies('old', 'b0'), ...copies('new', 'b0', 'd0')];
    expect(verdict(restartAction, ['b0', 'd0'], shards, kept)).to.equal('outage');
    expect(verdict(restartAction, ['b0', 'd0'], copies('new', 'b0'), kept)).to.match(/^KeepLastCopy.*"new"/);
    expect(verdict(restartAction, ['d0', 'w0'], copies('new', 'd0'))).to.equal('outage');
  });

  it('take no data node or warm node for a stand-in of a search node', () => {
    const shards = [...copies('new', 'd0'), { ...copies('new', 's0')[0], primary: false, searchOnly: true }];
    expect(verdict(drainAction, ['s0', 'd0', 'd1', 'w0'], shards, { keepsVolume: true })).to.equal('permitted');
  });

  it('count mounted indices against the warm nodes, and the others against the data nodes', () => {
    const shards = [...copies('old', 'w0', 'w1'), ...copies('new', 'd1')];
    expect(verdict(drainAction, ['d0', 'd1', 'w0', 'w1'], shards)).to.equal('permitted');
    expect(verdict(drainAction, ['w0', 'w1', 'd0', 'd1'], shards)).to.match(/^RoomElsewhere.*only 1 warm node/);
    expect(verdict(drainAction, ['w0', 'd0'], copies('old', 'w0'))).to.match(/^RoomElsewhere.*no warm node would/);
    expect(verdict(drainAction, ['w0', 'd0'], copies('new', 'd0'))).to.equal('permitted');
  });

  it('do not restart a node without the role while it has a mounted shard, whatever is waived', () => {
    const lost = { warmRole: 'lost', waived: ['KeepMounted', 'KeepLastCopy'] };
    expect(verdict(restartAction, ['b0', 'w0'], copies('old', 'b0', 'w0'), lost)).to.match(/^KeepMounted/);
    const draining = { ...lost, keepsVolume: true };
    expect(verdict(drainAction, ['b0', 'd0'], copies('old', 'b0'), draining)).to.match(/^KeepMounted/);
    expect(verdict(restartAction, ['b0', 'w0'], copies('old', 'w0'), lost)).to.equal('permitted');
  });

  it('wait for a mounted primary that is starting, and not for one that cannot', () => {
    const obstacle = { nowhereToGo: false, explanation: 'max_retry: the repository is missing' };
    const stuck = (index) => [{ ...copies(index, undefined)[0], obstacle }];
    expect(verdict(restartAction, ['w0', 'd0'], copies('old', undefined), kept)).to.match(/^EveryShardAlive/);
    expect(verdict(restartAction, ['w0', 'd0'], stuck('old'), kept)).to.equal('permitted');
    expect(verdict(restartAction, ['w0', 'd0'], stuck('new'), kept)).to.match(/^EveryShardAlive/);
  });
});

describe('the plan of a warm pool', () => {
  const WARM = { specialised: true, warm: true };

  function givenWarmPool(version = '3.5.0') {
    const cluster = givenCluster(version, { managers: 1, data: 2, warm: 2 });
    Object.assign(cluster.setOf('warm').revision, WARM);
    cluster.reconcile();
    cluster.report();
    return cluster;
  }

  it('tells the Job whether a node returns with the role, and replaces the Job when that changes', () => {
    const cluster = givenWarmPool();
    cluster.edit('warm', { specialised: undefined, warm: undefined });
    cluster.reconcile();
    const { key, input } = cluster.jobIn('disruption');
    expect(input.warmRole).to.equal('lost');
    cluster.edit('warm', { id: 'newer', warm: true });
    cluster.reconcile();
    expect(cluster.jobIn('disruption')?.key).not.to.equal(key);
  });

  it('says nothing of the role for a node that is removed, or that never had it', () => {
    for (const edit of [(cluster) => (cluster.desired.pools[2].replicas = 1), (cluster) => cluster.edit('data')]) {
      const cluster = givenWarmPool();
      edit(cluster);
      cluster.reconcile();
      expect(cluster.jobIn('disruption').input).not.to.have.property('warmRole');
    }
  });

  it('shows what is mounted, and keeps that while the observer cannot tell', () => {
    const cluster = givenWarmPool();
    const mounted = [{ repository: 'backups', indices: 2 }];
    expect(cluster.jobIn('observe').input.mounted).to.equal(true);
    expect(cluster.reconcile().summary).not.to.have.property('mounted');
    cluster.report({ mounted });
    expect(cluster.reconcile().summary.mounted).to.eql(mounted);
    cluster.report({ state: 'unreachable' });
    expect(cluster.reconcile().summary).not.to.have.property('mounted');
    cluster.report({ mounted: [] });
    expect(cluster.reconcile().summary).to.have.property('mounted', undefined);
    expect(givenCluster().jobIn('observe').input).not.to.have.property('mounted');
  });

  it('gives no node the role warm alone while another runs 2.x', () => {
    const cluster = givenWarmPool('2.19.1');
    cluster.desired.version = '3.5.0';
    for (const name of ['managers', 'data', 'warm']) cluster.edit(name, { version: '3.5.0' });
    const decided = cluster.reconcile();
    expect(reasonIn(decided, 'WarmPoolTooEarly').message).to.include('Pool warm');
    expect(writesIn(decided)).to.eql([]);
    cluster.edit('warm', { id: 'search', warm: undefined });
    expect(reasonIn(cluster.reconcile(), 'WarmPoolTooEarly')).to.equal(undefined);
    expect(cluster.jobIn('preflight').operation).to.equal('preflight');
  });

  it('blocks only the upgrade to OpenSearch 3 while an index is mounted', () => {
    const settings = {
      'index.version.created': 136408127,
      'index.searchable_snapshot.repository': 'backups',
      'index.searchable_snapshot.snapshot_id.name': 'day-1',
    };
    const blockers = (from, version) =>
      upgradeBlockers({ version, running: [from], indices: [{ name: 'old', settings }], nodeSettings: [] });
    expect(blockers('2.19.1', '3.5.0')[0].message).to.include('"old" (snapshot day-1 in backups)');
    expect([blockers('2.19.1', '2.19.4'), blockers('3.5.0', '3.6.0')]).to.eql([[], []]);
  });

  it('previews a mounted shard as moving to a warm node', () => {
    const state = { ...stateOf(['w0', 'd0', 'w1'], copies('old', 'w0')), excludedNames: { persistent: 'w0' } };
    expect(allocate(state, { newcomers: [], returned: [] }).snapshot.shards[0].node).to.equal('w1');
  });
});

import { expect } from 'chai';
import { omit } from 'es-toolkit';
import { at, CRASHING, givenCluster, going, NOW, UNSTARTED } from './given.ts';

const SIZES = { managers: 3, data: 2 };
const MANAGERS = ['logs-managers-0', 'logs-managers-1', 'logs-managers-2'];

/** The node that is restarted without a permit, after the observer has failed for this long. */
function unpermitted(cluster, seconds: number | undefined = 130, state = 'unreachable') {
  const since = seconds && at((cluster.observed.now - NOW) / 1000);
  cluster.setJob('observe', { ready: true }, { observation: { state, message: '', since } });
  const planned = cluster.reconcile(seconds || 600);
  return planned.record.disruption?.job === 'none' ? going(planned)[0] : undefined;
}

/** The managers have restarted on a revision behind which no Job reaches them, and the spec has changed again. */
function cutOff(next = {}) {
  const cluster = givenCluster('2.19.1', SIZES);
  const { revision } = cluster.desired.pools[0];
  cluster.edit('managers', { id: 'bad' });
  for (const name of MANAGERS) cluster.restart(name);
  cluster.desired.pools[0].revision = { ...revision, ...next };
  if (next.id) cluster.observed.revisions.get('managers').push(cluster.desired.pools[0].revision);
  return cluster;
}

function asReleased({ observed }) {
  observed.record = { ...observed.record, applied: omit(observed.record.applied, ['observe']) };
}

describe('a cluster that no Job can reach (F38)', () => {
  it('has one node restarted without a permit, for the earlier spec or for a corrected one', () => {
    expect([unpermitted(cutOff()), unpermitted(cutOff({ id: 'corrected' }))]).to.eql([MANAGERS[2], MANAGERS[2]]);
  });

  it('has none restarted for a short outage, or while the nodes answer that they are overloaded', () => {
    const cluster = cutOff();
    cluster.observed.now += 600_000;
    expect([unpermitted(cluster, 110), unpermitted(cluster, 0)]).to.eql([undefined, undefined]);
  });

  it('has one restarted if only nodes of an earlier major version answer, but not for a lost quorum or an election', () => {
    function upgraded() {
      const cluster = givenCluster('2.19.1', SIZES);
      cluster.desired.version = '3.5.0';
      cluster.edit('managers', { id: 'bad', version: '3.5.0' });
      for (const name of MANAGERS) cluster.restart(name);
      cluster.edit('managers', { id: 'corrected' });
      cluster.observed.now += 600_000;
      return cluster;
    }
    const cases = [
      [upgraded(), 130],
      [upgraded(), 10],
      [cutOff(), 130],
    ];
    const restarted = cases.map(([cluster, seconds]) => unpermitted(cluster, seconds, 'no-manager'));
    expect(restarted).to.eql([MANAGERS[2], undefined, undefined]);
  });

  it('asks for a removed pool whose node crashes', () => {
    const cluster = givenCluster('2.19.1', SIZES);
    cluster.desired.pools.pop();
    Object.assign(cluster.podOf('logs-data-0'), CRASHING);
    unpermitted(cluster);
    expect(cluster.reconcile().reasons.map(({ reason }) => reason)).to.include.members([
      'Unreachable',
      'PoolStillNeeded',
    ]);
  });

  it('has no second node of the pool restarted', () => {
    const cluster = cutOff();
    cluster.restart(MANAGERS[2]);
    expect(unpermitted(cluster)).to.equal(undefined);
  });

  it('has none restarted while another node is down', () => {
    for (const state of [{ running: false, ready: false }, { ready: false }, CRASHING]) {
      const cluster = cutOff();
      Object.assign(cluster.podOf('logs-data-0'), state);
      expect(unpermitted(cluster)).to.equal(undefined);
    }
  });

  it('has one restarted although a node is down, if its volume was on a deleted machine', () => {
    const cluster = cutOff();
    const marked = { machine: 'a', mark: 'has been deleted', deleted: true };
    Object.assign(cluster.podOf(MANAGERS[2]), UNSTARTED, { scheduled: false, marked });
    expect(unpermitted(cluster)).to.equal(MANAGERS[1]);
  });

  it('has none restarted for another version, or to give up its vote', () => {
    const upgraded = cutOff({ id: 'later', version: '2.19.2' });
    upgraded.observed.sets[0].revision = upgraded.desired.pools[0].revision;
    upgraded.desired.version = '2.19.2';
    upgraded.podOf('logs-data-0').revision = { ...upgraded.podOf('logs-data-0').revision, version: '2.19.2' };
    expect([unpermitted(upgraded), unpermitted(cutOff({ id: 'voteless', manager: false }))]).to.eql([
      undefined,
      undefined,
    ]);
  });

  it('has none restarted for a pending edit while the revisions that last answered still run', () => {
    for (const prepare of [asReleased, (cluster) => (cluster.podOf('logs-data-0').uid = 'evicted')]) {
      const cluster = givenCluster('2.19.1', SIZES);
      for (const pool of Object.keys(SIZES)) cluster.edit(pool);
      prepare(cluster);
      expect(unpermitted(cluster)).to.equal(undefined);
    }
  });

  it("has none restarted for the outage of another pool's revision", () => {
    const cluster = givenCluster('2.19.1', SIZES);
    for (const pool of Object.keys(SIZES)) cluster.edit(pool);
    for (const name of ['logs-data-0', 'logs-data-1']) cluster.restart(name);
    expect(unpermitted(cluster)).to.equal(undefined);
  });

  it('recovers with the earlier spec if the release left it so', () => {
    const cluster = cutOff();
    asReleased(cluster);
    expect(unpermitted(cluster)).to.equal(MANAGERS[2]);
  });
});

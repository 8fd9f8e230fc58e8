import { expect } from 'chai';
import { reportUpdate } from '../../../controller/reconcile/status.ts';
import { CRASHING, givenCluster, reasonIn } from '../planning/given.ts';

const STARTING = { ready: false, everReady: false };
const reasonsOf = ({ reasons }) => reasons.map(({ reason }) => reason);

describe('a cluster that wakes with slow nodes (F94)', () => {
  function woken(state = 'no-manager') {
    const cluster = givenCluster(undefined, { managers: 3, data: 1 });
    cluster.observed.record = { ...cluster.observed.record, applied: {} };
    for (const { name } of cluster.observed.pods) cluster.restart(name, STARTING);
    cluster.report({ state, message: 'No.' });
    return cluster;
  }

  for (const state of ['no-manager', 'unreachable']) {
    it(`says that they are starting until the rejoin time-out (${state})`, () => {
      const cluster = woken(state);
      const slow = cluster.reconcile(590);
      expect(slow.reasons[0].message).to.include('Nodes are starting: logs-managers-0');
      expect([slow.summary.phase, slow.reasons.some(({ stalled }) => stalled)]).to.eql(['Forming', false]);
      const late = cluster.reconcile(20);
      expect([late.summary.phase, reasonIn(late, 'QuorumLost').stalled]).to.eql(['Degraded', true]);
    });
  }

  it('reports a lost quorum at once if most managers have a new volume, or crash', () => {
    const faults = [
      (cluster, name) => (cluster.claimOf(name).marks.manager = false),
      (cluster, name) => Object.assign(cluster.podOf(name), CRASHING),
    ];
    for (const fault of faults) {
      const cluster = woken();
      fault(cluster, 'logs-managers-0');
      expect(reasonsOf(cluster.reconcile())).to.include('NodesStarting');
      fault(cluster, 'logs-managers-1');
      expect(reasonsOf(cluster.reconcile())).to.include('QuorumLost').and.not.include('NodesStarting');
    }
  });

  it('gives managers whose pods are ready only the time of an election', () => {
    const cluster = woken();
    for (const pod of cluster.observed.pods) Object.assign(pod, { ready: true, everReady: true });
    expect(reasonsOf(cluster.reconcile(5))).to.include('NodesStarting');
    expect(reasonIn(cluster.reconcile(120), 'QuorumLost').stalled).to.equal(true);
  });
});

describe('a member whose pod is not ready (F95)', () => {
  it('is not called absent, and stalls the cluster after the rejoin time-out', () => {
    const cluster = givenCluster();
    const unreadyCause = 'Its sidecar is not ready.';
    Object.assign(cluster.podOf('logs-managers-0'), { ready: false, since: cluster.observed.now, unreadyCause });
    const message = `logs-managers-0 has joined the cluster, but its pod is not ready. ${unreadyCause}`;
    expect(cluster.reconcile().reasons).to.eql([{ reason: 'NodeNotReady', message }]);
    expect(cluster.reconcile(600).reasons).to.eql([{ reason: 'NodeNotReady', message, stalled: true }]);
  });
});

describe('a Restart whose node has rejoined (F96)', () => {
  function restarted() {
    const cluster = givenCluster();
    cluster.ask('Restart', { node: 'logs-data-0' });
    cluster.restart('logs-data-0');
    return cluster;
  }
  const RED = { health: 'red', settled: false, redIndices: ['a'] };

  it('waits for the primaries, but not for the replicas', () => {
    const cluster = restarted();
    cluster.report(RED);
    expect(cluster.reconcile().request)
      .to.include({ state: 'running' })
      .and.nested.include({ 'reason.reason': 'ShardsRecovering' });
    cluster.report({ health: 'yellow' });
    expect(cluster.reconcile().request.state).to.equal('done');
  });

  it('does not trust a report from before the node returned', () => {
    const cluster = givenCluster();
    cluster.ask('Restart', { node: 'logs-data-0' });
    const before = cluster.membership();
    cluster.reconcile();
    cluster.permit();
    cluster.restart('logs-data-0');
    cluster.report(before);
    cluster.reconcile();
    cluster.reconcile();
    cluster.answer('disruption', { outcome: 'succeeded', output: cluster.membership() });
    expect(cluster.reconcile().request.reason.reason).to.equal('HealthUnknown');
  });

  it('ends if no primary can start, and says with the true count what is red', () => {
    const cluster = restarted();
    cluster.report({ ...RED, primariesStuck: true, redIndices: [...'abcde'], redIndexCount: 40 });
    const { state, reason } = cluster.reconcile().request;
    expect(state).to.equal('done');
    expect(reason.message).to.include(
      'Restarted logs-data-0. Health is red: indices "a", "b", "c", "d", "e" and 35 more',
    );
  });
});

describe('a rollout (F50)', () => {
  it('names the node that is down, and not the next one', () => {
    const cluster = givenCluster();
    cluster.edit('data');
    expect(cluster.reconcile().summary.operation).to.equal('restart logs-data-3');
    cluster.permit();
    cluster.restart('logs-data-3', STARTING);
    cluster.reconcile();
    const { summary, record } = cluster.reconcile();
    expect([record.disruption.nodes[0].name, summary.operation]).to.eql(['logs-data-2', 'wait for logs-data-3']);
    cluster.restart('logs-data-3', { ready: true });
    expect(cluster.reconcile().summary.operation).to.equal('restart logs-data-2');
  });

  it('says that a withdrawn Job is being cancelled', () => {
    const cluster = givenCluster();
    cluster.edit('data');
    cluster.reconcile();
    cluster.desired.paused = true;
    expect(cluster.reconcile().summary.operation).to.equal('cancel restart');
  });

  it('counts no node as up to date whose claim is to be replaced', () => {
    const cluster = givenCluster();
    const pool = cluster.desired.pools[1];
    pool.claim = cluster.setOf('data').claim = { ...pool.claim, storageClass: 'fast' };
    const { pools, rollout } = cluster.reconcile().summary;
    expect([pools.map(({ updated }) => updated), rollout]).to.eql([[1, 0], { done: 0, left: 4 }]);
  });

  it("keeps its phase until the last node's pod is ready, unless something else is wrong", () => {
    const cluster = givenCluster();
    function phaseAfter(phase) {
      const plan = cluster.reconcile();
      const report = { decided: { plan, observed: cluster.observed }, reasons: plan.reasons, warnings: {} };
      return reportUpdate({ phase }, report, []).fields.phase;
    }
    cluster.restart('logs-data-0');
    Object.assign(cluster.podOf('logs-data-0'), STARTING);
    expect(['Updating', 'Scaling', 'Running'].map(phaseAfter)).to.eql(['Updating', 'Scaling', 'Degraded']);
    cluster.podOf('logs-data-1').ready = false;
    expect(phaseAfter('Updating')).to.equal('Degraded');
  });
});

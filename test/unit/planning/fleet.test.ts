import { expect } from 'chai';
import { range } from 'es-toolkit';
import { type FleetMember, nextInQueue, type RolloutLimits } from '../../../shared/planning/fleet.ts';
import { waiting } from '../../../shared/reason.ts';
import { at, CRASHING, givenCluster, going, NOW, reasonIn } from './given.ts';

const member = (key: string, state?, seconds = -100, more = {}): FleetMember => ({
  key,
  slot: state && { state, since: at(seconds) },
  queued: true,
  rolledBack: false,
  ...more,
});
const HOLDER = member('a/holder', 'Held');
const ROLLED_BACK = member('a/broken', undefined, 0, { rolledBack: true });
const CLOSED_WINDOW = { schedule: '0 3 * * *', timeZone: 'UTC', durationMs: 3_600_000 };

/** A cluster of two data nodes, in a fleet whose other members the test sets. */
function givenAmong(others: FleetMember[], limits: RolloutLimits = { maxConcurrent: 1, holdAfterRollbacks: 1 }) {
  const cluster = givenCluster('2.19.1', { managers: 1, data: 2 });
  const fleet = (cluster.observed.fleet = { ...limits, key: 'a/logs', others });
  /** A claim takes a reconcile of its own. */
  const settle = (seconds = 0) => (cluster.reconcile(seconds), cluster.reconcile());
  return {
    ...cluster,
    fleet,
    settle,
    slot: () => cluster.observed.record.rolloutSlot?.state,
    /** Takes the disruption in progress to the start of its node's new pod. */
    stop(state = {}) {
      const [{ name }] = cluster.observed.record.disruption.nodes;
      cluster.permit();
      cluster.restart(name, { ...state, ready: false });
      cluster.reconcile();
      cluster.restart(name, { ready: true, ...state });
      if (cluster.jobIn('disruption'))
        cluster.answer('disruption', { outcome: 'succeeded', output: cluster.membership() });
      return settle();
    },
  };
}

function givenRolling() {
  const cluster = givenAmong([]);
  cluster.edit('data');
  cluster.settle();
  expect(cluster.slot()).to.equal('Held');
  return cluster;
}

const queueMessage = (decided) => reasonIn(decided, 'RolloutQueued')?.message;

describe('planning within the limits on rollouts', () => {
  it('waits for the cluster that has the slot, names it, and starts when it is free', () => {
    const cluster = givenAmong([HOLDER]);
    cluster.edit('data');
    const decided = cluster.settle();
    expect(decided.reasons[0]).to.include({ reason: 'RolloutQueued' });
    expect(queueMessage(decided)).to.include('waits for a/holder');
    expect([going(decided), decided.budget.open]).to.eql([undefined, true]);
    cluster.fleet.others = [];
    expect(going(cluster.settle())).to.eql(['logs-data-1']);
  });

  it('holds a slot only after a saved claim and a read past the cache that shows no other claim', () => {
    const cluster = givenAmong([]);
    cluster.edit('data');
    cluster.reconcile();
    expect(cluster.slot()).to.equal('Claimed');
    cluster.observed.fresh = undefined;
    expect([cluster.reconcile().needsFresh, cluster.slot()]).to.eql([true, 'Claimed']);
    cluster.observed.fresh = { evicting: false };
    cluster.fleet.others = [member('a/later', 'Claimed', 100)];
    expect([going(cluster.reconcile()), cluster.slot()]).to.eql([undefined, 'Claimed']);
    cluster.fleet.others = [member('a/earlier', 'Claimed')];
    expect([going(cluster.reconcile()), cluster.slot()]).to.eql([undefined, 'Waiting']);
  });

  it('serves the queue in order, passes over those that cannot start, and names few of a long queue', () => {
    const cluster = givenAmong([member('a/earlier', 'Waiting'), member('a/later', 'Waiting', 100)]);
    cluster.edit('data');
    expect(queueMessage(cluster.settle())).to.include('a/earlier').and.not.include('a/later');
    const many = range(9).map((number) => member(`a/c${number}`, 'Waiting', number - 50));
    cluster.fleet.others = [HOLDER, ...many];
    const message = queueMessage(cluster.settle());
    cluster.fleet.others = [member('a/c0', 'Held'), ...many.slice(1)];
    expect(queueMessage(cluster.settle())).to.equal(message).and.include('a/c8');
    expect(nextInQueue({ maxConcurrent: 3 }, [HOLDER, ...many.toReversed()])).to.eql(many.slice(0, 2));
    cluster.fleet.others = [member('a/paused', 'Waiting', -100, { queued: false })];
    expect(going(cluster.settle())).to.have.length(1);
  });

  it('keeps the slot from the first node until the last has rejoined, whatever the others do', () => {
    const cluster = givenRolling();
    cluster.fleet.others = [member('a/earlier', 'Waiting'), ROLLED_BACK];
    expect(going(cluster.stop())).to.eql(['logs-data-0']);
    cluster.observed.incomplete = [waiting('KubernetesRefused', '')];
    cluster.reconcile();
    cluster.observed.incomplete = undefined;
    cluster.settle();
    cluster.stop({ ready: false });
    cluster.reconcile(1000);
    expect(cluster.slot(), 'with a node that is overdue').to.equal('Held');
    cluster.restart('logs-data-0', { ready: true });
    cluster.settle();
    expect(cluster.slot()).to.equal(undefined);
  });

  for (const [what, change] of Object.entries({
    paused: { paused: true },
    'outside its window': { window: CLOSED_WINDOW },
    hibernating: { hibernate: true },
  })) {
    it(`frees the slot while it is ${what}, and then resumes before later rollouts`, () => {
      const cluster = givenRolling();
      cluster.stop();
      const before = { ...cluster.desired, window: undefined };
      Object.assign(cluster.desired, change);
      expect([queueMessage(cluster.reconcile(5)), cluster.slot()]).to.eql([undefined, 'Waiting']);
      Object.assign(cluster.desired, before);
      cluster.fleet.others = [member('a/later', 'Waiting', 2)];
      expect(going(cluster.settle())).to.eql(['logs-data-0']);
    });
  }

  it('keeps the slot of a paused cluster until its stopped node is back', () => {
    const cluster = givenRolling();
    cluster.stop({ ready: false });
    cluster.desired.paused = true;
    cluster.settle();
    expect(cluster.slot()).to.equal('Held');
  });

  it('goes to the back of the queue if it gets no first permit, but not while it drains or nobody waits', () => {
    const cluster = givenRolling();
    cluster.reconcile(601);
    expect(cluster.slot()).to.equal('Held');
    cluster.fleet.others = [member('a/later', 'Waiting', 100)];
    cluster.setJob('disruption', {}, { progress: waiting('NodeEmpty', '') });
    cluster.reconcile();
    expect(cluster.slot()).to.equal('Held');
    cluster.setJob('disruption', {}, { progress: waiting('EveryShardAlive', '') });
    const decided = cluster.settle();
    expect([cluster.slot(), going(decided)]).to.eql(['Waiting', undefined]);
    expect(queueMessage(decided)).to.include('a/later');
  });

  it('holds a new rollout once enough clusters have rolled back', () => {
    const cluster = givenAmong([ROLLED_BACK], { holdAfterRollbacks: 2 });
    cluster.fleet.others.push({ ...ROLLED_BACK, key: 'b/broken' });
    cluster.edit('data');
    expect(queueMessage(cluster.settle())).to.include('rolled back in a/broken, b/broken');
    cluster.fleet.others.pop();
    expect(going(cluster.reconcile())).to.have.length(1);
  });

  it('rolls back and rolls out the fix under a hold, and counts as rolled back until the fix is on every node', () => {
    const cluster = givenRolling();
    cluster.fleet.others = [ROLLED_BACK, member('a/earlier', 'Waiting')];
    cluster.permit();
    cluster.restart('logs-data-1', CRASHING);
    expect(going(cluster.settle())).to.eql(['logs-data-1']);
    expect(cluster.observed.record.failed).to.include({ revision: 'new' });
    const old = cluster.podOf('logs-data-0');
    cluster.restart('logs-data-1', { ...old, name: 'logs-data-1', ordinal: 1, uid: 'back', problem: undefined });
    cluster.setOf('data').revision = old.revision;
    cluster.settle();
    cluster.settle();
    expect(cluster.slot()).to.equal(undefined);

    cluster.edit('data', { id: 'fixed' });
    expect(going(cluster.settle(50))).to.have.length(1);
    cluster.stop();
    expect(cluster.observed.record).to.include({ failed: undefined, rolledBack: true });
    cluster.stop();
    cluster.settle();
    expect(cluster.observed.record).to.include({ rolloutSlot: undefined, rolledBack: undefined });
  });

  it('takes the snapshot before an upgrade only once it has the slot', () => {
    const cluster = givenAmong([HOLDER]);
    const upgradeHold = waiting('SnapshotBeforeUpgrade', '');
    Object.assign(cluster.desired, { version: '2.19.2', upgradeHold });
    for (const name of ['managers', 'data']) cluster.edit(name, { version: '2.19.2' });
    cluster.reconcile();
    cluster.answer('preflight', { outcome: 'succeeded', output: {} });
    expect(cluster.settle().reasons.map(({ reason }) => reason)).to.eql(['RolloutQueued']);
    cluster.fleet.others = [];
    expect(cluster.settle().reasons).to.include(upgradeHold);
    expect(cluster.slot()).to.equal('Held');
  });

  describe('with every slot taken and rollouts held', () => {
    const DAY_MS = 24 * 3_600_000;
    const expiringIn = (days: number) => (cluster) =>
      (cluster.podOf('logs-data-0').certificateExpiry = NOW + days * DAY_MS);
    const cases: [string, (cluster: ReturnType<typeof givenAmong>) => unknown, string?][] = [
      ['a repair', (cluster) => Object.assign(cluster.podOf('logs-data-0'), CRASHING), 'logs-data-0'],
      [
        'a node whose claim is being deleted',
        (cluster) => (cluster.claimOf('logs-data-0').deleting = true),
        'logs-data-0',
      ],
      [
        'a move off a marked machine',
        (cluster) => {
          cluster.desired.restartOnCordon = true;
          cluster.podOf('logs-data-0').marked = { machine: 'a1', mark: 'is cordoned' };
        },
        'logs-data-0',
      ],
      ['a scale-down', (cluster) => (cluster.desired.pools[1].replicas = 1), 'logs-data-1'],
      ['a certificate with six days left', expiringIn(6), 'logs-data-0'],
      ['a certificate with a month left', expiringIn(30)],
      ['a requested restart of one node', (cluster) => cluster.ask('Restart', { node: 'logs-data-0' }), 'logs-data-0'],
      ['a requested replacement', (cluster) => cluster.ask('Replace', { node: 'logs-data-0' }), 'logs-data-0'],
      ['a requested restart of the cluster', (cluster) => cluster.ask('Restart')],
      ['a restart that waives the queue', (cluster) => cluster.ask('Restart', {}, ['RolloutQueued']), 'logs-data-1'],
    ];
    for (const [what, arrange, node] of cases) {
      it(`${node ? 'goes on with' : 'queues'} ${what}`, () => {
        const cluster = givenAmong([HOLDER, ROLLED_BACK]);
        cluster.edit('data');
        arrange(cluster);
        const decided = cluster.settle();
        expect(going(decided)).to.eql(node && [node]);
        if (!node) expect(decided.request?.reason ?? decided.reasons[0]).to.include({ reason: 'RolloutQueued' });
      });
    }
  });
});

describe('planning for Jobs that Kubernetes takes away', () => {
  it('starts an evicted Job again at once, however often, and counts no failure', () => {
    const cluster = givenCluster();
    cluster.edit('data');
    cluster.reconcile();
    for (const lane of range(4).flatMap(() => ['observe', 'disruption'])) {
      const { name } = cluster.jobIn(lane);
      cluster.setJob(lane, { ended: true, evicted: true });
      expect(cluster.reconcile().record.retries).to.eql({});
      expect(cluster.jobIn(lane).name).not.to.equal(name);
    }
  });

  it('counts a failure that the worker reported before its eviction', () => {
    const cluster = givenCluster();
    cluster.setJob(
      'observe',
      { ended: true, evicted: true },
      { result: { outcome: 'failed', retryable: true, message: '' } },
    );
    expect(cluster.reconcile().record.retries.observe).to.include({ count: 1 });
  });

  it('forgets a withdrawn observer on a dead node without waiting for its pod to end', () => {
    const cluster = givenCluster();
    const { name } = cluster.jobIn('observe');
    const job = cluster.observed.jobs.get(name);
    job.lost = true;
    const { summary, budget } = cluster.reconcile();
    expect([summary.health, budget.open]).to.eql(['unknown', false]);
    job.configMap.withdrawn = true;
    expect(cluster.reconcile().record.jobs.map((each) => each.name))
      .to.have.length(1)
      .and.not.include(name);
  });
});

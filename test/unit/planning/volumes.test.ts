import { expect } from 'chai';
import { CRASHING, givenCluster, going, reasonIn, UNSTARTED, writesIn } from './given.ts';

describe('planning around volumes', () => {
  it('does not hibernate pods that hold shards in an emptyDir, although their template has lost the role', () => {
    const cluster = givenCluster();
    const { observed, desired } = cluster;
    observed.claims = observed.claims.filter(({ pool }) => pool !== 'data');
    desired.pools[1].revision.volume = 'emptyDir';
    cluster.edit('data', { data: false });
    cluster.restart('logs-data-3');
    desired.hibernate = true;
    const decided = cluster.reconcile();
    expect(reasonIn(decided, 'HibernationRefused').message).to.include('pool data');
    expect(decided.steps.filter(({ kind }) => kind === 'scaleSet')).to.eql([]);
  });

  describe('when the claim of a pod that had never started is gone', () => {
    function afterTheClaim(state) {
      const cluster = givenCluster();
      Object.assign(cluster.observed.pods.at(-1), state);
      const nodes = [{ name: 'logs-data-3', podUid: 'logs-data-3', claimUid: 'gone' }];
      const replacing = { id: 9, action: 'Replace', pool: 'data', job: 'none', retire: false, stage: 'Spent' } as const;
      cluster.observed.record.disruption = { ...replacing, nodes };
      return cluster.reconcile();
    }

    it('deletes the pod if it is still waiting', () => {
      const { steps } = afterTheClaim({ startedAt: undefined, running: false, ready: false });
      expect(steps.map(({ kind }) => kind)).to.eql(['deletePod']);
    });

    it('leaves the pod alone if it has started on its new claim', () => {
      const { steps, record } = afterTheClaim({});
      expect([steps, record.disruption, record.returning]).to.eql([[], undefined, []]);
    });
  });

  it('needs no second preflight while the only node that has the new version is away, with no volume to show it', () => {
    const cluster = givenCluster('2.19.1', { managers: 1, data: 1 });
    const { observed, desired } = cluster;
    observed.claims.pop();
    desired.version = '3.5.0';
    cluster.edit('data', { version: '3.5.0' });
    cluster.restart('logs-data-0');
    cluster.reconcile();
    observed.pods.pop();
    desired.generation++;
    expect(reasonIn(cluster.reconcile(), 'Preflight')).to.equal(undefined);
  });

  it('asks for the old version back when only kept claims are left of the managers', () => {
    const cluster = givenCluster();
    const { observed, desired } = cluster;
    observed.sets.shift();
    observed.pods.shift();
    observed.record.good = {};
    desired.version = '3.5.0';
    for (const { name } of desired.pools) cluster.edit(name, { version: '3.5.0' });
    cluster.setJob('observe', { ready: true }, { observation: { state: 'no-manager', message: '' } });
    expect(reasonIn(cluster.reconcile(), 'ResumeBeforeUpgrade').message).to.include('Bring it back on 2.19.1');
  });
});

describe('a member whose pod has never been ready', () => {
  it('has its roles marked on its claim', () => {
    const cluster = givenCluster('2.19.1', { managers: 1, data: 1 });
    cluster.claimOf('logs-managers-0').marks.manager = false;
    Object.assign(cluster.podOf('logs-managers-0'), { ready: false, everReady: false });
    const { marks } = cluster.reconcile().steps.find(({ kind }) => kind === 'markClaim');
    expect(marks).to.include({ data: false, manager: true });
  });
});

describe('a node that crashes without the data role, in which it was never seen ready', () => {
  function crashed(state) {
    const cluster = givenCluster('2.19.1', { managers: 1, data: 1 });
    cluster.observed.record.good = { managers: 'old' };
    cluster.claimOf('logs-data-0').marks.data = false;
    cluster.edit('data', { data: false });
    cluster.restart('logs-data-0', { ...CRASHING, ...state });
    return cluster;
  }

  it('returns with that role if OpenSearch has refused its volume', () => {
    const cluster = crashed({ lacksRole: true });
    const { marks } = cluster.reconcile().steps.find(({ kind }) => kind === 'markClaim');
    expect(marks).to.include({ data: true, manager: false });
    cluster.claimOf('logs-data-0').marks = marks;
    expect(going(cluster.reconcile())).to.eql(['logs-data-0']);
    expect(writesIn(cluster.reconcile())).to.eql(['applySet data old']);
  });

  it('is left alone after another crash, or if its pool never had that role', () => {
    expect(writesIn(crashed({}).reconcile())).to.eql([]);
    const cluster = crashed({ lacksRole: true });
    cluster.observed.revisions.get('data').shift();
    expect(writesIn(cluster.reconcile())).to.eql([]);
  });
});

describe('a pool without its StatefulSet', () => {
  it('grows no claim that is not marked with the new size', () => {
    const cluster = givenCluster('2.19.1', { managers: 1, data: 2 });
    const [, pool] = cluster.desired.pools;
    pool.claim = { ...pool.claim, bytes: 20 };
    cluster.observed.sets.pop();
    cluster.claimOf('logs-data-1').marks.diskSize = 20;
    expect(writesIn(cluster.reconcile())).to.eql(['applySet data old', 'resizeClaim logs-data-1']);
  });

  it('gets one again to be emptied, although none of its pods has ever started', () => {
    const cluster = givenCluster('2.19.1', { managers: 1, data: 1 });
    cluster.observed.record.good = { managers: 'old' };
    Object.assign(cluster.podOf('logs-data-0'), UNSTARTED);
    cluster.claimOf('logs-data-0').marks.version = undefined;
    cluster.observed.sets.pop();
    cluster.desired.pools.pop();
    expect(writesIn(cluster.reconcile())).to.eql(['applySet data old']);
  });
});

describe('the removal of a node that has no pod', () => {
  it('ends only once the StatefulSet controller has seen the smaller size', () => {
    const cluster = givenCluster();
    const { observed, desired } = cluster;
    observed.pods.pop();
    observed.claims.pop();
    desired.pools[1].replicas = 3;
    cluster.reconcile();
    expect(writesIn(cluster.reconcile())).to.eql(['scaleSet data']);
    Object.assign(cluster.setOf('data'), { replicas: 3, acknowledged: false });
    expect(cluster.reconcile().record.disruption).to.include({ action: 'Remove', stage: 'Spent' });
    cluster.setOf('data').acknowledged = true;
    expect(cluster.reconcile().record.disruption).to.equal(undefined);
  });
});

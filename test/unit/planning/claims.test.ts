import { expect } from 'chai';
import { decide } from '../../../shared/reconcile/decide.ts';
import { ReasonError } from '../../../shared/reconcile/errors.ts';
import { at, givenCluster, going, reasonIn, UNSTARTED, writesIn } from './given.ts';

describe('giving up a claim', () => {
  const NODE = 'logs-data-0';
  let cluster: ReturnType<typeof givenCluster>;
  beforeEach(() => (cluster = givenCluster('2.19.1', { managers: 1, data: 1 })));

  const editSpec = (changes: object) =>
    (cluster.desired.pools[1].claim = { ...cluster.desired.pools[1].claim, ...changes });
  /** The StatefulSet has been made again for the edit. */
  const edit = (changes: object) => (cluster.setOf('data').claim = editSpec(changes));
  const change = (changes: object) => Object.assign(cluster.claimOf(NODE), changes);

  function expectLeftAlone() {
    const decided = cluster.reconcile();
    expect([going(decided), writesIn(decided)]).to.eql([undefined, []]);
    return decided;
  }

  /** Takes the reconcile's first step, which marks the claim, and gives the size in that mark. */
  function mark() {
    const [step] = cluster.reconcile().steps;
    expect(step).to.include({ kind: 'markClaim', node: NODE });
    return change({ marks: step['marks'] }).marks.diskSize;
  }

  describe('that somebody has grown (F34)', () => {
    beforeEach(() => change({ bytes: 30, capacity: 30 }));

    it('never happens without an edit', () => {
      expect(expectLeftAlone().reasons).to.eql([]);
    });

    it('does not happen for a larger diskSize that is still below it', () => {
      edit({ bytes: 20 });
      expect(mark()).to.equal(20);
      expectLeftAlone();
    });

    it('does not lower a request that has yet to be met', () => {
      change({ capacity: 10 });
      edit({ bytes: 20 });
      mark();
      expectLeftAlone();
    });

    it('happens for a smaller diskSize', () => {
      edit({ bytes: 5 });
      const decided = cluster.reconcile();
      expect(decided.record.disruption).to.include({ action: 'Replace', job: 'drain' });
      expect(writesIn(decided)).to.eql([]);
    });

    it('does not happen to a claim of the release, which has no mark', () => {
      cluster.claimOf(NODE).marks.diskSize = undefined;
      expect(mark()).to.equal(10);
      expectLeftAlone();
    });
  });

  it('marks a claim of the release with its old size before the StatefulSet forgets that', () => {
    cluster.claimOf(NODE).marks.diskSize = undefined;
    editSpec({ bytes: 5 });
    expect(writesIn(cluster.reconcile())).to.eql([`markClaim ${NODE}`, 'deleteSet data']);
    expect(mark()).to.equal(10);
    edit({});
    expect(going(cluster.reconcile())).to.eql([NODE]);
  });

  it('does not delete a StatefulSet that may still be adopting its pods', () => {
    cluster.setOf('data').acknowledged = false;
    editSpec({ bytes: 5 });
    expect(writesIn(cluster.reconcile())).not.to.include('deleteSet data');
    cluster.setOf('data').acknowledged = true;
    expect(writesIn(cluster.reconcile())).to.include('deleteSet data');
  });

  it('marks a larger size before it asks for it, so that the edit can be taken back', () => {
    edit({ bytes: 20 });
    expect(writesIn(cluster.reconcile())).to.eql([`markClaim ${NODE}`]);
    mark();
    expect(writesIn(cluster.reconcile())).to.eql([`resizeClaim ${NODE}`]);
    change({ bytes: 20, capacity: 20 });
    edit({ bytes: 10 });
    expect(going(cluster.reconcile())).to.eql([NODE]);
  });

  describe('for one that Kubernetes would refuse (F35)', () => {
    const refusal = { reason: 'ClaimRefused', message: 'StorageClass "gp33" does not exist.', stalled: true };
    const refuse = () => (cluster.observed.refusedClaims = new Map([['data', refusal]]));

    it('asks about the new claim before a drain begins, but not throughout it', () => {
      edit({ storageClass: 'gp3' });
      const { record, fresh } = cluster.observed;
      cluster.observed.fresh = undefined;
      expect(cluster.reconcile()).to.deep.include({ needsFresh: true, newClaims: ['data'] });
      Object.assign(cluster.observed, { record, fresh });
      expect(going(cluster.reconcile())).to.eql([NODE]);
      cluster.observed.fresh = undefined;
      expect(cluster.reconcile()).to.deep.include({ needsFresh: false, newClaims: ['data'] });
    });

    it('asks about it too if only the uncached reads show the claim to replace', async () => {
      edit({ storageClass: 'gp33' });
      const { desired, observed } = cluster;
      const pods = observed.pods.map((pod) => ({ ...pod, deleting: pod.name === NODE }));
      // Only the claim of a rollout slot makes this reconcile read past the cache.
      const rolloutSlot = { state: 'Claimed', since: at(0) };
      const fleet = { maxConcurrent: 1, others: [] };
      cluster.edit('managers');
      const ports = {
        incomplete: [],
        observe: async (fresh) => ({
          ...observed,
          fresh,
          fleet,
          record: { ...observed.record, rolloutSlot },
          ...(!fresh && { pods }),
        }),
        checkClaim: () => Promise.reject(new ReasonError(refusal)),
        requestJobStarts: () => Infinity,
      };
      const { plan } = await decide(ports as never, desired);
      expect(going(plan)).to.eql(['logs-managers-0']);
      expect(plan.reasons).to.deep.include(refusal);
    });

    it('drains nothing, and says why', () => {
      edit({ storageClass: 'gp33' });
      refuse();
      expect(expectLeftAlone().reasons[0]).to.eql(refusal);
    });

    it('drains nothing for a Replace operation either', () => {
      refuse();
      cluster.ask('Replace', { node: NODE });
      expect(expectLeftAlone().request.reason).to.eql(refusal);
    });

    it('revokes the permit if the class has gone during the drain', () => {
      edit({ storageClass: 'gp33' });
      cluster.reconcile();
      expect(writesIn(cluster.permit())).to.eql([`deleteClaim ${NODE}`]);
      refuse();
      const decided = cluster.reconcile();
      expect(writesIn(decided)).to.eql([`fence ${NODE}`]);
      expect(reasonIn(decided, 'ClaimRefused')).to.eql(refusal);
    });

    it('still replaces a claim whose volume is lost', () => {
      change({ phase: 'Lost' });
      refuse();
      expect(going(cluster.reconcile())).to.eql([NODE]);
    });
  });

  describe('that is being filled from a backup (P9)', () => {
    beforeEach(() => {
      Object.assign(cluster.podOf(NODE), UNSTARTED);
      cluster.report();
    });

    for (const [why, arrange] of Object.entries({
      'is of another class': () => edit({ storageClass: 'fast' }),
      'has another access mode': () => edit({ accessModes: ['ReadWriteOncePod'] }),
      'belongs to a node that is leaving': () => (cluster.desired.pools[1].replicas = 0),
    })) {
      for (const [phase, job] of [
        ['Restoring', 'drain'],
        ['Pending', 'none'],
      ]) {
        it(`needs ${job === 'none' ? 'no' : 'a'} permit if it is ${phase} and ${why}`, () => {
          change({ phase, capacity: undefined });
          arrange();
          expect(cluster.reconcile().record.disruption).to.include({ job });
        });
      }
    }

    it('does not happen because it is too small: it grows once it is bound', () => {
      change({ phase: 'Restoring', capacity: undefined });
      edit({ bytes: 20 });
      expectLeftAlone();
    });

    it('does not happen to a pod that is waiting for its files, whatever is edited or requested', () => {
      cluster.podOf(NODE).restoring = true;
      cluster.edit('data');
      expectLeftAlone();
      cluster.ask('Restart', { node: NODE });
      expectLeftAlone();
      cluster.podOf(NODE).restoring = undefined;
      expect(going(cluster.reconcile())).to.eql([NODE]);
    });
  });
});

import { expect } from 'chai';
import { probesOfSettings } from '../../../shared/planning/jobs/settings-drift.ts';
import { AWARENESS } from '../../../shared/contracts/cluster-state.ts';
import { givenCluster, reasonIn } from './given.ts';

const [BUCKETS, AUTO_CREATE] = ['search.max_buckets', 'action.auto_create_index'];

function givenDeclared(output = {}) {
  const cluster = givenCluster();
  cluster.desired.clusterSettings = { [BUCKETS]: 5, [AWARENESS]: 'rack', [AUTO_CREATE]: true };
  const probes = () => probesOfSettings(cluster.desired.clusterSettings, cluster.observed.record);
  const finish = () => (cluster.answer('settings', { outcome: 'succeeded', output }), cluster.reconcile());
  function reportDrift(key: string, among = probes()) {
    const { configMap } = cluster.observed.jobs.get(cluster.jobIn('observe').name);
    configMap.drifted = [among.find((probe) => probe.key === key).ticket];
    return cluster.reconcile();
  }
  cluster.reconcile();
  expect(cluster.jobIn('settings').input.resetTransient).to.eql([BUCKETS]);
  finish();
  return { ...cluster, probes, finish, reportDrift };
}

describe('a declared cluster setting that somebody changes (F51)', () => {
  it('is reported and put back by one Job for each report', () => {
    const cluster = givenDeclared();
    for (const key of [BUCKETS, BUCKETS, AWARENESS]) {
      expect(reasonIn(cluster.reportDrift(key), 'Drifted').message).to.include(key);
      expect(cluster.jobIn('settings').input.resetTransient).to.include(key);
      const { record } = cluster.finish();
      expect(cluster.reconcile(60)).to.deep.include({ reasons: [], steps: [], record });
    }
  });

  it('is put back less and less often if it keeps changing, and another key at once', () => {
    const cluster = givenDeclared();
    for (const key of [BUCKETS, BUCKETS, BUCKETS]) {
      cluster.reportDrift(key);
      cluster.finish();
    }
    for (const seconds of [60, 120]) {
      expect(reasonIn(cluster.reportDrift(BUCKETS), 'Drifted').message).to.include(`keeps changing ${BUCKETS}`);
      cluster.reconcile(seconds - 10);
      expect(cluster.jobIn('settings')).to.equal(undefined);
      cluster.reconcile(10);
      expect(cluster.jobIn('settings')).not.to.equal(undefined);
      cluster.finish();
    }
    cluster.reportDrift(AUTO_CREATE);
    expect(cluster.jobIn('settings')).not.to.equal(undefined);
  });

  it('is not the block on new indices, which OpenSearch sets and lifts', () => {
    const cluster = givenDeclared();
    cluster.desired.clusterSettings = { [BUCKETS]: 5, 'cluster.blocks.create_index': true };
    cluster.reconcile();
    cluster.finish();
    expect(cluster.probes().map(({ key }) => key)).to.eql([BUCKETS]);
  });

  it('is compared with what OpenSearch returned, if that is not what was sent', () => {
    const probes = givenDeclared({ marks: { [BUCKETS]: 'theirs' } }).probes();
    expect(probes.filter(({ mark }) => mark === 'theirs').map(({ key }) => key)).to.eql([BUCKETS]);
  });

  it('is left alone during a pause, and put back afterwards', () => {
    const cluster = givenDeclared();
    cluster.desired.paused = true;
    cluster.reportDrift(BUCKETS);
    expect(cluster.jobIn('settings')).to.equal(undefined);
    cluster.desired.paused = false;
    expect(reasonIn(cluster.reconcile(), 'Drifted')).not.to.equal(undefined);
  });

  it("is not the awareness attributes during a restart, even in a report that comes after the restart's end", () => {
    const cluster = givenDeclared();
    const before = cluster.probes();
    cluster.edit('data');
    cluster.reconcile();
    expect(reasonIn(cluster.reportDrift(AWARENESS, before), 'Drifted')).to.equal(undefined);
    cluster.reportDrift(BUCKETS);
    expect(cluster.jobIn('settings').input.resetTransient).to.eql([BUCKETS]);
    cluster.finish();
    cluster.edit('data', { id: 'old' });
    cluster.setJob('disruption', { ended: true }, { withdrawn: true });
    cluster.reconcile();
    cluster.reconcile(60);
    expect(cluster.probes()).to.have.length(3);
    expect(reasonIn(cluster.reportDrift(AWARENESS, before), 'Drifted')).to.equal(undefined);
  });

  it('waits for a restore, which keeps clients from creating indices by a setting', () => {
    const cluster = givenDeclared();
    cluster.observed.record = { ...cluster.observed.record, restoring: 'id' };
    expect(cluster.probes().map(({ key }) => key)).not.to.include(AUTO_CREATE);
    cluster.reconcile();
    expect(reasonIn(cluster.reportDrift(BUCKETS), 'Drifted')).not.to.equal(undefined);
    expect(cluster.jobIn('settings')).to.equal(undefined);
  });
});

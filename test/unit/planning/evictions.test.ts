import { expect } from 'chai';
import { at, givenCluster, reasonIn } from './given.ts';

describe('sharing the one disruption with evictions', () => {
  function permitted() {
    const cluster = givenCluster('2.19.1', { managers: 1, data: 1 });
    cluster.edit('data');
    cluster.round();
    cluster.observed.sets[1].revision = cluster.desired.pools[1].revision;
    const output = { ...cluster.membership(), nodes: ['logs-data-0'], issuedAt: at(0) };
    cluster.answer('disruption', { outcome: 'succeeded', output });
    cluster.round();
    return cluster;
  }
  const deletions = ({ steps }) => steps.filter(({ kind }) => kind === 'deletePod');

  it('spends no permit while an eviction that was granted has not shown', () => {
    const cluster = permitted();
    cluster.observed.fresh = { evicting: true };
    const decided = cluster.round();
    expect(deletions(decided)).to.eql([]);
    expect(reasonIn(decided, 'EvictionInFlight')).to.be.an('object');
    cluster.observed.fresh = { evicting: false };
    expect(deletions(cluster.round())).to.have.length(1);
  });

  it('keeps every budget closed until the observer has seen the node back and its shards recovered', () => {
    const cluster = permitted();
    const [, pod] = cluster.observed.pods;
    cluster.restart(pod.name, { ready: false });
    cluster.round();
    cluster.round();

    pod.ready = true;
    cluster.answer('disruption', { outcome: 'succeeded', output: cluster.membership() });
    const joined = cluster.round();
    expect(joined.record.returning).to.eql([]);
    expect(joined.budget).to.eql({ open: false, disrupting: true });
    cluster.report({ health: 'yellow', settled: false });
    expect(cluster.round().budget).to.eql({ open: false, disrupting: true });
    cluster.report();
    expect(cluster.round().budget).to.eql({ open: true, disrupting: false });
    cluster.report({ health: 'yellow', settled: false });
    expect(cluster.round().budget).to.eql({ open: false, disrupting: false });
  });
});

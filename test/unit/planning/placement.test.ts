import { expect } from 'chai';
import { AWARENESS } from '../../../shared/contracts/cluster-state.ts';
import { givenCluster, reasonIn } from './given.ts';

describe('planning for where shards may lie', () => {
  function aware(running: string[], asked?: string[]) {
    const cluster = givenCluster();
    for (const pool of cluster.desired.pools) {
      pool.revision.awareness = running;
      cluster.edit(pool.name, { awareness: asked });
    }
    return cluster;
  }

  it('switches awareness off before a node loses the attribute, and resets that after the last manager', () => {
    const cluster = aware(['zone']);
    const held = cluster.reconcile();
    expect(held.record.disruption).to.equal(undefined);
    expect(reasonIn(held, 'AwarenessChanging').message).to.include('zone');
    expect(cluster.jobIn('settings').input).to.eql({ set: { [AWARENESS]: '' }, unset: [] });

    cluster.answer('settings', { outcome: 'succeeded', output: {} });
    expect(cluster.reconcile().record.disruption).to.include({ job: 'restart', pool: 'data' });
    for (const { name } of cluster.observed.pods) cluster.restart(name);
    cluster.reconcile();
    expect(cluster.jobIn('settings').input).to.eql({ set: {}, unset: [AWARENESS] });
  });

  it('keeps the attributes that stay, and sets nothing when one is added', () => {
    const fewer = aware(['zone', 'rack'], ['rack']);
    fewer.reconcile();
    expect(fewer.jobIn('settings').input.set).to.eql({ [AWARENESS]: 'rack' });
    const more = aware(['zone'], ['zone', 'rack']);
    expect(more.reconcile().record.disruption).to.include({ job: 'restart' });
    expect(more.jobIn('settings')).to.equal(undefined);
  });

  describe('once the data nodes have lost the attribute', () => {
    function halfway() {
      const cluster = aware(['zone']);
      cluster.reconcile();
      cluster.answer('settings', { outcome: 'succeeded', output: {} });
      for (const { name } of cluster.observed.pods.slice(1)) cluster.restart(name);
      cluster.reconcile();
      return cluster;
    }
    function expectOff(cluster) {
      cluster.reconcile();
      expect(cluster.reconcile().record.settings).to.eql([AWARENESS]);
      expect(cluster.jobIn('settings')).to.equal(undefined);
    }

    it('keeps awareness off when the managers are rolled back', () => {
      const cluster = halfway();
      const [manager] = cluster.observed.pods;
      const good = manager.revision;
      cluster.restart(manager.name, { ready: false, crashLooping: true });
      expect(cluster.reconcile().record.failed).to.include({ pool: 'managers' });
      manager.revision = good;
      expectOff(cluster);
    });

    it('keeps it off when the edit is taken back, until they have it again', () => {
      const cluster = halfway();
      for (const pool of cluster.desired.pools) pool.revision = cluster.observed.revisions.get(pool.name)[0];
      expectOff(cluster);
      for (const { name } of cluster.observed.pods.slice(1)) cluster.restart(name);
      cluster.reconcile();
      expect(cluster.jobIn('settings').input).to.eql({ set: {}, unset: [AWARENESS] });
    });

    it('keeps it off while a Secret of the pods is missing', () => {
      const cluster = halfway();
      for (const pool of cluster.desired.pools) pool.revision = undefined;
      expectOff(cluster);
    });
  });

  it('drains data nodes that become warm nodes, none onto another', () => {
    const cluster = givenCluster();
    cluster.edit('data', { specialised: true });
    cluster.reconcile();
    const { operation, input } = cluster.jobIn('disruption');
    expect(operation).to.equal('drain');
    expect(input.leaving).to.have.length(4);
    expect(input).not.to.have.property('keepsVolume');
  });

  it('begins a drain again when its node is no longer to keep its shards', () => {
    const cluster = givenCluster();
    cluster.desired.drainBeforeRestart = true;
    cluster.edit('data');
    const before = cluster.reconcile().record.disruption;
    expect(cluster.jobIn('disruption').input).to.include({ keepsVolume: true });
    cluster.edit('data', { id: 'warm', specialised: true });
    const after = cluster.reconcile().record.disruption;
    expect(after.id).to.be.above(before.id);
    expect(after).not.to.have.property('keepsVolume');
  });

  it('excludes only the node itself when one of a leaving pool is restarted on request', () => {
    const cluster = givenCluster();
    const [{ name, uid }] = cluster.observed.pods.slice(-1);
    cluster.desired.drainBeforeRestart = true;
    cluster.desired.pools[1].replicas = 0;
    cluster.desired.request = {
      key: 'asked',
      action: 'Restart',
      scope: {},
      waived: [],
      targets: [{ name, podUid: uid }],
    };
    cluster.reconcile();
    expect(cluster.jobIn('disruption').input).to.deep.include({ keepsVolume: true, leaving: [name] });
  });

  it('replaces a Lost claim under a permit', () => {
    const cluster = givenCluster();
    cluster.observed.claims[2].phase = 'Lost';
    expect(cluster.reconcile().record.disruption).to.include({ action: 'Replace', job: 'drain' });
  });
});

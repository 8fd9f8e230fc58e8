import { expect } from 'chai';
import { DRILL_ARMED } from '../../../shared/contracts/jobs/requested.ts';
import { diagnosisOf } from '../../../shared/safety/diagnosis.ts';
import { safetyRules } from '../../../shared/safety/rules.ts';
import { withoutWaived } from '../../../shared/safety/waivers.ts';
import { givenCluster, going, NOW } from './given.ts';

describe('a requested disruption', () => {
  let cluster;
  beforeEach(() => (cluster = givenCluster()));

  it('goes before the next step of a rollout, which resumes when it is cancelled', () => {
    cluster.edit('data');
    expect(going(cluster.reconcile())).to.eql(['logs-data-3']);
    cluster.ask('Restart', { node: 'logs-managers-0' });
    expect(going(cluster.reconcile())).to.eql(['logs-managers-0']);
    cluster.desired.request = undefined;
    expect(going(cluster.reconcile())).to.eql(['logs-data-3']);
  });

  it('does not let a manager jump the order of an upgrade', () => {
    cluster.desired.version = '2.19.2';
    for (const pool of ['managers', 'data']) cluster.edit(pool, { version: '2.19.2' });
    cluster.ask('Restart', { node: 'logs-managers-0' });
    cluster.answer('preflight', { outcome: 'succeeded', output: {} });
    expect(cluster.reconcile().summary.phase).to.equal('Upgrading');
    expect(cluster.permit().steps.filter(({ kind }) => !kind.endsWith('Job'))).to.eql([
      {
        kind: 'deletePod',
        node: 'logs-managers-0',
        deadline: NOW + 10_000,
        seen: { uid: 'logs-managers-0', resourceVersion: '1' },
      },
    ]);
  });

  it('tells its Job which of the nodes are managers, absent ones too (D2)', () => {
    cluster = givenCluster('2.19.1', { managers: 3, data: 1 });
    cluster.observed.pods.shift();
    cluster.ask('Restart', { node: 'logs-managers-2' }, ['EveryNodePresent']);
    cluster.reconcile();
    expect(cluster.jobIn('disruption').input.managers).to.eql([0, 1, 2].map((n) => `logs-managers-${n}`));
  });

  it('waits for the maintenance window, unless that is waived', () => {
    cluster.desired.window = { schedule: '0 2 * * *', timeZone: 'UTC', durationMs: 3_600_000 };
    cluster.ask('Restart', { pool: 'data' });
    expect(cluster.reconcile().request.reason.reason).to.equal('OutsideMaintenanceWindow');
    cluster.desired.request.waived = ['OutsideMaintenanceWindow'];
    expect(going(cluster.reconcile())).to.eql(['logs-data-3']);
  });

  it('is done when its node is back in another pod, and fails when that pod crashes', () => {
    cluster.ask('Restart', { node: 'logs-data-1' });
    cluster.restart('logs-data-1', {
      ready: false,
      crashLooping: true,
      problem: { reason: 'Crash', message: 'No heap.' },
    });
    expect(cluster.reconcile().request).to.deep.include({
      state: 'failed',
      reason: { reason: 'NodeNotBack', message: 'logs-data-1 has not rejoined. No heap.' },
    });
    cluster.restart('logs-data-1', { ready: true, crashLooping: false });
    expect(cluster.reconcile().request).to.include({ state: 'done', done: 1 });
  });

  it('names what the cluster has when its node, pool or zone is not there', () => {
    expect(cluster.ask('Restart', { node: 'logs-dta-1' }).reason.message).to.match(
      /no node "logs-dta-1". It has logs-managers-0/,
    );
    expect(cluster.ask('Restart', { pool: 'hot' }).reason.message).to.match(/no pool "hot".*managers, data/);
    expect(cluster.ask('Drill', { zone: 'c' })).to.nested.include({
      state: 'failed',
      'reason.reason': 'NodeNotFound',
    });
  });

  it('kills a zone at once and abruptly, but not before a Job is watching', () => {
    const victims = cluster.ask('Drill', { zone: 'a' }).targets.map(({ name }) => name);
    expect(victims).to.have.length(4).and.not.include('logs-data-2');
    cluster.desired.jobs = [{ lane: 'errand/Drill', key: 'op', call: { operation: 'measure', input: {} } }];
    cluster.reconcile();
    expect(going(cluster.reconcile())).to.equal(undefined);
    cluster.setJob('errand/Drill', {}, { progress: { reason: DRILL_ARMED, message: '' } });
    expect(cluster.reconcile().record.disruption.job).to.equal('drill');
    const kills = cluster.permit().steps.filter(({ kind, abrupt }) => kind === 'deletePod' && abrupt);
    expect(kills.map(({ node }) => node)).to.have.members(victims);
  });

  it('begins no drill while a StatefulSet is being deleted, or is about to be', () => {
    const [, pool] = cluster.desired.pools;
    const { claim } = pool;
    pool.claim = { ...claim, storageClass: 'fast' };
    expect(cluster.ask('Drill')).to.nested.include({ state: 'queued', 'reason.reason': 'NodesChanging' });
    pool.claim = claim;
    cluster.setOf('data').deleting = true;
    expect(cluster.ask('Drill')).to.nested.include({ state: 'queued', 'reason.reason': 'NodesChanging' });
  });

  it('refuses a drill where data would go with a pod, or the cluster stays yellow', () => {
    const observation = cluster.observed.jobs.get(cluster.jobIn('observe').name).configMap.observation;
    observation.health = 'yellow';
    expect(cluster.ask('Drill')).to.nested.include({ state: 'failed', 'reason.reason': 'NotGreen' });
    cluster.observed.pods[1].revision = { ...cluster.observed.pods[1].revision, volume: 'emptyDir' };
    expect(cluster.ask('Drill')).to.nested.include({ state: 'failed', 'reason.reason': 'VolumesNotDurable' });
  });

  it('can waive no rule that guards data or votes while a volume is given up', () => {
    const every = Object.keys(safetyRules).map((name) => name[0].toUpperCase() + name.slice(1));
    const kept = (forGood) =>
      Object.keys(safetyRules).filter((name) => withoutWaived(safetyRules, every, forGood)[name] === safetyRules[name]);
    expect(kept(false)).to.eql(['keepMounted', 'roomElsewhere', 'nodeEmpty', 'managerRemains']);
    expect(kept(true)).to.include.members(['everyShardAlive', 'keepQuorum', ...kept(false)]);
  });
});

describe('a diagnosis', () => {
  const missing = (index, primary, explanation) => ({
    index,
    shard: 0,
    primary,
    state: 'UNASSIGNED',
    obstacle: { explanation },
  });
  const diagnose = (shards) => diagnosisOf({ shards, allocation: {}, excludedNames: { persistent: 'n-1' } });

  it('puts lost shards first, says what to do, and names settings in the way', () => {
    const { summary, findings } = diagnose([
      missing('logs', false, 'disk_threshold: above the low watermark'),
      missing('orders', true, 'a previous copy can no longer be found'),
      missing('orders', false, 'replica_after_primary_active: not yet'),
    ]);
    expect(summary).to.match(/^Health is red. Index "orders" has no live copy of shard 0. Bring back the node/);
    expect(findings).to.have.length(3);
    expect(findings[1]).to.match(/^Index "logs" lacks a replica of shard 0. The disks are too full/);
    expect(findings[2]).to.include('keeps shards off n-1');
  });

  it('stays short for a thousand indices', () => {
    const { findings } = diagnose(Array.from({ length: 1000 }, (_, n) => missing(`i${n}`, false, 'filter: no')));
    expect(findings).to.have.length(22).and.include('And 980 more findings like these.');
  });
});

describe('a Replace of a node that cannot join, while shards have no live copy', () => {
  function replacing(absent: string[]) {
    const cluster = givenCluster();
    cluster.ask('Replace', { node: 'logs-data-3' });
    const members = cluster.membership().members.filter(({ name }) => !absent.includes(name));
    cluster.report({ members, health: 'red', settled: false });
    expect(cluster.reconcile().record.disruption).to.include({ action: 'Replace' });
    cluster.edit('data');
    return cluster;
  }

  it('gives way to the restart that may bring back another node', () => {
    const cluster = replacing(['logs-data-0', 'logs-data-3']);
    cluster.podOf('logs-data-3').revision = cluster.desired.pools[1].revision;
    expect(going(cluster.reconcile())).to.eql(['logs-data-0']);
  });

  it('gives way to the restart that may bring back its own', () => {
    const decided = replacing(['logs-data-3']).reconcile();
    expect(going(decided)).to.eql(['logs-data-3']);
    expect(decided.record.disruption).to.include({ action: 'Restart', job: 'restart' });
  });
});

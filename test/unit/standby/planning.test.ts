import { expect } from 'chai';
import { standbyNotes } from '../../../controller/cli/plan/standby.ts';
import { standbyWarnings, untilPromoted } from '../../../controller/resources/backup/standby.ts';
import { conflictsIn, subjectsIn } from '../../../controller/workloads/render/conflicts.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { DISRUPTION_LANE } from '../../../shared/planning/jobs/lanes.ts';
import { STANDBY_LANE } from '../../../shared/planning/jobs/standby.ts';
import { at, givenCluster, NOW, reasonIn } from '../planning/given.ts';

const HELD = { since: at(-9000), snapshot: 'day-1', takenAt: at(-60), indices: 1, documents: 5 };
const PROMOTED = { ...HELD, promotedAt: at(0) };
const PROMOTE = { lane: STANDBY_LANE, key: 'uid', call: { operation: 'promote', input: {} } };

function givenStandby(reported?) {
  const cluster = givenCluster();
  cluster.desired.standby = { repository: { name: 'source' }, pollMs: 1000 };
  cluster.reconcile();
  if (reported) {
    cluster.answer(STANDBY_LANE, { outcome: 'succeeded', output: reported });
    cluster.reconcile();
    cluster.reconcile();
    cluster.report();
  }
  return cluster;
}

const source = (settings = {}, name = 'source') => ({
  name,
  type: 'fs',
  settings: { location: '/backups', ...settings },
});

const withSpec = ({ repositories = [source({ readonly: true })], standby = {}, ...rest } = {}) => ({
  name: 'logs',
  namespace: 'team',
  spec: clusterSpec.parse({
    general: { version: '3.5.0', snapshotRepositories: repositories },
    nodePools: [{ component: 'nodes', replicas: 1, roles: ['cluster_manager', 'data'] }],
    standby: standby && { repository: 'source', ...standby },
    ...rest,
  }),
});

describe('the plan for a standby', () => {
  it('is not ready until a Job reports a snapshot, and then has the next Job wait for another', () => {
    const cluster = givenStandby();
    expect(reasonIn(cluster.reconcile(), 'Restoring').message).to.include('not known to hold a snapshot');
    const { reasons, record, summary } = givenStandby(HELD).reconcile();
    expect([reasons, summary.operation, record.standby]).to.eql([[], undefined, HELD]);
    expect(record.jobs.find(({ operation }) => operation === 'follow').input.reported).to.eql(HELD);
  });

  it('is stalled for as long as the Job refuses the cluster', () => {
    const cluster = givenStandby();
    cluster.answer(STANDBY_LANE, { outcome: 'blocked', reason: 'StandbyNotEmpty', message: 'It has data.' });
    for (let count = 0; count < 2; count++)
      expect(reasonIn(cluster.reconcile(), 'StandbyNotEmpty')).to.include({ stalled: true });
  });

  it('promotes only after the follow Job has stopped, and starts no follow Job afterwards', () => {
    const cluster = givenStandby(HELD);
    cluster.setJob(STANDBY_LANE, {});
    const { name } = cluster.jobIn(STANDBY_LANE);
    cluster.desired.jobs = [PROMOTE];
    expect(cluster.reconcile().steps).to.deep.include({ kind: 'withdrawJob', name });
    expect(cluster.jobIn(STANDBY_LANE)).to.equal(undefined);
    cluster.observed.jobs.set(name, { exists: true, ended: true, configMap: { started: true, withdrawn: true } });
    cluster.reconcile();
    expect(cluster.jobIn(STANDBY_LANE).operation).to.equal('promote');
    cluster.answer(STANDBY_LANE, { outcome: 'succeeded', output: { ...PROMOTED, warnings: [] } });
    expect(cluster.reconcile().record).to.deep.include({ standby: PROMOTED, restoredAt: PROMOTED.promotedAt });
    cluster.desired.jobs = [];
    cluster.reconcile(600);
    expect(cluster.jobIn(STANDBY_LANE)).to.equal(undefined);
  });

  it('lets a restart go between two snapshots, but follows while that waits for anything else', () => {
    const cluster = givenStandby(HELD);
    const job = cluster.jobIn(STANDBY_LANE);
    cluster.ask('Restart', { node: 'logs-data-0' });
    cluster.reconcile();
    expect(cluster.jobIn(STANDBY_LANE)).to.eql(job);
    cluster.setJob(DISRUPTION_LANE, {}, { progress: { reason: 'ShardsRecovered', message: '' } });
    cluster.answer(STANDBY_LANE, { outcome: 'succeeded', output: { ...HELD, snapshot: 'day-2' } });
    cluster.reconcile();
    expect(cluster.reconcile().jobs.get(STANDBY_LANE).waiting.reason).to.equal('NodeRestarting');
    expect(cluster.jobIn(STANDBY_LANE)).to.equal(undefined);
    cluster.setJob(DISRUPTION_LANE, {}, { progress: { reason: 'EveryShardAlive', message: '' } });
    cluster.reconcile();
    expect(cluster.jobIn(STANDBY_LANE).operation).to.equal('follow');
  });

  it('is stalled if spec.standby is removed without a promotion', () => {
    const cluster = givenStandby({ since: HELD.since });
    cluster.desired.standby = undefined;
    expect(reasonIn(cluster.reconcile(), 'NotPromoted')).to.include({ stalled: true });
  });

  it('warns of a failure and of old data, and stays ready', () => {
    const cluster = givenStandby(HELD);
    cluster.setJob(STANDBY_LANE, {}, { progress: { reason: 'NoRoom', message: 'Raise diskSize.', stalled: true } });
    const decided = cluster.reconcile();
    expect(decided.reasons).to.eql([]);
    const warningsAt = (minutes) => standbyWarnings(withSpec(), decided, NOW + minutes * 60_000);
    expect(warningsAt(58).lagging).to.equal(undefined);
    expect(warningsAt(58).failing).to.match(/^NoRoom: Raise diskSize/);
    expect(warningsAt(60).lagging).to.match(/day-1 .* more than 1h old. Raise diskSize/);
    expect(standbyWarnings(withSpec(), { ...decided, record: { standby: PROMOTED } }, Infinity)).to.eql({});
  });
});

describe('the spec of a standby', () => {
  it('must declare every repository at the followed location as read-only', () => {
    const refused = (...repositories) => {
      const cluster = withSpec({ repositories });
      return conflictsIn(cluster, subjectsIn(cluster)).map(({ path }) => path[2]);
    };
    expect(refused(source())).to.eql([0]);
    expect(refused(source({ readonly: 'true' }), source({}, 'again'))).to.eql([1]);
    expect(refused(source({ readonly: true }), source({ location: '/own' }, 'own'))).to.eql([]);
  });

  it('has its backups and its action.auto_create_index put off only while it is known to follow', () => {
    const cluster = withSpec({
      backup: { repository: 'own' },
      clusterSettings: { 'action.auto_create_index': 'a*', b: 1 },
    });
    expect(untilPromoted(cluster, { standby: HELD }).spec).to.deep.include({
      backup: undefined,
      clusterSettings: { b: 1 },
    });
    for (const standby of [undefined, PROMOTED]) expect(untilPromoted(cluster, { standby })).to.equal(cluster);
  });

  it('is explained by the plan command', () => {
    const { spec } = withSpec();
    expect(standbyNotes(undefined, spec, {}).join()).to.include('twice the disk space');
    expect(standbyNotes(spec, spec, { standby: HELD })).to.eql([]);
    expect(standbyNotes(spec, withSpec({ standby: { indices: ['a'] } }).spec, {}).join()).to.include(
      'deletes its copy',
    );
    expect(standbyNotes(withSpec({ standby: null }).spec, spec, { standby: PROMOTED }).join()).to.include('no effect');
  });
});

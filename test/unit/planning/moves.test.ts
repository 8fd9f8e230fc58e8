import { expect } from 'chai';
import { autoscale } from '../../../shared/planning/autoscaling/decide.ts';
import { preview } from '../../../shared/preview/preview.ts';
import { givenCluster, going, reasonIn, UNSTARTED, writesIn } from './given.ts';

const CORDONED = { machine: 'a', mark: 'is cordoned' };
const NO_ROOM = { reason: 'RoomElsewhere', message: 'No room.', stalled: true };
const NEVER = { schedule: '0 0 1 6 *', timeZone: 'UTC', durationMs: 60_000 };

/** One manager on a claim, and three data nodes of which logs-data-0 has a last copy, unless `lastCopies` differs. */
function given(volume = 'emptyDir', lastCopies = [{ node: 'logs-data-0', index: 'orders' }]) {
  const cluster = givenCluster('2.19.1', { managers: 1, data: 3 });
  const { observed, desired } = cluster;
  observed.seesMachines = true;
  if (volume === 'emptyDir') cluster.withoutClaims('data', volume);
  if (volume === 'local') for (const claim of observed.claims) claim.local = claim.pool === 'data';
  cluster.reconcile();
  cluster.report({ lastCopies });
  if (cluster.jobIn('disruption')) cluster.answer('disruption', { outcome: 'succeeded', output: cluster.membership() });
  cluster.reconcile();
  return Object.assign(cluster, {
    data: desired.pools[1],
    mark: (node: string, changes = {}) => (cluster.podOf(node).marked = { ...CORDONED, ...changes }),
    /** The Job of the move says that it waits for this, and the planner answers. */
    refuse(progress: object) {
      cluster.setJob('disruption', {}, { progress });
      return cluster.reconcile();
    },
    /** Ends the Jobs that have been withdrawn, so that the next can start. */
    next() {
      cluster.reconcile();
      for (const { name } of observed.record.jobs.filter(({ withdrawnAt }) => withdrawnAt))
        (observed.jobs as Map<string, object>).set(name, { exists: true, ended: true });
      return cluster.reconcile();
    },
  });
}

describe('a node on a marked machine', () => {
  it('is drained and restarted if the budget refuses its eviction, and its shards avoid other marked machines', () => {
    const cluster = given();
    cluster.mark('logs-data-0');
    cluster.mark('logs-data-1', { obstacle: 'It cannot move.' });
    const decided = cluster.reconcile();
    expect(decided.record.disruption).to.include({ action: 'Restart', job: 'drain', move: true });
    expect(cluster.jobIn('disruption').input.leaving).to.eql(['logs-data-0', 'logs-data-1']);
    expect(decided.reasons[0].message).to.match(/^Moving logs-data-0 off Kubernetes node a, which is cordoned\./);
    expect(decided.moveBlocked).to.equal(
      'logs-data-1 stays with Kubernetes node a, which is cordoned. It cannot move.',
    );
    expect(writesIn(cluster.permit())).to.eql(['deletePod logs-data-0']);
  });

  it("is moved too if another node's last copy has closed the budget, unless its pool has its own", () => {
    for (const [ownBudget, moved] of [[undefined, ['logs-managers-0']], ['open'], ['closed']] as const) {
      const cluster = given();
      cluster.desired.pools[0].ownBudget = ownBudget;
      cluster.mark('logs-managers-0');
      expect(going(cluster.reconcile()), ownBudget).to.eql(moved);
    }
  });

  it('waits for its eviction otherwise, and while a copy is the last only until others have recovered', () => {
    const cluster = given('emptyDir', []);
    cluster.mark('logs-data-0');
    expect(cluster.reconcile()).to.deep.include({ reasons: [], moveBlocked: undefined });
    cluster.report({ settled: false, lastCopies: [{ node: 'logs-data-0', index: 'orders' }] });
    expect(going(cluster.reconcile())).to.equal(undefined);
  });

  it('goes on moving although its drain has opened the budget', () => {
    const cluster = given();
    cluster.mark('logs-data-0');
    const { id } = cluster.reconcile().record.disruption;
    cluster.report({ lastCopies: [] });
    expect(cluster.reconcile().record.disruption).to.include({ id });
  });

  it('stays once the mark is taken back, even with a permit in hand', () => {
    const cluster = given();
    cluster.mark('logs-data-0');
    cluster.reconcile();
    cluster.permit();
    cluster.podOf('logs-data-0').marked = undefined;
    expect(writesIn(cluster.reconcile())).to.eql(['fence logs-data-0']);
  });

  it('waits for no maintenance window or limit on rollouts, but stays while the cluster is paused', () => {
    const cluster = given();
    cluster.edit('data');
    cluster.mark('logs-data-0');
    Object.assign(cluster.desired, { window: NEVER, paused: true });
    expect(cluster.reconcile().moveBlocked).to.include('The cluster is paused.');
    expect(cluster.observed.record.disruption).to.equal(undefined);
    cluster.desired.paused = false;
    const decided = cluster.reconcile();
    expect([going(decided), decided.record.rolloutSlot.state]).to.eql([['logs-data-0'], 'Waiting']);
  });

  it('restarts early only inside the window, and is drained if it has a last copy', () => {
    const cluster = given('claim', []);
    cluster.mark('logs-data-0');
    Object.assign(cluster.desired, { restartOnCordon: true, window: NEVER });
    expect(going(cluster.reconcile())).to.equal(undefined);
    cluster.desired.window = undefined;
    expect(cluster.reconcile().record.disruption).to.include({ job: 'restart', move: true });
    cluster.refuse({ ...NO_ROOM, reason: 'KeepLastCopy' });
    expect(cluster.next().record.disruption).to.include({ job: 'drain', keepsVolume: true });
  });

  it('is moved if it has been unready for long and its budget selects local data (P18)', () => {
    for (const [volume, moved] of [['emptyDir', ['logs-data-1']], ['claim']] as const) {
      const cluster = given(volume, []);
      cluster.mark('logs-data-1');
      cluster.podOf('logs-data-1').ready = false;
      cluster.report();
      expect(going(cluster.reconcile()), volume).to.eql(moved);
    }
  });

  it('is not taken for unready on the word of the cache', () => {
    const cluster = given('emptyDir', []);
    cluster.mark('logs-data-0');
    Object.assign(cluster.podOf('logs-data-0'), { ready: false, since: cluster.observed.now });
    cluster.observed.fresh = undefined;
    expect([0, 600].map((seconds) => cluster.reconcile(seconds).needsFresh)).to.eql([false, true]);
  });

  it('is not restarted early if it is the only manager', () => {
    const cluster = given('claim', []);
    cluster.desired.restartOnCordon = true;
    cluster.mark('logs-managers-0');
    const decided = cluster.reconcile();
    expect(going(decided)).to.equal(undefined);
    expect(decided.moveBlocked).to.include('fewer than three cluster managers');
  });

  it('is not stopped by a rollout while its pod could not start again', () => {
    for (const [volume, mark, next] of [
      ['local', {}, 'logs-data-1'],
      ['claim', { obstacle: 'No machine.' }, 'logs-data-1'],
      ['claim', {}, 'logs-data-2'],
      ['local', { obstacle: 'It tolerates that.', tolerated: true }, 'logs-data-2'],
    ] as const) {
      const cluster = given(volume, []);
      cluster.mark('logs-data-2', mark);
      cluster.edit('data');
      const decided = cluster.reconcile();
      expect(going(decided), volume).to.eql([next]);
      expect(!!reasonIn(decided, 'MoveBlocked')?.message.includes('logs-data-2')).to.equal(next !== 'logs-data-2');
    }
  });

  it('gives way to the next move once it has stalled for long', () => {
    const cluster = given();
    for (const node of ['logs-data-0', 'logs-data-1']) cluster.mark(node);
    expect(going(cluster.reconcile())).to.eql(['logs-data-1']);
    expect(going(cluster.refuse({ ...NO_ROOM, reason: 'EveryShardAlive' }))).to.eql(['logs-data-1']);
    expect(going(cluster.reconcile(301))).to.eql(['logs-data-0']);
    expect(going(cluster.next())).to.eql(['logs-data-0']);
  });

  it('is not moved by an operator that cannot list Nodes, which says what to do', () => {
    const cluster = given();
    cluster.observed.seesMachines = false;
    cluster.desired.restartOnCordon = true;
    const { budget, moveBlocked } = cluster.reconcile();
    for (const message of [budget.warning, moveBlocked])
      expect(message).to.include('cannot list Nodes').and.include('Replace operation');
  });
});

describe('a local claim (P5)', () => {
  const DELETED = { mark: 'has been deleted', deleted: true };

  function strand(cluster, changes = {}) {
    Object.assign(cluster.podOf('logs-data-0'), UNSTARTED, { scheduled: false });
    cluster.mark('logs-data-0', changes);
    cluster.report();
  }

  it('is replaced only if its pool opts in', () => {
    for (const happen of [(cluster) => cluster.mark('logs-data-0'), strand, (cluster) => strand(cluster, DELETED)]) {
      const cluster = given('local');
      happen(cluster);
      expect(cluster.reconcile().moveBlocked).to.include('Set persistence.replaceLocalVolumes in pool data');
      expect(cluster.observed.record.disruption).to.equal(undefined);
      cluster.data.replacesLocalVolumes = true;
      expect(writesIn(cluster.reconcile()), 'before the permit').to.eql([]);
      expect(cluster.observed.record.disruption).to.include({ action: 'Replace', job: 'drain' });
      expect(writesIn(cluster.permit())).to.eql(['deleteClaim logs-data-0']);
    }
  });

  it('is not restarted for an edit once its machine has been deleted, and takes the edit with its new volume', () => {
    const cluster = given('local');
    strand(cluster, DELETED);
    cluster.edit('data');
    for (let round = 0; round < 3; round++) expect(writesIn(cluster.reconcile())).to.eql([]);
    cluster.data.replacesLocalVolumes = true;
    expect(cluster.reconcile().record.disruption).to.include({ action: 'Replace', job: 'drain' });
  });

  it('gets no temporary node while OpenSearch has yet to notice that its machine is gone', () => {
    const cluster = given('local');
    cluster.data.replacesLocalVolumes = true;
    strand(cluster, DELETED);
    cluster.reconcile();
    expect(cluster.refuse(NO_ROOM).record.temporaryNodes).to.equal(undefined);
  });

  it('is not replaced again if a provisioner has put the new one on the marked machine', () => {
    const cluster = given('local');
    cluster.data.replacesLocalVolumes = true;
    strand(cluster);
    cluster.claimOf('logs-data-0').marks = { data: false, manager: false, retired: false };
    expect(going(cluster.reconcile())).to.equal(undefined);
  });
});

describe('a move without room', () => {
  function withTemporaryNode() {
    const cluster = given();
    cluster.mark('logs-data-0');
    cluster.mark('logs-data-1', { obstacle: 'It cannot move.' });
    cluster.reconcile();
    const refused = cluster.refuse(NO_ROOM);
    expect(reasonIn(refused, 'RoomElsewhere').stalled, 'while there is another resort').to.equal(undefined);
    expect(cluster.reconcile().steps).to.deep.include({
      ...{ kind: 'scaleSet', pool: 'data', replicas: 4 },
      seen: { uid: 'data', resourceVersion: '1' },
    });
    cluster.setOf('data').replicas = 4;
    cluster.next();
    expect(cluster.jobIn('disruption').input.expected).to.include('logs-data-3');
    return cluster;
  }

  it('gets a temporary node, then uses marked machines, and only then stalls', () => {
    const cluster = withTemporaryNode();
    cluster.refuse(NO_ROOM);
    cluster.next();
    expect(cluster.jobIn('disruption').input.leaving).to.eql(['logs-data-0']);
    expect(reasonIn(cluster.refuse(NO_ROOM), 'RoomElsewhere').stalled).to.equal(true);
    expect(cluster.observed.record.temporaryNodes).to.eql({ data: 'Needed' });
  });

  it('goes on without a temporary node that a quota refuses', () => {
    const cluster = withTemporaryNode();
    cluster.setOf('data').problem = { reason: 'PodNotCreated', message: 'exceeded quota', stalled: true };
    cluster.next();
    cluster.refuse(NO_ROOM);
    expect(reasonIn(cluster.next(), 'PodNotCreated').message).to.equal('exceeded quota');
    const { expected, leaving } = cluster.jobIn('disruption').input;
    expect(expected).not.to.include('logs-data-3');
    expect(leaving).to.eql(['logs-data-0']);
  });

  it('goes on without a temporary node if a policy refuses the larger StatefulSet', () => {
    const cluster = given();
    cluster.mark('logs-data-0');
    cluster.reconcile();
    cluster.refuse(NO_ROOM);
    expect(cluster.reconcile(60).record.disruption.ontoMarked).to.equal(undefined);
    expect(cluster.reconcile(600).record.disruption.ontoMarked).to.equal(true);
  });

  it('moves the temporary node too, if its own machine is marked', () => {
    const cluster = withTemporaryNode();
    cluster.observed.pods.push({ ...cluster.podOf('logs-data-2'), name: 'logs-data-3', ordinal: 3, uid: 'temporary' });
    cluster.report({ lastCopies: [{ node: 'logs-data-3', index: 'orders' }] });
    cluster.mark('logs-data-3');
    expect(cluster.next().summary.rollout.left).to.equal(2);
  });

  it('keeps its Job and its temporary node while a new leader has yet to list the Nodes', () => {
    const cluster = withTemporaryNode();
    const { name } = cluster.jobIn('disruption');
    for (const pod of cluster.observed.pods) pod.marked = undefined;
    Object.assign(cluster.observed, { seesMachines: undefined, awaitsMachines: true });
    expect(cluster.next().record.temporaryNodes).to.eql({ data: 'Needed' });
    expect(cluster.jobIn('disruption').name).to.equal(name);
  });

  it('gets none if the user supplies a certificate for each node', () => {
    const cluster = given();
    cluster.desired.lacksSpareCertificate = true;
    cluster.mark('logs-data-0');
    cluster.reconcile();
    const { record } = cluster.refuse(NO_ROOM);
    expect([record.temporaryNodes, record.disruption.ontoMarked]).to.eql([undefined, true]);
  });

  it('gives the temporary node up once no machine is marked, and the autoscaler does not keep it', () => {
    const cluster = withTemporaryNode();
    for (const pod of cluster.observed.pods) pod.marked = undefined;
    expect(cluster.next().record.disruption).to.include({ action: 'Remove' });

    const pace = { window: '1m', cooldown: '1m' };
    const policy = { minReplicas: 1, maxReplicas: 9, cpuPercent: 100, diskPercent: 80, scaleUp: pace, scaleDown: pace };
    const pool = { name: 'data', replicas: 3, cpuMillis: 1000, policy: { ...policy, recommendOnly: false } };
    const disks = { diskPercent: 10, dataPercent: 10, watermarkPercent: 85 };
    cluster.report({ load: [{ pool: 'data', nodes: 4, shards: 4, leastNodes: 1, cpuMillis: 100, ...disks }] });
    const before = [{ pool: 'data', replicas: 3, decisions: [] }];
    expect(autoscale([pool], before, cluster.observed, { stalled: true, resting: false })[0].replicas).to.equal(3);

    cluster.setOf('data').replicas = 3;
    expect(cluster.next().record.temporaryNodes).to.equal(undefined);
  });

  it('is shown whole by a preview', () => {
    const cluster = givenCluster('2.19.1', { managers: 1 });
    cluster.withoutClaims('managers', 'emptyDir');
    cluster.observed.seesMachines = true;
    cluster.podOf('logs-managers-0').marked = CORDONED;
    const { entries, obstacle } = preview(cluster.desired, cluster.observed);
    const steps = entries
      .filter(({ nodes }) => nodes)
      .map(({ action, nodes, message }) => `${action} ${nodes}: ${message}`);
    expect([obstacle, ...steps]).to.eql([
      undefined,
      'Add logs-managers-1: temporary node',
      'Restart logs-managers-0: off Kubernetes node a, which is cordoned',
      'Remove logs-managers-1: temporary node',
    ]);
  });
});

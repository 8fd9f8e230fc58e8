import { expect } from 'chai';
import { recordOf } from '../../../controller/cluster/status.ts';
import { restoresReconciler } from '../../../controller/resources/backup/restores.ts';
import { snapshotsReconciler } from '../../../controller/resources/backup/snapshots.ts';
import { operationsReconciler } from '../../../controller/resources/operations/reconciler.ts';
import { annotations } from '../../../shared/names.ts';
import { givenCluster } from '../render/given.ts';

const day = (number) => `2020-01-0${number}T00:00:00.000Z`;

const request = (name, spec, status) => ({
  metadata: {
    name,
    uid: name,
    creationTimestamp: day(1),
    generation: 1,
    annotations: { [annotations.requestUid]: name },
  },
  spec: { opensearchCluster: { name: 'logs' }, ...spec },
  status: status && { observedGeneration: 1, startTime: day(1), ...status },
});

const run = (number, status = {}, spec = {}) =>
  request(
    `day-${number}`,
    { repository: 'backups', scheduled: true, ...spec },
    {
      phase: 'Complete',
      completionTime: day(number),
      takenAt: day(number),
      snapshot: `day-${number}`,
      clusterUUID: 'uuid',
      ...status,
    },
  );
const pruning = () => run(9, { phase: 'Running', completionTime: undefined, indices: 1 });

/** Runs a sub-reconciler over resources in memory, and carries the cluster's status from one reconcile to the next. */
function givenReconciles(stored, spec = {}) {
  const cluster = givenCluster({ backup: { repository: 'backups', retention: { keep: 2 } }, ...spec });
  const record = { ...recordOf({}), applied: { join: 'done' } };
  const world = {
    annotations: {},
    status: { clusterUUID: 'uuid', version: cluster.spec.general.version, record },
    stored,
    reconcile,
  };
  const context = {
    cache: {
      has: () => true,
      get: () => ({ metadata: { annotations: world.annotations } }),
      ofCluster: ({ kind }) => world.stored[kind] ?? [],
    },
    kubernetes: {
      create: async () => {},
      async replaceStatus({ kind }, resource) {
        world.stored[kind] = world.stored[kind].map((one) => (one.metadata === resource.metadata ? resource : one));
        return resource;
      },
    },
    log: { log() {} },
  };
  async function reconcile(output, reconciler = snapshotsReconciler) {
    const resources = await reconciler.observe(context, cluster, world.status);
    const [job] = resources.desiredJobs({});
    const result = output && { outcome: 'succeeded', output };
    const jobs = new Map(job && [[job.lane, { key: job.key, operation: job.call.operation, job: 'job', result }]]);
    const { fields, warnings } = (await resources.saveResults({ jobs, reasons: [] })) ?? {};
    Object.assign(world.status, fields);
    return { input: job?.call.input, warnings };
  }
  return world;
}

describe("a cluster's snapshots", () => {
  it('remember a failed verification after its resource has gone, until the snapshot is deleted', async () => {
    const world = givenReconciles({ OpenSearchSnapshot: [run(1, { phase: 'Failed' }, { verification: {} })] });
    await world.reconcile();
    world.stored.OpenSearchSnapshot = [pruning()];
    const { input } = await world.reconcile({ pruned: 1, gone: [{ repository: 'backups', snapshot: 'day-1' }] });
    expect(input.unsound).to.eql(['day-1']);
    expect(input.watched).to.include('day-1');
    expect(world.status.backup.notGood).to.equal(undefined);
  });

  it('count as no backup if the resource goes while one that is to be verified is being taken', async () => {
    const taking = request('day-1', { repository: 'backups', verification: {} }, { phase: 'Running' });
    const world = givenReconciles({ OpenSearchSnapshot: [taking] });
    await world.reconcile();
    world.stored.OpenSearchSnapshot = [];
    await world.reconcile();
    expect(world.status.backup.notGood).to.eql(['day-1-day-1']);
  });

  it('remember that a repository which the spec lacks has taken one', async () => {
    const world = givenReconciles({ OpenSearchSnapshot: [run(1, {}, { repository: 'theirs' })] });
    await world.reconcile();
    world.stored.OpenSearchSnapshot = [];
    await world.reconcile();
    expect(world.status.backup.foreignRepositories).to.eql(['theirs']);
  });

  it('warn of a collapse without a schedule too, and tell the Jobs that choose _latest of it', async () => {
    const taking = run(2, { phase: 'Running', takenAt: undefined, completionTime: undefined }, { scheduled: false });
    const world = givenReconciles({ OpenSearchSnapshot: [taking] }, { backup: undefined });
    const collapses = [{ snapshot: 'day-1', takenAt: day(1), indices: ['orders'] }];
    const { input, warnings } = await world.reconcile({ takenAt: day(2), indices: 1, collapses });
    expect(input.compare).to.equal(true);
    expect(warnings.BackupCollapsed).to.include('day-1 (orders)');

    world.annotations[annotations.acceptCollapse] = '2019-01-01T00:00:00.000Z';
    const known = { collapses, accepted: '2019-01-01T00:00:00.000Z' };
    world.stored.OpenSearchOperation = [
      request('list', { type: 'ListSnapshots', snapshots: { repository: 'backups' } }),
    ];
    expect((await world.reconcile(undefined, operationsReconciler)).input).to.deep.include(known);
    world.stored.OpenSearchRestore = [
      request('back', { repository: 'backups', snapshot: '_latest' }, { phase: 'Running' }),
    ];
    const output = { snapshot: 'day-1', indices: 1, passedOver: ['day-2 lacks the data'] };
    expect((await world.reconcile(output, restoresReconciler)).input).to.deep.include(known);
    expect(world.stored.OpenSearchRestore[0].status.message).to.include('passed over: day-2 lacks the data.');
  });

  it('say that retention has deleted a snapshot, and what it has skipped', async () => {
    const world = givenReconciles({ OpenSearchSnapshot: [run(1), run(2), pruning()] });
    await world.reconcile({
      pruned: 1,
      skipped: ['Snapshot day-2 stays.'],
      gone: [{ repository: 'backups', snapshot: 'day-1' }],
    });
    const [first, second, last] = world.stored.OpenSearchSnapshot.map(({ status }) => status);
    expect(first).to.include({
      phase: 'Complete',
      message: 'Snapshot day-1 has been deleted from repository backups.',
    });
    expect([typeof first.deletedAt, second.deletedAt]).to.eql(['string', undefined]);
    expect(last.message).to.include('Snapshot day-2 stays.');
  });

  it('warn of a collapse, and spare the full backup, until the command in the warning is run', async () => {
    const world = givenReconciles({ OpenSearchSnapshot: [pruning()] });
    await world.reconcile({ pruned: 0, collapses: [{ snapshot: 'day-1', takenAt: day(1), indices: ['orders'] }] });
    world.stored.OpenSearchSnapshot = [pruning()];
    const { input, warnings } = await world.reconcile({ pruned: 0, collapses: [] });
    expect(input.spare).to.eql(['day-1']);
    const [, key, time] = /kubectl annotate .* (\S+)=(\S+)$/.exec(warnings.BackupCollapsed);

    for (const wrong of ['true', '1', '2999-01-01T00:00:00Z']) {
      world.annotations[key] = wrong;
      expect((await world.reconcile()).warnings.BackupCollapsed, wrong).to.include('day-1 (orders)');
    }
    world.annotations[key] = time;
    world.stored.OpenSearchSnapshot = [pruning()];
    const accepted = await world.reconcile();
    expect(accepted.warnings.BackupCollapsed).to.equal(undefined);
    expect(accepted.input).to.deep.include({ spare: [], accepted: day(1) });
  });

  it('let no snapshot from before an upgrade expire by age while an upgrade is under way', async () => {
    const upgradeRetention = { keep: 2, maxAge: '1h' };
    const world = givenReconciles(
      { OpenSearchSnapshot: [pruning()] },
      { backup: { repository: 'backups', upgradeRetention } },
    );
    expect((await world.reconcile()).input.upgradeRetention).to.eql(upgradeRetention);
    world.status.version = '2.0.0';
    expect((await world.reconcile()).input.upgradeRetention).to.eql({ keep: 2 });
  });
});

describe('deleting a snapshot on request', () => {
  const deleting = () => [
    request('delete', { type: 'DeleteSnapshot', snapshots: { repository: 'backups', name: 'day-2' } }),
  ];
  const restoring = (snapshot, phase = 'Pending') => [request('back', { repository: 'backups', snapshot }, { phase })];

  for (const [user, stored, spec] of [
    ['OpenSearchRestore back', { OpenSearchRestore: restoring('day-2') }],
    ['OpenSearchRestore back', { OpenSearchRestore: restoring('_latest') }],
    ['OpenSearchSnapshot day-2', { OpenSearchSnapshot: [run(2, { phase: 'Running' })] }],
    ['spec.restoreFrom', {}, { restoreFrom: { repository: 'backups', snapshot: 'day-2' } }],
  ]) {
    it(`is refused while ${user} may need it`, async () => {
      const world = givenReconciles({ ...stored, OpenSearchOperation: deleting() }, spec);
      expect((await world.reconcile(undefined, operationsReconciler)).input).to.equal(undefined);
      expect(world.stored.OpenSearchOperation[0].status).to.include({
        phase: 'Failed',
        message: `Snapshot day-2 may be needed by ${user}, so it is not deleted.`,
      });
    });
  }

  it('takes it out of the status of its resource and of the cluster', async () => {
    const others = { OpenSearchSnapshot: [run(1), run(2)], OpenSearchRestore: restoring('day-2', 'Complete') };
    const world = givenReconciles({ ...others, OpenSearchOperation: deleting() });
    await world.reconcile();
    expect(world.status.backup.lastGoodSnapshot).to.equal('day-2');
    await world.reconcile({ found: true }, operationsReconciler);
    await world.reconcile();
    expect(world.status.backup.lastGoodSnapshot).to.equal('day-1');
    expect(world.stored.OpenSearchSnapshot[1].status.message).to.include('has been deleted');
  });

  it('fails for a name that the repository lacks', async () => {
    const world = givenReconciles({ OpenSearchOperation: deleting() });
    await world.reconcile({ found: false }, operationsReconciler);
    expect(world.stored.OpenSearchOperation[0].status.message).to.equal('Repository "backups" has no snapshot day-2.');
  });
});

describe('a restore with searchable', () => {
  const mount = () => request('a-mount', { repository: 'backups', snapshot: 'day-1', searchable: true });
  const warm = { pool: { roles: ['warm'] } };
  const serving = [{ name: 'data', nodes: 2, ready: 1, updated: 1 }];

  async function firstJob(spec, status) {
    const other = request('other', { repository: 'backups', snapshot: 'day-2' });
    const world = givenReconciles({ OpenSearchRestore: [mount(), other] }, spec);
    Object.assign(world.status, status);
    const { input } = await world.reconcile(undefined, restoresReconciler);
    return { input, status: world.stored.OpenSearchRestore[0].status };
  }

  it('gets a replica where there are two warm nodes', async () => {
    expect((await firstJob(warm, { pools: serving })).input).to.deep.include({
      owner: 'a-mount',
      mount: { replicas: 1 },
    });
  });

  for (const [reason, spec, status] of [
    ['NoWarmPool', {}, { pools: serving }],
    ['AwaitingWarmNode', warm, {}],
    ['AwaitingUpgrade', warm, { pools: serving, version: '2.19.1' }],
  ]) {
    it(`stays pending with ${reason}, and lets another restore pass`, async () => {
      const found = await firstJob(spec, status);
      expect(found.input).to.include({ owner: 'other' }).and.not.have.property('mount');
      expect(found.status.phase).to.equal('Pending');
      expect(found.status.conditions[0].reason).to.equal(reason);
    });
  }
});

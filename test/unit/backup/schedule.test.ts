import { expect } from 'chai';
import { failureOf, isBackupRun, latestBackups } from '../../../controller/resources/backup/history.ts';
import { backupService, dueRun, overdueOf, staleOf } from '../../../controller/resources/backup/schedule.ts';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { clusterLabels, OPERATOR } from '../../../shared/names.ts';
import { givenCluster } from '../render/given.ts';

const backup = { repository: 'backups', schedule: '0 2 * * *' };

describe('the backup schedule', () => {
  const owed = (since, now, timeZone = 'UTC') =>
    dueRun({ ...backup, timeZone }, new Date(since), new Date(now))?.toISOString();

  it('owes a run from its time on, in its time zone', () => {
    expect(owed('2030-01-01T02:00:00Z', '2030-01-02T01:59:59Z')).to.equal(undefined);
    expect(owed('2030-01-01T02:00:00Z', '2030-01-02T02:00:00Z')).to.equal('2030-01-02T02:00:00.000Z');
    expect(owed('2030-01-01T12:00:00Z', '2030-01-01T17:00:03Z', 'Asia/Tokyo')).to.equal('2030-01-01T17:00:00.000Z');
  });

  it('owes only the latest of the runs that were missed', () => {
    expect(owed('2030-01-01T02:00:00Z', '2030-03-05T09:00:00Z')).to.equal('2030-03-05T02:00:00.000Z');
    expect(owed('2030-01-01T02:00:00Z', '2030-03-05T02:00:00.300Z')).to.equal('2030-03-05T02:00:00.000Z');
  });

  async function run({ spec = {}, applied = { join: 'done' }, history = [], times = 1 }) {
    const status = { backup: { scheduledUntil: '2020-01-01T00:00:00Z' }, record: { applied } };
    const cluster = { metadata: { name: 'logs', namespace: 'search' }, spec: { backup, ...spec }, status };
    const [created, deleted] = [[], []];
    const context = {
      cache: {
        has: () => true,
        list: (kind) => kind === clusters && [cluster],
        ofCluster: () => [...history, ...created],
      },
      kubernetes: {
        create: (_kind, object) => created.push({ ...object, status: { phase: 'Complete' } }),
        delete: (_kind, { name }) => deleted.push(name),
      },
      log: { info() {}, warn: expect.fail },
    };
    for (let left = times; left > 0; left--) await backupService.run(context, new AbortController().signal);
    return { created, deleted };
  }
  const earlier = (name, phase, scheduled = true, labels = clusterLabels('logs')) => ({
    metadata: { name, creationTimestamp: name, labels },
    spec: { scheduled },
    status: { phase },
  });

  it('asks for one snapshot, even before the mark has moved', async () => {
    const { created } = await run({ times: 3 });
    expect(created).to.have.length(1);
    expect(created[0].metadata.name).to.match(/^logs-\d{8}-0200$/);
    expect(created[0].spec).to.include({ repository: 'backups', scheduled: true });
  });

  for (const [when, given] of Object.entries({
    'the last run is unfinished': { history: [earlier('a', 'Running')] },
    'the cluster hibernates': { spec: { hibernate: true } },
    'the cluster is still to be restored': { spec: { restoreFrom: {} } },
    'the cluster has not formed': { applied: {} },
  })) {
    it(`asks for none while ${when}`, async () => expect((await run(given)).created).to.eql([]));
  }

  it("keeps ten of its own resources, and all of the user's", async () => {
    const history = [
      earlier('a', 'Complete', false),
      earlier('a2', 'Complete', true, {}),
      ...[...'bcdefghijklm'].map((name) => earlier(name, 'Failed')),
    ];
    expect((await run({ history })).deleted).to.eql(['b', 'c']);
  });
});

describe("a cluster's marks", () => {
  const cluster = givenCluster({ backup });
  const day = (number) => `2030-01-0${number}T00:00:00.000Z`;
  const at = (number) => ({ now: new Date(day(number)), uuid: 'uuid' });
  const taken = (number, spec = {}, status = {}) => ({
    metadata: { name: `day-${number}`, creationTimestamp: day(number) },
    spec,
    status: { phase: 'Complete', takenAt: day(number), snapshot: `day-${number}`, clusterUUID: 'uuid', ...status },
  });
  const history = [
    taken(2, { scheduled: true, verification: {} }, { verified: {} }),
    taken(3),
    taken(4, { indices: ['one'] }),
    taken(5, { scheduled: true, verification: {} }, { phase: 'Failed', message: 'A checksum failed.' }),
  ];

  it('begin when the schedule is first seen, so that nothing earlier is owed', () => {
    expect(latestBackups(cluster, {}, [], at(1))).to.eql({ scheduledUntil: day(1) });
  });

  it('count only whole snapshots that passed, and outlast their resources', () => {
    const marks = latestBackups(cluster, { scheduledUntil: day(1) }, history, at(9));
    expect(marks).to.include({ scheduledUntil: day(5), lastGoodSnapshot: 'day-3', lastVerifiedAt: day(2) });
    expect(latestBackups(cluster, marks, history.slice(0, 1), at(9))).to.eql(marks);
  });

  it("count none of a predecessor's snapshots, nor any before the cluster has formed", () => {
    const unknown = [taken(3, {}, { clusterUUID: undefined })];
    for (const uuid of ['successor', undefined])
      expect(latestBackups(cluster, {}, [...history, ...unknown], { ...at(9), uuid })).not.to.have.property(
        'lastGoodAt',
      );
  });

  it('go back when their snapshot is deleted', () => {
    const marks = latestBackups(cluster, {}, history, at(9));
    const after = (...gone) => latestBackups(cluster, marks, history, { ...at(9), gone });
    expect(after('day-3')).to.include({ lastGoodSnapshot: 'day-2', lastVerifiedSnapshot: 'day-2' });
    expect(after('day-3', 'day-2')).to.include({ lastGoodAt: undefined, lastVerifiedAt: undefined });
  });

  it('come with a warning for as long as the last run is a failure', () => {
    expect(failureOf(cluster, history)).to.equal('OpenSearchSnapshot day-5 failed: A checksum failed.');
    expect(failureOf(cluster, [...history, taken(6, { scheduled: true })])).to.equal(undefined);
  });
});

describe('a schedule with verification', () => {
  const verification = { indices: ['orders'] };
  const cluster = { spec: { backup: { schedule: '0 2 * * *', timeZone: 'UTC', verification } } };

  it('lets no unverified snapshot age out its backups', () => {
    expect(isBackupRun(cluster, { scheduled: true })).to.equal(false);
    expect(isBackupRun(cluster, { scheduled: true, verification })).to.equal(true);
  });

  it('warns of a run that nothing has asked for', () => {
    const at = (time) => overdueOf(cluster, '2026-03-01T03:00:00Z', [], new Date(time));
    expect(at('2026-03-02T02:04:00Z')).to.equal(undefined);
    expect(at('2026-03-02T02:06:00Z')).to.include('The snapshot of 2026-03-02T02:00:00.000Z has not been asked for');
  });

  it('warns of a run that a pause holds up, but not in hibernation', () => {
    const under = (more) =>
      overdueOf({ spec: { ...cluster.spec, ...more } }, '2026-03-01T03:00:00Z', [], new Date('2026-03-09'));
    expect(under({ paused: true })).to.include('because the cluster is paused');
    expect(under({ hibernate: true })).to.equal(undefined);
  });

  it('no longer warns of a failed run once the schedule is removed', () => {
    const failed = {
      metadata: { name: 'run' },
      spec: { scheduled: true, requester: OPERATOR },
      status: { phase: 'Failed' },
    };
    expect(failureOf(cluster, [failed])).to.include('run failed');
    expect(failureOf({ spec: { backup: {} } }, [failed])).to.equal(undefined);
  });

  it('warns of an old backup once no resource says what became of the next run', () => {
    const status = { lastGoodAt: '2026-03-01T01:59:58Z', scheduledUntil: '2026-03-02T02:00:01Z' };
    const run = { metadata: { creationTimestamp: status.scheduledUntil }, spec: { scheduled: true } };
    expect(staleOf(cluster, status, [])).to.include('The last good backup is from 2026-03-01T01:59:58Z');
    expect(staleOf(cluster, status, [run])).to.equal(undefined);
    expect(staleOf(cluster, { ...status, scheduledUntil: '2026-03-01T02:00:01Z' }, [])).to.equal(undefined);
  });

  it('warns of a run that stays unfinished past the next one', () => {
    const running = [{ metadata: { name: 'stuck' }, spec: { scheduled: true }, status: { phase: 'Running' } }];
    const at = (time) => overdueOf(cluster, '2026-03-01T02:00:00Z', running, new Date(time));
    expect(at('2026-03-02T01:00:00Z')).to.equal(undefined);
    expect(at('2026-03-02T02:06:00Z')).to.include('waits for OpenSearchSnapshot stuck, which has not ended');
  });
});

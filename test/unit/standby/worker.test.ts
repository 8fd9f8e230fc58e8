import { PassThrough } from 'node:stream';
import { expect } from 'chai';
import { createLog } from '../../../shared/logging.ts';
import { createGateway } from '../../../worker/gateway/transport.ts';
import { selectionOf, snapshotChooser } from '../../../worker/standby/choose.ts';
import { isServed } from '../../../worker/standby/copies.ts';
import { sampler } from '../../../worker/survey/sample.ts';
import { refusal } from '../../harness/fake-opensearch.ts';
import { backup, givenRepository, timeOf } from '../backup/repository-given.ts';
import { cleanUp, givenJob, givenOpenSearch } from '../worker/given.ts';

const REQUEST = { repository: { name: 'backups' }, pollMs: 50 };
const TEMPLATE = '/_component_template/opensearch-job-operator-standby';

function contextFor({ url }) {
  const { signal } = new AbortController();
  const connection = { urls: [url] };
  const log = createLog({ stream: new PassThrough().resume() });
  return {
    cluster: { name: 'logs' },
    connection,
    gateway: createGateway(connection, signal),
    log,
    signal,
    progress() {},
  };
}

const heldOf = ({ snapshot, start_time_in_millis, metadata, indices }) => ({
  ...{ repository: 'backups', snapshot, start_time_in_millis, metadata, selection: selectionOf(REQUEST) },
  ...{ mark: 'staged-1', aliases: [] },
  copies: indices.map((source) => ({ source, fingerprint: 'a', documents: 100, writeBlock: false })),
});

describe("a standby's next snapshot", () => {
  afterEach(cleanUp);
  const full = backup(2, { orders: 100, users: 100 });

  async function choose(snapshots, request = {}) {
    const { fake } = await givenRepository(snapshots);
    return snapshotChooser(contextFor(fake), { ...REQUEST, ...request })(heldOf(full), false).then(
      ({ next, wait }) => next?.snapshot ?? wait.message,
      ({ reason, message }) => `${reason}: ${message}`,
    );
  }

  it('is the newest good one, or the held one again for other indices', async () => {
    const later = [backup(3, full.contents), backup(4, full.contents, { state: 'PARTIAL' })];
    expect(await choose([full, ...later])).to.equal('day-3');
    expect(await choose([full])).to.equal('Waiting for a new snapshot in repository backups.');
    expect(await choose([full], { indices: ['users'] })).to.equal('day-2');
  });

  it('is not one of chosen indices, which would delete the rest of a series', async () => {
    const part = backup(3, { orders: 100 }, { request: { scheduled: false, indices: ['orders'] } });
    expect(await choose([full, part], { indices: ['orders'] })).to.equal('day-2');
  });

  it('is never older than the held one', async () => {
    expect(await choose([backup(1, full.contents)])).to.match(/^SnapshotMissing: .* older than day-2/);
    expect(await choose([])).to.match(/^SnapshotMissing/);
  });

  it('does not lack data unless that is accepted, even if the repository has lost the held one', async () => {
    const emptied = backup(3, { orders: 1 }, { uuid: 'uuid-2' });
    expect(await choose([full, emptied])).to.match(/Passed over: day-3 lacks the data of "orders", "users"/);
    expect(await choose([emptied])).to.match(
      /^BackupCollapsed: .* "orders", "users".*accept-collapse=1970-01-03T00:00:00.000Z/,
    );
    expect(await choose([emptied], { accepted: timeOf(2) })).to.equal('day-3');
  });

  it('costs one listing of the repository while nothing changes', async () => {
    const { fake } = await givenRepository([full]);
    const next = snapshotChooser(contextFor(fake), REQUEST);
    await next(heldOf(full), false);
    fake.calls.length = 0;
    await next(heldOf(full), false);
    expect(fake.calls.map(({ path }) => path).filter((path) => path.startsWith('/_snapshot/'))).to.eql([
      '/_snapshot/backups/_all',
    ]);
  });
});

describe('the Jobs of a standby', () => {
  afterEach(cleanUp);
  const held = heldOf(backup(2, { orders: 100 }));

  /** A cluster with the index `orders`, which is served with a write block, and with this state. */
  async function givenState(stored) {
    const fake = await givenOpenSearch();
    const index = {
      ...{ uuid: 'index-1', number_of_shards: '1', number_of_replicas: '0', blocks: { write: 'true' } },
      routing: { allocation: { exclude: { restored_by: 'standby-a' } } },
    };
    let state = stored && { clusterUUID: 'uuid-1', since: timeOf(1), held, ...stored };
    fake.intercept = ({ method, path, body }) => {
      if (path === '/orders/_settings') index.blocks = {};
      if (path === TEMPLATE && method === 'PUT') state = body._meta;
      if (method === 'PUT') return [200, { acknowledged: true }];
      if (path === '/_cluster/settings') return [200, {}];
      if (path.startsWith('/_cluster/state/blocks,metadata'))
        return [
          200,
          { cluster_uuid: 'uuid-1', metadata: { indices: { orders: { state: 'open', settings: { index } } } } },
        ];
      if (path !== TEMPLATE) return undefined;
      const template = { name: TEMPLATE.split('/')[2], component_template: { _meta: state } };
      return state ? [200, { component_templates: [template] }] : refusal(404, 'resource_not_found_exception', '');
    };
    async function run(operation, input = {}) {
      const job = givenJob(fake, operation, input);
      await job.exit;
      return job.get('result');
    }
    return { fake, run, changes: () => fake.changes().map(({ path }) => path) };
  }

  it('change nothing in a cluster that has data of its own, or the state of another cluster', async () => {
    for (const stored of [undefined, { clusterUUID: 'uuid-2' }]) {
      const { run, changes } = await givenState(stored);
      expect(await run('follow', REQUEST)).to.include({ reason: 'StandbyNotEmpty' });
      expect(await run('promote')).to.include({ reason: 'NothingToPromote' });
      expect(changes()).to.eql([]);
    }
  });

  it('promote a standby without a snapshot only on request', async () => {
    const { run } = await givenState({ held: undefined });
    expect(await run('promote')).to.include({ reason: 'NothingToPromote' });
    const { output } = await (
      await givenState({ held: undefined, promotion: { phase: 'opening', warnings: [] } })
    ).run('promote');
    expect(output).to.have.property('promotedAt');
  });

  it('only report a promotion that is done', async () => {
    const { fake, run, changes } = await givenState({ promotion: { phase: 'done', at: timeOf(3), warnings: [] } });
    for (const { output } of [await run('follow', REQUEST), await run('promote')])
      expect(output).to.include({ snapshot: 'day-2', promotedAt: timeOf(3) });
    expect(changes()).to.eql([]);
    expect(fake.calls.filter(({ path }) => path.startsWith('/_snapshot'))).to.eql([]);
  });

  it('finish a promotion that was interrupted, instead of following', async () => {
    const { run, changes } = await givenState({ promotion: { phase: 'opening', warnings: [] } });
    expect((await run('follow', REQUEST)).output).to.have.property('promotedAt');
    expect(changes()).to.eql(['/orders/_settings', TEMPLATE]);
  });

  it("do not take an index for the standby's once somebody has made it writable", () => {
    const served = (blocks) => isServed({ restoredBy: 'standby-a', settings: { blocks } });
    expect([{ write: 'true' }, { write: 'false' }, {}].map(served)).to.eql([true, false, false]);
  });

  it('report red health for a served index, and not for a staged copy', async () => {
    const fake = await givenOpenSearch();
    const healthOf = async (options) => (await sampler(contextFor(fake), options)()).observation.health;
    fake.state.indices['.operator-standby-orders'] = [[null]];
    expect([await healthOf({ standby: true }), await healthOf({})]).to.eql(['yellow', 'red']);
    fake.state.indices.orders = [[null]];
    expect(await healthOf({ standby: true })).to.equal('red');
  });
});

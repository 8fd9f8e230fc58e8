import { expect } from 'chai';
import { range } from 'es-toolkit';
import { EMPTY_RECORD } from '../../../shared/api/cluster/record.ts';
import { advance, startPods } from '../../../shared/preview/advance.ts';
import { admit, blankClusterState, elect, observationOf } from '../../../shared/preview/membership.ts';
import { preview } from '../../../shared/preview/preview.ts';
import { outline } from '../../harness/plugin.ts';

const GIB = 2 ** 30;

function pool(name, replicas, roles, { id = `${name}-old`, version = '2.19.1', volume = 'claim' } = {}) {
  const [manager, data] = ['manager', 'data'].map((role) => roles.includes(role));
  const claim = volume === 'claim' ? { bytes: GIB, accessModes: ['ReadWriteOnce'] } : undefined;
  return { name, replicas, manager, revision: { id, version, manager, data, volume }, claim };
}

/** A running cluster. Each index is a list of shards, and each shard the nodes of its copies; every shard has 1 GiB. */
function running(pools, indices = {}, { elected = '', leastReplicas = {}, zones = {} } = {}) {
  const good = Object.fromEntries(pools.map(({ name, revision }) => [name, revision.id]));
  const revisions = new Map(pools.map(({ name, revision }) => [name, [revision]]));
  const observer = {
    name: 'o',
    lane: 'observe',
    operation: 'observe',
    key: 'observe',
    worker: 'w',
    createdAt: new Date(1e12).toISOString(),
  };
  const record = { ...EMPTY_RECORD, uuid: 'u', good, jobs: [observer] };
  const empty = { now: 1e12, record, sets: [], pods: [], claims: [], revisions, jobs: new Map() };
  const steps = pools.map(({ name, revision, ...rest }) => ({
    ...rest,
    kind: 'applySet',
    pool: name,
    revision: revision.id,
  }));
  const observed = startPods(steps.reduce(advance, empty), 'c', new Map(Object.entries(zones)));
  const shards = Object.entries(indices).flatMap(([index, copies]) =>
    copies.flatMap((nodes, shard) =>
      nodes.map((node, n) => ({ index, shard, primary: n === 0, state: 'STARTED', node })),
    ),
  );
  const replicas = Object.entries(indices).map(([index, [copies]]) => [index, copies.length - 1]);
  const snapshot = {
    ...elect(admit(blankClusterState('u', elected), observed.pods)),
    shards,
    leastReplicas: { ...Object.fromEntries(replicas), ...leastReplicas },
  };
  const layout = {
    snapshot,
    bytes: Object.fromEntries(shards.map(({ index, shard }) => [`${index}/${shard}`, GIB])),
    indices: [],
  };
  observed.jobs.set('o', { exists: true, ready: true, configMap: { observation: observationOf(snapshot) } });
  function plan(wanted, more = {}) {
    const usual = {
      name: 'c',
      uid: 'uid',
      generation: 2,
      batchSize: 1,
      rejoinMs: 600_000,
      nodeSettings: [],
      clusterSettings: {},
      jobs: [],
      worker: 'w',
    };
    const { entries, obstacle, newClaims } = preview(
      { ...usual, version: wanted[0].revision.version, pools: wanted, ...more },
      observed,
      layout,
    );
    // These clusters have no record of an earlier join.
    const steps = entries.filter(({ job }) => job !== 'join');
    return { steps, obstacle, newClaims, outline: outline({ steps }) };
  }
  return Object.assign(plan, { observed, layout });
}

describe('a preview', () => {
  const managers = pool('m', 3, ['manager']);
  const orders = [
    ['c-d-0', 'c-d-2'],
    ['c-d-1', 'c-d-3'],
    ['c-d-2', 'c-d-3'],
  ];

  it('restarts the elected manager last, with no outage among three', () => {
    const { outline, steps } = running(
      [managers],
      {},
      { elected: 'c-m-2' },
    )([pool('m', 3, ['manager'], { id: 'new' })]);
    expect(outline).to.eql(['Restart c-m-1', 'Restart c-m-0', 'Restart c-m-2', 'Run settle']);
    expect(steps.filter(({ outage }) => outage)).to.eql([]);
  });

  it('announces the outage of the one manager of two that votes', () => {
    const { steps } = running([pool('m', 2, ['manager'])])([pool('m', 2, ['manager'], { id: 'new' })]);
    expect(steps.map(({ outage }) => Boolean(outage))).to.eql([false, true, false]);
  });

  it("says of each restart that searches are steered away, or that the user's weights prevent it", () => {
    const plan = running([managers, pool('d', 4, ['data'])], { orders });
    const restarts = (steerSearches) =>
      plan([managers, pool('d', 4, ['data'], { id: 'new' })], { steerSearches }).steps.filter(
        ({ action }) => action === 'Restart',
      );
    expect(restarts(true).map(({ steers }) => steers)).to.eql([true, true, true, true]);
    expect(restarts(false).filter(({ steers, unsteered }) => steers ?? unsteered)).to.eql([]);
    plan.layout.snapshot.weights = { version: 0, attribute: 'zone', values: { a: 1 } };
    const [first] = restarts(true);
    expect(first.steers).to.equal(undefined);
    expect(first.unsteered).to.contain('routing weights of its own');
  });

  it('counts what leaves each node, and moves nothing twice', () => {
    const { outline, steps, obstacle } = running([managers, pool('d', 4, ['data'])], { orders })([
      managers,
      pool('d', 2, ['data']),
    ]);
    expect(outline).to.eql(['Remove c-d-3', 'Remove c-d-2', 'Run settle']);
    expect(steps.slice(0, 2).map(({ moves }) => moves)).to.eql(range(2).map(() => ({ shards: 2, bytes: 2 * GIB })));
    expect(obstacle).to.equal(undefined);
  });

  it('refuses a drain that leaves too few nodes for the replicas, unless they shrink by themselves', () => {
    const before = [managers, pool('d', 4, ['data'])];
    const after = [managers, pool('d', 1, ['data'])];
    expect(running(before, { orders })(after)).to.deep.nested.include({
      outline: [],
      'obstacle.reason': 'RoomElsewhere',
    });
    expect(running(before, { orders }, { leastReplicas: { orders: 0 } })(after).obstacle).to.equal(undefined);
  });

  it('stops at the node that has the only copy of a shard, unless nodes drain first', () => {
    const plan = running([managers, pool('d', 2, ['data'])], { lonely: [['c-d-0']] });
    const after = [managers, pool('d', 2, ['data'], { id: 'new' })];
    expect(plan(after)).to.deep.nested.include({ outline: ['Restart c-d-1'], 'obstacle.reason': 'KeepLastCopy' });
    expect(plan(after, { drainBeforeRestart: true }).steps[1]).to.deep.include({
      job: 'drain',
      moves: { shards: 1, bytes: GIB },
    });
  });

  it('restarts together, after the canary, only nodes of one zone that share no shard', () => {
    const zones = Object.fromEntries(range(4).map((n) => [`c-d-${n}`, 'a']));
    const plan = running([managers, pool('d', 4, ['data'])], { orders }, { zones });
    const { outline } = plan([managers, pool('d', 4, ['data'], { id: 'new' })], { batchSize: 3 });
    expect(outline).to.eql(['Restart c-d-3', 'Restart c-d-2,c-d-1', 'Restart c-d-0', 'Run settle']);
  });

  it('moves the votes when the managers are renamed', () => {
    const { outline, steps, obstacle } = running([managers])([pool('n', 3, ['manager'])]);
    expect(outline).to.eql([
      'Add c-n-0,c-n-1,c-n-2',
      'Remove c-m-2',
      'Remove c-m-1',
      'Remove c-m-0',
      'DeletePool m',
      'Run settle',
    ]);
    expect(steps.slice(1, 4).map(({ retires, outage }) => [retires, outage])).to.eql(
      range(3).map(() => [true, undefined]),
    );
    expect(obstacle).to.equal(undefined);
  });

  it('refuses an upgrade for an index that is too old', () => {
    const plan = running([managers]);
    plan.layout.indices.push({ name: 'ancient', settings: { 'index.version.created': 7100299 } });
    expect(plan([pool('m', 3, ['manager'], { id: 'new', version: '3.5.0' })]).obstacle.message).to.contain(
      'reindex or delete "ancient"',
    );
  });

  it('repairs a crash-looping node first, and else says what is waited for', () => {
    const plan = running([managers, pool('d', 2, ['data'])]);
    Object.assign(
      plan.observed.pods.find(({ name }) => name === 'c-d-0'),
      { ready: false, running: false, crashLooping: true },
    );
    plan.layout.snapshot.members = plan.layout.snapshot.members.filter(({ name }) => name !== 'c-d-0');
    expect(plan([managers, pool('d', 2, ['data'], { id: 'new' })]).outline).to.eql([
      'Restart c-d-0',
      'Restart c-d-1',
      'Run settle',
    ]);
    expect(plan([pool('m', 3, ['manager'], { id: 'new' }), pool('d', 2, ['data'])]).obstacle.reason).to.equal(
      'EveryNodePresent',
    );
  });

  it('shows nothing for a spec that the operator has only rendered differently', () => {
    const plan = running([managers]);
    const rendered = { ...managers, revision: { ...managers.revision, id: 'ours', specDigest: 'm-old' } };
    Object.assign(plan.observed.pods[0], { ready: false, everReady: false, running: false, startedAt: undefined });
    expect(plan([rendered])).to.deep.include({ steps: [], obstacle: undefined });
  });

  it('names the pools that need new claims, and moves nothing if Kubernetes would refuse them (F35)', () => {
    const data = pool('d', 2, ['data']);
    const plan = running([managers, data]);
    const edited = [managers, { ...data, claim: { ...data.claim, storageClass: 'gp33' } }];
    expect(plan(edited).newClaims).to.eql(['d']);
    expect(plan(edited).outline).to.include.members(['Replace c-d-1', 'Replace c-d-0']);
    const obstacle = { reason: 'ClaimRefused', message: 'no such class', stalled: true };
    plan.observed.refusedClaims = new Map([['d', obstacle]]);
    expect(plan(edited)).to.deep.include({ steps: [], obstacle });
  });

  it('plans a restart of 30 nodes with 2,000 shard copies', () => {
    const big = range(1000).map((n) => [`c-d-${n % 30}`, `c-d-${(n + 7) % 30}`]);
    const { steps } = running([managers, pool('d', 30, ['data'])], { big })([
      managers,
      pool('d', 30, ['data'], { id: 'new' }),
    ]);
    expect(steps).to.have.length(31);
  });
});

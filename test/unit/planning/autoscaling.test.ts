import { expect } from 'chai';
import { autoscale } from '../../../shared/planning/autoscaling/decide.ts';
import { wantedSize } from '../../../shared/planning/autoscaling/size.ts';
import { givenCluster } from './given.ts';

const GIB = 2 ** 30;

/** Four data nodes under a load that calls for nothing. */
function givenPool(policy = {}) {
  const cluster = givenCluster();
  const { observed } = cluster;
  for (const claim of observed.claims) Object.assign(claim, { bytes: 10 * GIB, capacity: 10 * GIB });
  const load = { pool: 'data', nodes: 4, shards: 36, leastNodes: 2, cpuMillis: 100 };
  const disks = { diskPercent: 30, dataPercent: 30, watermarkPercent: 85 };
  const { observation } = observed.jobs.get(cluster.jobIn('observe').name).configMap;
  observation.load = [Object.assign(load, disks)];
  const pool = {
    ...{ name: 'data', replicas: 2, diskBytes: 10 * GIB, cpuMillis: 1000 },
    policy: {
      ...{ minReplicas: 2, maxReplicas: 8, shardsPerNode: 10, cpuPercent: 70, diskPercent: 75 },
      scaleUp: { window: '5m', cooldown: '10m' },
      scaleDown: { window: '30m', cooldown: '1h' },
      ...policy,
    },
  };
  let scaling = [];
  /** Only what is stored passes from one run to the next, as after a restart. */
  function run(afterMinutes = 0, state = {}) {
    observed.now += afterMinutes * 60_000;
    scaling = JSON.parse(
      JSON.stringify(autoscale([pool], scaling, observed, { stalled: false, resting: false, ...state })),
    );
    return scaling[0];
  }
  const sustained = (minutes) => run() && run(minutes);
  return { observed, observation, load, pool, run, sustained };
}

describe('the autoscaler', () => {
  it('starts from the size that the pool has, and has nothing new to write while nothing is called for', () => {
    const { run } = givenPool();
    const first = run();
    expect(first).to.eql({ pool: 'data', replicas: 4, diskBytes: 10 * GIB, decisions: [] });
    expect(run(600)).to.eql(first);
  });

  it('starts a re-created resource from its claims, within the bounds', () => {
    const { observed, pool } = givenPool({ maxDiskSize: '100Gi' });
    const claims = observed.claims.map((claim) => ({ ...claim, bytes: 25 * GIB }));
    expect(wantedSize(pool, undefined, { sets: [], pods: [], claims })).to.eql({ replicas: 4, diskBytes: 25 * GIB });
    expect(wantedSize(pool, undefined, { sets: [], pods: [], claims: [] })).to.eql({
      replicas: 2,
      diskBytes: 10 * GIB,
    });
    expect(wantedSize(pool, { replicas: 20 }, observed).replicas).to.equal(8);
  });

  for (const [figure, value, replicas] of [
    ['shards', 55, 6],
    ['cpuMillis', 1200, 7],
    ['diskPercent', 80, 5],
    ['shards', 500, 8],
  ]) {
    it(`scales to ${replicas} nodes when ${figure} stays at ${value}`, () => {
      const { load, run } = givenPool();
      load[figure] = value;
      run();
      expect(run(4).replicas).to.equal(4);
      expect(run(1).replicas).to.equal(replicas);
    });
  }

  it('begins its window again after a break or a blind spell, and keeps its cool-down', () => {
    const { load, observation, run } = givenPool();
    load.shards = 50;
    run();
    observation.load = [];
    run(4);
    observation.load = [load];
    expect(run(4).replicas).to.equal(4);
    expect(run(5).decisions[0].message).to.equal(
      'Pool data scales from 4 to 5 nodes: disk 30 % (target 75), CPU 10 % (target 70), 12.5 shards per node (target 10).',
    );
    load.shards = 60;
    run();
    expect(run(9).replicas).to.equal(5);
    expect(run(1).replicas).to.equal(6);
  });

  it('grows disks before it adds nodes, and adds nodes if they have not grown', () => {
    const { load, sustained } = givenPool({ maxDiskSize: '100Gi' });
    load.diskPercent = 90;
    expect(sustained(5)).to.include({ replicas: 4, diskBytes: 15 * GIB });
    expect(sustained(10)).to.include({ replicas: 5, diskBytes: 15 * GIB });
  });

  it('removes one node at a time, and takes that back if the drain stalls', () => {
    const { load, run, sustained } = givenPool();
    load.shards = 4;
    expect(sustained(30).replicas).to.equal(3);
    expect(sustained(600).replicas).to.equal(3);
    expect(run(0, { stalled: true }).replicas).to.equal(4);
    expect(sustained(59).replicas).to.equal(4);
  });

  const objections = {
    'not green': ({ observation }) => (observation.health = 'yellow'),
    'needs 4 nodes': ({ load }) => (load.leastNodes = 4),
    'the data role': ({ observed }) => {
      const pod = observed.pods.find(({ pool }) => pool === 'data');
      pod.revision = { ...pod.revision, data: false };
    },
    'low watermark': ({ load }) => (load.watermarkPercent = 35),
  };
  for (const [words, arrange] of Object.entries(objections)) {
    it(`does not shrink, and says "${words}"`, () => {
      const given = givenPool();
      given.load.shards = 4;
      arrange(given);
      const { replicas, held } = given.sustained(600);
      expect([replicas, held.includes(words)]).to.eql([4, true]);
    });
  }

  it('does not shrink while its disks are of unequal size', () => {
    const { load, observed, sustained } = givenPool();
    load.shards = 8;
    observed.claims.find(({ pool }) => pool === 'data').capacity = 5 * GIB;
    expect(sustained(60)).to.include({
      replicas: 4,
      held: 'It does not shrink while some of its disks have still to grow.',
    });
  });

  it('only recommends, and only once, if told to', () => {
    const { load, pool, observed, sustained } = givenPool({ recommendOnly: true });
    pool.replicas = 4;
    load.shards = 50;
    const scaling = sustained(5);
    expect(scaling.decisions).to.have.length(1);
    expect(scaling.decisions[0]).to.include({ replicas: 5, applied: false });
    expect(wantedSize(pool, scaling, observed).replicas).to.equal(4);
    expect(sustained(600)).to.eql(scaling);
  });
});

import { mapValues } from 'es-toolkit';
import { EMPTY_RECORD } from '../../../shared/api/cluster/record.ts';
import type { DisruptionRequest } from '../../../shared/planning/disruption-request.ts';
import type { Desired, Observed, ObservedJob, RevisionInfo } from '../../../shared/planning/model.ts';
import { plan } from '../../../shared/planning/plan.ts';

export const NOW = Date.parse('2030-01-01T12:00:00Z');
export const at = (seconds: number) => new Date(NOW + seconds * 1000).toISOString();

const SHAPE = { bytes: 10, accessModes: ['ReadWriteOnce'] };
const RUNNING = { exists: true, ended: false, lost: false, ready: false };
const OPEN = { started: true, withdrawn: false };

/** A well cluster at rest: by default one manager, and four data nodes of which only logs-data-2 is in zone b. */
export function givenCluster(version = '2.19.1', sizes: Record<string, number> = { managers: 1, data: 4 }) {
  const pools = Object.entries(sizes).map(([name, replicas]) => {
    const manager = name === 'managers';
    const revision: RevisionInfo = { id: 'old', version, manager, data: !manager, volume: 'claim' };
    return { name, replicas, manager, revision, claim: SHAPE };
  });
  const nodes = pools.flatMap(({ name: pool, replicas, revision }) =>
    Array.from({ length: replicas }, (_, ordinal) => ({ name: `logs-${pool}-${ordinal}`, pool, ordinal, revision })),
  );
  const seen = (uid: string) => ({ uid, resourceVersion: '1', deleting: false, createdAt: 0 });
  const desired: Desired = {
    ...{ name: 'logs', uid: 'uid', generation: 1, version, pools, worker: 'w' },
    ...{ paused: false, hibernate: false, drainBeforeRestart: false, batchSize: 1, rejoinMs: 600_000 },
    ...{ nodeSettings: [], clusterSettings: {}, jobs: [] },
  };
  const jobs = new Map<string, ObservedJob>();
  const revisions = new Map(pools.map(({ name, revision }) => [name, [revision]]));
  const observed: Observed = {
    now: NOW,
    record: { ...EMPTY_RECORD, uuid: 'uuid', good: mapValues(sizes, () => 'old') },
    sets: pools.map(({ name, replicas, revision }) => ({
      ...seen(name),
      pool: name,
      replicas,
      revision,
      claim: SHAPE,
      acknowledged: true,
    })),
    pods: nodes.map((node) => ({
      ...seen(node.name),
      ...node,
      ...{ scheduled: true, startedAt: 1, running: true, crashLooping: false, ready: true, everReady: true, since: 1 },
      zone: node.name === 'logs-data-2' ? 'b' : 'a',
    })),
    claims: nodes.map(({ name, pool, ordinal, revision: { manager, data } }) => ({
      ...seen(`claim-${name}`),
      ...SHAPE,
      ...{ node: name, pool, ordinal, phase: 'Bound' as const, capacity: 10 },
      marks: { uuid: 'uuid', version, manager, data, retired: false, diskSize: 10 },
    })),
    revisions,
    jobs,
    fresh: { evicting: false },
  };
  const membership = () => ({
    uuid: 'uuid',
    members: observed.pods.filter(({ ready }) => ready).map(({ name, uid }) => ({ name, podUid: uid })),
  });

  const cluster = {
    desired,
    observed,
    membership,
    /** Plans, and stores the record. */
    reconcile(afterSeconds = 0) {
      observed.now += afterSeconds * 1000;
      const decided = plan(desired, observed);
      observed.record = decided.record;
      return decided;
    },
    jobIn: (lane: string) => observed.record.jobs.findLast((job) => job.lane === lane && !job.withdrawnAt),
    setJob(lane: string, state: Partial<ObservedJob>, configMap = {}) {
      jobs.set(cluster.jobIn(lane).name, { ...RUNNING, ...state, configMap: { ...OPEN, ...configMap } });
    },
    answer: (lane: string, result) => cluster.setJob(lane, { ended: true }, { result }),
    report(changes = {}) {
      const health = { health: 'green', settled: true, versions: [version], redIndices: [], fullDisks: [] };
      const observation = { state: 'formed', ...membership(), ...health, manager: 'logs-managers-0', ...changes };
      cluster.setJob('observe', { ready: true }, { observation });
    },
    /** Gives a pool a new revision in the spec. */
    edit(name: string, changes: Partial<RevisionInfo> = {}) {
      const pool = pools.find((each) => each.name === name);
      pool.revision = { ...pool.revision, id: 'new', ...changes };
      revisions.get(name).push(pool.revision);
      desired.generation++;
    },
    /** As if another version of the operator had rendered the pool's spec. */
    rerender(name: string, id = 'rendered') {
      const pool = pools.find((each) => each.name === name);
      pool.revision = { ...pool.revision, id, specDigest: pool.revision.specDigest ?? pool.revision.id };
      revisions.get(name).push(pool.revision);
    },
    /** As if the pool had been on an emptyDir or a hostPath from the start. */
    withoutClaims(name: string, volume: string) {
      const pool = pools.find((each) => each.name === name);
      pool.revision.volume = volume;
      pool.claim = cluster.setOf(name).claim = undefined;
      observed.claims = observed.claims.filter((claim) => claim.pool !== name);
    },
    podOf: (node: string) => observed.pods.find(({ name }) => name === node),
    claimOf: (name: string) => observed.claims.find(({ node }) => node === name),
    setOf: (name: string) => observed.sets.find(({ pool }) => pool === name),
    /** Makes a request, and stores its targets as the controller would. */
    ask(action: DisruptionRequest['action'], scope: DisruptionRequest['scope'] = {}, waived: string[] = []) {
      desired.request = { key: 'op', action, scope, waived };
      const { request } = cluster.reconcile();
      desired.request.targets = request.targets;
      return request;
    },
    /** Lets the Job permit the disruption in progress, and plans the reconcile that uses the permit. */
    permit() {
      const nodes = observed.record.disruption.nodes.map(({ name }) => name);
      const output = { ...membership(), nodes, issuedAt: new Date(observed.now).toISOString() };
      cluster.answer('disruption', { outcome: 'succeeded', output });
      cluster.reconcile();
      return cluster.reconcile();
    },
    /** As if the node had been restarted on the spec's revision. */
    restart(name: string, state = {}) {
      const pod = observed.pods.find((each) => each.name === name);
      const { revision } = pools.find((pool) => pool.name === pod.pool);
      observed.sets.find(({ pool }) => pool === pod.pool).revision = revision;
      Object.assign(pod, { uid: `${name}-again`, revision, since: observed.now, startedAt: observed.now }, state);
      cluster.report();
    },
  };
  cluster.reconcile();
  cluster.report();
  cluster.answer('disruption', { outcome: 'succeeded', output: membership() });
  cluster.reconcile();
  return cluster;
}

export const reasonIn = ({ reasons }: ReturnType<typeof plan>, name: string) =>
  reasons.find(({ reason }) => reason === name);

/** The steps that are not about Jobs, each as its kind and what it is taken on. */
export const writesIn = ({ steps }: ReturnType<typeof plan>) =>
  steps
    .filter(({ kind }) => !kind.endsWith('Job'))
    .map((step) =>
      [step.kind, step['node'] ?? step['pool'] ?? step['name'], step['revision']].filter(Boolean).join(' '),
    );

/** The nodes of the disruption in progress. */
export const going = ({ record }: ReturnType<typeof plan>) => record.disruption?.nodes.map(({ name }) => name);

export const CRASHING = {
  ready: false,
  everReady: false,
  running: false,
  crashLooping: true,
  problem: { reason: 'Crash', message: 'unknown setting [x]' },
};
export const UNSTARTED = { ready: false, everReady: false, running: false, startedAt: undefined };

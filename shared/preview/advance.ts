/** What Kubernetes makes of the planner's steps, if all goes well. */
import { range } from 'es-toolkit';
import { nodeName } from '../names.ts';
import type { Observed, ObservedClaim, ObservedJob, ObservedPod, ObservedSet } from '../planning/model.ts';
import type { Step } from '../planning/steps.ts';

type Effects = { [Kind in Step['kind']]: (now: Observed, step: Extract<Step, { kind: Kind }>) => Partial<Observed> };

const newObject = ({ now }: Observed, name: string) => ({
  uid: `${name}@${now}`,
  resourceVersion: '',
  deleting: false,
});

const amend = <T>(all: T[], chosen: (one: T) => boolean, change: Partial<T>) =>
  all.map((one) => (chosen(one) ? { ...one, ...change } : one));

const amendClaim = ({ claims }: Observed, node: string, change: Partial<ObservedClaim>) => ({
  claims: amend(claims, (claim) => claim.node === node, change),
});

const amendSet = ({ sets }: Observed, pool: string, change: Partial<ObservedSet>) => ({
  sets: amend(sets, (set) => set.pool === pool, change),
});

export const withJobState = ({ jobs }: Observed, name: string, state: Partial<ObservedJob>) => ({
  jobs: new Map(jobs).set(name, { exists: true, ended: false, lost: false, ready: false, ...state }),
});

const effects: Effects = {
  setBootstrap: (observed, { managers }) => ({ bootstrap: { ...newObject(observed, 'bootstrap'), managers } }),
  applySet(observed, { pool, revision: id, replicas, claim }) {
    const revision = observed.revisions.get(pool)?.find((stored) => stored.id === id);
    if (!revision) throw new Error(`Revision ${id} of pool ${pool} is not stored.`);
    const existing = observed.sets.find((set) => set.pool === pool);
    const set = { ...newObject(observed, pool), pool, createdAt: observed.now, ...existing };
    const others = observed.sets.filter((other) => other !== existing);
    return { sets: [...others, { ...set, revision, replicas, claim, acknowledged: true }] };
  },
  scaleSet: (observed, { pool, replicas, sleeping }) => amendSet(observed, pool, { replicas, sleeping }),
  deleteSet: ({ sets }, { pool }) => ({ sets: sets.filter((set) => set.pool !== pool) }),
  deletePod: ({ pods }, { node }) => ({ pods: amend(pods, ({ name }) => name === node, { deleting: true }) }),
  deleteClaim: (observed, { node }) => amendClaim(observed, node, { deleting: true }),
  markClaim: (observed, { node, marks }) => amendClaim(observed, node, { marks }),
  resizeClaim: (observed, { node, bytes }) => amendClaim(observed, node, { bytes, capacity: bytes }),
  fence(observed, { object, name, id: fence }) {
    if (object === 'pod') return { pods: amend(observed.pods, (pod) => pod.name === name, { fence }) };
    return object === 'set' ? amendSet(observed, name, { fence }) : amendClaim(observed, name, { fence });
  },
  startJob: (observed, { name }) => withJobState(observed, name, { configMap: { started: true, withdrawn: false } }),
  withdrawJob: (observed, { name }) =>
    withJobState(observed, name, {
      ended: true,
      configMap: { ...observed.jobs.get(name)?.configMap, started: true, withdrawn: true },
    }),
};

/** What is observed once a step has been taken. */
export const advance = (observed: Observed, step: Step): Observed => ({
  ...observed,
  ...(effects[step.kind] as (observed: Observed, step: Step) => Partial<Observed>)(observed, step),
});

/** Removes whatever is being deleted. A claim outlasts the pod that holds it. */
export function finishDeletions(observed: Observed): Observed {
  const sets = observed.sets.filter(({ deleting }) => !deleting);
  const pods = observed.pods.filter(
    ({ deleting, pool, ordinal }) =>
      !deleting && ordinal < (sets.find((set) => set.pool === pool)?.replicas ?? Infinity),
  );
  const claims = observed.claims.filter(
    ({ deleting, node }) => !deleting || pods.some(({ name, scheduled }) => name === node && scheduled),
  );
  return { ...observed, sets, pods, claims };
}

const NO_MARKS = { data: false, manager: false, retired: false };

/**
 * Missing pods are made, and every pod that shows no sign of trouble becomes ready.
 * Each returns to its old zone, on a machine that is not marked, and gets the same kind of volume.
 */
export function startPods(
  observed: Observed,
  cluster: string,
  zones: Map<string, string | undefined>,
  oldClaims = observed.claims,
): Observed {
  const { now } = observed;
  const up = { scheduled: true, startedAt: now, running: true, ready: true, everReady: true, since: now };
  const isStarting = (pod: ObservedPod) => !pod.everReady && !pod.crashLooping && !pod.problem?.stalled;
  const pods = amend(observed.pods, isStarting, { ...up, problem: undefined, restoring: undefined });
  const made: ObservedClaim[] = [];
  for (const { pool, replicas, revision, claim } of observed.sets) {
    for (const ordinal of range(replicas)) {
      const name = nodeName(cluster, pool, ordinal);
      const common = { ...newObject(observed, name), pool, ordinal };
      if (pods.some((pod) => pod.name === name)) continue;
      pods.push({ ...common, ...up, name, revision, crashLooping: false, zone: zones.get(name) });
      const local = oldClaims.find((old) => old.pool === pool)?.local;
      if (claim && !observed.claims.some(({ node }) => node === name))
        made.push({ ...common, ...claim, node: name, createdAt: now, phase: 'Bound', marks: NO_MARKS, local });
    }
  }
  const isMounted = ({ node, phase }: ObservedClaim) =>
    (phase === 'Pending' || phase === 'Restoring') && pods.some(({ name, ready }) => name === node && ready);
  const claims = [...amend(observed.claims, isMounted, { phase: 'Bound' }), ...made];
  const sets = amend(observed.sets, ({ acknowledged }) => !acknowledged, { acknowledged: true });
  return { ...observed, sets, pods, claims };
}

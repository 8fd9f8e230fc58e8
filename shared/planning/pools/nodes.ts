import { range } from 'es-toolkit';
import type { Returning } from '../../api/cluster/record.ts';
import { nodeName } from '../../names.ts';
import type { Observed, ObservedPod, RevisionInfo } from '../model.ts';
import { type Node, own, type PlanState, type Pool } from '../state.ts';

export const isDurable = ({ volume }: RevisionInfo) => volume !== 'emptyDir';

export const isOnHostPath = ({ volume }: Pick<RevisionInfo, 'volume'>) => volume.startsWith('hostPath:');

/** Whether the two were rendered from the same spec, perhaps by different versions of the operator. */
export const sameSpec = (a?: RevisionInfo, b?: RevisionInfo) =>
  !!a && !!b && (a.specDigest ?? a.id) === (b.specDigest ?? b.id);

/** Deleting its pod would destroy shards or a vote. */
export const isVolatile = (info: RevisionInfo) => !isDurable(info) && (info.data || info.manager);

/** A ready pod that is missing from the members may only have paused, and Kubernetes does not say since when. */
export const isDown = ({ failing, pod }: Node) => failing && !pod?.ready;

export const isLeaving = ({ ordinal, pool }: Node) => ordinal >= pool.wanted;
export const isOutdated = ({ pod, pool }: Node) => !!pod && !!pool.target && !sameSpec(pod.revision, pool.target);
/** It runs what the spec asks for, as another version of the operator rendered it. */
export const hasOtherRendering = ({ pod, pool }: Node) =>
  sameSpec(pod?.revision, pool.target) && pod?.revision.id !== pool.target?.id;
/** A plan asks for this a dozen times, and `flatMap` is many times slower. */
export const nodesOf = (pools: Pool[]) => ([] as Node[]).concat(...pools.map(({ nodes }) => nodes));
export const namesOf = (nodes: { name: string }[]) => nodes.map(({ name }) => name);

/** A pod may have outlived its revision, and then no template can be made from it. */
export const storedRevision = ({ observed }: PlanState, { pod, pool }: Node) =>
  observed.revisions.get(pool.name)?.find(({ id }) => id === pod?.revision.id);

export type Workloads = Pick<Observed, 'sets' | 'pods' | 'claims'>;

/** Without its StatefulSet, a pool is as large as its pods and claims show, so that no data is left behind. */
export function sizeOf(observed: Workloads, name: string) {
  const set = observed.sets.find(({ pool }) => pool === name);
  if (set) return set.sleeping ?? set.replicas;
  const claims = observed.claims.filter(
    ({ deleting, marks, phase }) => !deleting && !marks.retired && phase !== 'Pending',
  );
  const objects = [...observed.pods.filter(({ deleting }) => !deleting), ...claims];
  return Math.max(0, ...objects.filter(({ pool }) => pool === name).map(({ ordinal }) => ordinal + 1));
}

/** A copy of the pool with these changes, whose nodes refer to the copy. */
export function withChanges(pool: Pool, changes: Partial<Pool>): Pool {
  const copy: Pool = { ...pool, ...changes, nodes: [] };
  for (const node of changes.nodes ?? pool.nodes) copy.nodes.push({ ...node, pool: copy });
  return copy;
}

/** Joins the spec with what exists: every pool that either knows of, and its nodes. */
export function poolsOf(state: PlanState): Pool[] {
  const { desired, observed, record, membership } = state;
  const pods = new Map(observed.pods.map((pod) => [pod.name, pod]));
  const claims = new Map(observed.claims.map((claim) => [claim.node, claim]));
  const members = new Set(membership?.members.map(({ podUid }) => podUid));

  const isFailing = (name: string, pod: ObservedPod | undefined) => {
    // A node that is being stopped again gets a new deadline when that disruption ends.
    const isStopping =
      record.disruption?.stage !== 'Preparing' && namesOf(record.disruption?.nodes ?? []).includes(name);
    const isOverdue = (node: Returning) => node.name === name && Date.parse(node.until) <= observed.now;
    if (!pod) return !isStopping && record.returning.some(isOverdue);
    const away = !pod.ready || (membership !== undefined && !members.has(pod.uid));
    return !pod.deleting && (pod.crashLooping || (away && observed.now - pod.since >= desired.rejoinMs));
  };

  const existing = [...observed.sets, ...observed.pods.filter(({ deleting }) => !deleting)].map(({ pool }) => pool);
  return [...new Set([...namesOf(desired.pools), ...existing, ...Object.keys(record.good)])].map((name) => {
    const spec = desired.pools.find((pool) => pool.name === name);
    const set = observed.sets.find(({ pool }) => pool === name);
    const good = observed.revisions.get(name)?.find(({ id }) => id === own(record.good, name));
    const wanted = spec?.replicas ? spec.replicas + Number(own(record.temporaryNodes ?? {}, name) === 'Needed') : 0;
    const pool: Pool = { name, spec, set, good, target: undefined, nodes: [], wanted };
    for (const ordinal of range(sizeOf(observed, name))) {
      const node = nodeName(desired.name, name, ordinal);
      const pod = pods.get(node);
      const joined = !!pod && pod.ready && !pod.deleting && members.has(pod.uid);
      // A claim that was kept from an earlier pool of this name is no part of a node that does not mount it.
      const claim = (set?.revision.volume ?? 'claim') === 'claim' ? claims.get(node) : undefined;
      // Nor is the machine on which such a pool had a hostPath.
      const host = record.hosts && (!set || isOnHostPath(set.revision)) ? own(record.hosts, node) : undefined;
      pool.nodes.push({ name: node, ordinal, pool, pod, claim, host, joined, failing: isFailing(node, pod) });
    }
    return pool;
  });
}

export const holdsState = ({ data, manager }: RevisionInfo) => data || manager;

/** Whether the observer must report `lastCopies`. */
export const mayHaveLocalData = ({ sets, pods, claims }: Observed) =>
  claims.some(({ local }) => local) ||
  [sets, pods].some((all) => all.some(({ revision }) => revision.volume !== 'claim' && holdsState(revision)));

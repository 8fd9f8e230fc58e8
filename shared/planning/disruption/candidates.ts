import { compact, sortBy } from 'es-toolkit';
import major from 'semver/functions/major.js';
import type { Disruption } from '../../api/cluster/record.ts';
import type { RevisionInfo } from '../model.ts';
import {
  hasOtherRendering,
  isDown,
  isDurable,
  isLeaving,
  isOutdated,
  isVolatile,
  namesOf,
  nodesOf,
} from '../pools/nodes.ts';
import { givesUpShards, lostRoles, revisionFor } from '../pools/roles.ts';
import { isSuspect, needsCertificates, oldCertificatesEnd } from '../pools/stale.ts';
import { mayChangeTemplate, upgradeOrder } from '../pools/versions.ts';
import { needsNewClaim, needsRemount } from '../pools/volumes.ts';
import type { Node, PlanState } from '../state.ts';
import { isCutOff } from './unreachable.ts';

/** A node that must be stopped, and how. */
export interface Candidate extends Pick<Disruption, 'action' | 'job' | 'retire' | 'keepsVolume' | 'move'> {
  node: Node;
  /** The key of the request that it serves. */
  request?: string;
}

/** The node has no process, and has had none on its present volume. */
export function isBlank({ pod, claim, pool }: Node) {
  if (pod?.startedAt !== undefined) return false;
  const volume = pool.set?.revision.volume;
  return volume === 'claim' ? !claim || claim.phase === 'Pending' : volume === 'emptyDir';
}

/** The pod serves nobody, and deleting it destroys nothing. */
export function isSafeToDelete(state: PlanState, { pod }: Node) {
  const { desired, observed, observation, membership, record } = state;
  if (!pod) return false;
  if (pod.startedAt === undefined) return true;
  const expired = oldCertificatesEnd(state, pod) <= observed.now;
  // Counted from its start, since it may have waited long for a Kubernetes node. A member serves, ready or not.
  const hung = !pod.everReady && observed.now - pod.startedAt >= desired.rejoinMs;
  const outside = observation !== undefined && !membership?.members.some(({ podUid }) => podUid === pod.uid);
  const broken = pod.crashLooping || expired || (hung && outside);
  return broken && (!isVolatile(pod.revision) || !record.uuid);
}

/** Another rendering of the same spec is no reason to stop a node that serves, but may be the fix for one that cannot. */
function needsRendering(state: PlanState, node: Node) {
  const { pod, failing } = node;
  if (!pod || !hasOtherRendering(node)) return false;
  const broken = pod.crashLooping || (failing && !pod.everReady);
  return broken || isSafeToDelete(state, node) || pod.revision.id === state.record.failed?.revision;
}

export const afterDrain = (node: Node, action: Candidate['action'], runs: RevisionInfo): Candidate => ({
  node,
  action,
  job: 'drain',
  retire: runs.manager,
});

export const withoutPermit = (node: Node, action: Candidate['action']): Candidate => ({
  node,
  action,
  job: 'none',
  retire: false,
});

export function restartOf({ desired }: PlanState, node: Node, runs: RevisionInfo, target: RevisionInfo): Candidate {
  const retire = runs.manager && (!isDurable(runs) || !target.manager);
  const restart = { node, action: 'Restart', retire } as const;
  if (givesUpShards(runs, target) || (runs.data && !isDurable(runs))) return { ...restart, job: 'drain' };
  if (runs.data && desired.drainBeforeRestart) return { ...restart, job: 'drain', keepsVolume: true };
  return { ...restart, job: 'restart' };
}

function candidateOf(state: PlanState, node: Node): Candidate | undefined {
  const { record, pools } = state;
  const { pod, claim, pool } = node;
  const { set, target } = pool;
  if (!set || set.deleting || set.sleeping !== undefined || pod?.restoring) return undefined;
  const runs = pod?.revision ?? set.revision;

  const stale = isSuspect(state, node) || needsCertificates(state, node) || needsRemount(state, node);
  // No template lets a pod start whose volume is on a deleted machine, and as a canary it would fail a good edit.
  const mayRestart = !pod?.deleting && !pod?.marked?.deleted && mayChangeTemplate(pool, pools);
  const outdated = (stale || needsRendering(state, node) || isOutdated(node)) && mayRestart;
  const { needsNewVolume } = lostRoles(node);
  const isLast = isLeaving(node) && node.ordinal === pool.nodes.length - 1;
  if (isLast && isBlank(node)) return withoutPermit(node, 'Remove');
  // A leaving node is repaired too: it may hold the only copy of a shard.
  const fixable = needsNewVolume ? !pod?.deleting && (revisionFor(state, node) ?? runs).id !== runs.id : outdated;
  if (fixable && isSafeToDelete(state, node)) return withoutPermit(node, 'Restart');
  // Only a Job can move shards off a node or retire its vote.
  const keepsRoles = !needsNewVolume && !!target && !givesUpShards(runs, target) && (target.manager || !runs.manager);
  if (outdated && keepsRoles && isCutOff(state, node)) return withoutPermit(node, 'Restart');
  if (isLast) return afterDrain(node, 'Remove', runs);
  // A broken one that needs a permit is repaired too: the nodes above it may be waiting for a restart that it holds up.
  if (isLeaving(node) && !node.failing && !(isBlank(node) && needsNewClaim(node))) return undefined;
  if (!target || pod?.deleting) return undefined;

  if (claim && !claim.deleting && (needsNewClaim(node) || needsNewVolume || claim.phase === 'Lost')) {
    return isBlank(node) ? withoutPermit(node, 'Replace') : afterDrain(node, 'Replace', runs);
  }
  // Somebody has deleted the claim, so it will be removed with the pod.
  if (claim?.deleting && pod?.scheduled) return afterDrain(node, 'Restart', runs);
  // A failed canary stops the rollout: only its own revision is taken back.
  if (!outdated || (record.failed && runs.id !== record.failed.revision && !stale)) return undefined;
  return restartOf(state, node, runs, target);
}

/** A pool is emptied from the top, so a broken node below this one can be removed only after it, and holds up every restart. */
export const blocksBrokenNode = ({ node, action }: Candidate) =>
  action === 'Remove' && node.pool.nodes.some((other) => other !== node && isLeaving(other) && isDown(other));

/** The restart of a node that cannot join waits for no shard, and its volume may have those that a drain waits for. */
export const mayRecoverShards = ({ membership }: PlanState, { node, job, keepsVolume }: Candidate) =>
  (job === 'restart' || !!keepsVolume) &&
  node.failing &&
  !!membership &&
  !namesOf(membership.members).includes(node.name);

export const isRepair = ({ record }: PlanState, { job, node }: Candidate) =>
  job === 'none' || isDown(node) || (!!record.failed && node.pod?.revision.id === record.failed.revision);

/** The lowest number is first, because each kind may be what the later ones are waiting for. */
export function urgencyOf(state: PlanState, candidate: Candidate) {
  const { node, action, job, request, move } = candidate;
  const { pod, pool, failing } = node;
  if (job === 'none') return 0;
  if (mayRecoverShards(state, candidate)) return 1;
  if (failing || (pod && pod.revision.id === state.record.failed?.revision)) return 2;
  if (((action === 'Remove' || move) && !pod?.ready) || blocksBrokenNode(candidate)) return 3;
  if (request) return 4;
  // Once every member is on a later major version no earlier one can rejoin, so such a manager outlasts the restarts.
  const keepsMajor = pod?.revision.manager && major(pod.revision.version) < major(state.desired.version);
  if (move) return 7;
  if (action === 'Remove') return keepsMajor ? 10 : 8;
  const change = (role: 'data' | 'manager') => Number(pool.target?.[role]) - Number(pod?.revision[role]);
  if (!(change('data') > 0 || change('manager') > 0)) return 9;
  return change('data') < 0 || change('manager') < 0 ? 6 : 5;
}

export function inOrder(state: PlanState, candidates: Candidate[]) {
  const elected = state.observation?.state === 'formed' ? state.observation.manager : undefined;
  return sortBy(candidates, [
    (candidate) => urgencyOf(state, candidate),
    ({ node }) => upgradeOrder(node.pod?.revision ?? node.pool.target),
    ({ node }) => Number(node.name === elected),
    ({ node }) => state.pools.indexOf(node.pool),
    ({ node }) => -node.ordinal,
  ]);
}

/** Every node that must be stopped to meet the spec. */
export const candidatesOf = (state: PlanState) => compact(nodesOf(state.pools).map((node) => candidateOf(state, node)));

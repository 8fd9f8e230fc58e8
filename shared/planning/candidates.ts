import { sortBy } from 'es-toolkit';
import major from 'semver/functions/major.js';
import type { Traits } from './model.ts';
import type { Disruption } from './record.ts';
import { givesUpShards, lostRoles, revisionFor } from './roles.ts';
import type { Round } from './round.ts';
import { isSuspect, needsCertificates, oldCertificatesEnd } from './stale.ts';
import {
  hasOtherRendering,
  isDown,
  isDurable,
  isLeaving,
  isOutdated,
  isVolatile,
  namesOf,
  nodesOf,
  type Node,
  type Pool,
} from './survey.ts';
import { isOlder } from './versions.ts';
import { isMisshapen } from './volumes.ts';

/** A node that has to go, and on what terms. */
export interface Candidate extends Pick<Disruption, 'action' | 'job' | 'retire' | 'keepsVolume'> {
  node: Node;
  /** The key of the request that it serves. */
  request?: string;
}

/** Nodes without a vote go first, and dedicated managers last. */
const turnOf = (traits?: Traits) => (traits?.manager ? (traits.data ? 1 : 2) : 0);

/** A pool's template moves to a later version only in its turn, so that an evicted pod cannot jump the order. */
export function mayChangeTemplate({ set, target, good, nodes }: Pool, pools: Pool[]) {
  const current = set?.revision ?? good;
  if (!target || !current || !isOlder(current.version, target.version)) return true;
  // A broken node would hold up the pools before it, and its cure may be in the same edit as the version.
  if (!good || nodes.some(isDown)) return true;
  return !nodesOf(pools.filter((other) => turnOf(other.target) < turnOf(target))).some(
    (node) =>
      !isLeaving(node) &&
      isOlder((node.pod ?? node.pool.set)?.revision.version ?? target.version, node.pool.target?.version),
  );
}

/** The node has no process, and has had none on its present volume. */
export function isBlank({ pod, claim, pool }: Node) {
  if (pod?.startedAt !== undefined) return false;
  const volume = pool.set?.revision.volume;
  return volume === 'claim' ? !claim || claim.phase === 'Pending' : volume === 'emptyDir';
}

/** The pod serves nobody, and deleting it destroys nothing. */
export function isBeyondHarm(round: Round, { pod }: Node) {
  const { desired, observed, observation, membership, record } = round;
  if (!pod) return false;
  if (pod.startedAt === undefined) return true;
  const expired = oldCertificatesEnd(round, pod) <= observed.now;
  // Counted from its start, since it may have waited long for a Kubernetes node. A member serves, ready or not.
  const hung = !pod.everReady && observed.now - pod.startedAt >= desired.rejoinMs;
  const outside = observation !== undefined && !membership?.members.some(({ podUid }) => podUid === pod.uid);
  const broken = pod.crashLooping || expired || (hung && outside);
  return broken && (!isVolatile(pod.revision) || !record.uuid);
}

/** Another rendering of the same spec is no reason to stop a node that serves, but may be the cure for one that cannot. */
function needsRendering(round: Round, node: Node) {
  const { pod, failing } = node;
  if (!pod || !hasOtherRendering(node)) return false;
  const broken = pod.crashLooping || (failing && !pod.everReady);
  return broken || isBeyondHarm(round, node) || pod.revision.id === round.record.failed?.revision;
}

export const byDrain = (node: Node, action: Candidate['action'], runs: Traits): Candidate => ({
  node,
  action,
  job: 'drain',
  retire: runs.manager,
});

export const unasked = (node: Node, action: Candidate['action']): Candidate => ({
  node,
  action,
  job: 'none',
  retire: false,
});

export function restartOf({ desired }: Round, node: Node, runs: Traits, target: Traits): Candidate {
  const retire = runs.manager && (!isDurable(runs) || !target.manager);
  const restart = { node, action: 'Restart', retire } as const;
  if (givesUpShards(runs, target) || (runs.data && !isDurable(runs))) return { ...restart, job: 'drain' };
  if (runs.data && desired.drainBeforeRestart) return { ...restart, job: 'drain', keepsVolume: true };
  return { ...restart, job: 'restart' };
}

function candidateOf(round: Round, node: Node, pools: Pool[]): Candidate | undefined {
  const { record } = round;
  const { pod, claim, pool } = node;
  const { set, target } = pool;
  if (!set || set.deleting || set.sleeping !== undefined || pod?.restoring) return undefined;
  const runs = pod?.revision ?? set.revision;

  const stale = isSuspect(round, node) || needsCertificates(round, node);
  const outdated =
    (stale || needsRendering(round, node) || isOutdated(node)) && !pod?.deleting && mayChangeTemplate(pool, pools);
  const { needsNewVolume } = lostRoles(node);
  const isLast = isLeaving(node) && node.ordinal === pool.nodes.length - 1;
  if (isLast && isBlank(node)) return unasked(node, 'Remove');
  // A leaving node is repaired too: it may hold the only copy of a shard.
  const curable = needsNewVolume ? !pod?.deleting && (revisionFor(round, node) ?? runs).id !== runs.id : outdated;
  if (curable && isBeyondHarm(round, node)) return unasked(node, 'Restart');
  if (isLast) return byDrain(node, 'Remove', runs);
  // A broken one that needs a permit is mended too: the nodes above it may be waiting for a restart that it holds up.
  if (isLeaving(node) && !node.failing && !(isBlank(node) && isMisshapen(node))) return undefined;
  if (!target || pod?.deleting) return undefined;

  if (claim && !claim.deleting && (isMisshapen(node) || needsNewVolume || claim.phase === 'Lost')) {
    return isBlank(node) ? unasked(node, 'Replace') : byDrain(node, 'Replace', runs);
  }
  // Somebody has deleted the claim, so it goes with the pod.
  if (claim?.deleting && pod?.scheduled) return byDrain(node, 'Restart', runs);
  // A failed canary stops the rollout: only its own revision is taken back.
  if (!outdated || (record.failed && runs.id !== record.failed.revision && !stale)) return undefined;
  return restartOf(round, node, runs, target);
}

/** A pool is emptied from the top, so a broken node below this one can go only after it, and holds up every restart. */
export const standsInTheWay = ({ node, action }: Candidate) =>
  action === 'Remove' && node.pool.nodes.some((other) => other !== node && isLeaving(other) && isDown(other));

/** The restart of a node that cannot join waits for no shard, and its volume may have those that a drain waits for. */
export const mayBringBack = ({ membership }: Round, { node, job, keepsVolume }: Candidate) =>
  (job === 'restart' || !!keepsVolume) &&
  node.failing &&
  !!membership &&
  !namesOf(membership.members).includes(node.name);

/** Lower goes first. Each kind may be what the later ones are waiting for. */
export function urgencyOf(round: Round, candidate: Candidate) {
  const { node, action, job, request } = candidate;
  const { pod, pool, failing } = node;
  if (job === 'none') return 0;
  if (mayBringBack(round, candidate)) return 1;
  if (failing || (pod && pod.revision.id === round.record.failed?.revision)) return 2;
  if ((action === 'Remove' && !pod?.ready) || standsInTheWay(candidate)) return 3;
  if (request) return 4;
  // Once every member is on a later major version no earlier one can rejoin, so such a manager outlasts the restarts.
  const keepsMajor = pod?.revision.manager && major(pod.revision.version) < major(round.desired.version);
  if (action === 'Remove') return keepsMajor ? 9 : 7;
  const change = (role: 'data' | 'manager') => Number(pool.target?.[role]) - Number(pod?.revision[role]);
  if (!(change('data') > 0 || change('manager') > 0)) return 8;
  return change('data') < 0 || change('manager') < 0 ? 6 : 5;
}

export function inOrder(round: Round, pools: Pool[], candidates: Candidate[]) {
  const elected = round.observation?.state === 'formed' ? round.observation.manager : undefined;
  return sortBy(candidates, [
    (candidate) => urgencyOf(round, candidate),
    ({ node }) => turnOf(node.pod?.revision ?? node.pool.target),
    ({ node }) => Number(node.name === elected),
    ({ node }) => pools.indexOf(node.pool),
    ({ node }) => -node.ordinal,
  ]);
}

/** Every node that the spec makes go, in the order in which they should. */
export const candidatesOf = (round: Round, pools: Pool[]): Candidate[] =>
  inOrder(
    round,
    pools,
    nodesOf(pools)
      .map((node) => candidateOf(round, node, pools))
      .filter((candidate) => candidate !== undefined),
  );

/**
 * An edit can leave nodes running where no Job can reach them, for example behind other TLS settings. No permit can then
 * be had to take the edit back. So one such node is restarted without a permit, and the rest get theirs through it.
 */
import { difference, uniq } from 'es-toolkit';
import major from 'semver/functions/major.js';
import { splitNames } from '../../contracts/cluster-state.ts';
import type { ObservedPod, RevisionInfo } from '../model.ts';
import { isOutdated, isVolatile, namesOf, nodesOf, sameSpec } from '../pools/nodes.ts';
import type { Node, PlanState, Pool, StageResult } from '../state.ts';

/** By then a node has loaded its security configuration, and a passing fault of the network has ended. */
const ANSWER_WITHIN_MS = 120_000;

const nameOf = ({ pool, revision }: ObservedPod) => `${pool}:${revision.id}`;

/** Remembers the revisions that the members ran when the observer last reached the cluster. */
export function recordReached({ observation, observed, record }: PlanState): StageResult {
  // With a new record, the observer has reached nothing yet.
  if (observation?.state !== 'formed' && observed.record.uuid) return {};
  const members = new Set(observation?.state === 'formed' ? observation.members.map(({ podUid }) => podUid) : []);
  const pods = observed.pods.filter(({ uid }) => members.has(uid));
  const observe = uniq(pods.map(nameOf)).sort().join(',');
  // A report that is older than a restart may have come from the member that is gone.
  const isNews = pods.length === members.size && observe !== record.applied.observe;
  return isNews ? { record: { applied: { ...record.applied, observe } } } : {};
}

/** Whether the observer lost the cluster with the last node of some revision, in this pool or in one that is leaving. */
function hasLostRevision({ observed, record, pools }: PlanState, pool: Pool, runs: RevisionInfo) {
  if (record.applied.observe === undefined) {
    // A record of format 1 does not say. But an earlier revision is stored only until a later one has come to rest.
    const first = observed.revisions
      .get(pool.name)
      ?.find((info) => sameSpec(info, runs) || sameSpec(info, pool.target));
    return sameSpec(first, pool.target);
  }
  const reached = splitNames(record.applied.observe);
  const others = namesOf(pools.filter((other) => other !== pool && other.wanted > 0));
  const lost = difference(reached, observed.pods.map(nameOf));
  return reached.length === 0 || lost.some((name) => !others.some((other) => name.startsWith(`${other}:`)));
}

/** A node that is down, starting or repaired may be needed for the quorum, or be about to answer. */
function isSteady({ observed }: PlanState, node: Node) {
  const { pod } = node;
  if (!pod?.running || pod.deleting || pod.crashLooping) return false;
  return observed.now - Math.max(pod.since, pod.startedAt ?? 0) >= ANSWER_WITHIN_MS && (pod.ready || isOutdated(node));
}

function isUnanswered({ observation, observed, record }: PlanState, pod: ObservedPod) {
  if (!observation || observation.state === 'formed' || !observation.since) return false;
  if (observed.now - Date.parse(observation.since) < ANSWER_WITHIN_MS) return false;
  if (observation.state === 'unreachable') return true;
  // The only nodes that answer may be of an earlier major version, which cannot join. Otherwise the quorum is lost.
  const reached = splitNames(record.applied.observe);
  const isEarlier = ({ revision }: ObservedPod) => major(revision.version) < major(pod.revision.version);
  return reached.length > 0 && !reached.includes(nameOf(pod)) && observed.pods.some(isEarlier);
}

/**
 * Whether no member answers, and this one's revision is the likely cause. It keeps its volume, so no write is lost. Once
 * one node of its pool has the spec's revision, the Jobs get through that one, or a restart is not the fix.
 */
export function isCutOff(state: PlanState, node: Node) {
  const { pools } = state;
  const { pod, pool, claim } = node;
  if (!pod || !isUnanswered(state, pod)) return false;
  if (isVolatile(pod.revision) || claim?.deleting || pod.revision.version !== pool.target?.version) return false;
  // A node whose machine has been deleted does not return, and only a Job can permit its replacement.
  const left = nodesOf(pools).filter((each) => !each.pod?.marked?.deleted);
  const isQuiet = left.every((each) => isSteady(state, each) && (each.pool !== pool || isOutdated(each)));
  return isQuiet && hasLostRevision(state, pool, pod.revision);
}

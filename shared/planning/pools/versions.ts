import compare from 'semver/functions/compare.js';
import major from 'semver/functions/major.js';
import { type Reason, stalled, waiting } from '../../reason.ts';
import { awaitedSeed, type DesiredJob, type ObservedClaim, type ObservedPod, type RevisionInfo } from '../model.ts';
import type { Node, PlanState, Pool, StageResult } from '../state.ts';
import { outsideWindow } from '../window.ts';
import { isDown, isLeaving, nodesOf } from './nodes.ts';
import { warmPoolTooEarly } from './warm.ts';

export const isOlder = (version: string, than: string | undefined) =>
  than !== undefined && version !== than && compare(version, than) < 0;

const later = (a?: string, b?: string) => (a === undefined || isOlder(a, b) ? b : a);
const earlier = (a?: string, b?: string) => (b === undefined || (a !== undefined && isOlder(a, b)) ? a : b);

/**
 * The highest version that has opened a node's volume. Having started is enough: a node that dies on a bootstrap check
 * has already upgraded it.
 */
export const versionOn = (pod?: ObservedPod, claim?: ObservedClaim) =>
  later(
    later(pod?.startedAt === undefined ? undefined : pod.revision.version, pod?.newerVersion),
    claim?.marks.version,
  );

const versionsOn = (nodes: Node[]) => nodes.map(({ pod, claim }) => versionOn(pod, claim));

export const highestOn = (nodes: Node[]) => versionsOn(nodes).reduce(later, undefined);

export interface Versions {
  lowest?: string;
  /** The highest that has ever started, on any volume that still exists. */
  highest?: string;
  /** Nodes may be given the spec's version. */
  cleared: boolean;
  preflight?: DesiredJob;
  /** The preflight has passed, and the snapshot before the upgrade is still to be taken. */
  held?: boolean;
}

/** Checks the spec's version against what has run, never against an earlier spec, so a refused edit can be taken back. */
export function checkVersion({ desired, observed, observation, record, pools }: PlanState): Versions & StageResult {
  const { version } = desired;
  const highest = [
    ...observed.pods.map((pod) => versionOn(pod)),
    ...observed.claims.map(({ marks }) => marks.version),
  ].reduce(later, undefined);
  const lowest = versionsOn(nodesOf(pools)).reduce(earlier, undefined) ?? highest;
  const notCleared = (reason: Reason) => ({ lowest, highest, cleared: false, reasons: [reason] });
  const refuse = (reason: string, message: string) => notCleared(stalled(reason, message));

  const tooEarly = lowest && warmPoolTooEarly(desired, lowest);
  if (tooEarly) return notCleared(tooEarly);
  if (highest === undefined || lowest === undefined || version === highest) return { lowest, highest, cleared: true };
  if (isOlder(version, highest)) {
    return refuse(
      'DowngradeRefused',
      `OpenSearch ${highest} has run on this cluster's volumes, and ${version} cannot open them. Set general.version to ${highest} or later.`,
    );
  }
  if (major(version) > major(lowest) + 1) {
    return refuse(
      'MajorVersionSkipped',
      `Cannot upgrade from ${lowest} to ${version} in one step. Upgrade to ${major(lowest) + 1}.x first.`,
    );
  }
  // A node that has joined on this version leaves no trace of it while its emptyDir pod is being replaced.
  const begun = pools.some(({ good }) => good?.version === version);
  if (!record.uuid || begun) return { lowest, highest, cleared: true };
  if (
    observed.sets.length === 0 &&
    !pools.some(({ good }) => good) &&
    observed.pods.every(({ deleting }) => deleting)
  ) {
    return refuse(
      'ResumeBeforeUpgrade',
      `The kept volumes are from OpenSearch ${highest}. Resume the cluster with that version, then upgrade it.`,
    );
  }

  const key = `${version}@${desired.generation}`;
  if (record.applied.preflight === key) {
    // The snapshot waits for the maintenance window, so that it is fresh when the first node restarts.
    // A cluster that is still to be restored has nothing to save, and the restore may need the new version.
    const hold = awaitedSeed(desired, record) ? undefined : desired.upgradeHold;
    if (!hold) return { lowest, highest, cleared: true };
    return { ...notCleared(outsideWindow(desired, observed.now) ?? hold), held: true };
  }
  // A pool that is resumed from its claims has no revision until the version is cleared.
  const isSilent = ({ since }: ObservedPod) =>
    observation?.state === 'unreachable' && observed.now - since >= desired.rejoinMs;
  const isStuck = ({ failing, pod, pool }: Node) => failing || (pod ? isSilent(pod) : !pool.set && !pool.good);
  const down = observation && observation.state !== 'formed' && nodesOf(pools).some(isStuck);
  const advice = `The cluster must run before it can go to ${version}. Bring it back on ${highest}, then upgrade it.`;
  const checking = waiting('Preflight', `Checking that the cluster can go from ${lowest} to ${version}.`);
  const input = { version, nodeSettings: desired.nodeSettings };
  return {
    ...notCleared(down ? stalled('ResumeBeforeUpgrade', advice) : checking),
    preflight: { lane: 'preflight', key, call: { operation: 'preflight', input } },
  };
}

/** Nodes without a vote are upgraded first, and dedicated managers last. */
export const upgradeOrder = (info?: RevisionInfo) => (info?.manager ? (info.data ? 1 : 2) : 0);

/** A pool's template moves to a later version only in `upgradeOrder`, so that an evicted pod cannot be upgraded early. */
export function mayChangeTemplate({ set, target, good, nodes }: Pool, pools: Pool[]) {
  const current = set?.revision ?? good;
  if (!target || !current || !isOlder(current.version, target.version)) return true;
  // A broken node would hold up the pools before it, and its fix may be in the same edit as the version.
  if (!good || nodes.some(isDown)) return true;
  return !nodesOf(pools.filter((other) => upgradeOrder(other.target) < upgradeOrder(target))).some(
    (node) =>
      !isLeaving(node) &&
      isOlder((node.pod ?? node.pool.set)?.revision.version ?? target.version, node.pool.target?.version),
  );
}

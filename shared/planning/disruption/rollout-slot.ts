/**
 * A rollout holds one of the installation's slots from its first node to its last. The slot is in the cluster's own
 * record, and is taken in two writes: the cluster saves a claim, reads the other clusters past the cache, and only then
 * saves the slot as held. Of two clusters that claim at once, the later sees the earlier's claim, so no stale cache and
 * no former leader can exceed the limit.
 */
import type { RolloutSlot } from '../../api/cluster/record.ts';
import { type Reason, waiting } from '../../reason.ts';
import { awaitRollouts, inState, ROLLOUT_QUEUED, whyQueued } from '../fleet.ts';
import { DISRUPTION_LANE } from '../jobs/lanes.ts';
import { isOutdated, nodesOf, sameSpec } from '../pools/nodes.ts';
import { expiresSoon } from '../pools/stale.ts';
import { needsRemount } from '../pools/volumes.ts';
import { type PlanState, type StageResult, timeOf } from '../state.ts';
import { outsideWindow } from '../window.ts';
import { type Candidate, isRepair, mayRecoverShards } from './candidates.ts';

const CLAIMING = waiting(ROLLOUT_QUEUED, 'The rollout is next, and is about to start.');

/** Whether this stop is part of a change that could as well be made later. */
function needsSlot(state: PlanState, candidate: Candidate) {
  const { node, action, move, request: key } = candidate;
  const { claim } = node;
  if (action === 'Remove' || move || isRepair(state, candidate) || mayRecoverShards(state, candidate)) return false;
  if (expiresSoon(state, node) || needsRemount(state, node) || claim?.deleting || claim?.phase === 'Lost') return false;
  const { request } = state.desired;
  if (!key || !request) return isOutdated(node) || action === 'Replace';
  return request.action === 'Restart' && !request.scope.node && !request.waived.includes(ROLLOUT_QUEUED);
}

/** A rollback counts until the nodes run what the spec asks for, so that an edit which fails again ends no hold. */
function isRolledBack({ observed, record, pools }: PlanState) {
  if (record.failed || observed.record.failed) return true;
  const lags = nodesOf(pools).some(({ pod, pool }) => pod && pool.spec && !sameSpec(pod.revision, pool.spec.revision));
  return !!record.rolledBack && (lags || record.returning.length > 0 || !!record.disruption || !!record.rolloutSlot);
}

/** It has stopped no node, and has asked in vain for its first permit for as long as a node may take to rejoin. */
function cannotBegin({ desired, observed, record }: PlanState, { since }: RolloutSlot) {
  const isOld = (time: string) => observed.now - Date.parse(time) > desired.rejoinMs;
  if (record.rollout || record.disruption?.stage !== 'Preparing' || !isOld(since)) return false;
  const job = record.jobs.find(({ lane }) => lane === DISRUPTION_LANE);
  const progress = job && observed.jobs.get(job.name)?.configMap?.progress;
  if (progress?.reason === 'NodeEmpty' && !progress.stalled) return false;
  return !!record.retries[DISRUPTION_LANE]?.stalled || (!!job && isOld(job.createdAt));
}

interface Demand {
  /** The cluster is neither paused nor hibernating. */
  active: boolean;
  /** Some node is still to be stopped for the rollout. */
  remains: boolean;
  /** Kubernetes would provide what that node needs. */
  possible: boolean;
  /** Only the lack of a slot would hold it back. */
  ready: boolean;
}

type Decision = { slot?: RolloutSlot; reason?: Reason; needsFresh?: boolean };

function keep(state: PlanState, slot: RolloutSlot, demand: Demand, rolledBack: boolean): Decision {
  const { desired, observed, record } = state;
  const { disruption, returning, recovering, rollout } = record;
  const isAhead = (time: string | undefined) => observed.now < Date.parse(time ?? '');
  if ((disruption && disruption.stage !== 'Preparing') || returning.some(({ until }) => isAhead(until)))
    return { slot };

  const now = timeOf(observed.now);
  if (observed.fleet && cannotBegin(state, slot)) {
    const reason = whyQueued(observed.fleet, now, rolledBack);
    // It gains nothing from giving way to a hold.
    const isAwaited = !whyQueued({ ...observed.fleet, maxConcurrent: undefined }, now, rolledBack);
    if (reason && isAwaited) return { slot: { state: 'Waiting', since: now }, reason };
  }
  const isSuspended = !demand.active || (!demand.ready && !!outsideWindow(desired, observed.now));
  const isOpen = demand.possible || (!!rollout && demand.remains) || returning.length > 0 || isAhead(recovering);
  if (isOpen && !isSuspended) return { slot };
  // It resumes before the rollouts that were asked for since it began.
  return demand.remains ? { slot: { ...slot, state: 'Waiting' } } : {};
}

function ask({ observed }: PlanState, slot: RolloutSlot | undefined, demand: Demand, rolledBack: boolean): Decision {
  const { fleet, fresh } = observed;
  if (!demand.remains) return {};
  const now = timeOf(observed.now);
  const since = slot?.since ?? now;
  if (!demand.ready) return { slot: { state: 'Waiting', since } };
  const reason = fleet && whyQueued(fleet, since, rolledBack);
  if (reason) return { slot: { state: 'Waiting', since }, reason };
  const held = { slot: { state: 'Held', since: now } } as const;
  if (fleet?.maxConcurrent === undefined) return held;

  const claimed = { slot: { state: 'Claimed', since }, reason: CLAIMING } as const;
  if (slot?.state !== 'Claimed') return claimed;
  // Those that are further back in the queue see this claim, and withdraw their own.
  const rivals = [...inState(fleet.others, 'Held'), ...inState(fleet.others, 'Claimed')];
  if (rivals.length >= fleet.maxConcurrent) return { ...claimed, reason: awaitRollouts(rivals) };
  return fresh ? held : { ...claimed, needsFresh: true };
}

interface Work {
  active: boolean;
  /** An upgrade waits for its snapshot. That waits for the slot, so that it is recent when the first node stops. */
  awaitsSnapshot: boolean;
  /** The nodes that are still to be stopped, those of them whose new claims Kubernetes would provide, and those that may begin now. */
  pending: Candidate[];
  possible: Candidate[];
  allowed: Candidate[];
}

/**
 * Takes, keeps or frees the cluster's slot, and gives the candidates that may go on. The slot is recorded without a
 * limit too, so that a limit which is set later counts the rollouts in progress.
 */
export function withinFleetLimits(
  state: PlanState,
  work: Work,
): StageResult & { candidates: Candidate[]; queued?: boolean } {
  const { desired, observed, record, pools } = state;
  const { active, pending, possible, allowed } = work;
  const rolledBack = isRolledBack(state);
  const marked = { rolledBack: rolledBack || undefined };
  // The rollout goes on where it was once the cluster can be read again.
  if (observed.incomplete && !desired.paused) return { candidates: allowed, record: marked };

  const before = record.rolloutSlot;
  const isLimited = (candidate: Candidate) => needsSlot(state, candidate);
  const upgrades = work.awaitsSnapshot && !desired.upgradeHold?.stalled;
  // For a moment between two nodes, none may be a candidate.
  const continues = !!before && !record.failed && nodesOf(pools).some(isOutdated);
  const demand: Demand = {
    active,
    remains: upgrades || continues || pending.some(isLimited),
    possible: upgrades || possible.some(isLimited),
    ready: (upgrades && active && !outsideWindow(desired, observed.now)) || allowed.some(isLimited),
  };
  const { slot, reason, needsFresh } =
    before?.state === 'Held' ? keep(state, before, demand, rolledBack) : ask(state, before, demand, rolledBack);
  const candidates = slot?.state === 'Held' ? allowed : allowed.filter((candidate) => !isLimited(candidate));
  return {
    candidates,
    record: { ...marked, rolloutSlot: slot },
    reasons: reason && candidates.length === 0 ? [reason] : [],
    queued: !!reason,
    needsFresh,
  };
}

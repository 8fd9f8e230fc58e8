/** The queue in which the clusters of one installation wait to roll out. */
import { sortBy } from 'es-toolkit';
import type { RolloutSlot } from '../api/cluster/record.ts';
import { listed, type Reason, waiting } from '../reason.ts';

export const ROLLOUT_QUEUED = 'RolloutQueued';

/** A cluster, as far as its status bears on the rollouts of the others. */
export interface FleetMember {
  /** `namespace/name`. */
  key: string;
  slot?: RolloutSlot;
  /** Only the queue keeps it from starting. One that is paused, stalled or outside its window holds nobody up. */
  queued: boolean;
  rolledBack: boolean;
}

export interface RolloutLimits {
  maxConcurrent?: number;
  holdAfterRollbacks?: number;
}

export interface Fleet extends RolloutLimits {
  /** The key of the cluster that is being planned. */
  key: string;
  /** The other clusters that have a slot, have asked for one, or have rolled back. */
  others: FleetMember[];
}

/** Further back, a message names only the cluster just ahead, so that a rollout that ends rewrites few statuses. */
const DETAILED_POSITIONS = 5;

const keysOf = (members: FleetMember[]) => listed(members.map(({ key }) => key).sort());

export const inState = (members: FleetMember[], state: RolloutSlot['state']) =>
  members.filter(({ slot }) => slot?.state === state);

/** The clusters whose rollbacks hold new rollouts, if there are enough of them. */
function holdingRollbacks({ holdAfterRollbacks = Infinity }: RolloutLimits, members: FleetMember[]) {
  const rolledBack = members.filter((member) => member.rolledBack);
  return rolledBack.length >= holdAfterRollbacks ? rolledBack : [];
}

/** The clusters that could start if there were a slot for each, in order. An edit that follows a rollback is first. */
function queueOf(limits: RolloutLimits, members: FleetMember[]) {
  const isHolding = holdingRollbacks(limits, members).length > 0;
  const asking = members.filter(
    ({ slot, queued }) => slot?.state === 'Claimed' || (slot?.state === 'Waiting' && queued),
  );
  return sortBy(
    asking.filter(({ rolledBack }) => rolledBack || !isHolding),
    [({ rolledBack }) => Number(!rolledBack), ({ slot }) => slot?.since, 'key'],
  );
}

/** The clusters for which a slot is free. */
export function nextInQueue(limits: RolloutLimits, members: FleetMember[]) {
  const free = (limits.maxConcurrent ?? Infinity) - inState(members, 'Held').length;
  return queueOf(limits, members).slice(0, Math.max(0, free));
}

export const awaitRollouts = (members: FleetMember[], more = '') =>
  waiting(
    ROLLOUT_QUEUED,
    `The rollout waits for ${keysOf(members)}, because of the operator's setting rollouts.maxConcurrent.${more}`,
  );

/** Why a cluster that asked for a slot at this time may not claim one now. */
export function whyQueued(fleet: Fleet, since: string, rolledBack: boolean): Reason | undefined {
  const own: FleetMember = { key: fleet.key, slot: { state: 'Waiting', since }, queued: true, rolledBack };
  const members = [...fleet.others, own];
  const queue = queueOf(fleet, members);
  if (!queue.includes(own)) {
    return waiting(
      ROLLOUT_QUEUED,
      `New rollouts are held by the operator's setting rollouts.holdAfterRollbacks, because a change was rolled back in ${keysOf(holdingRollbacks(fleet, members))}. Fix or revert that change, or pause its cluster.`,
    );
  }
  const ahead = queue.slice(0, queue.indexOf(own));
  const holders = inState(members, 'Held');
  if (holders.length + ahead.length < (fleet.maxConcurrent ?? Infinity)) return undefined;
  if (ahead.length >= DETAILED_POSITIONS)
    return awaitRollouts(ahead.slice(-1), ' That cluster is just ahead in the queue, and more are ahead of it.');
  if (holders.length === 0) return awaitRollouts(ahead);
  return awaitRollouts(holders, ahead.length > 0 ? ` Ahead in the queue: ${keysOf(ahead)}.` : '');
}

/** What to say of a cluster that has no elected manager, or does not answer. */
import { listed, type Reason, waiting } from '../../reason.ts';
import { problemOf } from '../pools/absence.ts';
import { OBSERVER_LAG_MS, becameReadyWithin } from '../pools/arrival.ts';
import { isDurable, namesOf, nodesOf } from '../pools/nodes.ts';
import type { Node, PlanState } from '../state.ts';

/** An election among managers that run is over well within this. */
const ELECTION_MS = 120_000;

/** It may be slow, but nothing is known to hold it up, and it has not used up the rejoin time-out. */
function isStarting(node: Node) {
  const { pod, failing } = node;
  if (failing || problemOf(node)?.stalled) return false;
  if (!pod || pod.deleting) return true;
  // A pod that was ready is starting only if its container has stopped since, or has been started again.
  return !pod.ready && (!pod.everReady || !pod.running || (pod.startedAt ?? Infinity) >= pod.since);
}

/** A manager that starts on a new volume has no vote to bring back. */
function lacksVote({ pod, claim, pool }: Node) {
  const revision = (pod ?? pool.set)?.revision;
  return claim ? claim.marks.uuid !== undefined && !claim.marks.manager : !!revision && !isDurable(revision);
}

function stillStarting({ desired, observed, observation, pools }: PlanState, managers: Node[]) {
  // A pod without the security plugin is ready before the election.
  const grace = observation?.state === 'unreachable' ? OBSERVER_LAG_MS : ELECTION_MS;
  const isNew = (node: Node) => isStarting(node) || becameReadyWithin(grace, node, observed.now);
  const expected = managers.filter((node) => (isNew(node) ? !lacksVote(node) : node.pod?.ready));
  const established = expected.filter((node) => !isNew(node));
  const isMajority = (nodes: Node[]) => nodes.length * 2 > managers.length;
  if (!isMajority(expected) || isMajority(established)) return undefined;
  const names = listed(namesOf(nodesOf(pools).filter(isNew)));
  const allowance = `A node may take ${Math.round(desired.rejoinMs / 1000)} s, which is updateStrategy.rejoinTimeout.`;
  return waiting('NodesStarting', `Nodes are starting: ${names}. ${allowance}`);
}

export function quorumOf(state: PlanState): Reason | undefined {
  const { observed, observation, record, pools } = state;
  if (!observation || observation.state === 'formed') return undefined;
  if (!record.uuid) return waiting('Forming', 'Waiting for the managers to form the cluster.');
  const managers = nodesOf(pools).filter(({ pod, pool }) => (pod ?? pool.set)?.revision.manager);
  const starting = stillStarting(state, managers);
  if (starting) return starting;
  const ready = managers.filter(({ pod }) => pod?.ready);
  if (observation.state === 'unreachable' && ready.length * 2 > managers.length) {
    return waiting(
      'Unreachable',
      `The observer cannot reach the cluster. If an edit has caused this, revert it. ${observation.message}`,
    );
  }
  // A pod that is being replaced is changing now, unless something is known to hold it up.
  const changedAt = (node: Node) =>
    node.pod && !node.pod.deleting ? node.pod.since : problemOf(node) ? 0 : observed.now;
  // A node that we have restarted has the whole rejoin time-out.
  const awaited = record.returning.some(({ until }) => observed.now < Date.parse(until));
  const lastChange = Math.max(...managers.map(changedAt));
  return {
    reason: 'QuorumLost',
    stalled: (observed.now - lastChange > ELECTION_MS && !awaited) || undefined,
    message: `No cluster manager is elected. The cluster returns by itself once a majority of ${listed(namesOf(managers)) || 'its managers'} run on their own volumes. If those volumes are gone for good, restore a snapshot into a new cluster or follow "Lost quorum" in docs/recovery.md: the operator never discards data to form a cluster.`,
  };
}

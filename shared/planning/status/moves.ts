/** What the status says of nodes on marked machines. */
import { firstOf, type Reason, waiting } from '../../reason.ts';
import { describeMachine, whyClientsWouldNotice, whyItCannotMove } from '../disruption/move-obstacles.ts';
import { isLackOfRoom, isTemporary } from '../disruption/move-room.ts';
import { onMarkedMachines } from '../disruption/moves.ts';
import { nodesOf } from '../pools/nodes.ts';
import type { Node, PlanState } from '../state.ts';

export const CANNOT_LIST_NODES = 'The operator cannot list Nodes, so it moves no node by itself.';

function whyItStays(state: PlanState, node: Node) {
  const { paused, restartOnCordon } = state.desired;
  const obstacle = whyItCannotMove(node);
  if (obstacle) return obstacle;
  if (paused) return 'The cluster is paused.';
  const noticed = restartOnCordon && !state.record.disruption?.move && whyClientsWouldNotice(state, node);
  if (noticed) return noticed;
  return node.pool.spec?.ownBudget === 'closed' && !restartOnCordon && node.pod?.scheduled
    ? `The pdb of pool ${node.pool.name} allows no eviction. Relax it, or set updateStrategy.restartOnCordon.`
    : undefined;
}

/** The warning `MoveBlocked`. */
export function whyNodesStay(state: PlanState) {
  const { desired, observed } = state;
  if (!observed.seesMachines) {
    const asked = !!desired.restartOnCordon || desired.pools.some(({ replacesLocalVolumes }) => replacesLocalVolumes);
    return asked
      ? `${CANNOT_LIST_NODES} In place of restartOnCordon and replaceLocalVolumes, cordon the machine and request a Replace operation.`
      : undefined;
  }
  const sentences = onMarkedMachines(state).flatMap((node) => {
    const why = whyItStays(state, node);
    return why && node.pod?.marked ? `${node.name} stays with ${describeMachine(node.pod.marked)}. ${why}` : [];
  });
  return firstOf(sentences, 3).join(' ') || undefined;
}

/** Puts the cause of a move before what its Job waits for. A lack of room is no stall while there is another resort. */
export function withCauseOfMove({ record: { disruption }, pools }: PlanState, awaited: Reason | undefined) {
  const node = disruption?.move && nodesOf(pools).find(({ name }) => name === disruption.nodes[0]?.name);
  if (!awaited || !node || !node.pod?.marked) return awaited;
  const temporary = node.pool.nodes.find(isTemporary);
  const cause = `Moving ${node.name} off ${describeMachine(node.pod.marked)}${temporary ? `, with ${temporary.name} as a temporary node` : ''}.`;
  return isLackOfRoom(awaited) && !disruption.ontoMarked
    ? waiting(awaited.reason, `${cause} Making room for its drain.`)
    : { ...awaited, message: `${cause} ${awaited.message}` };
}

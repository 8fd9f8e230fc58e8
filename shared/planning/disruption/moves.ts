/** Moves nodes off machines that are marked for removal, or have been deleted. */
import { isDown, isLeaving, nodesOf } from '../pools/nodes.ts';
import { lostRoles } from '../pools/roles.ts';
import { expiresSoon } from '../pools/stale.ts';
import type { Node, PlanState } from '../state.ts';
import { outsideWindow } from '../window.ts';
import { afterDrain, type Candidate, mayRecoverShards, restartOf } from './candidates.ts';
import { refusedEvictions } from './evictions.ts';
import { isPinned, whyClientsWouldNotice, whyItCannotMove } from './move-obstacles.ts';
import { ageOfMoveJob, keepsTemporaryNode, refusalOfMove } from './move-room.ts';

/** How long a move that has no room even at its last resort keeps the other nodes waiting. */
const STALLED_MOVE_MS = 300_000;

/** The nodes that are to stay in the cluster, and whose machines are not. */
export const onMarkedMachines = ({ pools }: PlanState) =>
  nodesOf(pools).filter((node) => node.pod?.marked && !node.pod.deleting && !isLeaving(node));

const isBeingMoved = ({ record: { disruption } }: PlanState, { pod }: Node) =>
  !!disruption?.move && disruption.nodes[0]?.podUid === pod?.uid;

function mustMove(state: PlanState, node: Node, refused: ReturnType<typeof refusedEvictions>) {
  const { desired, observed } = state;
  const { pod, claim, host } = node;
  // The pod waits for the machine that has its volume. If a claim that no node has used were replaced too, a
  // provisioner that keeps choosing the marked machine would cause a loop.
  if (!pod?.scheduled) return isPinned(node) && (!!pod?.marked?.deleted || !!host || !!claim?.marks.version);
  // A drain can itself open the budget. If that ended the move, the shards would return and close it again.
  if (isBeingMoved(state, node) || (keepsTemporaryNode(state, node.pool) && node.joined)) return true;
  if (isDown(node)) return pod.startedAt !== undefined && refused.whileUnready(node);
  if (refused.forLastCopy(node)) return true;
  const isEarly = desired.restartOnCordon && refused.isStable && !whyClientsWouldNotice(state, node);
  return isEarly && !outsideWindow(desired, observed.now);
}

/** How the node is stopped. `due` is what the spec alone would do with it. */
function moveOf(state: PlanState, node: Node, due?: Candidate): Candidate | undefined {
  const { pod, claim, host, pool } = node;
  const { set, target } = pool;
  if (!pod || pod.restoring || !set || set.deleting || set.sleeping !== undefined || !target) return undefined;
  if (due?.job === 'none' || lostRoles(node).needsNewVolume || claim?.deleting || due?.action === 'Replace') return due;
  const red = state.observation?.state === 'formed' && state.observation.health === 'red';
  if (due && red && mayRecoverShards(state, due)) return due;
  if (isPinned(node)) return (claim ?? host) && afterDrain(node, 'Replace', pod.revision);
  const restart = restartOf(state, node, pod.revision, target);
  // Nobody is there to give the index a replica, so the node's shards move first.
  const hasLastCopy = state.record.disruption?.keepsVolume ?? refusalOfMove(state)?.reason === 'KeepLastCopy';
  return restart.job === 'restart' && isBeingMoved(state, node) && hasLastCopy
    ? { ...restart, job: 'drain', keepsVolume: true }
    : restart;
}

/** Adds the nodes that must leave their machines to those that must be stopped to meet the spec. */
export function withMoves(state: PlanState, due: Candidate[]): Candidate[] {
  const marked = onMarkedMachines(state);
  if (marked.length === 0 || !state.record.uuid) return due;
  const refused = refusedEvictions(state);
  const dueFor = (node: Node) => due.find((candidate) => candidate.node === node);
  const moves = marked
    .filter((node) => !whyItCannotMove(node) && mustMove(state, node, refused))
    .flatMap((node) => moveOf(state, node, dueFor(node)) ?? []);
  const others = due.filter(({ node }) => !moves.some((move) => move.node === node));
  return [...others, ...moves.map((candidate) => ({ ...candidate, move: true }))];
}

/** A stalled move takes turns with the other moves, and with the nodes whose certificates are about to expire. */
export function nextInTurn(state: PlanState, current: Candidate, candidates: Candidate[]) {
  if (!refusalOfMove(state)?.stalled || ageOfMoveJob(state) < STALLED_MOVE_MS) return undefined;
  const urgent = candidates.filter(({ move, node }) => move ?? expiresSoon(state, node));
  return urgent.length > 1 ? urgent[(urgent.indexOf(current) + 1) % urgent.length] : undefined;
}

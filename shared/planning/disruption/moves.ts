/** Moves nodes off machines that are marked for removal, or have been deleted. */
import { isDown, isDurable, isLeaving, isOnHostPath, nodesOf } from '../pools/nodes.ts';
import { lostRoles } from '../pools/roles.ts';
import type { Node, PlanState } from '../state.ts';
import { outsideWindow } from '../window.ts';
import { afterDrain, type Candidate, mayRecoverShards, restartOf } from './candidates.ts';
import { refusedEvictions } from './evictions.ts';
import { isTemporary, keepsTemporaryNode, refusalOfMove } from './move-room.ts';

const isPinned = ({ claim, pod }: Node) => claim?.local === true || (!!pod && isOnHostPath(pod.revision));

/** The nodes that are to stay in the cluster, and whose machines are not. */
export const onMarkedMachines = ({ pools }: PlanState) =>
  nodesOf(pools).filter((node) => node.pod?.marked && !node.pod.deleting && !isLeaving(node) && !isTemporary(node));

/** Why the node cannot leave its machine, whatever asks for that. */
export function whyItCannotMove(node: Node) {
  const { pod, claim, pool } = node;
  if (claim?.local === 'unknown')
    return 'The operator cannot read its PersistentVolume to see where else it could run.';
  if (isPinned(node) && !pool.spec?.replacesLocalVolumes) {
    return `Its volume is on that machine. Set persistence.replaceLocalVolumes in pool ${pool.name}, or request a Replace operation.`;
  }
  return pod?.marked?.obstacle;
}

/** Searches would notice its restart, because no other node can take its shards meanwhile. */
export const isOnlyDataNode = ({ pools }: PlanState, node: Node) =>
  !!node.pod?.revision.data &&
  isDurable(node.pod.revision) &&
  !isPinned(node) &&
  !nodesOf(pools).some((other) => other !== node && other.pod?.revision.data);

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
  const isEarly = desired.restartOnCordon && refused.isStable && !isOnlyDataNode(state, node);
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

import type { DisruptionRequest } from '../disruption-request.ts';
import { nodesOf } from '../pools/nodes.ts';
import { lostRoles } from '../pools/roles.ts';
import type { Node, PlanState } from '../state.ts';
import {
  afterDrain,
  blocksBrokenNode,
  type Candidate,
  isBlank,
  isSafeToDelete,
  mayRecoverShards,
  restartOf,
  withoutPermit,
} from './candidates.ts';
import { drillCandidates } from './drill.ts';
import { isStillPending } from './request.ts';

/** How a requested node is stopped. `due` is what the spec alone would do with it. */
function candidateFor(
  state: PlanState,
  { action }: DisruptionRequest,
  node: Node,
  due?: Candidate,
): Candidate | undefined {
  const { pod, claim, host, pool } = node;
  const { set, target } = pool;
  if (!set || set.deleting || set.sleeping !== undefined || !target || pod?.deleting || pod?.restoring)
    return undefined;
  if (due && blocksBrokenNode(due)) return undefined;
  if (due?.job === 'none' || lostRoles(node).needsNewVolume || claim?.deleting || claim?.phase === 'Lost') return due;
  const red = state.observation?.state === 'formed' && state.observation.health === 'red';
  if (due && red && mayRecoverShards(state, due)) return due;
  const runs = pod?.revision ?? set.revision;
  if (action === 'Replace' && claim)
    return isBlank(node) ? withoutPermit(node, 'Replace') : afterDrain(node, 'Replace', runs);
  if (action === 'Replace' && host) return pod && afterDrain(node, 'Replace', runs);
  return isSafeToDelete(state, node) ? withoutPermit(node, 'Restart') : restartOf(state, node, runs, target);
}

/** Adds the requested nodes to those that must be stopped to meet the spec. */
export function withRequested(state: PlanState, due: Candidate[]): Candidate[] {
  const { request } = state.desired;
  if (!request) return due;
  const nodes = nodesOf(state.pools).filter((node) => isStillPending(request, node));
  const dueFor = (node: Node) => due.find((candidate) => candidate.node === node);
  const requested =
    request.action === 'Drill'
      ? drillCandidates(state, request, nodes)
      : nodes.flatMap((node) => candidateFor(state, request, node, dueFor(node)) ?? []);
  const others = due.filter(({ node }) => !requested.some((candidate) => candidate.node === node));
  return [...others, ...requested.map((candidate) => ({ ...candidate, request: request.key }))];
}

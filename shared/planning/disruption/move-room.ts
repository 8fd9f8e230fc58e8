/**
 * Finds room for the shards and the vote of a node that moves. Only the drain Job knows whether there is any, so each
 * of its refusals leads to the next resort: the nodes on unmarked machines, a temporary node, and then every node.
 */
import type { ClusterRecord, Disruption } from '../../api/cluster/record.ts';
import type { Reason } from '../../reason.ts';
import { DISRUPTION_LANE } from '../jobs/lanes.ts';
import { namesOf, nodesOf } from '../pools/nodes.ts';
import { type Node, own, type PlanState, type Pool, type StageResult } from '../state.ts';
import { whyItCannotMove } from './move-obstacles.ts';

export const isLackOfRoom = ({ reason, stalled }: Reason) =>
  !!stalled && ['RoomElsewhere', 'NodeEmpty', 'ManagerRemains'].includes(reason);

export const keepsTemporaryNode = ({ record }: PlanState, { name }: Pool) =>
  own(record.temporaryNodes ?? {}, name) === 'Needed';

export const isTemporary = ({ ordinal, pool }: Node) => ordinal === pool.spec?.replicas && ordinal < pool.wanted;

/** Kubernetes refuses its pod, or the pod has not become ready in time. It is still wanted, but no move waits for it. */
export const isMissingTemporary = (node: Node) =>
  isTemporary(node) && (node.pod ? node.failing && !node.pod.everReady : !!node.pool.set?.problem);

const jobOfMove = ({ record: { disruption, jobs } }: PlanState) =>
  disruption?.move && disruption.stage === 'Preparing'
    ? jobs.find(
        ({ lane, key, withdrawnAt }) => lane === DISRUPTION_LANE && !withdrawnAt && key.startsWith(`${disruption.id}-`),
      )
    : undefined;

export function ageOfMoveJob(state: PlanState) {
  const job = jobOfMove(state);
  return job ? state.observed.now - Date.parse(job.createdAt) : 0;
}

/** What the Job of the move in progress is waiting for. */
export function refusalOfMove(state: PlanState) {
  const job = jobOfMove(state);
  return job && state.observed.jobs.get(job.name)?.configMap?.progress;
}

/** The data nodes that are drained together with one that moves, so that no shard goes to a marked machine. */
export const drainedWith = ({ pools }: PlanState, { move, ontoMarked, keepsVolume }: Disruption) =>
  move && !ontoMarked && !keepsVolume
    ? namesOf(nodesOf(pools).filter(({ pod }) => pod?.marked && pod.scheduled && pod.revision.data))
    : [];

/** A temporary node stays while any other node of its pool has yet to move, so that one serves all their moves. */
function temporaryNodesOf(state: PlanState): NonNullable<ClusterRecord['temporaryNodes']> {
  const entries = state.pools.flatMap((pool) => {
    const { name, spec, nodes, wanted } = pool;
    if (!spec || !own(state.record.temporaryNodes ?? {}, name)) return [];
    if (!keepsTemporaryNode(state, pool)) return nodes.length > wanted ? [[name, 'Leaving'] as const] : [];
    const isNeeded = nodes.some(
      (node) => node.ordinal < spec.replicas && node.pod?.marked && node.pod.scheduled && !whyItCannotMove(node),
    );
    return [[name, isNeeded ? 'Needed' : 'Leaving'] as const];
  });
  return Object.fromEntries(entries);
}

/** Whether the Job has refused although it had waited for the temporary node, or that node does not come. */
function isTemporaryNoHelp(state: PlanState, pool: Pool) {
  const node = pool.nodes.find(isTemporary);
  const { expected } = jobOfMove(state)?.input ?? {};
  // A policy may refuse the StatefulSet's new size.
  if (!node) return ageOfMoveJob(state) >= state.desired.rejoinMs;
  return isMissingTemporary(node) || (Array.isArray(expected) && expected.includes(node.name));
}

/** Records the next resort, and gives up the temporary nodes that are no longer needed. Pools follow in the next plan. */
export function makeRoom(state: PlanState): StageResult {
  const { desired, record, pools } = state;
  const { disruption } = record;
  if ((!disruption?.move && !record.temporaryNodes) || state.observed.awaitsMachines) return {};
  const temporary = temporaryNodesOf(state);
  const kept = { temporaryNodes: Object.keys(temporary).length > 0 ? temporary : undefined };
  const pool = pools.find(({ name }) => name === disruption?.pool);
  const node = pool?.nodes.find(({ name }) => name === disruption?.nodes[0]?.name);
  const refusal = refusalOfMove(state);
  // A node whose pod is gone may still be a member for a moment, and needs no room once it has left.
  const isThere = node?.pod?.marked && node.pod.scheduled;
  if (!disruption || !pool?.spec || !isThere || !refusal || !isLackOfRoom(refusal)) return { record: kept };

  if (!keepsTemporaryNode(state, pool) && !desired.lacksSpareCertificate)
    return { record: { temporaryNodes: { ...temporary, [pool.name]: 'Needed' } } };
  const isLastResort = !!desired.lacksSpareCertificate || isTemporaryNoHelp(state, pool);
  return { record: { ...kept, ...(isLastResort && { disruption: { ...disruption, ontoMarked: true } }) } };
}

import { listed, type Reason, stalled } from '../../reason.ts';
import type { DisruptionRequest } from '../disruption-request.ts';
import { isLeaving, namesOf, nodesOf } from '../pools/nodes.ts';
import type { Node, PlanState } from '../state.ts';
import { whyDrillCannotBegin } from './drill.ts';

function inScope({ observation, pools }: PlanState, { scope }: DisruptionRequest) {
  const elected = observation?.state === 'formed' ? observation.manager : undefined;
  const nodes = nodesOf(pools).filter(
    (node) =>
      (scope.node === undefined ? !isLeaving(node) : node.name === scope.node) &&
      (scope.pool === undefined || node.pool.name === scope.pool) &&
      (scope.zone === undefined || node.pod?.zone === scope.zone),
  );
  if (scope.pick === 'ElectedManager') return nodes.filter(({ name }) => name === elected);
  if (scope.pick !== 'DataNode') return nodes;
  const holders = nodes.filter(({ pod }) => pod?.revision.data);
  const others = holders.filter(({ name }) => name !== elected);
  return (others.length > 0 ? others : holders).slice(-1);
}

function noneInScope({ desired, pools }: PlanState, { scope }: DisruptionRequest) {
  const has = (what: string, names: string[]) =>
    `Cluster ${desired.name} has no ${what}. It has ${listed(names, 10) || 'none'}.`;
  if (scope.zone !== undefined) {
    const zones = [...new Set(nodesOf(pools).flatMap(({ pod }) => pod?.zone ?? []))].sort();
    const advice = zones.length > 0 ? '' : ' Nodes know their zone only with spec.zoneAwareness.';
    return has(`zone "${scope.zone}"`, zones) + advice;
  }
  if (scope.pool !== undefined) return has(`pool "${scope.pool}" with nodes`, namesOf(pools));
  return has(`${scope.pick ? 'data ' : ''}node${scope.node ? ` "${scope.node}"` : ''}`, namesOf(nodesOf(pools)));
}

/** The nodes that the request means, or why it cannot begin: not at all if `stalled`, else not yet. */
export function chooseTargets(state: PlanState, request: DisruptionRequest): Node[] | Reason {
  const problem = request.action === 'Drill' && whyDrillCannotBegin(state, request);
  if (problem) return problem;
  const nodes = inScope(state, request);
  return nodes.length > 0 ? nodes : stalled('NodeNotFound', noneInScope(state, request));
}

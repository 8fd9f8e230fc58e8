/** Why a node does not count as joined. */
import { agreeing, listed, type Reason, stalled, waiting } from '../../reason.ts';
import { namesOf } from './nodes.ts';
import type { Node, PlanState } from '../state.ts';

export function problemOf({ pod, claim, host, pool }: Node) {
  const problem = (claim?.phase === 'Bound' ? undefined : claim?.problem) ?? (pod ? pod.problem : pool.set?.problem);
  if (!problem || !host || pod?.scheduled !== false) return problem;
  const advice = `Its data is in a hostPath on ${host.name}, so it can run only there. To move it, ask for a Replace operation.`;
  return { ...problem, message: `${problem.message} ${advice}` };
}

/** OpenSearch runs and is a member of the cluster. Only Kubernetes holds the pod back. */
export const isUnreadyMember = ({ membership }: PlanState, { pod }: Node) =>
  !!pod && !pod.ready && !pod.deleting && !!membership?.members.some(({ podUid }) => podUid === pod.uid);

/** Says which of these nodes are members whose pods are not ready, if any are. */
export function whyUnready(state: PlanState, nodes: Node[]): Reason | undefined {
  const unready = nodes.filter((node) => isUnreadyMember(state, node));
  if (unready.length === 0) return undefined;
  const say = unready.some(({ failing }) => failing) ? stalled : waiting;
  const fact = agreeing(
    unready.length,
    'has joined the cluster, but its pod is not ready',
    'have joined the cluster, but their pods are not ready',
  );
  const cause = unready.find(({ pod }) => pod?.unreadyCause)?.pod?.unreadyCause ?? '';
  return say('NodeNotReady', `${listed(namesOf(unready))} ${fact}. ${cause}`.trim());
}

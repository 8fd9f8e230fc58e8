/** What keeps a node on its marked machine, and so also from being stopped there. */
import { waiting } from '../../reason.ts';
import type { Marked } from '../model.ts';
import { isDurable, isOnHostPath, nodesOf } from '../pools/nodes.ts';
import type { Node, PlanState } from '../state.ts';
import type { Candidate } from './candidates.ts';

export const describeMachine = ({ machine, mark }: Marked) => `Kubernetes node ${machine}, which ${mark}`;

export const isPinned = ({ claim, pod }: Node) => claim?.local === true || (!!pod && isOnHostPath(pod.revision));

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

/** Why clients would notice the node's move. A node that gives up its volume hands its shards and its vote over first. */
export function whyClientsWouldNotice({ pools }: PlanState, node: Node) {
  const { revision } = node.pod ?? {};
  if (!revision || !isDurable(revision) || isPinned(node)) return undefined;
  const countOf = (role: 'data' | 'manager') => nodesOf(pools).filter(({ pod }) => pod?.revision[role]).length;
  if (revision.data && countOf('data') === 1) return 'Searches would notice an early restart of the only data node.';
  return revision.manager && countOf('manager') < 3
    ? 'With fewer than three cluster managers, an early restart of one could stop writes.'
    : undefined;
}

/** The pod serves now, and its successor would be `Pending` for as long as the mark lasts. */
function wouldBeStranded({ node, action, job, move }: Candidate) {
  const { marked, ready } = node.pod ?? {};
  if (!marked || marked.tolerated || !ready || move || action === 'Remove' || job === 'drill') return false;
  return !!marked.obstacle || (action === 'Restart' && isPinned(node));
}

/** A rollout or a request does not stop a node that could not come back. */
export function withSomewhereToRun(candidates: Candidate[]) {
  const reasons = candidates
    .filter(wouldBeStranded)
    .slice(0, 1)
    .flatMap(({ node: { name, pod } }) => {
      if (!pod?.marked) return [];
      const why = pod.marked.obstacle ?? 'Its volume is on that machine.';
      const message = `Waiting to stop ${name}, whose pod could not start again off ${describeMachine(pod.marked)}. ${why}`;
      return waiting('MoveBlocked', message);
    });
  return { candidates: candidates.filter((candidate) => !wouldBeStranded(candidate)), reasons };
}

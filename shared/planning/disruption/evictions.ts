/** Which evictions could destroy data, and so which of them the budgets refuse however long a drain waits. */
import { holdsState, nodesOf } from '../pools/nodes.ts';
import type { Node, PlanState, Pool } from '../state.ts';

/** A drained machine is often deleted next, so a volume on its own disk counts like an emptyDir. */
export function localityOf({ pod, claim, pool }: Node) {
  const revision = (pod ?? pool.set)?.revision;
  return !!revision && holdsState(revision) && (revision.volume !== 'claim' || claim?.local);
}

/** The observer's members count, not a Job's: shards also look settled while the only node that could take them is away. */
export function withEveryNode({ observation, pools }: PlanState) {
  if (observation?.state !== 'formed') return undefined;
  const seen = new Set(observation.members.map(({ podUid }) => podUid));
  return nodesOf(pools).every(({ pod, joined }) => pod && joined && seen.has(pod.uid)) ? observation : undefined;
}

/** A pool with local data is under the cluster's budget, unless its own allows no eviction at all. */
const sharesBudget = ({ spec, nodes }: Pool) =>
  !spec?.ownBudget || (spec.ownBudget === 'open' && nodes.some(localityOf));

export function refusedEvictions(state: PlanState) {
  const whole = withEveryNode(state);
  const exposed = nodesOf(state.pools).filter(localityOf);
  // While a node is away or shards recover, copies are the last ones only for the moment.
  const lastCopies = whole?.settled ? whole.lastCopies : undefined;
  const isGuarded = exposed.some(({ name }) => lastCopies?.some(({ node }) => node === name));
  return {
    isStable: !!whole?.settled,
    /** One node's last copy closes the budget for every pod under it. */
    forLastCopy: ({ pool }: Node) => isGuarded && sharesBudget(pool),
    /** Only a budget without local data lets a pod that is not ready go. */
    whileUnready: ({ pool }: Node) => sharesBudget(pool) && exposed.some((other) => sharesBudget(other.pool)),
  };
}

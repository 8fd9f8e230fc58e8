import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { PoolSpec } from '../../../shared/api/cluster/spec.ts';
import type { Manifest } from '../../../shared/kubernetes/api.ts';
import type { Budget } from '../../../shared/kubernetes/kinds.ts';
import { budgetName, labels, poolBudgetName } from '../../../shared/names.ts';
import type { Budget as Decision } from '../../../shared/planning/status/budget.ts';
import { ownedMetadata, poolSelector } from '../../runtime/metadata.ts';

const allowance = ({ minAvailable, maxUnavailable = 1 }: PoolSpec['pdb'] = {}) =>
  minAvailable === undefined ? { maxUnavailable } : { minAvailable };

const MORE_THAN_ANY_CLUSTER = 1_000_000;

/** Only an integer `minAvailable` is counted without the StatefulSets' sizes, and so holds beside a pod that none of them counts. */
export const noEviction = (extraPod: boolean) =>
  extraPod ? { minAvailable: MORE_THAN_ANY_CLUSTER } : { maxUnavailable: 0 };

export const isClosed = (spec: Budget['spec'], extraPod = false) =>
  spec?.minAvailable === MORE_THAN_ANY_CLUSTER || (!extraPod && spec?.maxUnavailable === 0);

/** Kubernetes rounds a percentage up. */
const podsIn = (count: number | string, replicas: number) =>
  typeof count === 'number' ? count : Math.ceil((parseInt(count) * replicas) / 100);

export function allowsEviction({ replicas, pdb: { minAvailable, maxUnavailable = 1 } = {} }: PoolSpec) {
  return minAvailable === undefined ? podsIn(maxUnavailable, replicas) > 0 : podsIn(minAvailable, replicas) < replicas;
}

/** Ours comes first. Kubernetes cannot evict a pod that two budgets select, so ours leaves out pools with their own. */
export function renderBudgets(
  cluster: Cluster,
  {
    open,
    disrupting,
    local = [],
    guarded = [],
    extraPod = false,
  }: Pick<Decision, 'open' | 'disrupting'> & Partial<Decision>,
): Manifest<Budget>[] {
  const budget = (name: string, spec: Budget['spec'], extraLabels = {}): Manifest<Budget> => ({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: ownedMetadata(cluster, name, extraLabels),
    spec,
  });
  // Two evictions at once could take both copies of a shard, so all pods with local data share the one that ours allows.
  const withOwn = cluster.spec.nodePools.filter(
    (pool) => pool.pdb?.enable && !(local.includes(pool.component) && allowsEviction(pool)),
  );
  const values = withOwn.map(({ component }) => component).sort();
  const selector = {
    matchLabels: { [labels.cluster]: cluster.name },
    matchExpressions: [
      { key: labels.pool, operator: 'Exists' },
      ...(values.length > 0 ? [{ key: labels.pool, operator: 'NotIn', values }] : []),
    ],
  };
  const closed = withOwn.filter(
    (pool) => disrupting || guarded.includes(pool.component) || (extraPod && !allowsEviction(pool)),
  );
  // A pod that is not ready closes the budget, and would hold up a drain for ever. With local data it must, because it
  // may have the last copy of a shard. While a node restarts, it may also be about to be ready.
  const unready = (hasLocalData: boolean) =>
    !disrupting && !hasLocalData && { unhealthyPodEvictionPolicy: 'AlwaysAllow' };
  const sharesLocalData = local.some((pool) => !values.includes(pool));
  return [
    budget(budgetName(cluster.name), {
      selector,
      ...unready(sharesLocalData),
      ...(open ? { maxUnavailable: 1 } : noEviction(extraPod)),
    }),
    ...withOwn.map((pool) =>
      budget(
        poolBudgetName(cluster.name, pool.component),
        {
          selector: { matchLabels: poolSelector(cluster, pool.component) },
          ...(allowsEviction(pool) && unready(local.includes(pool.component))),
          ...(closed.includes(pool) ? noEviction(extraPod) : allowance(pool.pdb)),
        },
        { [labels.pool]: pool.component },
      ),
    ),
  ];
}

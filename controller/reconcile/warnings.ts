import { sumBy } from 'es-toolkit';
import { ignoredWarning } from '../../shared/api/cluster/ignored.ts';
import { type Cluster, clusters } from '../../shared/api/cluster/resource.ts';
import { pods } from '../../shared/kubernetes/kinds.ts';
import type { Observed } from '../../shared/planning/model.ts';
import type { Plan } from '../../shared/planning/plan.ts';
import { agreeing, listed } from '../../shared/reason.ts';
import { statusOf } from '../cluster/status.ts';
import { standbyWarnings } from '../resources/backup/standby.ts';
import { undeclaredRepository } from '../resources/backup/undeclared.ts';
import type { Context } from '../runtime/context.ts';
import { ofPools } from '../runtime/metadata.ts';
import { claimNameOf } from '../workloads/read/objects.ts';
import { isManager } from '../workloads/render/inputs.ts';
import { mmapDisabled } from '../workloads/render/reports.ts';
import { managersNotSpread } from './manager-spread.ts';

const about = (names: string[], message: (list: string) => string) =>
  names.length > 0 ? message(listed(names)) : undefined;

/** What a user should know although nothing waits for it, by the type of the condition that says it. */
export function warningsOf(
  context: Context,
  cluster: Cluster,
  observed: Observed,
  { record, summary, budget, moveBlocked, jobs }: Plan,
) {
  const { nodePools, zoneAwareness } = cluster.spec;
  const nodePods = ofPools(context, pods, cluster);
  const resource = context.cache.get(clusters, cluster);
  const conditions = resource && statusOf(resource).conditions;
  const withoutMmap = nodePods.filter(mmapDisabled);
  const unused = observed.claims.filter(
    ({ pool, ordinal, deleting }) =>
      !deleting && ordinal >= (summary.pools?.find(({ name }) => name === pool)?.nodes ?? 0),
  );
  const standby = standbyWarnings(cluster, { record, jobs }, observed.now);
  return {
    Outage: record.disruption?.permit?.outage ?? record.outage,
    EvictionBlocked: budget.warning,
    MoveBlocked: moveBlocked,
    MmapDisabled: about(
      withoutMmap.map(({ metadata }) => metadata.name).sort(),
      (list) =>
        `${list} ${agreeing(withoutMmap.length, 'runs', 'run')} without mmap, which is slower, because vm.max_map_count is below 262144 on ${agreeing(withoutMmap.length, 'its host', 'their hosts')}. Raise it there; it takes effect when a pod is next created.`,
    ),
    Disposable: about(
      nodePools.filter((pool) => isManager(pool) && pool.persistence?.emptyDir).map(({ component }) => component),
      (list) =>
        `The managers of pool ${list} keep the cluster's state in emptyDir volumes. If most of their pods are deleted at once, the cluster is lost.`,
    ),
    ManagersNotSpread: managersNotSpread({
      pods: nodePods,
      replicas: sumBy(observed.sets, ({ revision, replicas }) => (revision.manager ? replicas : 0)),
      zoneAware: !!zoneAwareness && context.config.readNodes,
      earlier: conditions?.find(({ type }) => type === 'ManagersNotSpread')?.message,
    }),
    UnusedClaims: about(
      record.disruption ? [] : unused.map(({ node }) => claimNameOf(context, cluster, node)).sort(),
      (list) =>
        `No node uses ${list}. The operator keeps a claim that it has not seen to be empty until you delete it.`,
    ),
    ZoneAwarenessOff:
      zoneAwareness && !context.config.readNodes
        ? 'spec.zoneAwareness has no effect: this installation of the operator may not read Nodes.'
        : undefined,
    RepositoryUndeclared: undeclaredRepository(context, cluster),
    StandbyLagging: standby.lagging,
    StandbyFailing: standby.failing,
    FieldsIgnored: ignoredWarning(cluster.spec),
  };
}

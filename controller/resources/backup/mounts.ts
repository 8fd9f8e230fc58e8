/** What a restore with `searchable` needs of its cluster. */
import { sumBy } from 'es-toolkit';
import major from 'semver/functions/major.js';
import type { ClusterSpec } from '../../../shared/api/cluster/spec.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { hasWarmRole, warmRoleOf } from '../../../shared/api/cluster/warm-role.ts';
import { listed, type Reason, stalled, waiting } from '../../../shared/reason.ts';

const warmPools = ({ general, nodePools }: ClusterSpec) =>
  nodePools.filter(({ roles, replicas }) => replicas > 0 && hasWarmRole(roles, general.version));

/** One replica keeps a mounted index available through a restart, if there is a second node for it. */
export const mountReplicas = (spec: ClusterSpec) => (sumBy(warmPools(spec), ({ replicas }) => replicas) > 1 ? 1 : 0);

const lacksWarmPool = (spec: ClusterSpec) =>
  warmPools(spec).length > 0
    ? undefined
    : stalled(
        'NoWarmPool',
        `No pool can serve a mounted index. Add one with the role ${warmRoleOf(spec.general.version)}, and this restore begins.`,
      );

/** Why a mount cannot begin. It waits and does not fail, because retention keeps the snapshot of an open request. */
export function whyNotMountable(spec: ClusterSpec, { version, pools = [] }: ClusterStatus): Reason | undefined {
  if (version && major(version) < major(spec.general.version))
    return waiting('AwaitingUpgrade', `Waiting for the upgrade to ${spec.general.version} to end.`);
  const names = warmPools(spec).map(({ component }) => component);
  const isServed = pools.some(({ name, ready, updated }) => names.includes(name) && ready > 0 && updated > 0);
  return (
    lacksWarmPool(spec) ??
    (isServed ? undefined : waiting('AwaitingWarmNode', `Waiting for a node of pool ${listed(names)}.`))
  );
}

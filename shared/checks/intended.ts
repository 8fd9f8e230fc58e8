import { sumBy } from 'es-toolkit';
import type { ClusterRecord } from '../api/cluster/record.ts';
import type { ClusterSpec } from '../api/cluster/spec.ts';
import { CLUSTER_BLOCKS } from '../contracts/cluster-state.ts';
import type { Intended } from '../contracts/jobs/checks.ts';

export const CREATE_INDEX_BLOCK = 'cluster.blocks.create_index';

export function intendedOf(
  { clusterSettings, nodePools, checks, standby }: ClusterSpec,
  { settings, undo }: Pick<ClusterRecord, 'settings' | 'undo'>,
): Intended {
  // A key that has left the spec stays in the record until a Job has reset it.
  const restricts = (key: string) =>
    key in clusterSettings ? !/^false$/i.test(String(clusterSettings[key])) : settings.includes(key);
  const dataPools = nodePools.filter(({ roles }) => roles.includes('data'));
  return {
    settings: [...CLUSTER_BLOCKS, CREATE_INDEX_BLOCK].filter(restricts),
    limitsAllocation: undo.allocation !== undefined,
    ...(standby && { standby: true }),
    dataNodes: sumBy(dataPools, ({ replicas }) => replicas),
    dataPools: Object.fromEntries(dataPools.map(({ component, replicas }) => [component, replicas])),
    speedup: checks?.speedup ?? 1,
  };
}

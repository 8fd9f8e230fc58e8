import { sumBy } from 'es-toolkit';
import type { ClusterRecord } from '../api/cluster/record.ts';
import type { ClusterSpec } from '../api/cluster/spec.ts';
import { CLUSTER_BLOCKS } from '../contracts/cluster-state.ts';
import type { Intended } from '../contracts/jobs/checks.ts';
import { ALLOCATION } from '../safety/converge.ts';

export const CREATE_INDEX_BLOCK = 'cluster.blocks.create_index';

export function intendedOf(
  { clusterSettings, nodePools, checks }: ClusterSpec,
  { settings, undo }: Pick<ClusterRecord, 'settings' | 'undo'>,
): Intended {
  // A key that has left the spec stays in the record until a Job has reset it.
  const restricts = (key: string) =>
    key in clusterSettings ? !/^(false|all)$/i.test(String(clusterSettings[key])) : settings.includes(key);
  return {
    settings: [...CLUSTER_BLOCKS, CREATE_INDEX_BLOCK, ALLOCATION].filter(restricts),
    limitsAllocation: undo.allocation !== undefined,
    dataNodes: sumBy(nodePools, ({ roles, replicas }) => (roles.includes('data') ? replicas : 0)),
    speedup: checks?.speedup ?? 1,
  };
}

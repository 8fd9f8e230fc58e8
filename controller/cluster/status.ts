import { type ClusterRecord, EMPTY_RECORD } from '../../shared/api/cluster/record.ts';
import type { OpenSearchCluster } from '../../shared/api/cluster/resource.ts';
import { clusterStatus, type ClusterStatus } from '../../shared/api/cluster/status.ts';

export const statusOf = (resource: OpenSearchCluster) => clusterStatus.parse(resource.status ?? {});

export const recordOf = ({ record, clusterUUID, restoredFrom, standby }: ClusterStatus): ClusterRecord => ({
  ...(record ?? EMPTY_RECORD),
  uuid: clusterUUID,
  ...(restoredFrom && { restoredFrom }),
  ...(standby && { standby }),
});

import type { ClusterState } from '../contracts/cluster-state.ts';
import { isMounted } from './tiers.ts';

/**
 * The indices that bundled plugins create unasked, some with a fixed replica. Each pattern is narrow, so that it matches
 * no index of a user, such as a renamed copy. The audit log is not here, because its replicas are the user's decision.
 */
const PLUGIN_INDICES = [
  /^top_queries-\d{4}\.\d\d\.\d\d-\d{5}$/,
  /^\.opendistro-ism-(config|managed-index-history-[\d.-]+)$/,
  /^\.(opendistro-job-scheduler-lock|job-scheduler-history|opensearch-control-center)$/,
  /^\.opendistro-alerting-(config|alerts|queries(-\d+)?|alert-history-[\d.-]+)$/,
  /^\.opendistro-anomaly-(detectors|detector-jobs|checkpoints|detection-state|results-history-[\d.-]+)$/,
  /^\.opendistro-(reports-(definitions|instances)|asynchronous-search-response)$/,
  /^\.opensearch-(knn-models|notebooks|observability|notifications-config|sap-log-types-config)$/,
  /^\.plugins-(ml-(config|model|model-group|task|connector)|flow-framework-(config|state|templates))$/,
  /^\.(ql-datasources|replication-metadata-store)$/,
];

export const isPluginIndex = (name: string) => PLUGIN_INDICES.some((pattern) => pattern.test(name));

export const remainingDataNodes = ({ members }: ClusterState, leaving: string[]) =>
  members.filter(({ name, holdsData }) => holdsData && !leaving.includes(name)).length;

/** The indices that need more data nodes than would remain, each with its number of replicas. */
export function tooManyReplicas(cluster: ClusterState, leaving: string[]) {
  if (!cluster.members.some(({ name, holdsData }) => holdsData && leaving.includes(name))) return [];
  const remaining = remainingDataNodes(cluster, leaving);
  return Object.entries(cluster.leastReplicas).filter(
    ([index, replicas]) => replicas >= remaining && !isMounted(cluster, index),
  );
}

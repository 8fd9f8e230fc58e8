/** Weighted routing, with the checks that OpenSearch makes. */
import { effective, splitNames } from '../../../../shared/contracts/cluster-state.ts';
import type { Write } from '../../../../shared/safety/converge.ts';
import type { Cluster, Process } from './state.ts';

export const isSteeredAround = ({ weights }: Cluster, { podUid }: Process) =>
  weights?.attribute === 'pod_uid' && weights.values[podUid] === 0;

function takes({ members, awareness }: Cluster, values: Record<string, number>) {
  const given = members.filter(({ revision }) => revision.data).map(({ podUid }) => values[podUid]);
  const zeros = given.filter((weight) => weight === 0).length;
  return (
    splitNames(effective(awareness)).includes('pod_uid') && !given.includes(undefined) && zeros * 2 <= given.length
  );
}

/** A write that OpenSearch refuses changes nothing. */
export function writeWeights(cluster: Cluster, write: Extract<Write, { version: number }>) {
  if (write.version !== (cluster.weights?.version ?? -1)) return;
  const version = write.version + 1;
  if (write.kind === 'setWeights') {
    if (takes(cluster, write.values)) cluster.weights = { version, attribute: 'pod_uid', values: write.values };
  } else if (cluster.weights?.attribute === 'pod_uid') cluster.weights = { version, values: {} };
}

/** Gives a preview what the controller knows of machines that are marked for removal. */
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { ignoreStatus } from '../../../shared/kubernetes/api.ts';
import { nodes } from '../../../shared/kubernetes/kinds.ts';
import type { Observed } from '../../../shared/planning/model.ts';
import { CANNOT_LIST_NODES } from '../../../shared/planning/status/moves.ts';
import type { Context } from '../../runtime/context.ts';
import { machineOf } from '../../runtime/machines.ts';
import { withLocality } from '../../workloads/read/locality.ts';
import { withMarks } from '../../workloads/read/marks.ts';
import type { Revision } from '../../workloads/render/revision.ts';

interface Inputs {
  cluster: Cluster;
  status: ClusterStatus;
  revisions: Revision[];
  unknown: (what: string) => void;
}

export async function withPreviewedMarks(context: Context, observed: Observed, inputs: Inputs): Promise<Observed> {
  const { cluster, status, revisions, unknown } = inputs;
  const { conditions = [] } = status;
  const { nodePools, updateStrategy } = cluster.spec;
  const mayMove =
    [updateStrategy.restartOnCordon, observed.record.disruption?.move, observed.record.temporaryNodes].some(Boolean) ||
    nodePools.some(({ persistence }) => persistence?.replaceLocalVolumes) ||
    conditions.some(({ type }) => type === 'EvictionBlocked' || type === 'MoveBlocked');
  if (!mayMove || observed.pods.length === 0) return { ...observed, seesMachines: true };
  // The installation's config is not for every user to read, but the status tells when it cannot move nodes.
  if (!context.config.readNodes || conditions.some(({ message }) => message.includes(CANNOT_LIST_NODES)))
    return observed;
  const listed = await context.kubernetes.list(nodes, undefined).catch(ignoreStatus(403));
  if (!listed) {
    unknown('Which nodes move off machines that are cordoned or tainted: you may not list Nodes.');
    return { ...observed, seesMachines: true };
  }
  const machines = new Map(listed.map((node) => [node.metadata.name, machineOf(node)]));
  const seeing = { ...context, machines: { all: () => machines, isAwaited: () => false } };
  return withMarks(seeing, cluster, revisions, await withLocality(context, cluster, observed));
}

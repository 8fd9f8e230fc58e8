import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { Resource, Stored } from '../../../shared/kubernetes/api.ts';
import { type Claim, claims, type Pod, type StatefulSet } from '../../../shared/kubernetes/kinds.ts';
import { bytes } from '../../../shared/kubernetes/quantity.ts';
import { annotations, claimName, NODE_CONTAINER, nodeName } from '../../../shared/names.ts';
import type { ClaimMarks, ObservedClaim, ObservedPod, ObservedSet } from '../../../shared/planning/model.ts';
import type { Context } from '../../runtime/context.ts';
import { hasDeletedOwner, ofPools, poolOf } from '../../runtime/metadata.ts';
import { lacksRoleForVolume, newerVersionOnVolume } from '../render/reports.ts';
import { readClaimTemplate } from '../render/stateful-set.ts';
import { dataVolumeOf } from '../render/volumes.ts';
import { conditionOf, containerOf, crashLoopOf, podProblemOf } from './pod-problems.ts';
import { readRevisionInfo, shapeOf } from './revision-info.ts';

const optional = <T>(text: string | undefined, parse: (text: string) => T) =>
  text === undefined ? undefined : parse(text);

const common = (object: Stored<Resource>, cluster: Cluster) => ({
  uid: object.metadata.uid,
  resourceVersion: object.metadata.resourceVersion,
  pool: poolOf(object) ?? '',
  createdAt: Date.parse(object.metadata.creationTimestamp),
  deleting: object.metadata.deletionTimestamp !== undefined || hasDeletedOwner(object, cluster),
  fence: optional(object.metadata.annotations?.[annotations.fence], Number),
});

const ordinalOf = ({ metadata }: Stored<Resource>) => Number(metadata.name.split('-').at(-1));

/** Whether no StatefulSet counts the pod. It reads raw objects, for a reconcile that cannot observe them. */
export const isExtraPod = (pod: Stored<Pod>, sets: Stored<StatefulSet>[]) =>
  !pod.metadata.deletionTimestamp &&
  !sets.some(
    ({ metadata, spec }) =>
      !metadata.deletionTimestamp &&
      pod.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid) &&
      ordinalOf(pod) < (spec?.replicas ?? 0),
  );

export const observeSet = (set: Stored<StatefulSet>, cluster: Cluster): ObservedSet => ({
  ...common(set, cluster),
  replicas: set.spec?.replicas ?? 0,
  sleeping: optional(set.metadata.annotations?.[annotations.sleepingNodes], Number),
  revision: readRevisionInfo(set.spec?.template),
  claim: shapeOf(readClaimTemplate(set)),
  acknowledged: set.status?.observedGeneration === set.metadata.generation,
});

export function observePod(pod: Stored<Pod>, cluster: Cluster, now: number): ObservedPod {
  const { createdAt, ...rest } = common(pod, cluster);
  const { state, lastState, restartCount = 0 } = containerOf(pod, NODE_CONTAINER) ?? {};
  const start = (state?.running ?? state?.terminated ?? lastState?.terminated)?.startedAt;
  const readiness = conditionOf(pod, 'Ready');
  const ready = readiness?.status === 'True';
  const since = optional(readiness?.lastTransitionTime, Date.parse) ?? createdAt;
  return {
    ...rest,
    name: pod.metadata.name,
    ordinal: ordinalOf(pod),
    revision: readRevisionInfo(pod),
    scheduled: pod.spec?.nodeName !== undefined,
    host: pod.spec?.nodeName,
    // A kubelet that has lost a container's record still counts it.
    startedAt:
      optional(start ?? undefined, Date.parse) ?? (restartCount > 0 || state?.terminated ? createdAt : undefined),
    running: state?.running !== undefined,
    // A failing sidecar leaves the node itself serving.
    crashLooping: crashLoopOf(pod) !== undefined && !state?.running,
    ready,
    // The kubelet first reports "not ready" as it takes the pod on; any later transition came from "ready".
    everReady: ready || since > (optional(pod.status?.startTime, Date.parse) ?? Infinity) + 2000,
    since,
    zone: pod.metadata.annotations?.[annotations.zone],
    newerVersion: newerVersionOnVolume(pod),
    lacksRole: lacksRoleForVolume(pod),
    certificateExpiry: optional(pod.metadata.annotations?.[annotations.certificateExpiry], Date.parse),
    problem: podProblemOf(pod, now),
  };
}

const MARKED_ROLES = ['data', 'manager'] as const;

export const annotationsOf = (marks: ClaimMarks) => ({
  [annotations.clusterUuid]: marks.uuid,
  [annotations.version]: marks.version,
  [annotations.roles]: MARKED_ROLES.filter((role) => marks[role]).join(',') || null,
  [annotations.retired]: marks.retired ? 'true' : null,
  [annotations.diskSize]: marks.diskSize?.toString(),
});

/** A claim is named after its template and its node. A copy with our labels and another name belongs to no node. */
function nodeOfClaim(claim: Stored<Claim>, cluster: Cluster) {
  const { name } = claim.metadata;
  const node = nodeName(cluster.name, poolOf(claim) ?? '', ordinalOf(claim));
  const pool = cluster.spec.nodePools.find(({ component }) => component === poolOf(claim));
  return (pool ? name === claimName(node, dataVolumeOf(pool)) : name.endsWith(`-${node}`)) ? node : name;
}

/** A pool that has left the spec no longer says what its claims are called. */
export function claimNameOf(context: Context, cluster: Cluster, node: string) {
  const pool = cluster.spec.nodePools.find(
    ({ component }) => node.replace(/-\d+$/, '') === `${cluster.name}-${component}`,
  );
  if (pool) return claimName(node, dataVolumeOf(pool));
  const held = ofPools(context, claims, cluster).find((claim) => nodeOfClaim(claim, cluster) === node);
  return held?.metadata.name ?? claimName(node);
}

export function observeClaim(claim: Stored<Claim>, cluster: Cluster): ObservedClaim {
  const { metadata, spec, status } = claim;
  const marked = metadata.annotations ?? {};
  const roles = marked[annotations.roles]?.split(',') ?? [];
  // A backup tool brings a claim back with our marks, and with a data source or a selector that will find its data.
  const source =
    spec?.dataSource ?? spec?.dataSourceRef ?? spec?.selector ?? marked[annotations.clusterUuid] ?? roles[0];
  // A claim is bound, and may be mounted, as soon as it names a volume.
  const bound = spec?.volumeName ? 'Bound' : source ? 'Restoring' : 'Pending';
  const pending = status?.conditions?.find(
    ({ type, status }) => type === 'FileSystemResizePending' && status === 'True',
  );
  return {
    ...common(claim, cluster),
    resizePendingSince: optional(pending?.lastTransitionTime, Date.parse),
    node: nodeOfClaim(claim, cluster),
    ordinal: ordinalOf(claim),
    phase: status?.phase === 'Lost' ? 'Lost' : bound,
    bytes: bytes(spec?.resources?.requests?.storage ?? 0),
    capacity: optional(status?.capacity?.storage, bytes),
    storageClass: spec?.storageClassName,
    accessModes: spec?.accessModes ?? [],
    marks: {
      uuid: marked[annotations.clusterUuid],
      version: marked[annotations.version],
      data: roles.includes('data'),
      manager: roles.includes('manager'),
      retired: marked[annotations.retired] === 'true',
      diskSize: Number(marked[annotations.diskSize]) || undefined,
    },
  };
}

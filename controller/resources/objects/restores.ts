/** How declared objects wait for a restore, and follow it. */
import { restores } from '../../../shared/api/backup/restore.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import type { ObjectType } from '../../../shared/api/objects/types.ts';
import { isFinished } from '../../../shared/api/one-off.ts';
import { digest } from '../../../shared/digest.ts';
import { awaitedPromotion } from '../../../shared/planning/jobs/standby.ts';
import { waiting } from '../../../shared/reason.ts';
import { awaitedAdoption } from '../../cluster/adoption.ts';
import { awaitedRestore } from '../../cluster/backups.ts';
import type { Context } from '../../runtime/context.ts';
import type { Declared } from './declared.ts';
import type { ObjectState } from './state.ts';

const RESTORING = waiting('Restoring', 'Waiting for a restore to end. No declared index is changed while one runs.');

/** A request counts before its Job starts, or an index that is applied together with it would be made first. */
export const isRestoring = ({ cache }: Context, cluster: Cluster, { record }: ClusterStatus) =>
  record?.restoring !== undefined ||
  cache.whyUnknown?.(restores) !== undefined ||
  (cache.has(restores) && cache.ofCluster(restores, cluster).some(({ status }) => !isFinished(status ?? {})));

/** An index is deleted and created while it is restored, so it is not watched either. */
export function pausedForRestore(state: ObjectState, cluster: Cluster, status: ClusterStatus, restoring: boolean) {
  const { target, item, due, reason } = state;
  const isStandby = cluster.spec.standby && !status.standby?.promotedAt;
  const ofIndices = isStandby ? awaitedPromotion(cluster.name) : restoring && RESTORING;
  const why =
    (item?.body && (awaitedRestore(cluster, status) ?? awaitedAdoption(cluster, status))) ??
    (target.type === 'index' && ofIndices);
  if (!why) return state;
  const isWaiting = due && reason !== state.sync?.failure;
  return { ...state, item: undefined, due: false, probe: undefined, reason: isWaiting ? why : reason };
}

/**
 * When a restore last brought or overwrote objects of this type. Policies are in an index of their plugin's, and writing
 * one again would hand restored indices to ISM.
 */
function restoredAt({ record }: ClusterStatus, type: ObjectType) {
  if (type === 'ismPolicy' || type === 'snapshotPolicy') return undefined;
  return type === 'index' ? record?.restoredAt : record?.overwrittenAt;
}

/** Ends the revision of an object, so that it is written again after each such restore. */
export function revisionSuffix(status: ClusterStatus, type: ObjectType) {
  const at = restoredAt(status, type);
  return at ? `-${digest(at, 6)}` : '';
}

/** Whether the resource may have waited for a restore that brought its object. Of an index, the worker checks that. */
export function precedesRestore({ spec }: Cluster, status: ClusterStatus, { target, resource }: Declared) {
  const at = target.type === 'index' || spec.restoreFrom ? restoredAt(status, target.type) : undefined;
  return at !== undefined && Date.parse(resource.metadata.creationTimestamp) <= Date.parse(at);
}

/** The reconcile that records an overwrite also reports the cluster as not ready, well within this. */
const REPORTED_WITHIN_MS = 60_000;

/** Without reading the objects, only a cluster that has been ready since the last overwrite is known to have them back. */
export function mayBeOverwritten({ record, conditions }: ClusterStatus) {
  const ready = conditions?.find(({ type }) => type === 'Ready');
  if (!record?.overwrittenAt || ready?.status !== 'False') return false;
  return Date.parse(ready.lastTransitionTime) < Date.parse(record.overwrittenAt) + REPORTED_WITHIN_MS;
}

/** Whether the object was ours before a restore overwrote it, and has not been written since. */
export const isOverwritten = (status: ClusterStatus, { target, item, sync }: ObjectState) =>
  target.type !== 'index' &&
  item?.body !== undefined &&
  sync?.owned === true &&
  !sync.revision.endsWith(revisionSuffix(status, target.type));

/** Moves an adoption through its stages. The planner restarts the nodes, as it does after any change. */
import { compact } from 'es-toolkit';
import { ADOPTING, ADOPTION_REFUSED, ADOPTION_UNDONE } from '../../shared/api/cluster/adoption.ts';
import { type ClusterRecord, hasUndo } from '../../shared/api/cluster/record.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { ApiError } from '../../shared/kubernetes/api.ts';
import { pods, statefulSets } from '../../shared/kubernetes/kinds.ts';
import { labels } from '../../shared/names.ts';
import { OBSERVER_LANE } from '../../shared/planning/jobs/observer.ts';
import { counted, type Reason, stalled, waiting } from '../../shared/reason.ts';
import { ReasonError } from '../../shared/reconcile/errors.ts';
import type { Context } from '../runtime/context.ts';
import { giveBack, whyNoOwner } from './give-back.ts';
import { type OpenRecord, openRecord, type Original } from './record.ts';
import { isAdopted } from './revision.ts';
import { removeLeftovers, takeOver } from './take-over.ts';
import type { OldTls } from './trust.ts';

/** What a reconcile must allow for while the cluster has old nodes. */
export interface Adopting {
  reason: Reason;
  /** No node may be stopped. */
  held: boolean;
  /** It can still be undone, so no Job writes a user, a role or the like. */
  undoable: boolean;
  tls?: OldTls;
  /** The UIDs of the old pods by their names, because their nodes do not report them. */
  podUids: Record<string, string>;
}

const UNDONE = stalled(
  ADOPTION_UNDONE,
  'The cluster has been given back. Delete this resource, which deletes nothing of it.',
);

async function undo(context: Context, cluster: Cluster, opened: OpenRecord): Promise<never> {
  const { stage, original } = opened.record ?? {};
  if (stage !== 'Undone') {
    await opened.save({ stage: 'GivingBack', original });
    await giveBack(context, cluster, original);
    await opened.save({ stage: 'Undone' });
  }
  throw new ReasonError(UNDONE);
}

/** Reads past the cache, which does not yet have the pods that have just been labelled. */
async function readNodes({ kubernetes }: Context, { name, namespace }: Cluster) {
  const labelSelector = `${labels.cluster}=${name},${labels.pool}`;
  const [allPods, sets] = await Promise.all([
    kubernetes.list(pods, namespace, { labelSelector }),
    kubernetes.list(statefulSets, namespace, { labelSelector }),
  ]);
  const ids = [...allPods, ...sets.map(({ spec }) => spec?.template)].map(
    (one) => one?.metadata?.labels?.[labels.revision],
  );
  const old = allPods.filter(({ metadata }) => isAdopted(metadata.labels?.[labels.revision]));
  const pools = compact(allPods.map(({ metadata }) => metadata.labels?.[labels.pool]));
  return { allOld: ids.every(isAdopted), anyOld: ids.some(isAdopted), old, pools };
}

/** Whether all that the operator has begun in OpenSearch has been finished or taken back. */
const isQuiet = ({ disruption, returning, undo, jobs }: ClusterRecord) =>
  !disruption && returning.length === 0 && !hasUndo(undo) && jobs.every(({ lane }) => lane === OBSERVER_LANE);

async function followNodes(
  context: Context,
  cluster: Cluster,
  { good, ...rest }: ClusterRecord,
  opened: OpenRecord,
  original: Original,
): Promise<Adopting | undefined> {
  const { hold = false, undo: isUndoAsked = false } = cluster.spec.adopt ?? {};
  const { allOld, anyOld, old, pools } = await readNodes(context, cluster);
  const hasJoined = Object.values(good).some((id) => !isAdopted(id));
  if (hasJoined && opened.record?.stage === 'Owned') await opened.save({ stage: 'Moving', original });
  const undoable = !hasJoined && opened.record?.stage === 'Owned';
  // Until a node has joined on our template, its pool may still be rolled back to the old one.
  if (!undoable && !anyOld && pools.every((pool) => good[pool] && !isAdopted(good[pool]))) {
    await removeLeftovers(context, cluster, original);
    await opened.remove();
    return undefined;
  }
  const podUids = Object.fromEntries(old.map(({ metadata }) => [metadata.name, metadata.uid]));
  const adopting = (reason: Reason) => ({ reason, held: hold || isUndoAsked, undoable, tls: original.tls, podUids });
  if (isUndoAsked) {
    const why = undoable && allOld ? await whyNoOwner(context, cluster, original) : 'a node has been restarted';
    const advice = 'Remove spec.adopt.undo, and the adoption goes on.';
    if (why) return adopting(stalled(ADOPTION_REFUSED, `The cluster cannot be given back, because ${why}. ${advice}`));
    if (isQuiet({ good, ...rest })) return undo(context, cluster, opened);
    return adopting(waiting(ADOPTING, 'Waiting for the running Jobs to clean up, before the cluster is given back.'));
  }
  const left = `${counted(old.length, 'node')} of the adopted cluster`;
  return adopting(
    waiting(
      ADOPTING,
      hold
        ? `${left} will not be restarted while spec.adopt.hold is set.`
        : `${left} must still move to our pod template.`,
    ),
  );
}

/** Takes the next steps of an adoption that has passed its checks. It gives nothing for any other cluster. */
export async function advanceAdoption(context: Context, cluster: Cluster, record: ClusterRecord, isNew: boolean) {
  const opened = openRecord(context, cluster);
  const { stage, original } = opened.record ?? {};
  const isEarly = stage ? stage === 'Checking' || stage === 'TakingOver' : isNew;
  if (stage === 'GivingBack' || stage === 'Undone' || (isEarly && cluster.spec.adopt?.undo))
    return undo(context, cluster, opened);
  if (stage === 'Checking' && !cluster.spec.adopt) await opened.remove();
  if (!original) return undefined;
  if (stage !== 'TakingOver') return followNodes(context, cluster, record, opened, original);
  await opened.confirm();
  await takeOver(context, cluster, original);
  await opened.save({ stage: 'Owned', original });
  // The next reconcile finds the objects that have just become ours in the cache.
  throw new ApiError(409, 'The cluster has been taken over since it was read.');
}

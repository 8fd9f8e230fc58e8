import { lowerCase, partition, uniqBy } from 'es-toolkit';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import { targetId } from '../../../shared/contracts/jobs/objects.ts';
import type { Ref } from '../../../shared/kubernetes/api.ts';
import { messageOf } from '../../../shared/logging.ts';
import { REAPPLYING } from '../../../shared/planning/jobs/overwrites.ts';
import { listed, type Reason, stalled } from '../../../shared/reason.ts';
import { isRefusal } from '../../../shared/reconcile/errors.ts';
import type { Context } from '../../runtime/context.ts';
import { NameTakenError } from '../../runtime/ensure.ts';
import type { SubReconciler, WhyNoJobs } from '../sub-reconciler.ts';
import { LANE, prepareBatch } from './batch.ts';
import { keepConnections } from './connections.ts';
import { declaredFor, deletionRule } from './declared.ts';
import { asDeclared, type Deletion, deletionOf, readDeletions, uuidOnVolumes, writeDeletions } from './deferred.ts';
import { hasFinalizer, report } from './report.ts';
import { isOverwritten, isRestoring, mayBeOverwritten, pausedForRestore } from './restores.ts';
import { sendProbes } from './results.ts';
import { DELETING, type ObjectState, statesOf } from './state.ts';

/** These would change the status of everything that is pending with each Job, and tell nobody anything. */
const ROUTINE = ['JobQueued', 'JobRunning', 'JobWithdrawn', 'SecretNotMounted'];

const withBlocker = (state: ObjectState, why: Reason | undefined) =>
  why && state.due && !ROUTINE.includes(why.reason) ? { ...state, reason: why } : state;

/** The deferred deletions that are still needed, with the outcomes of their Jobs. */
function outstanding(deletions: Deletion[], states: ObjectState[]) {
  const stateOf = new Map(states.map((state) => [state.deferred, state]));
  return deletions.flatMap((deletion) => {
    const { held = true, sync = deletion.sync } = stateOf.get(deletion) ?? {};
    return held ? { ...deletion, sync } : [];
  });
}

function warningOf(states: ObjectState[]) {
  const left = states
    .filter(({ held }) => held)
    .map(({ target, reason }) => `${lowerCase(target.type)} "${target.name}" (${reason?.message})`);
  if (left.length === 0) return undefined;
  return `These objects are still in OpenSearch, though their resources were deleted while the cluster's was absent: ${listed(left)}.`;
}

const isDeleted = ({ resource }: ObjectState) => resource.metadata.deletionTimestamp !== undefined;

/** Gives a reason if the deletions could not be noted. */
async function deferDeletions(context: Context, cluster: Required<Ref>, uuid: string, states: ObjectState[]) {
  const deleted = states.filter((one) => one.held && isDeleted(one)).map((one) => deletionOf(one, uuid));
  const retaining = states.filter((one) => !isDeleted(one) && one.resource.spec.deletionPolicy === 'Retain');
  const retained = new Set(retaining.map(({ target }) => targetId(target)));
  const deletions = uniqBy([...readDeletions(context, cluster), ...deleted], ({ uid }) => uid);
  const remaining = deletions.filter((one) => !retained.has(targetId(one)));
  return writeDeletions(context, cluster, remaining).catch((error: unknown) => {
    if (!(error instanceof NameTakenError) && !isRefusal(error)) throw error;
    return stalled(
      error instanceof NameTakenError ? 'NameTaken' : 'KubernetesRefused',
      `The operator cannot note this deletion for the cluster's return. To keep the object instead, set spec.deletionPolicy to Retain. ${messageOf(error)}`,
    );
  });
}

/**
 * While no Job can run, finalizers are only taken off: one that is there shows that the cluster's last spec let the
 * object be deleted. A namespace that is being deleted loses its clusters and their claims, so no resource is stranded.
 */
async function withoutCluster(context: Context, cluster: Required<Ref>, { gone, ...why }: WhyNoJobs) {
  const deletes = deletionRule(context, cluster);
  const uuid = gone ? uuidOnVolumes(context, { name: cluster.name, namespace: cluster.namespace }) : undefined;
  const states = declaredFor(context, cluster).map((one): ObjectState => {
    const held = (!gone || uuid !== undefined) && deletes(one) && hasFinalizer(one.resource);
    return { ...one, held, sync: one.resource.status?.sync, reason: one.problem ?? why };
  });
  if (!uuid) return report(context, states);
  const refusal = (await deferDeletions(context, cluster, uuid, states)) ?? undefined;
  const noted = states.map((one) => (isDeleted(one) ? { ...one, held: one.held && !!refusal, reason: refusal } : one));
  return report(context, noted);
}

/** Users, roles, templates, policies and the like: all that is pending in a cluster goes into one Job. */
export const objectsReconciler: SubReconciler = {
  name: 'objects',
  kinds: objectKinds.map(({ kind }) => kind),
  lanes: [LANE],
  withoutCluster,
  reasonsWhileFailing: (status) => (mayBeOverwritten(status) ? [REAPPLYING] : []),

  async observe(context, cluster, stored) {
    // A resource that has come back without its status still has its objects, on the volumes.
    const status = { ...stored, clusterUUID: stored.clusterUUID ?? uuidOnVolumes(context, cluster) };
    const deletions = readDeletions(context, cluster);
    const declared = [
      ...declaredFor(context, cluster),
      ...deletions
        .filter(({ clusterUUID }) => clusterUUID === status.clusterUUID)
        .flatMap((deletion) => asDeclared(context, cluster, deletion)),
    ];
    const restoring = isRestoring(context, cluster, status);
    const found = declared.length > 0 ? await statesOf(context, cluster, status, declared) : [];
    const states = (await keepConnections(context, cluster, found)).map((state) =>
      pausedForRestore(state, cluster, status, restoring),
    );
    const { job, problem } = await prepareBatch(context, cluster, status, states, restoring);
    return {
      desiredJobs: () => (job ? [job] : []),
      async saveResults({ jobs, record }) {
        const why = problem ?? jobs.get(LANE)?.waiting;
        const probes = states.flatMap(({ probe }) => probe ?? []);
        const reported = states.map((state) => withBlocker(state, why));
        const [ofDeletions, ofResources] = partition(reported, ({ deferred }) => deferred !== undefined);
        await Promise.all([
          sendProbes(context, cluster, record.jobs, probes),
          report(context, ofResources),
          writeDeletions(context, cluster, outstanding(deletions, ofDeletions)),
        ]);
        return {
          busy: !problem && states.some(({ due, reason }) => due === true || reason === DELETING),
          reasons: states.some((state) => isOverwritten(status, state)) ? [REAPPLYING] : [],
          warnings: { OrphanedObjects: warningOf(ofDeletions) },
        };
      },
    };
  },
};

import { compact, sortBy } from 'es-toolkit';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { operationDefinition, operationKind } from '../../../shared/api/operation/resource.ts';
import { operationType, type OperationType } from '../../../shared/api/operation/spec.ts';
import { resourceLane } from '../../../shared/planning/model.ts';
import type { LaneFailure } from '../../../shared/reconcile/ports.ts';
import type { Context } from '../../runtime/context.ts';
import { failed, queued } from '../one-off/report.ts';
import { openRequests, reportWithoutCluster } from '../one-off/requests.ts';
import type { SubReconciler } from '../sub-reconciler.ts';
import { diagnoseHandler } from './diagnose.ts';
import { disruptiveHandler } from './disruptive.ts';
import { onlyReport, type Operation, type OperationHandler } from './handler.ts';
import { promoteHandler } from './promote.ts';
import { COPY_LANE, copyHandler, removeSpentCopy } from './rehearsal-copy.ts';
import { rehearsalHandler } from './rehearsal.ts';
import { rotationHandler } from './rotation.ts';
import { mergeHandler, retryHandler } from './single-job.ts';
import { deleteHandler, listHandler } from './snapshots.ts';

type HandlerOf = (operation: Operation, context: Context, cluster: Cluster, status: ClusterStatus) => OperationHandler;

const HANDLERS: Record<OperationType, HandlerOf> = {
  Restart: (operation) => disruptiveHandler('Restart', operation),
  Replace: (operation) => disruptiveHandler('Replace', operation),
  Drill: (operation) => disruptiveHandler('Drill', operation),
  Promote: (operation, _context, cluster) => promoteHandler(operation, cluster),
  RetryFailedShards: retryHandler,
  ForceMerge: mergeHandler,
  Diagnose: (operation, _context, cluster, status) => diagnoseHandler(operation, cluster, status),
  RotateCertificates: rotationHandler,
  ListSnapshots: listHandler,
  DeleteSnapshot: deleteHandler,
  RehearseUpgrade: rehearsalHandler,
};

/** The disruptive types share one queue, and each of the others has its own. */
const queueOf = ({ spec }: Operation) =>
  ['Restart', 'Replace', 'Drill'].includes(spec.type) ? 'disruptive' : spec.type;

function handlersOf(operations: Operation[], context: Context, cluster: Cluster, status: ClusterStatus) {
  const forbidden = failed('DrillsNotAllowed', `Cluster ${cluster.name} does not set spec.allowDrills.`);
  const isForbidden = ({ spec }: Operation) => spec.type === 'Drill' && !cluster.spec.allowDrills;
  // Creation times have whole seconds, so a later operation could otherwise overtake one that has begun.
  const ordered = sortBy(operations, [(operation) => Number(!operation.status.startTime)]);
  const lastIn = new Map<string, Operation>();
  return ordered.map((operation) => {
    if (isForbidden(operation)) return onlyReport(operation, forbidden);
    const ahead = lastIn.get(queueOf(operation));
    lastIn.set(queueOf(operation), operation);
    if (!ahead) return HANDLERS[operation.spec.type](operation, context, cluster, status);
    // If each named the first in the queue, every status would be written again whenever an operation ends.
    const message = `Waiting for operation ${ahead.metadata.name} to end. Deleting it cancels it.`;
    return onlyReport(operation, queued(message));
  });
}

export const operationsReconciler: SubReconciler = {
  name: 'operations',
  kinds: [operationKind],
  lanes: [...operationType.options.map(resourceLane), COPY_LANE],

  async observe(context, cluster, status) {
    const operations = await openRequests(context, operationDefinition, cluster);
    const handlers = compact([
      ...handlersOf(operations, context, cluster, status),
      copyHandler(context, cluster, status),
    ]);
    return {
      desired: { request: handlers.find(({ request }) => request)?.request },
      desiredJobs: () => handlers.flatMap(({ jobs = [] }) => jobs),
      async saveResults(plan) {
        const failures: LaneFailure[] = [];
        for (const handler of handlers) {
          const lanes = (handler.jobs ?? []).map(({ lane }) => lane);
          await handler.saveResults(plan).catch((error: unknown) => failures.push({ lanes, error }));
        }
        return { failures, busy: handlers.some(({ busy }) => busy) };
      },
    };
  },

  async withoutCluster(context, cluster, why) {
    await removeSpentCopy(context, cluster);
    await reportWithoutCluster(context, operationDefinition, cluster, why);
  },
};

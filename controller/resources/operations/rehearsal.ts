/**
 * A rehearsal, as the cluster that it is for sees it: the preflight, the snapshot, and then a copy on the old version
 * and one on the new. Once a copy has formed, its own reconcile takes over the status: see `rehearsal-copy.ts`.
 */
import { uniq } from 'es-toolkit';
import { type Cluster, clusters } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { operationKind } from '../../../shared/api/operation/resource.ts';
import { type RehearsalSpec, rehearsalSpec, type RehearsalStatus } from '../../../shared/api/operation/rehearsal.ts';
import { hasStatus } from '../../../shared/kubernetes/api.ts';
import { claims } from '../../../shared/kubernetes/kinds.ts';
import { resourceLane } from '../../../shared/planning/model.ts';
import { waiting } from '../../../shared/reason.ts';
import { statusOf } from '../../cluster/status.ts';
import type { Context } from '../../runtime/context.ts';
import { cachedIn } from '../../runtime/metadata.ts';
import { historyOf, requestSnapshot } from '../backup/history.ts';
import { failed, jobState, type State } from '../one-off/report.ts';
import { copySpecOf, modelPoolOf, repositoryFor } from '../rehearsal/copy-spec.ts';
import { copyName, markOf, rehearsalName } from '../rehearsal/identity.ts';
import { refusalOf, roleRefusals } from '../rehearsal/refusal.ts';
import { broken, inconclusive, isOverdue, withLeftovers } from '../rehearsal/verdict.ts';
import { onlyReport, type Operation, type OperationHandler } from './handler.ts';
import { hasFormed } from './rehearsal-copy.ts';

interface Rehearsal {
  operation: Operation;
  context: Context;
  cluster: Cluster;
  spec: RehearsalSpec;
}

const running = (message: string): State => ({ phase: 'Running', ...waiting('Rehearsing', message) });

/** The real upgrade's preflight sees every index of the cluster, also those that the copies leave out. */
function preflight({ operation, cluster, spec }: Rehearsal): OperationHandler {
  const { general, nodePools } = cluster.spec;
  const [lane, key] = [resourceLane(operation.spec.type), operation.metadata.uid];
  const nodeSettings = uniq([general, ...nodePools].flatMap((part) => Object.keys(part.additionalConfig ?? {})));
  return {
    jobs: [{ lane, key, call: { operation: 'preflight', input: { version: spec.version, nodeSettings } } }],
    async saveResults({ jobs }) {
      const status = jobs.get(lane);
      if (status?.key !== key) return;
      const { result, job } = status;
      if (!result || result.outcome === 'failed') return operation.report(jobState(status));
      const refusals = [...(result.outcome === 'blocked' ? [result.message] : []), ...roleRefusals(cluster, spec)];
      const rehearsal = { from: general.version, refusal: refusals.join(' ') || undefined };
      await operation.report({ ...running('Asking for a snapshot.'), job }, { result: { rehearsal } });
    },
  };
}

async function takeSnapshot({ operation, context, cluster, spec }: Rehearsal, rehearsal: RehearsalStatus) {
  const { metadata } = operation;
  const name = rehearsalName(cluster.name, metadata);
  const found = historyOf(context, cluster).find((one) => one.metadata.name === name);
  if (!found) {
    const repository = repositoryFor(cluster.spec, spec)?.name;
    const reason = `For the rehearsal ${metadata.name}.`;
    await requestSnapshot(context, cluster, name, { repository, indices: spec.indices, reason });
  }
  const { phase, message = '', snapshot, bytes } = found?.status ?? {};
  if (phase === 'Failed')
    return operation.report(failed('CannotRehearse', `OpenSearchSnapshot ${name} has failed. ${message}`));
  if (phase !== 'Complete')
    return operation.report(running(`Waiting for OpenSearchSnapshot ${name}. ${message}`.trim()));
  const copy = copyName(cluster.name, metadata, 'old');
  await operation.report(running(`Starting ${copy}.`), {
    result: { rehearsal: { ...rehearsal, snapshot, bytes, copy } },
  });
}

async function startCopy({ operation, context, cluster, spec }: Rehearsal, rehearsal: RehearsalStatus, name: string) {
  const { cache, kubernetes } = context;
  const { metadata: id } = operation;
  const { namespace } = cluster;
  const model = modelPoolOf(cluster.spec);
  if (cluster.spec.paused || !model)
    return operation.report({ phase: 'Running', ...waiting('ClusterPaused', `Cluster ${cluster.name} is paused.`) });
  // So that a quota need have room for only one copy, and a copy never starts on its predecessor's volume.
  const earlier = uniq([copyName(cluster.name, id, 'old'), name]).find(
    (one) => cachedIn(context, clusters, cluster, one) ?? cache.ofCluster(claims, { name: one, namespace }).length > 0,
  );
  if (earlier) return operation.report(running(`Waiting for ${earlier} and its volume to be deleted.`));

  const side = rehearsal.before ? 'new' : 'old';
  const { apiVersion, kind } = operationKind;
  const ownerReferences = [{ apiVersion, kind, name: id.name, uid: id.uid, controller: true }];
  try {
    await kubernetes.create(clusters, {
      metadata: { name, namespace, annotations: markOf(id), ownerReferences },
      spec: copySpecOf({ cluster, id, rehearsal: spec, side, snapshotBytes: rehearsal.bytes }, model),
    });
  } catch (error) {
    if (!hasStatus(error, 400, 403, 422)) throw error;
    const refused = failed('CannotRehearse', `Kubernetes refuses the copy: ${error.message}`);
    return operation.report(withLeftovers(refused, spec, { snapshot: rehearsal.snapshot }));
  }
  await operation.report(running(`Starting ${name}.`));
}

function followCopy({ operation, spec }: Rehearsal, rehearsal: RehearsalStatus, status: ClusterStatus) {
  const { copy, before, from } = rehearsal;
  const version = before ? spec.version : from;
  const cause = status.conditions?.find(
    (one) => ['Stalled', 'Reconciling'].includes(one.type) && one.status === 'True',
  );
  if (cause?.reason === 'CrashLoop') {
    // The last words of a node that has read documents might quote one.
    const sentence = hasFormed(status)
      ? `A node of ${version} keeps crashing with this data. It may need more memory.`
      : `A node of ${version} does not start. ${cause.message}`;
    return operation.report(...(before ? broken : inconclusive)(spec, rehearsal, [sentence]));
  }
  if (hasFormed(status)) return undefined;
  const message = `Starting ${copy} on ${version}. ${cause?.message ?? ''}`.trim();
  return operation.report({
    ...running(message),
    ...(cause?.type === 'Stalled' && { reason: cause.reason, stalled: true }),
  });
}

/** Why the rehearsal cannot begin, or cannot go on. */
function obstacleOf({ operation, cluster, spec }: Rehearsal, status: ClusterStatus) {
  const { result, message = '' } = operation.status;
  if (isOverdue(spec, operation.status))
    return failed('RehearsalTimedOut', `The rehearsal did not end within ${spec.timeout}. Its last state: ${message}`);
  const { version } = cluster.spec.general;
  const from = result?.rehearsal?.from ?? status.version ?? version;
  if (from !== version) {
    const advice = 'Rehearse an upgrade before you change general.version.';
    return failed('CannotRehearse', `Cluster ${cluster.name} is going from ${from} to ${version}. ${advice}`);
  }
  const refusal = refusalOf(cluster, spec, status);
  return refusal && failed(refusal.reason, refusal.message);
}

export function rehearsalHandler(operation: Operation, context: Context, cluster: Cluster, status: ClusterStatus) {
  const spec = rehearsalSpec.parse(operation.spec.rehearseUpgrade);
  const given = { operation, context, cluster, spec };
  const { rehearsal } = operation.status.result ?? {};
  const copy = rehearsal?.copy ? cachedIn(context, clusters, cluster, rehearsal.copy) : undefined;
  const obstacle = obstacleOf(given, status);
  if (obstacle)
    return onlyReport(operation, withLeftovers(obstacle, spec, { ...rehearsal, copy: copy?.metadata.name }));
  if (!rehearsal) return preflight(given);
  return {
    busy: true,
    async saveResults() {
      if (!rehearsal.copy) await takeSnapshot(given, rehearsal);
      else if (copy) await followCopy(given, rehearsal, statusOf(copy));
      else await startCopy(given, rehearsal, rehearsal.copy);
    },
  } satisfies OperationHandler;
}

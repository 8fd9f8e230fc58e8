/** A rehearsal, as its copy sees it. Jobs belong to the cluster that they run in, so the copy's reconcile asks for this one. */
import { type Cluster, clusters, type OpenSearchCluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { isFinished } from '../../../shared/api/one-off.ts';
import { operationDefinition, operationKind } from '../../../shared/api/operation/resource.ts';
import { trial } from '../../../shared/api/operation/rehearsal.ts';
import { operationSpec } from '../../../shared/api/operation/spec.ts';
import { operationStatus } from '../../../shared/api/operation/status.ts';
import type { Call } from '../../../shared/contracts/jobs/operations.ts';
import { ignoreStatus, type Ref, type Stored } from '../../../shared/kubernetes/api.ts';
import { claims } from '../../../shared/kubernetes/kinds.ts';
import { REPOSITORIES_CHANGING } from '../../../shared/planning/jobs/backups.ts';
import type { JobStatus } from '../../../shared/planning/jobs/lanes.ts';
import { resourceLane } from '../../../shared/planning/model.ts';
import { waiting } from '../../../shared/reason.ts';
import type { Context } from '../../runtime/context.ts';
import { jobState, writeState } from '../one-off/report.ts';
import { errorsIn } from '../rehearsal/compare.ts';
import { copyName, rehearsalOf } from '../rehearsal/identity.ts';
import { inconclusive, isOverdue, type Report, verdict, withLeftovers } from '../rehearsal/verdict.ts';
import type { OperationHandler } from './handler.ts';

export const COPY_LANE = resourceLane('rehearse');

/**
 * A backup tool brings a copy back without the operation that it belonged to. The operator lets the tool finish, and
 * becomes the owner of what it has brought back, so that all of that is deleted with the copy.
 */
const ORPHAN_GRACE_MS = 600_000;

/** The copy has its node and its repository. Unlike `Ready`, this lasts through a restore. */
export const hasFormed = ({ record }: ClusterStatus) =>
  !!record?.applied.repositories && record.applied.repositories !== REPOSITORIES_CHANGING;

/** The operation that a cluster is the copy for, if it is a copy. `found` is absent if that operation is gone. */
function originOf({ cache }: Context, copy: Stored<OpenSearchCluster>) {
  const { name, namespace } = copy.metadata;
  const id = rehearsalOf(name, copy);
  if (!id || !cache.has(operationKind)) return undefined;
  const resource = cache.get(operationKind, { name: id.name, namespace });
  if (resource?.metadata.uid !== id.uid) return {};
  const { rehearseUpgrade: spec, opensearchCluster: source } = operationSpec.parse(resource.spec);
  const status = operationStatus.parse(resource.status ?? {});
  const { rehearsal } = status.result ?? {};
  return { found: spec && rehearsal && { resource, source, spec, status, rehearsal } };
}
type Origin = NonNullable<NonNullable<ReturnType<typeof originOf>>['found']>;

function isSpent({ metadata }: Stored<OpenSearchCluster>, found: Origin | undefined) {
  if (!found) return Date.parse(metadata.creationTimestamp) + ORPHAN_GRACE_MS <= Date.now();
  const { resource, spec, status, rehearsal } = found;
  if (resource.metadata.deletionTimestamp ?? rehearsal.copy !== metadata.name) return true;
  return !spec.keep && (isFinished(status) || isOverdue(spec, status));
}

/** Deletes a copy that is no longer needed, and the claims that it was deleted too early to become the owner of. */
export async function removeSpentCopy(context: Context, ref: Required<Ref>) {
  const { cache, kubernetes } = context;
  const copy = cache.get(clusters, ref);
  const origin = copy && originOf(context, copy);
  if (copy) {
    if (origin && isSpent(copy, origin.found)) await kubernetes.delete(clusters, ref, { uid: copy.metadata.uid });
    return;
  }
  const left = cache
    .ofCluster(claims, ref)
    .filter((one) => rehearsalOf(ref.name, one) && !one.metadata.deletionTimestamp);
  for (const { metadata } of left) await kubernetes.delete(claims, metadata, { uid: metadata.uid });
}

function reportOf({ resource, source, spec, rehearsal }: Origin, job: JobStatus): Report {
  const { before, from } = rehearsal;
  if (job.result?.outcome !== 'succeeded') {
    const state = jobState(job);
    const message = `On ${before ? spec.version : from}: ${state.message}`;
    return [job.result ? withLeftovers({ ...state, message }, spec, rehearsal) : { ...state, message }, {}];
  }
  const found = trial.parse(job.result.output);
  if (before) return verdict(spec, { ...rehearsal, before, after: found });
  const errors = errorsIn(found, from);
  if (errors.length > 0) return inconclusive(spec, { ...rehearsal, before: found }, errors);
  const copy = copyName(source.name, resource.metadata, 'new');
  const state = { phase: 'Running', ...waiting('Rehearsing', `Starting ${copy}.`) } as const;
  return [state, { result: { rehearsal: { ...rehearsal, before: found, copy } } }];
}

/** Gives nothing for a cluster that is not a copy. */
export function copyHandler(context: Context, cluster: Cluster, status: ClusterStatus): OperationHandler | undefined {
  const copy = context.cache.get(clusters, cluster);
  const origin = copy && originOf(context, copy);
  if (!copy || !origin) return undefined;
  const { found } = origin;
  if (!found || isSpent(copy, found) || isFinished(found.status) || !hasFormed(status))
    return { busy: found && !isFinished(found.status), saveResults: () => removeSpentCopy(context, cluster) };

  const { resource, spec, rehearsal } = found;
  const repository = cluster.spec.general.snapshotRepositories?.[0]?.name ?? '';
  const input = { repository, snapshot: rehearsal.snapshot ?? '', indices: spec.indices, queries: spec.queries ?? [] };
  const [key, call]: [string, Call] = [resource.metadata.uid, { operation: 'rehearse', input }];
  return {
    jobs: [{ lane: COPY_LANE, key, call }],
    async saveResults({ jobs }) {
      const job = jobs.get(COPY_LANE);
      if (job?.key !== key) return;
      const [state, details] = reportOf(found, job);
      await writeState(context, operationDefinition, resource, { ...state, job: job.job }, details).catch(
        ignoreStatus(404),
      );
      await removeSpentCopy(context, cluster);
    },
  };
}

import type { OpenSearchCluster } from '../../shared/api/cluster/resource.ts';
import type { Stored } from '../../shared/kubernetes/api.ts';
import type { Reason } from '../../shared/reason.ts';
import { problemsIn } from '../../shared/reconcile/errors.ts';
import { advanceAdoption } from '../adoption/advance.ts';
import { checkAndBegin, refuseForSecrets } from '../adoption/begin.ts';
import { oldTlsOf } from '../adoption/trust.ts';
import { atScaledSize } from '../autoscaler/pools.ts';
import { accept } from '../cluster/accept.ts';
import { hasNeverBegun } from '../cluster/adoption.ts';
import { buildDesired } from '../cluster/desired.ts';
import { labelExistingClaims, releaseRetained, setOwners } from '../cluster/ownership.ts';
import { recordOf, statusOf } from '../cluster/status.ts';
import { inheritedRecord } from '../cluster/undo.ts';
import { desiredStandby, untilPromoted } from '../resources/backup/standby.ts';
import { requestedRenewal } from '../resources/operations/rotation.ts';
import type { ReconcileContext } from '../runtime/context.ts';
import { publishCa } from '../security/ca-config-map.ts';
import { placePods } from '../workloads/write/hosts.ts';

/** Loads the spec, the record and the Secrets. It throws if no Job can run. */
export async function loadCluster(context: ReconcileContext, resource: Stored<OpenSearchCluster>) {
  const problems: Reason[] = [];
  // Before any status speaks of this generation: whoever has waited for `Retain` may delete the resource at once.
  problems.push(...(await problemsIn(releaseRetained(context, resource))));
  const accepted = await accept(context, resource);
  const status = statusOf(resource);
  const cluster = untilPromoted(atScaledSize(context, accepted.cluster, status), status);
  const record = inheritedRecord(context, cluster, recordOf(status));
  const { source } = accepted;
  if (source) refuseForSecrets(source);
  const adopting = await advanceAdoption(context, cluster, record, hasNeverBegun(context, cluster, status));
  // A pod that somebody has deleted is waiting to be placed, even if the Secrets cannot be loaded.
  const actions = [() => placePods(context, cluster, record), ...setOwners(context, accepted.cluster)];
  problems.push(...accepted.problems, ...(await problemsIn(actions)));
  const { incomplete } = accepted;
  if (!cluster.spec.paused && !source && incomplete.length === 0)
    incomplete.push(...(await problemsIn([() => labelExistingClaims(context, cluster)])));

  const renewal = requestedRenewal(context, cluster);
  const oldTls = source ? oldTlsOf(source.pools) : adopting?.tls;
  const built = await buildDesired(context, cluster, record, { renewal, paused: accepted.pausedByUser, oldTls });
  problems.push(...built.problems);
  incomplete.push(...built.incomplete);
  const caWarning =
    built.ca && !accepted.pausedByUser && !source ? await publishCa(context, cluster, built.ca) : undefined;
  const desired = { ...built.desired, standby: desiredStandby(context, cluster) };
  const loaded = { ...built, desired, caWarning, cluster, status, record, problems, incomplete, adoption: undefined };
  const { worker, revisions } = built;
  if (source) {
    const prepared = { record, revisions, problems: [...incomplete, ...built.problems], worker: desired.worker };
    const { reason, job } = await checkAndBegin(context, cluster, source, prepared);
    const checking = { ...desired, jobs: job ? [job] : [] };
    return { ...loaded, desired: checking, incomplete: [reason], adoption: 'checking' as const };
  }
  if (!adopting) return loaded;
  const jobs = desired.jobs.filter(({ lane }) => !adopting.undoable || lane !== 'security');
  return {
    ...loaded,
    desired: { ...desired, jobs, paused: desired.paused || adopting.held },
    worker: { ...worker, podUids: adopting.podUids },
    adoption: adopting.reason,
  };
}

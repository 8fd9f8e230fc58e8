/** The ports of `shared/reconcile/`, for Kubernetes. */
import { clusters, type OpenSearchCluster } from '../../shared/api/cluster/resource.ts';
import { keys } from '../../shared/contracts/jobs/protocol.ts';
import { ApiError, type Stored } from '../../shared/kubernetes/api.ts';
import { waiting } from '../../shared/reason.ts';
import type { ClusterPorts, Ports } from '../../shared/reconcile/ports.ts';
import { reconcileExpose, type Urls } from '../addons/expose/reconcile.ts';
import { adoptionStageOf, asksForAdoption } from '../cluster/adoption.ts';
import { observeFleet, publishedLimits } from '../cluster/fleet.ts';
import { observe } from '../cluster/observe.ts';
import { releaseRetained } from '../cluster/ownership.ts';
import { statusOf } from '../cluster/status.ts';
import { applyStep } from '../cluster/steps.ts';
import { keepHosts, keepUndo } from '../cluster/undo.ts';
import { grantAccess } from '../jobs/access.ts';
import { updateObservers } from '../jobs/handover.ts';
import { jobCleanup } from '../jobs/history.ts';
import { withRefusals } from '../jobs/launch.ts';
import { countEndedJobs } from '../jobs/metrics.ts';
import { tellObservers, watchSettings } from '../jobs/observers.ts';
import { makeRoom, makingRoom } from '../jobs/quota.ts';
import { probesOf, remoteStatus } from '../remotes/status.ts';
import { resourcePort } from '../resources/sub-reconciler.ts';
import type { ReconcileContext } from '../runtime/context.ts';
import type { ConditionInput } from '../status/conditions.ts';
import { updateStatus } from '../status/update-status.ts';
import { withLocality } from '../workloads/read/locality.ts';
import { withMarks } from '../workloads/read/marks.ts';
import { closeBudgets, closeExistingBudgets, keepBudgets } from '../workloads/write/budgets.ts';
import { checkClaim } from '../workloads/write/new-claims.ts';
import { revisionCleanup, storeRevisions } from '../workloads/write/revisions.ts';
import { annotateScratchVolumes } from '../workloads/write/scratch-volumes.ts';
import { keepNetworkPolicies, keepServices } from '../workloads/write/services.ts';
import { annotateZones } from '../workloads/write/zones.ts';
import { applyAddons } from './addons.ts';
import { loadCluster } from './load.ts';
import { recordUpdate, reportUpdate } from './status.ts';
import { enabledSubReconcilers } from './sub-reconcilers.ts';
import { warningsOf } from './warnings.ts';

export function kubernetesPorts(given: ReconcileContext, first: Stored<OpenSearchCluster>): Ports {
  const { namespace } = first.metadata;
  const context = makingRoom(given, namespace);
  const subReconcilers = enabledSubReconcilers(context.config);
  /** As this reconcile has last read or written it, so that each write of its status is a compare-and-swap. */
  let resource = first;
  let loaded: Awaited<ReturnType<typeof loadCluster>> | undefined;
  let addons: ConditionInput[] | undefined;
  let urls: Urls | undefined;

  const saveRecord: ClusterPorts['saveRecord'] = async (record, observed, fields, confirm) => {
    const before = resource;
    resource = await updateStatus(context, clusters, before, recordUpdate(statusOf(before), record, fields));
    countEndedJobs(observed, record);
    if (resource !== before || !confirm) return;
    const current = await context.kubernetes.get(clusters, before.metadata);
    if (current?.metadata.resourceVersion !== before.metadata.resourceVersion)
      throw new ApiError(409, 'The resource has changed since it was read.');
  };

  async function load(): Promise<ClusterPorts> {
    const all = (loaded = await loadCluster(context, resource));
    const { cluster, status, record, desired, revisions, worker, problems, incomplete, adoption } = all;
    const writes = [
      () => storeRevisions(context, revisions),
      () => keepServices(context, cluster),
      () => keepNetworkPolicies(context, cluster),
      () => annotateScratchVolumes(context, cluster),
    ];
    return {
      desired,
      problems,
      incomplete,
      prepare: [() => annotateZones(context, cluster), ...(desired.paused || incomplete.length > 0 ? [] : writes)],
      resources: subReconcilers.map((reconciler) => resourcePort(context, reconciler, cluster, status)),
      async observe(fresh) {
        // The pods are read last, because a permit is used within seconds of that read.
        const fleet = await observeFleet(context, cluster, record, !!fresh);
        const workloads = await withLocality(context, cluster, await observe(context, cluster, record, fresh));
        const observed = await withMarks(context, cluster, revisions, workloads);
        return withRefusals({ context, cluster, record, worker }, { ...observed, fleet });
      },
      checkClaim: (pool) => checkClaim(context, cluster, pool),
      closeBudgets: (budget) => closeBudgets(context, cluster, budget),
      requestJobStarts: (wanted) => context.requestJobStarts?.(wanted) ?? wanted,
      saveRecord,
      applyStep: (step, record) => applyStep({ context, cluster, record, worker }, step),
      // The old cluster still has its budgets, perhaps under the same names.
      applyBudgets: async (budget) => adoption !== 'checking' && keepBudgets(context, cluster, budget),
      followRecord: (record) => [
        () => grantAccess(context, cluster, record.jobs),
        () => watchSettings(context, cluster, desired, record),
        () => tellObservers(context, cluster, record.jobs, keys.watchedRemotes, probesOf(all.links)),
        () => updateObservers(context, cluster, record),
        () => keepUndo(context, cluster, record),
        () => keepHosts(context, cluster, record),
      ],
      // An adopted cluster's own Dashboards runs until the last node has moved.
      applyAddons: async ({ summary }) =>
        !adoption && (addons = await applyAddons(context, cluster, all, summary, status)),
      applyExpose: async () => (urls = await reconcileExpose(context, cluster, status)),
      cleanup: ({ record, reasons }, observed) => [
        ...jobCleanup(context, cluster, record),
        // Kubernetes' own controllers create the pods, so a quota on those shows only in their problems.
        ...[...observed.jobs.values(), ...observed.sets].flatMap(({ problem }) =>
          problem?.message.includes('count/pods') ? () => makeRoom(context, namespace, problem.message) : [],
        ),
        ...(reasons.length === 0 && revisions.length > 0 && !observed.incomplete
          ? revisionCleanup(context, cluster, observed, revisions)
          : []),
      ],
    };
  }

  return {
    now: () => Date.now(),
    keepsFailing: context.keepsFailing,
    load,
    closeExistingBudgets: () => closeExistingBudgets(context, resource),
    reportStalled({ message }) {
      const why = waiting('ClusterStalled', `Cluster ${resource.metadata.name} cannot run Jobs: ${message}`);
      return Promise.all(subReconcilers.map((each) => each.withoutCluster(context, resource.metadata, why)));
    },
    async report({ decided, warnings, ...rest }) {
      const status = statusOf(resource);
      const own = decided && loaded && warningsOf(context, loaded.cluster, decided.observed, decided.plan);
      const { certificateFindings, adminPassword } = loaded ?? {};
      const all = { ...own, ...certificateFindings, ...(loaded && { CaNotPublished: loaded.caWarning }), ...warnings };
      // What the planner waits for says more than that an adoption is under way, unless that is held or refused.
      const ofAdoption = typeof loaded?.adoption === 'object' ? [loaded.adoption] : [];
      const reasons = loaded?.desired.paused ? [...ofAdoption, ...rest.reasons] : [...rest.reasons, ...ofAdoption];
      const remotes = loaded && remoteStatus(loaded.links, decided?.plan.observation);
      const update = reportUpdate(
        status,
        {
          ...rest,
          reasons,
          decided,
          warnings: all,
          password: adminPassword?.condition,
          urls: urls?.conditions,
          remotes: remotes?.conditions,
        },
        addons,
        loaded?.cluster.spec.checks?.silenced,
      );
      const fields = {
        ...update.fields,
        ...urls?.fields,
        ...remotes?.fields,
        rolloutLimits: publishedLimits(context),
        adoption: adoptionStageOf(context, resource.metadata, status, asksForAdoption(resource)),
        ...(adminPassword && { adminPasswordVersion: adminPassword.version }),
        ...(loaded?.incomplete.length === 0 && { certificatesExpireAt: loaded.certificatesExpireAt }),
      };
      // A generation whose `Retain` is not yet in force has not been observed.
      const isReleased = releaseRetained(context, resource).length === 0;
      const metadata = { ...resource.metadata, ...(!isReleased && { generation: status.observedGeneration }) };
      await updateStatus(context, clusters, { ...resource, metadata }, { ...update, fields });
    },
  };
}

import { attemptAsync } from 'es-toolkit';
import { revokePermit } from '../planning/disruption/carry-out.ts';
import { isResourceLane } from '../planning/model.ts';
import { plan } from '../planning/plan.ts';
import { type Reason, waiting } from '../reason.ts';
import { act } from './act.ts';
import { decide } from './decide.ts';
import { type Action, isConflict, isError, problemIn, problemOf, problemsIn } from './errors.ts';
import type { Ports, Warnings } from './ports.ts';
import { observeResources } from './resources.ts';

/** How soon the cluster needs another reconcile if nothing changes. `failed` asks for a back-off. */
export type Requeue = 'busy' | 'resting' | { failed: string };

const CONFLICTING = waiting('KubernetesRefused', "Each attempt ends in a conflict. The operator's log says which.");

/** Observes, plans and saves. Until this has succeeded, nothing may be done to the workloads. */
async function planAndSave(ports: Ports, problems: Reason[]) {
  const cluster = await ports.load();
  problems.push(...cluster.problems, ...(await problemsIn(cluster.prepare)));
  const resources = await observeResources(cluster.resources, cluster.desired);
  const first = await decide(cluster, resources.desired());
  const statuses = await resources.saveResults(first.plan);

  // A result that could not be saved must stay in the record, so the plan is made again with its lane unknown.
  const { observed } = first;
  const desired = resources.desired();
  const isUnsaved = desired.unknownLanes?.some((lane) => first.plan.jobs.get(lane)?.result);
  const decided = isUnsaved ? plan(desired, observed) : first.plan;

  const cleanup = cluster.cleanup(decided, observed);
  const fields = statuses.find((status) => status.fields)?.fields;
  await cluster.saveRecord(decided.record, observed, fields, decided.steps.length + cleanup.length > 0);
  return { cluster, desired, observed, decided, statuses, cleanup, errors: resources.errors() };
}

/** Without a plan nothing is known of the shards, so no eviction is allowed. The next plan opens the budgets again. */
async function reportWithoutPlan(ports: Ports, problem: Reason, others: Reason[]): Promise<Requeue> {
  const more = await problemsIn([
    () => ports.closeExistingBudgets(),
    ...(isError(problem) ? [] : [() => ports.reportStalled(problem)]),
  ]);
  await ports.report({ reasons: [problem, ...others, ...more], warnings: {}, isPartial: true });
  return isError(problem) || more.length > 0 ? { failed: problem.message } : 'resting';
}

/** One reconcile of one cluster: observe, plan, act and report. It throws only a conflict, or a failure to report. */
export async function reconcile(ports: Ports): Promise<Requeue> {
  const problems: Reason[] = [];
  const saved = await planAndSave(ports, problems).catch((error: unknown) =>
    isConflict(error) && ports.keepsFailing ? CONFLICTING : problemOf(error),
  );
  if ('reason' in saved) return reportWithoutPlan(ports, saved, problems);
  const { cluster, desired, observed, decided, statuses, errors } = saved;

  async function actAndCleanUp(cleanup: Action[]) {
    const refusal = await act(ports, cluster, decided, problems);
    const { record } = decided;
    // Kubernetes would refuse the step again, and allocation is limited for as long as the permit is held.
    if (refusal && record.disruption) {
      const revoked = { ...record, ...revokePermit({ desired, observed, record }, record.disruption, refusal) };
      problems.push(
        ...(await problemsIn([() => cluster.saveRecord(revoked, { ...observed, record }, undefined, false)])),
      );
    }
    if (!observed.incomplete) problems.push(...(await problemsIn([() => cluster.applyAddons(decided)])));
    if (cluster.applyExpose) problems.push(...(await problemsIn([cluster.applyExpose])));
    let failure: Reason | undefined;
    for (const action of cleanup) failure = (await problemIn(action)) ?? failure;
    if (failure) errors.push(`The operator cannot delete a finished Job or an unused revision. ${failure.message}`);
  }
  // The record has been saved, so the status follows it even after a conflict.
  const [conflict] = await attemptAsync<void, Error>(() => actAndCleanUp(saved.cleanup));

  const fromResources = statuses.flatMap(({ reasons = [] }) => reasons);
  const reasons = [...(observed.incomplete ?? []), ...problems, ...decided.reasons, ...fromResources];
  // The conflict may have come before a refusal that still holds, so the cluster is not called ready.
  if (conflict && ports.keepsFailing) reasons.push(CONFLICTING);
  if (conflict && reasons.length === 0) throw conflict;
  // The standard conditions may be taken up by something that stalls the cluster, so an error is a warning too.
  errors.push(...reasons.filter(isError).map(({ message }) => message));
  const isUnknown = !!desired.unknownLanes?.length;
  const warnings = statuses.reduce<Warnings>((sum, status) => ({ ...sum, ...status.warnings }), {});
  await ports.report({
    decided: { plan: decided, observed },
    reasons,
    warnings: conflict ? warnings : { ControllerFailing: errors.join(' '), ...warnings },
    isPartial: !!conflict || isUnknown,
  });
  if (conflict) throw conflict;
  const isAsked = desired.request ?? desired.jobs.some(({ lane }) => isResourceLane(lane));
  const isBusy = reasons.length > 0 || isAsked || statuses.some(({ busy }) => busy);
  // An API server that fails may be shedding load, but a permit does not last through a back-off.
  const backsOff = isBusy ? problems.some(isError) && !decided.record.disruption?.permit : errors.length > 0;
  return backsOff ? { failed: errors.join(' ') } : isBusy || isUnknown ? 'busy' : 'resting';
}

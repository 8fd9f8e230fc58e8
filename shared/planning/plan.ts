import { compact, pull } from 'es-toolkit';
import type { ClusterRecord } from '../api/cluster/record.ts';
import { membership as membershipSchema, type Observation } from '../contracts/jobs/membership.ts';
import { listed, type Reason, waiting } from '../reason.ts';
import { planDisruption } from './disruption/choose.ts';
import { makeRoom } from './disruption/move-room.ts';
import { reportRequest } from './disruption/request-report.ts';
import type { RequestReport } from './disruption/request.ts';
import { recordReached } from './disruption/unreachable.ts';
import { clusterJobReasons, clusterJobs, recordApplied } from './jobs/cluster-jobs.ts';
import { DISRUPTION_LANE, type JobStatus, syncJobs } from './jobs/lanes.ts';
import { recordArrivals, settleOrJoinJob } from './jobs/membership.ts';
import { observationOf, OBSERVER_LANE, observerJob, whyUnobserved } from './jobs/observer.ts';
import { recordOverwrites } from './jobs/overwrites.ts';
import { resourceJobs, whyJobsCannotRun } from './jobs/resource-jobs.ts';
import { recordBegunRestores, recordEndedRestores } from './jobs/restores.ts';
import { readJobResults } from './jobs/results.ts';
import { recordSettingsDrift } from './jobs/settings-drift.ts';
import { awaitedFirstSnapshot, recordStandby } from './jobs/standby.ts';
import { awaitedSeed, type Desired, type Observed } from './model.ts';
import { isArriving } from './pools/arrival.ts';
import { form, recordUuid } from './pools/formation.ts';
import { checkHibernation, hibernate } from './pools/hibernation.ts';
import { recordHosts } from './pools/hosts.ts';
import { poolsOf } from './pools/nodes.ts';
import { chooseRevisions, rollbackReasons } from './pools/revisions.ts';
import { sizePools } from './pools/size.ts';
import { recordSuspects } from './pools/stale.ts';
import { checkVersion } from './pools/versions.ts';
import { markClaims, resizeClaims } from './pools/volumes.ts';
import { type PlanState, type StageResult, withResult } from './state.ts';
import { type Budget, planBudget } from './status/budget.ts';
import { withHealth } from './status/health.ts';
import { whyNodesStay, withCauseOfMove } from './status/moves.ts';
import { changingNodes, summarize, type Summary } from './status/summary.ts';
import type { Step } from './steps.ts';

export interface Plan {
  /** Discard this plan, and ask again with an observation that is `fresh`. */
  needsFresh: boolean;
  /** The pools in which it would replace a claim. The fresh observation must have their `refusedClaims`. */
  newClaims: string[];
  /** How many Jobs it starts if the rate limiter allows them all. */
  jobStartsWanted: number;
  /** The controller saves it by compare-and-swap before it applies any step. */
  record: ClusterRecord;
  steps: Step[];
  /** Everything that keeps the cluster from matching the spec, the likeliest cause first. None means ready. */
  reasons: Reason[];
  budget: Budget;
  /** Why nodes stay on machines that are marked for removal. */
  moveBlocked?: string;
  observation?: Observation;
  summary: Summary;
  /** All that the cluster lacks is what follows the start of a node by itself. */
  arriving: boolean;
  /** By lane. */
  jobs: ReadonlyMap<string, JobStatus>;
  request?: RequestReport;
  /** Why no Job of another resource, and no requested disruption, can run. */
  blockedBy?: Reason;
}

/** Decides what to do next for one cluster. It does no I/O, and changes neither argument. */
export function plan(desired: Desired, observed: Observed): Plan {
  let state: PlanState = { desired, observed, record: observed.record, pools: [], finished: [] };
  const steps: Step[] = [];
  const reasons: Reason[] = [];
  let needsFresh = false;
  /** The only place where a stage's result takes effect. */
  function take<Result extends StageResult>(result: Result) {
    state = withResult(state, result);
    if (result.steps) steps.push(...result.steps);
    if (result.reasons) reasons.push(...result.reasons);
    needsFresh ||= result.needsFresh === true;
    return result;
  }

  // What the Jobs have found.
  const { finished } = take(readJobResults(state));
  state = { ...state, finished };
  take(recordApplied(state));
  take(recordSettingsDrift(state));
  take(recordOverwrites(state));
  take(recordEndedRestores(state));
  take(recordStandby(state));
  const observation = observationOf(state);
  const output = finished.find(({ job }) => job.lane === DISRUPTION_LANE)?.output;
  const seen = observation?.state === 'formed' ? observation : undefined;
  const membership = output ? membershipSchema.parse(output) : seen;
  if (take(recordUuid(state, membership)).isOurs) state = { ...state, observation, membership };
  take({ pools: poolsOf(state) });

  // What the pools should run.
  const mayChange = !desired.paused && !observed.incomplete;
  const hibernating = mayChange && take(checkHibernation(state)).allowed;
  const hibernated = hibernating || (!mayChange && observed.sets.some(({ sleeping }) => sleeping !== undefined));
  const active = mayChange && !hibernating;
  const mayCreate = active && take(form(state)).mayCreate;
  const versions = take(checkVersion(state));
  take(chooseRevisions(state, versions));
  reasons.unshift(...rollbackReasons(state));
  take(recordSuspects(state));
  take(recordArrivals(state));
  take(recordReached(state));
  // Before any pod is deleted, since a pod may be the only evidence of the version that has opened its volume.
  const marking = take(markClaims(state));
  take(recordHosts(state));

  // What changes in the workloads.
  if (active) take(makeRoom(state));
  const disruption = take(planDisruption(state, active, versions.held));
  // The snapshot before an upgrade is taken once its hold is among the reasons.
  if (disruption.queued) pull(reasons, compact([desired.upgradeHold]));
  const justEnded = observed.record.disruption !== undefined && observed.record.disruption.stage !== 'Preparing';
  const steady = !justEnded && !state.record.disruption;
  if (mayCreate) take(sizePools(state));
  if (hibernating && steady) take(hibernate(state));
  if (active) take(resizeClaims(state, marking.steps));

  // Which Jobs run.
  const running = !hibernated && observed.sets.length + observed.pods.length > 0;
  const blockedBy = whyJobsCannotRun(state, running);
  const disruptionJob = disruption.job ?? (steady && running ? settleOrJoinJob(state, active) : undefined);
  const own = take(clusterJobs(state, versions.preflight, { active, running }));
  const observer = running ? observerJob(state) : undefined;
  const wanted = compact([disruptionJob, ...own.jobs, ...resourceJobs(state, blockedBy, running), observer]);
  const unknown = [...(disruption.unknownLanes ?? []), ...own.unknownLanes, ...(desired.unknownLanes ?? [])];
  const { jobs, jobStartsWanted } = take(syncJobs(state, wanted, unknown));
  take(recordBegunRestores(state));
  const awaited = withCauseOfMove(state, disruption.refusal ?? jobs.get(DISRUPTION_LANE)?.waiting);
  reasons.push(...compact([awaited]), ...clusterJobReasons(jobs));

  // What the status says.
  const { request } = take(reportRequest(state, blockedBy, awaited ?? reasons[0]));
  const all = hibernated ? reasons : withHealth(state, reasons);
  const changing = changingNodes(state, disruption.pending);
  if (!hibernated && (changing.length > 0 || justEnded))
    all.push(waiting('NodesChanging', `Still to finish: ${listed(changing) || 'the clean-up'}.`));
  if (observer) all.push(...whyUnobserved(state, observer, jobs.get(OBSERVER_LANE)));
  if (!hibernated) all.push(...compact([awaitedSeed(desired, state.record)]), ...awaitedFirstSnapshot(state, jobs));
  const { summary } = take(summarize(state, versions, disruption.pending, hibernated));
  const { budget } = take(planBudget(state, steps));
  return {
    needsFresh,
    newClaims: disruption.newClaims,
    jobStartsWanted,
    record: state.record,
    steps,
    reasons: all,
    budget,
    moveBlocked: whyNodesStay(state),
    observation: state.observation,
    summary,
    arriving: isArriving(state),
    jobs,
    request,
    blockedBy,
  };
}

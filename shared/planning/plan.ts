import { once } from 'es-toolkit';
import { membership } from '../jobs/membership.ts';
import { listed, waiting, type Reason } from '../reason.ts';
import { awaitedSeed, backupTask } from './backups.ts';
import { choreOf, recordArrivals, recordTasks, runTasks } from './chores.ts';
import { disrupt } from './disruptions.ts';
import { hindranceOf, runErrands, type ErrandReport } from './errands.ts';
import { budgetOf, type Budget } from './evictions.ts';
import { form, recordUuid } from './formation.ts';
import { describeHealth } from './health.ts';
import { recordHosts } from './hosts.ts';
import { dispatch, DISRUPTION_LANE, harvest, runLane } from './lanes.ts';
import type { Desired, Observed } from './model.ts';
import { keepObserver, observationOf } from './observer.ts';
import type { Observation } from '../jobs/membership.ts';
import type { ClusterRecord } from './record.ts';
import { reportRequest } from './requests/report.ts';
import type { RequestReport } from './requests/request.ts';
import { recordBegunRestores, recordEndedRestores } from './restores.ts';
import { chooseRevisions } from './revisions.ts';
import type { Round } from './round.ts';
import { hibernate, mayHibernate, sizePools } from './sizing.ts';
import { noteSuspects } from './stale.ts';
import type { Step } from './steps.ts';
import { summarize, type Summary } from './summary.ts';
import { isOutdated, namesOf, nodesOf, survey } from './survey.ts';
import { judgeVersion } from './versions.ts';
import { markClaims, resizeClaims } from './volumes.ts';

export interface Plan {
  /** Discard this plan, and ask again with an observation that is `fresh`. */
  needsFresh: boolean;
  /** The pools in which it would replace a claim. That observation must have their `refusedClaims`. */
  newClaims: string[];
  /** How many Jobs it starts if it is given that many `turns`. */
  turnsAsked: number;
  /** To be stored, by compare-and-swap, before any step is taken. */
  record: ClusterRecord;
  steps: Step[];
  /** Everything that keeps the cluster from being as the spec asks, the most telling first. None means ready. */
  reasons: Reason[];
  budget: Budget;
  observation?: Observation;
  summary: Summary;
  /** By the errand's lane. */
  errands: ReadonlyMap<string, ErrandReport>;
  request?: RequestReport;
  /** Why neither errands nor a request can run. */
  hindrance?: Reason;
}

function begin(desired: Desired, observed: Observed): Round {
  const record = { ...observed.record };
  const round: Round = {
    desired,
    observed,
    record,
    steps: [],
    reasons: [],
    successes: [],
    answers: [],
    needsFresh: false,
    newClaims: [],
    turnsAsked: 0,
  };
  harvest(round);
  recordTasks(round);
  recordEndedRestores(round);
  round.observation = observationOf(round);
  const answer = round.successes.find(({ job }) => job.lane === DISRUPTION_LANE);
  if (answer) round.membership = membership.parse(answer.output);
  else if (round.observation?.state === 'formed') round.membership = round.observation;
  recordUuid(round);
  return round;
}

/** Decides what to do next for one cluster. It does no I/O, and changes neither argument. */
export function plan(desired: Desired, observed: Observed): Plan {
  const round = begin(desired, observed);
  const { record, reasons } = round;
  const pools = survey(round);
  const sleepy = !desired.paused && mayHibernate(round, pools);
  const asleep = sleepy || (desired.paused && observed.sets.some(({ sleeping }) => sleeping !== undefined));
  const active = !desired.paused && !sleepy;
  const mayCreate = active && form(round, pools);
  const versions = judgeVersion(round, pools);
  chooseRevisions(round, pools, versions);
  noteSuspects(round);
  recordArrivals(round, pools);
  // Before any pod goes, since a pod may be the only evidence of the version that has opened its volume.
  markClaims(round, pools);
  recordHosts(round, pools);

  const { pending, wish } = disrupt(round, pools, active);
  const justEnded = observed.record.disruption !== undefined && observed.record.disruption.stage !== 'Preparing';
  const steady = !justEnded && !record.disruption;
  if (mayCreate) sizePools(round, pools);
  if (sleepy && steady) hibernate(round, pools);
  if (active) resizeClaims(round, pools);

  const running = !asleep && observed.sets.length + observed.pods.length > 0;
  const observer = once(() => keepObserver(round, running));
  // When turns are short it asks first, or a Job that keeps failing would take them all and leave health unknown.
  if (observed.turns !== undefined) observer();
  const awaited = runLane(
    round,
    DISRUPTION_LANE,
    wish ?? (steady && running ? choreOf(round, pools, active) : undefined),
  );
  if (awaited) reasons.push(awaited);
  runTasks(round, pools, [backupTask(round, pools), versions.preflight], { active, running });
  const hindrance = hindranceOf(round, running);
  const errands = runErrands(round, running);
  recordBegunRestores(round);
  const request = reportRequest(round, pools, { hindrance, awaited });
  const unobserved = observer();
  dispatch(round);

  if (!asleep) describeHealth(round, pools);
  const toGo = namesOf([...(record.disruption?.nodes ?? pending.map(({ node }) => node)), ...record.returning]);
  const changing =
    toGo.length > 0 ? toGo : namesOf(nodesOf(pools).filter((node) => !record.failed && isOutdated(node)));
  if (!asleep && (changing.length > 0 || justEnded))
    reasons.push(waiting('NodesChanging', `Still to finish: ${listed([...new Set(changing)]) || 'the clean-up'}.`));
  if (unobserved) reasons.push(unobserved);
  const unrestored = asleep ? undefined : awaitedSeed(desired, record);
  if (unrestored) reasons.push(unrestored);

  const summary = summarize(round, pools, versions, pending, asleep);
  const { needsFresh, newClaims, turnsAsked, steps, observation } = round;
  return {
    needsFresh,
    newClaims,
    turnsAsked,
    record,
    steps,
    reasons,
    budget: budgetOf(round, pools),
    observation,
    summary,
    errands,
    request,
    hindrance,
  };
}

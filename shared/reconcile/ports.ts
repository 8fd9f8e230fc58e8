/** What a reconcile needs from outside. The controller's ports speak to Kubernetes, and the simulation's to a model. */
import type { ClusterRecord } from '../api/cluster/record.ts';
import type { ClusterStatus } from '../api/cluster/status.ts';
import type { Desired, DesiredJob, Observed } from '../planning/model.ts';
import type { Plan } from '../planning/plan.ts';
import type { Budget } from '../planning/status/budget.ts';
import type { Step } from '../planning/steps.ts';
import type { Reason } from '../reason.ts';
import type { Action } from './errors.ts';

/** By the type of the condition, its message, or `undefined` if the warning does not hold. */
export type Warnings = Record<string, string | undefined>;

export interface LaneFailure {
  lanes: string[];
  error: unknown;
}

/** What a sub-reconciler adds to the cluster's own status. */
export interface ResourceStatus {
  /** These fields are saved in one write with the record, so they may hold the results of finished Jobs. */
  fields?: Pick<ClusterStatus, 'backup'>;
  /** Any of these keeps the cluster from being ready. */
  reasons?: Reason[];
  warnings?: Warnings;
  /** It waits for a moment that no watch will tell of. */
  busy?: boolean;
  /** What it could not save, if that concerns only some of its lanes. */
  failures?: LaneFailure[];
}

/** What the resources of one sub-reconciler ask of their cluster. */
export interface Resources {
  desiredJobs(desired: Desired): DesiredJob[];
  /** Replaces these fields of `Desired`. */
  desired?: Pick<Desired, 'request' | 'upgradeHold'>;
  /** Writes what has become of their Jobs to the resources. */
  saveResults(plan: Plan): Promise<ResourceStatus | void>;
}

export interface ResourcePort {
  name: string;
  /** Every lane that it may ask for. They are unknown while it fails. */
  lanes: string[];
  observe(): Promise<Resources>;
  /** What keeps the cluster from being ready while it fails, and so cannot say. */
  reasonsWhileFailing?: Reason[];
}

/** For a cluster whose Jobs can run. Any call may fail. */
export interface ClusterPorts {
  desired: Desired;
  /** What is wrong with the spec or with something that it names. */
  problems: Reason[];
  /** See `Observed.incomplete`. */
  incomplete: Reason[];
  /** Writes what a plan refers to, such as revisions and Services. */
  prepare: Action[];
  resources: ResourcePort[];
  observe(fresh?: Observed['fresh']): Promise<Observed>;
  /** Asks whether Kubernetes would provide this pool's new claim, and throws if it would not. */
  checkClaim(pool: string): Promise<void>;
  closeBudgets(budget: Budget): Promise<{ evicting: boolean }>;
  /** Gives how many of them the rate limiter admits. */
  requestJobStarts(wanted: number): number;
  /** A compare-and-swap. With `confirm`, it fails for a resource that has changed even if there is nothing to write. */
  saveRecord(
    record: ClusterRecord,
    observed: Observed,
    fields: ResourceStatus['fields'],
    confirm: boolean,
  ): Promise<void>;
  applyStep(step: Step, record: ClusterRecord): Promise<unknown>;
  applyBudgets(budget: Budget): Promise<unknown>;
  /** Writes what follows from the record: the workers' Role, and the copies that outlast the resource. */
  followRecord(record: ClusterRecord): Action[];
  /** Each add-on reports its own errors, in its own condition. */
  applyAddons(plan: Plan): Promise<unknown>;
  /** It runs even for an incomplete spec, so that an address can always be closed. It reports its own errors too. */
  applyExpose?: Action;
  /** Deletes finished Jobs and unused revisions. */
  cleanup(plan: Plan, observed: Observed): Action[];
}

export interface Report {
  /** Absent if the reconcile could not make a plan and save its record. Health is then unknown. */
  decided?: { plan: Plan; observed: Observed };
  reasons: Reason[];
  warnings: Warnings;
  /** Some part could not be observed, so a warning that is not in `warnings` stays as it is. */
  isPartial: boolean;
}

export interface Ports {
  now(): number;
  /** So many reconciles in a row have failed that a conflict is an error like any other. */
  keepsFailing?: boolean;
  /** Throws if no Job can run. */
  load(): Promise<ClusterPorts>;
  closeExistingBudgets(): Promise<unknown>;
  /** Tells the resources that name the cluster why their Jobs cannot run. */
  reportStalled(problem: Reason): Promise<unknown>;
  /** Writes conditions and Events. */
  report(report: Report): Promise<void>;
}

/** Finds the keys of `clusterSettings` that somebody has changed through the REST API, for a Job to put back. */
import { difference, omit, union } from 'es-toolkit';
import { type ClusterRecord, hasUndo } from '../../api/cluster/record.ts';
import { MINUTE_MS } from '../../checks/check.ts';
import { CREATE_INDEX_BLOCK } from '../../checks/intended.ts';
import { AWARENESS } from '../../contracts/cluster-state.ts';
import { asStored, markOf, type SettingProbe, settingsResult } from '../../contracts/jobs/settings.ts';
import { digest } from '../../digest.ts';
import { listed, waiting } from '../../reason.ts';
import type { Desired } from '../model.ts';
import { type PlanState, type StageResult, timeOf } from '../state.ts';
import { DISRUPTION_LANE } from './lanes.ts';
import { OBSERVER_LANE } from './observer.ts';

const AUTO_CREATE = 'action.auto_create_index';

type Declared = Desired['clusterSettings'];

/** The settings that the operator's own Jobs may have changed for a while. */
function borrowedKeys({ jobs, undo, restoring }: ClusterRecord) {
  const isDisrupting = hasUndo(undo) || jobs.some(({ lane }) => lane === DISRUPTION_LANE);
  return [...(isDisrupting ? [AWARENESS] : []), ...(restoring ? [AUTO_CREATE] : [])];
}

/** What the observer is to watch. A repair gives every setting a new ticket, so no report is acted on twice. */
export function probesOfSettings(declared: Declared, record: ClusterRecord): SettingProbe[] {
  if (record.applied.settings !== digest(declared)) return [];
  const { since, marks } = record.settingsWatch ?? {};
  // OpenSearch itself sets and lifts the block on new indices, as its disks fill and empty.
  return Object.entries(omit(declared, [CREATE_INDEX_BLOCK, ...borrowedKeys(record)])).map(([key, value]) => {
    const mark = marks?.[key] ?? markOf(asStored(value));
    return { key, mark, ticket: digest([since, key, mark]) };
  });
}

const PROMPT_REPAIRS = 3;
const FORGET_MS = 10 * MINUTE_MS;

const delayAfter = (count: number) =>
  count < PROMPT_REPAIRS ? 0 : Math.min(2 ** (count - PROMPT_REPAIRS), 60) * MINUTE_MS;

/** Another program may write the same key, so the repairs of a key that keeps drifting come further and further apart. */
function repair({ record, observed: { now } }: PlanState, drifted: string[]): StageResult {
  const last = record.settingsWatch?.repairs;
  const notBefore = last ? Date.parse(last.notBefore) : 0;
  const { keys = [], count = 0 } = (now < notBefore + FORGET_MS ? last : undefined) ?? {};
  if (now < notBefore && difference(drifted, keys).length === 0) {
    const message = `Something keeps changing ${listed(drifted)} in OpenSearch. A Job will put it back after ${timeOf(notBefore)}. Stop the other writer, or take the key out of spec.clusterSettings.`;
    return { reasons: [waiting('Drifted', message)] };
  }
  const repairs = { keys: union(keys, drifted), count: count + 1, notBefore: timeOf(now + delayAfter(count + 1)) };
  const settingsWatch = { since: record.sequence, drifted, repairs };
  return { record: { applied: omit(record.applied, ['settings']), settingsWatch } };
}

export function recordSettingsDrift(state: PlanState): StageResult {
  const { desired, observed, record, finished } = state;
  const watch = record.settingsWatch;
  const { clusterSettings: declared } = desired;
  const since = record.sequence;
  const output = finished.find(({ job }) => job.lane === 'settings')?.output;
  if (output)
    return {
      record: {
        settingsWatch: { since, ...(watch?.repairs && { repairs: watch.repairs }), ...settingsResult.parse(output) },
      },
    };

  const tickets = record.jobs
    .filter(({ lane, withdrawnAt }) => lane === OBSERVER_LANE && !withdrawnAt)
    .flatMap(({ name }) => observed.jobs.get(name)?.configMap?.drifted ?? []);
  const probes = tickets.length > 0 && !desired.paused ? probesOfSettings(declared, observed.record) : [];
  const drifted = probes.filter(({ ticket }) => tickets.includes(ticket)).map(({ key }) => key);
  if (drifted.length > 0) return repair(state, drifted);
  // The observer may have seen the operator's own change just before it was told to look away.
  const isBorrowed = borrowedKeys(observed.record).some((key) => key in declared);
  return isBorrowed && watch?.since !== since ? { record: { settingsWatch: { ...watch, since } } } : {};
}

export const driftReason = (keys: string[]) =>
  waiting(
    'Drifted',
    `Somebody has changed ${listed(keys)} in OpenSearch. A Job will put back what spec.clusterSettings says.`,
  );

/** A restore keeps clients from creating the indices that it replaces, and a repair would undo that. */
export const repairMustWait = ({ desired, record }: PlanState) =>
  !!record.settingsWatch?.drifted && !!record.restoring && AUTO_CREATE in desired.clusterSettings;

/** The keys whose transient value a Job resets. It may be the operator's own, unless the observer has reported it. */
export function transientResets({ desired, record }: PlanState) {
  const isOthers = (key: string) => record.settingsWatch?.drifted?.includes(key) && !borrowedKeys(record).includes(key);
  return Object.keys(desired.clusterSettings).filter((key) => ![AWARENESS, AUTO_CREATE].includes(key) || isOthers(key));
}

/** Finds the keys of `clusterSettings` that somebody has changed through the REST API, for a Job to put back. */
import { omit } from 'es-toolkit';
import { type ClusterRecord, hasUndo } from '../../api/cluster/record.ts';
import { AWARENESS } from '../../contracts/cluster-state.ts';
import { asStored, markOf, type SettingProbe, settingsResult } from '../../contracts/jobs/settings.ts';
import { digest } from '../../digest.ts';
import { listed, waiting } from '../../reason.ts';
import type { Desired } from '../model.ts';
import type { PlanState, StageResult } from '../state.ts';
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
  return Object.entries(omit(declared, borrowedKeys(record))).map(([key, value]) => {
    const mark = marks?.[key] ?? markOf(asStored(value));
    return { key, mark, ticket: digest([since, key, mark]) };
  });
}

export function recordSettingsDrift({ desired, observed, record, finished }: PlanState): StageResult {
  const { clusterSettings: declared } = desired;
  const since = record.sequence;
  const output = finished.find(({ job }) => job.lane === 'settings')?.output;
  if (output) return { record: { settingsWatch: { since, ...settingsResult.parse(output) } } };

  const tickets = record.jobs
    .filter(({ lane, withdrawnAt }) => lane === OBSERVER_LANE && !withdrawnAt)
    .flatMap(({ name }) => observed.jobs.get(name)?.configMap?.drifted ?? []);
  const probes = tickets.length > 0 && !desired.paused ? probesOfSettings(declared, observed.record) : [];
  const drifted = probes.filter(({ ticket }) => tickets.includes(ticket)).map(({ key }) => key);
  const watch = record.settingsWatch;
  if (drifted.length > 0)
    return { record: { applied: omit(record.applied, ['settings']), settingsWatch: { since, drifted } } };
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

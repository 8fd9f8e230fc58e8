/** What a reconcile writes into its cluster's status. */
import { partition, sortBy } from 'es-toolkit';
import type { ClusterRecord } from '../../shared/api/cluster/record.ts';
import { clusterStatus, type ClusterStatus } from '../../shared/api/cluster/status.ts';
import { isObserverCheck } from '../../shared/checks/list.ts';
import { driftReason } from '../../shared/planning/jobs/settings-drift.ts';
import { namesOf } from '../../shared/planning/pools/nodes.ts';
import type { Summary } from '../../shared/planning/status/summary.ts';
import { waiting } from '../../shared/reason.ts';
import type { Report, ResourceStatus } from '../../shared/reconcile/ports.ts';
import { isUrlCondition } from '../addons/expose/reconcile.ts';
import { REMOTES_READY } from '../remotes/status.ts';
import { ADMIN_PASSWORD_READY } from '../security/admin-password.ts';
import {
  type ConditionInput,
  conditionInput,
  standardConditions,
  warningConditions,
  withSteadyMessages,
} from '../status/conditions.ts';
import { findingsOf, isShown, refusesWrites, withBlock } from '../status/findings.ts';
import type { EventInput, StatusUpdate } from '../status/update-status.ts';
import { isAddonCondition } from './addons.ts';

/** Saving the record leaves the conditions alone. */
export function recordUpdate(
  before: ClusterStatus,
  full: ClusterRecord,
  fields: ResourceStatus['fields'],
): StatusUpdate {
  const { uuid: clusterUUID, restoredFrom, standby, ...record } = full;
  const events = record.jobs
    .filter(({ name, operation }) => operation !== 'observe' && !before.record?.jobs.some((job) => job.name === name))
    .map(({ name }): EventInput => ({ type: 'Normal', reason: 'JobStarted', message: `Started Job ${name}.` }));
  const drifted = record.settingsWatch?.drifted;
  if (drifted && !before.record?.settingsWatch?.drifted) events.push({ type: 'Warning', ...driftReason(drifted) });
  if (record.disruption?.stage === 'Spending' && before.record?.disruption?.stage !== 'Spending') {
    const { action, nodes, job } = record.disruption;
    const grounds = job === 'none' ? 'which needs no permit' : `as the ${job} Job permits`;
    events.push({ type: 'Normal', reason: action, message: `${action} ${namesOf(nodes).join(', ')}, ${grounds}.` });
  }
  return { fields: clusterStatus.parse({ ...fields, clusterUUID, restoredFrom, standby, record }), events };
}

const STANDARD = ['Ready', 'Reconciling', 'Stalled'];

const CHANGING: ClusterStatus['phase'][] = ['Forming', 'Scaling', 'Updating', 'Upgrading', 'RollingBack'];

interface OwnConditions {
  password?: ConditionInput;
  urls?: ConditionInput[];
  remotes?: ConditionInput[];
}

/** The conditions of the add-ons, the URLs, the links and the admin's password stay as they are if those were not reconciled. */
export function reportUpdate(
  before: ClusterStatus,
  { decided, reasons, warnings, isPartial, password, urls, remotes }: Report & OwnConditions,
  addons: ConditionInput[] | undefined,
  silenced: string[] = [],
): StatusUpdate {
  const { conditions: earlier = [], phase, clusterUUID } = before;
  const summary: Summary = decided?.plan.summary ?? { health: 'unknown', phase: clusterUUID ? phase : 'Pending' };
  const ready = waiting('Running', `${summary.readyNodes} nodes are ready, and health is ${summary.health}.`);
  const [ofPassword, rest] = partition(earlier, ({ type }) => type === ADMIN_PASSWORD_READY);
  const [ofAddons, notOfAddons] = partition(rest, isAddonCondition);
  const [ofUrls, notOfUrls] = partition(notOfAddons, isUrlCondition);
  const [ofRemotes, others] = partition(notOfUrls, ({ type }) => type === REMOTES_READY);
  const kept = others.filter(
    ({ type }) => isPartial && !STANDARD.includes(type) && !isObserverCheck(type) && !(type in warnings),
  );
  const findings = findingsOf(decided?.plan, earlier).map((finding) => conditionInput(finding.type, true, finding));
  const raised = [...warningConditions(warnings), ...findings, ...kept].filter((one) => isShown(one, silenced));
  const wanted = [
    ...standardConditions(reasons, summary.phase, ready).map((one) =>
      one.type === 'Ready' ? withBlock(one, raised) : one,
    ),
    ...(password ? [password] : ofPassword),
    ...(addons ?? ofAddons),
    ...(urls ?? ofUrls),
    ...(remotes ?? ofRemotes),
    ...sortBy(raised, ['type']),
  ];
  const conditions = withSteadyMessages(wanted, earlier);
  function isNew({ type, reason, message }: ConditionInput) {
    const was = earlier.find((one) => one.type === type && one.status === 'True');
    // The message of `CaChanging` has the time by which clients must act, so another time is announced again.
    return was?.reason !== reason || (type === 'CaChanging' && was.message !== message);
  }
  const events = conditions
    .filter((condition) => condition.status === 'True' && condition.type !== 'Reconciling' && isNew(condition))
    .map(({ type, reason, message }): EventInput => ({
      type: type.endsWith('Ready') ? 'Normal' : 'Warning',
      reason,
      message,
    }));
  // A change lasts until its last node serves, which is a moment after the Job that awaits the node has ended.
  const isEnding = summary.phase === 'Degraded' && decided?.plan.arriving && CHANGING.includes(phase);
  const isBlocked = summary.phase === 'Running' && raised.some(refusesWrites);
  return {
    fields: { ...summary, phase: isEnding ? phase : isBlocked ? 'Degraded' : summary.phase },
    conditions,
    events,
  };
}

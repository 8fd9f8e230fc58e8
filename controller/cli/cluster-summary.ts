/** What `status` says about any cluster from its resource alone, and which of two clusters is worse off. */
import { omit, sortBy, uniq } from 'es-toolkit';
import { CHECK_NAMES } from '../../shared/api/cluster/checks.ts';
import type { ClusterStatus } from '../../shared/api/cluster/status.ts';
import type { Condition } from '../../shared/api/condition.ts';
import { isTrue } from '../status/conditions.ts';
import { green, plain, red, yellow } from './output.ts';
import type { ClusterResource } from './session.ts';

/**
 * The worst first: what fails now, what will fail, and then advice. Besides the types of conditions, it has a
 * cluster's health, `other` for a warning that is no standing check, and `waiting` for a cluster that is not Ready.
 */
const SEVERITY = uniq<string>([
  ...['red', 'unknown', 'WritesBlocked', 'DiskPressure', 'Stalled'],
  ...CHECK_NAMES.slice(0, CHECK_NAMES.indexOf('IndicesWithoutReplicas')),
  'yellow',
  ...CHECK_NAMES,
  ...['other', 'waiting', 'nothing'],
]);

const rankOf = (problem: string) => SEVERITY.indexOf(SEVERITY.includes(problem) ? problem : 'other');

/** `Stalled` and the warnings. An add-on's condition, such as `DashboardsReady`, is a warning while it is false. */
const isFinding = ({ type, status }: Condition) =>
  !['Ready', 'Reconciling'].includes(type) && (status === 'True') !== type.endsWith('Ready');

export function summaryOf({ metadata: { name, namespace, generation }, ...resource }: ClusterResource) {
  // The API server has checked it against the CRD, and one cluster of a newer operator must not fail a whole list.
  const status = (resource.status ?? {}) as ClusterStatus;
  const { conditions = [], observedGeneration } = status;
  const unseen = observedGeneration === generation ? undefined : 'The operator has not seen the latest spec yet.';
  const findings = sortBy(conditions.filter(isFinding), [({ type }) => rankOf(type)]).map(
    ({ type, reason, message, lastTransitionTime: since }) => ({ type, reason, message, since }),
  );
  return {
    namespace,
    name,
    ...omit(status, ['record', 'conditions', 'observedGeneration']),
    stalled: isTrue(conditions, 'Stalled'),
    waitingFor: unseen ?? conditions.find(({ type, status }) => type === 'Ready' && status !== 'True')?.message,
    warnings: findings.filter(({ type }) => type !== 'Stalled').map(({ message }) => message),
    findings,
  };
}
export type Summary = ReturnType<typeof summaryOf>;

/** A finding's reason is usually its type again. */
export const titleOf = ({ type, reason }: Summary['findings'][number]) =>
  reason === type ? type : `${type} (${reason})`;

function worstOf({ health = 'unknown', phase, clusterUUID, findings, waitingFor }: Summary) {
  // Nobody expects to know the health of a cluster that has not formed yet, or whose nodes were stopped on purpose.
  const isStopped = !clusterUUID || phase === 'Hibernating' || phase === 'Hibernated';
  const problems = [
    ...(health === 'green' || (health === 'unknown' && isStopped) ? [] : [health]),
    ...findings.map(({ type }) => type),
    waitingFor && phase !== 'Hibernated' ? 'waiting' : 'nothing',
  ];
  return Math.min(...problems.map(rankOf));
}

export const worstFirst = (summaries: Summary[]) =>
  sortBy(summaries, [worstOf, ({ findings }) => -findings.length, 'namespace', 'name']);

export const healthOf = (health: ClusterStatus['health'] = 'unknown') =>
  ({ green, yellow, red, unknown: plain })[health](health);

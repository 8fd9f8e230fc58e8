import { uniq } from 'es-toolkit';
import { CHECK_NAMES, findingsAmong } from '../../../shared/api/cluster/checks.ts';
import { EMPTY_RECORD } from '../../../shared/api/cluster/record.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { intendedOf } from '../../../shared/checks/intended.ts';
import { observerFindingsIn } from '../../../shared/checks/list.ts';
import type { OutputOf } from '../../../shared/contracts/jobs/operations.ts';
import { diagnose } from '../../../shared/contracts/jobs/requested.ts';
import type { Plan } from '../../../shared/planning/plan.ts';
import { firstOf } from '../../../shared/reason.ts';
import { isShown } from '../../status/findings.ts';
import { complete } from '../one-off/report.ts';
import { type Operation, type OperationHandler, singleJob } from './handler.ts';

/** OpenSearch knows why a shard is missing; only Kubernetes knows why a node is. */
const withReasons = (findings: string[], { reasons }: Plan) =>
  uniq([...findings, ...reasons.map(({ message }) => message)]);

/** What the Job has just found comes before the conditions, which follow a change only after a while. */
export function describeChecks({ spec }: Cluster, { conditions }: ClusterStatus, now?: OutputOf<'diagnose'>['checks']) {
  const { found = [], passed = [], unknown = [] } = now ?? {};
  const silenced = spec.checks?.silenced ?? [];
  const all = [...found, ...findingsAmong(conditions)];
  const findings = CHECK_NAMES.flatMap((name) => {
    const finding = passed.includes(name) ? undefined : all.find(({ type }) => type === name);
    return finding && isShown(finding, silenced) ? `${name}: ${finding.message}` : [];
  });
  const undecided = CHECK_NAMES.filter((name) => unknown.includes(name) && !silenced.includes(name));
  const notes = [
    ...(undecided.length > 0
      ? [`These checks could not be run: ${undecided.join(', ')}. The Job's log says why.`]
      : []),
    ...(silenced.length > 0 ? [`These checks are silenced: ${silenced.join(', ')}.`] : []),
  ];
  return { findings, notes };
}

export function diagnoseHandler(operation: Operation, cluster: Cluster, status: ClusterStatus): OperationHandler {
  const input = {
    intended: intendedOf(cluster.spec, status.record ?? EMPTY_RECORD),
    shown: observerFindingsIn(status.conditions).map(({ type }) => type),
  };
  const handler = singleJob(operation, { operation: 'diagnose', input }, (output, plan) => {
    const { summary, findings, checks } = diagnose.result.parse(output);
    const checked = describeChecks(cluster, status, checks);
    const all = [...withReasons([...findings, ...checked.findings], plan), ...checked.notes];
    return { ...complete([summary, ...firstOf(checked.findings, 1)].join(' ')), result: { findings: all } };
  });
  return {
    ...handler,
    saveResults(plan) {
      if (!plan.blockedBy) return handler.saveResults(plan);
      const findings = [...withReasons([plan.blockedBy.message], plan), ...describeChecks(cluster, status).findings];
      const state = complete(`OpenSearch was not asked. ${firstOf(findings, 2).join(' ')}`);
      return operation.report(state, { result: { findings } });
    },
  };
}

import { uniq } from 'es-toolkit';
import { diagnose, merge, retry } from '../../../shared/contracts/jobs/requested.ts';
import type { Plan } from '../../../shared/planning/plan.ts';
import { counted, firstOf } from '../../../shared/reason.ts';
import { complete } from '../one-off/report.ts';
import { type Operation, type OperationHandler, singleJob } from './handler.ts';

export const retryHandler = (operation: Operation) =>
  singleJob(operation, { operation: 'retry', input: {} }, (output) =>
    complete(`No failed shard is left. Copies that have started: ${retry.result.parse(output).assigned}.`),
  );

export const mergeHandler = (operation: Operation) =>
  singleJob(operation, { operation: 'merge', input: merge.request.parse(operation.spec.forceMerge) }, (output) => {
    const { indices, ...result } = merge.result.parse(output);
    const merged = counted(indices, 'index', 'indices');
    const message = `Merged ${merged} from ${counted(result.segmentsBefore, 'segment')} to ${result.segmentsAfter}.`;
    return { ...complete(message), result };
  });

/** OpenSearch knows why a shard is missing; only Kubernetes knows why a node is. */
const withReasons = (findings: string[], { reasons }: Plan) =>
  uniq([...findings, ...reasons.map(({ message }) => message)]);

export function diagnoseHandler(operation: Operation): OperationHandler {
  const handler = singleJob(operation, { operation: 'diagnose', input: {} }, (output, plan) => {
    const { summary, findings } = diagnose.result.parse(output);
    return { ...complete(summary), result: { findings: withReasons(findings, plan) } };
  });
  return {
    ...handler,
    saveResults(plan) {
      if (!plan.blockedBy) return handler.saveResults(plan);
      const findings = withReasons([plan.blockedBy.message], plan);
      const state = complete(`OpenSearch was not asked. ${firstOf(findings, 2).join(' ')}`);
      return operation.report(state, { result: { findings } });
    },
  };
}

import { merge, retry } from '../../../shared/contracts/jobs/requested.ts';
import { counted } from '../../../shared/reason.ts';
import { complete } from '../one-off/report.ts';
import { type Operation, singleJob } from './handler.ts';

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

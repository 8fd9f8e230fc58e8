import type { CheckName } from '../../shared/api/cluster/checks.ts';
import { evaluateOnce } from '../../shared/checks/evaluate.ts';
import { messageOf } from '../../shared/logging.ts';
import type { Context } from '../runtime/implementation.ts';
import { snapshotReader, type Subject } from './snapshot.ts';

/** Each read asks ISM about some more indices. This is enough for more than 10,000 with names of ordinary length. */
const MAX_READS = 30;

/** Runs the standing checks that need no history, on what OpenSearch holds now. */
export async function checkOnce(context: Context, subject: Subject, shown: CheckName[]) {
  const { log } = context;
  let hasFailed = false;
  const reader = snapshotReader(context, (error) => {
    hasFailed = true;
    log.warn(`A read for the standing checks has failed: ${messageOf(error)}`);
  });
  let snapshot = await reader.read(subject);
  const isUnexplained = () => snapshot.blocks?.some(({ deliberate }) => deliberate === undefined);
  for (let reads = 1; reads < MAX_READS && !hasFailed && isUnexplained(); reads++)
    snapshot = await reader.read(subject);
  const checks = evaluateOnce({ ...snapshot, sizes: [] }, shown);
  if (!hasFailed && checks.unknown.length > 0)
    log.warn(`${checks.unknown.join(', ')}: a node is absent or has not answered, or too many indices are blocked.`);
  for (const { type, message } of checks.found) log.info(`${type}: ${message}`);
  return checks;
}

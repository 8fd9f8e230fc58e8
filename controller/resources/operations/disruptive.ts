import { milliseconds } from '../../../shared/api/duration.ts';
import type { OperationSpec } from '../../../shared/api/operation/spec.ts';
import { measure } from '../../../shared/contracts/jobs/requested.ts';
import { DRILL_LANE, measureJobs } from '../../../shared/planning/disruption/drill.ts';
import type { DisruptionRequest } from '../../../shared/planning/disruption-request.ts';
import type { Plan } from '../../../shared/planning/plan.ts';
import { listed } from '../../../shared/reason.ts';
import { complete, jobState } from '../one-off/report.ts';
import type { Operation, OperationHandler } from './handler.ts';

const PHASES = { queued: 'Pending', running: 'Running', done: 'Complete', failed: 'Failed' } as const;

function scopeOf({ pool, node, drill }: OperationSpec): DisruptionRequest['scope'] {
  const pick = drill?.target === 'DataNode' || drill?.target === 'ElectedManager' ? drill.target : undefined;
  return { pool, node, zone: drill?.zone, pick };
}

async function saveResults(operation: Operation, { request: report, jobs }: Plan) {
  if (!report) return;
  const { state, reason, done, job, targets = operation.status.targets } = report;
  const details = { targets, ...(targets && done !== undefined && { progress: `${done}/${targets.length}` }) };
  const measured = jobs.get(DRILL_LANE);
  if (measured?.key !== operation.metadata.uid) {
    const { waive = [] } = operation.spec;
    const waived = waive.length > 0 && (report.targets ?? state === 'done') ? ` Waived: ${waive.join(', ')}.` : '';
    return operation.report({ ...reason, message: reason.message + waived, phase: PHASES[state], job }, details);
  }
  if (measured.result?.outcome !== 'succeeded') {
    // Until the kill, the planner knows best what is awaited, unless the measuring Job cannot run.
    const stuck = measured.result ?? measured.waiting?.stalled;
    const now = stuck ? jobState(measured) : { ...reason, phase: PHASES[state] };
    const known = operation.status.jobs?.includes(measured.job ?? '');
    return operation.report({ ...now, job: known ? job : measured.job }, details);
  }
  const result = measure.result.parse(measured.result.output);
  const elected = result.secondsToElect === undefined ? '' : `A manager was elected after ${result.secondsToElect} s. `;
  const message = `Killed ${listed(targets?.map(({ name }) => name) ?? [])}. ${elected}The cluster was whole and green after ${result.secondsToRecover} s.`;
  await operation.report(complete(message), { result, progress: `${targets?.length}/${targets?.length}` });
}

/** A restart, replacement or drill goes to the planner, which treats its nodes like those of a change of spec. */
export function disruptiveHandler(action: DisruptionRequest['action'], operation: Operation): OperationHandler {
  const { metadata, spec, status } = operation;
  const { waive: waived = [] } = spec;
  const request = { key: metadata.uid, action, scope: scopeOf(spec), waived, targets: status.targets };
  const jobs = spec.drill && measureJobs(request, milliseconds(spec.drill.timeout) / 1000);
  return { request, jobs, saveResults: (plan) => saveResults(operation, plan) };
}

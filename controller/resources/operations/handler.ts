import type { OperationSpec } from '../../../shared/api/operation/spec.ts';
import type { OperationStatus } from '../../../shared/api/operation/status.ts';
import type { Call } from '../../../shared/contracts/jobs/operations.ts';
import type { DisruptionRequest } from '../../../shared/planning/disruption-request.ts';
import { type DesiredJob, resourceLane } from '../../../shared/planning/model.ts';
import type { Plan } from '../../../shared/planning/plan.ts';
import { jobState, type State } from '../one-off/report.ts';
import type { OneOff } from '../one-off/requests.ts';

export type Operation = OneOff<OperationSpec, OperationStatus>;

/** What one operation asks of the planner in a reconcile, and how it saves the answer. */
export interface OperationHandler {
  request?: DisruptionRequest;
  jobs?: DesiredJob[];
  /** It waits for a moment that no watch of its cluster will tell of. */
  busy?: boolean;
  saveResults(plan: Plan): Promise<void>;
}

export const onlyReport = (operation: Operation, state: State): OperationHandler => ({
  saveResults: () => operation.report(state),
});

/** Runs one Job, and reports the state that `succeeded` makes from its output. Each type has a lane of its own. */
export function singleJob(
  operation: Operation,
  call: Call,
  succeeded: (output: unknown, plan: Plan, job?: string) => State & Pick<OperationStatus, 'result'>,
): OperationHandler {
  const [lane, key] = [resourceLane(operation.spec.type), operation.metadata.uid];
  return {
    jobs: [{ lane, key, call }],
    async saveResults(plan) {
      const status = plan.jobs.get(lane);
      if (status?.key !== key) return;
      const end =
        status.result?.outcome === 'succeeded' ? succeeded(status.result.output, plan, status.job) : undefined;
      await operation.report(end ? { ...end, job: status.job } : jobState(status), { result: end?.result });
    },
  };
}

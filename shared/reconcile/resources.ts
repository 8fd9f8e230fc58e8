/** Runs the sub-reconcilers. The error of one is a warning on the cluster, and holds up neither it nor the others. */
import { compact } from 'es-toolkit';
import { messageOf } from '../logging.ts';
import type { Desired } from '../planning/model.ts';
import type { Plan } from '../planning/plan.ts';
import { isConflict } from './errors.ts';
import type { LaneFailure, ResourcePort, ResourceStatus } from './ports.ts';

export async function observeResources(ports: ResourcePort[], given: Desired) {
  const failures: (LaneFailure & { port: ResourcePort })[] = [];
  const fail = (port: ResourcePort) => (error: unknown) => void failures.push({ port, lanes: port.lanes, error });
  async function observe(port: ResourcePort) {
    const resources = await port.observe();
    return { port, resources, jobs: resources.desiredJobs(given) };
  }
  const all = compact(await Promise.all(ports.map((port) => observe(port).catch(fail(port)))));
  const asked = all.reduce<Desired>(
    (sum, { resources, jobs }) => ({ ...sum, ...resources.desired, jobs: [...sum.jobs, ...jobs] }),
    given,
  );
  async function saveResults({ port, resources }: (typeof all)[number], plan: Plan) {
    const status = (await resources.saveResults(plan).catch(fail(port))) ?? {};
    failures.push(...(status.failures ?? []).map((failure) => ({ ...failure, port })));
    return status;
  }
  return {
    /** With the lanes of everything that has failed so far as unknown. */
    desired: (): Desired => ({ ...asked, unknownLanes: failures.flatMap(({ lanes }) => lanes) }),
    /** A conflict is no news: the next reconcile reads what was written first. */
    errors: () =>
      failures
        .filter(({ error }) => !isConflict(error))
        .map(({ port, error }) => `The ${port.name} controller fails: ${messageOf(error)}`)
        .sort(),
    async saveResults(plan: Plan): Promise<ResourceStatus[]> {
      const statuses = await Promise.all(all.map((each) => saveResults(each, plan)));
      return [...statuses, ...failures.map(({ port }) => ({ reasons: port.reasonsWhileFailing }))];
    },
  };
}

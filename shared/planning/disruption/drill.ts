/** A drill kills nodes on purpose, while a `measure` Job times the cluster's recovery. */
import { DRILL_ARMED } from '../../contracts/jobs/requested.ts';
import { agreeing, listed, type Reason, stalled, waiting } from '../../reason.ts';
import type { DisruptionRequest } from '../disruption-request.ts';
import { type DesiredJob, resourceLane } from '../model.ts';
import { isDown, isLeaving, isOutdated, namesOf, nodesOf, sameSpec } from '../pools/nodes.ts';
import { sameShape } from '../pools/volumes.ts';
import type { Node, PlanState, Pool } from '../state.ts';
import { outsideWindow } from '../window.ts';
import type { Candidate } from './candidates.ts';

export const DRILL_LANE = resourceLane('Drill');

/** The Job is asked for once the request has its targets, and under the request's key. */
export function measureJobs({ action, key, targets }: DisruptionRequest, timeoutSeconds: number): DesiredJob[] {
  if (action !== 'Drill' || !targets) return [];
  const victims = targets.map(({ name, podUid = '' }) => ({ name, podUid }));
  return [{ lane: DRILL_LANE, key, call: { operation: 'measure', input: { victims, timeoutSeconds } } }];
}

/** A new shape of claim means that the StatefulSet is deleted and made again. */
const keepsItsSet = ({ set, spec }: Pool) =>
  !set?.deleting && (!spec?.claim || !set?.claim || sameShape(spec.claim, set.claim));

const isAtRest = (node: Node) =>
  keepsItsSet(node.pool) &&
  !isOutdated(node) &&
  !isLeaving(node) &&
  !node.claim?.deleting &&
  sameSpec(node.pod?.revision, node.pool.set?.revision);

/** Why no node may be killed: not at all if `stalled`, else not yet. A killed pod must come back with the same spec. */
function whyNoKill({ observation, pools }: PlanState): Reason | undefined {
  const nodes = nodesOf(pools);
  const exposed = nodes.filter(
    ({ pod }) => (pod?.revision.data || pod?.revision.manager) && pod.revision.volume !== 'claim',
  );
  if (exposed.length > 0) {
    const message = `A drill needs a claim for every manager and data node, and ${listed(namesOf(exposed))} ${agreeing(exposed.length, 'has', 'have')} none.`;
    return stalled('VolumesNotDurable', message);
  }
  const away = nodes.filter(({ joined }) => !joined);
  if (observation?.state !== 'formed' || away.length > 0) {
    const say = away.some(isDown) ? stalled : waiting;
    return say('NotGreen', `A drill needs every node, and has no report of ${listed(namesOf(away)) || 'them'}.`);
  }
  if (observation.health !== 'green') {
    const say = observation.settled || observation.redIndices.length > 0 ? stalled : waiting;
    return say('NotGreen', `A drill needs a green cluster, and this one is ${observation.health}.`);
  }
  return nodes.every(isAtRest)
    ? undefined
    : waiting('NodesChanging', 'A drill waits for the change in progress to end.');
}

/** Once a drill has its targets a Job polls them closely, which must not go on for days, so the window comes first. */
export function whyDrillCannotBegin(state: PlanState, { waived }: DisruptionRequest) {
  const closed = outsideWindow(state.desired, state.observed.now);
  return closed && !waived.includes(closed.reason) ? closed : whyNoKill(state);
}

/** Why a drill that has its targets, and has killed none, does not go on. */
export function whyDrillWaits(state: PlanState, { key, targets }: DisruptionRequest, pending: Node[]) {
  const isUntouched = pending.length === targets?.length && !pending.some(({ pod }) => pod?.deleting);
  return isUntouched && state.record.disruption?.request !== key ? whyNoKill(state) : undefined;
}

/** The targets are killed together or not at all, and only while the `measure` Job is watching them. */
export function drillCandidates(state: PlanState, request: DisruptionRequest, nodes: Node[]): Candidate[] {
  const { observed, record } = state;
  const job = record.jobs.find(
    ({ lane, key, withdrawnAt }) => lane === DRILL_LANE && key === request.key && !withdrawnAt,
  );
  const armed = job && observed.jobs.get(job.name)?.configMap?.progress?.reason === DRILL_ARMED;
  if (!armed || nodes.length !== request.targets?.length || whyNoKill(state)) return [];
  return nodes.map((node) => ({ node, action: 'Restart', job: 'drill', retire: false }));
}

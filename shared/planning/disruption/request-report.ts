import { hasUndo } from '../../api/cluster/record.ts';
import { listed, type Reason, waiting } from '../../reason.ts';
import { DISRUPTION_LANE } from '../jobs/lanes.ts';
import type { DisruptionRequest, Target } from '../disruption-request.ts';
import { whyUnready } from '../pools/absence.ts';
import { awaitedPrimaries, whyRed } from '../pools/arrival.ts';
import { isDown, namesOf, nodesOf } from '../pools/nodes.ts';
import { NEEDS_FRESH, type PlanState, type StageResult } from '../state.ts';
import { whyDrillWaits } from './drill.ts';
import { chooseTargets } from './request-targets.ts';
import { isStillPending, type RequestReport, targetOf } from './request.ts';

function begin(state: PlanState, request: DisruptionRequest): RequestReport {
  const chosen = chooseTargets(state, request);
  if (!Array.isArray(chosen)) return { state: chosen.stalled ? 'failed' : 'queued', reason: chosen };
  const reason = waiting('Started', `The operation has started for ${listed(namesOf(chosen))}.`);
  return { state: 'running', reason, targets: chosen.map(targetOf), done: 0 };
}

function follow(state: PlanState, request: DisruptionRequest, targets: Target[], awaited?: Reason): RequestReport {
  const { record, pools } = state;
  const { disruption } = record;
  const ours = disruption?.request === request.key;
  // A node that has left the cluster for good needs nothing more.
  const nodes = nodesOf(pools).filter(({ name }) => targets.some((target) => target.name === name));
  const pending = nodes.filter((node) => isStillPending(request, node));
  const away = nodes.filter((node) => !pending.includes(node) && !node.joined);
  const done = targets.length - pending.length - away.length;
  const settling = !disruption && pending.length < nodes.length;
  const job = ours || settling ? record.jobs.find(({ lane }) => lane === DISRUPTION_LANE)?.name : undefined;
  const report = (state: RequestReport['state'], reason: Reason) => ({ state, reason, done, job });

  if (request.action === 'Drill') {
    const problem = whyDrillWaits(state, request, pending);
    if (problem) return report(problem.stalled ? 'failed' : 'running', problem);
  } else if (!ours) {
    const lost = away.find((node) => isDown(node) || (node.failing && namesOf(record.returning).includes(node.name)));
    if (lost) {
      const cause = (lost.claim?.problem ?? lost.pod?.problem ?? lost.pool.set?.problem)?.message ?? '';
      const message = whyUnready(state, [lost])?.message ?? `${lost.name} has not rejoined. ${cause}`;
      return report('failed', waiting('NodeNotBack', message.trim()));
    }
    if (done === targets.length && (disruption !== undefined || !hasUndo(record.undo))) {
      const primaries = awaitedPrimaries(state, nodes);
      if (primaries) return report('running', primaries);
      const verb = request.action === 'Replace' ? 'Replaced' : 'Restarted';
      const message = `${verb} ${listed(namesOf(targets))}. ${whyRed(state)?.message ?? ''}`;
      return report('done', waiting('Succeeded', message.trim()));
    }
  }
  if (!ours && away.length > 0) {
    const returning = waiting('NodeReturning', `Waiting for ${listed(namesOf(away))} to rejoin.`);
    return report('running', whyUnready(state, away) ?? returning);
  }
  const left = listed(namesOf([...away, ...pending])) || 'the clean-up';
  return report('running', awaited ?? waiting('NodesChanging', `Still to finish: ${left}.`));
}

/** Works out the request's progress from the nodes as they are. `awaited` is what the cluster is waiting for. */
export function reportRequest(
  state: PlanState,
  blockedBy: Reason | undefined,
  awaited: Reason | undefined,
): StageResult & { request?: RequestReport } {
  const { request } = state.desired;
  if (!request) return {};
  const held = blockedBy ?? state.observed.incomplete?.[0];
  if (held) return { request: { state: 'queued', reason: held } };
  const report = request.targets ? follow(state, request, request.targets, awaited) : begin(state, request);
  // A cached pod may be an earlier one, which would look restarted as soon as the cache had caught up.
  const isLasting = report.targets ?? (report.state === 'done' || report.state === 'failed');
  return isLasting && !state.observed.fresh ? NEEDS_FRESH : { request: report };
}

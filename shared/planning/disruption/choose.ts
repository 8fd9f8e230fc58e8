import { compact, union, uniq } from 'es-toolkit';
import { type Disruption, hindersCluster } from '../../api/cluster/record.ts';
import { permit as permitSchema } from '../../contracts/jobs/membership.ts';
import { digest } from '../../digest.ts';
import { type Reason, stalled } from '../../reason.ts';
import { snapshotRunning } from '../jobs/backups.ts';
import { DISRUPTION_LANE } from '../jobs/lanes.ts';
import { settleJob } from '../jobs/membership.ts';
import { isBackingOff, retryOf } from '../jobs/retries.ts';
import type { Desired, DesiredJob } from '../model.ts';
import { awarenessInForce } from '../pools/awareness.ts';
import { isLeaving, namesOf, nodesOf } from '../pools/nodes.ts';
import { lostRoles } from '../pools/roles.ts';
import { expiresSoon } from '../pools/stale.ts';
import { warmRoleAfter } from '../pools/warm.ts';
import { combine, type JobSource, NEEDS_FRESH, type Node, type PlanState, type StageResult } from '../state.ts';
import { outsideWindow } from '../window.ts';
import { type Candidate, candidatesOf, inOrder, isRepair, urgencyOf } from './candidates.ts';
import { carryOut, permitKey } from './carry-out.ts';
import { DRILL_LANE } from './drill.ts';
import { withSomewhereToRun } from './move-obstacles.ts';
import { drainedWith, isMissingTemporary } from './move-room.ts';
import { nextInTurn, withMoves } from './moves.ts';
import { withRequested } from './request-candidates.ts';
import { targetOf } from './request.ts';
import { withinFleetLimits } from './rollout-slot.ts';

const isFor =
  ({ action, job, retire, keepsVolume, request, move }: Disruption, target: Disruption['nodes'][number]) =>
  (candidate: Candidate) =>
    candidate.node.name === target.name &&
    candidate.node.pod?.uid === target.podUid &&
    candidate.node.claim?.uid === target.claimUid &&
    candidate.action === action &&
    candidate.job === job &&
    candidate.retire === retire &&
    candidate.keepsVolume === keepsVolume &&
    candidate.move === move &&
    candidate.request === request;

const waivedFor = ({ request }: Desired, key: string | undefined) =>
  request && request.key === key ? request.waived : [];

/** After the canary, nodes without a vote may restart together with others of their pool and zone. */
function batchOf({ desired, record }: PlanState, first: Candidate, candidates: Candidate[]) {
  if (first.job === 'drill') return candidates.filter(({ job }) => job === 'drill');
  const { pool, pod } = first.node;
  const plain = ({ node, job, request, move }: Candidate) =>
    job === 'restart' &&
    !move &&
    request === first.request &&
    waivedFor(desired, request).length === 0 &&
    node.pool === pool &&
    node.joined &&
    !node.pod?.revision.manager &&
    node.pod?.zone === pod?.zone;
  // A canary that is on its way back will do: the batch's Job waits for it, and is withdrawn if it fails.
  const canaryRestarting = pool.nodes.some(({ name }) => namesOf(record.returning).includes(name));
  const tried = pool.target?.id === (canaryRestarting ? pool.set?.revision.id : pool.good?.id);
  if (pod?.zone === undefined || !tried || !plain(first)) return [first];
  return candidates.filter(plain).slice(0, desired.batchSize);
}

/** An edit or a new operator may have brought a revision that no node has run since this batch was chosen. */
function lacksCanary({ record, pools }: PlanState, { job, nodes, pool: name }: Disruption) {
  const pool = pools.find((each) => each.name === name);
  if (job !== 'restart' || nodes.length === 1 || !pool || pool.target?.id === pool.good?.id) return false;
  const isAway = ({ name, pod }: Node) =>
    record.returning.some((node) => node.name === name && node.podUid === (pod?.uid ?? node.podUid));
  return !pool.nodes.some((node) => (isAway(node) ? pool.set : node.pod)?.revision.id === pool.target?.id);
}

/**
 * The candidates that may begin now. Repairs, rollbacks and scaling wait for no maintenance window or snapshot.
 * A move waits for no window either, because whoever takes the machine away has a deadline of their own.
 */
function allowedNow(state: PlanState, candidates: Candidate[]): StageResult & { candidates: Candidate[] } {
  const { desired, observed, record } = state;
  const possible = candidates.filter(({ job }) => job === 'none' || record.uuid);
  if (possible.length === 0) return { candidates: [] };
  const hold = snapshotRunning(state) ?? awarenessInForce(state);
  const closed = outsideWindow(desired, observed.now) ?? hold;
  if (!closed) return { candidates: possible };
  const draining = record.disruption?.job === 'drain' ? record.disruption.nodes[0]?.name : undefined;
  const exempt = possible.filter(
    (candidate) =>
      isRepair(state, candidate) ||
      candidate.action === 'Remove' ||
      candidate.node.name === draining ||
      ((!!candidate.move || waivedFor(desired, candidate.request).includes(closed.reason)) && !hold),
  );
  return { candidates: exempt, reasons: exempt.length === 0 ? [closed] : [] };
}

/** No node is drained, and no claim is deleted, for a new claim that Kubernetes would not provide. */
function withNewClaims({ observed, record }: PlanState, candidates: Candidate[]) {
  const givesUpClaim = ({ action, job, node: { claim } }: Candidate) =>
    action === 'Replace' && job !== 'none' && !!claim && claim.phase !== 'Lost';
  const newClaims = uniq(candidates.filter(givesUpClaim).map(({ node }) => node.pool.name));
  // A drain may last for hours, and is checked again when its permit is used.
  const draining = record.disruption?.action === 'Replace' ? record.disruption.pool : undefined;
  return {
    newClaims,
    needsFresh: !observed.fresh && newClaims.some((pool) => pool !== draining),
    reasons: newClaims.flatMap((pool) => observed.refusedClaims?.get(pool) ?? []),
    candidates: candidates.filter((one) => !givesUpClaim(one) || !observed.refusedClaims?.has(one.node.pool.name)),
  };
}

function jobFor(state: PlanState, disruption: Disruption): DesiredJob {
  const { desired, record, pools } = state;
  const { action, retire, keepsVolume, job } = disruption;
  const all = nodesOf(pools);
  const nodes = disruption.nodes.map(({ name, podUid }) => ({ name, podUid }));
  const staying = all.filter((node) =>
    action === 'Remove' ? !isLeaving(node) : !(disruption.move && isMissingTemporary(node)),
  );
  const expected = namesOf(staying);
  const managers = namesOf(staying.filter(({ pod, pool }) => (pod ?? pool.set)?.revision.manager));
  const waived = waivedFor(desired, disruption.request);
  const warmRole = warmRoleAfter(state, disruption);
  const input = {
    nodes,
    expected,
    managers,
    retire,
    returning: record.returning,
    ...(warmRole && { warmRole }),
    ...(waived.length > 0 && { waived }),
    ...(desired.steerSearches && { steerSearches: true }),
  };

  const forGood = namesOf(all.filter((node) => isLeaving(node) || lostRoles(node).data));
  // No rule looks for room when a node keeps its volume, so it must not take the others along.
  const together = !keepsVolume && nodes.every(({ name }) => forGood.includes(name));
  const leaving = union(together ? forGood : namesOf(nodes), drainedWith(state, disruption));
  return {
    lane: DISRUPTION_LANE,
    call:
      job === 'drain'
        ? { operation: 'drain', input: { ...input, leaving, ...(keepsVolume && { keepsVolume }) } }
        : { operation: job === 'drill' ? job : 'restart', input },
    // A drain may last for hours, so a change of `steerSearches` replaces its Job.
    key: `${disruption.id}-${digest(compact([expected, leaving, warmRole]))}${desired.steerSearches === false ? '-unsteered' : ''}`,
    retryKey: permitKey(disruption),
  };
}

/** The disruption with the permit of the Job that has just succeeded under this key, if there is one. */
function withPermit({ record, finished }: PlanState, disruption: Disruption, key: string): Disruption | undefined {
  const output = finished.find(({ job }) => job.key === key)?.output;
  if (!output) return undefined;
  const { nodes, members, issuedAt, outage, uuid } = permitSchema.parse(output);
  const permitted = disruption.nodes.filter(({ name }) => nodes.includes(name));
  if (uuid !== record.uuid || permitted.length === 0) return undefined;
  return { ...disruption, stage: 'Spending', nodes: permitted, permit: { issuedAt, members, outage } };
}

function newDisruption(state: PlanState, first: Candidate, candidates: Candidate[]): Disruption {
  const { action, job, retire, keepsVolume, request, move, node } = first;
  return {
    id: state.record.sequence + 1,
    action,
    pool: node.pool.name,
    nodes: batchOf(state, first, candidates).map((candidate) => targetOf(candidate.node)),
    job,
    retire,
    stage: job === 'none' ? 'Spending' : 'Preparing',
    ...(keepsVolume && { keepsVolume }),
    ...(request && { request }),
    ...(move && { move }),
  };
}

interface Progress extends JobSource {
  unknownLanes?: string[];
  /** Why the disruption is waiting, while its lane runs a clean-up instead of its own Job. */
  refusal?: Reason;
}

/** Asks for the disruption's Job, or takes its permit. */
function prepare(state: PlanState, disruption: Disruption): Progress {
  const record = { disruption, sequence: Math.max(state.record.sequence, disruption.id) };
  if (disruption.stage !== 'Preparing') return { record };
  const job = jobFor(state, disruption);
  const permitted = withPermit(state, disruption, job.key);
  if (permitted) return { record: { ...record, disruption: permitted } };
  // Allocation must not stay limited to primaries, nor searches steered, while the next attempt is minutes away.
  const retry = retryOf(state, job);
  if (!retry?.stalled || !isBackingOff(state, job)) return { record, job };
  const isSettling = state.record.jobs.some(({ operation, withdrawnAt }) => operation === 'settle' && !withdrawnAt);
  const refusal = stalled(retry.reason, retry.message);
  return { record, job: hindersCluster(state.record.undo) || isSettling ? settleJob(state) : job, refusal };
}

/** Whether an error hides if the disruption is still wanted. The drill's lane is unknown whenever all requests are. */
const isUndecidable = ({ desired, observed }: PlanState, { request, move }: Disruption) =>
  !desired.paused &&
  (observed.incomplete?.every(({ stalled }) => !stalled) ??
    (move ? observed.awaitsMachines : request && desired.unknownLanes?.includes(DRILL_LANE)));

function advance(state: PlanState, candidates: Candidate[]): Progress {
  const { record } = state;
  const { disruption } = record;
  const wanted = disruption?.nodes.map((target) => candidates.find(isFor(disruption, target))) ?? [];
  const current = disruption && wanted.every(Boolean) && !lacksCanary(state, disruption) ? wanted[0] : undefined;
  // The next reconcile chooses the next node, from a record that counts these nodes as returning.
  if (disruption && disruption.stage !== 'Preparing') return carryOut(state, disruption, current !== undefined);

  // The running Job goes on. If it ends before the rest is known, its permit is not used.
  if (disruption && isUndecidable(state, disruption) && record.jobs.some(({ lane }) => lane === DISRUPTION_LANE))
    return { unknownLanes: [DISRUPTION_LANE] };

  const [first] = candidates;
  if (!first) return disruption ? { record: { disruption: undefined } } : {};
  const next = current?.move && !isRepair(state, first) ? nextInTurn(state, current, candidates) : undefined;
  if (next) return prepare(state, newDisruption(state, next, candidates));
  const keepsTurn = current && first.move && !current.move && expiresSoon(state, current.node);
  const continues = disruption && current && (keepsTurn || urgencyOf(state, current) <= urgencyOf(state, first));
  if (continues) return prepare(state, disruption);
  // A move goes on once it has begun, so a stale cache must not begin one for a pod that is ready again.
  if (first.move && !first.node.pod?.ready && !state.observed.fresh) return NEEDS_FRESH;
  return prepare(state, newDisruption(state, first, candidates));
}

/**
 * Advances the one disruption, or records the next. `pending` has the nodes that are still to be stopped, in order.
 * With `mayDisrupt` false it only finishes what cannot be taken back.
 */
export function planDisruption(state: PlanState, mayDisrupt: boolean, awaitsSnapshot = false) {
  const due = candidatesOf(state);
  const pending = inOrder(state, withRequested(state, mayDisrupt ? withMoves(state, due) : due));
  const placed = withSomewhereToRun(mayDisrupt ? pending : []);
  const provided = withNewClaims(state, placed.candidates);
  const allowed = allowedNow(state, provided.candidates);
  const work = {
    active: mayDisrupt,
    awaitsSnapshot,
    pending,
    possible: provided.candidates,
    allowed: allowed.candidates,
  };
  const admitted = withinFleetLimits(state, work);
  const progress = advance(state, admitted.candidates);
  return {
    ...progress,
    ...[placed, provided, allowed, admitted, progress].reduce<StageResult>(combine, {}),
    pending,
    queued: admitted.queued,
    newClaims: provided.newClaims,
  };
}

import { omit } from 'es-toolkit';
import { type ClusterRecord, type Disruption, hindersCluster } from '../../api/cluster/record.ts';
import { nodeName } from '../../names.ts';
import { listed, type Reason, waiting } from '../../reason.ts';
import { DISRUPTION_LANE } from '../jobs/lanes.ts';
import { settleJob } from '../jobs/membership.ts';
import { type RetryInputs, withFailure } from '../jobs/retries.ts';
import type { Target } from '../disruption-request.ts';
import { hostsWithout } from '../pools/hosts.ts';
import { namesOf } from '../pools/nodes.ts';
import { revisionFor } from '../pools/roles.ts';
import { awaitSetController, setTemplate } from '../pools/size.ts';
import { mayChangeTemplate } from '../pools/versions.ts';
import {
  combine,
  type JobSource,
  NEEDS_FRESH,
  type PlanState,
  type Pool,
  type StageResult,
  timeOf,
  withResult,
} from '../state.ts';
import { seen, type Step } from '../steps.ts';
import { checkPermit, deadlineOf } from './permits.ts';

const podOf = ({ observed }: PlanState, { name }: Target) => observed.pods.find((pod) => pod.name === name);
const claimOf = ({ observed }: PlanState, { claimUid }: Target) => observed.claims.find(({ uid }) => uid === claimUid);

/** The object whose change is the point of no return for this node, while that change has not been made. */
function pendingChange(state: PlanState, { action }: Disruption, target: Target, pool?: Pool) {
  if (action === 'Remove') {
    const last = pool && nodeName(state.desired.name, pool.name, pool.nodes.length - 1);
    return pool && last === target.name ? ({ object: 'set', name: pool.name, current: pool.set } as const) : undefined;
  }
  const object = action === 'Replace' && !target.firstPodUid ? 'claim' : 'pod';
  const current = object === 'claim' ? claimOf(state, target) : podOf(state, target);
  const same = current && !current.deleting && (object === 'claim' || current.uid === target.podUid);
  return same ? ({ object, name: target.name, current } as const) : undefined;
}

/** Ends the disruption. From here the next Job waits for the `stopped` nodes, not the controller. */
function finish(state: PlanState, { action, permit }: Disruption, stopped: Target[]): StageResult {
  const { desired, observed, record } = state;
  if (stopped.length === 0) return { record: { disruption: undefined } };
  const now = timeOf(observed.now);
  const { startedAt = now, nodes = 0 } = record.rollout ?? {};
  const ended = {
    disruption: undefined,
    retries: omit(record.retries, [DISRUPTION_LANE]),
    rollout: { startedAt, lastAt: now, nodes: nodes + stopped.length },
    hosts: action === 'Restart' ? record.hosts : hostsWithout(state, namesOf(stopped)),
  };
  if (action === 'Remove') return { record: ended };
  const until = timeOf(observed.now + desired.rejoinMs);
  const returning = [
    ...record.returning.filter(({ name }) => !namesOf(stopped).includes(name)),
    ...stopped.map(({ name, podUid }) => ({ name, podUid, until })),
  ];
  return { record: { ...ended, outage: permit?.outage, recovering: until, returning } };
}

function usePermit(state: PlanState, disruption: Disruption, pool: Pool): StageResult {
  const { set, nodes } = pool;
  if (!set) return {};
  const deadline = deadlineOf(disruption, state.observed);
  if (disruption.action === 'Remove')
    return { steps: [{ kind: 'scaleSet', pool: pool.name, replicas: nodes.length - 1, seen: seen(set), deadline }] };

  const repaired = disruption.action === 'Restart' && nodes.find(({ name }) => name === disruption.nodes[0]?.name);
  const target = repaired && disruption.job === 'none' ? revisionFor(state, repaired) : pool.target;
  // A request or a move may stop a node before its pool is next to be upgraded.
  const mayUpgrade = !(disruption.request ?? disruption.move) || mayChangeTemplate(pool, state.pools);
  if (target && set.revision.id !== target.id && mayUpgrade)
    return { steps: [{ ...setTemplate(set, target), deadline }] };
  if (!set.acknowledged) return awaitSetController('template', pool.name);
  const steps = disruption.nodes.flatMap((node): Step[] => {
    const { object, current } = pendingChange(state, disruption, node, pool) ?? {};
    if (!current) return [];
    const step = { node: node.name, seen: seen(current), deadline };
    if (object === 'claim') return [{ kind: 'deleteClaim', ...step }];
    return [{ kind: 'deletePod', ...step, ...(disruption.job === 'drill' && { abrupt: true }) }];
  });
  return { steps };
}

/** Waits until the pod and the claim have been deleted. The node stays excluded from allocation until then. */
function awaitDeletion(state: PlanState, disruption: Disruption, target: Target): StageResult {
  const steps: Step[] = [];
  const pod = podOf(state, target);
  const claim = claimOf(state, target);
  const wasMember = namesOf(disruption.permit?.members ?? []).includes(target.name);
  if (disruption.action === 'Replace') {
    // A pod that had not started gets its new claim without being deleted, and may hold shards by now.
    const startedAnew = !claim && !wasMember && pod?.uid === target.podUid && pod?.startedAt !== undefined;
    if (startedAnew && !pod.deleting) return finish(state, disruption, []);
    // Kubernetes does not remove a claim while a pod holds it.
    const holder = pod && (pod.uid === target.podUid || (claim && pod.scheduled)) ? pod : undefined;
    if (holder && !holder.deleting) steps.push({ kind: 'deletePod', node: target.name, seen: seen(holder) });
    if (!holder && !claim) return finish(state, disruption, [target]);
  } else if (!pod) {
    // Until the StatefulSet controller has seen the smaller size, it may still make the pod.
    if (state.observed.sets.some(({ pool, acknowledged }) => pool === disruption.pool && !acknowledged))
      return awaitSetController('size', disruption.pool);
    // Only a member was seen to be empty.
    const empty = claim?.phase === 'Pending' || wasMember;
    if (!claim || (!empty && claim.marks.retired)) return finish(state, disruption, [target]);
    const step = { node: target.name, seen: seen(claim) };
    if (!empty) steps.push({ kind: 'markClaim', ...step, marks: { ...claim.marks, retired: true } });
    else if (!claim.deleting) steps.push({ kind: 'deleteClaim', ...step });
  }
  const message = `Waiting for the ${pod ? 'pod' : 'claim'} of ${target.name} to be deleted.`;
  return { steps, reasons: [pod?.problem ?? waiting('NodeGoing', message)] };
}

/** What failures are counted against: they carry over to the next attempt on the same node. */
export const permitKey = ({ action, nodes }: Disruption) => `${action} ${nodes[0]?.name}`;

export const isPermitRefused = ({ disruption, retries: { [DISRUPTION_LANE]: retry } }: ClusterRecord) =>
  !!disruption && retry?.stalled === true && retry.key === permitKey(disruption);

/** The changes to the record that give the permit up. With a reason, the next attempt is held back. */
export const revokePermit = (state: RetryInputs, disruption: Disruption, reason?: Reason): Partial<ClusterRecord> => ({
  disruption: { ...disruption, stage: 'Revoking' },
  ...(reason && { retries: withFailure(state, DISRUPTION_LANE, permitKey(disruption), reason) }),
});

/**
 * Takes a disruption from its permit to its end. A former leader may have passed every check and be about to write. So
 * before it gives a permit up, the controller annotates each pod, claim or StatefulSet that the permit covers. That
 * changes the object's `resourceVersion`, and the late write fails.
 */
export function carryOut(state: PlanState, disruption: Disruption, stillWanted: boolean): JobSource {
  const { observed, record, pools } = state;
  if (!observed.fresh) return NEEDS_FRESH;
  const pool = pools.find(({ name }) => name === disruption.pool);
  const pending = disruption.nodes.flatMap((target) => pendingChange(state, disruption, target, pool) ?? []);
  const stopped = disruption.nodes.filter((target) => !pendingChange(state, disruption, target, pool));
  const [first] = disruption.nodes;

  if (disruption.stage === 'Spent' || pending.length === 0) {
    if (disruption.action === 'Restart' || !first) return finish(state, disruption, stopped);
    const spent = { record: { disruption: { ...disruption, stage: 'Spent' as const } } };
    return combine(spent, awaitDeletion(state, disruption, first));
  }
  let revoking: StageResult = {};
  if (disruption.stage === 'Spending') {
    const check = checkPermit(disruption, observed);
    if (pool && stillWanted && stopped.length === 0 && check.kind !== 'void')
      return check.kind === 'valid' ? usePermit(state, disruption, pool) : { reasons: [check.reason] };
    const reason = check.kind === 'void' && stillWanted ? check.reason : undefined;
    revoking = { record: revokePermit(state, disruption, reason) };
  }

  const { id } = disruption;
  const steps = pending.flatMap(({ current, ...object }): Step[] =>
    current && current.fence !== id ? [{ kind: 'fence', id, ...object, seen: seen(current) }] : [],
  );
  if (steps.length === 0) return combine(revoking, finish(withResult(state, revoking), disruption, stopped));
  const reasons = [waiting('PermitRevoked', `Giving up the permit for ${listed(namesOf(disruption.nodes))}.`)];
  // A policy may refuse the annotation for long. A node that keeps its volume and its vote is safe under a late delete.
  const { stage, job, retire } = disruption;
  const maySettle =
    stage === 'Revoking' && isPermitRefused(record) && job === 'restart' && !retire && hindersCluster(record.undo);
  return { ...revoking, steps, reasons, job: maySettle ? settleJob(state) : undefined };
}

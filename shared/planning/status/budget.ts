/** Which evictions the disruption budgets may allow. */
import { uniq } from 'es-toolkit';
import type { ClusterRecord } from '../../api/cluster/record.ts';
import type { LastCopy } from '../../contracts/jobs/membership.ts';
import { listed } from '../../reason.ts';
import { localityOf, withEveryNode } from '../disruption/evictions.ts';
import type { Observed } from '../model.ts';
import { isDurable, isOnHostPath, namesOf, nodesOf } from '../pools/nodes.ts';
import type { Node, PlanState } from '../state.ts';
import type { Step } from '../steps.ts';
import { CANNOT_LIST_NODES } from './moves.ts';

export interface Budget {
  /** Whether the cluster's budget allows one eviction. */
  open: boolean;
  /** The pools' own budgets allow none either. */
  disrupting: boolean;
  /** The pools whose shards or votes may be lost with a pod or its machine. */
  local: string[];
  /** The pools in which an eviction may destroy the last copy of a shard, or a vote that the quorum needs. */
  guarded: string[];
  /** A pod is, or is about to be, outside every StatefulSet's size. */
  extraPod?: boolean;
  /** Says so, if nothing else keeps the budget closed. */
  warning?: string;
}

/** The way out besides a replica or more managers. */
function howToMove({ seesMachines }: Observed, { pod, pool }: Node) {
  if (!seesMachines) return 'cordon the machine and move the node with a Replace operation';
  const mayMove = (pod && !isDurable(pod.revision)) || pool.spec?.replacesLocalVolumes;
  const optIn = mayMove ? '' : `set persistence.replaceLocalVolumes in pool ${pool.name} and `;
  return `${optIn}cordon the machine, and the operator moves the node`;
}

const AUTOSCALERS =
  'Meanwhile the cluster autoscaler removes no machine with a pod under this budget, and Karpenter does so only when the machine expires.';

function describe(observed: Observed, holder: Node, { node, index }: LastCopy) {
  const { pod, claim } = holder;
  const what = index === undefined ? 'a vote that the quorum needs' : `the only copy of a shard of index "${index}"`;
  const remedy = index === undefined ? 'Run three cluster managers' : 'Give the index a replica';
  if (claim?.local === 'unknown') {
    return `${node} has ${what}, and the operator cannot read its PersistentVolume to see whether that outlives the machine. ${remedy}, or let the operator get PersistentVolumes.`;
  }
  const volume =
    pod && !isDurable(pod.revision) ? 'an emptyDir' : pod && isOnHostPath(pod.revision) ? 'a hostPath' : 'a local';
  return `${node} has ${what} on ${volume} volume. ${remedy}, or ${howToMove(observed, holder)}.`;
}

/** A node is being taken away, or is expected back. */
export const isDisrupting = ({ disruption, returning }: ClusterRecord, now: number) =>
  (disruption !== undefined && disruption.stage !== 'Preparing') ||
  returning.some(({ until }) => now < Date.parse(until));

/**
 * Kubernetes counts `maxUnavailable` from the sizes of the StatefulSets that own the pods, so each pod outside of those
 * makes room for one more eviction.
 */
const hasExtraPod = ({ sets, pods }: Observed) =>
  pods.some(({ pool, ordinal, deleting, startedAt = Infinity }) => {
    const set = sets.find((each) => each.pool === pool);
    const awaitsAdoption = set && !set.acknowledged && startedAt < set.createdAt;
    return !deleting && (!set || set.deleting || ordinal >= set.replicas || awaitsAdoption);
  });

/** The budgets are written before the steps are taken, and before a permit's uncached read. */
function makesExtraPod({ observed, record }: PlanState, steps: Step[]) {
  const hasPodFrom = (pool: string, first: number) =>
    observed.pods.some((pod) => pod.pool === pool && pod.ordinal >= first && !pod.deleting);
  return (
    (record.disruption?.action === 'Remove' && record.disruption.stage === 'Spending') ||
    steps.some(
      (step) =>
        (step.kind === 'deleteSet' && hasPodFrom(step.pool, 0)) ||
        (step.kind === 'scaleSet' && hasPodFrom(step.pool, step.replicas)),
    )
  );
}

/** A Job may exclude a manager's vote at any moment, and an eviction could take the only one that can receive it. */
function isMovingLastVote({ record: { disruption }, pools }: PlanState) {
  if (!disruption?.retire) return false;
  const others = nodesOf(pools).filter(
    ({ name, pod, pool }) => (pod ?? pool.set)?.revision.manager && !namesOf(disruption.nodes).includes(name),
  );
  return others.length > 0 && others.filter(({ joined }) => joined).length < 2;
}

/**
 * One node may be evicted only while every node is there, every shard is as safe as it can be, and no eviction could
 * destroy a last copy. A pool's own budget does not follow health, so `disrupting` lasts while replicas recover from our
 * restart.
 */
export function planBudget(state: PlanState, steps: Step[]) {
  const { observed, observation, record, pools } = state;
  const disrupting = isDisrupting(record, observed.now) || isMovingLastVote(state);
  const whole = withEveryNode(state);
  const stable = !disrupting && !!whole?.settled;
  const overdue = record.recovering !== undefined && Date.parse(record.recovering) <= observed.now;
  const recovering = stable || (overdue && whole?.health !== 'yellow') ? undefined : record.recovering;

  const lastCopies = observation?.state === 'formed' ? observation.lastCopies : undefined;
  const lastCopyOn = ({ name }: Node) => lastCopies?.find(({ node }) => node === name);
  const exposed = nodesOf(pools).filter(localityOf);
  const guarded = exposed.filter((node) => !lastCopies || lastCopyOn(node));
  const poolsOf = (nodes: Node[]) => uniq(nodes.map(({ pool }) => pool.name));
  const [first, ...others] = guarded;
  const lastCopy = stable && first && lastCopyOn(first);
  const more = others.length > 0 ? ` It is similar with ${listed(others.map(({ name }) => name))}.` : '';
  const extraPod = hasExtraPod(observed) || makesExtraPod(state, steps);
  const budget: Budget = {
    open: stable && guarded.length === 0 && !extraPod && !observed.incomplete,
    disrupting: disrupting || recovering !== undefined || !!observed.incomplete,
    local: poolsOf(exposed),
    guarded: poolsOf(guarded),
    ...(extraPod && { extraPod }),
    ...(lastCopy && {
      warning: `The disruption budget allows no eviction. ${describe(observed, first, lastCopy)}${more}${observed.seesMachines ? '' : ` ${CANNOT_LIST_NODES}`} ${AUTOSCALERS}`,
    }),
  };
  return { budget, record: { recovering } };
}

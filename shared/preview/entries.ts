/** The planner's steps, as the things that a person would say were done. */
import { range, sumBy } from 'es-toolkit';
import type { Disruption } from '../api/cluster/record.ts';
import { shardId } from '../contracts/cluster-state.ts';
import type { Layout } from '../contracts/jobs/layout.ts';
import { nodeName } from '../names.ts';
import { namesOf } from '../planning/pools/nodes.ts';
import { own } from '../planning/state.ts';
import { describeMachine } from '../planning/disruption/move-obstacles.ts';
import type { Step } from '../planning/steps.ts';
import { steeredMembers } from '../safety/steering.ts';
import type { World } from './world.ts';

export interface Entry {
  action: Disruption['action'] | 'Add' | 'Wake' | 'Hibernate' | 'GrowDisk' | 'DeletePool' | 'Run' | 'Wait';
  pool?: string;
  nodes?: string[];
  /** The Job that does it, or permits it. */
  job?: string;
  /** The revisions that a node leaves and takes. */
  revisions?: { from?: string; to?: string };
  /** What leaves the node first. Absent if it does not drain, or the layout is not known. */
  moves?: { shards: number; bytes: number };
  /** The node gives up its vote first. */
  retires?: boolean;
  /** Searches are sent to other copies first. */
  steers?: boolean;
  /** Why they are not, although the spec asks for it. */
  unsteered?: string;
  /** The new size of a disk. */
  bytes?: number;
  /** What is unavailable meanwhile. */
  outage?: string;
  message?: string;
}

const POINT_OF_NO_RETURN = { Restart: 'deletePod', Replace: 'deleteClaim', Remove: 'scaleSet' } as const;

export const isDisruption = ({ action }: Entry) => action in POINT_OF_NO_RETURN || action === 'Hibernate';

const ifTemporary = ({ record }: World['observed'], pool: string) =>
  own(record.temporaryNodes ?? {}, pool) && 'temporary node';

function disruptionEntry(world: World, disruption: Disruption, layout?: Layout): Entry {
  const { action, pool, job, retire, permit } = disruption;
  const { pods, sets } = world.observed;
  const nodes = namesOf(disruption.nodes);
  const copies = world.moved.filter(({ node }) => node === nodes[0]);
  world.moved = world.moved.filter(({ node }) => node !== nodes[0]);
  const pod = pods.find(({ name }) => name === nodes[0]);
  const from = pod?.revision.id;
  const cause = disruption.move && pod?.marked ? `off ${describeMachine(pod.marked)}` : undefined;
  return {
    action,
    pool,
    nodes,
    job: job === 'none' ? undefined : job,
    revisions: action === 'Remove' ? undefined : { from, to: sets.find((set) => set.pool === pool)?.revision.id },
    moves:
      layout && job === 'drain'
        ? { shards: copies.length, bytes: sumBy(copies, (copy) => layout.bytes[shardId(copy)] ?? 0) }
        : undefined,
    retires: retire || undefined,
    steers: steeredMembers(world.state).some(({ name }) => nodes.includes(name)) || undefined,
    unsteered: permit && world.unsteered,
    outage: permit?.outage,
    message: action === 'Remove' ? ifTemporary(world.observed, pool) : cause,
  };
}

function resizeEntry({ cluster, observed }: World, step: Extract<Step, { replicas: number }>): Entry | undefined {
  const { pool, replicas } = step;
  const set = observed.sets.find((candidate) => candidate.pool === pool);
  const names = (from: number, to: number) => range(from, Math.max(from, to)).map((n) => nodeName(cluster, pool, n));
  if (step.kind === 'scaleSet' && step.sleeping !== undefined) {
    const outage = 'The cluster serves nothing until it is woken.';
    return { action: 'Hibernate', pool, nodes: names(0, step.sleeping), outage };
  }
  // A StatefulSet that is made again around its pods adds no node.
  const nodes = names(set?.replicas ?? 0, replicas).filter((name) => !namesOf(observed.pods).includes(name));
  return nodes.length > 0
    ? { action: set?.sleeping === undefined ? 'Add' : 'Wake', pool, nodes, message: ifTemporary(observed, pool) }
    : undefined;
}

/** To be asked before the step is taken. Book-keeping has no entry. */
export function entryOf(world: World, step: Step, layout?: Layout): Entry | undefined {
  const { record, pods, sets } = world.observed;
  const { disruption } = record;
  // A node on a hostPath has no claim to delete.
  const action = disruption?.action === 'Replace' && disruption.nodes[0]?.firstPodUid ? 'Restart' : disruption?.action;
  if (disruption?.stage === 'Spending' && action && step.kind === POINT_OF_NO_RETURN[action]) {
    const isFirst = 'node' in step ? step.node === disruption.nodes[0]?.name : step.pool === disruption.pool;
    if (isFirst) return disruptionEntry(world, disruption, layout);
  }
  if (step.kind === 'applySet' || step.kind === 'scaleSet') return resizeEntry(world, step);
  if (step.kind === 'resizeClaim') return { action: 'GrowDisk', nodes: [step.node], bytes: step.bytes };
  if (step.kind !== 'deleteSet') return undefined;
  const empty = sets.some(({ pool, replicas }) => pool === step.pool && replicas === 0);
  return empty && !pods.some(({ pool }) => pool === step.pool) ? { action: 'DeletePool', pool: step.pool } : undefined;
}

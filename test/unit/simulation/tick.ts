import { runKubelets } from './kubernetes/kubelet.ts';
import { runClaims, runStatefulSets } from './kubernetes/workloads.ts';
import { runAllocation } from './opensearch/allocation.ts';
import { runCoordination } from './opensearch/coordination.ts';
import { runAutoscaler } from './operator/autoscaler.ts';
import { isLeaderDue, refreshCaches, runLeader } from './operator/reconciler.ts';
import { runWorkers } from './operator/workers.ts';
import { runFleet } from './story/fleet.ts';
import type { World } from './world.ts';

/** Everything that moves by itself. */
const actors = [
  runStatefulSets,
  runClaims,
  runKubelets,
  runCoordination,
  runAllocation,
  runFleet,
  runWorkers,
  refreshCaches,
  runAutoscaler,
];

/** Gives each actor a turn. Answers whether anything happened; if not, the clock jumps ahead, in the end by minutes. */
export async function tick(world: World, withLeader = true) {
  const { changes } = world;
  if (withLeader && isLeaderDue(world)) await runLeader(world);
  for (const actor of actors) actor(world);
  for (const { reason } of world.lastPlan?.reasons ?? []) world.reached.add(reason);
  const busy = world.changes !== changes;
  world.idleTicks = busy ? 0 : world.idleTicks + 1;
  world.now += busy ? 1500 : world.idleTicks > 3 ? 60_000 : 20_000;
  return busy;
}

/** The cluster is at rest, or has been stuck for longer than the rejoin time-out. */
export const isQuiet = ({ idleTicks, lastPlan }: World) => idleTicks >= (lastPlan?.reasons.length === 0 ? 2 : 7);

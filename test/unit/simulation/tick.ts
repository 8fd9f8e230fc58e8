import { runKubelets } from './kubernetes/kubelet.ts';
import { runClaims, runStatefulSets } from './kubernetes/workloads.ts';
import { runAllocation } from './opensearch/allocation.ts';
import { runCoordination } from './opensearch/coordination.ts';
import { runAutoscaler } from './operator/autoscaler.ts';
import { refreshCaches, runLeader } from './operator/reconciler.ts';
import { runWorkers } from './operator/workers.ts';
import type { World } from './world.ts';

/** Everything that moves by itself. */
const actors = [
  runStatefulSets,
  runClaims,
  runKubelets,
  runCoordination,
  runAllocation,
  runWorkers,
  refreshCaches,
  runAutoscaler,
];

/** Gives each actor a turn. Answers whether anything happened; if not, the clock jumps ahead. */
export function tick(world: World, withLeader = true) {
  const { changes } = world;
  if (withLeader) runLeader(world);
  for (const actor of actors) actor(world);
  for (const { reason } of world.lastPlan?.reasons ?? []) world.reached.add(reason);
  const busy = world.changes !== changes;
  world.now += busy ? 1500 : 20_000;
  return busy;
}

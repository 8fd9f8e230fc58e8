/** The user's own awareness attributes and routing weights. */
import { resourceOf } from '../kubernetes/store.ts';
import { note } from '../world.ts';
import type { Happening } from './edits.ts';

export const routing: Record<string, Happening> = {
  /** Weights are set at any moment, also over the operator's. A transient value must not cross a worker's own. */
  weighByHand(world, choice) {
    const { cluster } = world;
    if (!cluster?.manager) return;
    const { jobs, undo } = resourceOf(world).record;
    const isFree = !undo.steering && !jobs.some(({ lane }) => lane === 'disruption');
    const layer = isFree ? choice.pick(['persistent', 'transient']) : 'persistent';
    for (const owner of [cluster, cluster.users]) owner.awareness = { ...owner.awareness, [layer]: 'zone' };
    note(world, `the user sets awareness of zones (${layer})`);

    const version = (cluster.weights?.version ?? -1) + 1;
    if (cluster.users.weights) {
      note(world, 'the user deletes their weights');
      [cluster.weights, cluster.users.weights] = [{ version, values: {} }, undefined];
    } else if (choice.chance(0.6)) {
      note(world, 'the user sets weights for zones');
      cluster.weights = cluster.users.weights = { version, attribute: 'zone', values: { a: 1, b: 2 } };
    }
  },
};

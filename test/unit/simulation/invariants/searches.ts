import type { Write } from '../../../../shared/safety/converge.ts';
import { isSteeredAround } from '../opensearch/weights.ts';
import { demand, type World } from '../world.ts';

const INVARIANT = 'searches avoid a stopping node';

/** Called as a Job that is to steer searches decides to permit these nodes. */
export function checkSteered({ cluster, reached }: World, nodes: string[], searchesEnded: boolean) {
  for (const member of cluster.members.filter(({ name }) => nodes.includes(name))) {
    const isAvoidable = cluster.shards.some(
      ({ copies }) =>
        copies.some(({ on }) => on === member) && copies.some(({ on, started }) => started && on !== member),
    );
    if (!isAvoidable) continue;
    reached.add(cluster.users.weights ? "the user's weights were kept in a restart" : 'searches were steered');
    const isAvoided = isSteeredAround(cluster, member) && searchesEnded;
    demand(isAvoided || cluster.users.weights, INVARIANT, () => `${member.name} may stop while it is searched`);
  }
}

/** Called just before a worker's write, which it decided on at `decidedAt`. */
export function checkWeightsLast({ cluster, blame }: World, write: Write, decidedAt: number, rejoinMs: number) {
  if (write.kind !== 'clearWeights' || blame.lastFaultAt >= decidedAt) return;
  const stopping = cluster.members.find((member) => {
    const { podUid, at } = blame.takenDown.get(member.name) ?? {};
    return isSteeredAround(cluster, member) && podUid === member.podUid && at < decidedAt && decidedAt < at + rejoinMs;
  });
  demand(!stopping, INVARIANT, () => `searches return to ${stopping.name} while it stops`);
}

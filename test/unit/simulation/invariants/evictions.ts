import { isSame } from '../kubernetes/store.ts';
import { observationOf } from '../opensearch/rest.ts';
import { isMajority, managerIds, type Process } from '../opensearch/state.ts';
import { demand, type World } from '../world.ts';

const isOnMachine = ({ api }: World, { name, revision }: Process) =>
  revision.volume !== 'claim' || api.claims.get(name)?.local;

/** What would be gone for good with this member's pod and machine. */
export function lossWith(world: World, member: Process) {
  if (!isOnMachine(world, member)) return undefined;
  const { cluster } = world;
  const others = cluster.members.filter((other) => other !== member);
  const last = cluster.shards.find(({ inSync }) => inSync.length === 1 && inSync[0] === member.volume);
  if (last) return `the last copy of ${last.index}/${last.shard}`;
  return isMajority(cluster, managerIds(others)) ? undefined : 'a vote that the quorum needs';
}

/** Whether the observer would still report what the budget was decided on. */
function isViewCurrent(world: World) {
  const view = world.blame.budgetView;
  return view?.state === 'formed' && isSame({ ...view, load: undefined }, observationOf(world, !!view.lastCopies));
}

export function checkEviction(world: World, name: string, granted: boolean) {
  const member = world.cluster?.members.find((process) => process.name === name);
  if (!member || !isOnMachine(world, member) || !isViewCurrent(world)) return;
  const loss = lossWith(world, member);
  demand(!granted || !loss, 'evictions destroy nothing', () => `${name} is evicted with ${loss}`);
  if (granted) world.reached.add('a pod with local data was evicted');
  else if (loss && world.lastPlan.budget.warning) world.reached.add('only a last copy or vote stopped an eviction');
}

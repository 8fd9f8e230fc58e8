import { isMajority, managerIds, type Process } from '../opensearch/state.ts';
import type { World } from '../world.ts';

/** What would be gone for good with this member's pod and machine. */
export function lossWith({ cluster, api }: World, member: Process) {
  if (member.revision.volume === 'claim' && !api.claims.get(member.name)?.local) return undefined;
  const others = cluster.members.filter((other) => other !== member);
  const last = cluster.shards.find(({ inSync }) => inSync.length === 1 && inSync[0] === member.volume);
  if (last) return `the last copy of ${last.index}/${last.shard}`;
  return isMajority(cluster, managerIds(others)) ? undefined : 'a vote that the quorum needs';
}

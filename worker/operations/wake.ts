import { type ClusterState, isActive } from '../../shared/contracts/cluster-state.ts';
import type { Reason } from '../../shared/reason.ts';
import { awaitHealth } from '../gateway/cluster.ts';
import type { Gateway } from '../gateway/transport.ts';
import type { Wake } from '../runtime/until.ts';

/** Each is false of the state that the worker has read, or it would end every pause at once. */
function awaited({ reason }: Reason, { members, shards }: ClusterState): Record<string, string | boolean> | undefined {
  if (['NodeReturning', 'NodesJoining'].includes(reason)) return { wait_for_nodes: `gt(${members.length})` };
  if (reason === 'ShardsRecovered' && !shards.every(isActive)) return { wait_for_status: 'green' };
  if (shards.some(({ state }) => state === 'RELOCATING')) return { wait_for_no_relocating_shards: true };
  return undefined;
}

/** A long poll that ends the pause after this wait as soon as the cluster has probably moved on. It decides nothing. */
export function wakeFor(gateway: Gateway, reason: Reason, state: ClusterState): Wake | undefined {
  const wanted = awaited(reason, state);
  return wanted && ((withinMs) => awaitHealth(gateway, wanted, withinMs));
}

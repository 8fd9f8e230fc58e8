import { sortBy, uniqBy } from 'es-toolkit';
import * as z from 'zod';
import type { Obstacle } from '../../shared/contracts/cluster-state.ts';
import { shortened } from '../../shared/reason.ts';
import type { Timeouts } from './cluster.ts';
import { refusedWith } from './errors.ts';
import type { Gateway } from './transport.ts';

/** These reject a node for its roles. */
const ROLE_DECIDERS = ['target_pool', 'search_replica_allocation'];
const LAYOUT_DECIDERS = new Set([
  'same_shard',
  'node_version',
  'awareness',
  'filter',
  'shards_limit',
  ...ROLE_DECIDERS,
]);
const MAX_CHARACTERS = 700;

/** Some decisions about the shards of a mounted index have no name. */
const orUnknown = z
  .string()
  .nullish()
  .transform((text) => text ?? 'unknown');

const decider = z.object({ decider: orUnknown, decision: z.string(), explanation: orUnknown });

const explanation = z.object({
  current_state: z.string(),
  can_allocate: z.string().optional(),
  allocate_explanation: z.string().optional(),
  can_move_to_other_node: z.string().optional(),
  move_explanation: z.string().optional(),
  node_allocation_decisions: z
    .array(z.object({ node_name: z.string().optional(), deciders: z.array(decider).default([]) }))
    .default([]),
});

function obstacleIn(reply: z.infer<typeof explanation>): Obstacle | undefined {
  const decision = reply.can_allocate ?? reply.can_move_to_other_node;
  const summary = reply.allocate_explanation ?? reply.move_explanation ?? 'OpenSearch gives no reason';
  if (decision === 'no_valid_shard_copy') return { nowhereToGo: false, explanation: summary };
  if (decision !== 'no') return undefined;

  const refusals = reply.node_allocation_decisions.map(({ deciders }) => deciders.filter((d) => d.decision === 'NO'));
  // A node that a layout decider rejects stays rejected, even after a temporary cause such as paused allocation ends.
  const faulty = refusals.filter((deciders) => !deciders.some(({ decider }) => LAYOUT_DECIDERS.has(decider)));
  const relevant =
    faulty.length > 0 ? faulty.flat() : refusals.flat().filter(({ decider }) => LAYOUT_DECIDERS.has(decider));
  const isObvious = ({ decider }: { decider: string }) => decider === 'same_shard' || ROLE_DECIDERS.includes(decider);
  const ordered = sortBy(relevant, [(one) => Number(isObvious(one)), 'decider', 'explanation']);
  const reasons = uniqBy(ordered, ({ decider }) => decider).map(({ decider, explanation }) =>
    decider === 'same_shard' ? 'same_shard: the other nodes already hold a copy' : `${decider}: ${explanation}`,
  );
  const isExclusion = ({ explanation }: z.infer<typeof decider>) =>
    explanation.includes('cluster.routing.allocation.exclude');
  const excludedFrom = reply.node_allocation_decisions.flatMap(({ node_name }, position) =>
    node_name && refusals[position]?.length && refusals[position].every(isExclusion) ? node_name : [],
  );
  return {
    ...(excludedFrom.length > 0 && { excludedFrom }),
    nowhereToGo: refusals.length > 0 && faulty.length === 0,
    explanation: shortened(reasons.join('; ') || summary, MAX_CHARACTERS),
  };
}

/** Asks why a copy cannot be allocated, or moved off `current_node` (an id). Throttling and delays do not count. */
export async function explainAllocation(
  gateway: Gateway,
  copy: { index: string; shard: number; primary: boolean; current_node?: string },
  { timeoutMs }: Timeouts,
) {
  try {
    const path = '/_cluster/allocation/explain';
    const reply = await gateway.call({ method: 'POST', path, body: copy, reply: explanation, timeoutMs });
    const stillThere = (reply.current_state === 'unassigned') === (copy.current_node === undefined);
    return stillThere ? obstacleIn(reply) : undefined;
  } catch (error) {
    // The copy has moved, or its index has been deleted, since the worker listed it.
    if (refusedWith(error, 400, 404)) return undefined;
    throw error;
  }
}

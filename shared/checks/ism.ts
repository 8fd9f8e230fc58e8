import * as z from 'zod';

/** A force merge also sets `index.blocks.write`, and leaves it set. A shrink sets it at least while it runs. */
const BLOCKING_ACTIONS = ['read_only', 'force_merge', 'shrink'];

const policy = z.object({
  states: z.array(
    z.object({
      name: z.string(),
      actions: z.array(z.record(z.string(), z.unknown())).default([]),
      transitions: z.array(z.object({ state_name: z.string() })).default([]),
    }),
  ),
});

/** Returns the states of an ISM policy in which an index may have the policy's write block: those that set it, and all after them. */
export function blockedStatesOf(given: unknown) {
  const { states } = policy.parse(given);
  const blocking = states.filter(({ actions }) => actions.some((one) => BLOCKING_ACTIONS.some((key) => key in one)));
  const reached = new Set(blocking.map(({ name }) => name));
  // A Set's iterator also visits what is added meanwhile.
  for (const name of reached)
    for (const { state_name } of states.find((state) => state.name === name)?.transitions ?? [])
      reached.add(state_name);
  return reached;
}

/** Whether an index may have its policy's write block. ISM does not say in which state a policy has completed. */
export function mayBeBlocked(progress: { policy: unknown; state?: string; completed?: boolean }) {
  const blocked = blockedStatesOf(progress.policy);
  if (!progress.completed) return blocked.has(progress.state ?? '');
  return policy.parse(progress.policy).states.some(({ name, transitions }) => !transitions.length && blocked.has(name));
}

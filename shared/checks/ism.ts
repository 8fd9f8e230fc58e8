import * as z from 'zod';

/** A force merge and a shrink also set `index.blocks.write`, and leave it set. */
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

import * as z from 'zod';
import { refusedWith } from './errors.ts';
import { anything, unlessMissing } from './stored.ts';
import type { Gateway } from './transport.ts';

export type Family = 'ism' | 'sm';

const pathOf = (family: Family, name: string) => `/_plugins/_${family}/policies/${encodeURIComponent(name)}`;

const stored = z
  .object({ _seq_no: z.int(), _primary_term: z.int(), policy: anything.optional(), sm_policy: anything.optional() })
  .transform(({ _seq_no, _primary_term, policy, sm_policy }) => ({
    policy: policy ?? sm_policy,
    version: { if_seq_no: _seq_no, if_primary_term: _primary_term },
  }));

/** Reads one policy by name, because OpenSearch truncates a list, and fails it if one policy is unreadable. */
export const readPolicy = (gateway: Gateway, family: Family, name: string) =>
  gateway.call({ method: 'GET', path: pathOf(family, name), reply: stored }).catch(unlessMissing);

/** Without a `version`, this only creates the policy. OpenSearch answers 409 if another write came first. */
export const writePolicy = (
  gateway: Gateway,
  family: Family,
  name: string,
  body: object,
  version?: z.output<typeof stored>['version'],
) =>
  gateway.call({
    method: family === 'sm' && !version ? 'POST' : 'PUT',
    path: pathOf(family, name),
    query: version,
    body,
    reply: anything,
  });

export const deletePolicy = (gateway: Gateway, family: Family, name: string) =>
  gateway.call({ method: 'DELETE', path: pathOf(family, name), reply: anything }).catch(unlessMissing);

const forIndices = (verb: string, indices: string[]) =>
  `/_plugins/_ism/${verb}/${indices.map(encodeURIComponent).join(',')}`;

const managed = z.object({ policy_id: z.string() });

/** Returns the id of the ISM policy that manages each index, if any. */
export async function readPolicyIds(gateway: Gateway, indices: string[]) {
  const reply = await gateway.call({ method: 'GET', path: forIndices('explain', indices), reply: anything });
  return new Map(indices.map((name) => [name, managed.safeParse(reply[name]).data?.policy_id]));
}

/** ISM gives only one of `state`, `transition_to` and `policy_completed`. */
const managedState = z.object({
  policy: anything,
  state: z.object({ name: z.string() }).optional(),
  transition_to: z.string().optional(),
  policy_completed: z.boolean().default(false),
});

/**
 * Returns the state of each of these indices that ISM manages, and the index's own copy of its policy, which no edit
 * or deletion of the policy changes. Without the plugin, ISM manages none.
 */
export async function readManagedStates(gateway: Gateway, indices: string[]) {
  const query = { show_policy: true, filter_path: '*.policy.states,*.state.name,*.transition_to,*.policy_completed' };
  const reply = await gateway
    .call({ method: 'GET', path: forIndices('explain', indices), query, reply: anything })
    .catch((error: unknown) => {
      if (!refusedWith(error, 400) || !error.reason.includes('no handler found')) throw error;
      return {};
    });
  return new Map(
    Object.entries(reply).flatMap(([index, about]) => {
      const { policy, state, transition_to, policy_completed } = managedState.safeParse(about).data ?? {};
      const progress = { policy, state: state?.name ?? transition_to, completed: policy_completed };
      return policy ? [[index, progress] as const] : [];
    }),
  );
}

const assigned = z.object({ failed_indices: z.array(z.object({ index_name: z.string(), reason: z.string() })) });

/** Returns the indices that failed, because OpenSearch answers 200 even if some did. */
export async function assignPolicy(gateway: Gateway, verb: 'add' | 'change_policy', id: string, indices: string[]) {
  if (indices.length === 0) return [];
  const path = forIndices(verb, indices);
  return (await gateway.call({ method: 'POST', path, body: { policy_id: id }, reply: assigned })).failed_indices;
}

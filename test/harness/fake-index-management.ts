/**
 * The index-management plugin's policy API, after its source at 2.19.1: the routes, the sequence numbers, and what it
 * changes in a policy on the way back. It runs no policy. Give `answer` to the fake OpenSearch as `intercept`.
 */
import { mapValues } from 'es-toolkit';
import { type FakeCall, refusal } from './fake-opensearch.ts';

class Invalid extends Error {}

function check(holds: unknown, reason: string) {
  if (!holds) throw new Invalid(reason);
}

function only(fields: string, object: object, where: string) {
  for (const key of Object.keys(object))
    check(fields.split(' ').includes(key), `Invalid field: [${key}] found in ${where}.`);
}

/** The fields of each action, and those that it gains. */
const ACTIONS = {
  alias: ['actions'],
  allocation: ['require include exclude wait_for', { require: {}, include: {}, exclude: {}, wait_for: false }],
  close: [''],
  delete: [''],
  force_merge: ['max_num_segments'],
  index_priority: ['priority'],
  notification: ['destination channel message_template'],
  open: [''],
  read_only: [''],
  read_write: [''],
  replica_count: ['number_of_replicas'],
  rollover: ['min_size min_doc_count min_index_age min_primary_shard_size copy_alias', { copy_alias: false }],
  rollup: ['ism_rollup'],
  shrink: [
    'num_new_shards max_shard_size percentage_of_source_shards target_index_name_template force_unsafe',
    { switch_aliases: false },
  ],
  snapshot: ['repository snapshot'],
};

function storedAction({ retry, timeout, ...named }) {
  only(Object.keys(ACTIONS).join(' '), named, 'Action');
  const [name, given] = Object.entries(named).at(-1);
  const [fields, added] = ACTIONS[name];
  only(fields, given, name);
  check(!retry || 'count' in retry, 'ActionRetry count is null');
  return {
    timeout,
    retry: { count: 3, backoff: 'exponential', delay: '1m', ...retry },
    [name]: { ...added, ...given },
  };
}

function storedIsm(id: string, { policy }) {
  only('description default_state states ism_template error_notification', policy, 'Policy');
  const names = policy.states.map(({ name }) => name);
  check('description' in policy, 'description is null');
  check(names.includes(policy.default_state), 'Policy must have a valid default state');
  check(new Set(names).size === names.length, 'Policy cannot have duplicate state names');
  const states = policy.states.map(({ name, actions = [], transitions = [] }) => {
    for (const { state_name, conditions } of transitions) {
      check(names.includes(state_name), `Policy contains a transition pointing to a nonexistent state=${state_name}`);
      check(!conditions || Object.keys(conditions).length === 1, 'Cannot provide more than one Transition condition');
    }
    return { name, actions: actions.map(storedAction), transitions };
  });
  const last_updated_time = Date.now();
  const templates =
    policy.ism_template && [policy.ism_template].flat().map((one) => ({ priority: 0, last_updated_time, ...one }));
  const added = { policy_id: id, last_updated_time, schema_version: 21, error_notification: null };
  return { ...added, ...policy, states, ism_template: templates ?? null };
}

const SECONDS = { d: 86_400, h: 3600, m: 60, s: 1 };

function inLargestUnit(span?: string) {
  if (span === undefined) return undefined;
  const seconds = parseInt(span) * SECONDS[span.at(-1)];
  const [unit, size] = Object.entries(SECONDS).find(([, one]) => one <= seconds);
  return `${Math.floor((seconds / size) * 10) / 10}${unit}`;
}

function storedSm(name: string, { description, enabled = true, creation, deletion, snapshot_config, notification }) {
  check(/^[^_A-Z ,#\\/*?"<>|][^A-Z ,#\\/*?"<>|]*$/.test(name), 'Policy name must be lowercase');
  check(snapshot_config?.repository, 'Must provide the repository in snapshot config.');
  check(creation, 'Must provide the creation configuration.');
  const { max_age, max_count, min_count = 1 } = deletion?.condition ?? {};
  check(!deletion || (max_age ?? max_count), 'Please provide max_age or max_count.');
  check(min_count >= 1 && !(max_count <= min_count), 'max_count should be bigger than min_count.');
  const now = Date.now();
  const conditions = { creation: true, deletion: false, failure: false, time_limit_exceeded: false };
  return {
    ...{ name, description, enabled, snapshot_config, schema_version: 21, last_updated_time: now },
    enabled_time: enabled ? now : null,
    schedule: { interval: { start_time: now, period: 1, unit: 'Minutes' } },
    creation: { schedule: creation.schedule, time_limit: inLargestUnit(creation.time_limit) },
    deletion: deletion && {
      schedule: deletion.schedule ?? creation.schedule,
      time_limit: inLargestUnit(deletion.time_limit),
      condition: { max_age: inLargestUnit(max_age), max_count, min_count },
    },
    notification: notification && { ...notification, conditions: { ...conditions, ...notification.conditions } },
  };
}

export function fakeIndexManagement() {
  const documents = new Map();
  /** `copy` is the sequence number of the policy that the index runs. */
  const indices: Record<string, { hidden: boolean; policy_id?: string; copy?: number }> = {};
  let sequence = 0;

  function policyCall(family: string, name: string, verb: string, { method, query, body }: FakeCall) {
    const _id = family === 'sm' ? `${name}-sm-policy` : name;
    const found = documents.get(_id);
    const shown = ({ policy, ...rest }) => ({ ...rest, [family === 'sm' ? 'sm_policy' : 'policy']: policy });
    const store = (policy: object) => {
      documents.set(_id, { _id, _version: (found?._version ?? 0) + 1, _seq_no: sequence++, _primary_term: 1, policy });
      return documents.get(_id);
    };
    if (method === 'GET' || method === 'DELETE' || verb) {
      if (!found) return refusal(404, 'status_exception', 'Policy not found');
      if (/"(max_age|time_limit)":"\d+\./.test(JSON.stringify(found)))
        return refusal(500, 'status_exception', 'Cannot parse');
      if (verb) store({ ...found.policy, enabled: verb === '_start' });
      if (method === 'DELETE') documents.delete(_id);
      return [200, method === 'GET' ? shown(found) : { result: verb ? 'updated' : 'deleted' }];
    }
    const updates = query.has('if_seq_no') && query.has('if_primary_term');
    if (family === 'ism' && method === 'POST') return [405, { error: 'Incorrect HTTP method' }];
    check(family === 'ism' || updates === (method === 'PUT'), 'if_seq_no and if_primary_term are required');
    const policy = family === 'sm' ? storedSm(name, body) : storedIsm(name, body);
    if (updates ? String(found?._seq_no) !== query.get('if_seq_no') : found) {
      return refusal(409, 'version_conflict_engine_exception', 'version conflict');
    }
    const stored = store(policy);
    return [updates ? 200 : 201, family === 'sm' ? shown(stored) : { ...stored, policy: { policy } }];
  }

  function indexCall(verb: string, names: string[], { body: { policy_id } }) {
    const patterns = names.map((name) => new RegExp(`^${name.replaceAll('*', '.*')}$`));
    const matching = Object.entries(indices).filter(([name]) => patterns.some((pattern) => pattern.test(name)));
    if (verb === 'explain') {
      const explain = ({ policy_id }) => ({
        'index.plugins.index_state_management.policy_id': policy_id ?? null,
        policy_id,
      });
      return [200, { ...mapValues(Object.fromEntries(matching), explain), total_managed_indices: matching.length }];
    }
    if (!documents.has(policy_id)) return refusal(404, 'status_exception', `Could not find policy=${policy_id}`);
    const reason = verb === 'add' ? 'This index already has a policy' : 'This index is not being managed';
    const failed_indices = matching.flatMap(([index_name, index]) => {
      if ((verb === 'add') === 'policy_id' in index) return { index_name, reason };
      Object.assign(index, { policy_id, copy: documents.get(policy_id)._seq_no });
      return [];
    });
    const updated_indices = matching.length - failed_indices.length;
    return [200, { updated_indices, failures: failed_indices.length > 0, failed_indices }];
  }

  function route(call: FakeCall) {
    const [first, family, noun, name, verb] = call.path.split('/').slice(1).map(decodeURIComponent);
    if (first === '_plugins' && noun === 'policies') return policyCall(family.slice(1), name, verb, call);
    if (first === '_plugins' && family === '_ism') return indexCall(noun, name.split(','), call);
    if (first === '_resolve') {
      const visible = Object.keys(indices).filter((index) => !indices[index].hidden);
      return [200, { indices: visible.map((index) => ({ name: index })), aliases: [], data_streams: [] }];
    }
    if (call.method !== 'PUT' || first.startsWith('_')) return undefined;
    indices[first] = { hidden: Boolean(call.body.settings?.hidden) };
    return [200, { acknowledged: true }];
  }

  function answer(call: FakeCall) {
    try {
      return route(call);
    } catch (error) {
      if (!(error instanceof Invalid)) throw error;
      return refusal(400, 'illegal_argument_exception', error.message);
    }
  }

  return { answer, indices };
}

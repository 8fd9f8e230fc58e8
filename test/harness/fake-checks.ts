/** Answers the calls of the standing checks, as OpenSearch does after `filter_path`. */
import { PassThrough } from 'node:stream';
import { mapValues } from 'es-toolkit';
import { createLog } from '../../shared/logging.ts';
import { createGateway } from '../../worker/gateway/transport.ts';
import { observeAt } from '../../worker/operations/observe.ts';
import { GIB, INTENDED } from '../unit/checks/given.ts';
import { refusal } from './fake-opensearch.ts';

const BREAKERS = ['request', 'fielddata', 'in_flight_requests'];
const threads = { threads: 13, active: 1, rejected: 0 };

/** What `filter_path` leaves of a node's statistics. */
const statisticsOf = (name: string, storeBytes: number) => ({
  name,
  roles: ['data', 'ingest'],
  indices: { store: { size_in_bytes: storeBytes } },
  jvm: { mem: { heap_used_percent: 50 } },
  thread_pool: { search: threads, write: threads },
  fs: { total: { total_in_bytes: 4000 * GIB, available_in_bytes: 2000 * GIB } },
  breakers: {
    ...Object.fromEntries(BREAKERS.map((breaker) => [breaker, { tripped: 0 }])),
    parent: { limit_size_in_bytes: 30 * GIB, estimated_size_in_bytes: 15 * GIB, tripped: 0 },
  },
  indexing_pressure: {
    memory: { total: { coordinating_rejections: 0, primary_rejections: 0, replica_rejections: 0 } },
  },
});

const POLICY = {
  states: [
    { name: 'hot', actions: [], transitions: [{ state_name: 'warm' }] },
    { name: 'warm', actions: [{ read_only: {} }], transitions: [] },
  ],
};

/** The fake ignores what a call asks for, so any call but these counts as if its reply were the whole cluster state. */
const SMALL_REPLIES = [
  '/_cluster/health',
  '/_cluster/settings',
  '/_cluster/state/blocks,version,cluster_manager_node,nodes',
  '/_nodes/_all/process',
  '/_nodes/stats/fs',
];

/** Makes the fake answer the checks' calls, and counts them. `blocked` has the ISM state of each index with a write block. */
export function answerChecks(fake) {
  const served = {
    blocked: {},
    stores: {},
    sources: {},
    storeBytes: GIB,
    version: 0,
    failing: /^$/,
    requests: 0,
    bytes: 0,
    /** The longest reply to each path. */
    longest: {},
  };
  const byIndex = (value) => mapValues(fake.state.indices, value);
  const cluster_uuid = fake.state.uuid;
  const allocation = { total_shards_limit: '-1', disk: { threshold_enabled: 'true' } };

  function reply({ path, query }) {
    const filter = query.get('filter_path') ?? '';
    if (path === '/_cluster/state/blocks,version') return { cluster_uuid, state_uuid: `${served.version}`.padEnd(22) };
    if (path === '/_cluster/state/blocks')
      return { cluster_uuid, blocks: { indices: mapValues(served.blocked, () => ({ 8: { retryable: false } })) } };
    if (path === '/_cluster/state/blocks,metadata') {
      const settingsOf = (shards, name) => ({
        number_of_shards: `${shards.length}`,
        number_of_replicas: '1',
        store: served.stores[name],
        resize: served.sources[name] && { source: { name: served.sources[name] } },
      });
      const indices = byIndex((shards, name) => ({ state: 'open', settings: { index: settingsOf(shards, name) } }));
      return { cluster_uuid, metadata: { indices } };
    }
    if (path.includes('breaker'))
      return {
        nodes: Object.fromEntries(
          fake.state.nodes.map((name, id) => [`${id}`.padEnd(22), statisticsOf(name, served.storeBytes)]),
        ),
      };
    if (path === '/_stats/store') {
      const copies = (nodes) => nodes.map(() => ({ store: { size_in_bytes: 20 * GIB } }));
      return { _shards: { failed: 0 }, indices: byIndex((shards) => ({ shards: { ...shards.map(copies) } })) };
    }
    if (path.startsWith('/_plugins/_ism/explain/')) {
      const names = path
        .split('/')
        .at(-1)
        .split(',')
        .filter((name) => served.blocked[name]);
      const policy = query.get('show_policy') === 'true' ? POLICY : undefined;
      const progress = (state) => (typeof state === 'string' ? { state: { name: state } } : state);
      return Object.fromEntries(names.map((name) => [name, { policy, ...progress(served.blocked[name]) }]));
    }
    if (path.startsWith('/_component_template/')) return { component_templates: [] };
    if (filter.endsWith('max_shards_per_node')) return { defaults: { cluster: { max_shards_per_node: '1000' } } };
    const key = Object.keys(allocation).find((one) => filter.includes(`.${one}`) && !filter.endsWith('watermark'));
    return key && { defaults: { cluster: { routing: { allocation: { [key]: allocation[key] } } } } };
  }

  fake.intercept = (call) => {
    if (served.failing.test(call.path)) return refusal(500, 'exception', 'Not now.');
    const body = reply(call);
    served.requests++;
    // The fake's own replies, about settings, are smaller than this.
    served.bytes += body ? JSON.stringify(body).length : 200;
    const isSmall = SMALL_REPLIES.includes(call.path) && !call.query.has('level');
    const { length } = JSON.stringify(body ?? (isSmall ? '' : fake.clusterState()));
    served.longest[call.path] = Math.max(served.longest[call.path] ?? 0, length);
    return body && [200, body];
  };
  return served;
}

export function contextOf({ url }) {
  const { signal } = new AbortController();
  const connection = { urls: [url] };
  const log = createLog({ stream: new PassThrough().resume() });
  return { cluster: { name: 'logs' }, connection, gateway: createGateway(connection, signal), log, signal };
}

/** Runs one observer to its end, and gives what it has written. */
export async function runObserver(
  fake,
  inherited,
  { speedup = 1, lifetimeSeconds = 0.1, dataNodes = INTENDED.dataNodes } = {},
) {
  const writes = [];
  const publishObservation = async (observation, handover) => void writes.push({ observation, handover });
  const stored = { intended: () => ({ ...INTENDED, speedup, dataNodes }), handover: () => inherited, watched() {} };
  const context = { ...contextOf(fake), ...stored, publishObservation };
  await observeAt({ port: 0, host: '127.0.0.1' })({ lifetimeSeconds }, context);
  return writes;
}

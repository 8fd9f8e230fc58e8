/**
 * A loopback server that answers the worker's calls in OpenSearch's shapes, for injecting faults. Tests edit `state`,
 * and set `intercept` to answer a call themselves: `[status, body]`, or 'hang'.
 */
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { mapKeys } from 'es-toolkit';

export interface FakeCall {
  method: string;
  path: string;
  query: URLSearchParams;
  body: Record<string, Record<string, string | null>>;
}
type Answer = [number, unknown] | 'hang';

/** For each shard, the node of each copy, primary first; `null` is unassigned. */
type Placement = (string | null)[][];

export const refusal = (status: number, type: string, reason: string): Answer => [status, { error: { type, reason } }];

export async function startFakeOpenSearch(tls?: ServerOptions) {
  const state = {
    uuid: 'uuid-1',
    version: '2.19.1-SNAPSHOT',
    nodes: ['n-0', 'n-1', 'n-2'],
    manager: 'n-0',
    silentNodes: [] as string[],
    indices: { orders: [['n-0', 'n-2']] } as Record<string, Placement>,
    settings: { persistent: {}, transient: {} } as Record<'persistent' | 'transient', Record<string, string>>,
    excludedVotes: [] as string[],
    explanation: { current_state: 'unassigned', can_allocate: 'throttled' } as object,
    usedDisk: 10,
    /** Of removed settings, which an update that changes something archives. */
    unknownSettings: [] as string[],
  };
  const id = (name: string) => `id-${name}`;
  const byId = (names: string[], value: (name: string) => object) =>
    Object.fromEntries(names.map((name) => [id(name), value(name)]));
  const byIndex = (value: (shards: Placement) => object) =>
    Object.fromEntries(Object.entries(state.indices).map(([name, shards]) => [name, value(shards)]));
  const copy = (node: string | null, position: number) => ({
    state: node ? 'STARTED' : 'UNASSIGNED',
    primary: position === 0,
    node: node && id(node),
    relocating_node: null,
  });

  const clusterState = () => ({
    cluster_uuid: state.uuid,
    state_uuid: JSON.stringify([state.nodes, state.indices]),
    cluster_manager_node: id(state.manager),
    nodes: byId(state.nodes, (name) => ({ name, ephemeral_id: name, attributes: { pod_uid: `pod-${name}` } })),
    metadata: {
      cluster_coordination: {
        last_committed_config: state.nodes.filter((name) => !state.excludedVotes.includes(name)).map(id),
        voting_config_exclusions: state.excludedVotes.map((name) => ({ node_id: id(name), node_name: name })),
      },
      indices: byIndex((shards) => ({
        settings_version: 1,
        settings: {
          index: { number_of_shards: `${shards.length}`, number_of_replicas: `${(shards[0]?.length ?? 1) - 1}` },
        },
      })),
    },
    routing_table: { indices: byIndex((shards) => ({ shards: { ...shards.map((nodes) => nodes.map(copy)) } })) },
  });

  function update(body: FakeCall['body']) {
    const before = JSON.stringify(state.settings);
    for (const layer of ['persistent', 'transient'] as const) {
      const entries = Object.entries({ ...state.settings[layer], ...body[layer] });
      const kept = ([key, value]: [string, string | null]) =>
        value !== null && !(key.startsWith('archived.') && body[layer]?.['archived.*'] === null);
      state.settings[layer] = Object.fromEntries(entries.filter(kept)) as Record<string, string>;
    }
    if (JSON.stringify(state.settings) !== before) {
      const archive = (_: string, key: string) => (state.unknownSettings.includes(key) ? `archived.${key}` : key);
      state.settings.persistent = mapKeys(state.settings.persistent, archive);
    }
    return { acknowledged: true };
  }

  function health() {
    const shards = Object.values(state.indices).flat();
    return shards.some(([primary]) => !primary) ? 'red' : shards.flat().includes(null) ? 'yellow' : 'green';
  }

  function reply({ method, path, query, body }: FakeCall) {
    const answering = state.nodes.filter((name) => !state.silentNodes.includes(name));
    const total = { total_in_bytes: 100, available_in_bytes: 100 - state.usedDisk };
    const node = { version: state.version, roles: ['cluster_manager', 'data'], fs: { total } };
    const disk = { watermark: { high: '90%', flood_stage: '95%' } };
    if (path.startsWith('/_cluster/state')) return clusterState();
    if (path.startsWith('/_nodes')) return { nodes: byId(answering, () => node) };
    if (path === '/_cluster/health') return { status: health(), timed_out: false };
    if (path === '/_cluster/allocation/explain') return state.explanation;
    if (path === '/_snapshot/_status') return { snapshots: [] };
    if (path === '/_flush') return { _shards: { failed: 0 } };
    if (query.has('include_defaults')) return { defaults: { cluster: { routing: { allocation: { disk } } } } };
    if (path === '/_cluster/settings') return method === 'PUT' ? update(body) : state.settings;
    if (path !== '/_cluster/voting_config_exclusions') throw new Error(`Unexpected call: ${method} ${path}`);
    state.excludedVotes =
      method === 'POST' ? [...state.excludedVotes, ...(query.get('node_names')?.split(',') ?? [])] : [];
    return {};
  }

  const listener: RequestListener = (request, response) => {
    void text(request).then((payload) => {
      const { pathname: path, searchParams: query } = new URL(request.url ?? '', fake.url);
      const call = { method: request.method ?? '', path, query, body: JSON.parse(payload || '{}') as FakeCall['body'] };
      fake.calls.push(call);
      const answer = fake.intercept(call) ?? [200, reply(call)];
      if (answer === 'hang') response.writeHead(200, { 'content-type': 'application/json' }).write('{');
      else response.writeHead(answer[0], { 'content-type': 'application/json' }).end(JSON.stringify(answer[1]));
    });
  };
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const fake = {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    state,
    clusterState,
    calls: [] as FakeCall[],
    intercept: ((): Answer | undefined => undefined) as (call: FakeCall) => Answer | undefined,
    changes: (): FakeCall[] => fake.calls.filter(({ method, path }) => method !== 'GET' && !path.endsWith('/explain')),
    stop: () => server.close().closeAllConnections(),
  };
  return fake;
}

import * as z from 'zod';
import { OpenSearchError } from './errors.ts';
import type { Gateway } from './transport.ts';

/** How long a node may wait for the manager or other nodes, and how long the worker waits for that node. */
export interface Timeouts {
  serverSeconds: number;
  timeoutMs: number;
}

export const TIMEOUTS: Timeouts = { serverSeconds: 5, timeoutMs: 30_000 };

const STATE_NOT_RECOVERED = '1';

const head = z.object({
  cluster_uuid: z.string(),
  blocks: z.looseObject({ global: z.record(z.string(), z.unknown()).optional() }).optional(),
});

/** Reads parts of the elected manager's cluster state. Throws until it is recovered, as it lists no indices yet. */
export async function readState<Reply>(
  gateway: Gateway,
  parts: { metrics: string[]; paths: string[]; reply: z.ZodType<Reply>; flat?: boolean },
  { serverSeconds, timeoutMs } = TIMEOUTS,
) {
  const path = `/_cluster/state/${['blocks', ...parts.metrics].join(',')}`;
  const recovered = head.loose().transform((state): unknown => {
    if (state.cluster_uuid !== '_na_' && !state.blocks?.global?.[STATE_NOT_RECOVERED]) return state;
    throw new OpenSearchError(`GET ${path}`, 503, 'state not recovered');
  });
  return gateway.call({
    method: 'GET',
    path,
    query: {
      cluster_manager_timeout: `${serverSeconds}s`,
      filter_path: ['cluster_uuid', 'blocks.global', ...parts.paths].join(','),
      flat_settings: parts.flat ?? false,
    },
    reply: recovered.pipe(parts.reply),
    timeoutMs,
  });
}

export async function readUuid(gateway: Gateway) {
  const state = await readState(gateway, { metrics: [], paths: [], reply: head }, { ...TIMEOUTS, timeoutMs: 10_000 });
  return state.cluster_uuid;
}

export const nodeList = {
  metrics: ['version', 'cluster_manager_node', 'nodes'],
  paths: ['state_uuid', 'cluster_manager_node', 'nodes.*.name', 'nodes.*.ephemeral_id', 'nodes.*.attributes.pod_uid'],
  reply: z.object({
    cluster_uuid: z.string(),
    state_uuid: z.string(),
    cluster_manager_node: z.string(),
    nodes: z.record(
      z.string(),
      z.object({
        name: z.string(),
        /** Changes each time the node's process starts. */
        ephemeral_id: z.string(),
        attributes: z.object({ pod_uid: z.string() }).default({ pod_uid: '' }),
      }),
    ),
  }),
};
export type NodeList = z.infer<typeof nodeList.reply>;

export const membersOf = ({ nodes }: NodeList, { podUids = {} }: Pick<Gateway, 'podUids'> = {}) =>
  Object.entries(nodes)
    .map(([id, { name, attributes }]) => {
      const given = !attributes.pod_uid && Object.hasOwn(podUids, name) && podUids[name];
      return { id, name, podUid: given || attributes.pod_uid, ...(given && { lacksAttribute: true }) };
    })
    .sort((a, b) => a.name.localeCompare(b.name) || a.id.localeCompare(b.id));

export function nameOf({ nodes }: NodeList, id: string) {
  const node = nodes[id];
  if (!node) throw new Error(`The cluster state refers to a node that it does not list: ${id}`);
  return node.name;
}

export async function readHealth(gateway: Gateway, { serverSeconds, timeoutMs }: Timeouts) {
  const { status } = await gateway.call({
    method: 'GET',
    path: '/_cluster/health',
    query: { cluster_manager_timeout: `${serverSeconds}s` },
    reply: z.object({ status: z.enum(['green', 'yellow', 'red']) }),
    timeoutMs,
  });
  return status;
}

/** Returns once the cluster's health meets these `wait_for_` parameters, and throws if it does not in time. */
export const awaitHealth = (gateway: Gateway, wanted: Record<string, string | boolean>, withinMs: number) =>
  gateway.call({
    method: 'GET',
    path: '/_cluster/health',
    query: { ...wanted, timeout: `${withinMs}ms`, cluster_manager_timeout: `${withinMs}ms` },
    reply: z.object({ timed_out: z.literal(false) }),
    timeoutMs: withinMs + 2000,
  });

/** Returns the number of shard copies that could not be flushed. */
export async function flush(gateway: Gateway) {
  const { _shards } = await gateway.call({
    method: 'POST',
    path: '/_flush',
    query: { expand_wildcards: 'open,hidden' },
    reply: z.object({ _shards: z.object({ failed: z.number() }) }),
  });
  return _shards.failed;
}

/** Returns once the manager has processed the settings and voting changes that were queued before this call. */
export const awaitQueuedChanges = (gateway: Gateway) => awaitHealth(gateway, { wait_for_events: 'high' }, 20_000);

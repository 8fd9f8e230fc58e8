/** Where searches are routed, and which are running. */
import { mapValues } from 'es-toolkit';
import * as z from 'zod';
import type { Weights } from '../../shared/contracts/cluster-state.ts';
import { POD_UID } from '../../shared/safety/steering.ts';
import { TIMEOUTS, type Timeouts } from './cluster.ts';
import type { Gateway } from './transport.ts';

/** `metadata.weighted_shard_routing` in the cluster state. After a deletion it has only its version. */
export const weightedRouting = z
  .object({ awareness: z.record(z.string(), z.record(z.string(), z.number())).default({}), _version: z.number() })
  .transform(({ awareness, _version }): Weights => {
    const [attribute, values = {}] = Object.entries(awareness)[0] ?? [];
    return { version: _version, attribute, values };
  });

/** OpenSearch answers once every node has applied the change, and refuses it if `_version` is not the current one. */
async function writeWeights(gateway: Gateway, method: 'PUT' | 'DELETE', body: { weights?: object; _version: number }) {
  const path = `/_cluster/routing/awareness/${POD_UID}/weights`;
  await gateway.call({ method, path, body, reply: z.object({ acknowledged: z.literal(true) }) });
}

export const setWeights = (gateway: Gateway, { values, version }: Weights) =>
  writeWeights(gateway, 'PUT', { weights: mapValues(values, String), _version: version });

export const clearWeights = (gateway: Gateway, version: number) =>
  writeWeights(gateway, 'DELETE', { _version: version });

const awareness = z.object({ attributes: z.union([z.string(), z.array(z.string())]) });
const nodeSettings = z.object({
  cluster: z.object({ routing: z.object({ allocation: z.object({ awareness }) }) }),
});

/** Reads the awareness attributes in a node's `opensearch.yml`. Its version shows that the node has answered. */
export async function readConfiguredAwareness(gateway: Gateway, id: string, { serverSeconds, timeoutMs }: Timeouts) {
  const node = z.object({ version: z.string(), settings: nodeSettings.optional() });
  const { nodes } = await gateway.call({
    method: 'GET',
    path: `/_nodes/${encodeURIComponent(id)}/settings`,
    query: {
      timeout: `${serverSeconds}s`,
      filter_path: 'nodes.*.version,nodes.*.settings.cluster.routing.allocation.awareness.attributes',
    },
    reply: z.object({ nodes: z.object({ [id]: node }) }),
    timeoutMs,
  });
  return nodes[id]?.settings?.cluster.routing.allocation.awareness.attributes.toString();
}

/** Lists the task of each search that a node is coordinating. Throws if a node does not answer. */
export async function readRunningSearches(gateway: Gateway) {
  const { tasks, node_failures } = await gateway.call({
    method: 'GET',
    path: '/_tasks',
    query: {
      actions: 'indices:data/read/search',
      group_by: 'none',
      timeout: `${TIMEOUTS.serverSeconds}s`,
      filter_path: 'tasks.node,tasks.id,node_failures.reason',
    },
    reply: z.object({
      tasks: z.array(z.object({ node: z.string(), id: z.number() })).default([]),
      node_failures: z.array(z.object({ reason: z.string() })).default([]),
    }),
    timeoutMs: 10_000,
  });
  if (node_failures[0]) throw new Error(`A node does not list its searches: ${node_failures[0].reason}`);
  return tasks.map(({ node, id }) => `${node}:${id}`);
}

import * as z from 'zod';
import { hasWarmRole } from '../../shared/api/cluster/warm-role.ts';
import { TIMEOUTS, readState, nodeList, type Timeouts } from './cluster.ts';
import { refusedWith } from './errors.ts';
import type { Gateway } from './transport.ts';

/** Returns the nodes' answers by node id, without the nodes that do not answer in time. */
export async function askNodes<Node>(
  gateway: Gateway,
  path: string,
  fields: string[],
  node: z.ZodType<Node>,
  { serverSeconds, timeoutMs }: Timeouts,
) {
  const { nodes } = await gateway.call({
    method: 'GET',
    path,
    query: { timeout: `${serverSeconds}s`, filter_path: fields.map((field) => `nodes.*.${field}`).join(',') },
    reply: z.object({ nodes: z.record(z.string(), node).default({}) }),
    timeoutMs,
  });
  return nodes;
}

const description = z.object({
  version: z
    .string()
    .regex(/^\d+\.\d+\.\d+(-|$)/)
    .transform((version) => version.replace(/-.*/, '')),
  // `filter_path` omits the empty role list of a coordinating node.
  roles: z.array(z.string()).default([]),
});

export const describeNodes = (gateway: Gateway, timeouts = TIMEOUTS) =>
  askNodes(gateway, '/_nodes/_all/process', ['version', 'roles'], description, timeouts);

/** Lists the nodes that can hold shards. `process` changes each time a node restarts. */
export async function readDataNodes(gateway: Gateway) {
  const roles = await describeNodes(gateway);
  const { nodes } = await readState(gateway, nodeList);
  const silent = Object.entries(nodes).find(([id]) => !roles[id]);
  if (silent) throw new Error(`Node ${silent[1].name} does not answer.`);
  return Object.entries(nodes)
    .flatMap(([id, { ephemeral_id }]) => {
      const node = roles[id];
      if (!node?.roles.some((role) => ['data', 'search', 'warm'].includes(role))) return [];
      const warm = hasWarmRole(node.roles, node.version);
      return { id, process: ephemeral_id, version: node.version, holdsData: node.roles.includes('data'), warm };
    })
    .sort((a, b) => a.id.localeCompare(b.id));
}

export type DataNode = Awaited<ReturnType<typeof readDataNodes>>[number];

export const disk = z.object({ total_in_bytes: z.number(), available_in_bytes: z.number() });

export const readDisks = (gateway: Gateway, timeouts: Timeouts) =>
  askNodes(
    gateway,
    '/_nodes/stats/fs',
    ['fs.total.total_in_bytes', 'fs.total.available_in_bytes'],
    z.object({ fs: z.object({ total: disk }) }).transform(({ fs }) => fs.total),
    timeouts,
  );

const usage = z
  .object({
    fs: z.object({ total: disk }),
    indices: z.object({ store: z.object({ size_in_bytes: z.number() }) }),
    process: z.object({ timestamp: z.number(), cpu: z.object({ total_in_millis: z.number() }) }),
  })
  .transform(({ fs, indices, process }) => ({
    disk: fs.total,
    storeBytes: indices.store.size_in_bytes,
    cpuTotal: process.cpu.total_in_millis,
    at: process.timestamp,
  }));

export const readUsage = (gateway: Gateway, timeouts: Timeouts) =>
  askNodes(
    gateway,
    '/_nodes/stats/fs,process,indices/store',
    ['fs.total', 'indices.store.size_in_bytes', 'process.timestamp', 'process.cpu.total_in_millis'],
    usage,
    timeouts,
  );

/** OpenSearch reports `address:port` or `name/address:port`. */
export const readHttpAddresses = (gateway: Gateway) =>
  askNodes(
    gateway,
    '/_nodes/_all/http',
    ['http.publish_address'],
    z
      .object({ http: z.object({ publish_address: z.string() }) })
      .transform(({ http }) => http.publish_address.replace(/^.*\//, '')),
    TIMEOUTS,
  );

/** Whether the security plugin is ready on the node that answers. Other nodes may differ. */
export async function isSecurityUp(gateway: Gateway) {
  try {
    const reply = z.object({ status: z.string() });
    const { status } = await gateway.call({
      method: 'GET',
      path: '/_plugins/_security/health',
      reply,
      timeoutMs: 10_000,
    });
    return status === 'UP';
  } catch (error) {
    if (refusedWith(error, 503)) return false;
    throw error;
  }
}

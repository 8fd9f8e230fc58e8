import * as z from 'zod';
import { shardId, type ShardCopy } from '../../shared/contracts/cluster-state.ts';
import { nameOf, readState, nodeList, type Timeouts } from './cluster.ts';
import { weightedRouting } from './searches.ts';
import type { Gateway } from './transport.ts';
import { BY_ID } from './votes.ts';

const count = z.string().regex(/^\d+$/).transform(Number);

const index = z.object({
  settings_version: z.number(),
  settings: z.object({
    index: z.object({
      number_of_shards: count,
      number_of_replicas: count,
      auto_expand_replicas: z.string().nullish(),
      store: z.object({ type: z.string().nullish() }).optional(),
    }),
  }),
});

const routing = z.object({
  state: z.enum(['STARTED', 'RELOCATING', 'INITIALIZING', 'UNASSIGNED']),
  primary: z.boolean(),
  searchOnly: z.boolean().optional(),
  node: z.string().nullable(),
  relocating_node: z.string().nullable(),
  recovery_source: z.object({ type: z.string() }).optional(),
});

// `filter_path` omits empty objects and lists from the reply.
const reply = nodeList.reply.extend({
  metadata: z.object({
    cluster_coordination: z.object({
      last_committed_config: z.array(z.string()).min(1),
      voting_config_exclusions: z.array(z.object({ node_id: z.string(), node_name: z.string() })).default([]),
    }),
    indices: z.record(z.string(), index).default({}),
    weighted_shard_routing: weightedRouting.optional(),
  }),
  routing_table: z
    .object({ indices: z.record(z.string(), z.object({ shards: z.record(z.string(), z.array(routing)) })) })
    .default({ indices: {} }),
});
type State = z.infer<typeof reply>;

const paths = [
  ...nodeList.paths,
  'metadata.cluster_coordination',
  'metadata.weighted_shard_routing',
  'metadata.indices.*.settings_version',
  ...Object.keys(index.shape.settings.shape.index.shape).map((key) => `metadata.indices.*.settings.index.${key}`),
  ...Object.keys(routing.shape).map((key) => `routing_table.indices.*.shards.*.${key}`),
];

/** Checks the routing table against each index's settings, because the safety rules cannot protect a missing copy. */
function copiesIn(state: State): ShardCopy[] {
  const routed = new Map(Object.entries(state.routing_table.indices));
  const indices = Object.entries(state.metadata.indices).sort(([a], [b]) => (a < b ? -1 : 1));
  if (routed.size > indices.length)
    throw new Error('The cluster state lists shards of an index that it does not list.');
  return indices.flatMap(([index, { settings }]) =>
    Array.from({ length: settings.index.number_of_shards }, (_, shard) => {
      const copies = routed.get(index)?.shards[shard] ?? [];
      if (copies.length <= settings.index.number_of_replicas && !copies.some(({ searchOnly }) => searchOnly)) {
        throw new Error(`The cluster state does not list every copy of shard ${shard} of index "${index}".`);
      }
      return copies.map(({ primary, node, relocating_node, ...copy }) => ({
        index,
        shard,
        primary,
        state: copy.state,
        ...(copy.searchOnly && { searchOnly: true }),
        ...(node === null && copy.recovery_source?.type === 'EMPTY_STORE' && { neverAllocated: true }),
        ...(node !== null && { node: nameOf(state, node) }),
        ...(relocating_node !== null && { relocatingTo: nameOf(state, relocating_node) }),
      }));
    }).flat(),
  );
}

function leastReplicasOf({ settings }: z.infer<typeof index>) {
  const lowEnd = /^(\d+)-/.exec(settings.index.auto_expand_replicas ?? '')?.[1];
  return lowEnd === undefined ? settings.index.number_of_replicas : Number(lowEnd);
}

/** Reads the members, voters, shards and routing weights from one version of the cluster state. */
export async function readLayout(gateway: Gateway, timeouts: Timeouts) {
  const metrics = [...nodeList.metrics, 'metadata', 'routing_table'];
  const state = await readState(gateway, { metrics, paths, reply }, timeouts);
  const { last_committed_config, voting_config_exclusions } = state.metadata.cluster_coordination;
  const indices = Object.entries(state.metadata.indices);
  const mounted = indices.filter(([, { settings }]) => settings.index.store?.type === 'remote_snapshot');
  return {
    nodeList: state,
    voters: last_committed_config,
    excludedVotes: voting_config_exclusions.map(({ node_id, node_name }) =>
      node_name === '_absent_' ? (state.nodes[node_id]?.name ?? BY_ID + node_id) : node_name,
    ),
    shards: copiesIn(state),
    weights: state.metadata.weighted_shard_routing,
    leastReplicas: Object.fromEntries(indices.map(([name, index]) => [name, leastReplicasOf(index)])),
    ...(mounted.length > 0 && { mounted: Object.fromEntries(mounted.map(([name]) => [name, true as const])) }),
    settingsVersions: new Map(indices.map(([name, index]) => [name, index.settings_version])),
  };
}

/** Reads the settings of every index, with flat keys. */
export async function readIndexSettings(gateway: Gateway) {
  const settings = z.looseObject({ 'index.version.created': count });
  const { metadata } = await readState(gateway, {
    metrics: ['metadata'],
    paths: ['metadata.cluster_uuid', 'metadata.indices.*.settings'],
    flat: true,
    reply: z.object({ metadata: z.object({ indices: z.record(z.string(), z.object({ settings })).default({}) }) }),
  });
  return Object.entries(metadata.indices).map(([name, index]) => ({ name, settings: index.settings }));
}

/** Reads the size in bytes of each started primary, keyed by `shardId`. */
export async function readShardSizes(gateway: Gateway) {
  const rows = await gateway.call({
    method: 'GET',
    path: '/_cat/shards',
    query: { format: 'json', bytes: 'b', h: 'index,shard,prirep,store' },
    reply: z.array(z.object({ index: z.string(), shard: count, prirep: z.string(), store: count.nullable() })),
  });
  return Object.fromEntries(
    rows.flatMap(({ index, shard, prirep, store }) =>
      prirep === 'p' && store !== null ? [[shardId({ index, shard }), store] as const] : [],
    ),
  );
}

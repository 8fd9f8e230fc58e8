/** Reads the parts of the cluster state that the standing checks need. No block hides an index from these calls. */
import * as z from 'zod';
import { FLOOD_BLOCK, type IndexBlock, type IndexFacts } from '../../shared/checks/snapshot.ts';
import { isSet } from '../../shared/contracts/cluster-state.ts';
import { readState, type Timeouts } from './cluster.ts';
import type { Gateway } from './transport.ts';

/** The result changes with each change of the cluster state. */
export async function readStateId(gateway: Gateway, timeouts: Timeouts) {
  const reply = z.object({ state_uuid: z.string() });
  return (await readState(gateway, { metrics: ['version'], paths: ['state_uuid'], reply }, timeouts)).state_uuid;
}

/** By their ids in the cluster state. A closed index, a searchable snapshot and a replication follower have other ids. */
const WRITE_BLOCKS = { 5: 'index.blocks.read_only', 8: 'index.blocks.write', 12: FLOOD_BLOCK };

export async function readWriteBlocks(gateway: Gateway, timeouts: Timeouts): Promise<IndexBlock[]> {
  const paths = Object.keys(WRITE_BLOCKS).map((id) => `blocks.indices.*.${id}.retryable`);
  const indices = z.record(z.string(), z.record(z.string(), z.unknown())).optional();
  const reply = z.object({ blocks: z.object({ indices }).optional() });
  const { blocks } = await readState(gateway, { metrics: [], paths, reply }, timeouts);
  return Object.entries(blocks?.indices ?? {}).flatMap(([index, ids]) =>
    Object.entries(WRITE_BLOCKS).flatMap(([id, setting]) => (id in ids ? { index, setting } : [])),
  );
}

// OpenSearch stores a null setting if the index was created with one.
const text = z.string().nullish();

const settings = z.object({
  number_of_shards: z.coerce.number(),
  number_of_replicas: z.coerce.number(),
  store: z.object({ type: text }).optional(),
  remote_store: z.object({ enabled: text }).optional(),
  resize: z.object({ source: z.object({ name: text }) }).optional(),
  routing: z.object({ allocation: z.object({ enable: text }) }).optional(),
});

const SETTINGS = [
  'number_of_shards',
  'number_of_replicas',
  'store.type',
  'remote_store.enabled',
  'routing.allocation.enable',
  'resize.source.name',
];

export async function readIndexFacts(gateway: Gateway, timeouts: Timeouts): Promise<IndexFacts[]> {
  const paths = [
    'metadata.cluster_uuid',
    'metadata.indices.*.state',
    ...SETTINGS.map((key) => `metadata.indices.*.settings.index.${key}`),
  ];
  const index = z.object({ state: z.string(), settings: z.object({ index: settings }) });
  const reply = z.object({ metadata: z.object({ indices: z.record(z.string(), index).default({}) }) });
  const { metadata } = await readState(gateway, { metrics: ['metadata'], paths, reply }, timeouts);
  return Object.entries(metadata.indices).map(([name, { state, settings }]) => {
    const { number_of_shards: shards, number_of_replicas: replicas, store, remote_store, routing } = settings.index;
    const searchableSnapshot = store?.type === 'remote_snapshot';
    const remote = searchableSnapshot || isSet(remote_store?.enabled);
    const allocation = routing?.allocation.enable ?? undefined;
    const resizedFrom = settings.index.resize?.source.name ?? undefined;
    return { name, open: state === 'open', shards, replicas, remote, searchableSnapshot, allocation, resizedFrom };
  });
}

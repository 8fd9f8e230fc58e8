import { range } from 'es-toolkit';
import { MINUTE_MS } from '../../../shared/checks/check.ts';

export const GIB = 2 ** 30;
export const NODES = ['logs-data-0', 'logs-data-1', 'logs-data-2'];
export const INTENDED = { settings: [], limitsAllocation: false, dataNodes: 3, dataPools: { data: 3 }, speedup: 1 };

/** A disk of 100 GiB. */
export const disk = (usedGiB: number) => ({ total_in_bytes: 100 * GIB, available_in_bytes: (100 - usedGiB) * GIB });

export const node = (fields = {}) => ({
  pool: 'data',
  holdsData: true,
  disk: disk(40),
  storeBytes: 40 * GIB,
  memory: 0.5,
  busy: 0.1,
  rejected: { writes: 0, searches: 0 },
  tripped: { parent: 0, request: 0 },
  ...fields,
});

export const index = (name: string, fields = {}) => ({
  name,
  open: true,
  shards: 1,
  replicas: 1,
  remote: false,
  searchableSnapshot: false,
  ...fields,
});

/** One sample a minute. `fields` changes the first node in the sample of each minute. */
export const samplesOf = (fields: (minute: number) => object = () => ({}), minutes = 15, others = {}) =>
  range(minutes + 1).map((minute) => ({
    at: minute * MINUTE_MS,
    complete: true,
    nodes: new Map(NODES.map((name, position) => [name, node(position === 0 ? fields(minute) : others)])),
  }));

/** An ordinary cluster, but for these parts. */
export const snapshot = (parts = {}) => ({
  intended: INTENDED,
  settings: { persistent: {}, transient: {} },
  blocks: [],
  watermarks: { high: '90%', flood_stage: '95%', enforced: true },
  shardLimit: 3000,
  shardsPerNode: 1000,
  indices: [index('orders')],
  largestShards: [],
  samples: samplesOf(),
  providerFaults: [],
  sizes: [],
  ...parts,
});

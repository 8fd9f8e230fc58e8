/** Reads the snapshot of the standing checks, and asks for each part only as often as it needs to. */
import { sortBy } from 'es-toolkit';
import { MINUTE_MS, scaled } from '../../shared/checks/check.ts';
import { WINDOW_MS } from '../../shared/checks/load.ts';
import { SHARD_BYTES } from '../../shared/checks/shards.ts';
import type { Sample, Snapshot } from '../../shared/checks/snapshot.ts';
import type { Intended } from '../../shared/contracts/jobs/checks.ts';
import { digest } from '../../shared/digest.ts';
import type { Timeouts } from '../gateway/cluster.ts';
import { readIndexFacts, readStateId, readWriteBlocks } from '../gateway/index-facts.ts';
import { areWatermarksEnforced, readSettings, readShardLimits, readWatermarks } from '../gateway/settings.ts';
import { readLargestShards, readNodeStatistics } from '../gateway/statistics.ts';
import { providerWatch } from '../providers/watch.ts';
import type { Context } from '../runtime/implementation.ts';
import { blockExplainer } from './blocks.ts';
import { cached } from './cached.ts';

const TIMEOUTS: Timeouts = { serverSeconds: 5, timeoutMs: 20_000 };

const NODES_MS = 30_000;
const INDICES_MS = MINUTE_MS;
const LIMITS_MS = 10 * MINUTE_MS;
const SHARD_SIZES_MS = 30 * MINUTE_MS;

export interface Subject {
  intended: Intended;
  /** The names of the cluster's members. */
  members: string[];
}

/** Scales the time between two reads. From 100 nodes on, it grows with the cluster, up to four times. */
export const paceOf =
  ({ intended, members }: Subject) =>
  (ms: number) =>
    scaled(intended, ms) * Math.min(4, Math.max(1, members.length / 100));

export const poolOf = (cluster: { name: string }, node: string) =>
  node.slice(cluster.name.length + 1).replace(/-\d+$/, '');

type Part<Key extends keyof Snapshot> = NonNullable<Snapshot[Key]>;

/** No call throws: it passes the error to `report`, and leaves out the part that it could not read. */
export function snapshotReader(
  context: Pick<Context, 'gateway' | 'cluster' | 'connection'>,
  report: (error: unknown) => void,
) {
  const { gateway, cluster } = context;
  const explain = blockExplainer(context, report);
  const tryProviders = providerWatch(context.connection.tls);
  const parts = {
    samples: cached<Sample[]>(report),
    settings: cached<Part<'settings'>>(report),
    blocks: cached<Part<'blocks'>>(report),
    limits: cached<Pick<Snapshot, 'watermarks' | 'shardLimit' | 'shardsPerNode'>>(report),
    indices: cached<Part<'indices'>>(report),
    largestShards: cached<Part<'largestShards'>>(report),
  };
  let samples: Sample[] = [];

  async function addSample({ intended, members }: Subject) {
    const answers = sortBy(await readNodeStatistics(gateway, TIMEOUTS), ['name']);
    const nodes = new Map(answers.map(({ name, ...node }) => [name, { ...node, pool: poolOf(cluster, name) }]));
    const at = Date.now();
    const start = samples.findLastIndex((sample) => at - sample.at >= scaled(intended, WINDOW_MS));
    // A short window must still hold the four samples that tell two bursts of rejections from one.
    const kept = samples.slice(Math.max(0, Math.min(start, samples.length - 3)));
    return (samples = [...kept, { at, nodes, complete: members.every((name) => nodes.has(name)) }]);
  }

  const sampleNodes = (subject: Subject) =>
    parts.samples({ minAgeMs: paceOf(subject)(NODES_MS), maxAgeMs: 0 }, () => addSample(subject));

  const readLimits = async ({ dataNodes }: Intended) => ({
    watermarks: { ...(await readWatermarks(gateway, TIMEOUTS)), enforced: await areWatermarksEnforced(gateway) },
    ...(await readShardLimits(gateway, dataNodes)),
  });

  /** This is the most expensive read, and no shard is larger than all the data on its node. */
  function largestShards(latest: Sample | undefined, intended: Intended) {
    const mayBeLarge = [...(latest?.nodes.values() ?? [])].some(({ storeBytes }) => storeBytes > SHARD_BYTES.clear);
    if (!mayBeLarge) return latest?.complete ? [] : undefined;
    const policy = { minAgeMs: scaled(intended, SHARD_SIZES_MS), maxAgeMs: 0 };
    return parts.largestShards(policy, () => readLargestShards(gateway, TIMEOUTS));
  }

  async function readCluster(subject: Subject): Promise<Omit<Snapshot, 'sizes'>> {
    const { intended } = subject;
    const pace = paceOf(subject);
    const samples = await sampleNodes(subject);
    const key = await readStateId(gateway, TIMEOUTS).catch((error: unknown) => void report(error));
    if (key === undefined) return { intended, samples };

    const settings = await parts.settings({ key }, () => readSettings(gateway, TIMEOUTS));
    // A restart may change what `opensearch.yml` says, which no cluster setting shows.
    const ofLimits = { key: digest([settings, intended.dataNodes]), maxAgeMs: pace(LIMITS_MS) };
    const limits = await parts.limits(ofLimits, () => readLimits(intended));
    const indices = await parts.indices({ key, minAgeMs: pace(INDICES_MS) }, () => readIndexFacts(gateway, TIMEOUTS));
    const blocks = await parts.blocks({ key }, () => readWriteBlocks(gateway, TIMEOUTS));
    return {
      intended,
      samples,
      settings,
      ...limits,
      indices,
      blocks: blocks && (await explain(blocks, indices, pace, intended.standby)),
      largestShards: await largestShards(samples?.at(-1), intended),
    };
  }

  async function read(subject: Subject): Promise<Omit<Snapshot, 'sizes'>> {
    const trying = tryProviders((ms) => scaled(subject.intended, ms)).catch((error: unknown) => void report(error));
    return { ...(await readCluster(subject)), providerFaults: await trying };
  }

  return { sampleNodes, read };
}

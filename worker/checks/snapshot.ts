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

/** `basis` names the state of the indices and of their sizes that the snapshot shows, if it shows one in full. */
type Reading = Omit<Snapshot, 'sizes'> & { basis?: string };

/** The GiB on each node that has room for a very large shard. */
const largeStores = (latest: Sample | undefined) =>
  [...(latest?.nodes ?? [])].flatMap(([name, { storeBytes }]) =>
    storeBytes > SHARD_BYTES.clear ? `${name} ${Math.floor(storeBytes / 2 ** 30)}` : [],
  );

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
  /** The keys under which these parts were last read. */
  const readAt: { indices?: string; sizes?: string } = {};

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
  function largestShards(latest: Sample | undefined, intended: Intended, key: string) {
    if (largeStores(latest).length === 0) return ((readAt.sizes = key), latest?.complete ? [] : undefined);
    const policy = { key, minAgeMs: scaled(intended, SHARD_SIZES_MS) };
    return parts.largestShards(policy, () => ((readAt.sizes = key), readLargestShards(gateway, TIMEOUTS)));
  }

  async function readCluster(subject: Subject, isJudged: (basis: string) => boolean): Promise<Reading> {
    const { intended } = subject;
    const pace = paceOf(subject);
    const samples = await sampleNodes(subject);
    const key = await readStateId(gateway, TIMEOUTS).catch((error: unknown) => void report(error));
    if (key === undefined) return { intended, samples };

    const settings = await parts.settings({ key }, () => readSettings(gateway, TIMEOUTS));
    // A restart may change what `opensearch.yml` says, which no cluster setting shows.
    const ofLimits = { key: digest([settings, intended.dataNodes]), maxAgeMs: pace(LIMITS_MS) };
    const limits = await parts.limits(ofLimits, () => readLimits(intended));
    const blocks = await parts.blocks({ key }, () => readWriteBlocks(gateway, TIMEOUTS));
    const basis = digest([key, largeStores(samples?.at(-1)), limits]);
    const small = { intended, samples, settings, ...limits };
    if (!readAt.indices && blocks?.length === 0 && isJudged(basis)) return { ...small, blocks, basis };

    const readIndices = () => ((readAt.indices = key), readIndexFacts(gateway, TIMEOUTS));
    const indices = await parts.indices({ key, minAgeMs: pace(INDICES_MS) }, readIndices);
    const explained = blocks && (await explain(blocks, indices, pace, intended.standby));
    const largest = await largestShards(samples?.at(-1), intended, basis);
    const isWhole = settings && limits && indices && largest && samples?.at(-1)?.complete;
    const isCurrent = readAt.indices === key && readAt.sizes === basis;
    return { ...small, indices, blocks: explained, largestShards: largest, ...(isWhole && isCurrent && { basis }) };
  }

  /** It leaves out the parts that grow with the cluster for as long as an earlier observer has judged the same basis. */
  async function read(subject: Subject, isJudged: (basis: string) => boolean = () => false): Promise<Reading> {
    const trying = tryProviders((ms) => scaled(subject.intended, ms)).catch((error: unknown) => void report(error));
    return { ...(await readCluster(subject, isJudged)), providerFaults: await trying };
  }

  return { sampleNodes, read };
}

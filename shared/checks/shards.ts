/** The checks for the number, size and copies of shards. */
import { sumBy } from 'es-toolkit';
import { type Check, indexNames, isUserIndex } from './check.ts';
import type { Snapshot } from './snapshot.ts';

const OF_LIMIT = { raise: 0.9, clear: 0.8 };

/** OpenSearch counts only the data nodes that are members, so its limit is lower while one is absent. */
function enforcedLimit({ samples, shardsPerNode }: Snapshot) {
  const latest = samples?.at(-1);
  const present = [...(latest?.nodes.values() ?? [])].filter(({ holdsData }) => holdsData).length;
  return latest?.complete && present > 0 && shardsPerNode ? present * shardsPerNode : Infinity;
}

export const shardLimitNear: Check = (snapshot, standing) => {
  const { indices, shardLimit: ofSpec, intended } = snapshot;
  if (!indices || ofSpec === undefined) return 'unknown';
  const counted = indices.filter(({ open, searchableSnapshot }) => open && !searchableSnapshot);
  const count = sumBy(counted, ({ shards, replicas }) => shards * (1 + replicas));
  const enforced = enforcedLimit(snapshot);
  const lacksNodes = enforced < ofSpec && (standing || count >= enforced);
  // A node that the operator restarts is about to return.
  if (lacksNodes && intended.limitsAllocation && standing) return 'unknown';
  const shardLimit = lacksNodes && !intended.limitsAllocation ? enforced : ofSpec;
  // OpenSearch applies no limit to a cluster without data nodes.
  if (shardLimit === 0 || count < shardLimit * OF_LIMIT[standing ? 'clear' : 'raise']) return 'passed';
  const state =
    count >= shardLimit
      ? `has reached its limit of ${shardLimit} open shards, so OpenSearch creates no index`
      : `is close to its limit of ${shardLimit} open shards, at which OpenSearch creates no more indices`;
  const cause = shardLimit < ofSpec ? ' The limit is lower because a data node is absent.' : '';
  return {
    message: `The cluster ${state}.${cause} Delete, close or shrink indices, add data nodes, or raise cluster.max_shards_per_node.`,
  };
};

/** OpenSearch recommends at most 50 GiB. */
export const SHARD_BYTES = { raise: 100 * 2 ** 30, clear: 80 * 2 ** 30 };

export const shardsTooLarge: Check = ({ largestShards }, standing) => {
  if (!largestShards) return 'unknown';
  const large = largestShards.filter(({ bytes }) => bytes > SHARD_BYTES.clear);
  if (!large.some(({ bytes }) => standing || bytes > SHARD_BYTES.raise)) return 'passed';
  return {
    message: `A shard of ${indexNames(large.map(({ index }) => index))} is far above 50 GiB, which makes recoveries and drains slow. Split or reindex into more shards, or roll over sooner.`,
  };
};

/** A single data node has no place for a replica. */
export const indicesWithoutReplicas: Check = ({ indices, intended }) => {
  if (intended.dataNodes < 2) return 'passed';
  if (!indices) return 'unknown';
  const single = indices.filter(
    ({ name, open, replicas, remote }) => open && !replicas && !remote && isUserIndex(name),
  );
  if (single.length === 0) return 'passed';
  return {
    message: `There is no replica of ${indexNames(single.map(({ name }) => name))}, so a restart makes data unavailable and a lost volume loses it. Set index.number_of_replicas to 1, also in the index template.`,
  };
};

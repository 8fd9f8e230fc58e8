import { uniq } from 'es-toolkit';
import {
  effective,
  isActive,
  type ShardCopy,
  shardId,
  type ClusterState,
  splitNames,
} from '../contracts/cluster-state.ts';
import { counted, listed } from '../reason.ts';
import { ALLOCATION, EXCLUDED_NAMES } from './converge.ts';

const MAX_FINDINGS = 20;

/** Advice for each pattern in OpenSearch's allocation explanation, with the likeliest cause first. */
const ADVICE: [RegExp, string][] = [
  [/max_retry:/, 'It has failed too often. Fix the cause, then request RetryFailedShards.'],
  [/disk_threshold:/, 'The disks are too full. Raise diskSize, add nodes or delete indices.'],
  [/enable:/, 'Allocation is switched off, as it is for a moment during a restart.'],
  [/filter:/, 'An allocation filter rules the nodes out. Change it, or add a node that matches.'],
  [/no warm node/, 'Bring the warm pool back, or delete the index.'],
  [/every warm node/, 'It has more copies than there are warm nodes. Lower its replicas or add one.'],
  [/awareness:/, 'It must go to another zone. Add a node there.'],
  [/shards_limit:/, 'The nodes are at their limit of shards. Raise it or add nodes.'],
  [/node_version:/, 'The other nodes run an older version. Let the upgrade finish.'],
  [
    /same_shard:|already holds a copy/,
    'It has more copies than there are nodes. Lower its replicas or add a data node.',
  ],
  [
    /valid|can no longer be found|stale or corrupt/,
    'Bring back the node that holds it, or restore or delete the index.',
  ],
];

function causeOf({ state, obstacle }: ShardCopy) {
  if (state === 'INITIALIZING') return 'It is recovering, which needs only time.';
  if (!obstacle) return 'No obstacle is known: it may be queued, or waiting for a node that has just left.';
  const advice = ADVICE.find(([pattern]) => pattern.test(obstacle.explanation))?.[1];
  return `${advice ?? ''} OpenSearch says: ${obstacle.explanation}`.trim();
}

/** Returns one finding for each index and cause. Shards that have no live copy come first. */
export function describeMissing(copies: ShardCopy[], limit = MAX_FINDINGS): string[] {
  const lost = new Set(copies.filter(({ primary }) => primary).map(shardId));
  const relevant = [...copies.filter(({ primary }) => primary), ...copies.filter((copy) => !lost.has(shardId(copy)))];
  const groups = Map.groupBy(relevant, (copy) => {
    const lack = copy.primary ? 'has no live copy' : 'lacks a replica';
    return JSON.stringify([`Index "${copy.index}" ${lack} of shard`, causeOf(copy)]);
  });
  const findings = [...groups].map(([key, group]) => {
    const [subject, cause] = JSON.parse(key) as string[];
    return `${subject} ${listed(uniq(group.map(({ shard }) => String(shard))))}. ${cause}`;
  });
  const more = findings.length - limit;
  return more > 0 ? [...findings.slice(0, limit), `And ${counted(more, 'more finding')} like these.`] : findings;
}

/** Explains why the cluster is not green. */
export function diagnosisOf(cluster: ClusterState) {
  const missing = cluster.shards.filter((copy) => !isActive(copy));
  if (missing.length === 0) return { summary: 'Health is green: every copy of every shard is live.', findings: [] };
  const allocation = effective(cluster.allocation) ?? 'all';
  const excluded = splitNames(effective(cluster.excludedNames));
  const findings = [
    ...describeMissing(missing),
    ...(allocation.toLowerCase() === 'all' ? [] : [`The setting ${ALLOCATION} is "${allocation}".`]),
    ...(excluded.length === 0 ? [] : [`The setting ${EXCLUDED_NAMES} keeps shards off ${listed(excluded)}.`]),
  ];
  const health = missing.some(({ primary }) => primary) ? 'red' : 'yellow';
  return { summary: `Health is ${health}. ${findings[0]}`, findings };
}

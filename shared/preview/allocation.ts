/** Where shards end up once OpenSearch has done all that it can. Zones, filters and disk space are not modelled. */
import { countBy, minBy } from 'es-toolkit';
import { effective, memberNamed, shardId, splitNames } from '../contracts/cluster-state.ts';
import type { ShardCopy, ClusterState } from '../contracts/cluster-state.ts';
import { isOlder } from '../planning/pools/versions.ts';
import { own } from '../planning/state.ts';
import { nodesOfTier, tierOf } from '../safety/tiers.ts';

const NO_HOME = {
  nowhereToGo: true,
  explanation: 'every other node with its role holds a copy, or runs an earlier version',
};

interface Arrivals {
  /** Members that were none when the preview began: what kept a replica from the others may not hold for them. */
  newcomers: string[];
  /** Those of them that have an old volume, and so perhaps a shard that has no live copy. */
  returned: string[];
}

/** Also gives each copy that left an excluded node, as it was before. */
export function allocate(snapshot: ClusterState, { newcomers, returned }: Arrivals) {
  const excluded = splitNames(effective(snapshot.excludedNames));
  const load = new Map(Object.entries(countBy(snapshot.shards, ({ node }) => node ?? '')));
  const moved: ShardCopy[] = [];

  function put({ index, shard, primary, searchOnly }: ShardCopy, node: string): ShardCopy {
    load.set(node, (load.get(node) ?? 0) + 1);
    return { index, shard, primary, state: 'STARTED', node, ...(searchOnly && { searchOnly }) };
  }

  /** Gives nothing for a copy that `auto_expand_replicas` drops. */
  function place(copy: ShardCopy, others: ShardCopy[]): ShardCopy | undefined {
    if (copy.node !== undefined && !excluded.includes(copy.node)) return copy;
    const source = copy.node ?? others.find(({ primary }) => primary)?.node;
    const version = memberNamed(snapshot, source ?? '')?.version;
    const open = nodesOfTier(snapshot, tierOf(snapshot, copy)).filter(({ name }) => !excluded.includes(name));
    const free = open.filter(
      (home) => !others.some(({ node }) => node === home.name) && !isOlder(home.version, version),
    );
    const barred = copy.node === undefined && copy.obstacle && copy.obstacle !== NO_HOME;
    const homes = free.filter(({ name }) => !barred || (copy.primary ? returned : newcomers).includes(name));
    const home = source !== undefined || copy.primary ? minBy(homes, ({ name }) => load.get(name) ?? 0) : undefined;
    if (home) {
      if (copy.node !== undefined) moved.push(copy);
      return put(copy, home.name);
    }
    const spare = others.length > (own(snapshot.leastReplicas, copy.index) ?? Infinity);
    return spare && copy.node !== undefined ? undefined : { ...copy, obstacle: copy.obstacle ?? NO_HOME };
  }

  const shards = [...Map.groupBy(snapshot.shards, shardId).values()].flatMap((copies) => {
    const waiting = copies.map(({ relocatingTo, ...copy }): ShardCopy => {
      const node = relocatingTo ?? copy.node;
      return node === undefined ? copy : { ...copy, state: 'STARTED', node };
    });
    const placed: ShardCopy[] = [];
    for (let copy = waiting.shift(); copy; copy = waiting.shift()) {
      const outcome = place(copy, [...placed, ...waiting]);
      if (outcome) placed.push(outcome);
    }
    return placed.some(({ primary }) => primary) ? placed : placed.map((copy, n) => ({ ...copy, primary: n === 0 }));
  });
  return { snapshot: { ...snapshot, shards }, moved };
}

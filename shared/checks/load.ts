/** The checks for nodes that are overloaded. Each looks at the samples of the last `WINDOW_MS`. */
import { mean, median, uniq } from 'es-toolkit';
import { listed } from '../reason.ts';
import { type Check, MINUTE_MS, nothingFound, scaled, type Verdict } from './check.ts';
import type { NodeSample, Snapshot } from './snapshot.ts';

export const WINDOW_MS = 15 * MINUTE_MS;

interface Series {
  name: string;
  latest: NodeSample;
  all: NodeSample[];
  /** Whether the node's samples span the whole window. Those of a new observer or a new node do not. */
  whole: boolean;
}

/** Gives a check the series of each node that has answered. Without every member's, the check cannot pass. */
const overWindow =
  (check: (series: Series[], standing: boolean) => Verdict): Check =>
  ({ samples = [], intended }: Snapshot, standing) => {
    const current = samples.at(-1);
    if (!current) return 'unknown';
    const series = [...current.nodes].map(([name, latest]) => {
      const since = samples.find(({ nodes }) => nodes.has(name))?.at ?? current.at;
      const all = samples.flatMap(({ nodes }) => nodes.get(name) ?? []);
      return { name, latest, all, whole: all.length > 2 && current.at - since >= scaled(intended, WINDOW_MS) };
    });
    const verdict = check(series, standing);
    return verdict === 'passed' ? nothingFound(current.complete) : verdict;
  };

const namesOf = (series: Series[]) => listed(series.map(({ name }) => name));

/** Returns the positions of the samples in which a counter has risen. It falls to zero when its node restarts. */
const rises = ({ all }: Series, counter: (node: NodeSample) => number) =>
  all.map(counter).flatMap((count, position, counts) => (count > (counts[position - 1] ?? Infinity) ? position : []));

const REJECTED = {
  writes: 'Send fewer bulk requests at once, or add data nodes.',
  searches: 'Send fewer or cheaper searches, or add replicas and data nodes.',
};

/** One burst is ordinary back pressure, which clients retry, so it takes two. A burst may span two samples in a row. */
export const requestsRejected = overWindow((series, standing) => {
  const kinds = (['writes', 'searches'] as const).map((kind) => {
    const bursts = series.map((node) => ({ node, at: rises(node, ({ rejected }) => rejected[kind]) }));
    return { kind, bursts: bursts.filter(({ at }) => at.length > 0) };
  });
  const found = kinds.filter(({ bursts }) =>
    bursts.some(({ at }) => standing || Math.max(...at) - Math.min(...at) > 1),
  );
  const sentences = found.map(
    ({ kind, bursts }) =>
      `OpenSearch has recently rejected ${kind} on ${namesOf(bursts.map(({ node }) => node))}, because too many were waiting. ${REJECTED[kind]}`,
  );
  return found.length > 0 ? { message: sentences.join(' ') } : 'passed';
});

export const breakersTripped = overWindow((series) => {
  const trippedOn = (node: Series) =>
    Object.keys(node.latest.tripped).filter(
      (breaker) => rises(node, ({ tripped }) => tripped[breaker] ?? 0).length > 0,
    );
  const nodes = series.filter((node) => trippedOn(node).length > 0);
  if (nodes.length === 0) return 'passed';
  return {
    message: `The circuit breaker ${listed(uniq(nodes.flatMap(trippedOn)).sort())} has recently refused requests on ${namesOf(nodes)}, to keep the heap from running out. Make large aggregations and bulk requests smaller, or raise the pool's memory.`,
  };
});

/** Of the parent breaker's limit. By default these are about 85% and 75% of the heap. */
const MEMORY = { raise: 0.9, clear: 0.8 };

/** A healthy heap also fills up between two collections, so only its lowest level tells. */
export const heapPressure = overWindow((series, standing) => {
  const staysAbove = (level: number) => (node: Series) => node.all.every(({ memory }) => memory >= level);
  const high = series.filter((node) => node.whole).filter(staysAbove(MEMORY.clear));
  if (standing ? high.length > 0 : high.some(staysAbove(MEMORY.raise))) {
    return {
      message: `The heap of ${namesOf(high)} has stayed nearly full for 15 minutes, so requests may soon be refused. Raise the pool's memory, add nodes, or keep fewer shards.`,
    };
  }
  return nothingFound(!series.filter((node) => !node.whole).some(staysAbove(MEMORY.clear)));
});

/** How busy a node's threads are, and how many times busier than the median of its pool's other nodes. */
const HOT = { raise: { busy: 0.5, times: 3 }, clear: { busy: 0.3, times: 2 } };

export const hotNode = overWindow((series, standing) => {
  const dataNodes = series.filter(({ latest }) => latest.holdsData);
  const loads = dataNodes
    .filter(({ whole }) => whole)
    .map((node) => ({ node, busy: mean(node.all.map(({ busy }) => busy)) }));
  const hotBy = ({ busy, times }: (typeof HOT)['raise']) =>
    loads.flatMap((one) => {
      if (one.busy < busy) return [];
      const others = loads.filter((other) => other !== one && other.node.latest.pool === one.node.latest.pool);
      return others.length > 0 && one.busy >= times * median(others.map((other) => other.busy)) ? one.node : [];
    });
  if (hotBy(standing ? HOT.clear : HOT.raise).length === 0) return nothingFound(loads.length === dataNodes.length);
  return {
    message: `Searches or writes have kept ${namesOf(hotBy(HOT.clear))} far busier than the rest of the pool for 15 minutes. See GET _nodes/hot_threads, and spread the busy index with more shards or replicas, or with index.routing.allocation.total_shards_per_node.`,
  };
});

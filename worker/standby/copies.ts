/**
 * A standby has each index twice. Snapshots are restored over the hidden staged copy, which keeps the names of its
 * files, so that OpenSearch reads only the segments that differ. Clients search the served copy, which is a clone of it.
 */
import { STAGED_PREFIX } from '../../shared/names.ts';
import { BACKING } from '../backup/patterns.ts';
import type { Index, IndexList } from '../gateway/index-list.ts';
import { NODE_RETURN_MS } from '../restore/copier.ts';
import { stuckShardOf } from '../restore/shards.ts';
import type { Copy } from './state.ts';

type Named = Pick<Copy, 'source' | 'stream'>;

/** A backing index is staged under its own name, so that a promotion can restore its data stream over the same files. */
export const stagedName = ({ source, stream }: Named) => (stream ? source : STAGED_PREFIX + source);

/** OpenSearch cannot clone into a data stream, so an alias of the stream's name points to plain indices. */
export const servedName = ({ source, stream }: Named) => (stream ? `ds-${source.slice(BACKING.length)}` : source);

/** The beginnings of the values of `RESTORED_BY`. */
export const MARKS = { staged: 'staged-', served: 'standby-', attached: 'promoted' };

/**
 * Managers that restart forget a running restore. If that was over an existing index, its shards start with their
 * earlier files, and look restored. So such a restore counts only if it has begun and ended under one election.
 */
export const markInTerm = (stem: string, { term }: IndexList) => `${stem}-${term}`;

export const servedMark = ({ fingerprint }: Copy) => MARKS.served + fingerprint;

export const stagedIn = ({ indices }: IndexList) =>
  [...indices.values()].filter(({ restoredBy }) => restoredBy?.startsWith(MARKS.staged));

/** An index whose write block somebody has lifted may hold their writes, so it no longer counts as the standby's. */
export const isServed = ({ restoredBy, settings }: Index) =>
  restoredBy?.startsWith(MARKS.served) === true && settings.blocks.write === 'true';

export const servedIn = ({ indices }: IndexList) => [...indices.values()].filter(isServed);

export const namesOf = (indices: Index[]) => indices.map(({ name }) => name);

/** Returns a test for an index that has lacked a primary for so long that its node is unlikely to return. */
export function lossDetector() {
  const stuckSince = new Map<string, number>();
  return (index: Index) => {
    const { uuid } = index.settings;
    if (!stuckShardOf([index])) stuckSince.delete(uuid);
    else if (!stuckSince.has(uuid)) stuckSince.set(uuid, Date.now());
    return Date.now() - (stuckSince.get(uuid) ?? Infinity) > NODE_RETURN_MS;
  };
}
export type IsLost = ReturnType<typeof lossDetector>;

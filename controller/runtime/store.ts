import { pick } from 'es-toolkit';
import type { Ref, Resource } from '../../shared/kubernetes/api.ts';
import type { Listing, WatchEvent } from '../../shared/kubernetes/client.ts';
import { clusterOf, createGroups, type Item, keyOf } from './groups.ts';

export type Store = ReturnType<typeof createStore>;

/** How long a deleted object's UID is remembered: far longer than a watch can lag before it is found dead. */
const TOMBSTONE_MS = 15 * 60_000;

const versionOf = (object: Item) => BigInt(object.metadata.resourceVersion);

/**
 * Caches the objects of one watch. Replies to the operator's writes race with the watch's events, so the store never
 * replaces an object with an older version, and never adds back one that it knows to be deleted.
 */
export function createStore(changed: (object: Item) => void, mostOpen = Infinity) {
  const groups = createGroups(mostOpen);
  const deletedAt = new Map<string, number>();
  /** Everything up to this version has been seen, deletions included. */
  let seen = 0n;

  function put(object: Item) {
    const held = groups.get(object.metadata);
    if (deletedAt.has(object.metadata.uid) || (held && versionOf(held) >= versionOf(object))) return;
    if (held) groups.drop(held);
    groups.add(object);
  }

  /** Makes the store agree with what a list at this version says of one name. */
  function settle(ref: Ref, listed: Item | undefined, version: bigint) {
    // A list is never older than what was seen before it, unless etcd was restored from a backup.
    const restored = version < seen;
    if (restored) deletedAt.clear();
    const held = groups.get(ref);
    // A restore may also raise etcd's revision, and then the list has an older version of an object than the store.
    const differs = held?.metadata.resourceVersion !== listed?.metadata.resourceVersion;
    if (held && (restored || (versionOf(held) <= version && differs))) groups.drop(held);
    if (listed) put(listed);
    const now = groups.get(ref);
    if (now !== held) for (const object of [held, now]) if (object) changed(object);
  }

  return {
    ...pick(groups, ['size', 'get', 'list', 'ofCluster', 'summarize']),

    /** Takes a list page by page, so that the whole of it is never in memory. Resolves to its version. */
    async listed(pages: AsyncIterable<Listing<Resource>> | Iterable<Listing<Resource>>) {
      const listedKeys = new Set<string>();
      let version = seen;
      for await (const { items, resourceVersion } of pages) {
        version = BigInt(resourceVersion);
        for (const item of items) {
          listedKeys.add(keyOf(item.metadata));
          settle(item.metadata, item, version);
        }
      }
      for (const ref of groups.refs()) if (!listedKeys.has(keyOf(ref))) settle(ref, undefined, version);
      if (version < seen) deletedAt.clear();
      seen = version;
      return String(version);
    },

    watched({ type, object }: WatchEvent<Resource>) {
      seen = versionOf(object);
      if (type === 'BOOKMARK') return;
      const held = groups.get(object.metadata);
      if (type !== 'DELETED') put(object);
      else if (held && versionOf(held) <= seen) groups.drop(held);
      // When an object moves to another cluster, the cluster that it leaves is reconciled too.
      if (held && clusterOf(held)?.name !== clusterOf(object)?.name) changed(held);
      changed(object);
    },

    written(object: Item) {
      if (versionOf(object) > seen) put(object);
    },

    deleted(ref: Ref, uid: string) {
      for (const [old, time] of deletedAt) {
        if (performance.now() - time < TOMBSTONE_MS) break;
        deletedAt.delete(old);
      }
      deletedAt.set(uid, performance.now());
      const held = groups.get(ref);
      if (held?.metadata.uid !== uid) return;
      groups.drop(held);
      // Notify now: if the watch breaks before it reports this deletion, the next list will show no difference.
      changed(held);
    },
  };
}

import { uniqBy } from 'es-toolkit';
import type { Kind, Ref, Resource, Stored } from '../../shared/kubernetes/api.ts';
import type { ReconcileContext } from './context.ts';
import { kindKey } from './informers.ts';
import { keyOf } from './groups.ts';
import { keepWatching, scopesOf, type Watcher, type Watching } from './watcher.ts';

export type Following = ReturnType<typeof createFollowing>;

interface Followed {
  kind: string;
  /** Cleared when the object changes, and set again by the next read. */
  read?: Promise<Stored<Resource> | undefined>;
  followers: Set<() => void>;
}

/**
 * A user's Secrets and ConfigMaps lack the operator's label, so they are not cached. Instead a metadata-only watch on
 * all of them says when to read a followed object again. Events for other objects are ignored.
 */
export function createFollowing(watching: Watching, kinds: Kind<Resource>[]) {
  const { client } = watching;
  const followed = new Map<string, Followed>();
  const watchers = new Map<string, Watcher[]>();
  const idOf = (kind: Kind<Resource>, ref: Ref) => `${kindKey(kind)}/${keyOf(ref)}`;

  function expire(entry: Followed | undefined) {
    if (!entry) return;
    entry.read = undefined;
    entry.followers.forEach((changed) => changed());
  }

  function watch(kind: Kind<Resource>, namespace: string | undefined) {
    const scope = { namespace, metadataOnly: true };
    return keepWatching(watching, kind, scope, {
      async list() {
        const version = await client.currentVersion(kind, scope);
        for (const entry of followed.values()) if (entry.kind === kindKey(kind)) expire(entry);
        return version;
      },
      event: ({ object }) => expire(followed.get(idOf(kind, object.metadata))),
    });
  }

  for (const kind of uniqBy(kinds, kindKey)) {
    const ofKind = scopesOf(watching).map((namespace) => watch(kind, namespace));
    watchers.set(kindKey(kind), ofKind);
  }

  /** Tracks the objects that one resource follows. Calls `changed` when one is created, changed or deleted. */
  function follower(changed: () => void) {
    let held = new Set<string>();
    let asked = new Set<string>();

    const follow: ReconcileContext['follow'] = async <T extends Resource>(kind: Kind<T>, ref: Ref) => {
      if (!watchers.has(kindKey(kind))) throw new Error(`${kind.plural} are not among the kinds that are followed.`);
      const id = idOf(kind, ref);
      const entry = followed.get(id) ?? { kind: kindKey(kind), followers: new Set() };
      // Registered before the read, so that a change during the read is not lost.
      followed.set(id, entry);
      entry.followers.add(changed);
      asked.add(id);
      try {
        return (await (entry.read ??= client.get(kind, ref))) as Stored<T> | undefined;
      } catch (error) {
        entry.read = undefined;
        throw error;
      }
    };

    /** Stops following the objects not read since the previous call, and returns whether any are still followed. */
    function prune() {
      for (const id of held.difference(asked)) {
        const followers = followed.get(id)?.followers;
        followers?.delete(changed);
        if (followers?.size === 0) followed.delete(id);
      }
      [held, asked] = [asked, new Set()];
      return held.size > 0;
    }

    return { follow, prune };
  }

  return {
    follower,
    watchers: (kind: Kind<Resource>) => watchers.get(kindKey(kind)) ?? [],
    written: (kind: Kind<Resource>, ref: Ref) => expire(followed.get(idOf(kind, ref))),
  };
}

import { clusters } from '../../shared/api/cluster/resource.ts';
import type { Kind, Ref, Resource, Stored } from '../../shared/kubernetes/api.ts';
import { claims } from '../../shared/kubernetes/kinds.ts';
import { labels, OPERATOR } from '../../shared/names.ts';
import type { Cache } from './context.ts';
import type { Item, Summary } from './groups.ts';
import { createStore, type Store } from './store.ts';
import { trim } from './trim.ts';
import { keepWatching, scopesOf, type Watcher, type Watching } from './watcher.ts';

type Listener = (object: Stored<Resource>) => void;
export type Informers = ReturnType<typeof createInformers>;

interface Informer {
  onlyOurs: boolean;
  /** One for each watched namespace, or one under `undefined` for all. */
  stores: Map<string | undefined, Store>;
  watchers: Watcher[];
  listeners: Set<Listener>;
}

/** For so many clusters, the objects of each kind are held uncompressed. It is the default `concurrency`. */
const OPEN_CLUSTERS = 16;

/** The services read every cluster every few seconds, and what is known of a volume is remembered by its claim. */
const NEVER_COMPRESSED: Kind<Resource>[] = [clusters, claims];

/** So many objects are listed in a fraction of a second. */
export const QUICK_TO_LIST = 500;

export const kindKey = ({ apiVersion, plural }: Kind<Resource>) => `${apiVersion}/${plural}`;

function startInformer(watching: Watching, kind: Kind<Resource>, onlyOurs: boolean): Informer {
  const informer: Informer = { onlyOurs, stores: new Map(), watchers: [], listeners: new Set() };
  for (const namespace of scopesOf(watching)) {
    const scope = { namespace, labelSelector: onlyOurs ? `${labels.managedBy}=${OPERATOR}` : undefined };
    const store = createStore(
      (object) => informer.listeners.forEach((listener) => listener(object)),
      NEVER_COMPRESSED.includes(kind) ? Infinity : OPEN_CLUSTERS,
    );
    async function* trimmedPages() {
      for await (const page of watching.client.pages(kind, scope))
        yield { ...page, items: page.items.map((item) => trim(kind, item)) };
    }
    informer.stores.set(namespace, store);
    const watcher = keepWatching(watching, kind, scope, {
      list: () => store.listed(trimmedPages()),
      isQuickToList: () => store.size() <= QUICK_TO_LIST,
      event: (event) => store.watched({ ...event, object: trim(kind, event.object) }),
    });
    informer.watchers.push(watcher);
  }
  return informer;
}

/** One informer for each kind, however many controllers and services read it. Of `owned` kinds, only our objects. */
export function createInformers(watching: Watching, kinds: { whole: Kind<Resource>[]; owned: Kind<Resource>[] }) {
  const informers = new Map<string, Informer>();
  for (const kind of [...kinds.whole, ...kinds.owned]) {
    if (informers.has(kindKey(kind))) continue;
    informers.set(kindKey(kind), startInformer(watching, kind, !kinds.whole.includes(kind)));
  }

  function informerOf(kind: Kind<Resource>) {
    const informer = informers.get(kindKey(kind));
    if (!informer) throw new Error(`${kind.plural} are not cached: no running controller or service owns them.`);
    return informer;
  }

  function storeOf(kind: Kind<Resource>, { namespace }: Ref) {
    const stores = informers.get(kindKey(kind))?.stores;
    return stores?.get(undefined) ?? stores?.get(namespace);
  }

  /** An answer of "none" for a kind that nobody watches would be taken for the truth. */
  const checked = (kind: Kind<Resource>, ref: Ref) => (informerOf(kind), storeOf(kind, ref));

  const cache: Cache = {
    has: (kind) => informers.get(kindKey(kind))?.watchers.every(({ synced }) => synced) ?? false,
    whyUnknown(kind) {
      const unlisted = informers
        .get(kindKey(kind))
        ?.watchers.find(({ synced, problem, missing }) => (!synced || problem) && !missing);
      return unlisted && (unlisted.problem ?? `${kind.plural} have not been listed yet.`);
    },
    get: <T extends Resource>(kind: Kind<T>, ref: Ref) => checked(kind, ref)?.get(ref) as Stored<T> | undefined,
    list: <T extends Resource>(kind: Kind<T>) =>
      [...informerOf(kind).stores.values()].flatMap((store) => store.list()) as Stored<T>[],
    summarize: <T extends Resource, R>(kind: Kind<T>, summary: Summary<Stored<T>, R>) =>
      [...informerOf(kind).stores.values()].flatMap((store) => store.summarize(summary as Summary<Item, R>)),
    ofCluster: <T extends Resource>(kind: Kind<T>, cluster: Ref) =>
      (checked(kind, cluster)?.ofCluster(cluster) ?? []) as Stored<T>[],
  };

  return {
    cache,
    watchers: (kind: Kind<Resource>) => informerOf(kind).watchers,
    /** Whether each kind has been listed, or cannot be. */
    isSettled: () =>
      [...informers.values()].every(({ watchers }) => watchers.every((one) => one.synced || one.problem)),
    /** Until a kind holds all that was written before this call, it counts as not listed. */
    catchUp: () => informers.forEach(({ watchers }) => watchers.forEach((watcher) => watcher.catchUp())),
    onChange: (kind: Kind<Resource>, listener: Listener) => void informerOf(kind).listeners.add(listener),

    /** Like `cache.get`, for a kind that may not be cached. */
    peek: <T extends Resource>(kind: Kind<T>, ref: Ref) => storeOf(kind, ref)?.get(ref) as Stored<T> | undefined,

    written(kind: Kind<Resource>, object: Stored<Resource>) {
      const store = storeOf(kind, object.metadata);
      if (!store) return;
      // The watch will never speak of an object outside its selector, so such a one would stay for ever.
      const selected = !informerOf(kind).onlyOurs || object.metadata.labels?.[labels.managedBy] === OPERATOR;
      if (selected || store.get(object.metadata)?.metadata.uid === object.metadata.uid)
        store.written(trim(kind, object));
    },

    deleted: (kind: Kind<Resource>, ref: Ref, uid: string) => storeOf(kind, ref)?.deleted(ref, uid),
  };
}

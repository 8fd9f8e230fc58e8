/**
 * Holds the objects of one watch, in one group for each cluster. Only the groups that were used last are held as
 * objects. The others are compressed, because a cluster's finished Jobs, pods and ConfigMaps are nearly alike.
 */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Ref, Resource, Stored } from '../../shared/kubernetes/api.ts';
import { labels } from '../../shared/names.ts';

export type Item = Stored<Resource>;

export const keyOf = ({ namespace, name }: Ref) => `${namespace}/${name}`;

export function clusterOf({ metadata, spec }: Item & { spec?: { opensearchCluster?: { name?: string } } }) {
  const name = spec?.opensearchCluster?.name ?? metadata.labels?.[labels.cluster];
  return name === undefined ? undefined : { namespace: metadata.namespace, name };
}

/** Its result is remembered until the objects change, so it must be small, and depend on nothing else. */
export type Summary<T, R> = (ofOneCluster: T[]) => R[];

interface Group {
  /** By name. */
  objects?: Map<string, Item>;
  /** Absent if the objects have changed since. */
  compressed?: ArrayBuffer;
  summaries?: Map<Summary<Item, unknown>, unknown[]>;
}

/** zlib's result is a view of a larger buffer, which the copy lets go. */
const compress = (objects: Item[]) => new Uint8Array(deflateRawSync(JSON.stringify(objects))).buffer;

const objectsIn = ({ objects, compressed = new ArrayBuffer() }: Group) =>
  objects ? [...objects.values()] : (JSON.parse(inflateRawSync(compressed).toString()) as Item[]);

function summaryOf(group: Group, summary: Summary<Item, unknown>) {
  const result = group.summaries?.get(summary) ?? summary(objectsIn(group));
  (group.summaries ??= new Map()).set(summary, result);
  return result;
}

/** No cluster has an empty name. */
const groupKeyOf = (object: Item) => keyOf(clusterOf(object) ?? { namespace: object.metadata.namespace, name: '' });

export function createGroups(mostOpen: number) {
  const groups = new Map<string, Group>();
  /** By namespace, then by an object's name. */
  const index = new Map<string | undefined, Map<string, Group>>();
  /** The one that was used last comes last. */
  const opened = new Set<Group>();
  /** These are made before a group is compressed, so that no later call has to decompress every group. */
  const asked = new Set<Summary<Item, unknown>>();
  let size = 0;

  function open(group: Group) {
    const objects = (group.objects ??= new Map(objectsIn(group).map((object) => [object.metadata.name, object])));
    opened.delete(group);
    for (const oldest of opened) {
      if (opened.size < mostOpen) break;
      for (const summary of asked) summaryOf(oldest, summary);
      oldest.compressed ??= compress(objectsIn(oldest));
      oldest.objects = undefined;
      opened.delete(oldest);
    }
    opened.add(group);
    return objects;
  }

  function openToChange(group: Group) {
    const objects = open(group);
    group.compressed = group.summaries = undefined;
    return objects;
  }

  return {
    size: () => size,
    refs: () => [...index].flatMap(([namespace, names]) => [...names.keys()].map((name): Ref => ({ namespace, name }))),
    list: () => [...groups.values()].flatMap(objectsIn),

    get({ namespace, name }: Ref) {
      const group = index.get(namespace)?.get(name);
      return group && open(group).get(name);
    },

    ofCluster(cluster: Ref) {
      const group = groups.get(keyOf(cluster));
      return group ? [...open(group).values()] : [];
    },

    summarize<R>(summary: Summary<Item, R>) {
      asked.add(summary);
      return [...groups.values()].flatMap((group) => summaryOf(group, summary) as R[]);
    },

    /** No object of that name may be held. */
    add(object: Item) {
      const { namespace, name } = object.metadata;
      const group = groups.get(groupKeyOf(object)) ?? { objects: new Map() };
      groups.set(groupKeyOf(object), group);
      openToChange(group).set(name, object);
      index.set(namespace, (index.get(namespace) ?? new Map<string, Group>()).set(name, group));
      size++;
    },

    drop(object: Item) {
      const { namespace, name } = object.metadata;
      const names = index.get(namespace);
      const group = names?.get(name);
      if (!names || !group) return;
      names.delete(name);
      if (names.size === 0) index.delete(namespace);
      size--;
      const objects = openToChange(group);
      objects.delete(name);
      if (objects.size > 0) return;
      groups.delete(groupKeyOf(object));
      opened.delete(group);
    },
  };
}

import type { Seen } from '../../../../shared/planning/model.ts';
import { CLUSTER } from '../spec.ts';
import type { Kind, Objects, World } from '../world.ts';

const blank = (fields: string) =>
  Object.fromEntries(`uid resourceVersion ${fields}`.split(' ').map((field) => [field, undefined]));

/** Only for speed: V8 reads and copies objects far faster when all of a kind have the same fields in the same order. */
const BLANKS: Record<Kind, Partial<Seen>> = {
  resource: blank('spec desired record marks'),
  operations: blank('request asked ended'),
  sets: blank('deleting fence pool replicas createdAt sleeping revision claim acknowledged'),
  pods: blank(
    'deleting fence name pool ordinal revision scheduled startedAt running crashLooping ready everReady since zone host newerVersion problem',
  ),
  claims: blank(
    'deleting fence bytes storageClass accessModes node pool ordinal createdAt phase capacity marks problem zone host local bornWith grownByHand',
  ),
  bootstrap: blank('managers'),
  budget: blank('open'),
  jobs: blank('exists ended lost ready'),
  configMaps: blank('started withdrawn progress undo observation result'),
};

/** Whether the two would be stored alike. This is asked after every reconcile, and `isEqual` takes several times as long. */
export function isSame(a, b): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== 'object') return false;
  if (Array.isArray(a)) return a.length === b.length && a.every((item, position) => isSame(item, b[position]));
  for (const key in a) if (!isSame(a[key], b[key])) return false;
  for (const key in b) if (a[key] === undefined && b[key] !== undefined) return false;
  return true;
}

export function replaced<T>(map: ReadonlyMap<string, T>, name: string, object: T | undefined) {
  const copy = new Map(map);
  if (object) copy.set(name, object);
  else copy.delete(name);
  return copy;
}

/** Creates the object, or changes these fields of it. */
export function put<K extends Kind>(world: World, kind: K, name: string, fields: Partial<Objects[K]>) {
  const resourceVersion = String(++world.serial);
  const object = Object.assign({ ...(world.api[kind].get(name) ?? BLANKS[kind]) }, fields);
  object.uid ??= `u${resourceVersion}`;
  object.resourceVersion = resourceVersion;
  world.api[kind] = replaced(world.api[kind], name, object) as never;
  world.changes++;
  return object as Objects[K];
}

export function remove(world: World, kind: Kind, name: string) {
  world.api[kind] = replaced<unknown>(world.api[kind], name, undefined) as never;
  world.changes++;
}

export const resourceOf = ({ api }: World) => api.resource.get(CLUSTER);

export function volumeOf({ api, volumes }: World, node: string) {
  const pod = api.pods.get(node);
  return volumes.get(pod?.revision.volume === 'emptyDir' ? pod.uid : api.claims.get(node)?.uid);
}

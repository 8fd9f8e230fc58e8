import { CLUSTER } from '../spec.ts';
import type { Kind, Objects, World } from '../world.ts';

export function replaced<T>(map: ReadonlyMap<string, T>, name: string, object: T | undefined) {
  const copy = new Map(map);
  if (object) copy.set(name, object);
  else copy.delete(name);
  return copy;
}

/** Creates the object, or changes these fields of it. */
export function put<K extends Kind>(world: World, kind: K, name: string, fields: Partial<Objects[K]>) {
  const resourceVersion = String(++world.serial);
  const object = { ...(world.api[kind].get(name) ?? { uid: `u${resourceVersion}` }), ...fields, resourceVersion };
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

/** Which fields differ, by the paths that a user would write. */
import { isEqual, isPlainObject, isString, keyBy, union, uniq } from 'es-toolkit';
import { generalSpec } from '../../../shared/api/cluster/general-spec.ts';
import { poolSpec } from '../../../shared/api/cluster/pool-spec.ts';
import { remoteFields } from '../../../shared/api/cluster/remote-spec.ts';
import { redact } from '../redact.ts';

export interface Change {
  field: string;
  /** Values that may be secret are hidden. */
  from?: unknown;
  to?: unknown;
}

type Named = { name?: unknown; component?: unknown };

/** A list of maps is compared name by name, or else position by position. */
function itemsOf(from: unknown, to: unknown): Record<string, unknown>[] {
  const lists = [from ?? [], to ?? []];
  if (!lists.every((list): list is Named[] => Array.isArray(list) && list.every(isPlainObject))) return [];
  const nameOf = (item: Named) => item.component ?? item.name;
  const areNamed = (list: Named[]) => uniq(list.map(nameOf).filter(isString)).length === list.length;
  const byName = lists.every(areNamed);
  return lists.map((list) => keyBy(list, (item, position) => String(byName ? nameOf(item) : position)));
}

export function changesOf(from: unknown, to: unknown, field = '', keys: string[] = []): Change[] {
  if (isEqual(from, to)) return [];
  const [before, after] = itemsOf(from, to);
  const ofItems =
    before && after
      ? union(Object.keys(before), Object.keys(after)).flatMap((name) =>
          changesOf(before[name], after[name], `${field}[${name}]`, keys),
        )
      : [];
  if (ofItems.length > 0) return ofItems;
  // A new item of a list is one change, but a new map is a change of each of its keys.
  const [was, is] = field.endsWith(']') ? [from, to] : [from ?? {}, to ?? {}];
  const ofKeys =
    isPlainObject(was) && isPlainObject(is)
      ? union(Object.keys(was), Object.keys(is)).flatMap((key) =>
          changesOf(was[key], is[key], field ? `${field}.${key}` : key, [...keys, key]),
        )
      : [];
  if (ofKeys.length > 0) return ofKeys;
  const shown = (value: unknown) => (value === undefined ? undefined : redact(value, keys));
  return [{ field, from: shown(from), to: shown(to) }];
}

type Asked = Record<string, unknown>;

function fieldsAt(key: string, pool: string, from: Asked, to: Asked): string[] {
  const within = (root: string) => changesOf(from[key], to[key], root).map(({ field }) => field);
  const edited = (to.security as { edited?: string[] } | undefined)?.edited;
  if (key === 'image' && from.version !== to.version) return [];
  if (key === 'followed') return within('').map((name) => `the data of ${name.replace('/', ' ')}`);
  const pathOf = (field: string) =>
    field === 'hosts' ? 'expose.api.hosts' : field in remoteFields ? field : `security.tls (${field})`;
  if (key === 'security') return edited?.map(pathOf) ?? ['certificates'];
  if (key === 'audit') return ['security.audit'];
  if (key === 'settings') return within('additionalConfig');
  const name = { home: 'opensearchHome', volumes: 'additionalVolumes', storage: 'persistence' }[key] ?? key;
  if (name in poolSpec.shape) return within(`nodePools[${pool}].${name}`);
  return within(name in generalSpec.shape ? `general.${name}` : name);
}

/** The spec fields whose change restarts a pod from one revision to another. */
export const restartingFields = (pool: string, from: Asked, to: Asked) =>
  uniq(
    union(Object.keys(from), Object.keys(to))
      .filter((key) => !isEqual(from[key], to[key]))
      .flatMap((key) => fieldsAt(key, pool, from, to)),
  );

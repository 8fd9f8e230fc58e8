import { escapeRegExp, uniq } from 'es-toolkit';
import { listed } from '../../shared/reason.ts';
import type { SnapshotInfo } from '../gateway/snapshots.ts';
import { Blocked } from '../runtime/implementation.ts';

export const SECURITY_INDEX = '.opendistro_security';

export const BACKING = '.ds-';

/** Matches the temporary indices of a restore or verification. Stored snapshots may hold some without the dot. */
export const isTemporary = (name: string) =>
  /^\.operator-(restore|verify|standby)-|^operator-verify-[0-9a-f]{10}$/.test(name);

/** Plugins create indices with these prefixes in every cluster, with the same name on the same day. */
const PLUGIN_LOGS = ['top_queries', 'security-auditlog'];

export const quoted = (names: string[], total?: number) =>
  listed(
    names.map((name) => `"${name}"`),
    5,
    total,
  );

/** If the first pattern is an exclusion, the list starts from all indices. */
const fromAll = (patterns: string[] = ['*']) => (patterns[0]?.startsWith('-') ? ['*', ...patterns] : patterns);

export const fits = (pattern: string, name: string) =>
  new RegExp(`^${pattern.split(/\*+/).map(escapeRegExp).join('.*')}$`).test(name);

/** Returns the data stream that a backing index of this name would belong to. */
export const streamOf = (index: string) => /^\.ds-(.+)-\d+$/.exec(index)?.[1];

/**
 * As in a shell, a pattern matches a name with a leading dot only if the pattern begins with a dot too. The same holds
 * for the prefixes in `PLUGIN_LOGS`. Only its exact name matches the security index.
 */
export const takes = (pattern: string, name: string) =>
  pattern === name ||
  (name !== SECURITY_INDEX &&
    (pattern.startsWith('.') || !name.startsWith('.')) &&
    PLUGIN_LOGS.every((prefix) => pattern.startsWith(prefix) || !name.startsWith(`${prefix}-`)) &&
    fits(pattern, name));

/** Applies names, patterns and exclusions in order. An exclusion that matches nothing has no effect. */
export const resolve = (patterns: string[] | undefined, namesFor: (pattern: string) => string[]) =>
  fromAll(patterns).reduce<string[]>(
    (sofar, pattern) =>
      pattern.startsWith('-')
        ? sofar.filter((name) => !fits(pattern.slice(1), name))
        : uniq([...sofar, ...namesFor(pattern)]),
    [],
  );

type Contents = Pick<SnapshotInfo, 'snapshot' | 'indices' | 'data_streams'>;

/** Returns the data streams, backing indices and plain indices of a snapshot that the patterns select. */
export function select({ snapshot, indices, data_streams }: Contents, patterns?: string[]) {
  const all = [...indices, ...data_streams].filter((name) => !isTemporary(name)).sort();
  const chosen = resolve(patterns, (pattern) => {
    if (!pattern.includes('*') && !all.includes(pattern))
      throw new Blocked('IndexNotInSnapshot', `Snapshot ${snapshot} has no index "${pattern}". It has ${quoted(all)}.`);
    return all.filter((name) => takes(pattern, name));
  });
  if (chosen.length === 0)
    throw new Blocked('NoIndices', `Snapshot ${snapshot} has no index that matches ${quoted(fromAll(patterns))}.`);

  const streams = chosen.filter((name) => data_streams.includes(name));
  const backing = indices.filter((name) => streams.includes(streamOf(name) ?? ''));
  return { streams, backing, plain: chosen.filter((name) => !streams.includes(name) && !backing.includes(name)) };
}

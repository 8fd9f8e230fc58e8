/** The source's backups leave out an index that it has mounted on a warm tier. The standby keeps the copy that it has. */
import { isPacked } from '../backup/counts.ts';
import { metadataOf } from '../backup/metadata.ts';
import { select } from '../backup/patterns.ts';
import type { IndexList } from '../gateway/index-list.ts';
import type { SnapshotInfo } from '../gateway/snapshots.ts';
import { parseExactly } from '../gateway/transport.ts';
import type { IsLost } from './copies.ts';
import type { Held } from './state.ts';

export function keptForMounts(
  before: Held | undefined,
  next: SnapshotInfo,
  patterns: string[] | undefined,
  { indexList, isLost }: { indexList: IndexList; isLost: IsLost },
): Pick<Held, 'copies' | 'aliases'> {
  const mounted = (before?.copies ?? []).filter(({ source, stream }) => {
    const served = indexList.indices.get(source);
    const isLeftOut = !next.indices.includes(source) && isPacked(metadataOf(next).mounted, source);
    return !stream && isLeftOut && served && !isLost(served);
  });
  const { plain } = select({ ...next, indices: [...next.indices, ...mounted.map(({ source }) => source)] }, patterns);
  const copies = mounted.filter(({ source }) => plain.includes(source));
  const aliases = (before?.aliases ?? [])
    .filter(({ index }) => copies.some(({ source }) => source === index))
    .map((alias) => {
      // Another index may have become the alias's write index since.
      const definition = parseExactly(alias.definition) as { is_write_index?: boolean };
      return definition.is_write_index
        ? { ...alias, definition: JSON.stringify({ ...definition, is_write_index: false }) }
        : alias;
    });
  return { copies, aliases };
}

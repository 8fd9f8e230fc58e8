/** Determines what a restore creates, and which existing names conflict with that. */
import { attempt, difference, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { RestoreRequest } from '../../shared/contracts/jobs/backups.ts';
import { agreeing } from '../../shared/reason.ts';
import { BACKING, quoted, SECURITY_INDEX, select, streamOf } from '../backup/patterns.ts';
import { indicesOf, type IndexList } from '../gateway/index-list.ts';
import type { SnapshotInfo } from '../gateway/snapshots.ts';
import { Blocked } from '../runtime/implementation.ts';

const renamed = z.object({ source: z.string(), name: z.string() });

/** An index or data stream, with its names in the snapshot and in the cluster. Only a data stream has `backing`. */
export const target = renamed.extend({ backing: z.array(renamed).optional() });
export type Target = z.infer<typeof target>;

export const partsOf = (one: Target) => one.backing ?? [one];

type Renaming = Pick<RestoreRequest, 'renamePattern' | 'renameReplacement'>;

function renamer({ renamePattern, renameReplacement = '' }: Renaming) {
  if (renamePattern === undefined) return (name: string) => name;
  const [error, pattern] = attempt<RegExp, Error>(() => new RegExp(renamePattern, 'gu'));
  if (!pattern) throw new Blocked('InvalidRename', `renamePattern cannot be used. ${error.message}`);
  return (name: string) => {
    const renamed = name.replace(pattern, renameReplacement);
    if (renamed !== name && (/^([-_+]|\.{0,2}$)|\$/.test(renamed) || renamed === SECURITY_INDEX))
      throw new Blocked('InvalidRename', `"${name}" cannot be renamed to "${renamed}".`);
    return renamed;
  };
}

export function targetsOf(
  contents: Pick<SnapshotInfo, 'snapshot' | 'indices' | 'data_streams'>,
  request: Renaming & Pick<RestoreRequest, 'indices' | 'includeGlobalState' | 'replaceExisting'>,
): Target[] {
  const { streams, plain } = select(contents, request.indices);
  const leftOut = difference(contents.data_streams, streams);
  // OpenSearch would answer with a null pointer exception.
  if (request.includeGlobalState && leftOut.length > 0) {
    const message = `The global state can only be restored together with every data stream. Add ${quoted(leftOut)} to indices.`;
    throw new Blocked('RestoreRefused', message);
  }
  const rename = renamer(request);
  const backingOf = (stream: string) =>
    select(contents, [stream]).backing.map((source) => ({
      source,
      name: BACKING + rename(source.slice(BACKING.length)),
    }));
  const targets: Target[] = [
    ...plain.map((source) => ({ source, name: rename(source) })),
    ...streams.map((source) => ({ source, name: rename(source), backing: backingOf(source) })),
  ];
  for (const { source, name, backing } of targets) {
    if (!backing) continue;
    // Only their names show which of a snapshot's indices belong to a data stream.
    if (backing.length === 0 && request.replaceExisting)
      throw new Blocked(
        'RestoreRefused',
        `The backing indices of "${source}" are not named after it, so it can replace nothing.`,
      );
    if (backing.some((index) => streamOf(index.name) !== name))
      throw new Blocked(
        'InvalidRename',
        `The backing indices of "${name}" would not be named after it. Rename it by a prefix.`,
      );
  }
  for (const [name, same] of Map.groupBy(targets, ({ name }) => name)) {
    if (same.length > 1)
      throw new Blocked(
        'InvalidRename',
        `${quoted(same.map(({ source }) => source))} cannot all be renamed to "${name}".`,
      );
  }
  return targets;
}

/** Returns the indices and data streams that have this target's names and that `owner`'s restore did not create. */
export function liveOf(indexList: IndexList, owner: string, { name, backing = [] }: Target) {
  const inStream = indexList.streams.get(name) ?? [];
  const others = backing.map((index) => index.name).filter((index) => !inStream.includes(index));
  return [name, ...others].filter((one) => {
    const indices = indicesOf(indexList, one);
    return indices.length > 0 && indices.every(({ restoredBy }) => restoredBy !== owner);
  });
}

/** The worker must check this, because OpenSearch would silently overwrite a closed index or a data stream. */
export function refuseClashes(
  indexList: IndexList,
  targets: Target[],
  { owner, replaceExisting }: Pick<RestoreRequest, 'owner' | 'replaceExisting'>,
) {
  const { indices, streams } = indexList;
  const aliases = new Set([...indices.values()].flatMap((index) => index.aliases));
  const backing = new Set([...streams.values()].flat());
  const taken = targets.flatMap((one) => [
    ...[one, ...(one.backing ?? [])].map(({ name }) => name).filter((name) => aliases.has(name)),
    ...liveOf(indexList, owner, one).filter((name) => backing.has(name) || (streams.has(name) && !one.backing)),
  ]);
  if (taken.length > 0) {
    throw new Blocked(
      'NameTaken',
      `${quoted(uniq(taken))} is an alias, or belongs to a data stream that this restore does not bring. Delete it, or restore under another name.`,
    );
  }
  const existing = targets.flatMap((one) => liveOf(indexList, owner, one));
  if (existing.length > 0 && !replaceExisting) {
    throw new Blocked(
      'IndexExists',
      `${agreeing(existing.length, `Index ${quoted(existing)} exists`, `Indices ${quoted(existing)} exist`)}. Restore under another name, leave ${agreeing(existing.length, 'it', 'them')} out, or set replaceExisting.`,
    );
  }
}

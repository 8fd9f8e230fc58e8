import { attempt, difference, uniq } from 'es-toolkit';
import type { RestoreRequest } from '../../shared/jobs/backups.ts';
import type { Catalogue } from '../gateway/restores.ts';
import { Blocked } from '../implementation.ts';
import { BACKING, quoted, SECURITY_INDEX, select, type Contents } from './patterns.ts';

type Renaming = Pick<RestoreRequest, 'renamePattern' | 'renameReplacement'>;

function renamer({ renamePattern, renameReplacement = '' }: Renaming) {
  if (renamePattern === undefined) return (name: string) => name;
  const [error, pattern] = attempt<RegExp, Error>(() => new RegExp(renamePattern, 'gu'));
  if (!pattern) throw new Blocked('InvalidRename', `renamePattern cannot be used. ${error.message}`);
  return (name: string) => {
    const renamed = name.replace(pattern, renameReplacement);
    if (renamed !== name && (renamed === '' || renamed === SECURITY_INDEX || renamed.includes('$')))
      throw new Blocked('InvalidRename', `"${name}" cannot be renamed to "${renamed}".`);
    return renamed;
  };
}

/** What to ask OpenSearch for, and the indices and data streams that it will then make. */
export function targetsOf(
  contents: Contents,
  request: Renaming & Pick<RestoreRequest, 'indices' | 'includeGlobalState'>,
) {
  const { streams, backing, plain } = select(contents, request.indices);
  const leftOut = difference(contents.data_streams, streams);
  // OpenSearch would answer with a null pointer exception.
  if (request.includeGlobalState && leftOut.length > 0) {
    const message = `The global state can only be restored together with every data stream. Add ${quoted(leftOut)} to indices.`;
    throw new Blocked('RestoreRefused', message);
  }
  const rename = renamer(request);
  return {
    sources: [...plain, ...streams],
    indices: [...plain.map(rename), ...backing.map((name) => BACKING + rename(name.slice(BACKING.length)))],
    streams: streams.map(rename),
  };
}
export type Targets = ReturnType<typeof targetsOf>;

/** OpenSearch itself would overwrite a closed index or a data stream without a word. */
export function refuseClashes(targets: Targets, { indices, dataStreams }: Catalogue, replaceExisting: boolean) {
  const made = new Set([...targets.indices, ...targets.streams]);
  const others = uniq([...dataStreams, ...indices.flatMap(({ aliases }) => aliases)]).filter((name) => made.has(name));
  if (others.length > 0) {
    throw new Blocked(
      'NameTaken',
      `${quoted(others)} exists as a data stream or an alias, which a restore never replaces. Delete it, or restore under another name.`,
    );
  }
  const existing = indices.map(({ name }) => name).filter((name) => made.has(name));
  if (existing.length > 0 && !replaceExisting) {
    throw new Blocked(
      'IndexExists',
      `Index ${quoted(existing)} exists. Restore under another name, leave it out, or set replaceExisting.`,
    );
  }
}

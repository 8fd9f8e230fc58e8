import * as z from 'zod';
import { digest } from '../../shared/digest.ts';
import { entryId, type EntryRef, entryRef, type SecurityOrder } from '../../shared/jobs/security.ts';
import { openClaims, REGISTERS } from '../claims.ts';
import { withoutBlanks } from '../gateway/security.ts';
import type { Context } from '../implementation.ts';
import { valueAt } from '../objects/adapter.ts';

/** `over` marks what stood there before our first write, and is kept until that write is known to have got through. */
const claim = entryRef.extend({ over: z.string().optional() });

const markOf = (content: unknown, { path }: EntryRef) => digest([withoutBlanks(valueAt(content, path))]);

/** The admin's password can be set while the cluster state takes no writes. */
const NO_FILES = { claims: new Map<string, z.infer<typeof claim>>(), save: () => Promise.resolve() };

export type Authorship = Awaited<ReturnType<typeof openAuthorship>>;

/**
 * Which entries of the user's files we have really written. A name in the files does not tell: its Job may never have
 * run, or OpenSearch may have refused the entry and kept somebody else's. `content` is the file as the cluster holds it.
 */
export async function openAuthorship(context: Context, { entries, removed }: SecurityOrder) {
  const named = new Set([...entries, ...removed].filter(({ fromFiles }) => fromFiles).map(entryId));
  const { claims, save } = named.size > 0 ? await openClaims(context, REGISTERS.security, claim, entryId) : NO_FILES;
  for (const id of claims.keys()) if (!named.has(id)) claims.delete(id);

  const own = ({ file, path }: EntryRef, over?: string) => claims.set(entryId({ file, path }), { file, path, over });

  function isOurs(ref: EntryRef, content: unknown) {
    const found = claims.get(entryId(ref));
    return !ref.fromFiles || (found !== undefined && found.over !== markOf(content, ref));
  }

  return {
    isOurs,
    /** Before a write, so that no death after it can disown the entry. */
    async intend(refs: EntryRef[], content: unknown) {
      for (const ref of refs) if (ref.fromFiles) own(ref, isOurs(ref, content) ? undefined : markOf(content, ref));
      await save();
    },
    async conclude(written: EntryRef[], refused: EntryRef[]) {
      for (const ref of written) if (ref.fromFiles) own(ref);
      for (const id of refused.map(entryId)) if (claims.get(id)?.over) claims.delete(id);
      await save();
    },
    async release(refs: EntryRef[]) {
      for (const ref of refs) claims.delete(entryId(ref));
      await save();
    },
  };
}

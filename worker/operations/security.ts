import { isPlainObject, omit, partition } from 'es-toolkit';
import {
  type EntryRef,
  SECURITY_FILES,
  type SecurityFile,
  type SecurityOrder,
  securityOrder,
} from '../../shared/jobs/security.ts';
import { listed } from '../../shared/reason.ts';
import { OpenSearchError, refusedWith } from '../gateway/errors.ts';
import { censor, type Edit, editSecurityFile, readSecurityFile } from '../gateway/security.ts';
import { Blocked, type Context, type Implementation } from '../implementation.ts';
import { valueAt } from '../objects/adapter.ts';
import { readOrder } from '../order.ts';
import { untilInCluster } from '../until.ts';

/** These judge the content. Anything else, a conflict with another writer included, is tried again. */
const REFUSALS = [400, 403, 404, 405, 501];

const nameOf = ({ file, path }: EntryRef) => `"${path.at(-1)}" of ${file}.yml`;

/** Resolves to OpenSearch's reason if it refuses. */
const send = (context: Context, file: SecurityFile, edits: Edit[]) =>
  untilInCluster<string | undefined>(context, async () => {
    try {
      // Read for each attempt: removing an entry that is gone fails, and an earlier attempt may have got through.
      const content = await readSecurityFile(context.gateway, file);
      const needed = edits.filter(({ op, path }) => op === 'add' || valueAt(content, path) !== undefined);
      await context.confirmWanted();
      if (needed.length > 0) await editSecurityFile(context.gateway, file, needed);
      return { done: undefined };
    } catch (error) {
      if (!(error instanceof OpenSearchError)) throw error;
      const reason = censor(error.reason, edits);
      // The plugin answers 500 to an entry that it cannot deserialise.
      if (REFUSALS.includes(error.status) || /Unrecognized field|Cannot (deserialize|construct)/.test(reason)) {
        return { done: reason };
      }
      throw new OpenSearchError(`Writing ${file}.yml`, error.status, reason);
    }
  });

/** One request where all is well. One bad entry fails it whole, so the halves are then tried until it stands alone. */
async function write(context: Context, file: SecurityFile, edits: Edit[]): Promise<string[]> {
  const [first] = edits;
  const refusal = first && (await send(context, file, edits));
  if (!first || refusal === undefined) return [];
  if (edits.length === 1) return [`OpenSearch refused ${nameOf({ file, path: first.path })}: ${refusal}`];
  const half = Math.ceil(edits.length / 2);
  return [...(await write(context, file, edits.slice(0, half))), ...(await write(context, file, edits.slice(half)))];
}

/** OpenSearch stores a write to a built-in role, and then fails to load its roles. */
async function builtIn(context: Context, file: SecurityFile) {
  const content = await untilInCluster<unknown>(context, async () => {
    try {
      return { done: await readSecurityFile(context.gateway, file) };
    } catch (error) {
      if (refusedWith(error, ...REFUSALS)) return { done: {} };
      throw error;
    }
  });
  return ({ path }: Edit) => valueAt(content, [...path, 'static']) === true;
}

/** A file may hold an entry with no field, such as a role that only marks its users, but the REST API refuses one. */
function sendable(value: Record<string, unknown>, path: string[]) {
  const fields = omit(value, ['static']);
  return path.length === 1 && path[0] !== 'config' && Object.keys(fields).length === 0 ? { description: '' } : fields;
}

function editsOf({ entries, removed }: SecurityOrder, op: Edit['op'], of: SecurityFile): Edit[] {
  if (op === 'remove') return removed.filter(({ file }) => file === of).map(({ path }) => ({ op, path }));
  return entries
    .filter(({ file }) => file === of)
    .map(({ path, value }) => ({ op, path, value: isPlainObject(value) ? sendable(value, path) : value }));
}

export const security: Implementation<'security'> = async (input, context) => {
  context.log.info("Applying the admin's password and the security files, entry by entry.");
  const order = await readOrder(context, input, securityOrder);
  const refusals: string[] = [];
  const steps = [
    ...SECURITY_FILES.map((file) => ({ file, op: 'add' as const })),
    ...SECURITY_FILES.toReversed().map((file) => ({ file, op: 'remove' as const })),
  ];
  for (const { file, op } of steps) {
    const edits = editsOf(order, op, file);
    if (edits.length === 0) continue;
    const [forbidden, allowed] = partition(edits, await builtIn(context, file));
    if (op === 'add') refusals.push(...forbidden.map(({ path }) => `${nameOf({ file, path })} is built in`));
    const refused = await write(context, file, allowed);
    refusals.push(...refused);
    const count = `${allowed.length - refused.length} of ${edits.length}`;
    context.log.info(
      op === 'add' ? `Wrote ${count} entries of ${file}.yml.` : `Removed ${count} entries of ${file}.yml.`,
    );
  }
  if (refusals.length === 0) return { written: order.entries.length, removed: order.removed.length };
  throw new Blocked(
    'SecurityConfigRefused',
    `${listed(refusals, 3)}. The other entries are in place. Mend these in the Secret of securityConfigSecret.`,
  );
};

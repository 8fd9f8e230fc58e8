import { difference, differenceBy, isEqual, isPlainObject, omit, partition } from 'es-toolkit';
import {
  type Entry,
  entryId,
  type EntryRef,
  ONLY_FILES_REFUSED,
  type Removal,
  SECURITY_FILES,
  type SecurityFile,
  securityInput,
} from '../../shared/contracts/jobs/security.ts';
import { isStringRefusal, STRING_LIMIT_ADVICE } from '../../shared/contracts/upgrade/long-strings.ts';
import { parseJsonNumbers } from '../../shared/exact-values.ts';
import { counted, listed } from '../../shared/reason.ts';
import { entryIssues } from '../../shared/security-text.ts';
import { type Edit, withoutBlanks } from '../gateway/security.ts';
import { valueAt } from '../objects/adapter.ts';
import { Blocked, type Context, type Implementation } from '../runtime/implementation.ts';
import { readMountedInput } from '../runtime/mounted-input.ts';
import { keepAuditTemplate } from '../security/audit-index.ts';
import { isLoginDomain, strayDomains, turnsPasswordsOff } from '../security/login.ts';
import { type EntryOwnership, loadEntryOwnership } from '../security/ownership.ts';
import { read, type Refusal, UnreadableFile, write } from '../security/writing.ts';

const nameOf = ({ file, path }: EntryRef) => `"${path.at(-1)}" of ${file}.yml`;

const describeRefusal = (refusal: Refusal) =>
  `OpenSearch refused ${nameOf(refusal)}: ${refusal.reason}${isStringRefusal(refusal.reason) ? ` ${STRING_LIMIT_ADVICE.slice(0, -1)}` : ''}`;

/** OpenSearch accepts a write to a built-in role, and then fails to load any role. */
const isBuiltIn = ({ path }: EntryRef, content: unknown) => valueAt(content, [...path, 'static']) === true;

/**
 * Adapts what the plugin accepts in a file but not in its REST API: an entry without fields, such as a role that only
 * labels its users, and a number in place of text, as in `password: 12345678`. No named entry has a numeric field.
 */
function sendable(value: Record<string, unknown>, path: string[]) {
  const fields = omit(value, ['static']);
  if (path.length > 1 || path[0] === 'config') return fields;
  return Object.keys(fields).length === 0
    ? { description: '' }
    : parseJsonNumbers(JSON.stringify(fields), (text) => text);
}

const adding = ({ path, value }: Entry): Edit => ({
  op: 'add',
  path,
  value: isPlainObject(value) ? sendable(value, path) : value,
});

const removing = ({ path, fallback }: Removal): Edit =>
  fallback === undefined ? { op: 'remove', path } : { op: 'add', path, value: fallback };

/** OpenSearch 3.8.0 refuses a long string even in a write that changes nothing, which then has no need to succeed. */
function isAlreadyStored({ path, reason }: Refusal, edits: Edit[], content: unknown) {
  const edit = edits.find((one) => isEqual(one.path, path));
  if (edit?.op !== 'add' || !isStringRefusal(reason)) return false;
  return isEqual(withoutBlanks(valueAt(content, path)), withoutBlanks(edit.value));
}

async function add(context: Context, ownership: EntryOwnership, file: SecurityFile, entries: Entry[]) {
  const content = await read(context, file);
  const issuesOf = (entry: Entry) => [
    ...(isBuiltIn(entry, content) ? [`${nameOf(entry)} is built in`] : []),
    // The controller rejects these too, but while the Secret is invalid it still sends entries that it once accepted.
    ...entryIssues(entry).map(({ message }) => `${nameOf(entry)} is not written: ${message}`),
  ];
  const allowed = entries.filter((entry) => issuesOf(entry).length === 0);
  await ownership.beforeWrite(allowed, content);
  const edits = allowed.map(adding);
  const refused = (await write(context, file, edits)).filter((refusal) => !isAlreadyStored(refusal, edits, content));
  const written = differenceBy(allowed, refused, entryId);
  await ownership.afterWrite(
    written,
    refused.filter(({ uncertain }) => !uncertain),
  );
  context.log.info(`Wrote ${written.length} of ${counted(entries.length, 'entry', 'entries')} of ${file}.yml.`);
  return { written, problems: [...entries.flatMap(issuesOf), ...refused.map(describeRefusal)] };
}

/** Turns passwords off only once OpenSearch has taken every domain that is to replace them. */
async function addInOrder(context: Context, ownership: EntryOwnership, file: SecurityFile, entries: Entry[]) {
  const [last, first] = partition(entries, turnsPasswordsOff);
  const outcome = await add(context, ownership, file, first);
  if (last.length === 0) return outcome;
  if (differenceBy(first, outcome.written, entryId).some(isLoginDomain))
    return { ...outcome, problems: [...outcome.problems, 'password login is left as it is'] };
  const { written, problems } = await add(context, ownership, file, last);
  return { written: [...outcome.written, ...written], problems: [...outcome.problems, ...problems] };
}

async function remove(context: Context, ownership: EntryOwnership, file: SecurityFile, removals: Removal[]) {
  const content = await read(context, file);
  const [ours, others] = partition(removals, (ref) => !isBuiltIn(ref, content) && ownership.isOurs(ref, content));
  const refused = await write(context, file, ours.map(removing));
  await ownership.release(differenceBy(removals, refused, entryId));
  for (const ref of others.filter(({ path }) => valueAt(content, path) !== undefined)) {
    context.log.warn(`Left ${nameOf(ref)} in place: the operator has no record of having written it.`);
  }
  const count = ours.length - refused.length;
  context.log.info(`Removed ${count} of ${counted(removals.length, 'entry', 'entries')} of ${file}.yml.`);
  return { count, problems: refused.map(describeRefusal) };
}

/** A file that OpenSearch cannot read is one more problem, and does not hold up the other files. */
function problemsOfUnreadable(error: unknown) {
  if (!(error instanceof UnreadableFile)) throw error;
  return [error.message];
}

export const security: Implementation<'security'> = async (input, context) => {
  context.log.info("Applying the admin's password and the security files, entry by entry.");
  const mounted = await readMountedInput(context, input, securityInput);
  const ownership = await loadEntryOwnership(context, mounted);
  const problems: string[] = [];
  const written: Entry[] = [];
  let removed = 0;
  for (const file of SECURITY_FILES) {
    const entries = mounted.entries.filter((entry) => entry.file === file);
    // The template comes after the admin's password, which must wait for nothing, and before the log's first entry.
    if (file === 'audit' && mounted.auditIndex !== undefined)
      problems.push(...(await keepAuditTemplate(context, mounted.auditIndex)));
    if (entries.length === 0) continue;
    const outcome = await addInOrder(context, ownership, file, entries).catch((error: unknown) => ({
      written: [],
      problems: problemsOfUnreadable(error),
    }));
    problems.push(...outcome.problems);
    written.push(...outcome.written);
  }
  const config = await read(context, 'config').catch((error: unknown) => {
    problems.push(...difference(problemsOfUnreadable(error), problems));
  });
  const unwanted = [...mounted.removed, ...strayDomains(mounted, config)];
  for (const file of SECURITY_FILES.toReversed()) {
    const removals = unwanted.filter((removal) => removal.file === file);
    if (removals.length === 0) continue;
    const outcome = await remove(context, ownership, file, removals).catch((error: unknown) => ({
      count: 0,
      problems: problemsOfUnreadable(error),
    }));
    problems.push(...outcome.problems);
    removed += outcome.count;
  }
  if (problems.length === 0) return { written: mounted.entries.length, removed };
  const [admin] = mounted.entries;
  if (admin?.file === 'internal_users' && !admin.fromFiles && !written.includes(admin))
    throw new Blocked('AdminPasswordRefused', `The admin's password is not set. ${listed(problems, 3)}.`);
  const hasFields = mounted.entries.some(({ file, fromFiles }) => !fromFiles && ['config', 'audit'].includes(file));
  const source = `${hasFields ? 'spec.security, or in ' : ''}the Secret of securityConfigSecret`;
  throw new Blocked(
    ONLY_FILES_REFUSED,
    `${listed(problems, 3)}. The other entries are in place. Fix these in ${source}.`,
  );
};

import { attempt, isPlainObject, sumBy } from 'es-toolkit';
import { isPair, isScalar, isSeq, parseDocument, visit, YAMLError } from 'yaml';
import { type Entry, SECURITY_FILES, type SecurityFile } from '../../shared/contracts/jobs/security.ts';
import { inexactValues, isInexact } from '../../shared/exact-values.ts';
import { listed } from '../../shared/reason.ts';
import { entryIssues } from '../../shared/security-text.ts';
import { domainIssues } from './domains.ts';
import type { UserSecret } from './user-secret.ts';

const MAX_KIB = 128;

/** The maps that only group entries. Each value directly in one of them, or in a file, is written as one entry. */
const GROUPS: Partial<Record<SecurityFile, string[]>> = {
  config: ['', '.dynamic', '.dynamic.authc', '.dynamic.authz', '.dynamic.auth_failure_listeners'].map(
    (tail) => `config${tail}`,
  ),
  audit: ['config'],
  allowlist: ['config'],
};

function fileOf(secret: UserSecret, key: string) {
  const baseName = key.replace(/\.ya?ml$/, '').replace('whitelist', 'allowlist');
  const file = SECURITY_FILES.find((known) => known === baseName);
  if (!file) throw secret.invalid(`${key} is none of ${SECURITY_FILES.map((known) => `${known}.yml`).join(', ')}`);
  return file;
}

/** The plugin's booleans accept `True`, but a value in a list, in `attributes` or in a description is always text. */
function isText(ancestors: readonly unknown[]) {
  const [parent, , grandparent] = ancestors.toReversed();
  const keyOf = (node: unknown) => isPair(node) && isScalar(node.key) && node.key.value;
  return isSeq(parent) || keyOf(parent) === 'description' || keyOf(grandparent) === 'attributes';
}

/**
 * `00123`, `1.10` and a 21-digit id may be user names, so a scalar stays a number only if it prints with the same
 * characters. Where the plugin expects a number, it also accepts one as text.
 */
function parseAsWritten(text: string): unknown {
  const document = parseDocument(text, { merge: true, stringKeys: true, logLevel: 'error' });
  if (document.errors[0]) throw document.errors[0];
  visit(document, {
    Scalar(position, scalar, ancestors) {
      const { value, source } = scalar;
      if (position === 'key' || value === null || typeof value === 'string') return;
      const isBoolean = typeof value === 'boolean' && !isText(ancestors);
      if (!isBoolean && (JSON.stringify(value) !== source || isInexact(value))) scalar.value = source;
    },
  });
  return document.toJS();
}

function parseFile(secret: UserSecret, key: string): unknown {
  const text = secret.data[key]?.length ? secret.text(key) : '';
  const [error, content] = attempt(() => parseAsWritten(text));
  if (!error) return content;
  // The parser's own message quotes the line, which may hold a password.
  const where = error instanceof YAMLError ? ` (${error.code} on line ${error.linePos?.[0].line})` : '';
  throw secret.invalid(`${key} is not valid YAML${where}`);
}

/** The entries of one file, before any check of their values. */
export function entriesIn(secret: UserSecret, key: string, content = parseFile(secret, key)): Entry[] {
  const file = fileOf(secret, key);
  const groups = GROUPS[file];
  function walk(value: unknown, path: string[]): Entry[] {
    if (value === null || path[0] === '_meta') return [];
    const isEntry = path.length > 0 && !groups?.includes(path.join('.'));
    if (isEntry && groups && path.length === 1) throw secret.invalid(`${key} may hold only _meta and config`);
    if (isEntry && groups) return [{ file, path, value }];
    if (!isPlainObject(value)) throw secret.invalid(`${[key, ...path].join(': ')} must be a map`);
    if (isEntry) return [{ file, path, value }];
    return Object.entries(value).flatMap(([name, inner]) => walk(inner, [...path, name]));
  }
  return walk(content, []);
}

function entriesOf(secret: UserSecret, key: string): Entry[] {
  const file = fileOf(secret, key);
  const content = parseFile(secret, key);
  const entries = entriesIn(secret, key, content);
  const ofDomains = file === 'config' ? domainIssues(entries) : [];
  const issues = [...entries.flatMap(entryIssues), ...inexactValues(content), ...ofDomains];
  if (issues.length === 0) return entries;
  const messages = issues.map(({ path, message }) => `${key}: ${path.join('.')}: ${message}`);
  throw secret.invalid(listed(messages, 3));
}

/**
 * The Secret may also hold a password or a certificate. A key that only resembles a file still counts, and is refused,
 * because to skip a misspelt file would remove its entries from OpenSearch.
 */
export const fileKeys = ({ data }: UserSecret) =>
  Object.keys(data).filter((key) => {
    const stem = key.toLowerCase().replace(/\..*/, '').replace('whitelist', 'allowlist');
    return !!data[key]?.length && (/\.ya?ml$/i.test(key) || SECURITY_FILES.some((known) => known === stem));
  });

/** The entries of a user's security files. */
export function readFiles(secret: UserSecret): Entry[] {
  // The order is reversed so that allowlist.yml is written after whitelist.yml, its older name.
  const keys = fileKeys(secret).sort().reverse();
  if (sumBy(keys, (key) => secret.data[key]?.length ?? 0) > MAX_KIB * 1024) {
    throw secret.invalid(`its files may have at most ${MAX_KIB} KiB together`);
  }
  return keys.flatMap((key) => entriesOf(secret, key));
}

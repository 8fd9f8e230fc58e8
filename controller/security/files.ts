import { attempt, isPlainObject, sumBy } from 'es-toolkit';
import { parse, YAMLError } from 'yaml';
import { type Entry, SECURITY_FILES, type SecurityFile } from '../../shared/jobs/security.ts';
import type { UserSecret } from './user-secret.ts';

const MOST_KIB = 128;

/** Maps that only group entries. Everything directly in them, and in a file, is written as a whole. */
const GROUPS: Partial<Record<SecurityFile, string[]>> = {
  config: ['', '.dynamic', '.dynamic.authc', '.dynamic.authz', '.dynamic.auth_failure_listeners'].map(
    (tail) => `config${tail}`,
  ),
  audit: ['config'],
  allowlist: ['config'],
};

function fileOf(secret: UserSecret, key: string) {
  const stem = key.replace(/\.ya?ml$/, '').replace('whitelist', 'allowlist');
  const file = SECURITY_FILES.find((known) => known === stem);
  if (!file) throw secret.invalid(`${key} is none of ${SECURITY_FILES.map((known) => `${known}.yml`).join(', ')}`);
  return file;
}

function parseFile(secret: UserSecret, key: string): unknown {
  const text = secret.data[key]?.length ? secret.text(key) : '';
  const [error, content] = attempt((): unknown => parse(text, { merge: true, logLevel: 'error' }));
  if (!error) return content;
  // The parser's own message quotes the line, which may hold a password.
  const where = error instanceof YAMLError ? ` (${error.code} on line ${error.linePos?.[0].line})` : '';
  throw secret.invalid(`${key} is not valid YAML${where}`);
}

function entriesOf(secret: UserSecret, key: string): Entry[] {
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
  return walk(parseFile(secret, key), []);
}

/** The entries of a user's security files. */
export function readFiles(secret: UserSecret): Entry[] {
  if (sumBy(Object.values(secret.data), (bytes) => bytes?.length ?? 0) > MOST_KIB * 1024) {
    throw secret.invalid(`its files may have ${MOST_KIB} KiB together`);
  }
  // In reverse, so that allowlist.yml is written after whitelist.yml, its older name.
  const keys = Object.keys(secret.data).sort().reverse();
  return keys.flatMap((key) => entriesOf(secret, key));
}

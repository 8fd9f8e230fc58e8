/** Finds text that the security plugin would not store as it is sent. */
import { type Issue, valuesIn } from './exact-values.ts';

/** The plugin replaces these whenever it loads a file. `${user.name}` and `${attr...}` are stored as they are. */
const VARIABLE = /\$\{env(bc|base64)?\./;

export const hasVariable = (text: string) => VARIABLE.test(text);

/** A key that expands to another key of its map makes the whole file unreadable, and then no node starts. */
function variableProblem(text: unknown) {
  const found = typeof text === 'string' && VARIABLE.exec(text)?.[0];
  return found
    ? `OpenSearch would replace ${found}…} with an environment variable, so write the text itself`
    : undefined;
}

/** The plugin unescapes each step of a JSON Patch path twice, so it stores the entry `a~1b` as `a/b`. */
export const storedName = (name: string) => name.replaceAll('~1', '/').replaceAll('~0', '~');

/** Returns why an entry of a security file cannot have this name, if it cannot. */
export function nameProblem(name: string) {
  if (storedName(name) === name) return variableProblem(name);
  return `OpenSearch would store "${name}" as "${storedName(name)}", so choose a name without ~0 and ~1`;
}

const found = (path: Issue['path'], message: string | undefined): Issue[] => (message ? [{ path, message }] : []);

/** Finds the keys and values that the plugin would expand. */
export const variablesIn = (root: unknown) =>
  valuesIn(root).flatMap(({ path, value }) => found(path, variableProblem(path.at(-1)) ?? variableProblem(value)));

/** The plugin inserts the decoded default into its stored JSON unescaped, and cannot load a file that this breaks. */
function defaultProblem(value: unknown) {
  const defaults = typeof value === 'string' ? [...value.matchAll(/\$\{envbase64\.[\w=():-]+?:-([\w=():-]+)\}/g)] : [];
  const isUsable = (encoded = '') =>
    /^([a-z\d]{4})*([a-z\d]{2}(==)?|[a-z\d]{3}=?)?$/i.test(encoded) &&
    !/["\\\p{Cc}]/u.test(Buffer.from(encoded, 'base64').toString());
  if (defaults.every(([, encoded]) => isUsable(encoded))) return undefined;
  return 'the default of ${envbase64.…} must be the Base64 of text without double quotes, backslashes or line breaks';
}

/** Returns why an entry must not be written. Its values may hold variables, as in the plugin's own files. */
export const entryIssues = ({ path: names, value: entry }: { path: string[]; value?: unknown }) => [
  ...names.flatMap((name, depth) => found(names.slice(0, depth + 1), nameProblem(name))),
  ...valuesIn(entry).flatMap(({ path, value }) =>
    found([...names, ...path], variableProblem(path.at(-1)) ?? defaultProblem(value)),
  ),
];

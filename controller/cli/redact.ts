/** Removes anything that may be a secret from objects and text. When in doubt, it hides the value. */
import { attempt, escapeRegExp, isPlainObject, mapValues, omit } from 'es-toolkit';

export const HIDDEN = '<hidden>';

const WORDS =
  'pass(?:word|wd|phrase)|(?<![a-z])pass(?![a-z])|pwd|secret|token|credential|authorization|(?:api|access|account|private|master|signing|encryption)[-_.]?key';
const SECRET_NAME = new RegExp(`${WORDS}|[-_.]key$|^hash$|webhook|[-_.]salt$|customHeaders`, 'i');

/** These fields name a Secret or a file, and hold no secret themselves. */
const REFERENCE = /^secretName$|[-_.]filepath$/;

/** A program's arguments and the values in these lists can be anything, under any name. */
const COMMANDS = ['command', 'args'];
const NAMED_VALUES = ['env', 'httpHeaders'];

const IN_TEXT = [
  /()-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  /(:\/\/)[^\s/]+(?=@)/g,
  /(https?:\/\/[^\s?"']{1,2000}\?)[^\s"']+/g,
  /(\b(?:Bearer|Basic) )[\w+/=.~-]{8,}/g,
  // "secret" alone is left out where a colon follows it, as in "missing Secret: name".
  new RegExp(`((?:${WORDS})[\\w.-]{0,64}["']?(?:=|(?<! secrets?): ?))(?:"[^"\\n]*"|'[^'\\n]*'|[^\\s,;]+)`, 'gi'),
];

/** Called with each value that is hidden, so that it can be looked for in logs too. */
type Collect = (value: string, isSecret: boolean) => void;

export const redactText = (text: string, collect?: Collect) =>
  IN_TEXT.reduce(
    (clean, pattern) =>
      clean.replace(pattern, (match: string, kept: string) => {
        collect?.(match.slice(kept.length).replace(/^["']|["']$/g, ''), false);
        return kept + HIDDEN;
      }),
    text,
  );

/** `path` holds the keys that lead to the value; positions in lists do not count. */
export function redact(value: unknown, path: string[] = [], collect?: Collect): unknown {
  const [key = '', parent = ''] = path.toReversed();
  if (COMMANDS.includes(key)) return HIDDEN;
  if (Array.isArray(value)) return value.map((item) => redact(item, path, collect));
  if (isPlainObject(value)) {
    const kept = omit(value, ['managedFields', 'kubectl.kubernetes.io/last-applied-configuration']);
    return mapValues(kept, (field, name) => redact(field, [...path, String(name)], collect));
  }
  if (typeof value !== 'string' && typeof value !== 'number') return value;
  // A webhook's address has its secret in the path.
  const isSecret = path.includes('destination') || (SECRET_NAME.test(key) && !REFERENCE.test(key));
  if (isSecret || (key === 'value' && (NAMED_VALUES.includes(parent) || SECRET_NAME.test(parent)))) {
    collect?.(String(value), isSecret);
    return HIDDEN;
  }
  if (typeof value === 'number') return value;
  // Specs, pod templates, settings and requests are all kept as JSON in ConfigMaps.
  const [, nested] = attempt(() => (/^\s*[[{]/.test(value) ? (JSON.parse(value) as unknown) : undefined));
  return nested ? redact(nested, path, collect) : redactText(value, collect);
}

/** Scrubbing a shorter value, such as `true`, would also remove it from unrelated text. */
const SHORTEST = { secret: 4, possiblySecret: 8 };

/** Remembers the values that `redact` has hidden, and removes them from other text, which may quote them unlabelled. */
export function createScrubber() {
  const hidden = new Set([HIDDEN]);
  const collect: Collect = (value, isSecret) => {
    if (value.length >= (isSecret ? SHORTEST.secret : SHORTEST.possiblySecret)) hidden.add(value);
  };
  return {
    redact: (value: unknown) => redact(value, [], collect),
    scrub: (text: string) => {
      // The longest first, so that none is broken up by a shorter one inside it.
      const values = [...hidden].sort((a, b) => b.length - a.length);
      return text.replace(new RegExp(values.map(escapeRegExp).join('|'), 'g'), HIDDEN);
    },
  };
}

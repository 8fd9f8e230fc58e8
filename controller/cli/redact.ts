/** Takes out of objects and text whatever may be a secret. Hiding too much is the lesser fault. */
import { attempt, escapeRegExp, isPlainObject, mapValues, omit } from 'es-toolkit';

const HIDDEN = '<hidden>';

const WORDS =
  'pass(?:word|wd|phrase)|(?<![a-z])pass(?![a-z])|pwd|secret|token|credential|authorization|(?:api|access|account|private|master|signing|encryption)[-_.]?key';
const SECRET_NAME = new RegExp(`${WORDS}|[-_.]key$|^hash$|webhook`, 'i');

/** These name a Secret, and hold none of it. */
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
type Collect = (value: string, surely: boolean) => void;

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
  const surely = path.includes('destination') || (SECRET_NAME.test(key) && !REFERENCE.test(key));
  if (surely || (key === 'value' && NAMED_VALUES.includes(parent))) {
    collect?.(String(value), surely);
    return HIDDEN;
  }
  if (typeof value === 'number') return value;
  // Specs, pod templates, settings and requests are all kept as JSON in ConfigMaps.
  const [, nested] = attempt(() => (/^\s*[[{]/.test(value) ? (JSON.parse(value) as unknown) : undefined));
  return nested ? redact(nested, path, collect) : redactText(value, collect);
}

/** A shorter value, such as `true`, would be struck from places that have nothing to do with it. */
const SHORTEST = { secret: 4, possiblySecret: 8 };

/** Remembers what `redact` has hidden, and strikes it from any other text, where it may be quoted with no label. */
export function createScrubber() {
  const hidden = new Set([HIDDEN]);
  const collect: Collect = (value, surely) => {
    if (value.length >= (surely ? SHORTEST.secret : SHORTEST.possiblySecret)) hidden.add(value);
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

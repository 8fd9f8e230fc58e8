import { digest } from '../../shared/digest.ts';

const KEY_LENGTH = 6;
const keyOf = (index: string) => digest(index, KEY_LENGTH);

/**
 * The documents of each index, as text for a snapshot's metadata, which OpenSearch limits to 1 KiB. An entry is a digest
 * of the name and then the count in base 36. Those that do not fit in `room` characters are left out, the last first.
 */
export function packCounts(counts: [index: string, documents: number][], room: number) {
  const text = counts.map(([index, documents]) => `${keyOf(index)}${documents.toString(36)} `).join('');
  return text.slice(0, Math.max(text.lastIndexOf(' ', room), 0));
}

/** The count of an index, if the text has it. */
export function unpackCounts(text = '') {
  const counts = new Map(text.split(' ').map((one) => [one.slice(0, KEY_LENGTH), parseInt(one.slice(KEY_LENGTH), 36)]));
  return (index: string) => counts.get(keyOf(index));
}

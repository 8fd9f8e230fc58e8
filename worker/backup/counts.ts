import { digest } from '../../shared/digest.ts';

const KEY_LENGTH = 6;
const keyOf = (index: string) => digest(index, KEY_LENGTH);

/**
 * Encodes document counts for a snapshot's metadata, which OpenSearch limits to 1 KiB. Each entry is a digest of the
 * index name followed by the count in base 36. Entries that do not fit in `room` characters are dropped from the end.
 */
export function packCounts(counts: [index: string, documents: number][], room: number) {
  const text = counts.map(([index, documents]) => `${keyOf(index)}${documents.toString(36)} `).join('');
  return text.slice(0, Math.max(text.lastIndexOf(' ', room), 0));
}

/** Encodes index names as digests, for a snapshot's metadata. */
export const packNames = (indices: string[]) => indices.map(keyOf).join(' ');

export const isPacked = (text: string | undefined, index: string) => !!text?.split(' ').includes(keyOf(index));

/** Returns a function that looks up an index's count in text from `packCounts`. */
export function unpackCounts(text = '') {
  const counts = new Map(text.split(' ').map((one) => [one.slice(0, KEY_LENGTH), parseInt(one.slice(KEY_LENGTH), 36)]));
  return (index: string) => counts.get(keyOf(index));
}

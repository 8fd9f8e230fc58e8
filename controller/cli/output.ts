/** How the plugin prints. `styleText` colours only a terminal, and honours `NO_COLOR`. */
import { stripVTControlCharacters, styleText } from 'node:util';
import { Option } from 'commander';
import { stringify } from 'yaml';
import { oneLine } from '../../shared/logging.ts';

export interface Output {
  output?: 'json' | 'yaml';
}

export const outputOption = () => new Option('-o, --output <format>', 'print data, not text').choices(['json', 'yaml']);

export function print<T>({ output }: Output, value: T, asText: (value: T) => string[]) {
  if (output === 'json') console.log(JSON.stringify(value, undefined, 2));
  else console.log(output ? stringify(value, { aliasDuplicateObjects: false }).trimEnd() : asText(value).join('\n'));
}

/** All text from the cluster passes through one of these, so that it cannot send escape sequences to the terminal. */
export const plain = oneLine;
const styled = (style: Parameters<typeof styleText>[0]) => (text: string) => styleText(style, oneLine(text));
export const bold = styled('bold');
export const dim = styled('dim');
export const green = styled('green');
export const yellow = styled('yellow');
export const red = styled('red');

const widthOf = (cell = '') => stripVTControlCharacters(cell).length;

/** Aligned columns, as `kubectl get` has them. */
export function table(rows: string[][]) {
  const widths = rows[0]?.map((_, column) => rows.reduce((most, row) => Math.max(most, widthOf(row[column])), 0));
  return rows.map((row) =>
    row
      .map((cell, column) => cell + ' '.repeat(Math.max(0, (widths?.[column] ?? 0) - widthOf(cell))))
      .join('   ')
      .trimEnd(),
  );
}

/** What limits the output above it, such as a right that the user lacks. */
export const noteLines = (notes: string[]) => (notes.length > 0 ? ['', ...notes.map(yellow)] : []);

/** Formats a duration in the largest unit of which there are at least two. */
export function span(milliseconds: number) {
  const seconds = Math.max(0, milliseconds / 1000);
  const [unit, length] = Object.entries({ d: 86_400, h: 3600, m: 60 }).find(([, n]) => seconds >= 2 * n) ?? ['s', 1];
  return `${Math.floor(seconds / length)}${unit}`;
}

export function relative(time: string) {
  const ahead = Date.parse(time) - Date.now();
  return `${time.replace(/\.\d+Z$/, 'Z')} (${ahead > 0 ? `in ${span(ahead)}` : `${span(-ahead)} ago`})`;
}

/** The table that `npm run bench` prints, in Markdown. */
import { format } from 'prettier';
import { isMet, type Figure, type Row } from './figures.ts';

const short = (value: number) => String(Number(value.toPrecision(3)));

function show(figure?: Figure) {
  if (!figure) return '';
  const { median, least, most, unit, runs } = figure;
  return `${[short(median), unit].join(' ').trim()}${runs.length > 1 ? ` (${short(least)} to ${short(most)})` : ''}`;
}

const verdict = (row: Row) =>
  row.target === undefined ? '' : `≤ ${row.target} ${row.result.unit}${isMet(row) ? '' : ' **missed**'}`;

export function tableOf(rows: Row[]) {
  const lines = [
    ['Work', 'Operator', 'Floor', 'Result', 'Target'],
    Array(5).fill('-'),
    ...rows.map((row) => [row.work, show(row.operator), show(row.floor), show(row.result), verdict(row)]),
  ];
  const text = lines.map((cells) => `| ${cells.join(' | ').replace(/ +/g, ' ')} |`).join('\n');
  return format(text, { parser: 'markdown' });
}

export const lineOf = (row: Row) => `${row.work}: ${show(row.result)}  ${verdict(row)}`;

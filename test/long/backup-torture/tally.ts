/** The interruptions that hit a request at work, and how the requests ended. */
import type { Kind } from './interruptions.ts';
import type { Moment } from './progress.ts';
import { INTERRUPTIONS, VERSIONS } from './run.ts';

export const hits: { version: string; kind: Kind; moment: Moment }[] = [];
export const outcomes: { version: string; outcome: string }[] = [];

/** The least share of each kind, in percent. The cheap kinds make up the rest. */
const SHARES: Record<Kind, number> = { node: 12, hibernation: 4, controller: 4, blob: 8, worker: 20 };

/** How many of this kind a version still lacks. */
export const owed = (version: string, kind: Kind) =>
  Math.max(
    0,
    Math.ceil((INTERRUPTIONS * SHARES[kind]) / 100 / VERSIONS.length) -
      hits.filter((hit) => hit.version === version && hit.kind === kind).length,
  );

export const kindsOwed = (version: string) => (Object.keys(SHARES) as Kind[]).filter((kind) => owed(version, kind) > 0);

/** The short moments that no interruption has hit yet. A short run need not hit them. */
export const momentsOwed = () =>
  (['swap', 'verification', 'retention'] as Moment[]).filter(
    (moment) => INTERRUPTIONS >= 100 && !hits.some((hit) => hit.moment === moment),
  );

function printTable<Row extends { version: string }>(rows: Row[], key: keyof Row) {
  const count = (some: Row[]) => ({
    ...Object.fromEntries(VERSIONS.map((one) => [one, some.filter(({ version }) => version === one).length])),
    all: some.length,
  });
  const groups = [...Map.groupBy(rows, (row) => String(row[key]))].sort(([one], [other]) => one.localeCompare(other));
  console.table(Object.fromEntries([...groups, ['all', rows] as const].map(([name, some]) => [name, count(some)])));
}

export function printTally() {
  console.log('Interruptions that hit a request at work, by kind and by moment:');
  printTable(hits, 'kind');
  printTable(hits, 'moment');
  console.log('Requests:');
  printTable(outcomes, 'outcome');
}

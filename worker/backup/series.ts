import { groupBy, union } from 'es-toolkit';

const NAME = /^(.*?[-_.])((?:(?:19|20)\d\d(?:\d\d){0,3}|0\d{2,})(?:[-_.]\d+)*)(?!\d)(.*?)(?:-(0\d{5}))?$/;

/** What comes before the date or the rollover number in an index's name, as in logs-2030.01.31 or .ds-logs-000007. */
export const seriesOf = (index: string) => NAME.exec(index)?.[1];

/** Names of the same prefix and suffix, oldest first. Those whose suffix is theirs alone, as a random one is, go together. */
function allSeries(indices: string[]) {
  const named = indices.filter((index) => NAME.test(index)).sort();
  const groups = Object.values(groupBy(named, (index) => index.replace(NAME, '$1/$3')));
  const single = groups.filter(({ length }) => length === 1).flat();
  return [
    ...groups.filter(({ length }) => length > 1),
    ...Object.values(groupBy(single, (index) => index.replace(NAME, '$1/'))),
  ];
}

/** The rollover number, or the date as a number that grows evenly with the time. */
function placeOf(index: string, periodsInYear: number) {
  const [, , stamp = '', , rollover = /(?:^|-)(0\d{5})$|^(0\d+)/.exec(stamp)?.slice(1).join('')] =
    NAME.exec(index) ?? [];
  if (rollover) return Number(rollover);
  const [year = 0, period = 1, day, hour = 0] = stamp.match(/^\d{4}|\d\d?/g)?.map(Number) ?? [];
  return day === undefined ? year * periodsInYear + period : Date.UTC(year, period - 1, day, hour);
}

/** Whether the first of these lies further before the second than any of the others lies before the next. */
function beginsWithGap(names: string[]) {
  const isWeekly = names.some((name) => /(19|20)\d\d[-_.]?(1[3-9]|[2-5]\d)(?![-_.]?\d)/.test(name));
  const places = names.map((name) => placeOf(name, isWeekly ? 52 : 12));
  const [first = 0, ...others] = places.slice(1).map((place, at) => place - (places[at] ?? place));
  // The margin is for months of different lengths.
  return first > 1.2 * Math.max(...others);
}

/**
 * The indices of `before` that `after` lacks for a usual reason. They were the oldest of a series that goes on, apart from
 * those that stay behind a gap, or live on under a longer name, as after a shrink. A series that loses most of its
 * indices at once has not aged.
 */
export function agedOut(before: string[], after: string[]) {
  const [earlier, later] = [new Set(before), new Set(after)];
  const added = after.filter((name) => !earlier.has(name));

  function wasOldest(index: string, series: string[]) {
    const survivor = series.findLast((name) => name < index && earlier.has(name) && later.has(name));
    const rest = series.filter((name) => name > (survivor ?? ''));
    const [was, is] = [
      rest.filter((name) => earlier.has(name)),
      rest.filter((name) => name > index && later.has(name)),
    ];
    const goesOn = is.length > 0 && is.length >= Math.floor(was.length / 2);
    return goesOn && (survivor === undefined || beginsWithGap([survivor, ...union(was, is).sort()]));
  }
  return allSeries(union(before, after)).flatMap((series) =>
    series.filter(
      (index) => !later.has(index) && (wasOldest(index, series) || added.some((name) => name.includes(index))),
    ),
  );
}

import { groupBy } from 'es-toolkit';

/** What comes before the date or the rollover number in an index's name, as in logs-2030.01.31 or .ds-logs-000007. */
export const seriesOf = (index: string) => /^(.*?[-_.])((19|20)\d\d(\d\d){0,3}|0\d{2,})(?!\d)/.exec(index)?.[1];

const bySeries = (indices: string[]) => groupBy(indices.toSorted(), (index) => `/${seriesOf(index) ?? ''}`);

/**
 * The indices of `before` that `after` lacks for a usual reason. They were the oldest of a series that goes on, or live
 * on under a longer name, as after a shrink. A series that loses most of its indices at once has not aged.
 */
export function agedOut(before: string[], after: string[]) {
  const [earlier, later] = [bySeries(before), bySeries(after)];
  const remaining = new Set(after);
  return before.filter((index) => {
    const series = seriesOf(index);
    if (series === undefined || remaining.has(index)) return false;
    const [was = [], is = []] = [earlier[`/${series}`], later[`/${series}`]];
    const isOldest = is[0] !== undefined && is[0] > index && is.length >= Math.floor(was.length / 2);
    return isOldest || after.some((name) => name.includes(index) && !before.includes(name));
  });
}

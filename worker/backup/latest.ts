import { attempt, intersection } from 'es-toolkit';
import type { RestoreRequest } from '../../shared/jobs/backups.ts';
import { listed } from '../../shared/reason.ts';
import type { SnapshotInfo } from '../gateway/snapshots.ts';
import { Blocked, type Context } from '../implementation.ts';
import { acceptedUntil, findCollapses, lostIndices, weigher, type Weigh } from './collapse.ts';
import { isGood, readInventory, type Inventory } from './inventory.ts';
import { marksIn } from './marks.ts';
import { quoted, select } from './patterns.ts';
import { untilRefused } from './refusals.ts';
import { openRepository } from './repository.ts';

type Wish = Pick<RestoreRequest, 'indices' | 'avoid'>;

/** How many of the newest backups are compared by bytes where they have no counts. A restore should not wait for more. */
const WEIGHED = 6;

/** The indices that the restore would take from a snapshot. None if it lacks one that is named. */
function taken(one: SnapshotInfo, { indices }: Wish) {
  const [, chosen] = attempt(() => select(one, indices));
  return chosen ? [...chosen.plain, ...chosen.backing] : [];
}

/** The newest good snapshot that holds what is wished for, and why each newer one is passed over. */
export async function chooseLatest({ snapshots, failed, unreadable }: Inventory, wish: Wish, weigh: Weigh) {
  const unsound = [...failed, ...(wish.avoid ?? [])];
  const good = snapshots.filter((one) => isGood(one, unsound));
  const isSubset = (one: SnapshotInfo) => marksIn(one).all_indices === false && !marksIn(one).scheduled;
  // Of any cluster UUID, so that an empty successor counts as a collapse.
  const scheduled = good.filter((one) => marksIn(one).scheduled);
  const backups = scheduled.length > 0 ? scheduled : good.filter((one) => !isSubset(one));
  const since = acceptedUntil(snapshots);
  const collapses = await findCollapses(backups, since, (full) =>
    backups.slice(-WEIGHED).includes(full) ? weigh : undefined,
  );

  async function objection(one: SnapshotInfo) {
    if (unsound.includes(one.snapshot)) return 'failed verification';
    if (!good.includes(one)) return one.state === 'SUCCESS' ? 'is incomplete' : `is ${one.state}`;
    if (taken(one, wish).length === 0) return 'lacks the indices';
    if (!wish.indices && isSubset(one)) return 'is of chosen indices only';
    const isEarlier = (other: SnapshotInfo) => other.start_time_in_millis < one.start_time_in_millis;
    const standards = collapses.filter(({ full }) => isEarlier(full));
    // One that is no run of the schedule must hold what the run before it held.
    const last = backups.includes(one) ? undefined : backups.findLast(isEarlier);
    if (last && (last.start_time_in_millis > since || !marksIn(one).all_indices))
      standards.push({ full: last, indices: last.indices });
    for (const { full, indices } of standards) {
      const lost = await lostIndices(full, one, intersection(indices, taken(full, wish)), weigh);
      if (lost.length > 0) return `lacks the data of ${quoted(lost)} that ${full.snapshot} holds`;
    }
    return undefined;
  }

  const passedOver = unreadable.map(({ snapshot }) => `${snapshot} cannot be read`);
  for (const one of snapshots.toReversed()) {
    const why = await objection(one);
    if (!why) return { chosen: one.snapshot, passedOver };
    passedOver.push(`${one.snapshot} ${why}`);
  }
  return { chosen: undefined, passedOver };
}

/** The name of the snapshot that `_latest` stands for. */
export async function latestGood(context: Context, request: Wish & Pick<RestoreRequest, 'repository'>) {
  const { gateway, log } = context;
  const { name } = request.repository;
  await openRepository(context, request.repository);
  const weigh = weigher(gateway, name);
  const { chosen, passedOver } = await untilRefused(
    context,
    'RepositoryUnusable',
    `Cannot read repository "${name}"`,
    async () => ({
      done: await chooseLatest(await readInventory(gateway, name), request, weigh),
    }),
  );
  const others = listed(passedOver, 10);
  if (!chosen) {
    const why = others ? `no good snapshot to restore from: ${others}` : 'no snapshots';
    throw new Blocked('SnapshotMissing', `Repository "${name}" has ${why}.`);
  }
  log.info(`The latest good snapshot is ${chosen}${others && `, because ${others}`}.`);
  return chosen;
}

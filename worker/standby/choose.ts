/** Decides which snapshot a standby restores next. */
import type { InputOf } from '../../shared/contracts/jobs/operations.ts';
import { digest } from '../../shared/digest.ts';
import { annotations } from '../../shared/names.ts';
import { type Reason, waiting } from '../../shared/reason.ts';
import { acceptedUntil, isUserData, lostIndices } from '../backup/collapse.ts';
import { latestGood } from '../backup/latest.ts';
import { quoted } from '../backup/patterns.ts';
import { readFromRepository } from '../backup/refusals.ts';
import { openRepository } from '../backup/repository.ts';
import { listSnapshots, type SnapshotInfo } from '../gateway/snapshots.ts';
import { openSnapshot } from '../restore/source.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import type { Held } from './state.ts';

type Request = InputOf<'follow'>;

export const selectionOf = ({ indices }: Request) => digest(indices ?? null);

const UNKNOWN_SIZES = () => Promise.resolve(() => undefined);

/** `_latest` compares the snapshots in the repository. If that has lost the held one, this is the only comparison. */
async function refuseCollapse({ accepted }: Request, held: Held, next: SnapshotInfo) {
  if (acceptedUntil([next], accepted) >= held.start_time_in_millis) return;
  const indices = held.copies.map(({ source }) => source);
  const lost = await lostIndices({ ...held, indices }, next, indices.filter(isUserData), UNKNOWN_SIZES);
  if (lost.length === 0) return;
  const consent = `${annotations.acceptCollapse}=${new Date(held.start_time_in_millis).toISOString()}`;
  throw new Blocked(
    'BackupCollapsed',
    `Snapshot ${next.snapshot} lacks the data of ${quoted(lost)}, and the repository no longer has ${held.snapshot}, so the standby keeps its copy. To give that data up, annotate this cluster with ${consent}.`,
  );
}

/** Returns a function that gives the next snapshot, or says why there is none. With `again`, the held one counts. */
export function snapshotChooser(context: Context, request: Request) {
  const { name } = request.repository;
  const idle = (why = '') => waiting('AwaitingSnapshot', `Waiting for a new snapshot in repository ${name}.${why}`);
  let last: { listing: string; wait: Reason } | undefined;

  return async (held: Held | undefined, again: boolean): Promise<{ next: SnapshotInfo } | { wait: Reason }> => {
    await openRepository(context, request.repository);
    const all = await readFromRepository(context, name, () => listSnapshots(context.gateway, name));
    if (!held && all.length === 0) return { wait: idle(' It has none yet.') };
    const listing = digest(all);
    if (last?.listing === listing && !again) return last;

    // The standby deletes the indices that a snapshot lacks.
    const { snapshot, passedOver } = await latestGood(context, { ...request, wholeOnly: true });
    const next = await openSnapshot(context, request.repository, snapshot);
    if (!held) return { next };
    const newerBy = next.start_time_in_millis - held.start_time_in_millis;
    if (newerBy < 0)
      throw new Blocked(
        'SnapshotMissing',
        `The latest good snapshot in repository "${name}" is ${snapshot}, which is older than ${held.snapshot}. The standby keeps its copy.`,
      );
    if (newerBy === 0 && !again && held.selection === selectionOf(request)) {
      last = { listing, wait: idle(passedOver && ` Passed over: ${passedOver.join('; ')}.`) };
      return last;
    }
    if (!all.some((one) => one.snapshot === held.snapshot)) await refuseCollapse(request, held, next);
    return { next };
  };
}

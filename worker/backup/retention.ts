import { orderBy } from 'es-toolkit';
import type { Retention } from '../../shared/backup/fields.ts';
import { milliseconds } from '../../shared/cluster/duration.ts';
import type { Request } from '../../shared/jobs/protocol.ts';
import { OPERATOR } from '../../shared/names.ts';
import type { SnapshotInfo } from '../gateway/snapshots.ts';

/** Stored with each snapshot, so that retention needs nothing but the repository. */
export const marksOf = (cluster: Request['cluster'], owner: string, scheduled: boolean) => ({
  managed_by: OPERATOR,
  cluster: cluster.name,
  cluster_uuid: cluster.uuid,
  owner,
  scheduled,
});

type Stored = Pick<SnapshotInfo, 'indices' | 'snapshot' | 'state' | 'metadata' | 'start_time_in_millis'>;

interface Policy {
  /** Not the name: an empty cluster that is created in the place of a lost one must not age out that one's backups. */
  uuid: string | undefined;
  retention: Retention;
  spare: string[];
  /** Those that failed verification, and so do not count as good. */
  unsound?: string[];
  now: number;
}

/** The snapshots to delete, oldest first: only scheduled ones of this cluster that are older than its last good one. */
export function expired(
  all: Stored[],
  { uuid, retention: { keep = Infinity, maxAge }, spare, unsound = [], now }: Policy,
) {
  const isOurs = ({ metadata }: Stored) =>
    metadata?.managed_by === OPERATOR && metadata.scheduled === true && !!uuid && metadata.cluster_uuid === uuid;
  const ours = orderBy(all.filter(isOurs), ['start_time_in_millis'], ['desc']);
  const good = ours.filter(
    ({ state, indices, snapshot }) => state === 'SUCCESS' && indices.length > 0 && !unsound.includes(snapshot),
  );
  const oldest = now - (maxAge ? milliseconds(maxAge) : Infinity);
  const kept = good.slice(0, keep).filter(({ start_time_in_millis }) => start_time_in_millis >= oldest);
  const lastGoodAt = good[0]?.start_time_in_millis ?? -Infinity;
  return ours
    .filter((one) => one.start_time_in_millis < lastGoodAt && one.state !== 'IN_PROGRESS' && !kept.includes(one))
    .map(({ snapshot }) => snapshot)
    .filter((name) => !spare.includes(name))
    .reverse();
}

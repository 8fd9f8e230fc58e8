/** A restore holds temporary indices and write blocks, so the record says when one has yet to be seen to its end. */
import { restoredFigures } from '../backup/fields.ts';
import { waiting } from '../reason.ts';
import { awaitedSeed } from './backups.ts';
import type { Errand } from './model.ts';
import type { RecordedJob } from './record.ts';
import type { Round } from './round.ts';

export const RESTORE_LANE = 'restore';

const restores = ({ operation }: RecordedJob) => operation === 'restore' || operation === 'seed';

/** A Job that succeeds or is blocked has cleaned up. */
export function recordEndedRestores({ record, answers, successes }: Round) {
  const ended = answers.filter(({ job }) => restores(job) || (job.operation === 'tidy' && job.input.restore));
  if (ended.some(({ result }) => result.outcome !== 'failed')) record.restoring = undefined;
  const seeded = successes.find(({ job }) => job.operation === 'seed');
  const figures = seeded && restoredFigures.parse(seeded.output);
  if (figures?.snapshot) record.restoredFrom = figures;
}

export function recordBegunRestores({ record }: Round) {
  const begun = record.jobs.find((job) => restores(job) && !job.withdrawnAt);
  if (begun) record.restoring = String(begun.input.owner);
}

/** The errand that ends a restore which is no longer asked for. It goes before the next restore. */
export function restoreCleanUp({ desired, record }: Round): Errand[] {
  const { restoring } = record;
  const isWanted =
    desired.errands?.some(({ call }) => call.operation === 'restore' && call.input.owner === restoring) === true ||
    (awaitedSeed(desired, record) !== undefined && desired.seed?.owner === restoring) ||
    record.jobs.some(({ operation }) => operation === 'seed');
  if (!restoring || isWanted) return [];
  return [{ lane: RESTORE_LANE, key: 'tidy', call: { operation: 'tidy', input: { restore: restoring } } }];
}

export const HIBERNATION_WAITS = waiting('Restoring', 'Hibernation waits for the restore that is running.');

/** Not where the restore cannot go on, because hibernation is a step in the recovery from a lost quorum. */
export const holdsHibernation = ({ observed, observation, record }: Round) =>
  record.restoring !== undefined &&
  (observation?.state ?? 'formed') === 'formed' &&
  observed.sets.every(({ sleeping }) => sleeping === undefined);

/** A restore holds temporary indices and write blocks, so the record says when one has yet to be seen to its end. */
import { restoredFigures } from '../backup/fields.ts';
import { waiting } from '../reason.ts';
import { awaitedSeed } from './backups.ts';
import type { Errand } from './model.ts';
import type { RecordedJob } from './record.ts';
import type { Round } from './round.ts';

export const RESTORE_LANE = 'restore';

const TIDY: Errand = { lane: RESTORE_LANE, key: 'tidy', call: { operation: 'tidy', input: { restore: true } } };

const restores = ({ operation }: RecordedJob) => operation === 'restore' || operation === 'seed';

/** A Job that succeeds or is blocked has cleaned up, also after any restore before it. */
export function recordEndedRestores({ record, answers, successes }: Round) {
  const ended = answers.filter(({ job }) => restores(job) || (job.operation === 'tidy' && job.input.restore));
  if (ended.some(({ result }) => result.outcome !== 'failed')) record.restoring = undefined;
  const seeded = successes.find(({ job }) => job.operation === 'seed');
  const figures = seeded && restoredFigures.parse(seeded.output);
  if (figures?.snapshot) record.restoredFrom = figures;
}

export function recordBegunRestores({ record }: Round) {
  if (record.jobs.some((job) => restores(job) && !job.withdrawnAt)) record.restoring = true;
}

/** The errand that ends a restore whose request has been deleted. */
export function restoreCleanUp({ desired, record }: Round) {
  const isWanted =
    desired.errands?.some(({ lane }) => lane === RESTORE_LANE) === true ||
    awaitedSeed(desired, record) !== undefined ||
    record.jobs.some(({ operation }) => operation === 'seed');
  return record.restoring && !isWanted ? [TIDY] : [];
}

export const HIBERNATION_WAITS = waiting('Restoring', 'Hibernation waits for the restore that is running.');

/** Not where the restore cannot go on, because hibernation is a step in the recovery from a lost quorum. */
export const holdsHibernation = ({ observed, observation, record }: Round) =>
  record.restoring === true &&
  (observation?.state ?? 'formed') === 'formed' &&
  observed.sets.every(({ sleeping }) => sleeping === undefined);

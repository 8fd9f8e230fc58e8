/** Draws the interruptions of one request. Those that miss it stay owed, and so are drawn for a later one. */
import { range } from 'es-toolkit';
import type { Kind, Planned } from './interruptions.ts';
import type { Moment } from './progress.ts';
import { INTERRUPTIONS, type Run } from './run.ts';
import { hits, momentsOwed, owed } from './tally.ts';

const SHORT: Moment[] = ['swap', 'retention'];

/** `moments` are those that the request will have, and `reading` those at which it reads blobs. */
export function drawPlan({ random, version }: Run, moments: Moment[], reading: Moment[]): Planned[] {
  if (random.chance(0.1)) return [];
  const aims = [...moments, ...momentsOwed().filter((moment) => moments.includes(moment))];
  const aim = (kind: Kind, moment = random.pick(aims)): Planned => ({
    kind,
    moment,
    afterMs: random.below(SHORT.includes(moment) ? 500 : kind === 'blob' ? 3000 : 1200),
  });
  const wants = (kind: Kind, probability: number) =>
    hits.length < INTERRUPTIONS || momentsOwed().length > 0 ? random.chance(probability) : owed(version, kind) > 0;

  const plan: Planned[] = [];
  // These take half a minute, in which the others cost no further time.
  const slow = (['node', 'hibernation'] as const).flatMap((kind) => range(owed(version, kind)).map(() => kind));
  const kind = random.pick(slow);
  if (kind && wants(kind, 0.75)) plan.push(aim(kind));
  // The back-off doubles with each worker that is killed.
  for (const probability of [1, 1, 0.5]) if (wants('worker', probability)) plan.push(aim('worker'));
  if (wants('controller', 0.6)) plan.push(aim('controller'));
  if (reading.length > 0 && wants('blob', 0.7))
    plan.push({ ...aim('blob', random.pick(reading)), lasting: random.chance(0.4) });
  return plan;
}

/** Makes one request, interrupts it as planned, and follows it until it has ended and all is put right. */
import { setTimeout as sleep } from 'node:timers/promises';
import { askRestore, askSnapshot } from '../../harness/backups.ts';
import { conditionOf } from '../../harness/kubernetes.ts';
import { eventually } from '../../harness/wait.ts';
import { interruptions, type Made, type Planned } from './interruptions.ts';
import { BRIEFLY, type Moment, MOMENTS, type Progress, readProgress } from './progress.ts';
import type { Run } from './run.ts';
import { hits, outcomes } from './tally.ts';

/** A request that has not ended this long after it was last disturbed waits for ever. A restore may await a node for 180 s. */
const PATIENCE_SECONDS = 240;

export interface Request {
  kind: 'snapshot' | 'restore';
  name: string;
  spec: object;
  plan: Planned[];
  /** Called once, when OpenSearch is first seen to copy. */
  whileCopying?: () => Promise<unknown>;
}

/** OpenSearch applies the limit of recoveries to restores too. */
function throttleOf({ cluster }: Run) {
  let current: boolean | undefined;
  return async (slow: boolean) => {
    if (slow === current) return true;
    current = undefined;
    const persistent = { 'indices.recovery.max_bytes_per_sec': slow ? '15kb' : null };
    await cluster.call('PUT', '/_cluster/settings', { persistent }, BRIEFLY);
    current = slow;
    return true;
  };
}

function interrupterOf(run: Run, plan: Planned[], read: () => Promise<{ status? }>) {
  const pending = new Map<Planned, number | undefined>(plan.map((planned) => [planned, undefined]));
  const undos = new Set<Made['undo']>();
  let furthest = 0;
  let slowUntil = 0;
  const hasCome = (moment: Moment) => MOMENTS.indexOf(moment) <= furthest;

  const interrupter = {
    disturbedAt: Date.now(),
    excused: false,
    isAiming: () => pending.size > 0,
    hasUndone: () => undos.size === 0,
    /** A copy is slow only while an interruption waits for it. */
    needsSlowCopy: () =>
      Date.now() < slowUntil ||
      pending.keys().some(({ moment }) => hasCome(moment) || (moment !== 'swap' && moment !== 'retention')),

    /** Makes at most one, because `progress` is out of date afterwards. */
    async interrupt(progress: Progress) {
      furthest = Math.max(furthest, MOMENTS.indexOf(progress.moment));
      for (const [planned, known] of pending) {
        if (!hasCome(planned.moment)) continue;
        const dueAt = known ?? Date.now() + planned.afterMs;
        pending.set(planned, dueAt);
        const made =
          progress.atWork && Date.now() >= dueAt && (await interruptions[planned.kind](run, progress, planned));
        if (!made) continue;

        pending.delete(planned);
        if (made.undo) undos.add(made.undo);
        slowUntil = Math.max(slowUntil, Date.now() + (made.slowMs ?? 0));
        interrupter.excused ||= !!made.excuses;
        interrupter.disturbedAt = Date.now();
        const hasHit = !(await read()).status.completionTime;
        if (hasHit) hits.push({ version: run.version, kind: planned.kind, moment: progress.moment });
        return run.say(`  ! ${hasHit ? `#${hits.length}` : 'too late'} at ${progress.moment}: ${made.what}`);
      }
    },

    async undo(resource) {
      for (const undo of undos) {
        const done = await undo(resource);
        if (!done) continue;
        undos.delete(undo);
        interrupter.disturbedAt = Date.now();
        run.say(`  ! ${done}`);
      }
    },
  };
  return interrupter;
}

/** Resolves to the last status, and whether an interruption would have excused a failure. */
export async function follow(run: Run, { kind, name, spec, plan, whileCopying }: Request) {
  const { cluster, say } = run;
  const read = () => cluster.get(`opensearch${kind}s`, name);
  const throttle = throttleOf(run);
  const interrupter = interrupterOf(run, plan, read);
  const aims = plan.map((planned) => `${planned.kind} at ${planned.moment}`).join(', ');
  say(`${name} ${JSON.stringify(spec)}; planned: ${aims || 'nothing'}`);
  await eventually('the throttle to be set', () => throttle(interrupter.needsSlowCopy()));
  await (kind === 'snapshot' ? askSnapshot : askRestore)(cluster, name, spec);

  let resource, said;
  for (;;) {
    resource = await read();
    const { status = {} } = resource;
    const stalled = conditionOf(resource, 'Stalled')?.status === 'True' ? ', stalled' : '';
    const line = `${status.phase}${stalled}: ${status.message}`;
    // A change of the figures alone is no news.
    const gist = line.replace(/[\d.]+ /g, '');
    if (status.phase && gist !== said) say(`  ${line}`);
    said = gist;

    await interrupter.undo(resource);
    if (status.completionTime && interrupter.hasUndone()) break;
    if (Date.now() - interrupter.disturbedAt > PATIENCE_SECONDS * 1000) {
      const what = status.completionTime ? 'The cluster has not hibernated' : `${name} has not ended`;
      throw new Error(`${what} ${PATIENCE_SECONDS} s after the last interruption. ${line}`);
    }
    if (!status.completionTime) {
      const progress = await readProgress(run, status);
      if (progress.moment === 'copy' && whileCopying) {
        await whileCopying();
        whileCopying = undefined;
        continue;
      }
      await interrupter.interrupt(progress);
      // After an error, the next turn tries again.
      if (progress.answers) await throttle(interrupter.needsSlowCopy()).catch(() => {});
    }
    await sleep(interrupter.isAiming() && !status.completionTime ? 150 : 400);
  }
  await eventually('the throttle to be lifted', () => throttle(false), { seconds: PATIENCE_SECONDS });

  const { phase, message } = resource.status;
  const { reason } = conditionOf(resource, phase);
  outcomes.push({ version: run.version, outcome: `${kind} ${phase}${phase === 'Failed' ? ` (${reason})` : ''}` });
  if (phase !== 'Complete' && !interrupter.excused)
    throw new Error(`${name} failed, though no node or blob was touched. ${reason}: ${message}`);
  return { ...resource.status, excused: interrupter.excused };
}

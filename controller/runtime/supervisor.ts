import type { Logger } from 'winston';
import { messageOf } from '../../shared/logging.ts';
import { backOff, pause } from './timing.ts';
import type { Watcher } from './watcher.ts';

/** A controller or a service. */
export interface Part {
  /** `controller.<name>` or `service.<name>`. */
  name: string;
  watchers: Watcher[];
  /** The pause between the end of one run and the start of the next. */
  intervalMs: number;
  run(): Promise<void>;
  /** For a part whose one run lasts: when it last ended a piece of work. */
  workedAt?(): number | undefined;
}

const SYNC_POLL_MS = 20;
const LONGEST_RETRY_MS = 60_000;

/** Runs a part once its caches are filled, and again with back-off when it throws. */
export function supervise(part: Part, log: Logger, signal: AbortSignal) {
  const isSynced = () => part.watchers.every(({ synced }) => synced);
  let failure: string | undefined;
  let ranAt: number | undefined;

  async function run() {
    while (!isSynced() && !signal.aborted) await pause(SYNC_POLL_MS, signal);
    if (!signal.aborted) log.info(`Started ${part.name}.`);
    ranAt = Date.now();
    let failures = 0;
    while (!signal.aborted) {
      try {
        await part.run();
        [failures, failure] = [0, undefined];
      } catch (error) {
        if (signal.aborted) return;
        [failures, failure] = [failures + 1, messageOf(error)];
        log.error(`${part.name} failed and will be restarted: ${failure}`);
      }
      ranAt = Date.now();
      await pause(failures > 0 ? backOff(failures, LONGEST_RETRY_MS) : part.intervalMs, signal);
    }
  }

  /** Undefined while the part is starting. */
  function status() {
    const problem = part.watchers.find((watcher) => watcher.problem)?.problem;
    if (problem) return `Waiting: ${problem}`;
    if (failure !== undefined) return `Failing: ${failure}`;
    return isSynced() ? 'Running' : undefined;
  }

  const reportedAt = () => (ranAt ? new Date(Math.max(ranAt, part.workedAt?.() ?? 0)) : undefined);

  return { name: part.name, status, reportedAt, stopped: run() };
}

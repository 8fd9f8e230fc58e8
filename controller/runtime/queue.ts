import { backOff } from './timing.ts';

export interface Meter {
  /** Called whenever the number of waiting keys may have changed. */
  depth(keys: number): void;
  waited(seconds: number): void;
  worked(seconds: number, outcome: 'succeeded' | 'failed'): void;
}

const secondsSince = (time: number) => (performance.now() - time) / 1000;

interface Waiting {
  since: number;
  /** The key is queued for a periodic resync: nothing is known to have changed. */
  revisit: boolean;
}

interface Options {
  concurrency: number;
  signal: AbortSignal;
  /** Resolves to the delay before the next run, if there is to be one. */
  work(key: string, failures: number, revisit: boolean): Promise<number | undefined>;
  /** Called when `work` throws. Returns the longest delay before the retry. */
  failed(key: string, error: unknown, failures: number): number;
  meter?: Meter;
}

/**
 * A first-in, first-out work queue. Periodic resyncs may use only a quarter of the concurrency, so that a change never
 * waits behind a thousand of them. A key is queued at most once and never runs twice at a time.
 */
export function createQueue(options: Options) {
  const { concurrency, signal, meter } = options;
  const waiting = new Map<string, Waiting>();
  let revisits = 0;
  const running = new Map<string, Promise<void>>();
  const timers = new Map<string, NodeJS.Timeout>();
  const failuresOf = new Map<string, number>();

  async function attempt(key: string, revisit: boolean) {
    const started = performance.now();
    try {
      const delay = await options.work(key, failuresOf.get(key) ?? 0, revisit);
      meter?.worked(secondsSince(started), 'succeeded');
      failuresOf.delete(key);
      return delay;
    } catch (error) {
      meter?.worked(secondsSince(started), 'failed');
      const failures = (failuresOf.get(key) ?? 0) + 1;
      failuresOf.set(key, failures);
      return backOff(failures, options.failed(key, error, failures));
    }
  }

  async function run(key: string, { since, revisit }: Waiting) {
    revisits += Number(revisit);
    // Yielding merges events that arrive together into one run, and keeps synchronous work from starving the process.
    await new Promise(setImmediate);
    const isUnchanged = !!waiting.get(key)?.revisit;
    waiting.delete(key);
    meter?.depth(waiting.size);
    meter?.waited(secondsSince(since));
    clearTimeout(timers.get(key));
    timers.delete(key);
    const delay = signal.aborted ? undefined : await attempt(key, isUnchanged);
    if (delay !== undefined) timers.set(key, setTimeout(add, delay, key, true).unref());
    running.delete(key);
    revisits -= Number(revisit);
    dispatch();
  }

  function dispatch() {
    for (const [key, entry] of waiting) {
      if (signal.aborted || running.size >= concurrency) return;
      if (running.has(key) || (entry.revisit && revisits >= concurrency / 4)) continue;
      running.set(key, run(key, entry));
    }
  }

  function add(key: string, revisit: boolean) {
    const earlier = waiting.get(key) ?? { since: performance.now(), revisit };
    waiting.set(key, { since: earlier.since, revisit: revisit && earlier.revisit });
    meter?.depth(waiting.size);
    dispatch();
  }

  return {
    add: (key: string) => add(key, false),
    revisit: (key: string) => add(key, true),
    /** Resolves when the runs in progress have ended. Call it after the signal has aborted. */
    drained: () => Promise.all(running.values()),
  };
}

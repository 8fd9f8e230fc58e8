import { backOff } from './timing.ts';

interface Options {
  concurrency: number;
  signal: AbortSignal;
  /** Resolves to the delay before the next run, if there is to be one. */
  work(key: string): Promise<number | undefined>;
  /** Told of each throw. Returns the longest that the retry may wait. */
  failed(key: string, error: unknown, failures: number): number;
}

/** First come, first served. A key waits at most once and never runs twice at a time. */
export function createQueue(options: Options) {
  const { concurrency, signal } = options;
  const waiting = new Set<string>();
  const running = new Map<string, Promise<void>>();
  const timers = new Map<string, NodeJS.Timeout>();
  const failuresOf = new Map<string, number>();

  async function attempt(key: string) {
    try {
      const delay = await options.work(key);
      failuresOf.delete(key);
      return delay;
    } catch (error) {
      const failures = (failuresOf.get(key) ?? 0) + 1;
      failuresOf.set(key, failures);
      return backOff(failures, options.failed(key, error, failures));
    }
  }

  async function run(key: string) {
    // Events that arrive together become one run, and work that never waits cannot starve the process.
    await new Promise(setImmediate);
    waiting.delete(key);
    clearTimeout(timers.get(key));
    timers.delete(key);
    const delay = signal.aborted ? undefined : await attempt(key);
    if (delay !== undefined) timers.set(key, setTimeout(add, delay, key).unref());
    running.delete(key);
    dispatch();
  }

  function dispatch() {
    for (const key of waiting) {
      if (signal.aborted || running.size >= concurrency) return;
      if (!running.has(key)) running.set(key, run(key));
    }
  }

  function add(key: string) {
    waiting.add(key);
    dispatch();
  }

  return {
    add,
    /** Once the signal has aborted: resolves when the last run has ended. */
    drained: () => Promise.all(running.values()),
  };
}

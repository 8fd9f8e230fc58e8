/**
 * A search that began before a node was steered around, or before its shards moved away, may still need that node. The
 * node's own count of search contexts would miss the searches that have yet to query it, and the copies that have
 * moved. So the worker waits for the searches of the whole cluster that are running at that moment.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { clamp, intersection, round } from 'es-toolkit';
import { messageOf } from '../../shared/logging.ts';
import { waiting } from '../../shared/reason.ts';
import { readRunningSearches } from '../gateway/searches.ts';
import type { Context } from '../runtime/implementation.ts';

/** A search that never ends must not hold up a restart, or keep the weights in force. */
const MAX_MS = 30_000;

/** Most searches end sooner, and are not worth a change of the cluster's status. */
const REPORT_AFTER_MS = 1000;

type Means = Pick<Context, 'gateway' | 'log' | 'progress' | 'signal'>;

async function awaitSearches({ gateway, log, progress, signal }: Means, maxMs: number) {
  const startedAt = Date.now();
  const limit = `${round(maxMs / 1000, 2)} s`;
  let awaited: string[] | undefined;
  for (;;) {
    let what: string;
    try {
      const running = await readRunningSearches(gateway);
      awaited = intersection(awaited ?? running, running);
      if (awaited.length === 0) return;
      what = `${awaited.length} running ${awaited.length === 1 ? 'search' : 'searches'} to end`;
    } catch (error) {
      signal.throwIfAborted();
      what = `OpenSearch to list the running searches (${messageOf(error)})`;
    }
    const waited = Date.now() - startedAt;
    if (waited >= maxMs) return void log.warn(`Continuing after ${limit} of waiting for ${what}.`);
    if (waited >= REPORT_AFTER_MS) progress(waiting('SearchesRunning', `Waiting up to ${limit} for ${what}.`));
    await sleep(clamp(waited / 4, 50, 1000), undefined, { signal });
  }
}

/**
 * A safety rule may send the Job back to waiting while it waits for searches, for example because of a new index. Its
 * waits share one time limit, or a search that never ends could make that happen every time.
 */
export function searchWaiter(context: Means, maxMs = MAX_MS) {
  let leftMs = maxMs;
  return async () => {
    const startedAt = Date.now();
    await awaitSearches(context, Math.max(leftMs, maxMs / 10));
    leftMs -= Date.now() - startedAt;
  };
}

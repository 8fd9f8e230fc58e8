/**
 * A search that began before a node was steered around, or before its shards moved away, may still need that node. The
 * node's own count of search contexts would miss the searches that have yet to query it, and the copies that have
 * moved. So the worker waits for the searches of the whole cluster that are running at that moment.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { clamp, intersection } from 'es-toolkit';
import { messageOf } from '../../shared/logging.ts';
import { waiting } from '../../shared/reason.ts';
import { readRunningSearches } from '../gateway/searches.ts';
import type { Context } from '../runtime/implementation.ts';

/** A search that never ends must not hold up a restart, or keep the weights in force. */
const MAX_MS = 30_000;

/** Most searches end sooner, and are not worth a change of the cluster's status. */
const REPORT_AFTER_MS = 1000;

export async function awaitSearches(
  { gateway, log, progress, signal }: Pick<Context, 'gateway' | 'log' | 'progress' | 'signal'>,
  maxMs = MAX_MS,
) {
  const startedAt = Date.now();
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
    if (waited >= maxMs) return void log.warn(`Continuing after ${maxMs / 1000} s of waiting for ${what}.`);
    if (waited >= REPORT_AFTER_MS) progress(waiting('SearchesRunning', `Waiting up to ${maxMs / 1000} s for ${what}.`));
    await sleep(clamp(waited / 4, 50, 1000), undefined, { signal });
  }
}

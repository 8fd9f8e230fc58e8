import { clamp } from 'es-toolkit';
import type { Logger } from 'winston';
import { ApiError, hasStatus, type Kind, type Resource } from '../../shared/kubernetes/api.ts';
import type { Client, Scope, WatchEvent } from '../../shared/kubernetes/client.ts';
import { messageOf } from '../../shared/logging.ts';
import { jittered, pause } from './timing.ts';

export interface Watching {
  client: Client;
  log: Logger;
  signal: AbortSignal;
  /** Empty for all. */
  namespaces: string[];
  /** How long one watch lasts, and so how soon one that died in silence is noticed. */
  watchSeconds?: number;
}

export interface Watcher {
  /** The first list has been read, and so has all that was written before the last `catchUp`. */
  synced: boolean;
  /** Why it cannot watch, when a person has to act or it has never worked. */
  problem?: string;
  /** The API server does not know the kind. */
  missing?: boolean;
  /** Makes `synced` false until the handlers have been given every change that the API server has stored by now. */
  catchUp(): void;
}

interface Handlers {
  /** Catches up with whatever may have been missed, and returns the version to watch from. */
  list(): Promise<string>;
  event(event: WatchEvent<Resource>): void;
  /** Whether a list ends sooner than the wait for a bookmark. */
  isQuickToList?(): boolean;
}

const SHORTEST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 30_000;

/** A missing CRD or right costs the API server next to nothing, and whoever adds it waits for the effect. */
const LONGEST_SETUP_RETRY_MS = 3000;

/** The API server sends a bookmark 2 s before a watch ends, so this is the shortest watch that gets one. */
const BOOKMARK_WATCH_SECONDS = 3;

/** Before Kubernetes 1.31 and etcd 3.5.13, a bookmark is only as recent as etcd's last report, which kubeadm sets to 5 s. */
const BOOKMARK_WATCHES = 3;

export const scopesOf = ({ namespaces }: Watching) => (namespaces.length > 0 ? namespaces : [undefined]);

const explain = ({ plural, apiVersion }: Kind<Resource>, error: unknown) =>
  hasStatus(error, 404)
    ? `The CustomResourceDefinition ${plural}.${apiVersion.split('/')[0]} is not installed.`
    : `Cannot watch ${plural}: ${messageOf(error)}`;

/** The API server refuses the request itself. A busy or broken one says nothing about the version to watch from. */
const isRefusal = (error: unknown) => error instanceof ApiError && error.status < 500 && error.status !== 429;

/** Lists, then watches until the signal aborts, whatever happens to the API server meanwhile. */
export function keepWatching(watching: Watching, kind: Kind<Resource>, scope: Scope, handlers: Handlers): Watcher {
  const { client, log, signal, watchSeconds = 45 } = watching;
  /** Aborting it ends the current attempt, or the wait after it. */
  let behind = new AbortController();
  const watcher: Watcher = {
    synced: false,
    catchUp() {
      Object.assign(watcher, { synced: false, problem: undefined, missing: undefined });
      behind.abort();
    },
  };
  let resourceVersion: string | undefined;
  let failingSince: number | undefined;
  let complaint: string | undefined;

  /** Resolves to true as soon as it has reached the version `until`. */
  async function watchFrom(version: string, seconds: number, until?: bigint) {
    const options = { resourceVersion: version, seconds, signal: AbortSignal.any([signal, behind.signal]) };
    for await (const event of client.watch(kind, scope, options)) {
      // If the handler throws, a resumed watch would only bring the same event again.
      resourceVersion = undefined;
      handlers.event(event);
      resourceVersion = event.object.metadata.resourceVersion;
      if (until !== undefined && BigInt(resourceVersion) >= until) return true;
    }
    return false;
  }

  /** Whether a watch from this version misses nothing. A watcher that must catch up also reads on to the present. */
  async function canResume(version: string) {
    if (watcher.synced && failingSince === undefined) return true;
    if (!watcher.synced && handlers.isQuickToList?.()) return false;
    const current = BigInt(await client.currentVersion(kind, { namespace: scope.namespace, metadataOnly: true }));
    // After etcd is restored from a backup, a watch from a later version would wait for that version in silence.
    if (current < BigInt(version)) return false;
    if (watcher.synced || current === BigInt(version)) return true;
    // Only an event or a bookmark proves that nothing earlier is still on its way.
    try {
      for (let left = BOOKMARK_WATCHES; left > 0; left--)
        if (await watchFrom(resourceVersion ?? version, BOOKMARK_WATCH_SECONDS, current)) return true;
    } catch (error) {
      if (signal.aborted || behind.signal.aborted) throw error;
      log.debug(`Will list ${kind.plural} again: ${messageOf(error)}`);
    }
    return false;
  }

  async function versionToWatch() {
    if (resourceVersion !== undefined && !(await canResume(resourceVersion))) resourceVersion = undefined;
    return (resourceVersion ??= await handlers.list());
  }

  function report(error: unknown) {
    const why = explain(kind, error);
    watcher.missing = hasStatus(error, 404);
    if (!watcher.synced || hasStatus(error, 401, 403, 404)) watcher.problem = why;
    log.log(why === complaint || hasStatus(error, 410) ? 'debug' : 'warn', why);
    complaint = why;
  }

  /** Waits half as long as the failures have lasted, so a short outage ends soon and slow failures count in full. */
  function retryAfter(longestMs: number) {
    failingSince ??= performance.now();
    return jittered(clamp((performance.now() - failingSince) / 2, SHORTEST_RETRY_MS, longestMs));
  }

  /** Returns how long to wait before the next attempt. */
  async function attempt() {
    const resumes = resourceVersion !== undefined;
    let openedAt = Infinity;
    const stayedOpen = () => performance.now() - openedAt > (watchSeconds * 1000) / 3;
    if (behind.signal.aborted) behind = new AbortController();
    try {
      const version = await versionToWatch();
      behind.signal.throwIfAborted();
      // Applying a CRD again ends its watches, and that must not count as one more failure of a long row.
      if (watcher.missing) failingSince = watcher.missing = undefined;
      watcher.synced = true;
      watcher.problem = undefined;
      openedAt = performance.now();
      await watchFrom(version, Math.ceil(jittered(watchSeconds)));
      if (!stayedOpen()) return retryAfter(LONGEST_RETRY_MS);
      failingSince = complaint = undefined;
      return 0;
    } catch (error) {
      if (signal.aborted || behind.signal.aborted) return 0;
      report(error);
      if (isRefusal(error)) resourceVersion = undefined;
      // The API server is back, and has only forgotten the version.
      if (resumes && hasStatus(error, 410)) return 0;
      // Some proxies cut every long connection, which is no sign of an API server in trouble.
      if (stayedOpen() && !(error instanceof ApiError)) failingSince = undefined;
      return retryAfter(hasStatus(error, 403, 404) ? LONGEST_SETUP_RETRY_MS : LONGEST_RETRY_MS);
    }
  }

  async function run() {
    while (!signal.aborted) await pause(await attempt(), AbortSignal.any([signal, behind.signal]));
  }

  void run();
  return watcher;
}

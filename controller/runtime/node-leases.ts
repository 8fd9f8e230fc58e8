/**
 * Finds the Kubernetes nodes whose kubelets have stopped renewing their Leases. That takes about 22 s, where Kubernetes
 * takes 40 to 50 s to mark a node as not ready. Clocks differ between machines, so only the time at which this process
 * saw a renewal counts, and never the time in the Lease.
 */
import type { Stored } from '../../shared/kubernetes/api.ts';
import { type Lease, leases } from '../../shared/kubernetes/kinds.ts';
import { keepWatching, type Watching } from './watcher.ts';

const NAMESPACE = 'kube-node-lease';

/** A kubelet renews its Lease four times in the Lease's duration. */
const RENEWALS = 4;
const USUAL_DURATION_SECONDS = 40;

/** One renewal may be missed, and the next may be a little late. */
const SILENT_AFTER_INTERVALS = 2.2;
const LATE_AFTER_INTERVALS = 1.2;

/** By then Kubernetes has marked a dead node itself. The limit also ends a verdict that a broken watch would keep. */
const SILENT_FOR_MS = 120_000;

const CHECK_MS = 500;

interface Renewals {
  renewTime?: string;
  /** When the last renewal was seen. Absent until one has been. */
  at?: number;
  /** Absent until two renewals have been seen within the Lease's duration. Such a node is never called silent. */
  intervalMs?: number;
  /** When it was called silent. */
  silentAt?: number;
}

/** The decisions, without the watch. Every `now` is from one monotonic clock. */
export function trackRenewals() {
  const nodes = new Map<string, Renewals>();
  /** The latest two renewals in a row that some node made on schedule. */
  let steady: { from: number; validUntil: number } | undefined;

  function saw({ metadata: { name }, spec }: Stored<Lease>, now: number) {
    const { renewTime, leaseDurationSeconds = USUAL_DURATION_SECONDS } = spec ?? {};
    const last = nodes.get(name);
    if (!last) return void nodes.set(name, { renewTime });
    if (last.renewTime === renewTime) return;
    const { at = -Infinity } = last;
    const [gap, durationMs] = [now - at, leaseDurationSeconds * 1000];
    const intervalMs = gap < durationMs ? Math.max(gap, durationMs / RENEWALS) : last.intervalMs;
    const expected = last.intervalMs ?? durationMs / RENEWALS;
    // A watch that catches up brings several renewals at once.
    if (gap > expected / 2 && gap < expected * LATE_AFTER_INTERVALS)
      steady = { from: at, validUntil: now + gap * LATE_AFTER_INTERVALS };
    nodes.set(name, { renewTime, at: now, intervalMs });
  }

  /**
   * When the API server or the watch fails, every Lease looks stale, and afterwards they return one by one. So a node
   * is silent only if another has renewed twice on schedule since its own last renewal, and still does.
   */
  function check(now: number) {
    if (!steady || now > steady.validUntil) return [];
    const found: string[] = [];
    for (const [name, node] of nodes) {
      const { at = Infinity, intervalMs = Infinity, silentAt } = node;
      if (silentAt !== undefined || now - at < intervalMs * SILENT_AFTER_INTERVALS || steady.from <= at) continue;
      node.silentAt = now;
      found.push(name);
    }
    return found;
  }

  return {
    saw,
    /** Gives the nodes that have just become silent. */
    check,
    forget: (name: string) => void nodes.delete(name),
    names: () => [...nodes.keys()],
    silent: (now: number) =>
      [...nodes].filter(([, { silentAt = -Infinity }]) => now - silentAt < SILENT_FOR_MS).map(([name]) => name),
  };
}

export type NodeLeases = ReturnType<typeof watchNodeLeases>;

/** Every replica watches, so that one which takes over from a leader on a dead node already knows of that node. */
export function watchNodeLeases(watching: Watching) {
  const { client, log, signal } = watching;
  const renewals = trackRenewals();
  const listeners = new Set<(name: string) => void>();
  const scope = { namespace: NAMESPACE };
  let silent: string[] = [];

  keepWatching(watching, leases, scope, {
    async list() {
      const { items, resourceVersion } = await client.listWithVersion(leases, scope);
      const listed = new Set(items.map(({ metadata }) => metadata.name));
      for (const name of renewals.names()) if (!listed.has(name)) renewals.forget(name);
      for (const lease of items) renewals.saw(lease, performance.now());
      return resourceVersion;
    },
    event({ type, object }) {
      if (type === 'DELETED') renewals.forget(object.metadata.name);
      else if (type !== 'BOOKMARK') renewals.saw(object, performance.now());
    },
  });

  const timer = setInterval(() => {
    const now = performance.now();
    const found = renewals.check(now);
    silent = renewals.silent(now);
    for (const name of found) {
      log.warn(`Kubernetes node ${name} has stopped renewing its Lease.`);
      for (const listener of listeners) listener(name);
    }
  }, CHECK_MS).unref();
  signal.addEventListener('abort', () => clearInterval(timer));

  return {
    /** The nodes that have stopped renewing in the last two minutes, and have not begun again. */
    silent: () => silent,
    onSilent: (listener: (name: string) => void) => void listeners.add(listener),
  };
}

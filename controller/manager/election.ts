import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { hasStatus, type Stored } from '../../shared/kubernetes/api.ts';
import { type Lease, leases } from '../../shared/kubernetes/kinds.ts';
import { messageOf } from '../../shared/logging.ts';
import type { Installation } from '../runtime/context.ts';
import { LEASE, reportAnnotation } from '../runtime/leader-report.ts';
import type { Reporting } from '../runtime/operator-status.ts';
import { pause } from '../runtime/timing.ts';

/** The API server insists on six fractional digits. */
const microTime = () => new Date().toISOString().replace('Z', '000Z');

/**
 * Clocks differ between machines, so the election ignores the times in the Lease. A standby waits the Lease's duration
 * from when it saw the last change. The leader leads for two thirds of that time from when it sent its last renewal.
 */
export function createElection({ leaseClient: kubernetes, log, namespace, config: { leaseSeconds } }: Installation) {
  const identity = `${hostname()}_${randomUUID().slice(0, 8)}`;
  const metadata = { namespace, name: LEASE };
  const pollMs = (leaseSeconds * 1000) / 60;
  const renewMs = pollMs * 8;
  const termMs = pollMs * 40;
  let seen: { lease?: Stored<Lease>; at: number } | undefined;
  let leadsUntil = 0;
  let lastError: string | undefined;

  const leading = () => performance.now() < leadsUntil;

  async function readLease() {
    const lease = await kubernetes.get(leases, metadata);
    const holder = lease?.spec?.holderIdentity;
    if (holder && holder !== identity && holder !== seen?.lease?.spec?.holderIdentity) log.info(`${holder} leads.`);
    // The holder of a deleted Lease may still think that it leads, so a standby waits for that Lease to expire too.
    if (!seen || (lease && lease.metadata.resourceVersion !== seen.lease?.metadata.resourceVersion)) {
      seen = { lease, at: performance.now() };
    }
    const { holderIdentity, leaseDurationSeconds = leaseSeconds } = seen.lease?.spec ?? {};
    const expired = performance.now() - seen.at > leaseDurationSeconds * 1000;
    return { lease, free: !holderIdentity || holderIdentity === identity || expired };
  }

  async function claim(parts: Reporting[]) {
    const { lease, free } = await readLease();
    if (!free) return void (leadsUntil = 0);
    const sentAt = performance.now();
    const renewal = { holderIdentity: identity, leaseDurationSeconds: leaseSeconds, renewTime: microTime() };
    const spec = { ...lease?.spec, ...renewal };
    if (lease?.spec?.holderIdentity !== identity) {
      spec.acquireTime = spec.renewTime;
      spec.leaseTransitions = (spec.leaseTransitions ?? -1) + 1;
    }
    const annotations = { ...lease?.metadata.annotations, ...reportAnnotation(identity, parts) };
    await (lease
      ? kubernetes.replace(leases, { ...lease, metadata: { ...lease.metadata, annotations }, spec })
      : kubernetes.create(leases, { metadata: { ...metadata, annotations }, spec }));
    return sentAt + termMs;
  }

  /** Resolves to the end of the term that was won, if one was. */
  async function tryClaim(parts: Reporting[] = []) {
    try {
      const until = await claim(parts);
      lastError = undefined;
      return until;
    } catch (error) {
      const why = `Cannot claim the Lease ${namespace}/${LEASE}: ${messageOf(error)}`;
      log.log(hasStatus(error, 409) || why === lastError ? 'debug' : 'warn', why);
      lastError = why;
      return undefined;
    }
  }

  return {
    identity,
    leading,
    hasSeenLease: () => seen !== undefined,

    /** Resolves when this replica leads, or the signal aborts. */
    async win(signal: AbortSignal) {
      while (!signal.aborted) {
        leadsUntil = (await tryClaim()) ?? 0;
        if (leading()) return;
        await pause(pollMs, signal);
      }
    },

    /** Renews until the signal aborts or the Lease is lost. A term that has run out is never resumed. */
    async hold(parts: Reporting[], signal: AbortSignal) {
      for (await pause(renewMs, signal); leading() && !signal.aborted; await pause(renewMs, signal)) {
        const until = await tryClaim(parts);
        if (until && leading()) leadsUntil = until;
      }
    },

    /** Releases the Lease, so that the next leader need not wait for it to expire. */
    async release() {
      leadsUntil = 0;
      const lease = await kubernetes.get(leases, metadata);
      if (lease?.spec?.holderIdentity !== identity) return;
      await kubernetes.replace(leases, { ...lease, spec: { ...lease.spec, holderIdentity: undefined } });
    },
  };
}

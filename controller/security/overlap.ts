/** How long the nodes keep serving certificates of the old CA after clients could first read the new one. */
import { X509Certificate } from 'node:crypto';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { milliseconds } from '../../shared/api/duration.ts';
import { rotationTime } from './generated.ts';
import { DAY_MS } from './issue.ts';
import { memoized } from './memoize.ts';
import { expiryOf } from './pem.ts';
import type { Certificates, SecurityState } from './state.ts';

export const NOTICE_MS = 30 * DAY_MS;

/** Enough for a large cluster to load new certificates by a rolling restart. */
const MARGIN_MS = 3 * DAY_MS;

export type Authorities = Pick<SecurityState, 'authority' | 'previousCa'>;

const subjectOf = memoized((pem: string) => new X509Certificate(pem).subject);

/** Whether the operator has replaced its own CA only because that CA is old. */
export function isUnasked({ authority }: Authorities, { announcedAt, slots: { http } }: Certificates) {
  const [old] = http.serving.cas;
  if (authority.requested || announcedAt === undefined || !old || !http.next?.cas.includes(authority.cert))
    return false;
  return subjectOf(old) === subjectOf(authority.cert) && announcedAt >= rotationTime({ cert: old });
}

/** The old CA, for as long as clients may know no other. With its key, short certificates need not end the overlap. */
export function previousCaOf(before: SecurityState | undefined, { cert: current }: SecurityState['authority']) {
  const served = before?.certificates.slots.http.serving.cas ?? [];
  const found = [before?.authority, before?.previousCa].find((ca) => ca && served.includes(ca.cert));
  return found && found.cert !== current ? { cert: found.cert, key: found.key } : undefined;
}

/** The time by which something that ends at `end` must be replaced: the margin before, but no sooner than halfway. */
export const lastSafeTime = (since: number, end: number) => end - Math.min(MARGIN_MS, Math.round((end - since) / 2));

/** When the nodes begin to serve a certificate of the new CA to clients. It is undefined if the CA is not changing. */
export function switchTime({ spec }: Cluster, authorities: Authorities, certificates: Certificates) {
  const { announcedAt, slots } = certificates;
  if (announcedAt === undefined) return undefined;
  const given = milliseconds(spec.security.tls?.caOverlap ?? '5m');
  const overlapMs = isUnasked(authorities, certificates) ? Math.max(given, NOTICE_MS) : given;
  const { previousCa, authority } = authorities;
  const isRenewed = previousCa && slots.http.next?.cas.includes(authority.cert);
  const end = isRenewed ? expiryOf(previousCa.cert) : slots.http.serving.notAfter;
  return Math.min(announcedAt + overlapMs, lastSafeTime(announcedAt, end));
}

/** The standing checks of certificates: what somebody must do before a certain time. */
import { X509Certificate } from 'node:crypto';
import { minBy } from 'es-toolkit';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { memoized } from './memoize.ts';
import { secretNames } from './names.ts';
import { isUnasked, NOTICE_MS, switchTime } from './overlap.ts';
import { bundle, certificatesIn, isTrusted, issuersOf } from './pem.ts';
import { type Credential, type SecurityState, SLOTS } from './state.ts';

const timeOf = (time: number) => new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');

/** cert-manager renews when a third of the lifetime is left, so what it renews on time raises no warning. */
function endOf({ validFromDate, validToDate }: X509Certificate) {
  const end = validToDate.getTime();
  return { end, warnAt: end - Math.min(NOTICE_MS, (end - validFromDate.getTime()) / 4) };
}

/** The ends of a certificate and of its issuers, with the root last. */
const endsOfChain = memoized((chain: string, cas: string[]) => {
  const [leaf, ...others] = certificatesIn(chain);
  return leaf ? [leaf, ...issuersOf(leaf, [...certificatesIn(bundle(cas)), ...others])].map(endOf) : [];
});

const chainsOf = ({ leaves, cas }: Credential) => Object.values(leaves).map(({ cert }) => endsOfChain(cert, cas));

const verifies = memoized(isTrusted);

function announcement(cluster: Cluster, state: SecurityState) {
  const { certificates, premadeCa } = state;
  const { next, serving } = certificates.slots.http;
  const time = switchTime(cluster, state, certificates);
  // A bundle that has only gained a CA changes nothing for clients.
  const isNew = next && !Object.values(next.leaves).every(({ cert }) => verifies(cert, serving.cas));
  if (time === undefined || !isNew) return undefined;
  const names = secretNames(cluster.name);
  const isUsers = premadeCa ?? cluster.spec.security.tls?.http?.caSecret?.name === names.ca;
  const cause = isUnasked(state, certificates) ? 'The operator is replacing its CA, which is nearing its end. ' : '';
  return `${cause}From ${timeOf(time)}, the nodes may serve certificates of a new CA. Before then, give every client ca.crt of Secret "${isUsers ? names.http : names.ca}" again: it holds both CAs.`;
}

function endingCa({ authority, certificates }: SecurityState, now: number) {
  const { serving, next } = certificates.slots.http;
  const root = next || serving.cas.includes(authority.cert) ? undefined : chainsOf(serving)[0]?.at(-1);
  if (!root || now < root.warnAt) return undefined;
  return `Your CA, which clients trust, ends at ${timeOf(root.end)}. Give clients its successor now, and then put that in the Secret that spec.security.tls.http names.`;
}

/** The operator renews a certificate that it has generated, but none of the user's issuers. */
function endingCertificate({ authority, certificates }: SecurityState, now: number) {
  const ending = SLOTS.flatMap((slot) => {
    const { serving, next } = certificates.slots[slot];
    if (next || (serving.generated && serving.cas.includes(authority.cert))) return [];
    const chains = serving.generated ? chainsOf(serving).map((ends) => ends.slice(1)) : chainsOf(serving);
    return chains.flat().flatMap(({ end, warnAt }) => (now < warnAt ? [] : [{ slot, end }]));
  });
  const first = minBy(ending, ({ end }) => end);
  if (!first) return undefined;
  return `The ${first.slot} certificate is valid only until ${timeOf(first.end)}, and the operator cannot renew it. Put a new certificate or CA in its Secret, or TLS connections will fail from then on.`;
}

export const certificateFindings = (cluster: Cluster, state: SecurityState, now: number) => ({
  CertificateExpiring: endingCertificate(state, now),
  CaChanging: announcement(cluster, state) ?? endingCa(state, now),
});

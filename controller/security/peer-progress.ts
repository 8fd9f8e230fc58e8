/** How far two linked clusters have come in trusting each other, and how long a new certificate waits for that. */
import { uniq } from 'es-toolkit';
import { listed, type Reason } from '../../shared/reason.ts';
import { isCaller } from '../remotes/links.ts';
import { connecting, type LinkState } from '../remotes/status.ts';
import { keyOf } from '../runtime/groups.ts';
import type { SecuritySources } from './desired.ts';
import { lastSafeTime } from './overlap.ts';
import { hasLoaded } from './peer-trust.ts';
import { currentCas, type Peer, presentedSubjects } from './peers.ts';
import { bundle } from './pem.ts';
import type { Certificates, Credential, Trust } from './state.ts';

/** Long enough for a rolling restart. A peer that is paused or broken must not hold up a rotation for good. */
const LONGEST_WAIT_MS = 3_600_000;

/** A peer with hot reload needs less, so an ordinary rotation raises no warning. */
const WARN_AFTER_MS = 180_000;

/** What a peer must have loaded in order to accept this certificate. Only the side that is dialled checks subjects. */
const needsOf = (owner: string, credential: Credential, dials: boolean, now: number): Trust => ({
  cas: currentCas(bundle(credential.cas), now),
  subjects: dials ? presentedSubjects(owner, credential) : [],
});

/** The peers of this operator that accept the certificate in use, and would refuse `target`. */
function laggingPeers({ cluster, peers = [], now }: SecuritySources, serving: Credential, target: Credential) {
  const lags = (link: Peer) => {
    const accepts = (credential: Credential) =>
      !!link.certificates && hasLoaded(link.certificates, needsOf(cluster.name, credential, !isCaller(link), now));
    return accepts(serving) && !accepts(target);
  };
  return uniq(peers.filter(lags).flatMap(({ peer }) => (peer ? keyOf(peer) : [])));
}

/** Whether the transport port keeps its certificate for now, because a peer would refuse the next one. */
export function waitForPeers(inputs: SecuritySources, target: Credential | undefined) {
  const { before, now } = inputs;
  const serving = before?.certificates.slots.transport.serving;
  const lagging = serving && target ? laggingPeers(inputs, serving, target) : [];
  if (!serving || lagging.length === 0) return { waits: false };
  const since = before.certificates.peers?.awaitedSince ?? now;
  const until = Math.min(since + LONGEST_WAIT_MS, lastSafeTime(since, serving.notAfter));
  const waits = now < until;
  const warning = `Waiting for ${listed(lagging)} to trust this cluster's next transport certificate. The nodes wait until ${new Date(until).toISOString()} at most, and searches may fail from then until it does.`;
  return { waits, since, warning: waits && now - since >= WARN_AFTER_MS ? warning : undefined };
}

function obstacleOf(link: Peer, name: string, own: Certificates, now: number): Reason | undefined {
  const { peer, trust, certificates: theirs } = link;
  if (!trust) return link.problem;
  const ofPeer = peer && theirs && needsOf(peer.name, theirs.slots.transport.serving, isCaller(link), now);
  // A Secret does not say which of its CAs is in use, so a link lasts while one is added.
  const isLoaded = ofPeer
    ? hasLoaded(own, ofPeer)
    : trust.cas.some((ca) => hasLoaded(own, { cas: [ca], subjects: trust.subjects }));
  if (!isLoaded) return connecting("Waiting for this cluster's nodes to trust it.");
  const ours = needsOf(name, own.slots.transport.serving, true, now);
  return theirs && !isCaller(link) && !hasLoaded(theirs, ours)
    ? connecting('Waiting for its nodes to trust this cluster.')
    : undefined;
}

export const linkStates = (peers: Peer[], name: string, own: Certificates, now: number): LinkState[] =>
  peers.map((peer) => {
    const { trust, problem, certificates, ...link } = peer;
    return { ...link, obstacle: obstacleOf(peer, name, own, now) };
  });

/** The part of the security state that follows from a cluster's links: whom its nodes trust, and what they have loaded. */
import { intersection, isEqual, isSubset, uniq } from 'es-toolkit';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import type { Entry, KeyPair } from '../../shared/contracts/jobs/security.ts';
import { digest } from '../../shared/digest.ts';
import { annotations } from '../../shared/names.ts';
import type { SecuritySources } from './desired.ts';
import { rotationTime } from './generated.ts';
import { createCa, issueLeaf } from './issue.ts';
import { bundle, expiryOf } from './pem.ts';
import { currentCas, type Peer } from './peers.ts';
import { trustedCas, trustedSubjects } from './rotation.ts';
import { type Certificates, newStamp, type PeerTrust, type Trust } from './state.ts';
import { matchesNodesDn } from './subjects.ts';

const casOf = (links: PeerTrust['links'] = []) => uniq(links.flatMap(({ cas }) => cas)).sort();
const subjectsOf = (links: PeerTrust['links'] = []) => uniq(links.flatMap(({ subjects }) => subjects)).sort();

/** What the transport port trusts besides the cluster's own CAs. The HTTP port never gets these. */
export const peerCas = ({ peers }: Certificates, now: number) =>
  peers ? [...casOf(peers.links), peers.marker.ca].filter((ca) => now < expiryOf(ca)) : [];

const digestsOf = ({ cas, subjects }: Trust) => [...cas, ...subjects].map((text) => digest(text));

/** Whether Jobs have seen that the nodes trust all of this. */
export const hasLoaded = ({ peers }: Certificates, trust: Trust) => isSubset(peers?.loaded ?? [], digestsOf(trust));

/**
 * A Job proves that a node trusts a CA by presenting a certificate of it, and no Job has a peer's key. So each version
 * of the trusted CAs includes one more, made for that version. Its key is discarded, and its one certificate is no node's.
 */
async function newMarker({ name }: Cluster, now: number): Promise<KeyPair & { ca: string }> {
  const ca = await createCa(`${name} marker ${newStamp()}`, now);
  const validity = { issuedAt: now, notAfter: expiryOf(ca.cert) };
  const leaf = await issueLeaf(ca, {
    commonName: 'marker',
    unit: newStamp(),
    names: [],
    usages: ['client'],
    ...validity,
  });
  return { ...leaf, ca: ca.cert };
}

/** A peer whose CA cannot be read for a while keeps what it had. One that no longer agrees keeps nothing. */
const wantedLinks = (peers: Peer[], before: PeerTrust | undefined, now: number) =>
  peers.flatMap(({ key, trust, refusal }) => {
    const known = refusal ? undefined : (trust ?? before?.links.find((link) => link.key === key));
    return known ? { key, cas: currentCas(bundle(known.cas), now), subjects: known.subjects } : [];
  });

/**
 * An open connection outlives its CA, and is refused only once its subject is. If the subject of a caller that the spec
 * no longer allows is still accepted for somebody else, only a restart ends its connections.
 */
function staysConnected(certificates: Certificates, gone: Trust, links: PeerTrust['links'], now: number) {
  const { transport } = certificates.slots;
  const accepted = [...trustedSubjects(transport), ...subjectsOf(links)];
  const overlaps = (subject: string) =>
    accepted.some((other) => matchesNodesDn(other, subject) || matchesNodesDn(subject, other));
  return gone.subjects.some(overlaps) && !isSubset([...trustedCas(transport, now), ...casOf(links)], gone.cas);
}

/** Beyond this many, a restart ends the connections of all former callers, so that the state stays small. */
const MOST_WITHDRAWN = 16;

const ENTRY = { file: 'nodes_dn' as const, path: ['opensearch-operator-remote-clusters'] };

/** No subject equals it. The plugin drops an empty list from an entry. */
const NOBODY = 'nobody';

const entryOf = (peers: PeerTrust | undefined): Entry => {
  const subjects = subjectsOf(peers?.links);
  return { ...ENTRY, value: { nodes_dn: subjects.length > 0 ? subjects : [NOBODY] } };
};

const earlierEntry = ({ before }: SecuritySources) => before?.accounts.managed?.find(({ file }) => file === ENTRY.file);

/**
 * The entry that holds the subjects of all callers. Only nodes that have started with the setting serve its API. It is
 * never removed, so that it is written again after a restore has brought back an older one.
 */
export function callerEntries(inputs: SecuritySources, { peers }: Certificates): Entry[] {
  const isServed = inputs.pods.every(({ metadata }) => metadata.annotations?.[annotations.dynamicSubjects]);
  return peers?.restarts && (isServed || earlierEntry(inputs)) ? [entryOf(peers)] : [];
}

interface Progress {
  /** Every running node has the CAs of the earlier state. */
  hasCas: boolean;
  /** A Job has written the entries of the earlier state. */
  hasEntries: boolean;
  awaitedSince?: number;
}

/** Gives `certificates` the trust that the links ask for. A cluster that has never had a link gets nothing. */
export async function withPeerTrust(
  inputs: SecuritySources,
  certificates: Certificates,
  { hasCas, hasEntries, awaitedSince }: Progress,
): Promise<Certificates> {
  const { cluster, peers = [], now } = inputs;
  const before = inputs.before?.certificates.peers;
  const links = wantedLinks(peers, before, now);
  const allows = !!cluster.spec.allowRemoteClusters?.length;
  if (!before && links.length === 0 && !allows) return certificates;

  const gone = [
    ...(before?.withdrawn ?? []).filter(({ key }) => !links.some((link) => link.key === key)),
    ...(before?.links ?? []).filter(
      ({ key, subjects }) => subjects.length > 0 && !links.some((link) => link.key === key),
    ),
  ];
  const mustCut = gone.length > MOST_WITHDRAWN || gone.some((trust) => staysConnected(certificates, trust, links, now));
  const isSame = before && isEqual(casOf(before.links), casOf(links)) && now < rotationTime({ cert: before.marker.ca });
  const seen = digestsOf({
    cas: hasCas ? casOf(before?.links) : [],
    subjects: hasEntries && earlierEntry(inputs) ? subjectsOf(before?.links) : [],
  });
  const wanted = digestsOf({ cas: casOf(links), subjects: subjectsOf(links) });
  return {
    ...certificates,
    // A new cluster's nodes start with these CAs.
    ...(!isSame && inputs.before && { stamp: newStamp(), verified: false }),
    peers: {
      links,
      withdrawn: mustCut ? [] : gone,
      marker: isSame ? before.marker : await newMarker(cluster, now),
      loaded: intersection(wanted, [...(before?.loaded ?? []), ...seen]),
      restarts: Math.max((before?.restarts ?? 0) + Number(mustCut), Number(allows)),
      awaitedSince,
    },
  };
}

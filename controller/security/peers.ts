/** Reads what a cluster must trust of the clusters that it is linked with. Only certificates and subjects are taken. */
import { attempt, uniq } from 'es-toolkit';
import { nodeSubject } from '../../shared/api/cluster/remote-spec.ts';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { secrets } from '../../shared/kubernetes/kinds.ts';
import { labels } from '../../shared/names.ts';
import type { Reason } from '../../shared/reason.ts';
import { isCaller, type Link } from '../remotes/links.ts';
import { connecting } from '../remotes/status.ts';
import type { ReconcileContext } from '../runtime/context.ts';
import { memoized } from './memoize.ts';
import { nodeSubjects, secretNames } from './names.ts';
import { bundle, certificatesIn } from './pem.ts';
import { credentialsOf } from './rotation.ts';
import { type Certificates, type Credential, parseSecurityState, type Trust } from './state.ts';
import type { Store } from './store.ts';
import { pluginSubject } from './subjects.ts';
import { UnusableError, type UserSecret, userSecret } from './user-secret.ts';

const MAX_CA_KIB = 16;
const MAX_SUBJECTS = 128;

export interface Peer extends Link {
  /** Absent if there is a refusal or a problem. */
  trust?: Trust;
  problem?: Reason;
  /** Those of a peer of this operator. */
  certificates?: Certificates;
}

const datedIn = memoized((text: string) =>
  (attempt(() => certificatesIn(text))[1] ?? []).map((one) => ({
    pem: one.toString(),
    from: one.validFromDate.getTime(),
    to: one.validToDate.getTime(),
  })),
);

/** One CA outside its validity period would keep a node from starting, and from reloading any certificate. */
export const currentCas = (text: string, now: number) =>
  uniq(datedIn(text).flatMap(({ pem, from, to }) => (from <= now && now < to ? pem : [])));

function usableCas(text: string, now: number, invalid: (fault: string) => Error) {
  if (text.length > MAX_CA_KIB * 1024) throw invalid(`may have at most ${MAX_CA_KIB} KiB`);
  const cas = currentCas(text, now);
  if (cas.length === 0) throw invalid('must hold whole certificates, as PEM, of which one is valid now');
  return cas;
}

export const readPeerCa = (secret: UserSecret, now = Date.now()) =>
  usableCas(secret.text('ca.crt'), now, (fault) => secret.invalid(`ca.crt ${fault}`));

/** The subjects that the nodes present. The cluster's `nodesDn` is left out: it may match nodes of other clusters. */
export const presentedSubjects = (cluster: string, { generated, leaves }: Credential) =>
  generated ? nodeSubjects(cluster) : uniq(Object.values(leaves).map(({ cert }) => pluginSubject(cert)));

/** The peer's owner can write its state, so nothing in it is taken unchecked. */
function trustIn({ slots: { transport } }: Certificates, link: Link, now: number): Trust {
  const invalid = (fault: string) => new UnusableError('RemoteUnusable', `Its transport ${fault}.`);
  const cas = usableCas(bundle(credentialsOf(transport).flatMap(({ cas }) => cas)), now, (fault) =>
    invalid(`CAs ${fault}`),
  );
  if (!isCaller(link)) return { cas, subjects: [] };
  const [, all] = attempt(() => uniq(credentialsOf(transport).flatMap((one) => presentedSubjects(link.name, one))));
  const subjects = nodeSubject.array().max(MAX_SUBJECTS).safeParse(all).data;
  if (subjects) return { cas, subjects };
  throw invalid(`certificates may have ${MAX_SUBJECTS} subjects, each of at most 256 characters and without a $`);
}

async function readPeer(context: ReconcileContext, store: Store, link: Link, now: number): Promise<Peer> {
  const { peer, caSecret = '', field, name } = link;
  if (!peer) {
    const secret = userSecret(await store.find(caSecret), caSecret, `spec.${field}[${name}].caSecret`);
    const subjects = isCaller(link) ? (link.nodesDn ?? nodeSubjects(name)) : [];
    return { ...link, trust: { cas: readPeerCa(secret, now), subjects } };
  }
  // The peer's state changes when it gives or takes back its consent, so following it also brings a prompt reconcile.
  const ref = { ...peer, name: secretNames(peer.name).state };
  const secret = context.cache.get(clusters, peer) && (await context.follow(secrets, ref));
  if (link.refusal) return link;
  const isIts = secret?.metadata.labels?.[labels.cluster] === peer.name;
  const certificates = isIts ? parseSecurityState(secret)?.certificates : undefined;
  if (!certificates) return { ...link, problem: connecting('Waiting for its certificates to be issued.') };
  return { ...link, certificates, trust: trustIn(certificates, link, now) };
}

export const readPeers = (context: ReconcileContext, store: Store, links: Link[], now: number) =>
  Promise.all(
    links.map((link) =>
      readPeer(context, store, link, now).catch((error: unknown): Peer => {
        if (!(error instanceof UnusableError)) throw error;
        return { ...link, problem: error.problem };
      }),
    ),
  );

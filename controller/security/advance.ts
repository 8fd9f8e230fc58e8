import { compact, intersection } from 'es-toolkit';
import { type Cluster, clusters } from '../../shared/api/cluster/resource.ts';
import { claims } from '../../shared/kubernetes/kinds.ts';
import { type Entry, entryId } from '../../shared/contracts/jobs/security.ts';
import { annotations, labels } from '../../shared/names.ts';
import type { Reason } from '../../shared/reason.ts';
import type { Context } from '../runtime/context.ts';
import { advanceAccounts, firstAccounts, hasAdmin } from './accounts.ts';
import { type ClientProblems, wantedClients } from './clients.ts';
import { type LoginSource, readDesiredSecurity, type SecuritySources, wantedCredential } from './desired.ts';
import { rotationTime, wantedAuthority } from './generated.ts';
import { isRunning, stampIn } from './jobs.ts';
import { lostCa } from './loss.ts';
import { wantedManaged } from './managed.ts';
import { reloads } from './mounts.ts';
import { type Authorities, previousCaOf, switchTime } from './overlap.ts';
import { waitForPeers } from './peer-progress.ts';
import { withPeerTrust } from './peer-trust.ts';
import { expiryOf } from './pem.ts';
import { wantedProviders } from './providers.ts';
import { withInterimCertificate } from './recognition.ts';
import { type Renewal, renewedAuthority } from './renewal.ts';
import { advanceCertificates, firstCertificates, trustedCas } from './rotation.ts';
import { type Certificates, type Credential, type SecurityState, type Slot, SLOTS } from './state.ts';

export interface SecurityProgress {
  /** For each operation, the key of the Job that last succeeded. */
  applied: Record<string, string>;
  /** The key of a `security` Job that has set the admin's password, but not every entry of the user's files. */
  refused?: string;
  formed: boolean;
  renewal?: Renewal;
}

type Credentials = Partial<Record<Slot, Credential>>;

/** While clients read the new CA, the old one still renews its certificates, and signs those of new nodes. */
async function signedByPrevious(inputs: SecuritySources, { authority, previousCa }: Authorities, wanted: Credentials) {
  const credentials: Credentials = {};
  if (!previousCa || inputs.now >= expiryOf(previousCa.cert)) return credentials;
  for (const slot of SLOTS) {
    const serving = inputs.before?.certificates.slots[slot].serving;
    if (!serving?.cas.includes(previousCa.cert) || !wanted[slot]?.generated) continue;
    if (!wanted[slot].cas.includes(authority.cert)) continue;
    const renewed = await wantedCredential(inputs, slot, { ...authority, ...previousCa });
    // Peers learn a new subject from the next certificate, and one that the user has removed must not stay trusted.
    credentials[slot] = { ...renewed, subjects: intersection(serving.subjects, renewed.subjects) };
  }
  return credentials;
}

/** Volumes kept from an earlier cluster already hold a security index, so OpenSearch ignores the initial files. */
async function hasNeverRun({ kubernetes }: Context, { cluster, pods }: SecuritySources, { formed }: SecurityProgress) {
  if (formed || pods.length > 0) return false;
  const kept = await kubernetes.list(claims, cluster.namespace, { labelSelector: `${labels.cluster}=${cluster.name}` });
  return kept.length === 0;
}

/** Computes the next security state. A new cluster has none until all the Secrets that it needs are usable. */
export async function advanceSecurityState(
  context: Context,
  inputs: SecuritySources,
  progress: SecurityProgress,
): Promise<{
  state?: SecurityState;
  problems: Reason[];
  clientProblems?: ClientProblems;
  loginSource: LoginSource | Reason;
  peerWarning?: string;
}> {
  const { cluster, before, pods, now } = inputs;
  const request = context.cache.get(clusters, cluster)?.metadata.annotations?.[annotations.rotateCa];
  const current = await wantedAuthority(before?.authority, { name: cluster.name, request, now });
  const authority = await renewedAuthority(current, progress.renewal, cluster.name, now);
  const { problems, loginSource, ...wanted } = await readDesiredSecurity(inputs, authority);
  const { clients, clientProblems } = await wantedClients(inputs);
  const { premadeCa, ...lost } = await lostCa(inputs, authority, wanted);
  const { providers, problems: ofProviders } = await wantedProviders(inputs);
  problems.push(...lost.problems, ...ofProviders);
  const isComplete = ofProviders.length === 0 && !!wanted.entries;
  const managedWith = (admin: string, entries: Entry[], certificates: Certificates) =>
    wantedManaged(context, inputs, { providers, isComplete, admin, clients, entries, certificates });
  if (before) {
    const usable = { ...wanted };
    for (const slot of lost.slots) usable[slot] = undefined;
    const idle = !progress.formed || !pods.some(isRunning);
    const workable =
      idle || !reloads(cluster)
        ? before.certificates
        : await withInterimCertificate(inputs, before.certificates, usable.transport, authority);
    const authorities = { authority, previousCa: previousCaOf(before, authority) };
    const verifiedStamp = stampIn(progress.applied.certificates);
    const forPeers = waitForPeers(inputs, usable.transport);
    const own = advanceCertificates(workable, usable, {
      now,
      switchTime: (pending) => switchTime(cluster, authorities, pending),
      meanwhile: await signedByPrevious(inputs, authorities, usable),
      formed: progress.formed,
      verifiedStamp,
      idle,
      awaitsPeers: forPeers.waits,
    });
    const certificates = await withPeerTrust(inputs, own, {
      hasCas: !pods.some(isRunning) || before.certificates.verified || verifiedStamp === before.certificates.stamp,
      hasEntries: progress.applied.security === before.accounts.stamp,
      awaitedSince: forPeers.since,
    });
    const formsAgain = !progress.formed && hasAdmin(before.accounts);
    const outcome = { applied: progress.applied.security, refused: progress.refused, formsAgain };
    const { username } = wanted.login ?? before.accounts.admin;
    const managed = managedWith(username, wanted.entries ?? before.accounts.entries, certificates);
    const accounts = await advanceAccounts(before.accounts, { ...wanted, managed }, clients, outcome);
    const state = { ...authorities, certificates, accounts, premadeCa };
    return { state, problems, clientProblems, loginSource, peerWarning: forPeers.warning };
  }
  const { transport, http, admin, login, entries } = wanted;
  if (!transport || !http || !admin || !login || !entries || !isComplete) return { problems, loginSource };
  const own = firstCertificates({ transport, http, admin }, pods.length === 0);
  const certificates = await withPeerTrust(inputs, own, { hasCas: false, hasEntries: false });
  const isNew = await hasNeverRun(context, inputs, progress);
  const managed = managedWith(login.username, entries, certificates);
  const first = await firstAccounts(login, entries, clients, isNew && !cluster.spec.adopt, managed);
  // The other operator has applied these files, and users may have changed their passwords or roles since.
  const inherits = isNew && cluster.spec.adopt?.from === 'Operator' && entries.length > 0;
  const accounts = { ...first, ...(inherits && { inherited: entries.map(entryId) }) };
  return { state: { authority, certificates, accounts, premadeCa }, problems, clientProblems, loginSource };
}

/** The next time at which a certificate or CA needs a reconcile, even if nothing else changes. */
export function dueTime(cluster: Cluster, state: SecurityState, now: number) {
  const { authority, certificates } = state;
  const ofSlots = Object.values(certificates.slots).flatMap((slot) => [
    ...compact([slot.serving, slot.next]).flatMap(({ notAfter, generated }) => [notAfter, generated?.renewAt]),
    ...trustedCas(slot, now).map((ca) => expiryOf(ca)),
  ]);
  const times = compact([rotationTime(authority), switchTime(cluster, state, certificates), ...ofSlots]);
  return new Date(Math.min(...times.filter((time) => time > now))).toISOString();
}

import { compact, pick, union } from 'es-toolkit';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { providers, PROVIDERS_FILE } from '../../shared/contracts/jobs/providers.ts';
import { type CertificatesInput, LOGIN_FILE } from '../../shared/contracts/jobs/security.ts';
import { annotations } from '../../shared/names.ts';
import { initialFiles, securityInput } from './accounts.ts';
import { clientCopies } from './clients.ts';
import { secretNames, SHARED } from './names.ts';
import { peerCas } from './peer-trust.ts';
import { bundle, isTrusted } from './pem.ts';
import { fallbackLogin } from './recognition.ts';
import { trustedCas } from './rotation.ts';
import type { Served } from './served.ts';
import { type Certificates, type Credential, type SecurityState, SLOTS, type SlotState } from './state.ts';
import type { SecretContent } from './store.ts';

export const INPUT_FILES = { security: 'security.json', certificates: 'certificates.json' };

/** The CAs that a node trusts on each port. The admin certificate is presented on the HTTP port. */
export function nodeTrust(certificates: Certificates, now: number) {
  const { transport, http, admin } = certificates.slots;
  return {
    transport: union(trustedCas(transport, now), peerCas(certificates, now)),
    http: union(trustedCas(http, now), trustedCas(admin, now)),
  };
}

const leafFiles = ({ leaves }: Pick<Credential, 'leaves'>, prefix = '') =>
  Object.fromEntries(
    Object.entries(leaves).flatMap(([baseName, { cert, key }]) => [
      [`${prefix}${baseName}.crt`, cert] as const,
      [`${prefix}${baseName}.key`, key] as const,
    ]),
  );

function nodeFiles({ certificates, accounts }: SecurityState, now: number) {
  const { transport, http } = certificates.slots;
  const trust = nodeTrust(certificates, now);
  const leaves = [...transport.retired, transport.serving].flatMap((credential) => Object.entries(credential.leaves));
  return {
    ...leafFiles({ leaves: Object.fromEntries(leaves) }, 'transport-'),
    ...leafFiles(http.serving, 'http-'),
    'transport-ca.crt': bundle(trust.transport),
    'http-ca.crt': bundle(trust.http),
    ...initialFiles(accounts),
  };
}

function certificatesInput(certificates: Certificates, now: number): CertificatesInput {
  const trust = nodeTrust(certificates, now);
  const checksFor = ({ serving, next, dropped }: SlotState, cas: string[]) => ({
    accepted: compact([serving, next]).flatMap(({ leaves }) => Object.values(leaves).slice(0, 1)),
    refused: dropped.filter(({ cert }) => !isTrusted(cert, cas)),
  });
  const { stamp, slots, peers } = certificates;
  const transport = checksFor(slots.transport, trust.transport);
  if (peers) transport.accepted.unshift(pick(peers.marker, ['cert', 'key']));
  return { stamp, transport, http: checksFor(slots.admin, trust.http) };
}

const workerFiles = ({ certificates, accounts }: SecurityState, login: string | undefined, now: number) => ({
  ...(login && { [LOGIN_FILE]: login }),
  ...leafFiles(certificates.slots.admin.serving),
  'ca.crt': bundle(trustedCas(certificates.slots.http, now)),
  [INPUT_FILES.security]: JSON.stringify(securityInput(accounts)),
  ...(accounts.providers && { [PROVIDERS_FILE]: JSON.stringify(providers.parse(accounts.providers)) }),
  ...(!certificates.verified && { [INPUT_FILES.certificates]: JSON.stringify(certificatesInput(certificates, now)) }),
});

/** A tool that signs with `ca.key` expects the matching certificate to come first in `ca.crt`. */
function caFiles({ authority, certificates }: SecurityState, now: number) {
  const cas = trustedCas(certificates.slots.http, now);
  if (!cas.includes(authority.cert)) return { 'ca.crt': bundle(cas) };
  return { 'ca.crt': bundle([authority.cert, ...cas]), 'ca.key': authority.key };
}

/** A Secret that the spec names is the user's, even before it exists. */
function namedBySpec({ spec: { security } }: Cluster) {
  const layers = compact([security.tls?.transport, security.tls?.http]);
  const { adminSecret, adminCredentialsSecret, securityConfigSecret } = security.config ?? {};
  const ofLayers = layers.flatMap(({ generate, secret, caSecret }) => [generate ? undefined : secret, caSecret]);
  return [...ofLayers, adminSecret, adminCredentialsSecret, securityConfigSecret].map((ref) => ref?.name);
}

/** The Secrets derived from the state, in write order: clients must trust a CA before a node can serve under it. */
export function derivedSecrets(cluster: Cluster, state: SecurityState, served: Served, now: number): SecretContent[] {
  const names = secretNames(cluster.name);
  const { slots } = state.certificates;
  const certificates = SLOTS.map((slot) => ({
    name: names[slot],
    files: {
      ...leafFiles(slots[slot].serving),
      'ca.crt': bundle(trustedCas(slots[slot === 'admin' ? 'http' : slot], now)),
    },
  }));
  const forUsers = [...(state.premadeCa ? [] : [{ name: names.ca, files: caFiles(state, now) }]), ...certificates];
  return [
    ...forUsers.filter(({ name }) => !namedBySpec(cluster).includes(name)),
    ...clientCopies(cluster, state, now),
    { name: names.worker, files: workerFiles(state, fallbackLogin(cluster, state), now) },
    { name: names.node, files: nodeFiles(state, now), annotations: { [annotations.served]: JSON.stringify(served) } },
  ];
}

export const leafFor = ({ leaves }: Credential, node: string) => leaves[SHARED] ?? leaves[node];

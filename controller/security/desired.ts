import { randomBytes } from 'node:crypto';
import { compact, intersection, range, uniq, uniqBy } from 'es-toolkit';
import type { Stored } from '../../shared/kubernetes/api.ts';
import type { Pod } from '../../shared/kubernetes/kinds.ts';
import { labels, nodeName } from '../../shared/names.ts';
import type { Reason } from '../../shared/reason.ts';
import { readLogin } from './accounts.ts';
import { readFiles } from './files.ts';
import { generatedCredential, signerOf } from './generated.ts';
import { defaultAdminName, type DnsScope, secretNames, SHARED } from './names.ts';
import type { Peer } from './peers.ts';
import { recognises } from './recognition.ts';
import type { Authority, Credential, SecurityState, Slot } from './state.ts';
import type { Found, Store } from './store.ts';
import { opensslSubject, pluginSubject } from './subjects.ts';
import { readSigner, readSupplied } from './supplied.ts';
import { UnusableError, userSecret } from './user-secret.ts';

/** During a rotation the state holds two certificates for each node, and a Secret is limited to 1 MiB. */
const MAX_NODE_CERTIFICATES = 100;

export interface SecuritySources extends DnsScope {
  store: Store;
  pods: Stored<Pod>[];
  before: SecurityState | undefined;
  exposedHosts?: string[];
  peers?: Peer[];
  now: number;
}

const readUserSecret = async ({ store }: SecuritySources, name: string, field: string) =>
  userSecret(await store.find(name), name, `spec.security.${field}`);

const plannedNodes = ({ cluster }: SecuritySources) =>
  cluster.spec.nodePools.flatMap(({ component, replicas }) =>
    range(replicas).map((ordinal) => [nodeName(cluster.name, component, ordinal), component] as const),
  );

/** Includes the pods that are being removed, because they still need a valid certificate. */
const allNodes = (inputs: SecuritySources) => [
  ...plannedNodes(inputs),
  ...inputs.pods.map(({ metadata }) => [metadata.name, metadata.labels?.[labels.pool] ?? ''] as const),
];

/** The Secrets that the spec names for a slot's certificate and for its CA. */
function sourceOf({ cluster }: SecuritySources, slot: Slot) {
  const { tls, config } = cluster.spec.security;
  const port = slot === 'transport' ? slot : 'http';
  const layer = tls?.[port];
  const own = layer?.generate ? undefined : layer?.secret?.name;
  const ca = { name: layer?.caSecret?.name, field: `tls.${port}.caSecret` };
  if (slot !== 'admin') return { own: { name: own, field: `tls.${port}.secret` }, ca };
  // A supplied HTTP certificate comes without a CA key, so the operator's own CA signs the admin certificate.
  return { own: { name: config?.adminSecret?.name, field: 'config.adminSecret' }, ca, ownCaOnly: Boolean(own) };
}

async function signerFor(inputs: SecuritySources, slot: Slot, authority: Authority) {
  const { store, cluster, now } = inputs;
  const { ca, ownCaOnly } = sourceOf(inputs, slot);
  if (ownCaOnly) return signerOf(authority);
  if (ca.name) return readSigner(await readUserSecret(inputs, ca.name, ca.field), now);
  const name = secretNames(cluster.name).ca;
  const premade = await store.find(name);
  if (!store.isForeign(premade)) return signerOf(authority);
  return readSigner(userSecret(premade, name, "not the operator's, so taken as the cluster's CA"), now);
}

async function suppliedCredential(
  inputs: SecuritySources,
  slot: Slot,
  name: string,
  perNode: boolean,
  existing: Credential[],
) {
  const { own, ca } = sourceOf(inputs, slot);
  const secret = await readUserSecret(inputs, name, own.field);
  const hasOwnCa = slot === 'admin' && secret.data['ca.crt']?.length;
  const caSecret = ca.name && !hasOwnCa ? await readUserSecret(inputs, ca.name, ca.field) : undefined;
  const nodes = perNode ? plannedNodes(inputs).map(([node]) => node) : undefined;
  const read = readSupplied(slot, { secret, caSecret, nodes }, inputs.now);
  const extended = existing.find(({ leaves }) =>
    Object.entries(leaves).every(([baseName, { cert }]) => read.leaves[baseName]?.cert === cert),
  );
  return { ...read, id: extended?.id ?? read.id };
}

async function generated(
  inputs: SecuritySources,
  slot: Slot,
  authority: Authority,
  perNode: boolean,
  existing: Credential[],
) {
  const nodes = Object.fromEntries(allNodes(inputs));
  if (perNode && Object.keys(nodes).length > MAX_NODE_CERTIFICATES) {
    const limit = `spec.security.tls.transport.perNode serves at most ${MAX_NODE_CERTIFICATES} nodes. Remove it.`;
    throw new UnusableError('TooManyCertificates', limit);
  }
  const pools = uniq([...inputs.cluster.spec.nodePools.map(({ component }) => component), ...Object.values(nodes)]);
  const signer = await signerFor(inputs, slot, authority);
  return generatedCredential(
    { ...inputs, slot, signer, pools, renewal: authority.renewals?.at(-1), nodes: perNode ? nodes : undefined },
    existing,
  );
}

/**
 * A new subject restarts the nodes, so a stored spelling stays for as long as it works. With a single node, any spelling
 * of its subject does. Nodes' own certificates must match `nodesDn`, or the nodes could not join each other.
 */
function suppliedSubjects(
  inputs: SecuritySources,
  slot: 'transport' | 'admin',
  { leaves, subjects }: Credential,
  extra: string[],
  existing: Credential[],
) {
  const isAlone = slot === 'transport' && existing.length > 0 && new Map(allNodes(inputs)).size === 1;
  const works = (own: string[], cert: string) => isAlone || recognises(inputs.cluster, slot, [...own, ...extra], cert);
  const shared = leaves[SHARED]?.cert;
  if (shared) {
    const spelling = opensslSubject(shared);
    return existing.some((one) => one.subjects.includes(spelling)) && works([spelling], shared) ? [spelling] : subjects;
  }
  const [node, leaf] = Object.entries(leaves).find(([, { cert }]) => !works([], cert)) ?? [];
  if (!leaf) return subjects;
  throw new UnusableError(
    'SecretInvalid',
    `No entry of spec.security.tls.transport.nodesDn matches ${node}.crt, whose subject OpenSearch reads as "${pluginSubject(leaf.cert)}". Add a pattern that does.`,
  );
}

export async function wantedCredential(inputs: SecuritySources, slot: Slot, authority: Authority): Promise<Credential> {
  const { transport, http } = inputs.cluster.spec.security.tls ?? {};
  const state = inputs.before?.certificates.slots[slot];
  const existing = compact([state?.next, state?.serving]);
  const perNode = slot === 'transport' && transport?.perNode === true;
  const { name } = sourceOf(inputs, slot).own;
  const credential = name
    ? await suppliedCredential(inputs, slot, name, perNode, existing)
    : await generated(inputs, slot, authority, perNode, existing);
  const extraSubjects = { transport: [transport?.nodesDn], http: [], admin: [http?.adminDn, transport?.adminDn] }[slot];
  const extra = compact(extraSubjects).flat();
  const own =
    name && slot !== 'http' ? suppliedSubjects(inputs, slot, credential, extra, existing) : credential.subjects;
  return { ...credential, subjects: uniq([...own, ...extra]).sort() };
}

function distinctFromNodes(admin: Credential, transport: Credential | undefined) {
  const subjectsOf = ({ subjects, leaves }: Credential) => [
    ...subjects,
    ...compact([leaves[SHARED]]).map(({ cert }) => pluginSubject(cert)),
  ];
  const [shared] = transport ? intersection(subjectsOf(admin), subjectsOf(transport)) : [];
  if (!shared) return admin;
  const fault = `"${shared}" is the subject of both an admin and a node, which OpenSearch refuses.`;
  throw new UnusableError('AdminIsNode', `${fault} Give the admin a certificate of its own.`);
}

/** The Secret that holds the admin's password, as it was read. */
export interface LoginSource {
  name: string;
  version: string | undefined;
}

function loginIn(secret: Found, name: string, role: string) {
  const source: LoginSource = { name, version: secret?.metadata.resourceVersion };
  return { login: readLogin(userSecret(secret, name, role)), source };
}

/** The generated Secret is the source of the password. The operator writes it only once, so a user may edit it. */
async function wantedLogin(inputs: SecuritySources) {
  const { store, cluster, before } = inputs;
  const given = cluster.spec.security.config?.adminCredentialsSecret?.name;
  if (given) return loginIn(await store.find(given), given, 'spec.security.config.adminCredentialsSecret');
  const name = secretNames(cluster.name).password;
  const defaultName = defaultAdminName(cluster.spec);
  const { username = defaultName, password = randomBytes(24).toString('base64url') } = before?.accounts.admin ?? {};
  const secret = (await store.find(name)) ?? (await store.write(undefined, { name, files: { username, password } }));
  return loginIn(secret, name, "the admin's password");
}

async function wantedEntries(inputs: SecuritySources) {
  const name = inputs.cluster.spec.security.config?.securityConfigSecret?.name;
  return name ? readFiles(await readUserSecret(inputs, name, 'config.securityConfigSecret')) : [];
}

/** Reads what the spec and the user's Secrets ask for. An unusable part is undefined and adds to `problems`. */
export async function readDesiredSecurity(inputs: SecuritySources, authority: Authority) {
  const problems: Reason[] = [];
  function note(error: unknown) {
    if (!(error instanceof UnusableError)) throw error;
    problems.push(error.problem);
    return error.problem;
  }
  const usable = <T>(read: () => Promise<T>) => read().catch((error: unknown) => void note(error));
  const transport = await usable(() => wantedCredential(inputs, 'transport', authority));
  const http = await usable(() => wantedCredential(inputs, 'http', authority));
  const admin = await usable(async () =>
    distinctFromNodes(await wantedCredential(inputs, 'admin', authority), transport),
  );
  const { login, source } = await wantedLogin(inputs).catch((error: unknown) => ({
    login: undefined,
    source: note(error),
  }));
  const entries = await usable(() => wantedEntries(inputs));
  const distinct = uniqBy(problems, ({ message }) => message);
  return { transport, http, admin, login, loginSource: source, entries, problems: distinct };
}

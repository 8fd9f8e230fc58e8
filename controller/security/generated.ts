import { compact, difference, union, uniq } from 'es-toolkit';
import { milliseconds } from '../../shared/api/duration.ts';
import type { KeyPair } from '../../shared/contracts/jobs/security.ts';
import { digest } from '../../shared/digest.ts';
import { createCa, DAY_MS, issueLeaf } from './issue.ts';
import {
  adminName,
  adoptedNames,
  type DnsScope,
  nodeSubjects,
  poolNames,
  serviceNames,
  SHARED,
  subjectOf,
} from './names.ts';
import { expiryOf } from './pem.ts';
import { type Authority, type Credential, newStamp, type Slot } from './state.ts';
import { type Signer, USAGES_OF } from './supplied.ts';

const CA_ROTATION_LEAD_MS = 730 * DAY_MS;
const REMEMBERED_REQUESTS = 20;

export const rotationTime = ({ cert }: Pick<KeyPair, 'cert'>) => expiryOf(cert) - CA_ROTATION_LEAD_MS;

export const signerOf = ({ cert, key }: KeyPair): Signer => ({ cert, key, cas: [cert], notAfter: expiryOf(cert) });

/** Keeps the cluster's own CA, unless it is close to expiry or the user has asked for a new one. */
export async function wantedAuthority(
  current: Authority | undefined,
  { name, request, now }: { name: string; request: string | undefined; now: number },
): Promise<Authority> {
  const earlier = current?.requests ?? [];
  const asked = request && !earlier.includes(request) ? [request] : [];
  if (current && asked.length === 0 && now < rotationTime(current)) return current;
  const requests = [...earlier, ...asked].slice(-REMEMBERED_REQUESTS);
  return { ...current, ...(await createCa(name, now)), requests, requested: asked.length > 0 || undefined };
}

interface CredentialRequest extends DnsScope {
  slot: Slot;
  signer: Signer;
  pools: string[];
  /** The pool of each node. Set only if each node has its own certificate. */
  nodes?: Record<string, string>;
  /** What `spec.expose` adds to the HTTP certificate. */
  exposedHosts?: string[];
  /** Changes when a user asks for new certificates. */
  renewal?: string;
  now: number;
}

function lifetimeOf({ cluster, slot }: CredentialRequest) {
  const { transport, http } = cluster.spec.security.tls ?? {};
  const { duration = '8760h', rotateDaysBeforeExpiry = 0 } = (slot === 'transport' ? transport : http) ?? {};
  return { lifetimeMs: milliseconds(duration), leadMs: rotateDaysBeforeExpiry * DAY_MS };
}

function renewalTime(request: CredentialRequest, issuedAt: number, notAfter: number) {
  // A certificate cannot outlive its CA, so renewing this one would gain nothing.
  if (notAfter >= request.signer.notAfter) return undefined;
  const { lifetimeMs, leadMs } = lifetimeOf(request);
  // A lead time as long as the lifetime would make the operator renew in a loop.
  return notAfter - (leadMs > 0 && leadMs < lifetimeMs ? leadMs : Math.round((notAfter - issuedAt) / 3));
}

function commonNames(request: CredentialRequest) {
  if (request.slot === 'admin') return [];
  const custom = request.slot === 'http' ? request.cluster.spec.security.tls?.http?.customFQDN : undefined;
  const own = compact([...serviceNames(request), custom, 'localhost', '127.0.0.1']);
  const dialled = uniq(compact((request.cluster.spec.allowRemoteClusters ?? []).map(({ host }) => host))).sort();
  const more = request.slot === 'http' ? union(request.exposedHosts ?? [], adoptedNames(request)) : dialled;
  return [...own, ...difference(more, own)];
}

/** Nodes trust both the shared and the per-node subject from the start, so that `perNode` can change later. */
const subjectsOf = ({ slot, cluster: { name } }: CredentialRequest) =>
  ({
    transport: nodeSubjects(name),
    http: [],
    admin: [subjectOf(name, adminName(name))],
  })[slot];

/** Adds what new pools and nodes need. Keys and validity stay the same, so running nodes need no reload. */
async function completeLeaves(request: CredentialRequest, base: Credential, issuedAt: number, pools: string[]) {
  const { cluster, slot, signer, nodes } = request;
  const issue = (commonName: string, ofPools: string[], key?: string) =>
    issueLeaf(signer, {
      commonName,
      unit: cluster.name,
      names: union(
        commonNames(request),
        ofPools.flatMap((pool) => poolNames(request, pool)),
      ),
      usages: USAGES_OF[slot],
      issuedAt,
      notAfter: base.notAfter,
      key,
    });
  const leaves = { ...base.leaves };
  for (const [node, pool] of Object.entries(nodes ?? {})) leaves[node] ??= await issue(node, [pool]);
  if (!nodes && (!leaves[SHARED] || difference(pools, base.generated?.pools ?? []).length > 0)) {
    leaves[SHARED] = await issue(slot === 'admin' ? adminName(cluster.name) : cluster.name, pools, leaves[SHARED]?.key);
  }
  return leaves;
}

/** Reuses one of `existing` if it matches the request and is not due for renewal. Otherwise issues a new one. */
export async function generatedCredential(request: CredentialRequest, existing: Credential[]): Promise<Credential> {
  const { signer, now, nodes } = request;
  const { lifetimeMs } = lifetimeOf(request);
  const recipe = digest([signer.cert, lifetimeMs, commonNames(request), Boolean(nodes), ...compact([request.renewal])]);
  const kept = existing.find(
    ({ generated, notAfter }) =>
      generated?.recipe === recipe && now < (renewalTime(request, generated.issuedAt, notAfter) ?? notAfter),
  );
  // The times in a certificate are whole seconds.
  const issuedAt = kept?.generated?.issuedAt ?? now - (now % 1000);
  const base = {
    ...(kept ?? { id: newStamp(), leaves: {}, notAfter: Math.min(issuedAt + lifetimeMs, signer.notAfter) }),
    cas: signer.cas,
    subjects: subjectsOf(request),
  };
  const pools = request.slot === 'admin' ? [] : union(kept?.generated?.pools ?? [], request.pools);
  return {
    ...base,
    leaves: await completeLeaves(request, base, issuedAt, pools),
    generated: { recipe, issuedAt, renewAt: renewalTime(request, issuedAt, base.notAfter), pools },
  };
}

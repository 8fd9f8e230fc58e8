import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { providers } from '../../shared/contracts/jobs/providers.ts';
import { entry, entryRef, keyPair } from '../../shared/contracts/jobs/security.ts';
import { parseJson } from '../../shared/json.ts';
import type { Secret } from '../../shared/kubernetes/kinds.ts';

export const SLOTS = ['transport', 'http', 'admin'] as const;
export type Slot = (typeof SLOTS)[number];

/** A certificate, with what its peers must know in order to accept it. */
const credential = z.object({
  /** Stays the same when the credential only gains a pool's names or a new node's leaf, which no running node needs. */
  id: z.string(),
  /** Keyed by base file name: `SHARED`, or the name of each node. */
  leaves: z.record(z.string(), keyPair),
  cas: z.array(z.string()),
  subjects: z.array(z.string()),
  notAfter: z.number(),
  generated: z
    .object({ recipe: z.string(), issuedAt: z.number(), renewAt: z.number().optional(), pools: z.array(z.string()) })
    .optional(),
});
export type Credential = z.infer<typeof credential>;

const slot = z.object({
  serving: credential,
  /** Trusted already, and served once every node is known to trust it. */
  next: credential.optional(),
  /** Still trusted, until no node serves them any more. */
  retired: z.array(credential),
  /** No longer trusted. They are kept so that a Job can check that nodes refuse them. */
  dropped: z.array(keyPair),
});
export type SlotState = z.infer<typeof slot>;

const trust = z.object({ cas: z.array(z.string()), subjects: z.array(z.string()) });
export type Trust = z.infer<typeof trust>;

const peerTrust = z.object({
  /** For each link that both sides have agreed to. Only a caller has subjects. */
  links: z.array(trust.extend({ key: z.string() })),
  /** The callers that the spec has dropped since the last of `restarts`. Their connections may still be open. */
  withdrawn: z.array(trust.extend({ key: z.string() })).default([]),
  /** A certificate that a node accepts only once it has loaded exactly the CAs of `links`. */
  marker: keyPair.extend({ ca: z.string() }),
  /** The digests of those CAs and subjects that Jobs have seen the nodes trust. */
  loaded: z.array(z.string()),
  /** How often callers have made the nodes restart. It is 0 until the spec first allows one. */
  restarts: z.int(),
  /** Since when the next transport certificate has waited for a peer. */
  awaitedSince: z.number().optional(),
});
export type PeerTrust = z.infer<typeof peerTrust>;

const certificates = z.object({
  stamp: z.string(),
  /** A Job has seen every running node use the certificates of this stamp. */
  verified: z.boolean(),
  /** When clients could first read the CA of the next HTTP certificate. */
  announcedAt: z.number().optional(),
  slots: z.record(z.enum(SLOTS), slot),
  /** Absent until the cluster first has a link to another. */
  peers: peerTrust.optional(),
});
export type Certificates = z.infer<typeof certificates>;

export const CLIENTS = ['dashboards', 'monitoring'] as const;
export type Client = (typeof CLIENTS)[number];

const account = z.object({ username: z.string(), password: z.string(), hash: z.string() });

const accounts = z.object({
  stamp: z.string(),
  applied: z.boolean(),
  /** OpenSearch has the admin, although not yet all the rest. */
  adminApplied: z.boolean().optional(),
  admin: account,
  /** The accounts of the enabled clients. Absent if none is enabled. */
  clients: z.partialRecord(z.enum(CLIENTS), account).optional(),
  entries: z.array(entry),
  removed: z.array(entryRef),
  /** The ids, among `entries` and `removed`, that no Job is known to have written. */
  unproven: z.array(z.string()).default([]),
  /** The ids of `entries` that an adopted cluster was given before. They are not written until they change. */
  inherited: z.array(z.string()).optional(),
  /** The last usable settings of each provider of `spec.security.login`. */
  providers: providers.optional(),
  passwordsOff: z.boolean().optional(),
  /** The operator's entries for `spec.security.login` and `spec.security.audit`. */
  managed: z.array(entry).optional(),
  /** The audit log's indices need their template. It is false until a Job has deleted the template. */
  auditIndex: z.boolean().optional(),
});
export type Accounts = z.infer<typeof accounts>;

export const MANAGED = ['providers', 'passwordsOff', 'managed', 'auditIndex'] as const;
export type Managed = Pick<Accounts, (typeof MANAGED)[number]>;

const authority = keyPair.extend({
  /** The latest values of the rotation annotation, so that an old value from a stale cache starts no rotation. */
  requests: z.array(z.string()),
  /** The UIDs of the latest RotateCertificates operations. Generated certificates are issued anew for each. */
  renewals: z.array(z.string()).optional(),
  /** Somebody asked for this CA, so it did not replace the last one merely because that was old. */
  requested: z.boolean().optional(),
});
export type Authority = z.infer<typeof authority>;

/**
 * All of a cluster's security state is one value in one Secret, so each step is one compare-and-swap. The other Secrets
 * are copies of parts of it, so after a crash between two writes the controller only has to copy again.
 */
export const securityState = z.object({
  authority,
  /** The generated CA before `authority`, until the nodes stop serving its certificates to clients. */
  previousCa: keyPair.optional(),
  certificates,
  accounts,
  /** The Secret `<cluster>-ca` is the user's. */
  premadeCa: z.boolean().optional(),
});
export type SecurityState = z.infer<typeof securityState>;

export const STATE_KEY = 'state.json';

export const parseSecurityState = ({ data }: Secret) =>
  parseJson(securityState, Buffer.from(data?.[STATE_KEY] ?? '', 'base64').toString());

/** A stamp identifies a version of the state in Job requests and status. It is random, so it reveals no password. */
export const newStamp = () => randomBytes(6).toString('hex');

import * as z from 'zod';
import { defineOperation } from './protocol.ts';

/** The security plugin's files, in the order in which their entries may refer to each other. */
export const SECURITY_FILES = [
  'action_groups',
  'tenants',
  'roles',
  'internal_users',
  'roles_mapping',
  'nodes_dn',
  'config',
  'audit',
  'allowlist',
] as const;
export type SecurityFile = (typeof SECURITY_FILES)[number];

export const BCRYPT_COST = 10;

/** An entry's path in its file: `['reader']` for a role, `['config', 'dynamic', 'authc', 'ldap']` for a domain. */
export const entryRef = z.object({
  file: z.enum(SECURITY_FILES),
  path: z.array(z.string()).min(1),
  /** The entry is from the user's files and not from the operator, so somebody else may have one of that name. */
  fromFiles: z.boolean().optional(),
  /** The controller knows that the entry was written. This counts if OpenSearch has no ownership record for it. */
  vouched: z.boolean().optional(),
});
export type EntryRef = z.infer<typeof entryRef>;

export const entryId = ({ file, path }: EntryRef) => JSON.stringify([file, path]);

export const entry = entryRef.extend({ value: z.unknown() });
export type Entry = z.infer<typeof entry>;

/** If there is a `fallback`, it replaces the entry. */
const removal = entryRef.extend({ fallback: z.unknown().optional() });
export type Removal = z.infer<typeof removal>;

/** This input holds secrets, so it reaches the worker as a mounted Secret. */
export const securityInput = z.object({
  stamp: z.string(),
  /** The admin is the first. */
  entries: z.array(entry),
  /** Entries that were wanted earlier, and no longer are. */
  removed: z.array(removal),
  /** Whether to write the template of the audit log's indices, or to delete it. Absent to do neither. */
  auditIndex: z.boolean().optional(),
});
export type SecurityInput = z.infer<typeof securityInput>;

/** The stamp is random. The worker waits until the mounted file has the same stamp, because the kubelet may lag. */
export const mountedInput = z.object({ file: z.string(), stamp: z.string() });

/** Why a `security` Job is blocked if it has set the admin's password, but not every other entry. */
export const ONLY_FILES_REFUSED = 'SecurityConfigRefused';

/** Sets the admin's password and applies the user's security files. */
export const security = defineOperation({
  name: 'security',
  request: mountedInput,
  result: z.object({ written: z.int(), removed: z.int() }),
});

/** This file is beside the workers' key only while some node does not recognise their certificate: `user:password`. */
export const LOGIN_FILE = 'login';

export const PORTS = ['transport', 'http'] as const;
export type Port = (typeof PORTS)[number];

export const keyPair = z.object({ cert: z.string(), key: z.string() });
export type KeyPair = z.infer<typeof keyPair>;

/**
 * Not every OpenSearch version lists the CAs that it trusts, so the worker presents a certificate from each CA. The last
 * of `accepted` is the one that is to stay.
 */
const trustCheck = z.object({ accepted: z.array(keyPair).min(1), refused: z.array(keyPair) });

/** This input holds private keys, so it reaches the worker as a mounted Secret. */
export const certificatesInput = z.object({ stamp: z.string(), transport: trustCheck, http: trustCheck });
export type CertificatesInput = z.infer<typeof certificatesInput>;

const endpoint = z.object({ port: z.int(), certificate: z.string().describe('As `certificateMark` gives it.') });

/** Waits until each node serves the expected certificates, trusts exactly the expected CAs, and recognises the admin. */
export const certificates = defineOperation({
  name: 'certificates',
  request: mountedInput.extend({
    nodes: z.array(z.object({ name: z.string(), host: z.string(), transport: endpoint, http: endpoint })).min(1),
    waitSeconds: z.number().positive(),
  }),
  result: z.object({ verified: z.array(z.string()) }),
});

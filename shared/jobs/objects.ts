import * as z from 'zod';
import { digest } from '../digest.ts';
import { reason } from '../reason.ts';
import { defineOperation } from './protocol.ts';
import { mountedOrder } from './security.ts';

/** In the order in which they may refer to each other. */
export const OBJECT_TYPES = [
  'actionGroup',
  'tenant',
  'role',
  'user',
  'binding',
  'pipeline',
  'componentTemplate',
  'indexTemplate',
  'ismPolicy',
  'snapshotPolicy',
  'index',
] as const;
export type ObjectType = (typeof OBJECT_TYPES)[number];

/** The types that are one entry each of a file of the security plugin. */
export const ENTRY_FILES = {
  actionGroup: 'action_groups',
  tenant: 'tenants',
  role: 'roles',
  user: 'internal_users',
} as const;

export const NAME_RULE = 'must not hold *, a comma, a slash or "..", nor begin with _, -, + or <';

/** OpenSearch reads what is left out here as a pattern, a list, a path, an endpoint or date arithmetic. */
export const safeName = z
  .string()
  .max(255)
  .regex(/^\.?[^-+_<*,/\\.\s](\.?[^*,/\\.\t\n\r])*\.?$/, NAME_RULE);

/** Where a value stands in an object, as its adapter reads it. */
const path = z.array(z.string());
export type Path = z.infer<typeof path>;

const target = z.object({
  type: z.enum(OBJECT_TYPES),
  name: safeName,
  /** All that is compared. Absent for the whole object. */
  compared: z.array(path).optional(),
});
export type Target = z.infer<typeof target>;

export const targetId = ({ type, name }: { type: string; name: string }) => `${type}/${name}`;

const createdAt = z
  .string()
  .optional()
  .describe('Of an index or data stream that has existed, its creation date. Its absence from then on is a loss.');

const item = target.extend({
  /** Names a resource and its last outcome, so that no outcome is taken twice or out of turn. */
  ticket: z.string(),
  revision: z.string(),
  /** The resource's name. */
  owner: z.string(),
  /** Its status, or that of a deleted resource for the same object, says that the object is ours. */
  owned: z.boolean(),
  adopt: z.boolean(),
  /** It may take over an object that the operator made for a resource of another name. */
  inherit: z.boolean().optional(),
  /** It may take over an object that a restore has brought. */
  restored: z.boolean().optional(),
  createdAt,
  /** The `createdAt` of an index whose loss the user has accepted. */
  acceptedLoss: z.string().optional(),
  /** Absent to remove the object. */
  body: z.record(z.string(), z.unknown()).optional(),
  /** What is added and taken away piece by piece: a binding's members, an index's settings and aliases. */
  parts: z.array(path),
});
export type Item = z.infer<typeof item>;

/** Holds passwords, so it reaches the worker as a mounted file. */
export const objectsOrder = z.object({
  stamp: z.string(),
  items: z.array(item),
  /** The `bindingId` of each binding that has a resource, whether or not it is among the items. */
  bindings: z.array(z.string()).optional(),
});

/** Short, so that thousands fit beside the items. */
export const bindingId = (name: string) => digest(name);

export const verdict = z.object({
  owned: z.boolean().describe('Whether the operator has made or adopted the object.'),
  mark: z.string().optional().describe('A digest of the object as OpenSearch then showed it. Any other is drift.'),
  createdAt,
  failure: reason.optional().describe('Why the object is not as declared.'),
});
export type Verdict = z.infer<typeof verdict>;

export const objectsResult = z.object({
  at: z.iso.datetime(),
  outcomes: z.array(verdict.extend(item.pick({ ticket: true, revision: true }).shape)),
});

/** Creates, changes and removes a batch of declared objects. It succeeds even if some of them fail. */
export const objects = defineOperation({ name: 'objects', request: mountedOrder, result: objectsResult });

/** What the observer is to keep an eye on. It answers with the tickets of those that no longer have their mark. */
export const probes = z.array(target.extend({ ticket: z.string(), mark: z.string(), createdAt }));
export type Probe = z.infer<typeof probes>[number];

export const drifted = z.array(z.string());

/** By ticket, of the indices that are as they should be, and whose probes have no `createdAt`. */
export const creationDates = z.record(z.string(), z.string());

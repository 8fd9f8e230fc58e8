import * as z from 'zod';
import {
  indexPatterns,
  repositoryName,
  restoredFigures,
  restoreSource,
  retention,
  snapshotName,
} from '../backup/fields.ts';
import { defineOperation } from './protocol.ts';

const repository = z.object({
  name: repositoryName,
  /** Absent for one that the spec does not list, which somebody else must have registered. */
  definition: z.object({ type: z.string(), settings: z.record(z.string(), z.json()) }).optional(),
});
export type Repository = z.infer<typeof repository>;

/** Registers and verifies these, and unregisters the others that the operator has registered. */
export const repositories = defineOperation({
  name: 'repositories',
  request: z.object({ repositories: z.array(repository) }),
  result: z.object({}),
});

/** What a snapshot or a restored index is marked with, so that a second run knows the work of the first. */
const owner = z.string().regex(/^[-a-z0-9]+$/);

const stored = z.object({ repository, snapshot: snapshotName });

export const snapshot = defineOperation({
  name: 'snapshot',
  request: stored.extend({ owner, indices: indexPatterns.optional(), scheduled: z.boolean() }),
  result: z.object({ takenAt: z.iso.datetime(), indices: z.int() }),
});

const restoreRequest = restoreSource.extend({
  repository,
  owner,
  /** Snapshots that `_latest` must not stand for. */
  avoid: z.array(z.string()).optional(),
});
export type RestoreRequest = z.infer<typeof restoreRequest>;

export const restored = restoredFigures.extend({
  /** Some of the snapshot's aliases whose names are in other use today. */
  aliasesLeft: z.array(z.string()).optional(),
  outsideIsm: z.boolean().optional(),
  /** Whether the security index, and the global state, have been overwritten. */
  security: z.boolean().optional(),
  globalState: z.boolean().optional(),
});
export type Restored = z.infer<typeof restored>;

export const restore = defineOperation({ name: 'restore', request: restoreRequest, result: restored });

/** The restore that a new cluster starts from. It happens once in the life of the cluster's volumes. */
export const seed = defineOperation({ name: 'seed', request: restoreRequest, result: restored });

export const verify = defineOperation({
  name: 'verify',
  request: stored.extend({ owner, indices: indexPatterns.optional() }),
  result: z.object({ indices: z.int(), documents: z.int() }),
});

/** Removes the temporary index of a verification that was cancelled or, with `restore`, ends a cancelled restore. */
export const tidy = defineOperation({
  name: 'tidy',
  request: z.object({ restore: z.boolean().optional() }),
  result: restored,
});

export const prune = defineOperation({
  name: 'prune',
  request: z.object({ repository, retention, spare: z.array(z.string()), unsound: z.array(z.string()) }),
  result: z.object({ pruned: z.int() }),
});

export const backupOperations = { prune, repositories, restore, seed, snapshot, tidy, verify };

import * as z from 'zod';
import { catalogueEntry } from '../../api/backup/catalogue.ts';
import { collapse } from '../../api/backup/cluster-fields.ts';
import {
  indexPatterns,
  repositoryName,
  restoredFigures,
  restoreSource,
  retention,
  snapshotName,
} from '../../api/backup/fields.ts';
import { defineOperation } from './protocol.ts';

export const repository = z.object({
  name: repositoryName,
  /** Is absent for a repository that the spec does not list, which somebody else must have registered. */
  definition: z.object({ type: z.string(), settings: z.record(z.string(), z.json()) }).optional(),
  takeOverFrom: z.string().optional(),
});
export type Repository = z.infer<typeof repository>;

/** Registers and verifies these repositories, and unregisters any others that the operator has registered. */
export const repositories = defineOperation({
  name: 'repositories',
  request: z.object({ repositories: z.array(repository) }),
  result: z.object({}),
});

/** An id stored with a snapshot or a restored index, so that a second run of a Job recognises the first run's work. */
const owner = z.string().regex(/^[-a-z0-9]+$/);

const stored = z.object({ repository, snapshot: snapshotName });

/** The time up to which the user has accepted collapses. A collapse is data that a backup has and the next lacks. */
export const accepted = z.iso.datetime().optional();

/** The collapses that the user has not accepted. */
const collapses = z.array(collapse).optional();

export const snapshot = defineOperation({
  name: 'snapshot',
  request: stored.extend({
    owner,
    indices: indexPatterns.optional(),
    scheduled: z.boolean(),
    /** The worker stores `accepted` and `lastVerified` (a snapshot's name) in the snapshot's metadata. */
    accepted,
    lastVerified: z.string().optional(),
    /** Whether to look for `collapses`. It is set when no `prune` Job will do so. */
    compare: z.boolean().optional(),
  }),
  result: z.object({
    takenAt: z.iso.datetime(),
    indices: z.int(),
    documents: z.int().optional(),
    bytes: z.int().optional(),
    collapses,
  }),
});

/** What to restore, and how. With `mount`, the indices become searchable snapshots that have this many replicas. */
export const restoreOptions = restoreSource.extend({ mount: z.object({ replicas: z.int() }).optional() });

const restoreRequest = restoreOptions.extend({
  repository,
  owner,
  /** Snapshots that `_latest` must not resolve to. */
  avoid: z.array(z.string()).optional(),
  collapses,
  accepted,
});
export type RestoreRequest = z.infer<typeof restoreRequest>;

export const restored = restoredFigures.extend({
  /** Some of the snapshot's aliases that were not restored because their names are in use. */
  aliasesLeft: z.array(z.string()).optional(),
  /** How many such aliases there are. Is present only if `aliasesLeft` does not name them all. */
  aliasesLeftCount: z.int().optional(),
  /** Some of the snapshots that `_latest` skipped, each with the reason. */
  passedOver: z.array(z.string()).optional(),
  outsideIsm: z.boolean().optional(),
  /** Whether the restore has overwritten the security index, and the global state. */
  security: z.boolean().optional(),
  globalState: z.boolean().optional(),
});
export type Restored = z.infer<typeof restored>;

export const restore = defineOperation({ name: 'restore', request: restoreRequest, result: restored });

/** The restore that a new cluster starts from. It runs only once for the same volumes. */
export const seed = defineOperation({ name: 'seed', request: restoreRequest, result: restored });

export const verify = defineOperation({
  name: 'verify',
  request: stored.extend({ owner, indices: indexPatterns.optional() }),
  result: z.object({ indices: z.int(), documents: z.int() }),
});

/** Deletes the temporary index of a cancelled verification, or ends the cancelled restore whose owner is `restore`. */
export const tidy = defineOperation({
  name: 'tidy',
  request: z.object({ restore: owner.optional() }),
  result: restored,
});

export const prune = defineOperation({
  name: 'prune',
  request: z.object({
    repository,
    /** Without a retention, no snapshot of its kind is deleted. */
    retention: retention.optional(),
    upgradeRetention: retention.optional(),
    /** Snapshots that must not be deleted. */
    spare: z.array(z.string()),
    /** Snapshots that have failed, or have not passed verification. */
    unsound: z.array(z.string()),
    accepted,
    /** The result lists in `gone` those of these snapshots that the repository no longer has. */
    watched: z.array(z.string()).optional(),
  }),
  result: z.object({
    pruned: z.int(),
    /** A sentence for each snapshot that could not be read or deleted. */
    skipped: z.array(z.string()).optional(),
    collapses,
    gone: z.array(z.object({ repository: z.string(), snapshot: z.string() })).optional(),
  }),
});

/** Lists a repository's snapshots, or one of them. */
export const catalogue = defineOperation({
  name: 'catalogue',
  request: stored.partial({ snapshot: true }).extend({
    verified: z.array(z.string()),
    verifying: z.array(z.string()),
    unsound: z.array(z.string()),
    collapses,
    accepted,
  }),
  result: z.object({ snapshots: z.array(catalogueEntry), total: z.int() }),
});

/** Deletes one snapshot. */
export const discard = defineOperation({ name: 'discard', request: stored, result: z.object({ found: z.boolean() }) });

export const backupOperations = { catalogue, discard, prune, repositories, restore, seed, snapshot, tidy, verify };

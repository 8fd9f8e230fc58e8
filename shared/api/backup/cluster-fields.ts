import * as z from 'zod';
import { cronSchedule, timeZone } from '../schedule.ts';
import { repositorySettings } from '../settings.ts';
import { keyedBy } from '../validation.ts';
import { repositoryName, retention, takeFields } from './fields.ts';

export const snapshotRepositories = z
  .array(
    z.object({
      name: repositoryName.describe('The name of the repository.'),
      type: z.string().min(1).max(64).describe('fs, or the type of a plugin: s3, gcs, azure.'),
      settings: repositorySettings.prefault({}).describe("The type's settings, such as location or bucket."),
      takeOverFrom: z
        .string()
        .max(64)
        .optional()
        .describe('The UUID of a cluster that has stopped writing to this location for good. This one replaces it.'),
    }),
  )
  .max(32)
  .meta(keyedBy('name'));

export const backupSpec = z.object({
  ...takeFields,
  schedule: cronSchedule.optional().describe('When to take a snapshot: a schedule as in a CronJob.'),
  timeZone,
  retention: retention
    .optional()
    .describe('Scheduled snapshots beyond either limit are deleted, but never the last good one. Default: all stay.'),
  beforeUpgrade: z.boolean().default(true).describe('An upgrade waits for a snapshot of all indices.'),
  upgradeRetention: retention
    .optional()
    .describe('The same limits for the snapshots that were taken before upgrades. Default: all stay.'),
});
export type BackupSpec = z.output<typeof backupSpec>;

export const collapse = z.object({
  snapshot: z.string().describe('The last backup that holds the data.'),
  takenAt: z.string().describe('When it began.'),
  indices: z.array(z.string()).describe('Up to ten of the indices whose data the next backup lacks.'),
  indexCount: z.int().optional().describe('How many such indices there are, if more than ten.'),
});
export type Collapse = z.infer<typeof collapse>;

export const mountedRepository = z.object({
  repository: z.string().describe("The repository's name."),
  location: z.string().optional().describe('Its type, and where it keeps its files. Absent if it is not registered.'),
  indices: z.int().describe('How many mounted indices read from it.'),
});
export type MountedRepository = z.infer<typeof mountedRepository>;

export const backupStatus = z.object({
  lastGoodAt: z.string().optional().describe('When the last good backup began.'),
  lastGoodSnapshot: z.string().optional().describe('Its name in the repository.'),
  lastVerifiedAt: z.string().optional().describe('When the last backup that passed verification began.'),
  lastVerifiedSnapshot: z.string().optional().describe('Its name in the repository.'),
  notGood: z
    .array(z.string())
    .optional()
    .describe('The latest 1,000 snapshots that have failed, or have not passed verification, until they are deleted.'),
  collapses: z
    .array(collapse)
    .optional()
    .describe('Backups that retention keeps because the next backup lacks their data, until you accept the loss.'),
  foreignRepositories: z
    .array(z.string())
    .optional()
    .describe('Up to 32 repositories that the operator has taken a snapshot in, but that somebody else registered.'),
  scheduledUntil: z.string().optional().describe('The operator has handled every scheduled run up to this time.'),
  scratchIndices: z.boolean().optional().describe("A verification's temporary index may exist."),
});
export type BackupStatus = z.infer<typeof backupStatus>;

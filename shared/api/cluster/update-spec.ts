import * as z from 'zod';
import { duration } from '../duration.ts';
import { cronSchedule, timeZone } from '../schedule.ts';

const maintenanceWindow = z.object({
  schedule: cronSchedule.describe('When the window opens: a schedule as in a CronJob.'),
  duration: duration.describe('How long it stays open, such as 4h.'),
  timeZone,
});

export const updateStrategy = z.object({
  maxUnavailable: z
    .int()
    .min(1)
    .default(1)
    .describe('How many nodes may restart together. They must be of one zone and share no shard.'),
  rejoinTimeout: duration.default('10m').describe('How long a restarted node may take to rejoin.'),
  steerSearches: z
    .boolean()
    .default(true)
    .describe('Sends searches to other shard copies before a node stops, so that none fails.'),
  restartOnCordon: z
    .boolean()
    .optional()
    .describe(
      'Move a node as soon as its machine is cordoned or tainted for removal, without waiting for its eviction.',
    ),
  maintenanceWindow: maintenanceWindow.optional().describe('Restarts begin only inside this window.'),
});

import { Cron } from 'croner';
import { attempt } from 'es-toolkit';
import * as z from 'zod';
import { validations } from '../crd/rules.ts';
import { duration } from './duration.ts';

const fires = (schedule: string, timezone: string) =>
  Boolean(attempt(() => new Cron(schedule, { timezone }).nextRun())[1]);

export const cronSchedule = z
  .string()
  .max(128)
  .meta(
    validations({
      rule: "self.matches('^ *[-0-9A-Za-z*,/#?]+( +[-0-9A-Za-z*,/#?]+){4} *$')",
      message: 'must be a cron schedule of five fields, such as "0 2 * * SAT"',
    }),
  )
  .trim()
  .refine((schedule) => fires(schedule, 'UTC'), 'is not a cron schedule that ever fires');

export const timeZone = z
  .string()
  .max(64)
  .refine((zone) => fires('* * * * *', zone), 'is not a time zone such as Europe/Paris')
  .default('UTC')
  .describe('The IANA time zone of the schedule.');

const maintenanceWindow = z.object({
  schedule: cronSchedule.describe('When the window opens: a cron schedule of five fields.'),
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
  maintenanceWindow: maintenanceWindow.optional().describe('Restarts begin only inside this window.'),
});

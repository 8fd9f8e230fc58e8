/** How far the latest restore has come. It is kept in the cluster state, so any later Job can finish or undo it. */
import * as z from 'zod';
import { restoreSource } from '../../shared/backup/fields.ts';
import { digest } from '../../shared/digest.ts';
import { restored } from '../../shared/jobs/backups.ts';
import { REGISTERS } from '../claims.ts';
import { alias } from '../gateway/aliases.ts';
import { deleteStored, putStored, readStored } from '../gateway/stored.ts';
import type { Context } from '../implementation.ts';
import { target } from './targets.ts';

const journalSchema = z.object({
  owner: z.string(),
  /** A snapshot's global state may bring the journal of another cluster. */
  clusterUUID: z.string().optional(),
  /** Nothing that is live changes before `swapping`, and nothing that was restored takes a write before `opening`. */
  phase: z.enum(['copying', 'swapping', 'opening', 'done']),
  /** With the name of the snapshot that was chosen. */
  request: restoreSource,
  targets: z.array(target),
  shardLimit: z.number(),
  /** The aliases that the restored indices are to have. */
  aliases: z.array(alias).default([]),
  /** The settings that a clone takes over from the index that it replaces. */
  inherited: z.array(z.tuple([z.string(), z.record(z.string(), z.string().nullable())])).default([]),
  result: restored,
});
export type Journal = z.infer<typeof journalSchema>;

export async function readJournal({ gateway, cluster }: Context) {
  const found = (await readStored(gateway, 'componentTemplate', REGISTERS.restore)).get(REGISTERS.restore);
  const journal = z.object({ _meta: journalSchema }).safeParse(found).data?._meta;
  return journal?.clusterUUID === cluster.uuid ? journal : undefined;
}

export async function writeJournal(context: Context, journal: Journal) {
  await context.confirmWanted();
  await putStored(context.gateway, 'componentTemplate', REGISTERS.restore, { template: {}, _meta: journal });
}

export async function deleteJournal(context: Context) {
  await context.confirmWanted();
  await deleteStored(context.gateway, 'componentTemplate', REGISTERS.restore);
}

/** What the names of this restore's temporary indices and aliases begin with. */
export const prefixOf = ({ owner, request }: Journal) => `.operator-restore-${digest([owner, request.snapshot], 6)}-`;

/** The settings that a staged copy has had overridden, as the live index had them. Null stands for the default. */
export const inheritedBy = ({ inherited }: Journal, name: string): Record<string, string | null> => ({
  'index.auto_expand_replicas': null,
  'index.hidden': null,
  ...new Map(inherited).get(name),
});

/** What a standby holds, and whether it has been promoted. It is in the cluster state, so it lasts as long as the data. */
import { pickBy, sumBy } from 'es-toolkit';
import * as z from 'zod';
import type { StandbyStatus } from '../../shared/api/backup/standby.ts';
import { alias } from '../gateway/aliases.ts';
import { putStored, readStored } from '../gateway/stored.ts';
import type { Context } from '../runtime/implementation.ts';
import { STATE_TEMPLATES } from '../runtime/state-templates.ts';
import { callInCluster } from '../runtime/until.ts';

const copy = z.object({
  /** The index's name in the snapshot. */
  source: z.string(),
  stream: z.string().optional(),
  /** A digest of its contents, mappings and settings. */
  fingerprint: z.string(),
  documents: z.number(),
  /** Whether the index blocks writes in the snapshot too. */
  writeBlock: z.boolean(),
});
export type Copy = z.infer<typeof copy>;

/** A snapshot whose indices have all been staged. From then on, serving it needs no repository. */
const held = z.object({
  repository: z.string(),
  snapshot: z.string(),
  start_time_in_millis: z.number(),
  metadata: z.record(z.string(), z.unknown()).nullish(),
  /** A digest of the patterns that chose its indices. */
  selection: z.string(),
  /** The `RESTORED_BY` of its staged copies. */
  mark: z.string(),
  copies: z.array(copy),
  /** The aliases of the served indices. */
  aliases: z.array(alias),
});
export type Held = z.infer<typeof held>;

const standbyState = z.object({
  /** A snapshot's global state may bring the state of another cluster. */
  clusterUUID: z.string().optional(),
  since: z.string(),
  held: held.optional(),
  /** Once this exists, no later snapshot is restored. No index accepts writes before `opening`. */
  promotion: z
    .object({
      phase: z.enum(['begun', 'opening', 'done']),
      at: z.string().optional(),
      warnings: z.array(z.string()),
    })
    .optional(),
});
export type StandbyState = z.infer<typeof standbyState>;

export async function readStandbyState({ gateway, cluster }: Pick<Context, 'gateway' | 'cluster'>) {
  const found = (await readStored(gateway, 'componentTemplate', STATE_TEMPLATES.standby)).get(STATE_TEMPLATES.standby);
  const state = z.object({ _meta: standbyState }).optional().parse(found)?._meta;
  return state?.clusterUUID === cluster.uuid ? state : undefined;
}

export const saveStandbyState = (context: Context, state: StandbyState) =>
  callInCluster(context, async () => {
    await context.confirmWanted();
    await putStored(context.gateway, 'componentTemplate', STATE_TEMPLATES.standby, { template: {}, _meta: state });
    return state;
  });

export const statusOf = ({ since, held, promotion }: StandbyState): StandbyStatus => ({
  since,
  ...(held && {
    snapshot: held.snapshot,
    takenAt: new Date(held.start_time_in_millis).toISOString(),
    indices: held.copies.length,
    documents: sumBy(held.copies, ({ documents }) => documents),
  }),
  ...pickBy({ promotedAt: promotion?.at }, Boolean),
});

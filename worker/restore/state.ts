/** The progress of the latest restore. It is stored in the cluster state, so any later Job can finish or undo it. */
import * as z from 'zod';
import { restored, restoreOptions } from '../../shared/contracts/jobs/backups.ts';
import { digest } from '../../shared/digest.ts';
import { alias } from '../gateway/aliases.ts';
import { deleteStored, putStored, readStored } from '../gateway/stored.ts';
import type { Context } from '../runtime/implementation.ts';
import { STATE_TEMPLATES } from '../runtime/state-templates.ts';
import { target } from './targets.ts';

const restoreState = z.object({
  owner: z.string(),
  /** A snapshot's global state may bring the restore state of another cluster. */
  clusterUUID: z.string().optional(),
  /** No live index changes before `swapping`, and no restored index accepts writes before `opening`. */
  phase: z.enum(['copying', 'swapping', 'opening', 'done']),
  /** The request, with `_latest` resolved to the name of a snapshot. */
  request: restoreOptions,
  targets: z.array(target),
  shardLimit: z.number(),
  /** The indices that an earlier attempt at this restore has opened for writes. The worker never deletes them. */
  opened: z.array(z.string()),
  /** The snapshot's aliases for the staged indices, under the final names of those indices. */
  stagedAliases: z.array(alias),
  /** The aliases that the restored indices will get. */
  aliases: z.array(alias),
  /** The indices that are being replaced, each with the settings that its replacement inherits. */
  replaced: z.array(
    z.object({ name: z.string(), uuid: z.string(), settings: z.record(z.string(), z.string().nullable()) }),
  ),
  /** Why the swap was abandoned, and the targets of which only a staged copy is left. */
  failure: z.object({ reason: z.string(), message: z.string(), lost: z.array(z.string()) }).optional(),
  result: restored,
});
export type RestoreState = z.infer<typeof restoreState>;

export async function readRestoreState({ gateway, cluster }: Pick<Context, 'gateway' | 'cluster'>) {
  const found = (await readStored(gateway, 'componentTemplate', STATE_TEMPLATES.restore)).get(STATE_TEMPLATES.restore);
  const restore = z.object({ _meta: restoreState }).safeParse(found).data?._meta;
  return restore?.clusterUUID === cluster.uuid ? restore : undefined;
}

export async function saveRestoreState(context: Context, restore: RestoreState) {
  await context.confirmWanted();
  await putStored(context.gateway, 'componentTemplate', STATE_TEMPLATES.restore, { template: {}, _meta: restore });
}

export async function deleteRestoreState(context: Context) {
  await context.confirmWanted();
  await deleteStored(context.gateway, 'componentTemplate', STATE_TEMPLATES.restore);
}

export const PREFIX = '.operator-restore-';

/** The prefix of this restore's temporary indices and aliases. */
export const prefixOf = ({ owner, request }: RestoreState) => `${PREFIX}${digest([owner, request.snapshot], 6)}-`;

/** Returns the live index's values of the settings that a staged copy overrides. Null means the default. */
export const inheritedBy = ({ replaced }: RestoreState, name: string): Record<string, string | null> => ({
  'index.auto_expand_replicas': null,
  'index.hidden': null,
  ...replaced.find((index) => index.name === name)?.settings,
});

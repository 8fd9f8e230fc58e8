import * as z from 'zod';
import { OPERATOR } from '../../shared/names.ts';
import { putStored, readStored } from '../gateway/stored.ts';
import type { Context } from './implementation.ts';
import { callInCluster } from './until.ts';

/**
 * The names of the empty component templates in whose `_meta` the operator keeps its own state. They are part of the
 * cluster state, so they need no shard and last as long as the data. Only one operation writes each template, because a
 * write replaces all of it.
 */
export const STATE_TEMPLATES = {
  objects: `${OPERATOR}-objects`,
  security: `${OPERATOR}-security`,
  restore: `${OPERATOR}-restore`,
  standby: `${OPERATOR}-standby`,
};

const DESCRIPTION = 'The objects that the operator owns. Do not edit.';

/** Loads the ownership records of one template, by id. `save` writes them back if they have changed. */
export async function loadOwnershipRecords<Entry>(
  context: Context,
  template: string,
  schema: z.ZodType<Entry>,
  idOf: (record: Entry) => string,
) {
  const { gateway } = context;
  const found = await callInCluster(context, () => readStored(gateway, 'componentTemplate', template));
  const content = z.object({ _meta: z.object({ claims: z.array(schema) }) });
  const records = new Map(content.safeParse(found.get(template)).data?._meta.claims.map((one) => [idOf(one), one]));
  let saved = JSON.stringify([...records]);
  async function save() {
    if (saved === JSON.stringify([...records])) return;
    const _meta = { description: DESCRIPTION, claims: [...records.values()] };
    await callInCluster(context, async () => {
      await context.confirmWanted();
      await putStored(gateway, 'componentTemplate', template, { template: {}, _meta });
    });
    saved = JSON.stringify([...records]);
  }
  return { records, save };
}

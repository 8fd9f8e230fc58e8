import * as z from 'zod';
import type { Target } from '../../shared/jobs/objects.ts';
import { OPERATOR } from '../../shared/names.ts';
import { putStored, readStored } from '../gateway/stored.ts';
import type { Context } from '../implementation.ts';
import { untilInCluster } from '../until.ts';

/** An empty component template: it is in the cluster state, so it needs no shard and lasts as long as the data. */
export const REGISTER = `${OPERATOR}-objects`;

const claim = z.object({
  type: z.string(),
  name: z.string(),
  /** A name and not a UID, so that resources which are deleted with their cluster and applied again carry on. */
  owner: z.string(),
  parts: z.array(z.array(z.string())),
});
export type Claim = z.infer<typeof claim>;

const content = z.object({ _meta: z.object({ claims: z.array(claim) }) });

export type Register = Awaited<ReturnType<typeof openRegister>>;

const idOf = ({ type, name }: Pick<Claim, 'type' | 'name'>) => `${type}/${name}`;

/** Which objects are ours. A claim is saved before its object is written, so no death in between can disown it. */
export async function openRegister(context: Context) {
  const { gateway } = context;
  const found = await untilInCluster(context, async () => ({
    done: (await readStored(gateway, 'componentTemplate', REGISTER)).get(REGISTER),
  }));
  const claims = new Map(content.safeParse(found).data?._meta.claims.map((one) => [idOf(one), one]));
  let saved = JSON.stringify([...claims]);
  return {
    get: (target: Target) => claims.get(idOf(target)),
    all: (type: string) => [...claims.values()].filter((one) => one.type === type),
    set: (one: Claim) => void claims.set(idOf(one), one),
    delete: (target: Target) => void claims.delete(idOf(target)),
    async save() {
      if (saved === JSON.stringify([...claims])) return;
      const _meta = { description: 'The objects that the operator owns. Do not edit.', claims: [...claims.values()] };
      await untilInCluster(context, async () => {
        await context.confirmWanted();
        return { done: await putStored(gateway, 'componentTemplate', REGISTER, { template: {}, _meta }) };
      });
      saved = JSON.stringify([...claims]);
    },
  };
}

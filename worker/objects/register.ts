import * as z from 'zod';
import type { Target } from '../../shared/jobs/objects.ts';
import { openClaims, REGISTERS } from '../claims.ts';
import type { Context } from '../implementation.ts';

const claim = z.object({
  type: z.string(),
  name: z.string(),
  /** A name and not a UID, so that resources which are deleted with their cluster and applied again carry on. */
  owner: z.string(),
  parts: z.array(z.array(z.string())),
});
export type Claim = z.infer<typeof claim>;

export type Register = Awaited<ReturnType<typeof openRegister>>;

const idOf = ({ type, name }: Pick<Claim, 'type' | 'name'>) => `${type}/${name}`;

/** Which objects are ours. A claim is saved before its object is written, so no death in between can disown it. */
export async function openRegister(context: Context) {
  const { claims, save } = await openClaims(context, REGISTERS.objects, claim, idOf);
  return {
    get: (target: Target) => claims.get(idOf(target)),
    all: (type: string) => [...claims.values()].filter((one) => one.type === type),
    set: (one: Claim) => void claims.set(idOf(one), one),
    delete: (target: Target) => void claims.delete(idOf(target)),
    save,
  };
}

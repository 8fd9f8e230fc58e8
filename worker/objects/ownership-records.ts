import * as z from 'zod';
import { type Target, targetId } from '../../shared/contracts/jobs/objects.ts';
import type { Context } from '../runtime/implementation.ts';
import { loadOwnershipRecords, STATE_TEMPLATES } from '../runtime/state-templates.ts';

export const ownershipRecord = z.object({
  type: z.string(),
  name: z.string(),
  /** The resource's name. Unlike a UID, it still matches after the resource is deleted and applied again. */
  owner: z.string(),
  parts: z.array(z.array(z.string())),
  /** The cluster in which the record was written. A restored snapshot may bring another cluster's records. */
  clusterUUID: z.string().optional(),
  /** A copy of the value in the resource's status, because backup tools do not restore status. */
  createdAt: z.string().optional(),
});
export type OwnershipRecord = z.infer<typeof ownershipRecord>;

export type Ownership = Awaited<ReturnType<typeof loadOwnership>>;

/** Tracks the objects that the operator owns. A record is saved before its object, in case the worker is killed. */
export async function loadOwnership(context: Context) {
  const { records, save } = await loadOwnershipRecords(context, STATE_TEMPLATES.objects, ownershipRecord, targetId);
  const { uuid } = context.cluster;
  return {
    get: (target: Target) => records.get(targetId(target)),
    /** Whether the operator created the object in this cluster, for any resource. */
    isCreatedHere(target: Target) {
      const found = records.get(targetId(target));
      return found !== undefined && (found.clusterUUID ?? uuid) === uuid;
    },
    all: (type: string) => [...records.values()].filter((one) => one.type === type),
    set: (one: OwnershipRecord) => void records.set(targetId(one), { ...one, clusterUUID: uuid }),
    delete: (target: Target) => void records.delete(targetId(target)),
    save,
  };
}

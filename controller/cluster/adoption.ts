/** Where an adoption meets the rest of a reconcile. */
import * as z from 'zod';
import { ADOPTING, type AdoptionStage } from '../../shared/api/cluster/adoption.ts';
import type { Cluster, OpenSearchCluster } from '../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../shared/api/cluster/status.ts';
import { claims, statefulSets } from '../../shared/kubernetes/kinds.ts';
import { waiting } from '../../shared/reason.ts';
import { readRecord } from '../adoption/record.ts';
import type { Context } from '../runtime/context.ts';
import { ofPools, type Owner } from '../runtime/metadata.ts';

/** It has no node and no volume. A resource that comes back to its volumes resumes them, whatever `spec.adopt` says. */
export const hasNeverBegun = (context: Context, cluster: Owner, { clusterUUID }: ClusterStatus) =>
  !clusterUUID && ofPools(context, statefulSets, cluster).length + ofPools(context, claims, cluster).length === 0;

const adopting = z.object({ adopt: z.object({}) });

/** Read from the raw spec, because it holds whatever else is wrong there. */
export const asksForAdoption = ({ spec }: OpenSearchCluster) => adopting.safeParse(spec).success;

export function adoptionStageOf(
  context: Context,
  cluster: Owner,
  status: ClusterStatus,
  isAsked: boolean,
): AdoptionStage | undefined {
  const stage = readRecord(context, cluster)?.stage;
  if (stage ?? !isAsked) return stage;
  return hasNeverBegun(context, cluster, status) ? 'Checking' : 'Complete';
}

/** While an adoption can be undone, what the old operator has made in OpenSearch stays as it is. */
export const awaitedAdoption = ({ name, spec }: Cluster, { adoption }: ClusterStatus) =>
  (spec.adopt ?? adoption) && adoption !== 'Moving' && adoption !== 'Complete'
    ? waiting(ADOPTING, `Waiting for the first node of the adopted cluster ${name} to move to our pod template.`)
    : undefined;

import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { claims } from '../../../shared/kubernetes/kinds.ts';
import { bytes } from '../../../shared/kubernetes/quantity.ts';
import type { Context } from '../../runtime/context.ts';
import { ofPools, poolOf } from '../../runtime/metadata.ts';

/** The capacity of each pool's smallest volume. It stays below `diskSize` while an expansion is pending or refused. */
export function smallestClaims(context: Context, cluster: Cluster) {
  const sizes: Record<string, number> = {};
  for (const claim of ofPools(context, claims, cluster)) {
    const [pool = '', capacity] = [poolOf(claim), claim.status?.capacity?.storage];
    if (capacity) sizes[pool] = Math.min(sizes[pool] ?? Infinity, bytes(capacity));
  }
  return sizes;
}

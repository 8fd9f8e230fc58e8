import type { ClusterSpec } from '../../../shared/api/cluster/spec.ts';
import { size } from '../../../shared/size.ts';
import { cacheBytes } from '../../workloads/render/warm.ts';

/** A new size of a warm pool's cache restarts no node, so no step shows it. */
export const cacheNotes = (before: ClusterSpec | undefined, after: ClusterSpec) =>
  after.nodePools.flatMap((pool) => {
    const earlier = before?.nodePools.find(({ component }) => component === pool.component);
    const [was, is] = [before && earlier && cacheBytes(before, earlier), cacheBytes(after, pool)];
    if (!is || is === was) return [];
    return `Each node of pool ${pool.component} caches ${size(is)} of mounted indices${was ? ', from its next restart' : ''}.`;
  });

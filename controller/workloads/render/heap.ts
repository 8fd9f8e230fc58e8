/** How large a node's heap is, and whether its container can hold that. */
import type { PoolSpec } from '../../../shared/api/cluster/spec.ts';
import { JAVA_OPTIONS } from '../../../shared/api/cluster/given-settings.ts';
import type { Issue } from '../../../shared/exact-values.ts';
import { bytes } from '../../../shared/kubernetes/quantity.ts';
import { size } from '../../../shared/size.ts';

/** Java cannot start OpenSearch in less. */
const LEAST_MEMORY = 64 * 2 ** 20;

export const userOptions = ({ jvm, env }: PoolSpec) =>
  [jvm, env?.findLast(({ name }) => name === JAVA_OPTIONS)?.value].join(' ').split(/\s+/).filter(Boolean);

export const defaultHeapMiB = ({ resources }: PoolSpec) =>
  Math.floor(bytes(resources?.requests?.memory ?? resources?.limits?.memory ?? '1Gi') / 2 / 2 ** 20);

/** The heap that the spec sets itself, in bytes. `-Xms` alone sets the maximum too. */
function givenHeap(pool: PoolSpec) {
  const last = (flag: string) => userOptions(pool).findLast((option) => option.startsWith(flag));
  const [, amount, unit = ''] = /^-Xm[xs](\d+)([kmgt]?)$/i.exec(last('-Xmx') ?? last('-Xms') ?? '') ?? [];
  return amount === undefined
    ? undefined
    : Number(amount) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit.toLowerCase());
}

/** The path is within the pool. */
export function memoryIssue(pool: PoolSpec): Issue | undefined {
  const heap = givenHeap(pool);
  for (const which of heap === undefined ? (['requests', 'limits'] as const) : (['limits'] as const)) {
    const memory = pool.resources?.[which]?.memory;
    if (memory === undefined || bytes(memory) >= LEAST_MEMORY) continue;
    const message = `is ${size(bytes(memory))}, in which no node can start: write a size with its unit, such as 4Gi`;
    return { path: ['resources', which, 'memory'], message };
  }
  const limit = pool.resources?.limits?.memory;
  if (heap === undefined || limit === undefined || heap < bytes(limit)) return undefined;
  return {
    path: ['resources', 'limits', 'memory'],
    message: `is ${limit}, and cannot hold the heap of ${size(heap)}: raise it to twice the heap, or lower -Xmx`,
  };
}

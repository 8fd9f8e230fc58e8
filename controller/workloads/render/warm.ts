/** What a pool that serves mounted indices needs, and the roles that its version does not have. */
import { attempt } from 'es-toolkit';
import { givenSetting } from '../../../shared/api/cluster/given-settings.ts';
import type { ClusterSpec, PoolSpec } from '../../../shared/api/cluster/spec.ts';
import { hasWarmRole, warmRoleOf } from '../../../shared/api/cluster/warm-role.ts';
import type { Settings } from '../../../shared/api/settings.ts';
import { bytes } from '../../../shared/kubernetes/quantity.ts';
import type { PodInputs } from './inputs.ts';

const CACHE_SIZE = 'node.search.cache.size';

/** The cache's share of the volume. OpenSearch counts the whole cache as used, so 80% stays below its watermarks. */
const CACHE_SHARE = { alone: 0.8, besideData: 0.25 };

/** The API server refuses a pod whose `sizeLimit` is no quantity, with a better message than ours. */
function volumeBytes({ diskSize, persistence }: PoolSpec) {
  const [, limit] = attempt(() => bytes(persistence?.emptyDir?.sizeLimit ?? 0));
  return limit || bytes(diskSize);
}

/** The size of each node's cache, unless the pool has none or the user has chosen it. */
export function cacheBytes(spec: ClusterSpec, pool: PoolSpec, smallestClaim = Infinity) {
  if (!hasWarmRole(pool.roles, spec.general.version) || givenSetting(spec, pool, CACHE_SIZE)) return undefined;
  // OpenSearch sizes the cache of such a node from the host's disk, which is the volume.
  if (pool.persistence?.hostPath && pool.roles.length === 1) return undefined;
  return Math.floor(
    Math.min(volumeBytes(pool), smallestClaim) *
      (pool.roles.includes('data') ? CACHE_SHARE.besideData : CACHE_SHARE.alone),
  );
}

/** The size is in bytes, because a percentage would be of the machine's whole disk if the volume is a folder on it. */
export function cacheSettings({ cluster, pool, smallestClaims }: PodInputs): Settings {
  const cache = cacheBytes(cluster.spec, pool, smallestClaims?.[pool.component]);
  return cache ? { [CACHE_SIZE]: `${cache}b` } : {};
}

/** Each objection names a field of the pool. It is `fatal` if no node of the pool could start. */
export function roleObjections({ general: { version } }: ClusterSpec, { roles, autoscaling }: PoolSpec) {
  const isThree = warmRoleOf(version) === 'warm';
  const objections = [
    !isThree &&
      roles.includes('warm') && {
        field: 'roles',
        message: `OpenSearch ${version} has no role warm: use search, which serves mounted indices before 3.0`,
      },
    isThree &&
      roles.includes('search') &&
      roles.length > 1 && {
        field: 'roles',
        message: `OpenSearch ${version} does not start with search beside another role: use warm, which serves mounted indices from 3.0`,
        fatal: true,
      },
    isThree &&
      roles.includes('warm') &&
      autoscaling?.diskPercent && {
        field: 'autoscaling',
        message: 'diskPercent cannot size a pool with the role warm, whose nodes do not report their real disk',
      },
  ];
  return objections.filter((objection) => !!objection);
}

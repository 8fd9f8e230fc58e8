import { givenSetting } from '../../../shared/api/cluster/given-settings.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { PoolSpec } from '../../../shared/api/cluster/spec.ts';
import type { NodeSecurity } from '../../security/identity.ts';

export interface RevisionInputs {
  security: NodeSecurity;
  clusterDomain: string;
  /** The fingerprint of each object whose change restarts the nodes, under `Secret/name` or `ConfigMap/name`. */
  followed: Record<string, string>;
  /** OpenShift picks the pod's user and group, unless the image is an official one. */
  openShift?: boolean;
  /** By pool, the bytes of its smallest volume. A node does not start with a cache that is larger than its disk. */
  smallestClaims?: Record<string, number>;
}

/** Everything that a pool's pods are made from. */
export interface PodInputs extends RevisionInputs {
  cluster: Cluster;
  pool: PoolSpec;
}

export const isManager = ({ roles }: Pick<PoolSpec, 'roles'>) => roles.includes('cluster_manager');
export const isDedicatedManager = (pool: Pick<PoolSpec, 'roles'>) => isManager(pool) && pool.roles.length === 1;

export const homeOf = ({ spec }: Cluster) =>
  spec.general.opensearchHome?.replace(/\/+$/, '') ?? '/usr/share/opensearch';

export const repositoryOf = ({ spec }: Cluster) =>
  spec.general.defaultRepo?.replace(/\/+$/, '') || 'docker.io/opensearchproject';

export const imageOf = (cluster: Cluster) =>
  cluster.spec.general.image || `${repositoryOf(cluster)}/opensearch:${cluster.spec.general.version}`;

/** Whether an `image` field leaves the choice to the operator, or names a copy of an official image. */
export const isOfficial = (image: string | undefined) =>
  !image || /(^|\/)opensearchproject\/opensearch(-dashboards)?([:@]|$)/.test(image);

/** The user's entry for a setting, whether it is in `additionalConfig`, a variable or an argument. */
export const given = ({ cluster, pool }: PodInputs, key: string) => givenSetting(cluster.spec, pool, key);

export const userSettings = ({ cluster, pool }: PodInputs) => ({
  ...cluster.spec.general.additionalConfig,
  ...pool.additionalConfig,
});

/** The settings, roles and network access that a cluster's links need. */
import { omitBy } from 'es-toolkit';
import { givenSetting } from '../../shared/api/cluster/given-settings.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import type { ClusterSpec, PoolSpec } from '../../shared/api/cluster/spec.ts';
import type { Settings } from '../../shared/api/settings.ts';
import type { Issue } from '../../shared/exact-values.ts';
import { isCaller, type Link } from './links.ts';

/** With it, a Job can add and remove the subjects of other clusters' nodes, and no node restarts. */
export const DYNAMIC_SUBJECTS = 'plugins.security.nodes_dn_dynamic_config_enabled';

export const CLIENT_ROLE = 'remote_cluster_client';

const prefixOf = (alias: string) => `cluster.remote.${alias}.`;

/**
 * Proxy mode needs one address, and resolves it again for each connection. OpenSearch refuses the other settings of an
 * alias that has no address, so the user's go and return with it.
 */
export function withRemoteSettings(given: Settings, links: Link[]): Settings {
  const remotes = links.filter((link) => !isCaller(link));
  const isRefused = (key: string) => remotes.some(({ name, address }) => !address && key.startsWith(prefixOf(name)));
  const ours = remotes.flatMap(({ name, address }): [string, string][] =>
    address
      ? [
          [`${prefixOf(name)}mode`, 'proxy'],
          [`${prefixOf(name)}proxy_address`, address],
        ]
      : [],
  );
  return { ...(omitBy(given, (_value, key) => isRefused(key)) as Settings), ...Object.fromEntries(ours) };
}

const onlyManages = ({ roles }: PoolSpec) => roles.length === 1 && roles.includes('cluster_manager');

/** Any node behind the client Service may be asked to search a remote. */
export const needsClientRole = ({ spec }: Pick<Cluster, 'spec'>, pool: PoolSpec) =>
  !!spec.remoteClusters?.length &&
  !pool.roles.includes(CLIENT_ROLE) &&
  (!onlyManages(pool) || spec.nodePools.every(onlyManages));

const OWN_KEYS = ['mode', 'proxy_address', 'seeds'];

/** What the rest of a spec may not say beside its links. */
export function remoteIssues(spec: ClusterSpec): Issue[] {
  const { remoteClusters = [], allowRemoteClusters = [], clusterSettings, general, nodePools } = spec;
  const ofAliases = remoteClusters
    .flatMap(({ name }) => OWN_KEYS.map((key) => prefixOf(name) + key))
    .filter((key) => key in clusterSettings)
    .map((key) => ({ path: ['clusterSettings'], message: `${key} follows from spec.remoteClusters: remove it` }));
  const ofPools = nodePools.flatMap((pool, index): Issue[] => {
    const given = givenSetting(spec, pool, DYNAMIC_SUBJECTS);
    if (allowRemoteClusters.length > 0 && given && String(given.value) !== 'true')
      return [{ path: given.path, message: `${DYNAMIC_SUBJECTS} must be true for spec.allowRemoteClusters` }];
    if (!needsClientRole({ spec }, pool) || !pool.roles.includes('search') || general.version.startsWith('2.'))
      return [];
    const message = `a node with the role search can have no other, and spec.remoteClusters needs ${CLIENT_ROLE}`;
    return [{ path: ['nodePools', index, 'roles'], message }];
  });
  return [...ofAliases, ...ofPools];
}

import { isPlainObject, mapValues, omit, omitBy, pick } from 'es-toolkit';
import { needsClientRole } from '../../remotes/settings.ts';
import { pluginsOf } from './features.ts';
import { followedKey, followedObjects } from './followed.ts';
import { type PodInputs, homeOf, imageOf, userSettings } from './inputs.ts';
import { repositoryPaths } from './node-settings.ts';

/** Blank values are left out, so that a later operator version can add a field without changing any digest. */
const isBlank = (value: unknown) =>
  !value || ((Array.isArray(value) || isPlainObject(value)) && Object.keys(value).length === 0);

/**
 * The parts of the spec that shape this pool's pods, without anything that the operator renders from them. Nodes
 * restart when its digest changes, so changing the result for an existing spec restarts every cluster.
 */
export function askedOf(inputs: PodInputs): Record<string, unknown> {
  const { cluster, pool, security, followed, openShift } = inputs;
  const { general, zoneAwareness } = cluster.spec;
  const restarting = followedObjects(cluster).filter(({ restarts }) => restarts);
  const asked = {
    ...pick(general, [
      'version',
      'imagePullPolicy',
      'imagePullSecrets',
      'httpPort',
      'keystore',
      'command',
      'serviceAccount',
      'podSecurityContext',
      'securityContext',
      'hostAliases',
      'hostNetwork',
    ]),
    ...pick(pool, [
      'component',
      'roles',
      'resources',
      'jvm',
      'env',
      'labels',
      'annotations',
      'nodeSelector',
      'tolerations',
      'affinity',
      'priorityClassName',
      'topologySpreadConstraints',
      'probes',
      'initContainers',
      'sidecarContainers',
    ]),
    pluginsList: pluginsOf(cluster),
    grpc: general.grpc?.enable && general.grpc,
    image: imageOf(cluster),
    home: homeOf(cluster),
    // To OpenSearch, 5 and "5" are the same.
    settings: mapValues(userSettings(inputs), (value) => (Array.isArray(value) ? value.map(String) : String(value))),
    storage: pick(pool.persistence ?? {}, ['emptyDir', 'hostPath']),
    volumes: general.additionalVolumes?.map((volume) => omit(volume, ['restartPods'])),
    snapshotRepositories: !('path.repo' in userSettings(inputs)) && repositoryPaths(inputs)['path.repo'],
    zoneAwareness,
    remoteClusters: needsClientRole(cluster, pool),
    secured: security.enabled,
    security: security.restartKey,
    audit: cluster.spec.security.audit,
    followed: pick(followed, restarting.map(followedKey)),
    openShift,
  };
  return omitBy(asked, isBlank);
}

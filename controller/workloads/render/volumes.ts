import { posix } from 'node:path';
import { uniqBy } from 'es-toolkit';
import { VOLUME_PREFIX } from '../../../shared/api/cluster/general-spec.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { PoolSpec } from '../../../shared/api/cluster/spec.ts';
import type { Volume, VolumeMount } from '../../../shared/kubernetes/kinds.ts';
import { annotations, claimName, DATA_VOLUME, statefulSetName } from '../../../shared/names.ts';
import { pluginsOf } from './features.ts';
import { type PodInputs, homeOf } from './inputs.ts';

/** Where both containers see the revision's ConfigMap. */
export const REVISION_PATH = '/opt/operator/revision';

/** The directory under which the init container mounts the volumes that it reads and fills. */
export const STAGING = '/opt/operator/staging';

type Mount = Omit<VolumeMount, 'name'>;

/** A volume, and where the init container and the node container mount it. */
interface MountedVolume {
  name: string;
  /** Absent for the claim, which the StatefulSet adds. */
  source?: Omit<Volume, 'name'>;
  prepare?: Mount;
  node?: Mount;
}

const at = (mountPath: string): Mount => ({ mountPath });
const scratch = { emptyDir: {} };

export const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes';

/** The cluster autoscaler keeps the machine of a pod that has an emptyDir which this does not name. */
export const scratchAnnotation = (volumes: Volume[]) => ({
  [SAFE_TO_EVICT]: volumes.flatMap(({ name, emptyDir }) => (emptyDir && name !== DATA_VOLUME ? name : [])).join(','),
});

/** The name of the pool's claim template, which is also that of the volume in its pods. */
export const dataVolumeOf = (pool?: PoolSpec) => pool?.persistence?.pvc?.name ?? DATA_VOLUME;

/** The name of each of the pool's claims, without the ordinal. */
export const claimStem = ({ name, spec }: Cluster, pool: string) =>
  claimName(statefulSetName(name, pool), dataVolumeOf(spec.nodePools.find(({ component }) => component === pool)));

function dataVolume({ cluster, pool }: PodInputs): MountedVolume {
  const { emptyDir, hostPath } = pool.persistence ?? {};
  const node = at(`${homeOf(cluster)}/data`);
  if (!hostPath) return { name: dataVolumeOf(pool), source: emptyDir && { emptyDir }, node };
  return {
    name: DATA_VOLUME,
    source: { hostPath },
    prepare: at(`${STAGING}/host`),
    node: { ...node, subPathExpr: '$(NODE_DIRECTORY)' },
  };
}

function operatorVolumes({ cluster }: PodInputs, configMap: string): MountedVolume[] {
  const { general, zoneAwareness } = cluster.spec;
  const home = homeOf(cluster);
  const staged = (name: string) => ({
    name,
    source: scratch,
    prepare: at(`${STAGING}/${name}`),
    node: at(`${home}/${name}`),
  });
  const zone = { path: 'zone', fieldRef: { fieldPath: `metadata.annotations['${annotations.zone}']` } };
  const keystore = (general.keystore ?? []).map(({ secret, keyMappings = {} }, index) => {
    const items = Object.entries(keyMappings).map(([key, path]) => ({ key, path }));
    return {
      name: `keystore-${index}`,
      source: { secret: { secretName: secret.name, ...(items.length > 0 && { items }) } },
      // The script reads them in the order of their names, and the last one wins.
      prepare: at(`${STAGING}/keystore/${String(index).padStart(2, '0')}`),
    };
  });
  return [
    {
      name: 'revision',
      source: { configMap: { name: configMap } },
      prepare: at(REVISION_PATH),
      node: at(REVISION_PATH),
    },
    { name: 'tmp', source: scratch, prepare: at('/tmp'), node: at('/tmp') },
    { name: 'logs', source: scratch, node: at(`${home}/logs`) },
    staged('config'),
    ...(pluginsOf(cluster).length > 0 ? [staged('plugins')] : []),
    ...(zoneAwareness
      ? [{ name: 'pod', source: { downwardAPI: { items: [zone] } }, prepare: at(`${STAGING}/pod`) }]
      : []),
    ...keystore,
  ].map((volume) => ({ ...volume, name: VOLUME_PREFIX + volume.name }));
}

function userVolumes({ cluster }: PodInputs): MountedVolume[] {
  const { additionalVolumes = [] } = cluster.spec.general;
  return additionalVolumes.map(({ name, path, subPath, restartPods: _restartPods, ...source }) => {
    const mount = { mountPath: posix.resolve(path), subPath };
    return { name, source, node: mount, prepare: mount };
  });
}

/** The paths of the user's volumes below `config/`, relative to it. The init container leaves them out of its copy. */
export function configMounts({ cluster }: PodInputs): string[] {
  const config = `${homeOf(cluster)}/config/`;
  const paths = (cluster.spec.general.additionalVolumes ?? []).map(({ path }) => posix.resolve(path));
  return paths.filter((path) => path.startsWith(config)).map((path) => path.slice(config.length));
}

export function renderVolumes(inputs: PodInputs, configMap: string) {
  const { cluster, security } = inputs;
  const mounted = [dataVolume(inputs), ...userVolumes(inputs), ...operatorVolumes(inputs, configMap)];
  // A user's volume at /tmp or logs/ replaces the operator's mount.
  const mounts = (container: 'prepare' | 'node'): VolumeMount[] =>
    uniqBy(
      mounted.flatMap(({ name, [container]: mount }) => (mount ? [{ name, ...mount }] : [])),
      ({ mountPath }) => mountPath,
    );
  const securityMounts = security.mounts.map((mount) => ({
    ...mount,
    mountPath: posix.join(homeOf(cluster), 'config', mount.mountPath),
  }));
  return {
    volumes: [...mounted.flatMap(({ name, source }) => (source ? [{ name, ...source }] : [])), ...security.volumes],
    prepareMounts: mounts('prepare'),
    nodeMounts: [...mounts('node'), ...securityMounts],
  };
}

/**
 * The spec of a rehearsal's copy. It takes only the fields that are named here, so no other field of the cluster, such
 * as one that exposes it, links it to others or writes a backup, reaches the copy.
 */
import { posix } from 'node:path';
import { escapeRegExp, omitBy, pick, pickBy, sumBy } from 'es-toolkit';
import { CHECK_NAMES } from '../../../shared/api/cluster/checks.ts';
import { JAVA_OPTIONS } from '../../../shared/api/cluster/given-settings.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import type { ClusterSpec, PoolSpec } from '../../../shared/api/cluster/spec.ts';
import type { RehearsalSpec } from '../../../shared/api/operation/rehearsal.ts';
import { nodeSettings, type Settings } from '../../../shared/api/settings.ts';
import { isWithheld } from '../../../shared/contracts/upgrade/withheld.ts';
import { bytes } from '../../../shared/kubernetes/quantity.ts';
import { pluginsOf } from '../../workloads/render/features.ts';
import { homeOf, imageOf } from '../../workloads/render/inputs.ts';
import { LOGGING_ANNOTATION, loggingVolume } from './deprecations.ts';
import { markOf, type RehearsalId, type Side } from './identity.ts';

export interface CopyInputs {
  cluster: Cluster;
  id: RehearsalId;
  rehearsal: RehearsalSpec;
  side: Side;
  /** The size of the snapshot, if it is known. */
  snapshotBytes?: number;
}

const GIB = 2 ** 30;

/** Some clouds make no smaller volume. */
const SMALL_DISK = 20 * GIB;

/** Without `remote_cluster_client`, the node dials no remote cluster, whatever its settings say. */
const ROLES = ['cluster_manager', 'data', 'ingest'];

const ONE_NODE: Settings = {
  'cluster.max_shards_per_node': 100_000,
  'cluster.routing.allocation.disk.threshold_enabled': false,
};

/** A user's Service may select any other label, and would send production's requests to the copy. */
const PLATFORM_LABEL = /^(azure\.workload\.identity|(\w+\.)?istio\.io)\//;

const dataPoolsOf = ({ nodePools }: ClusterSpec) =>
  nodePools.filter(({ roles, replicas }) => replicas > 0 && roles.includes('data'));

/** The pool that a copy's node is modelled on. */
export const modelPoolOf = (spec: ClusterSpec): PoolSpec | undefined => dataPoolsOf(spec)[0];

export function repositoryFor({ backup, general }: ClusterSpec, { repository }: RehearsalSpec) {
  const declared = general.snapshotRepositories ?? [];
  const name = repository ?? backup?.repository ?? (declared.length === 1 ? declared[0]?.name : undefined);
  return declared.find((one) => one.name === name);
}

const replaceVersion = (text: string, from: string, to: string) =>
  text.replaceAll(new RegExp(`(?<!\\d\\.?)${escapeRegExp(from)}(?!\\d)`, 'g'), to);

/** The cluster's image with another tag. There is none if the tag does not tell which one has the new version. */
export function newImageOf(cluster: Cluster, { version, imageTag }: RehearsalSpec) {
  const [image, from] = [imageOf(cluster), cluster.spec.general.version];
  const [, name = '', tag = '', pinned] = /^(.*?)(?::([^:/@]+))?(@.*)?$/.exec(image) ?? [];
  if (imageTag) return `${name}:${imageTag}`;
  if (version === from) return image;
  const newTag = replaceVersion(tag, from, version);
  return newTag === tag || pinned ? undefined : `${name}:${newTag}`;
}

/** A volume that may be shared with the cluster is read-only. One that a node must write to becomes an emptyDir. */
function volumesOf(cluster: Cluster) {
  const written = ['/tmp', `${homeOf(cluster)}/logs`];
  return cluster.spec.general.additionalVolumes?.map(
    ({ restartPods: _restartPods, persistentVolumeClaim: claim, nfs, csi, ...volume }) =>
      written.includes(posix.resolve(volume.path))
        ? { name: volume.name, path: volume.path, emptyDir: {} }
        : {
            ...volume,
            ...(claim && { persistentVolumeClaim: { ...claim, readOnly: true } }),
            ...(nfs && { nfs: { ...nfs, readOnly: true } }),
            ...(csi && { csi: { ...csi, readOnly: true } }),
          },
  );
}

/** The operator's own settings differ between the cluster and the copy, so a user's repetition of one is left out. */
const isKept = (key: string) => !isWithheld(key) && nodeSettings.safeParse({ [key]: '' }).success;

const withoutHeap = (options: string | undefined) => options?.replaceAll(/(^|\s)-Xm[sx]\S+/g, '').trim();

function diskSizeOf({ cluster, snapshotBytes }: CopyInputs, model: PoolSpec) {
  const whole = sumBy(dataPoolsOf(cluster.spec), ({ replicas, diskSize }) => replicas * bytes(diskSize));
  const needed = snapshotBytes === undefined ? whole : snapshotBytes * 1.25;
  return `${Math.ceil(Math.max(needed, Math.min(bytes(model.diskSize), SMALL_DISK)) / GIB)}Gi`;
}

function poolOf(inputs: CopyInputs, model: PoolSpec) {
  const { resources } = inputs.rehearsal;
  const { pvc, emptyDir, hostPath } = model.persistence ?? {};
  const options = (given: string | undefined) => (resources ? withoutHeap(given) : given);
  const claim = { ...pick(pvc ?? {}, ['name', 'storageClass', 'accessModes']), annotations: markOf(inputs.id) };
  return {
    ...pick(model, ['nodeSelector', 'tolerations', 'initContainers']),
    annotations: { ...model.annotations, ...LOGGING_ANNOTATION },
    component: 'node',
    replicas: 1,
    roles: ROLES,
    resources: resources ?? model.resources,
    jvm: options(model.jvm),
    env: model.env
      ?.filter(({ name }) => isKept(name))
      .map((variable) => (variable.name === JAVA_OPTIONS ? { ...variable, value: options(variable.value) } : variable)),
    labels: pickBy(model.labels ?? {}, (_value, key) => PLATFORM_LABEL.test(key)),
    affinity: model.affinity?.nodeAffinity && pick(model.affinity, ['nodeAffinity']),
    diskSize: diskSizeOf(inputs, model),
    // Nothing would delete the copy's data from a hostPath.
    persistence: (emptyDir ?? hostPath) ? { emptyDir: {} } : { pvc: claim },
  };
}

function generalOf({ cluster, rehearsal, side }: CopyInputs, model: PoolSpec) {
  const { general } = cluster.spec;
  const version = side === 'old' ? general.version : rehearsal.version;
  const repository = repositoryFor(cluster.spec, rehearsal);
  const settings = { ...general.additionalConfig, ...model.additionalConfig };
  return {
    ...pick(general, ['defaultRepo', 'imagePullPolicy', 'imagePullSecrets', 'httpPort', 'keystore', 'command']),
    ...pick(general, ['opensearchHome', 'serviceAccount', 'podSecurityContext', 'securityContext', 'hostAliases']),
    version,
    image: side === 'new' && (general.image || rehearsal.imageTag) ? newImageOf(cluster, rehearsal) : general.image,
    pluginsList: pluginsOf(cluster).map((plugin) => replaceVersion(plugin, general.version, version)),
    additionalConfig: { ...omitBy(settings, (_value, key) => isWithheld(key)), ...ONE_NODE },
    additionalVolumes: [...(volumesOf(cluster) ?? []), loggingVolume(cluster)],
    snapshotRepositories: repository && [
      { ...pick(repository, ['name', 'type']), settings: { ...repository.settings, readonly: true } },
    ],
  };
}

/** With a name, a CA and passwords of its own, the copy can join no other cluster. */
export function copySpecOf(inputs: CopyInputs, model: PoolSpec) {
  const { security, worker, networkPolicy } = inputs.cluster.spec;
  return {
    general: generalOf(inputs, model),
    nodePools: [poolOf(inputs, model)],
    security: { enabled: securityEnabled(security), config: pick(security.config ?? {}, ['updateJob']) },
    worker,
    networkPolicy: networkPolicy && pick(networkPolicy, ['enable', 'clients', 'istioAmbient']),
    checks: { silenced: CHECK_NAMES },
    deletionPolicy: 'Delete',
  };
}

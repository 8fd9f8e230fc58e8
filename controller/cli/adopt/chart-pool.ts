/** Turns one StatefulSet of the Helm chart into a pool, and into what it asks of `spec.general`. */
import { posix } from 'node:path';
import { compact, omit, omitBy, pick } from 'es-toolkit';
import { JAVA_OPTIONS } from '../../../shared/api/cluster/given-settings.ts';
import { nodeSettings } from '../../../shared/api/settings.ts';
import type { Container, Volume } from '../../../shared/kubernetes/kinds.ts';
import { DATA_VOLUME, labels } from '../../../shared/names.ts';
import { COPIED_FROM, flatSettings, type OldPool } from '../../adoption/old-pool.ts';
import { readClaimTemplate } from '../../workloads/render/stateful-set.ts';

/** `spec.security` takes the place of these. */
const OF_SECURITY =
  /^plugins\.security\.(nodes_dn|authcz\.admin_dn|allow_default_init_securityindex|allow_unsafe_democertificates|ssl\.(http|transport)\.(enabled|pem\w+))$/;

const isOurs = (setting: string, value: unknown) =>
  OF_SECURITY.test(setting) ||
  !nodeSettings.safeParse({ [setting]: '' }).success ||
  (setting === 'network.host' && value === '0.0.0.0');

/** Only the image's demo setup reads these, and our pods never run it. */
const OF_DEMO = ['DISABLE_INSTALL_DEMO_CONFIG', 'DISABLE_SECURITY_PLUGIN', 'OPENSEARCH_INITIAL_ADMIN_PASSWORD'];

/** Our own pod does what these do. */
const OF_CHART = [
  'fsgroup-volume',
  'sysctl',
  'configfile',
  'keystore',
  'opensearch-master-graceful-termination-handler',
];

const podOf = ({ set }: OldPool) => set.spec?.template.spec ?? { containers: [] };
const isDataMount = ({ home }: OldPool, path: string) => posix.resolve(path) === `${home}/data`;
const dataMountOf = (pool: OldPool) =>
  pool.container?.volumeMounts?.find(({ mountPath }) => isDataMount(pool, mountPath));

const usersContainers = (pool: OldPool, containers: Container[] = []) =>
  containers.filter((one) => one.name !== pool.container?.name && !OF_CHART.includes(one.name));

function persistenceOf(pool: OldPool) {
  const { storageClass, size, ...claim } = readClaimTemplate(pool.set) ?? {};
  const name = pool.set.spec?.volumeClaimTemplates?.[0]?.metadata?.name;
  const volume = podOf(pool).volumes?.find((one) => one.name === dataMountOf(pool)?.name);
  if (!size) return { persistence: { emptyDir: volume?.emptyDir ?? {} } };
  return {
    diskSize: size,
    persistence: { pvc: { name: name === DATA_VOLUME ? undefined : name, storageClass, ...claim } },
  };
}

export function chartPool(pool: OldPool) {
  const { set, container, env } = pool;
  const pod = podOf(pool);
  const { metadata } = set.spec?.template ?? {};
  const jvm = env.findLast(({ name }) => name === JAVA_OPTIONS)?.value;
  const isLeftOut = ({ name, value }: OldPool['env'][number]) =>
    OF_DEMO.includes(name) || isOurs(name, value) || (name === JAVA_OPTIONS && jvm !== undefined);
  return {
    component: pool.name,
    replicas: set.spec?.replicas,
    roles: pool.roles,
    resources: container?.resources,
    jvm,
    ...persistenceOf(pool),
    additionalConfig: omitBy(flatSettings(pool.fileAt('opensearch.yml')?.text), (value, key) => isOurs(key, value)),
    env: env.filter((variable) => !isLeftOut(variable)),
    labels: omit(metadata?.labels ?? {}, ['helm.sh/chart', 'app.kubernetes.io/version', labels.managedBy]),
    annotations: omit(metadata?.annotations ?? {}, [
      'configchecksum',
      'securityconfigchecksum',
      'kubectl.kubernetes.io/restartedAt',
    ]),
    ...pick(pod, ['nodeSelector', 'tolerations', 'affinity', 'priorityClassName', 'topologySpreadConstraints']),
    initContainers: usersContainers(pool, pod.initContainers),
    sidecarContainers: usersContainers(pool, pod.containers),
  };
}

const isKeystore = ({ name, secret }: Volume) => name === `keystore-${secret?.secretName}`;

/** Each mount is one entry, apart from the data, the settings, the keystore and the security plugin's first files. */
function volumesOf(pool: OldPool) {
  const isReplaced = (path: string) =>
    /^(data|config\/opensearch\.(yml|keystore)|config\/opensearch-security(\/.*)?)$/.test(
      posix.relative(pool.home, path),
    );
  const mounts = (pool.container?.volumeMounts ?? []).filter(({ mountPath }) => !isReplaced(mountPath));
  return mounts.map((mount) => {
    const volume = podOf(pool).volumes?.find(({ name }) => name === (COPIED_FROM[mount.name] ?? mount.name));
    const earlier = mounts.filter(({ name }) => name === mount.name).indexOf(mount);
    const name = earlier > 0 ? `${volume?.name}-${earlier + 1}` : volume?.name;
    return { ...volume, name, path: mount.mountPath, subPath: mount.subPath };
  });
}

const scriptOf = ({ container }: OldPool) => container?.command?.join('\n') ?? '';

export function chartGeneral(pool: OldPool) {
  const { container, home, settings } = pool;
  const pod = podOf(pool);
  return {
    image: container?.image,
    imagePullPolicy: container?.imagePullPolicy,
    httpPort: Number(
      settings['http.port'] ?? container?.ports?.find(({ name }) => name === 'http')?.containerPort ?? 9200,
    ),
    opensearchHome: home === '/usr/share/opensearch' ? undefined : home,
    serviceAccount: pod.serviceAccountName,
    podSecurityContext: pod.securityContext,
    securityContext: container?.securityContext,
    ...pick(pod, ['imagePullSecrets', 'hostAliases']),
    pluginsList: [...scriptOf(pool).matchAll(/opensearch-plugin install -b (\S+)/g)].map(([, plugin]) => plugin),
    keystore: (pod.volumes ?? []).filter(isKeystore).map(({ secret }) => ({
      secret: { name: secret?.secretName },
      keyMappings: secret?.items && Object.fromEntries(secret.items.map(({ key, path }) => [key, path])),
    })),
    additionalVolumes: volumesOf(pool),
  };
}

/** What our pod template has no field for. */
export function chartFindings(pool: OldPool) {
  const { set, container } = pool;
  const pod = podOf(pool);
  const subject = `StatefulSet ${set.metadata.name}`;
  const known = [...volumesOf(pool), ...compact([dataMountOf(pool)])].map(({ name }) => name);
  const strays = usersContainers(pool, [...(pod.initContainers ?? []), ...pod.containers]).flatMap((one) =>
    (one.volumeMounts ?? []).filter(({ name }) => !known.includes(name)).map(({ name }) => ({ one, name })),
  );
  const lost = compact([
    container?.lifecycle && 'its lifecycle hooks',
    container?.ports?.some(({ hostPort }) => hostPort) && 'its host ports',
    pod.automountServiceAccountToken && "its ServiceAccount's token",
    pod.schedulerName && pod.schedulerName !== 'default-scheduler' && 'its scheduler',
    pod.initContainers?.some(({ name }) => name === 'sysctl') && 'the init container that raises vm.max_map_count',
  ]);
  return {
    notes: lost.length > 0 ? [`The new pods of ${subject} go without ${lost.join(', ')}.`] : [],
    obstacles: compact([
      scriptOf(pool).includes('opensearch-plugin remove') &&
        `${subject} removes plugins at each start, which our pods do not. Give it an image without them first.`,
      ...strays.map(
        ({ one, name }) =>
          `Container ${one.name} of ${subject} mounts volume ${name}, which our pods would not have. Take that mount out first, or write the manifest yourself.`,
      ),
    ]),
  };
}

import { posix } from 'node:path';
import { uniqBy } from 'es-toolkit';
import { DASHBOARDS_PORT } from '../../../shared/api/cluster/dashboards-spec.ts';
import { VOLUME_PREFIX } from '../../../shared/api/cluster/general-spec.ts';
import { digest } from '../../../shared/digest.ts';
import type { PodTemplate, Volume, VolumeMount } from '../../../shared/kubernetes/kinds.ts';
import { annotations, dashboardsConfigName, dashboardsLabels } from '../../../shared/names.ts';
import { withoutOurs } from '../../runtime/metadata.ts';
import { OIDC_KEYS } from '../../security/clients.ts';
import { isOfficial } from '../../workloads/render/inputs.ts';
import { restrict, podSecurity } from '../../workloads/render/pod.ts';
import { scratchAnnotation } from '../../workloads/render/volumes.ts';
import { pullContainerName } from './image-pull.ts';
import { readinessRequest } from './readiness.ts';
import { dashboardsSettings, type DashboardsInputs, OIDC_VARIABLE, PATHS, VARIABLES } from './settings.ts';

export const FILES = { settings: 'opensearch_dashboards.yml', script: 'start.sh' };

const homeOf = ({ spec }: DashboardsInputs) =>
  posix.resolve(spec.opensearchDashboardsHome ?? '/usr/share/opensearch-dashboards');

function storage(inputs: DashboardsInputs): { volumes: Volume[]; mounts: VolumeMount[] } {
  const { cluster, spec, access, certificate } = inputs;
  const home = homeOf(inputs);
  const operatorVolume = (name: string, source: Omit<Volume, 'name'>, ...mounts: Omit<VolumeMount, 'name'>[]) => ({
    volume: { name: VOLUME_PREFIX + name, ...source },
    mounts,
  });
  const secret = (secretName: string, ...keys: string[]) => ({
    secret: { secretName, items: keys.map((key) => ({ key, path: key })) },
  });
  const cas = ['ca.crt', ...(access?.oidc?.hasCa ? [OIDC_KEYS.ca] : [])];
  const all = [
    ...(spec.additionalVolumes ?? []).map(({ path, subPath, restartPods: _restartPods, ...volume }) => ({
      volume,
      mounts: [{ mountPath: posix.resolve(path), subPath }],
    })),
    operatorVolume(
      'config',
      { configMap: { name: dashboardsConfigName(cluster.name) } },
      { mountPath: `${home}/config/${FILES.settings}`, subPath: FILES.settings },
      { mountPath: PATHS.script, subPath: FILES.script },
    ),
    operatorVolume('data', { emptyDir: {} }, { mountPath: `${home}/data` }),
    operatorVolume('tmp', { emptyDir: {} }, { mountPath: '/tmp' }),
    ...(access ? [operatorVolume('cluster', secret(access.secret, ...cas), { mountPath: PATHS.cluster })] : []),
    ...(certificate
      ? [operatorVolume('tls', secret(certificate.secret, 'tls.crt', 'tls.key'), { mountPath: PATHS.tls })]
      : []),
  ];
  const mounts = all.flatMap(({ volume: { name }, mounts }) => mounts.map((mount) => ({ name, ...mount })));
  // A user's volume at one of the operator's paths replaces the operator's mount.
  return { volumes: all.map(({ volume }) => volume), mounts: uniqBy(mounts, ({ mountPath }) => mountPath) };
}

function environment({ spec, access }: DashboardsInputs) {
  const variables = { ...VARIABLES, ...(access?.oidc && { [OIDC_KEYS.clientSecret]: OIDC_VARIABLE }) };
  const fromSecret = Object.entries<string>(access ? variables : {}).map(([key, name]) => ({
    name,
    valueFrom: { secretKeyRef: { name: access?.secret ?? '', key } },
  }));
  const podIp = { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } };
  const all = [podIp, ...(spec.env ?? []), { name: 'CLUSTER_SECURED', value: String(!!access) }, ...fromSecret];
  // Server-side apply demands that each name appears once.
  return uniqBy(all.toReversed(), ({ name }) => name).toReversed();
}

function probes(inputs: DashboardsInputs) {
  const listens = { tcpSocket: { port: 'http' }, timeoutSeconds: 5 };
  const httpGet = readinessRequest(inputs);
  return {
    startupProbe: { ...listens, periodSeconds: 5, failureThreshold: 120 },
    livenessProbe: { ...listens, periodSeconds: 10, failureThreshold: 6 },
    readinessProbe: { ...(httpGet ? { httpGet, timeoutSeconds: 5 } : listens), periodSeconds: 5, failureThreshold: 6 },
  };
}

const pullContainer = ({ spec }: DashboardsInputs, image: string) =>
  restrict({
    name: pullContainerName(image),
    image,
    imagePullPolicy: spec.imagePullPolicy,
    command: ['bash', '--version'],
    resources: spec.resources,
    securityContext: spec.securityContext,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  });

export function renderPod(inputs: DashboardsInputs): PodTemplate {
  const { cluster, spec, release, nextImage, host, access, certificate, followed, openShift } = inputs;
  const { general } = cluster.spec;
  const { volumes, mounts } = storage(inputs);
  const container = restrict({
    name: 'dashboards',
    image: release.image,
    imagePullPolicy: spec.imagePullPolicy,
    command: ['bash', PATHS.script],
    args: release.plugins,
    workingDir: homeOf(inputs),
    env: environment(inputs),
    ports: [{ name: 'http', containerPort: DASHBOARDS_PORT }],
    resources: spec.resources,
    securityContext: spec.securityContext,
    volumeMounts: mounts,
    terminationMessagePolicy: 'FallbackToLogsOnError',
    ...probes(inputs),
  });
  // Dashboards reads all of these once, as it starts.
  const inputsDigest = digest([dashboardsSettings(inputs), access?.revision, certificate?.revision, followed]);
  return {
    metadata: {
      labels: { ...withoutOurs(spec.labels), ...dashboardsLabels(cluster.name) },
      annotations: {
        ...scratchAnnotation(volumes),
        ...withoutOurs(spec.annotations),
        [annotations.inputs]: inputsDigest,
      },
    },
    spec: {
      ...(nextImage && { initContainers: [pullContainer(inputs, nextImage)] }),
      containers: [container],
      volumes,
      securityContext: podSecurity(openShift && !isOfficial(spec.image), spec.podSecurityContext),
      serviceAccountName: general.serviceAccount,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      imagePullSecrets: spec.imagePullSecrets ?? general.imagePullSecrets,
      hostAliases: [...(spec.hostAliases ?? []), ...(host.ip ? [{ ip: host.ip, hostnames: [host.name] }] : [])],
      nodeSelector: spec.nodeSelector,
      tolerations: spec.tolerations,
      affinity: spec.affinity,
      priorityClassName: spec.priorityClassName,
      topologySpreadConstraints: spec.topologySpreadConstraints,
    },
  };
}

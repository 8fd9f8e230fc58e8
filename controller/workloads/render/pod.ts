import { TRANSPORT_PORT } from '../../../shared/api/cluster/general-spec.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { PoolSpec } from '../../../shared/api/cluster/spec.ts';
import type { Container, PodTemplate, Volume } from '../../../shared/kubernetes/kinds.ts';
import { clusterLabels, labels, NODE_CONTAINER, revisionName } from '../../../shared/names.ts';
import { poolSelector, withoutOurs } from '../../runtime/metadata.ts';
import { nodeEnvironment, prepareEnvironment } from './environment.ts';
import { grpcPorts } from './features.ts';
import { type PodInputs, homeOf, imageOf, isDedicatedManager, isManager, isOfficial } from './inputs.ts';
import { renderProbes } from './probes.ts';
import { PREPARE_CONTAINER } from './reports.ts';
import { renderVolumes, REVISION_PATH, scratchAnnotation } from './volumes.ts';

const IMAGE_USER = 1000;
const RESTRICTED = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };

/** Only user 1000 can enter the home of an official image, so OpenShift may pick the user only for another image. */
export const podSecurity = (platformPicksUser: boolean | undefined, overrides: object | undefined) => ({
  runAsNonRoot: true,
  seccompProfile: { type: 'RuntimeDefault' },
  fsGroupChangePolicy: 'OnRootMismatch',
  ...(!platformPicksUser && { runAsUser: IMAGE_USER, runAsGroup: IMAGE_USER, fsGroup: IMAGE_USER }),
  ...overrides,
});

/** A user's container is restricted too, unless it asks for more. */
export function restrict(container: Container): Container {
  const asked = container.securityContext;
  if (asked?.runAsUser === 0) return { ...container, securityContext: { runAsNonRoot: false, ...asked } };
  return asked?.privileged ? container : { ...container, securityContext: { ...RESTRICTED, ...asked } };
}

function scheduling({ cluster, pool }: PodInputs) {
  const labelSelector = { matchLabels: poolSelector(cluster, pool.component) };
  const apart = { weight: 100, podAffinityTerm: { labelSelector, topologyKey: 'kubernetes.io/hostname' } };
  const zones = cluster.spec.zoneAwareness;
  // A hard constraint would keep a lost zone's pods from running anywhere else.
  const spread = zones && [
    { labelSelector, topologyKey: zones.topologyKey, maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' },
  ];
  return {
    nodeSelector: pool.nodeSelector,
    tolerations: pool.tolerations,
    priorityClassName: pool.priorityClassName,
    affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [apart] }, ...pool.affinity },
    topologySpreadConstraints: pool.topologySpreadConstraints?.length ? pool.topologySpreadConstraints : spread,
  };
}

export const nodeLabels = (cluster: Cluster, pool: Pick<PoolSpec, 'component' | 'roles'>, revision: string) => ({
  ...clusterLabels(cluster.name),
  [labels.pool]: pool.component,
  [labels.revision]: revision,
  ...(isManager(pool) && { [labels.manager]: 'true' }),
  ...(!isDedicatedManager(pool) && { [labels.client]: 'true' }),
});

const podMetadata = ({ cluster, pool, security }: PodInputs, revision: string, volumes: Volume[]) => ({
  labels: { ...withoutOurs(pool.labels), ...nodeLabels(cluster, pool, revision) },
  annotations: {
    'kubectl.kubernetes.io/default-container': NODE_CONTAINER,
    ...scratchAnnotation(volumes),
    ...withoutOurs(pool.annotations),
    ...security.annotations,
  },
});

export function renderPod(inputs: PodInputs, revision: string): PodTemplate {
  const { cluster, pool } = inputs;
  const { general } = cluster.spec;
  const { volumes, prepareMounts, nodeMounts } = renderVolumes(
    inputs,
    revisionName(cluster.name, pool.component, revision),
  );
  const running = (script: string) => ({
    image: imageOf(cluster),
    imagePullPolicy: general.imagePullPolicy,
    command: ['bash', `${REVISION_PATH}/${script}`],
    workingDir: homeOf(cluster),
    resources: pool.resources,
    securityContext: general.securityContext,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  });
  const prepare: Container = {
    name: PREPARE_CONTAINER,
    ...running('prepare.sh'),
    env: prepareEnvironment(inputs),
    volumeMounts: prepareMounts,
  };
  const node: Container = {
    name: NODE_CONTAINER,
    ...running('start.sh'),
    env: nodeEnvironment(inputs),
    volumeMounts: nodeMounts,
    ports: [
      { name: 'http', containerPort: general.httpPort },
      { name: 'transport', containerPort: TRANSPORT_PORT },
      ...grpcPorts(cluster).map(({ name, port }) => ({ name, containerPort: port })),
    ],
    ...renderProbes(inputs),
    // Services keep sending requests to a deleted pod for a moment.
    lifecycle: { preStop: { exec: { command: ['sleep', '5'] } } },
  };
  return {
    metadata: podMetadata(inputs, revision, volumes),
    spec: {
      initContainers: [...(pool.initContainers ?? []), prepare].map(restrict),
      containers: [node, ...(pool.sidecarContainers ?? [])].map(restrict),
      volumes,
      securityContext: podSecurity(inputs.openShift && !isOfficial(general.image), general.podSecurityContext),
      serviceAccountName: general.serviceAccount,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      imagePullSecrets: general.imagePullSecrets,
      hostAliases: general.hostAliases,
      ...(general.hostNetwork && { hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' }),
      terminationGracePeriodSeconds: 120,
      ...scheduling(inputs),
    },
  };
}

import { DASHBOARDS_PORT } from '../../../shared/api/cluster/dashboards-spec.ts';
import { serviceName } from '../../../shared/api/cluster/resource.ts';
import { jsonForYaml } from '../../../shared/exact-values.ts';
import type { Manifest } from '../../../shared/kubernetes/api.ts';
import type { ConfigMap, Deployment, Service } from '../../../shared/kubernetes/kinds.ts';
import { dashboardsLabels, annotations, dashboardsConfigName, dashboardsName } from '../../../shared/names.ts';
import { ownedMetadata, withoutOurs } from '../../runtime/metadata.ts';
import { readScript } from '../../workloads/render/revision.ts';
import { FILES, renderPod } from './pod.ts';
import { releaseOf } from './release.ts';
import { dashboardsSettings, type DashboardsInputs } from './settings.ts';

const script = readScript('dashboards.sh');

const metadata = ({ cluster }: DashboardsInputs, name: string, userLabels?: Record<string, string>) =>
  ownedMetadata(cluster, name, { ...withoutOurs(userLabels), ...dashboardsLabels(cluster.name) });

export const renderConfig = (inputs: DashboardsInputs): Manifest<ConfigMap> => ({
  metadata: metadata(inputs, dashboardsConfigName(inputs.cluster.name)),
  data: { [FILES.settings]: `${jsonForYaml(dashboardsSettings(inputs), 2)}\n`, [FILES.script]: script },
});

/**
 * Without `appProtocol`, a service mesh goes by the port's name and parses TLS as plain HTTP. Azure's load balancer
 * probes an `http` or `https` port with `GET /`, and would take the redirect to the login page for a failure.
 */
function appProtocol(inputs: DashboardsInputs) {
  const hasTls = dashboardsSettings(inputs)['server.ssl.enabled'];
  if (inputs.spec.service?.type === 'LoadBalancer') return hasTls ? 'tls' : undefined;
  return hasTls ? 'https' : 'http';
}

export function renderService(inputs: DashboardsInputs): Manifest<Service> {
  const { cluster, spec } = inputs;
  const { type = 'ClusterIP', labels, loadBalancerSourceRanges } = spec.service ?? {};
  return {
    metadata: {
      ...metadata(inputs, dashboardsName(serviceName(cluster)), labels),
      annotations: withoutOurs(spec.annotations),
    },
    spec: {
      type,
      // Kubernetes refuses source ranges for any other type of Service.
      ...(type === 'LoadBalancer' && { loadBalancerSourceRanges }),
      selector: dashboardsLabels(cluster.name),
      ports: [
        {
          name: 'http',
          protocol: 'TCP',
          port: DASHBOARDS_PORT,
          targetPort: DASHBOARDS_PORT,
          appProtocol: appProtocol(inputs),
        },
      ],
    },
  };
}

/** Whether every pod was created from the current template. */
export const isRolledOut = ({ metadata, spec, status = {} }: Deployment) =>
  status.observedGeneration === metadata?.generation &&
  [status.replicas, status.updatedReplicas].every((count = 0) => count === spec?.replicas);

/** A new version migrates the saved objects, so all old pods stop at once: they would write to the old index. */
function strategy({ release }: DashboardsInputs, live: Deployment | undefined) {
  const stopAllFirst =
    live &&
    (releaseOf(live)?.version !== release.version ||
      (live.spec?.strategy?.rollingUpdate?.maxSurge === 0 && !isRolledOut(live)));
  const rollingUpdate = stopAllFirst ? { maxSurge: 0, maxUnavailable: '100%' } : { maxSurge: 1, maxUnavailable: 0 };
  return { type: 'RollingUpdate', rollingUpdate };
}

export function renderDeployment(inputs: DashboardsInputs, live: Deployment | undefined): Manifest<Deployment> {
  const { cluster, spec, release } = inputs;
  return {
    metadata: {
      ...metadata(inputs, dashboardsName(cluster.name), spec.labels),
      annotations: { [annotations.release]: JSON.stringify(release) },
    },
    spec: {
      replicas: cluster.spec.hibernate ? 0 : spec.replicas,
      selector: { matchLabels: dashboardsLabels(cluster.name) },
      strategy: strategy(inputs, live),
      template: renderPod(inputs),
    },
  };
}

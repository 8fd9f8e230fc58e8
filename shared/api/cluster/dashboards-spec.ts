import type * as k8s from '@kubernetes/client-node';
import * as z from 'zod';
import { absolutePath, embedded, labelMap, placementFields, pullFields, resources } from '../fields.ts';
import { dashboardsSettings } from '../settings.ts';
import { validations } from '../validation.ts';
import { generalSpec } from './general-spec.ts';
import { poolSpec } from './pool-spec.ts';
import { layerFields, secretRef } from './security-spec.ts';

export const DASHBOARDS_PORT = 5601;

const general = generalSpec.shape;

const tls = z
  .object({
    enable: z.boolean().optional().describe('Serve HTTPS to browsers.'),
    generate: layerFields.generate,
    secret: secretRef('Your own certificate: tls.crt and tls.key. The operator applies changes to it.'),
    caSecret: secretRef("The CA that signs a generated certificate (ca.crt and ca.key). Default: the cluster's."),
    duration: layerFields.duration,
    enableHotReload: z.boolean().optional().describe('Accepted and ignored: a new certificate replaces the pods.'),
  })
  .meta(
    validations({
      rule: "!self.?enable.orValue(false) || self.?generate.orValue(true) || self.?secret.?name.orValue('') != ''",
      message: 'generate: false needs secret.name',
      fieldPath: '.secret',
    }),
  );

const service = z.object({
  type: z.enum(['ClusterIP', 'NodePort', 'LoadBalancer']).optional().describe('Default: ClusterIP.'),
  labels: labelMap.optional().describe('Extra labels for the Service.'),
  loadBalancerSourceRanges: z.array(z.string()).optional().describe('The networks that a load balancer lets in.'),
});

const env = poolSpec.shape.env
  .unwrap()
  .max(128)
  .meta(
    validations({
      rule: "!self.exists(variable, variable.name == 'OPENSEARCH_PASSWORD')",
      message: 'OPENSEARCH_PASSWORD would show in the process list: use opensearchCredentialsSecret',
    }),
  );

export const dashboardsSpec = z.object({
  enable: z.boolean().optional().describe('Run OpenSearch Dashboards.'),
  replicas: z.int().min(0).max(100).default(1).describe('The number of pods.'),
  version: z
    .string()
    .regex(/^(\w[-.\w]{0,127})?$/)
    .optional()
    .describe(
      "Default: the one released with general.version. A change takes effect once the cluster's upgrade has finished.",
    ),
  image: z
    .string()
    .optional()
    .describe('The whole image name. Default: <defaultRepo>/opensearch-dashboards:<version>.'),
  ...pullFields,
  opensearchDashboardsHome: absolutePath
    .optional()
    .describe('Where the image holds Dashboards. Default: /usr/share/opensearch-dashboards.'),
  basePath: z
    .string()
    .max(256)
    .regex(/^(\/[-\w.~%]+)*\/?$/)
    .optional()
    .describe('The path under which a proxy serves it, such as /logs. The proxy must not strip it.'),
  additionalConfig: dashboardsSettings.optional().describe('Settings for opensearch_dashboards.yml.'),
  pluginsList: general.pluginsList.describe('Plugins to install at each start of a container: names or URLs.'),
  additionalVolumes: general.additionalVolumes.describe('Extra volumes.'),
  env: env.optional().describe('Environment variables, to which additionalConfig can refer as ${NAME}.'),
  opensearchCredentialsSecret: secretRef(
    'The username and password of Dashboards itself. Default: generated, in <name>-dashboards-password.',
  ),
  tls: tls.optional().describe('TLS between browsers and Dashboards.'),
  service: service.optional().describe('The Service <serviceName>-dashboards.'),
  resources: resources.optional().describe('CPU and memory of each pod.'),
  ...placementFields,
  annotations: placementFields.annotations.describe('Extra annotations for the pods and the Service.'),
  topologySpreadConstraints: z.array(embedded<k8s.V1TopologySpreadConstraint>()).optional().describe('As in a pod.'),
  hostAliases: general.hostAliases,
  podSecurityContext: general.podSecurityContext.describe('Fields to override in the pods.'),
  securityContext: general.securityContext,
});

export type DashboardsSpec = z.output<typeof dashboardsSpec>;

export const basePathOf = ({ basePath = '' }: DashboardsSpec) => basePath.replace(/\/$/, '');

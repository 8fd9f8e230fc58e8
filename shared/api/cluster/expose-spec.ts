import * as z from 'zod';
import { dnsLabel, objectName } from '../fields.ts';
import { nameOf } from '../references.ts';
import { type Rule, validations } from '../validation.ts';
import { isOff } from './security-spec.ts';

const annotations = (of: string) =>
  z.record(z.string(), z.string()).optional().describe(`Annotations for the ${of}. They replace the operator's own.`);

const onlyForLoadBalancer = (field: string): Rule => ({
  rule: `!has(self.${field}) || self.?type.orValue('') == 'LoadBalancer'`,
  message: 'has no effect without the type LoadBalancer',
  fieldPath: `.${field}`,
});

const service = z
  .object({
    type: z.enum(['ClusterIP', 'NodePort', 'LoadBalancer']).optional().describe('Default: ClusterIP.'),
    annotations: annotations('Service'),
    loadBalancerSourceRanges: z
      .array(
        z
          .string()
          .max(49)
          .regex(/^[0-9a-fA-F:.]+\/[0-9]{1,3}$/),
      )
      .min(1)
      .max(256)
      .optional()
      .describe('The networks that the load balancer lets in, such as 192.0.2.0/24. Default: all.'),
    loadBalancerClass: z.string().min(1).max(317).optional().describe('As in a Service, where it cannot change.'),
    externalTrafficPolicy: z
      .enum(['Cluster', 'Local'])
      .optional()
      .describe("As in a Service. With Local, the pods and their NetworkPolicy see the client's address."),
  })
  .meta(
    validations(onlyForLoadBalancer('loadBalancerSourceRanges'), onlyForLoadBalancer('loadBalancerClass'), {
      rule: "!has(self.externalTrafficPolicy) || self.?type.orValue('ClusterIP') != 'ClusterIP'",
      message: 'has no effect without the type LoadBalancer or NodePort',
      fieldPath: '.externalTrafficPolicy',
    }),
  );

const CERT_MANAGER = ['cert-manager.io/issuer', 'cert-manager.io/cluster-issuer', 'kubernetes.io/tls-acme'];

const ingress = z
  .object({
    className: objectName.optional().describe('The IngressClass. Default: the default class.'),
    tlsSecretName: z
      .string()
      .max(253)
      .regex(/^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$/)
      .meta(nameOf('Secret'))
      .optional()
      .describe(
        "The Secret with the certificate that clients see. Default: the one that the pods serve. Empty: the ingress controller's own.",
      ),
    annotations: annotations('Ingress'),
  })
  .meta(
    validations({
      rule: `self.?tlsSecretName.orValue('') != '' || !has(self.annotations) || !(${CERT_MANAGER.map((key) => `'${key}' in self.annotations`).join(' || ')})`,
      message: 'must name a Secret for cert-manager to write, or it would overwrite the certificate of the pods',
      fieldPath: '.tlsSecretName',
    }),
  );

const parentRef = z.object({
  name: objectName.describe('The name of the Gateway.'),
  namespace: dnsLabel.optional().describe("Its namespace. Default: the cluster's."),
  sectionName: objectName.optional().describe('Its HTTPS listener. Default: every listener, plain HTTP included.'),
});

const route = z.object({
  parentRefs: z.array(parentRef).min(1).max(8).describe('The Gateways that serve the route.'),
  annotations: annotations('HTTPRoute'),
});

const host = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$/);

const isProxied = (path: string) => `(has(${path}.ingress) || has(${path}.route))`;

const exposure = z
  .object({
    hosts: z
      .array(host)
      .min(1)
      .max(16)
      .meta({ 'x-kubernetes-list-type': 'set' })
      .optional()
      .describe(
        "The DNS names or IPv4 addresses that clients use. They enter the generated certificate, and the first is in the URL. Default: the load balancer's address.",
      ),
    service: service.optional().describe('The Service, which an Ingress or a route sends its requests to.'),
    ingress: ingress.optional().describe('An Ingress for the hosts.'),
    route: route.optional().describe('An HTTPRoute of the Gateway API for the hosts.'),
  })
  .meta(
    validations(
      { rule: `has(self.service) || ${isProxied('self')}`, message: 'set service, ingress or route' },
      {
        rule: `has(self.hosts) || !${isProxied('self')} && self.?service.?type.orValue('') == 'LoadBalancer'`,
        message: 'is needed, unless there is only a Service of the type LoadBalancer',
        fieldPath: '.hosts',
      },
      {
        rule: `!${isProxied('self')} || !has(self.hosts) || !self.hosts.exists(host, host.matches('^[0-9.]+$'))`,
        message: 'an Ingress or a route takes DNS names, and no IP address',
        fieldPath: '.hosts',
      },
    ),
  );

export const exposeSpec = z
  .object({
    api: exposure.optional().describe('The REST API, and gRPC through the Service. Its objects are <name>-external.'),
    dashboards: exposure.optional().describe('Dashboards. Its objects are <name>-dashboards-external.'),
    allowInsecure: z
      .boolean()
      .optional()
      .describe('Allow exposing a cluster without security, or Dashboards without TLS on a port of its own.'),
  })
  .meta(
    validations({
      rule: `!has(self.api) || !has(self.dashboards) || !${isProxied('self.api')} || !${isProxied('self.dashboards')} || !has(self.api.hosts) || !has(self.dashboards.hosts) || !self.api.hosts.exists(host, host in self.dashboards.hosts)`,
      message: 'the REST API and Dashboards need different hosts',
      fieldPath: '.dashboards.hosts',
    }),
  );

export type Exposure = z.output<typeof exposure>;

export const TARGETS = ['api', 'dashboards'] as const;
export type Target = (typeof TARGETS)[number];

/** The name of a target's Service, Ingress and route. */
export const exposedName = (cluster: string, target: Target) =>
  `${cluster}${target === 'api' ? '' : '-dashboards'}-external`;

const exposes = (target: Target) => `self.spec.?expose.?${target}.hasValue()`;
const MEANT = 'self.spec.?expose.?allowInsecure.orValue(false)';
const SERVICE_NAME = 'self.spec.general.serviceName';

const nameIsFree = (target: Target): Rule => {
  const ending = exposedName('', target);
  const noPool = (has: string) => `!self.spec.nodePools.exists(pool, ${has})`;
  // Joining metadata.name once for each pool would exceed the cost budget.
  const withOwnName = `[self.metadata.name + '${ending}'].all(name, ${SERVICE_NAME} != name && ${noPool(`${SERVICE_NAME} + '-' + pool.component == name`)})`;
  return {
    rule: `!${exposes(target)} || (has(${SERVICE_NAME}) ? ${withOwnName} : ${noPool(`pool.component == '${ending.slice(1)}'`)})`,
    message: `needs the name ${exposedName('<metadata.name>', target)}, which the Service of the cluster or of a pool has`,
    fieldPath: `.spec.expose.${target}`,
  };
};

const peersAreNamed = (target: Target, field: string): Rule => ({
  rule: `!${exposes(target)} || !self.spec.?networkPolicy.?enable.orValue(false) || has(self.spec.networkPolicy.${field})`,
  message: `must name the proxy or the networks that use spec.expose.${target}, because the default admits only this namespace`,
  fieldPath: `.spec.networkPolicy.${field}`,
});

/** The rules that `spec.expose` imposes on the rest of the resource. */
export const exposeRules: Rule[] = [
  {
    rule: `!(${TARGETS.map(exposes).join(' || ')}) || !${isOff('self.spec.security')} || ${MEANT}`,
    message:
      'this cluster has no security, so whoever reaches it can read and delete all its data: set expose.allowInsecure if you mean that',
    fieldPath: '.spec.expose',
  },
  {
    rule: `self.spec.?expose.?dashboards.?service.?type.orValue('ClusterIP') == 'ClusterIP' || self.spec.?dashboards.?tls.?enable.orValue(false) || ${MEANT}`,
    message:
      'passwords would travel in plain text: set dashboards.tls.enable, or expose.allowInsecure if you mean that',
    fieldPath: '.spec.expose.dashboards.service.type',
  },
  {
    rule: `!${exposes('dashboards')} || self.spec.?dashboards.?enable.orValue(false)`,
    message: 'needs dashboards.enable',
    fieldPath: '.spec.expose.dashboards',
  },
  ...TARGETS.map(nameIsFree),
  peersAreNamed('api', 'clients'),
  peersAreNamed('dashboards', 'dashboardsClients'),
];

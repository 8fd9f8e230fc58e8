/** Renders the Service of a target, and the objects by which a proxy reaches it. */
import { exposedName, type Target } from '../../../shared/api/cluster/expose-spec.ts';
import { type Cluster, volumeOwners } from '../../../shared/api/cluster/resource.ts';
import type { Kind, Manifest, Resource } from '../../../shared/kubernetes/api.ts';
import { type ConfigMap, configMaps, type Secret, secrets, type Service } from '../../../shared/kubernetes/kinds.ts';
import { labels } from '../../../shared/names.ts';
import { ownedMetadata, withoutOurs } from '../../runtime/metadata.ts';
import type { Exposed, Served } from './backend.ts';
import { backendTlsPolicies, type Custom, httpRoutes, type Ingress, ingresses, serversTransports } from './kinds.ts';

const NGINX = 'nginx.ingress.kubernetes.io';
const TRAEFIK = 'traefik.ingress.kubernetes.io';
export const TRAEFIK_TRANSPORT = `${TRAEFIK}/service.serverstransport`;

/** OpenSearch's default `http.max_content_length`. ingress-nginx would refuse a bulk request above 1 MB. */
const MAX_BODY = '100m';

/** The copies of the CA. A proxy reads an Ingress's from a Secret, and a route's from a ConfigMap. */
export const TRUST_KINDS: Kind<Resource>[] = [secrets, configMaps];

export const nameOf = (cluster: Cluster, target: Target, kind?: Kind<Resource>) =>
  exposedName(cluster.name, target) + (kind && TRUST_KINDS.includes(kind) ? '-trust' : '');

const metadataOf = ({ cluster, target }: Exposed, kind?: Kind<Resource>) =>
  ownedMetadata(cluster, nameOf(cluster, target, kind), { [labels.exposes]: target });

/** Azure's load balancer probes an `http` or `https` port with `GET /`, and would take a 401 or a redirect for a failure. */
function appProtocol({ service, tls }: Exposed) {
  if (service?.type === 'LoadBalancer') return tls && 'tls';
  return tls ? 'https' : 'http';
}

/** It leaves out node ports and cluster IPs, so that the operator keeps whichever somebody else has chosen. */
export function renderService(exposed: Exposed): Manifest<Service> {
  const { selector, port, grpcPort, tls, ingress } = exposed;
  const { type = 'ClusterIP', annotations, ...rest } = exposed.service ?? {};
  const metadata = metadataOf(exposed);
  // Traefik joins the namespace and the name with single dashes.
  const transport = `${metadata.namespace}-${metadata.name}@kubernetescrd`.replace(/-+/g, '-');
  const ports = [
    // Traefik speaks TLS to a port whose name begins with https.
    { name: tls ? 'https' : 'http', port, targetPort: port, appProtocol: appProtocol(exposed) },
    ...(grpcPort ? [{ name: 'grpc', port: grpcPort, targetPort: 'grpc', appProtocol: tls ? 'tls' : 'grpc' }] : []),
  ];
  // Kubernetes refuses another type while there are ranges, and an apply would leave those that a backup tool has written.
  const ranges = type === 'LoadBalancer' ? {} : { loadBalancerSourceRanges: [] };
  return {
    metadata: {
      ...metadata,
      annotations: { ...(ingress && tls && { [TRAEFIK_TRANSPORT]: transport }), ...withoutOurs(annotations) },
    },
    spec: { ...rest, ...ranges, type, selector, ports: ports.map((one) => ({ ...one, protocol: 'TCP' })) },
  };
}

/** The Secret whose certificate the Ingress shows to clients. Without one, the ingress controller shows its own. */
export const frontSecret = ({ ingress, tls }: Exposed) => (ingress?.tlsSecretName ?? tls?.secret) || undefined;

/** An ingress controller ignores the annotations of another, so the Ingress has those of both. */
const proxyAnnotations = ({ cluster, target }: Exposed, served: Served | undefined) => ({
  // Otherwise Traefik would also take passwords over plain HTTP.
  [`${TRAEFIK}/router.tls`]: 'true',
  [`${NGINX}/force-ssl-redirect`]: 'true',
  [`${NGINX}/proxy-body-size`]: MAX_BODY,
  ...(served && {
    [`${NGINX}/backend-protocol`]: 'HTTPS',
    [`${NGINX}/proxy-ssl-secret`]: `${cluster.namespace}/${nameOf(cluster, target, secrets)}`,
    [`${NGINX}/proxy-ssl-name`]: served.serverName,
    [`${NGINX}/proxy-ssl-verify`]: 'on',
    [`${NGINX}/proxy-ssl-verify-depth`]: '5',
  }),
});

function renderIngress(exposed: Exposed, served: Served | undefined): Manifest<Ingress> {
  const { hosts = [], ingress, port, path } = exposed;
  const metadata = metadataOf(exposed);
  const backend = { service: { name: metadata.name, port: { number: port } } };
  // ingress-nginx refuses a dot or a tilde in a path of the type Prefix.
  const pathType = /^[-\w/]*$/.test(path) ? 'Prefix' : 'ImplementationSpecific';
  return {
    metadata: {
      ...metadata,
      annotations: { ...proxyAnnotations(exposed, served), ...withoutOurs(ingress?.annotations) },
    },
    spec: {
      ingressClassName: ingress?.className,
      tls: [{ hosts, secretName: frontSecret(exposed) }],
      rules: hosts.map((host) => ({ host, http: { paths: [{ path: path || '/', pathType, backend }] } })),
    },
  };
}

function renderRoute(exposed: Exposed): Manifest<Custom> {
  const { hosts: hostnames, route, port, path } = exposed;
  const metadata = metadataOf(exposed);
  const matches = [{ path: { type: 'PathPrefix', value: path || '/' } }];
  return {
    metadata: { ...metadata, annotations: withoutOurs(route?.annotations) },
    spec: {
      parentRefs: route?.parentRefs,
      hostnames,
      rules: [{ matches, backendRefs: [{ name: metadata.name, port }] }],
    },
  };
}

/** `deletionPolicy` decides the owners of every Secret that has the cluster's label. */
const renderTrustSecret = (exposed: Exposed, { ca }: Served): Manifest<Secret> => ({
  metadata: { ...metadataOf(exposed, secrets), ownerReferences: volumeOwners(exposed.cluster) },
  data: { 'ca.crt': Buffer.from(ca).toString('base64') },
});

const renderTrustConfigMap = (exposed: Exposed, { ca }: Served): Manifest<ConfigMap> => ({
  metadata: metadataOf(exposed, configMaps),
  data: { 'ca.crt': ca },
});

/** Every Traefik from 2.10 reads `rootCAsSecrets`, but only those from 3.4 know its successor. */
const renderTransport = (exposed: Exposed, { serverName }: Served): Manifest<Custom> => ({
  metadata: metadataOf(exposed),
  spec: { serverName, rootCAsSecrets: [nameOf(exposed.cluster, exposed.target, secrets)] },
});

function renderPolicy(exposed: Exposed, { serverName: hostname }: Served): Manifest<Custom> {
  const metadata = metadataOf(exposed);
  const ca = { group: '', kind: configMaps.kind, name: nameOf(exposed.cluster, exposed.target, configMaps) };
  return {
    metadata,
    spec: {
      targetRefs: [{ group: '', kind: 'Service', name: metadata.name }],
      validation: { hostname, caCertificateRefs: [ca] },
    },
  };
}

export interface Part {
  kind: Kind<Resource>;
  /** Absent while it is not known what the pods serve. The stored object then stays as it is. */
  object: Manifest<Resource> | undefined;
}

/** All that a target needs beside its Service, in write order: a proxy can verify the pods before it gets a request. */
export function renderParts(exposed: Exposed, served: Served | undefined): Part[] {
  const { ingress, route, tls } = exposed;
  const part = (kind: Part['kind'], render: () => Part['object']): Part => ({
    kind,
    object: tls && !served ? undefined : render(),
  });
  const forTls = (kind: Part['kind'], render: (exposed: Exposed, served: Served) => Part['object']) =>
    tls ? [part(kind, () => served && render(exposed, served))] : [];
  const ofIngress = [
    ...forTls(secrets, renderTrustSecret),
    ...forTls(serversTransports, renderTransport),
    part(ingresses, () => renderIngress(exposed, served)),
  ];
  const ofRoute = [
    ...forTls(configMaps, renderTrustConfigMap),
    ...forTls(backendTlsPolicies, renderPolicy),
    part(httpRoutes, () => renderRoute(exposed)),
  ];
  return [...(ingress ? ofIngress : []), ...(route ? ofRoute : [])];
}

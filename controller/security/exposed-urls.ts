/** The URLs of `spec.expose`, for the status and for the redirect of an OpenID provider. */
import { isIPv6 } from 'node:net';
import { basePathOf, DASHBOARDS_PORT } from '../../shared/api/cluster/dashboards-spec.ts';
import type { Exposure } from '../../shared/api/cluster/expose-spec.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import type { Service } from '../../shared/kubernetes/kinds.ts';
import { assignedAddresses } from './exposed-hosts.ts';

interface Endpoint extends Exposure {
  port: number;
  path: string;
  /** Absent or false if the pods serve plain HTTP. */
  tls?: object | boolean;
}

export const hostsOf = ({ hosts }: Exposure, service: Service | undefined) => hosts ?? assignedAddresses(service);

/** Whether clients connect to the pods themselves, and so see their certificate. */
export const isDirect = ({ service }: Exposure) => (service?.type ?? 'ClusterIP') !== 'ClusterIP';

/** A proxy is taken to serve HTTPS on port 443, also the user's own in front of a Service of the type ClusterIP. */
export function urlOf(exposed: Endpoint, service: Service | undefined) {
  const { ingress, route, tls, path } = exposed;
  const [host] = hostsOf(exposed, service);
  if (!host) return undefined;
  if (ingress || route || !isDirect(exposed)) return `https://${host}${path}`;
  const nodePort = service?.spec?.ports?.find(({ port }) => port === exposed.port)?.nodePort;
  const port = exposed.service?.type === 'NodePort' ? nodePort : exposed.port;
  return port ? `${tls ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${port}${path}` : undefined;
}

/** A provider must know a redirect beforehand, so this is absent if Kubernetes chooses the address or the port. */
export function declaredDashboardsUrl({ spec: { expose, dashboards } }: Cluster) {
  if (!expose?.dashboards || !dashboards) return undefined;
  const pods = { port: DASHBOARDS_PORT, path: basePathOf(dashboards), tls: dashboards.tls?.enable };
  return urlOf({ ...expose.dashboards, ...pods }, undefined);
}

import { type Cluster, serviceName } from '../../shared/api/cluster/resource.ts';
import { discoveryServiceName, poolServiceName } from '../../shared/names.ts';
import type { Client } from './state.ts';

export const secretNames = (cluster: string) => ({
  /** The source of all the Secrets below, except the password. */
  state: `${cluster}-security-state`,
  node: `${cluster}-security-node`,
  worker: `${cluster}-security-worker`,
  ca: `${cluster}-ca`,
  transport: `${cluster}-transport-cert`,
  http: `${cluster}-http-cert`,
  admin: `${cluster}-admin-cert`,
  password: `${cluster}-admin-password`,
});

export const clientSecretNames = (cluster: string, client: Client) => ({
  /** The source of a generated password. */
  password: `${cluster}-${client}-password`,
  /** A copy of all that the client needs. */
  access: `${cluster}-security-${client}`,
});

/** The base file name of a certificate that all nodes share. */
export const SHARED = 'tls';

export const subjectOf = (cluster: string, commonName: string) => `CN=${commonName},OU=${cluster}`;

/** The subjects of generated transport certificates: the shared one, and that of each node. */
export const nodeSubjects = (cluster: string) => [subjectOf(cluster, cluster), subjectOf(cluster, `${cluster}-*`)];

/** OpenSearch refuses an admin whose subject is also a node's. */
export const adminName = (cluster: string) => (cluster === 'admin' ? 'administrator' : 'admin');

export interface DnsScope {
  cluster: Cluster;
  clusterDomain: string;
}

export const qualified = ({ cluster: { namespace }, clusterDomain }: DnsScope, name: string) => [
  `${name}.${namespace}.svc`,
  `${name}.${namespace}.svc.${clusterDomain.replace(/\.$/, '')}`,
  `${name}.${namespace}`,
];

/** The host names that do not depend on the pools. Workers prefer the first. */
export const serviceNames = (scope: DnsScope) =>
  [serviceName(scope.cluster), discoveryServiceName(scope.cluster.name)].flatMap((name) => [
    ...qualified(scope, name),
    name,
  ]);

/** The opensearch.org operator puts the cluster's own name into HTTP certificates, so its clients may verify that. */
export const adoptedNames = (scope: DnsScope) =>
  scope.cluster.spec.adopt?.from === 'Operator' ? [scope.cluster.name, ...qualified(scope, scope.cluster.name)] : [];

export function poolNames(scope: DnsScope, pool: string) {
  const name = poolServiceName(serviceName(scope.cluster), pool);
  return [name, ...qualified(scope, name), ...qualified(scope, `*.${name}`)];
}

/** An adopted cluster may have a user "admin", whose password must stay. */
export const defaultAdminName = ({ adopt }: { adopt?: object }) => (adopt ? 'operator-admin' : 'admin');

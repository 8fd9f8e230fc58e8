import { attempt, mapValues } from 'es-toolkit';
import { parse } from 'yaml';
import { basePathOf, DASHBOARDS_PORT, type DashboardsSpec } from '../../../shared/api/cluster/dashboards-spec.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { dashboardsName } from '../../../shared/names.ts';
import { type ClientAccess, OIDC_KEYS } from '../../security/clients.ts';
import type { ServerCertificate } from './certificate.ts';
import type { Release } from './release.ts';

/** Everything that the objects of Dashboards are made from. */
export interface DashboardsInputs {
  cluster: Cluster;
  spec: DashboardsSpec;
  release: Release;
  /** The image of the next version, which a pod must pull before the running pods stop. */
  nextImage?: string;
  /** The host name by which Dashboards reaches the cluster, with an IP address if DNS cannot resolve the name. */
  host: { name: string; ip?: string };
  access?: ClientAccess;
  certificate?: ServerCertificate;
  /** The fingerprints of the user's Secrets and ConfigMaps whose change replaces the pods. */
  followed: string[];
  openShift: boolean;
}

export const PATHS = { script: '/opt/operator/start.sh', cluster: '/opt/operator/cluster', tls: '/opt/operator/tls' };

/**
 * The environment variable for each key of the access Secret. Dashboards substitutes them into its settings. The
 * image's entry point knows none of these names, so it turns none into a flag that the process list would show.
 */
export const VARIABLES = { username: 'CLUSTER_USERNAME', password: 'CLUSTER_PASSWORD', cookie: 'COOKIE_PASSWORD' };

export const OIDC_VARIABLE = 'OIDC_CLIENT_SECRET';

/** Existing manifests write booleans, lists and maps as YAML inside a string. Any other text stays a string. */
function parseIfYaml(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*((true|false)\s*$|[[{"]|- )/.test(value)) return value;
  return attempt((): unknown => parse(value, { logLevel: 'error' }))[1] ?? value;
}

/** What the official image's own settings file, which ours replaces, says about tenants and read-only users. */
function imageDefaults(fromUser: Record<string, unknown>) {
  // These are two names of one setting.
  const headers = fromUser['opensearch.requestHeadersAllowlist'] ?? fromUser['opensearch.requestHeadersWhitelist'];
  // Without the header, what a user saves in a private tenant would land in the global one. Workspaces replace tenants.
  const hasTenants =
    (headers === undefined || /securitytenant/i.test(JSON.stringify(headers))) && !fromUser['workspace.enabled'];
  return {
    ...(headers === undefined && { 'opensearch.requestHeadersWhitelist': ['authorization', 'securitytenant'] }),
    'opensearch_security.multitenancy.enabled': hasTenants,
    'opensearch_security.multitenancy.tenants.preferred': ['Private', 'Global'],
    'opensearch_security.readonly_mode.roles': ['kibana_read_only'],
  };
}

/** The login page keeps its form, for the admin and the users of a directory, and gains a button for the provider. */
const oidcSettings = ({ connectUrl, clientId, scopes, dashboardsUrl, hasCa }: NonNullable<ClientAccess['oidc']>) => ({
  'opensearch_security.auth.type': ['basicauth', 'openid'],
  'opensearch_security.auth.multiple_auth_enabled': true,
  'opensearch_security.openid.connect_url': connectUrl,
  'opensearch_security.openid.client_id': clientId,
  'opensearch_security.openid.client_secret': `\${${OIDC_VARIABLE}}`,
  'opensearch_security.openid.scope': scopes.join(' '),
  'opensearch_security.openid.base_redirect_url': dashboardsUrl,
  ...(hasCa && { 'opensearch_security.openid.root_ca': `${PATHS.cluster}/${OIDC_KEYS.ca}` }),
  // The cookies hold the user's tokens, and a proxy may serve HTTPS for a Dashboards that does not.
  ...(dashboardsUrl.startsWith('https:') && { 'opensearch_security.cookie.secure': true }),
});

/** Whether browsers outside Kubernetes reach it only through a proxy, which serves HTTPS. */
function isOnlyProxied({ spec: { expose } }: Cluster, own: DashboardsSpec) {
  const { ingress, route, service } = expose?.dashboards ?? {};
  return !!(ingress ?? route) && [service, own.service].every((one) => (one?.type ?? 'ClusterIP') === 'ClusterIP');
}

/** The contents of `opensearch_dashboards.yml`. */
export function dashboardsSettings({ cluster, spec, host, access, certificate }: DashboardsInputs) {
  const basePath = basePathOf(spec);
  const fromUser = mapValues(spec.additionalConfig ?? {}, parseIfYaml);
  return {
    'server.name': dashboardsName(cluster.name),
    // The start script sets this variable.
    'server.host': '${LISTEN_ADDRESS}',
    'server.port': DASHBOARDS_PORT,
    ...(basePath && { 'server.basePath': basePath, 'server.rewriteBasePath': true }),
    ...(certificate && {
      'server.ssl.enabled': true,
      'server.ssl.certificate': `${PATHS.tls}/tls.crt`,
      'server.ssl.key': `${PATHS.tls}/tls.key`,
    }),
    'opensearch.hosts': [`${access ? 'https' : 'http'}://${host.name}:${cluster.spec.general.httpPort}`],
    ...(access && {
      'opensearch.username': `\${${VARIABLES.username}}`,
      'opensearch.password': `\${${VARIABLES.password}}`,
      'opensearch.ssl.verificationMode': 'full',
      'opensearch.ssl.certificateAuthorities': [`${PATHS.cluster}/ca.crt`],
      // The default cookie password is public, and the cookie holds the user's own password.
      'opensearch_security.cookie.password': `\${${VARIABLES.cookie}}`,
      'opensearch_security.cookie.secure': certificate !== undefined || isOnlyProxied(cluster, spec),
      ...imageDefaults(fromUser),
      ...(access.oidc && oidcSettings(access.oidc)),
    }),
    ...fromUser,
  };
}

import { X509Certificate } from 'node:crypto';
import { compact } from 'es-toolkit';
import { VOLUME_PREFIX } from '../../shared/api/cluster/general-spec.ts';
import { givenSetting } from '../../shared/api/cluster/given-settings.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { digest } from '../../shared/digest.ts';
import { annotations } from '../../shared/names.ts';
import { DYNAMIC_SUBJECTS } from '../remotes/settings.ts';
import { INITIAL_FILES } from './accounts.ts';
import { AUDIT_FILE, INITIAL_AUDIT, SINK_SETTINGS } from './audit.ts';
import { nodeTrust } from './copies.ts';
import type { NodeSecurity } from './identity.ts';
import { memoized } from './memoize.ts';
import { type DnsScope, secretNames, serviceNames, SHARED } from './names.ts';
import { credentialsOf, trustedCas, trustedSubjects } from './rotation.ts';
import type { Certificates } from './state.ts';

const VOLUME = `${VOLUME_PREFIX}security`;
const REVISION_VOLUME = `${VOLUME_PREFIX}revision`;
export const NODE_DIRECTORY = 'operator-security';
export const WORKER_DIRECTORY = '/etc/operator-security';

/**
 * Where the bundled plugins keep keys, credentials and other users' objects. Those of 2.19 do not all register their
 * indices with the security plugin, and a restored index may be there without its plugin.
 */
const SYSTEM_INDICES = [
  '.geospatial-ip2geo-data*',
  '.opendistro-alerting-alert*',
  '.opendistro-alerting-config',
  '.opendistro-anomaly-checkpoints',
  '.opendistro-anomaly-detection-state',
  '.opendistro-anomaly-detector*',
  '.opendistro-anomaly-results*',
  '.opendistro-asynchronous-search-response*',
  '.opendistro-reports-*',
  '.opensearch-knn-models',
  '.opensearch-notebooks',
  '.opensearch-notifications-*',
  '.opensearch-observability',
  '.operator-verify-*',
  '.plugins-flow-framework-*',
  '.plugins-ml-*',
  '.ql-datasources',
  '.replication-metadata-store',
];

export const HOT_RELOAD = 'plugins.security.ssl.certificates_hot_reload.enabled';

/** The security plugin refuses to start with both its reload API and hot reload, so the default gives way. */
const prefersReloadApi = ({ spec }: Cluster) =>
  spec.nodePools.some(
    (pool) =>
      String(givenSetting(spec, pool, 'plugins.security.ssl_cert_reload_enabled')?.value) === 'true' &&
      !givenSetting(spec, pool, HOT_RELOAD),
  );

/** Whether nodes reload certificates without a restart. The gRPC port cannot reload its certificate. */
export function reloads(cluster: Cluster) {
  const { security, general } = cluster.spec;
  return (
    !general.grpc?.enable &&
    security.tls?.transport?.enableHotReload !== false &&
    security.tls?.http?.enableHotReload !== false &&
    !prefersReloadApi(cluster)
  );
}

const portSettings = (port: string, baseName: string) => ({
  [`plugins.security.ssl.${port}.pemcert_filepath`]: `${NODE_DIRECTORY}/${port}-${baseName}.crt`,
  [`plugins.security.ssl.${port}.pemkey_filepath`]: `${NODE_DIRECTORY}/${port}-${baseName}.key`,
  [`plugins.security.ssl.${port}.pemtrustedcas_filepath`]: `${NODE_DIRECTORY}/${port}-ca.crt`,
  // Otherwise a reload is refused when a pool's names or the issuer have changed.
  [`plugins.security.ssl.${port}.enforce_cert_reload_dn_verification`]: false,
});

/** The settings that name the certificates of both ports. */
export const certificateSettings = (perNode: boolean) => ({
  ...portSettings('transport', perNode ? '${POD_NAME}' : SHARED),
  ...portSettings('http', SHARED),
});

const initialMount = (name: string, file: string) => ({
  name,
  mountPath: `opensearch-security/${file}`,
  subPath: file,
  readOnly: true,
});

export function nodeSecurity(cluster: Cluster, certificates: Certificates, now: number): NodeSecurity {
  const { transport, http, admin } = certificates.slots;
  const perNode = !(SHARED in transport.serving.leaves);
  const hot = reloads(cluster);
  const { audit } = cluster.spec.security;
  const loaded = { trust: nodeTrust(certificates, now), served: [transport.serving.id, http.serving.id] };
  const callers = certificates.peers?.restarts;
  const restartKey = {
    nodes: trustedSubjects(transport),
    admins: trustedSubjects(admin),
    perNode,
    // A supplied certificate may not name the pods, and a node on the host network publishes only its IP address.
    namesVerified: !cluster.spec.general.hostNetwork && credentialsOf(transport).every(({ generated }) => generated),
    loaded: hot ? 'reloaded' : digest(loaded),
    ...(!!callers && { callers }),
  };
  const expiry = new Date(Math.min(transport.serving.notAfter, http.serving.notAfter)).toISOString();
  return {
    enabled: true,
    restartKey,
    settings: {
      ...certificateSettings(perNode),
      'plugins.security.ssl.http.enabled': true,
      [HOT_RELOAD]: hot,
      'plugins.security.ssl.transport.enforce_hostname_verification': restartKey.namesVerified,
      'plugins.security.nodes_dn': restartKey.nodes,
      ...(!!callers && { [DYNAMIC_SUBJECTS]: true }),
      'plugins.security.authcz.admin_dn': restartKey.admins,
      'plugins.security.allow_default_init_securityindex': true,
      'plugins.security.restapi.roles_enabled': ['all_access', 'security_rest_api_access'],
      // Lets the admin certificate, but not a user with only all_access, change how users authenticate.
      'plugins.security.restapi.admin.enabled': true,
      'plugins.security.system_indices.enabled': true,
      'plugins.security.system_indices.indices': SYSTEM_INDICES,
      ...(audit && SINK_SETTINGS[audit]),
    },
    ...(audit && { files: { [AUDIT_FILE]: INITIAL_AUDIT } }),
    volumes: [{ name: VOLUME, secret: { secretName: secretNames(cluster.name).node } }],
    mounts: [
      { name: VOLUME, mountPath: NODE_DIRECTORY, readOnly: true },
      ...INITIAL_FILES.map((file) => initialMount(VOLUME, file)),
      ...(audit ? [initialMount(REVISION_VOLUME, AUDIT_FILE)] : []),
    ],
    annotations: {
      [annotations.securityRevision]: digest(restartKey),
      ...(!hot && { [annotations.certificateExpiry]: expiry }),
      ...(!!callers && { [annotations.dynamicSubjects]: 'true' }),
      ...(audit && { [annotations.audit]: audit }),
    },
  };
}

/** Picks a host name that the first certificate is valid for, preferring one that the others are valid for too. */
export const pickServerName = memoized((ours: string[], certificates: string[]) => {
  const [served, ...others] = certificates.map((pem) => new X509Certificate(pem));
  const altNames = [...(served?.subjectAltName ?? '').matchAll(/DNS:([^,]+)/g)].map(([, name = '']) => name);
  const commonName = /^CN=(.*)$/m.exec(served?.subject ?? '')?.[1];
  const names = compact([...ours, ...altNames, commonName])
    .map((name) => name.replace('*', 'any'))
    .filter((name) => served?.checkHost(name));
  return names.find((name) => others.every((other) => other.checkHost(name))) ?? names[0];
});

/** How a Job reaches nodes that may serve these HTTP certificates. The first is the one that they serve now. */
export function workerAccess(scope: DnsScope, httpCertificates: string[]) {
  const { name, spec } = scope.cluster;
  const given = spec.security.config?.operatorClientServerName;
  return {
    tls: {
      ca: `${WORKER_DIRECTORY}/ca.crt`,
      cert: `${WORKER_DIRECTORY}/${SHARED}.crt`,
      key: `${WORKER_DIRECTORY}/${SHARED}.key`,
      serverName: given?.length ? given : (pickServerName(serviceNames(scope), httpCertificates) ?? name),
    },
    worker: {
      volumes: [{ name: VOLUME, secret: { secretName: secretNames(name).worker } }],
      mounts: [{ name: VOLUME, mountPath: WORKER_DIRECTORY, readOnly: true }],
    },
  };
}

export function workerSecurity(scope: DnsScope, { slots: { http, admin } }: Certificates, now: number) {
  const access = workerAccess(scope, compact(credentialsOf(http).map(({ leaves }) => leaves[SHARED]?.cert)));
  return { ...access, workerKey: digest([admin.serving.id, trustedCas(http, now).toSorted(), access.tls.serverName]) };
}

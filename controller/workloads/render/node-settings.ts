import { posix } from 'node:path';
import { omit, union } from 'es-toolkit';
import { TRANSPORT_PORT } from '../../../shared/api/cluster/general-spec.ts';
import { type Cluster, serviceName } from '../../../shared/api/cluster/resource.ts';
import type { PoolSpec } from '../../../shared/api/cluster/spec.ts';
import type { Settings } from '../../../shared/api/settings.ts';
import { discoveryServiceName, poolServiceName } from '../../../shared/names.ts';
import { AWARENESS } from '../../../shared/contracts/cluster-state.ts';
import { CLIENT_ROLE, needsClientRole } from '../../remotes/settings.ts';
import { grpcSettings } from './features.ts';
import { type PodInputs, given, isManager, userSettings } from './inputs.ts';
import { cacheSettings } from './warm.ts';

function zoneSettings({ cluster }: PodInputs): Settings {
  const zones = cluster.spec.zoneAwareness;
  if (!zones) return {};
  return {
    'node.attr.zone': '${NODE_ZONE:}',
    [AWARENESS]: 'zone',
    ...(zones.forcedZones?.length && { 'cluster.routing.allocation.awareness.force.zone.values': zones.forcedZones }),
  };
}

/** The name that peers verify. It needs no DNS: the kubelet puts it in /etc/hosts, and peers are sent the address. */
const podName = ({ cluster, pool, clusterDomain }: PodInputs) =>
  `\${POD_NAME}.${poolServiceName(serviceName(cluster), pool.component)}.${cluster.namespace}.svc.${clusterDomain.replace(/\.$/, '')}`;

/** A node opens an `fs` repository only under `path.repo`, so that setting defaults to the volumes that hold one. */
export function repositoryPaths({ cluster }: PodInputs): Settings {
  const { snapshotRepositories = [], additionalVolumes = [] } = cluster.spec.general;
  const locations = snapshotRepositories
    .filter(({ type }) => type === 'fs')
    .map(({ settings }) => posix.normalize(`${String(settings.location)}/`));
  const paths = additionalVolumes
    .map(({ path }) => posix.resolve(path))
    .filter((path) => locations.some((location) => location.startsWith(`${path}/`)));
  return paths.length > 0 ? { 'path.repo': paths } : {};
}

const LOOPBACK = /^(_local(:ipv[46])?_|_lo(:ipv[46])?_|localhost|127(\.\d+){3}|\[?::1\]?)$/;

/** Whether a node that binds to these hosts can be reached only from its own pod. */
export const isLoopback = (hosts: Settings[string] | undefined) =>
  String(hosts)
    .split(',')
    .every((host) => LOOPBACK.test(host.trim()));

/** The defaults that would override a setting of the user's with another name, or that OpenSearch refuses beside it. */
function displacedDefaults(inputs: PodInputs): string[] {
  const host = given(inputs, 'network.host');
  const verification = given(inputs, 'transport.ssl.enforce_hostname_verification');
  return [
    ...(host && !isLoopback(host.value) ? ['network.bind_host'] : []),
    ...(verification ? ['plugins.security.ssl.transport.enforce_hostname_verification'] : []),
  ];
}

export const TRUSTED_SUBJECTS = ['plugins.security.authcz.admin_dn', 'plugins.security.nodes_dn'];

/** The user's subjects are added to the operator's, without which neither Jobs nor nodes could connect. */
function trustedSubjects(inputs: PodInputs): Settings {
  const lists = TRUSTED_SUBJECTS.flatMap((key) => {
    const [ours, theirs] = [inputs.security.settings[key], userSettings(inputs)[key]];
    if (!Array.isArray(ours) || theirs === undefined) return [];
    // OpenSearch reads a string as a list with commas.
    const subjects = (Array.isArray(theirs) ? theirs : String(theirs).split(',')).map((one) => String(one).trim());
    return [[key, union(ours, subjects.filter(Boolean))] as const];
  });
  return Object.fromEntries(lists);
}

/** The settings that follow from other fields of the spec, and that the user cannot change. */
export const ownedSettings = (cluster: Cluster, pool: PoolSpec): Settings => ({
  'cluster.name': cluster.name,
  'node.name': '${POD_NAME}',
  'node.roles': needsClientRole(cluster, pool) ? [...pool.roles, CLIENT_ROLE] : pool.roles,
  'node.attr.pod_uid': '${POD_UID}',
  'network.publish_host': '${POD_IP}',
  'http.port': cluster.spec.general.httpPort,
  'transport.port': TRANSPORT_PORT,
  'discovery.seed_hosts': [discoveryServiceName(cluster.name)],
  ...(isManager(pool) && { 'cluster.initial_cluster_manager_nodes': '${INITIAL_MANAGERS:}' }),
});

/**
 * The contents of `opensearch.yml`. OpenSearch fills each `${NAME:default}` from the environment; the defaults keep
 * its command-line tools working in a shell that the start script has not prepared.
 */
export function nodeSettings(inputs: PodInputs): Settings {
  const { cluster, pool, security } = inputs;
  const defaults: Settings = {
    'network.bind_host': '0.0.0.0',
    'node.store.allow_mmap': '${NODE_ALLOW_MMAP:true}',
    ...zoneSettings(inputs),
    ...repositoryPaths(inputs),
    ...cacheSettings(inputs),
    ...security.settings,
    ...grpcSettings(inputs),
  };
  return {
    ...omit(defaults, displacedDefaults(inputs)),
    ...userSettings(inputs),
    ...trustedSubjects(inputs),
    ...ownedSettings(cluster, pool),
    ...(!cluster.spec.general.hostNetwork && { 'transport.publish_host': podName(inputs) }),
  };
}

/** What a spec may not ask of a node's pod, where the CRD cannot tell. */
import { posix } from 'node:path';
import { compact, isEqual, uniqWith } from 'es-toolkit';
import { givenSettings, type GivenSetting } from '../../../shared/api/cluster/given-settings.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import type { ClusterSpec, PoolSpec } from '../../../shared/api/cluster/spec.ts';
import { nodeSettings as settingsSchema } from '../../../shared/api/settings.ts';
import { digest } from '../../../shared/digest.ts';
import type { Issue } from '../../../shared/exact-values.ts';
import { remoteIssues } from '../../remotes/settings.ts';
import { INITIAL_FILES } from '../../security/accounts.ts';
import { AUDIT_FILE, AUDIT_TYPE, SINK_SETTINGS } from '../../security/audit.ts';
import { certificateSettings, HOT_RELOAD, NODE_DIRECTORY, reloads } from '../../security/mounts.ts';
import { memoryIssue } from './heap.ts';
import { homeOf } from './inputs.ts';
import { isLoopback, ownedSettings, TRUSTED_SUBJECTS } from './node-settings.ts';
import { writableSources } from './standby-conflicts.ts';
import { REVISION_PATH, STAGING } from './volumes.ts';
import { roleObjections } from './warm.ts';

interface Objection {
  message: string;
  /** No node can serve with it. The others break only some clusters, or break them later. */
  fatal?: boolean;
}

/** `subject` tells whether an earlier spec had the same conflict, wherever it was written. */
type Conflict = Issue & Objection & { subject: string };

const CUTS_OFF = "would cut the operator's Jobs off from the nodes";
const SECURITY = 'plugins.security.';
const BIND_HOST = /^(network|http|transport)\.(bind_)?host$/;
const CERTIFICATE_FILE = /^ssl\.(http|transport)\.((client|server)\.)?(pem\w+|keystore|truststore)_filepath$/;

const textOf = (value: GivenSetting['value']) => value?.toString().toLowerCase();

/** The value that each switch must have, after the prefix of the security plugin. */
const SWITCHES: Record<string, string | undefined> = {
  'ssl.http.enabled': 'true',
  'ssl.transport.enabled': 'true',
  ssl_only: 'false',
};

function securityObjection(cluster: Cluster, { key, value, form }: GivenSetting): Objection | undefined {
  const text = textOf(value);
  const cutsOff = (advice: string, fatal = false) => ({ message: `${CUTS_OFF}: ${advice}`, fatal });
  if (/^(http|transport)\.type$/.test(key) && !text?.includes('secur')) return cutsOff('that type has no TLS');
  if (!key.startsWith(SECURITY)) return undefined;
  const name = key.slice(SECURITY.length);
  if (Object.hasOwn(SWITCHES, name) && text !== SWITCHES[name]) {
    return cutsOff('to turn TLS off, set spec.security.enabled to false', text === 'true' || text === 'false');
  }
  if (name === 'ssl.http.clientauth_mode' && text === 'none') return cutsOff('they log in with a certificate', true);
  if (name === 'ssl.http.enabled_protocols' && text && !/tlsv1\.[23]|\$/.test(text)) {
    return cutsOff('they need TLSv1.2 or TLSv1.3');
  }
  if (name === 'allow_default_init_securityindex' && text !== 'true') return cutsOff('remove it');
  const files = certificateSettings(cluster.spec.security.tls?.transport?.perNode ?? false);
  if (CERTIFICATE_FILE.test(name) && (value === undefined || value !== files[key])) {
    return cutsOff('give your certificates in spec.security.tls');
  }
  // The operator adds its own subjects to a list in the file, and cannot add them to an argument.
  if (TRUSTED_SUBJECTS.includes(key) && form !== 'file') return cutsOff('use adminDn or nodesDn in spec.security.tls');
  const { audit } = cluster.spec.security;
  if (key === AUDIT_TYPE && audit && text !== SINK_SETTINGS[audit][key]) {
    return { message: 'contradicts spec.security.audit: remove one of the two' };
  }
  if (key === HOT_RELOAD && text !== 'true' && reloads(cluster)) {
    return { message: 'would keep renewed certificates from the nodes: use spec.security.tls.http.enableHotReload' };
  }
  return undefined;
}

/** The schema refuses these settings in `additionalConfig`, and the same advice holds for the other fields. */
function ownedObjection(cluster: Cluster, pool: PoolSpec, { key, value, form }: GivenSetting): Objection | undefined {
  const reserved = settingsSchema.safeParse({ [key]: '' }).error?.issues[0]?.message;
  const secured = securityEnabled(cluster.spec.security);
  const ours = { ...ownedSettings(cluster, pool), [`${SECURITY}disabled`]: !secured }[key];
  if (!reserved || (value !== undefined && textOf(value) === textOf(ours))) return undefined;
  const connects = key === 'http.port' || key === `${SECURITY}disabled`;
  if (form === 'property' && !connects) return undefined;
  return { message: reserved.slice(key.length + 1), fatal: connects && /^\w+$/.test(textOf(value) ?? '') };
}

function settingObjection(cluster: Cluster, pool: PoolSpec, given: GivenSetting): Objection | undefined {
  if (BIND_HOST.test(given.key) && isLoopback(given.value)) {
    return { message: `${CUTS_OFF}: nodes must listen on the address of their pod` };
  }
  const ofSecurity = securityEnabled(cluster.spec.security) ? securityObjection(cluster, given) : undefined;
  return ofSecurity ?? ownedObjection(cluster, pool, given);
}

function settingConflicts(cluster: Cluster, pool: PoolSpec): Conflict[] {
  const all = givenSettings(cluster.spec, pool);
  return all.flatMap((given) => {
    const { key, value, path, form } = given;
    const objection = settingObjection(cluster, pool, given);
    if (!objection) return [];
    const takesEffect = all.findLast((other) => other.key === key && other.form !== 'property') === given;
    const fatal = objection.fatal && takesEffect;
    return [{ path, message: `${key} ${objection.message}`, fatal, subject: digest([key, textOf(value), form]) }];
  });
}

type AdditionalVolume = NonNullable<ClusterSpec['general']['additionalVolumes']>[number];

function volumeObjection(cluster: Cluster, volume: AdditionalVolume): Objection | undefined {
  const { security, nodePools } = cluster.spec;
  const secured = securityEnabled(security);
  const path = posix.resolve(volume.path);
  const covers = (folder: string) => `${folder}/`.startsWith(`${path}/`);
  const inHome = posix.relative(homeOf(cluster), path);
  const hides = (what: string, advice: string, fatal = false) => ({ message: `would hide ${what}: ${advice}`, fatal });

  if (covers(REVISION_PATH) || covers(STAGING)) return hides("the operator's scripts", 'choose another path');
  if (covers(homeOf(cluster))) return hides('OpenSearch', 'choose another path, or use general.image');
  if (['bin', 'jdk', 'lib', 'modules'].includes(inHome)) return hides('a part of OpenSearch', 'use general.image');
  if (inHome === 'data') return { message: "is where nodes keep their data: use the pool's persistence" };
  if (inHome === 'config' || inHome === 'config/node.env' || inHome === 'config/opensearch.yml') {
    const advice = 'put settings in additionalConfig, and mount other files or folders below config/';
    return hides("the operator's settings", advice, true);
  }
  if (inHome === 'plugins') {
    const { emptyDir, configMap, secret, projected } = volume;
    const staysEmpty = emptyDir && !nodePools.some(({ initContainers }) => initContainers?.length);
    const lacksSecurity = secured && !!(staysEmpty || configMap || secret || projected);
    return hides("the image's plugins", 'use general.pluginsList, or mount one plugin below plugins/', lacksSecurity);
  }
  if (secured && `${inHome}/`.startsWith(`config/${NODE_DIRECTORY}/`)) {
    return hides("the nodes' certificates", 'give yours in spec.security.tls');
  }
  const initial = ['', ...INITIAL_FILES, ...(security.audit ? [AUDIT_FILE] : [])];
  if (secured && initial.some((file) => inHome === posix.join('config/opensearch-security', file))) {
    return hides("the security plugin's files", 'use spec.security.config.securityConfigSecret');
  }
  return undefined;
}

function allConflicts(cluster: Cluster): Conflict[] {
  const { general, nodePools } = cluster.spec;
  const ofVolumes = (general.additionalVolumes ?? []).map((volume, index) => {
    const objection = volumeObjection(cluster, volume);
    return (
      objection && { ...objection, path: ['general', 'additionalVolumes', index, 'path'], subject: digest(volume.path) }
    );
  });
  const ofPools = nodePools.map((pool) => settingConflicts(cluster, pool));
  // The Jobs get through any pool whose nodes can serve.
  const isFatal = ofPools.every((conflicts) => conflicts.some(({ fatal }) => fatal));
  const ofSettings = ofPools.flat().map((conflict) => ({ ...conflict, fatal: conflict.fatal && isFatal }));
  const ofMemory = nodePools.map((pool, index) => {
    const issue = memoryIssue(pool);
    return issue && { ...issue, path: ['nodePools', index, ...issue.path], subject: digest(issue) };
  });
  const ofRoles = nodePools.flatMap((pool, index) =>
    roleObjections(cluster.spec, pool).map(({ field, ...objection }) => ({
      ...objection,
      path: ['nodePools', index, field],
      subject: digest([pool.component, field, !!objection.fatal]),
    })),
  );
  const ofRemotes = remoteIssues(cluster.spec).map((issue) => ({ ...issue, fatal: true, subject: digest(issue) }));
  return uniqWith([...ofSettings, ...ofRoles, ...ofRemotes, ...compact([...ofVolumes, ...ofMemory])], isEqual);
}

/** Identifies each conflict of a spec that a cluster has run with. */
export const subjectsIn = (cluster: Cluster) => allConflicts(cluster).map(({ subject }) => subject);

/**
 * The settings and volumes for which a spec is refused. A cluster may be running well with one that it has had before,
 * so a `tolerated` one is refused only if no node can serve with it.
 */
export const conflictsIn = (cluster: Cluster, tolerated: string[] = []): Issue[] =>
  allConflicts(cluster)
    .filter(({ fatal, subject }) => fatal || !tolerated.includes(subject))
    .map(({ path, message }): Issue => ({ path, message }))
    .concat(writableSources(cluster.spec));

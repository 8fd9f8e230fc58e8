/** Reads from a StatefulSet of somebody else's how its nodes are configured. */
import { posix } from 'node:path';
import { attempt, compact, flattenObject, isPlainObject, mapValues, uniq } from 'es-toolkit';
import { parse } from 'yaml';
import { splitNames } from '../../shared/contracts/cluster-state.ts';
import type { Stored } from '../../shared/kubernetes/api.ts';
import type { Claim, ConfigMap, Container, Pod, Secret, StatefulSet, Volume } from '../../shared/kubernetes/kinds.ts';
import { NODE_CONTAINER } from '../../shared/names.ts';
import { isNumbered } from '../runtime/metadata.ts';

/** A list stays a list, and every other value is text. */
export type OldSettings = Partial<Record<string, string | string[]>>;

export interface MountedFile {
  kind: 'Secret' | 'ConfigMap';
  name: string;
  key: string;
  text: string;
}

type Variable = NonNullable<Container['env']>[number];

export interface OldPool {
  set: Stored<StatefulSet>;
  /** Absent if the StatefulSet is not named `<cluster>-<pool>`. */
  name?: string;
  pods: Stored<Pod>[];
  claims: Stored<Claim>[];
  container?: Container;
  home: string;
  /** The container's variables, with each key of its `envFrom` as one of them. */
  env: Variable[];
  /** From `opensearch.yml` and the environment. */
  settings: OldSettings;
  roles: string[];
  secured: boolean;
  /** `path` may be relative to the config folder. It finds only what comes from a Secret or a ConfigMap. */
  fileAt(path: string): MountedFile | undefined;
}

export interface Namespace {
  pods: Stored<Pod>[];
  claims: Stored<Claim>[];
  secrets: Stored<Secret>[];
  configMaps: Stored<ConfigMap>[];
}

export const POD_REVISION = 'controller-revision-hash';

/** The chart mounts its config files from an emptyDir, into which an init container has copied another volume. */
export const COPIED_FROM: Partial<Record<string, string>> = { 'config-emptydir': 'config' };

function fileIn({ secrets, configMaps }: Namespace, volume: Volume | undefined, path: string) {
  const { secret, configMap, projected } = volume ?? {};
  const sources = projected?.sources ?? [{ configMap, secret: secret && { ...secret, name: secret.secretName } }];
  const files = sources.map((source): MountedFile | undefined => {
    const { name = '', items } = source.secret ?? source.configMap ?? {};
    const key = items?.length ? items.find((item) => item.path === path)?.key : path;
    const data = (source.secret ? secrets : configMaps).find(({ metadata }) => metadata.name === name)?.data;
    const value = key === undefined ? undefined : data?.[key];
    if (key === undefined || value === undefined) return undefined;
    return source.secret
      ? { kind: 'Secret', name, key, text: Buffer.from(value, 'base64').toString() }
      : { kind: 'ConfigMap', name, key, text: value };
  });
  return compact(files).at(-1);
}

function variablesOf({ secrets, configMaps }: Namespace, { env = [], envFrom = [] }: Partial<Container> = {}) {
  const ofSources = envFrom.flatMap(({ secretRef, configMapRef, prefix = '' }) => {
    const { name = '' } = secretRef ?? configMapRef ?? {};
    const data = (secretRef ? secrets : configMaps).find(({ metadata }) => metadata.name === name)?.data;
    const field = secretRef ? 'secretKeyRef' : 'configMapKeyRef';
    return Object.keys(data ?? {}).map((key): Variable => ({
      name: prefix + key,
      valueFrom: { [field]: { name, key } },
    }));
  });
  return [...ofSources, ...env];
}

function valueOf(namespace: Namespace, { value, valueFrom: { secretKeyRef, configMapKeyRef } = {} }: Variable) {
  const volume = { name: '', configMap: configMapKeyRef, secret: secretKeyRef && { secretName: secretKeyRef.name } };
  return value ?? fileIn(namespace, volume, (secretKeyRef ?? configMapKeyRef)?.key ?? '')?.text;
}

export function flatSettings(text = ''): OldSettings {
  const [, parsed] = attempt((): unknown => parse(text, { schema: 'failsafe', uniqueKeys: false }));
  if (!isPlainObject(parsed)) return {};
  const flat = flattenObject(parsed, { preserveArrays: true }) as Record<string, unknown>;
  return mapValues(flat, (value) => (Array.isArray(value) ? value.map(String) : String(value)));
}

/** The image's entry point passes a variable with such a name to OpenSearch as a setting. */
export const isSettingName = (name: string) => /^[a-z0-9_]+\.[a-z0-9_]+/.test(name);

const DEFAULT_ROLES = 'cluster_manager,data,ingest,remote_cluster_client';

function rolesIn(settings: OldSettings) {
  const given = splitNames(String(settings['node.roles'] ?? DEFAULT_ROLES).replaceAll(/[[\]]/g, ''));
  return uniq(given.map((role) => (role === 'master' ? 'cluster_manager' : role))).sort();
}

export function readOldPool(cluster: string, set: Stored<StatefulSet>, namespace: Namespace): OldPool {
  const { name } = set.metadata;
  const { containers = [], volumes = [] } = set.spec?.template.spec ?? {};
  const container = containers.find((one) => one.name === NODE_CONTAINER);
  const { volumeMounts = [] } = container ?? {};
  const env = variablesOf(namespace, container);
  const ofSettings = volumeMounts.find(({ mountPath }) => mountPath.endsWith('/config/opensearch.yml'));
  const home = ofSettings ? posix.resolve(ofSettings.mountPath, '../..') : '/usr/share/opensearch';

  function fileAt(given: string) {
    const path = posix.resolve(home, 'config', given);
    const mount = volumeMounts
      .filter(({ mountPath }) => `${path}/`.startsWith(`${posix.resolve(mountPath)}/`))
      .toSorted((a, b) => a.mountPath.length - b.mountPath.length)
      .at(-1);
    if (!mount) return undefined;
    const volume = volumes.find((one) => one.name === (COPIED_FROM[mount.name] ?? mount.name));
    return fileIn(namespace, volume, posix.join(mount.subPath ?? '', posix.relative(mount.mountPath, path)));
  }

  const variables = Object.fromEntries(env.map((one) => [one.name, valueOf(namespace, one)]));
  const fromVariables = Object.entries(variables).filter(([key, value]) => isSettingName(key) && value);
  const settings = { ...flatSettings(fileAt('opensearch.yml')?.text), ...Object.fromEntries(fromVariables) };
  const claimStem = `${set.spec?.volumeClaimTemplates?.[0]?.metadata?.name}-${name}`;
  return {
    set,
    name: name.startsWith(`${cluster}-`) ? name.slice(cluster.length + 1) : undefined,
    pods: namespace.pods.filter((pod) => isNumbered(name, pod)),
    claims: namespace.claims.filter((claim) => isNumbered(claimStem, claim)),
    container,
    home,
    env,
    settings,
    roles: rolesIn(settings),
    secured: variables.DISABLE_SECURITY_PLUGIN !== 'true' && settings['plugins.security.disabled'] !== 'true',
    fileAt,
  };
}

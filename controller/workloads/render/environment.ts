import type { V1EnvVar } from '@kubernetes/client-node';
import { uniqBy } from 'es-toolkit';
import { JAVA_OPTIONS } from '../../../shared/api/cluster/given-settings.ts';
import type { PoolSpec } from '../../../shared/api/cluster/spec.ts';
import { bootstrapName, INITIAL_MANAGERS, ZONE_LABEL_VARIABLE } from '../../../shared/names.ts';
import { exporterOf } from './features.ts';
import { defaultHeapMiB, userOptions } from './heap.ts';
import { type PodInputs, given, isManager } from './inputs.ts';
import { STAGING } from './volumes.ts';

/** By default the JVM caches DNS for a minute, and would keep the addresses of managers that have been replaced. */
const SHORT_DNS_CACHE = ['-Dopensearch.networkaddress.cache.ttl=5', '-Dopensearch.networkaddress.cache.negative.ttl=1'];

const heapOf = (size: string) => [`-Xms${size}`, `-Xmx${size}`];

/** The options that anything of the user's overrides, a file in `jvm.options.d` included. */
const defaultOptions = (pool: PoolSpec) => [...SHORT_DNS_CACHE, ...heapOf(`${defaultHeapMiB(pool)}m`)];

/** Only the pod can read options from a ConfigMap or a Secret, so its scripts add them from this variable. */
function referencedOptions({ env }: PoolSpec): V1EnvVar[] {
  const valueFrom = env?.findLast(({ name }) => name === JAVA_OPTIONS)?.valueFrom;
  return valueFrom ? [{ name: 'REFERENCED_JAVA_OPTS', valueFrom }] : [];
}

const fromPod = (name: string, fieldPath: string): V1EnvVar => ({ name, valueFrom: { fieldRef: { fieldPath } } });

/** A variable can refer only to those before it, and server-side apply demands that each name appears once. */
function environment({ cluster, pool }: PodInputs, fromOperator: V1EnvVar[]): V1EnvVar[] {
  const common = [
    fromPod('POD_NAME', 'metadata.name'),
    fromPod('POD_UID', 'metadata.uid'),
    fromPod('POD_IP', 'status.podIP'),
    { name: 'NODE_VERSION', value: cluster.spec.general.version },
    { name: 'NODE_DIRECTORY', value: `${cluster.namespace}.$(POD_NAME)` },
  ];
  const fromUser = uniqBy((pool.env ?? []).toReversed(), ({ name }) => name).toReversed();
  const isOverridden = ({ name }: V1EnvVar) => fromOperator.some((variable) => variable.name === name);
  return uniqBy(
    [...common, ...fromUser.filter((variable) => !isOverridden(variable)), ...fromOperator],
    ({ name }) => name,
  );
}

export function nodeEnvironment(inputs: PodInputs): V1EnvVar[] {
  const { cluster, pool, security } = inputs;
  const initialManagers = { name: bootstrapName(cluster.name), key: INITIAL_MANAGERS, optional: true };
  return environment(inputs, [
    { name: 'DEFAULT_JAVA_OPTS', value: defaultOptions(pool).join(' ') },
    { name: JAVA_OPTIONS, value: userOptions(pool).join(' ') },
    ...referencedOptions(pool),
    { name: 'DISABLE_INSTALL_DEMO_CONFIG', value: 'true' },
    { name: 'DISABLE_PERFORMANCE_ANALYZER_AGENT_CLI', value: 'true' },
    { name: 'DISABLE_SECURITY_PLUGIN', value: String(!security.enabled) },
    ...(isManager(pool) ? [{ name: 'INITIAL_MANAGERS', valueFrom: { configMapKeyRef: initialManagers } }] : []),
  ]);
}

export function prepareEnvironment(inputs: PodInputs): V1EnvVar[] {
  const exporter = exporterOf(inputs.cluster);
  const zones = inputs.cluster.spec.zoneAwareness;
  // The plugin installer needs the user's proxy and trust store, but not the node's heap or garbage collector.
  const properties = userOptions(inputs.pool).filter((option) => option.startsWith('-D'));
  return environment(inputs, [
    { name: JAVA_OPTIONS, value: properties.join(' ') },
    ...referencedOptions(inputs.pool),
    ...(exporter ? [{ name: 'EXPORTER_PLUGIN', value: exporter }] : []),
    { name: 'STAGING', value: STAGING },
    ...(zones ? [{ name: ZONE_LABEL_VARIABLE, value: zones.topologyKey }] : []),
    ...(given(inputs, 'node.store.allow_mmap') ? [] : [{ name: 'DECIDE_MMAP', value: 'true' }]),
  ]);
}

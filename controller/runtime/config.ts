import { readFileSync } from 'node:fs';
import { isPlainObject, merge, uniq } from 'es-toolkit';
import { parse } from 'yaml';
import * as z from 'zod';
import { workerSettings } from '../../shared/api/cluster/worker-spec.ts';
import { LOG_FORMATS, LOG_LEVELS, type LogOptions, messageOf } from '../../shared/logging.ts';
import { OPERATOR } from '../../shared/names.ts';

const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';

const namespace = z.string().regex(new RegExp(`^${LABEL}$`), 'must be the name of a namespace');

const port = z.int().min(0).max(65_535);

const hostName = z
  .string()
  .regex(new RegExp(`^(\\*\\.)?${LABEL}(\\.${LABEL})*$`), 'must be a DNS name or an IPv4 address');

export const Config = z.object({
  /** Empty for all namespaces. */
  namespaces: z.array(namespace).max(100).transform(uniq).default([]),
  /** Absent for all controllers, and likewise for services. */
  controllers: z.array(z.string()).optional(),
  services: z.array(z.string()).optional(),
  clusterDomain: z
    .string()
    .regex(new RegExp(`^${LABEL}(\\.${LABEL})*\\.?$`), 'must be a DNS name such as cluster.local')
    .transform((domain) => domain.replace(/\.$/, ''))
    .default('cluster.local'),
  /** Zone awareness reads Nodes, which needs a ClusterRole. */
  readNodes: z.boolean().default(true),
  /** Lets OpenShift pick the user and group of each pod whose image is not an official one. */
  openShift: z.boolean().default(false),
  log: z
    .object({ format: z.enum(LOG_FORMATS).default('text'), level: z.enum(LOG_LEVELS).default('info') })
    .prefault({}),
  worker: workerSettings
    .extend({
      image: z.string().min(1).default(`${OPERATOR}/worker:dev`),
      imagePullPolicy: workerSettings.shape.imagePullPolicy.default('IfNotPresent'),
      resources: workerSettings.shape.resources.default({
        requests: { cpu: '20m', memory: '96Mi' },
        limits: { memory: '512Mi' },
      }),
    })
    .prefault({}),
  /** How fast Jobs start, over all clusters. */
  jobs: z
    .object({ perSecond: z.number().min(0.1).max(1000).default(5), burst: z.int().min(1).max(10_000).default(20) })
    .prefault({}),
  /** Over all clusters. Each is absent for no limit. */
  rollouts: z
    .object({ maxConcurrent: z.int().min(1).optional(), holdAfterRollbacks: z.int().min(1).optional() })
    .prefault({}),
  concurrency: z.int().min(1).max(256).default(16),
  resyncSeconds: z.int().min(1).max(86_400).default(1800),
  leaseSeconds: z.int().min(3).max(600).default(15),
  healthPort: port.default(8081),
  api: z
    .object({
      /** The API reviews its callers' tokens, which needs a ClusterRole. */
      enabled: z.boolean().default(true),
      port: port.default(8443),
      /** Host names for the generated certificate, in addition to those of the Service. */
      names: z.array(hostName).max(50).default([]),
      /** The user's own certificate, in the operator's namespace. */
      tlsSecret: z.string().min(1).optional(),
    })
    .prefault({}),
});
export type Config = z.output<typeof Config>;

export interface Flags extends Partial<Pick<Config, 'namespaces' | 'controllers' | 'services' | 'healthPort'>> {
  config?: string;
  workerImage?: string;
  apiPort?: number;
  logFormat?: LogOptions['format'];
  logLevel?: string;
}

/** Finds the keys that parsing dropped. The worker's schema is shared with a CRD, so it cannot be strict. */
function unknownKeys(given: unknown, parsed: unknown, path: string[] = []): string[] {
  if (!given || !parsed || typeof given !== 'object' || typeof parsed !== 'object') return [];
  return Object.entries(given).flatMap(([key, value]) => {
    if (Object.hasOwn(parsed, key)) return unknownKeys(value, Reflect.get(parsed, key), [...path, key]);
    return Array.isArray(given) || value === undefined ? [] : [[...path, key].join('.')];
  });
}

function readSettings(file: string) {
  try {
    // A key with no value, such as one whose children are commented out, counts as absent.
    const settings: unknown = parse(readFileSync(file, 'utf8'), (_key, value) => value ?? undefined) ?? {};
    if (!isPlainObject(settings)) throw new Error('it must be a map of settings');
    return settings;
  } catch (cause) {
    throw new Error(`Cannot read the config ${file}: ${messageOf(cause)}`, { cause });
  }
}

export function loadConfig({ config: file, workerImage, apiPort, logFormat, logLevel, ...rest }: Flags): Config {
  const given = { ...(file && readSettings(file)), ...rest };
  if (workerImage !== undefined) merge(given, { worker: { image: workerImage } });
  if (apiPort !== undefined) merge(given, { api: { port: apiPort } });
  if (logFormat) merge(given, { log: { format: logFormat } });
  if (logLevel) merge(given, { log: { level: logLevel } });
  const { data, error } = Config.safeParse(given);
  const problems = error
    ? error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`)
    : unknownKeys(given, data).map((key) => `${key}: no such setting`);
  if (!data || problems.length > 0) throw new Error(`The config is not valid. ${problems.join('; ')}.`);
  return data;
}

/** A controller or a service, as the installation config names it. */
export type Named = { name: string };

/** The controllers or services that the config asks for. */
export function enabled<T extends Named>(setting: 'controllers' | 'services', known: T[], config: Config) {
  const names = known.map(({ name }) => name);
  const wanted = config[setting] ?? names;
  const unknown = wanted.filter((name) => !names.includes(name));
  if (unknown.length > 0) {
    throw new Error(`The config is not valid. ${setting}: ${unknown.join(', ')} is not among ${names.join(', ')}.`);
  }
  return known.filter(({ name }) => wanted.includes(name));
}

/** A sub-controller runs inside its parent's reconcile, so it can be enabled only together with that parent. */
export function enabledControllers<T extends Named & { subControllers?: Named[] }>(known: T[], config: Config) {
  const all = known.flatMap((parent) => [parent, ...(parent.subControllers ?? [])]);
  const wanted = enabled('controllers', all, config);
  return known.flatMap((parent) => {
    const subControllers = parent.subControllers?.filter((sub) => wanted.includes(sub));
    if (wanted.includes(parent)) return { ...parent, subControllers };
    const [orphan] = subControllers ?? [];
    if (orphan) throw new Error(`The config is not valid. controllers: ${orphan.name} needs ${parent.name}.`);
    return [];
  });
}

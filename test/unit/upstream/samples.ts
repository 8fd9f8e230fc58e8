/** For each upstream field, two values that differ, and the smallest spec in which the field means something. */
import { get, set, unset } from 'es-toolkit/compat';
import { isCluster, kindOf } from './fields.ts';

const both = (make: (word: string) => unknown) => ['one', 'two'].map(make);

const BY_TYPE = {
  string: both(String),
  'string[]': both((word) => [word]),
  boolean: [true, false],
  integer: [2, 3],
  'int-or-string': [2, 3],
  'map of string': both((word) => ({ key: word })),
  object: both((word) => ({ name: word })),
  'object[]': both((word) => [{ name: word }]),
  any: both((word) => ({ key: word })),
};

/** The first pattern that matches a path gives its values. */
const BY_PATH: [RegExp, unknown[]][] = [
  [/\.(general|dashboards)\.version$/, ['3.5.0', '3.6.0']],
  [/\.(httpPort|publishPort)$/, [9201, 9202]],
  [/grpc\.port$/, ['9401', '9402']],
  [/maxMsgSize$/, ['1mb', '2mb']],
  [/(\.duration)$/, ['100h', '200h']],
  [/(maxConnection(Age|Idle)|keepaliveTimeout|scrapeInterval|timeLimit|maxAge)$/, ['1m', '2m']],
  [/(Home|\.path|basePath)$/, both((word) => `/${word}`)],
  [/persistence\.hostPath$/, both((word) => ({ path: `/${word}` }))],
  [/Volumes\[\]\.secret$/, both((secretName) => ({ secretName }))],
  [/imagePullPolicy$/, ['Always', 'Never']],
  [/\.resources$/, ['1Gi', '2Gi'].map((memory) => ({ requests: { memory } }))],
  [/Containers$/, BY_TYPE['object[]']],
  [/nodePools\[\]\.roles$/, [['cluster_manager'], ['cluster_manager', 'data']]],
  [/diskSize$/, ['2Gi', '3Gi']],
  [/accessModes$/, [['ReadWriteOnce'], ['ReadWriteOncePod']]],
  [/(liveness|startup)\.successThreshold$/, [1, 0]],
  [/\.(adminDn|nodesDn)$/, both((word) => [`CN=${word}`])],
  [/allocation\.(require|include|exclude)$/, both((word) => `temp:${word}`)],
  [/waitFor$/, ['true', 'false']],
];

/** An action such as `delete` says all by being there. */
export const isBare = ({ path }) => /actions\[\]\.(close|delete|open|readOnly|readWrite)$/.test(path);

export const valuesOf = (field) =>
  isBare(field)
    ? [{}, undefined]
    : (BY_PATH.find(([pattern]) => pattern.test(field.path))?.[1] ?? field.choices ?? BY_TYPE[field.type]);

/** What a field needs beside those that are required and the `enable` of its parents, as paths in the spec. */
const COMPANY: [RegExp, (parent: string) => object][] = [
  [/Volumes\[\]\.(name|path|subPath)$/, (parent) => ({ [`${parent}.emptyDir`]: {} })],
  [/Volumes\[\]\.restartPods$/, (parent) => ({ [`${parent}.configMap`]: { name: 'one' } })],
  [/keystore\[\]\.keyMappings$/, (parent) => ({ [`${parent}.secret.name`]: 'one' })],
  [/tls\.(\w+\.)?generate$/, (parent) => ({ [`${parent}.secret.name`]: 'one' })],
  [/transport\.enabled$/, () => ({ 'security.enabled': false })],
  [/loadBalancerSourceRanges$/, (parent) => ({ [`${parent}.type`]: 'LoadBalancer' })],
  [/applyToExistingIndices$/, () => ({ 'ismTemplate.indexPatterns': ['logs-*'] })],
  [/^spec\.roles$/, () => ({ users: ['one'] })],
];

const concrete = (path: string) =>
  path
    .replace(/^spec\.?/, '')
    .replaceAll('[]', '[0]')
    .replaceAll('*', 'key');
const isWithin = (path: string, parent: string) => path.startsWith(`${parent}.`);

/** Gives each object that is there its required fields, from the outside in, and switches it on. */
function complete(spec: object, field) {
  for (const other of kindOf(field).fields) {
    const switchesOn = other.path.endsWith('.enable') && isWithin(field.path, other.parent);
    const isWanted =
      other.required ||
      switchesOn ||
      other.path === 'spec.opensearchCluster.name' ||
      other.path === 'spec.passwordFrom.name';
    const hasParent = other.parent === 'spec' || get(spec, concrete(other.parent));
    if (!isWanted || !hasParent || get(spec, concrete(other.path)) !== undefined) continue;
    const empty = other.type !== 'object[]' ? {} : other.path.endsWith('].actions') ? [] : [{}];
    set(spec, concrete(other.path), other.isLeaf ? valuesOf(other)[0] : empty);
  }
}

/** With `undefined`, the field is absent. */
export function specWith(field, value: unknown) {
  const spec = isCluster(field) ? { general: { version: '3.5.0' } } : { opensearchCluster: {} };
  const at = concrete(field.path);
  set(spec, at, field.isLeaf ? valuesOf(field)[0] : field.type === 'object[]' ? [] : {});
  const company = COMPANY.find(([pattern]) => pattern.test(field.path))?.[1](concrete(field.parent)) ?? {};
  for (const [path, needed] of Object.entries(company)) set(spec, path, needed);
  complete(spec, field);
  const copy = structuredClone(spec);
  if (value === undefined) unset(copy, at);
  else set(copy, at, value);
  // An item of `actions` holds exactly one action.
  const action = get(copy, 'states[0].actions[0]');
  if (action && Object.keys(action).every((key) => ['retry', 'timeout'].includes(key)))
    action[at.endsWith('.open') ? 'close' : 'open'] = {};
  return copy;
}

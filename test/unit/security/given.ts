import { X509Certificate } from 'node:crypto';
import { isNull, mapValues, omitBy } from 'es-toolkit';
import { secure } from '../../../controller/security/secure.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { ApiError } from '../../../shared/kubernetes/api.ts';
import { annotations, labels } from '../../../shared/names.ts';

export const DAY = 86_400_000;

export const encoded = (files) => mapValues(files, (text) => Buffer.from(text).toString('base64'));
export const decoded = (secret) => mapValues(secret?.data ?? {}, (text) => Buffer.from(text, 'base64').toString());
export const certificatesOf = (pem) =>
  pem.match(/-----BEGIN[^]+?END CERTIFICATE-----/g).map((one) => new X509Certificate(one));
export const verifies = (bundle, pem) =>
  certificatesOf(bundle).some((ca) => new X509Certificate(pem).verify(ca.publicKey));

export const specWith = (security, pools = { nodes: 2 }, rest = {}) => ({
  general: { version: '3.5.0' },
  nodePools: Object.entries(pools).map(([component, replicas]) => ({
    component,
    replicas,
    roles: ['cluster_manager'],
  })),
  security,
  ...rest,
});

/** `secure` over Secrets in memory, with a clock, and with Jobs that succeed when the test says so. */
export function givenWorld(security = {}, { name = 'logs', namespace = 'prod', secretElsewhere = undefined } = {}) {
  const stored = new Map();
  let version = 0;
  const put = (object) => {
    const metadata = { ...object.metadata, resourceVersion: `${++version}` };
    return stored.set(metadata.name, structuredClone({ ...object, metadata })).get(metadata.name);
  };
  const write = (object, expected) => {
    world.beforeWrite(object);
    if (stored.get(object.metadata.name)?.metadata.resourceVersion !== expected) throw new ApiError(409, 'conflict');
    world.writes.push(object.metadata.name);
    return Promise.resolve(put(object));
  };
  const context = {
    config: { clusterDomain: 'cluster.local' },
    cache: {
      has: () => true,
      ofCluster: ({ kind }) => (kind === 'OpensearchUser' ? world.users : kind === 'Pod' ? [] : world.claims),
      get: (kind, { name }) =>
        kind.kind === 'Secret' ? stored.get(name) : { metadata: { annotations: world.annotations } },
    },
    follow: (_kind, ref) => Promise.resolve(ref.namespace === namespace ? stored.get(ref.name) : secretElsewhere(ref)),
    kubernetes: {
      get: (_kind, { name }) => Promise.resolve(stored.get(name)),
      list: () => Promise.resolve(world.claims),
      create: (_kind, object) => write(object, undefined),
      replace: (_kind, object) => write(object, object.metadata.resourceVersion),
      patch(_kind, { name }, { metadata }) {
        world.writes.push(name);
        const live = [...world.state.pods, ...world.claims].find((one) => one.metadata.name === name).metadata;
        live.annotations = omitBy({ ...live.annotations, ...metadata.annotations }, isNull);
        return Promise.resolve();
      },
    },
  };
  const world = {
    security,
    pools: { nodes: 2 },
    now: Date.now(),
    annotations: {},
    claims: [],
    users: [],
    /** The other fields of the spec. */
    rest: {},
    writes: [],
    beforeWrite: () => {},
    state: { applied: {}, pods: [], formed: false, paused: false },
    files: (name) => decoded(stored.get(name)),
    give: (name, files) => put({ metadata: { ...stored.get(name)?.metadata, name }, data: encoded(files) }),
    secret: (name) => stored.get(name),
    restore: put,
    remove: (name) => stored.delete(name),
    names: () => [...stored.keys()],
    served: (port = 'http') => world.files(`${name}-security-node`)[`${port}-tls.crt`],
    order: () => JSON.parse(world.files(`${name}-security-worker`)['security.json']),
    askForRotation: (value) => (world.annotations = { [annotations.rotateCa]: value }),
    async reconcile() {
      const cluster = {
        name,
        namespace,
        uid: 'uid',
        spec: clusterSpec.parse(specWith(world.security, world.pools, world.rest)),
      };
      return (world.last = await secure(context, cluster, world.state, world.now));
    },
    /** Starts every pod anew, from the latest template. */
    restart() {
      world.state.pods = [0, 1].map((ordinal) => ({
        metadata: {
          name: `${name}-nodes-${ordinal}`,
          labels: { [labels.pool]: 'nodes' },
          annotations: { ...world.last.node.annotations },
        },
        status: { podIP: `10.0.0.${ordinal}`, containerStatuses: [{ name: 'opensearch', state: { running: {} } }] },
      }));
    },
    async form() {
      await world.reconcile();
      world.restart();
      world.state.formed = true;
      await world.reconcile();
      world.writes = [];
      return world;
    },
    succeed() {
      for (const { call, key } of world.last.jobs) world.state.applied[call.operation] = key;
      return world.reconcile();
    },
    operations: () => world.last.jobs.map(({ call }) => call.operation),
  };
  return world;
}

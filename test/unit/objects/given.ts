/** The objects controller and the real worker in one process, over resources in memory and a fake OpenSearch. */
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isEqual } from 'es-toolkit';
import { objectsReconciler } from '../../../controller/resources/objects/reconciler.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { ApiError } from '../../../shared/kubernetes/api.ts';
import { clusterLabels, labels } from '../../../shared/names.ts';
import { createGateway } from '../../../worker/gateway/transport.ts';
import { driftFinder } from '../../../worker/objects/drift.ts';
import { fakeIndexManagement } from '../../harness/fake-index-management.ts';
import { refusal } from '../../harness/fake-opensearch.ts';
import { conditionOf } from '../../harness/kubernetes.ts';
import { cleanUps, givenJob, givenOpenSearch } from '../worker/given.ts';

/** Component templates and the security plugin's files, kept as they are sent. */
export function fakeObjects() {
  const stored = { templates: {}, roles: {}, rolesmapping: {}, tenants: {}, internalusers: {}, securityconfig: {} };
  function answer({ method, path, body }) {
    const [, first, template, , file] = path.split('/');
    if (first === '.opendistro_security') return refusal(404, 'index_not_found_exception', 'no such index');
    if (first === '_component_template') {
      if (method === 'PUT') stored.templates[template] = body;
      if (method === 'DELETE') delete stored.templates[template];
      const all = Object.entries(stored.templates).map(([name, component_template]) => ({ name, component_template }));
      return [200, method === 'GET' ? { component_templates: all } : { acknowledged: true }];
    }
    if (template !== '_security') return undefined;
    if (method === 'GET') return [200, stored[file]];
    for (const { op, path: pointer, value } of body) {
      if (op === 'add') stored[file][pointer.slice(1)] = value;
      else delete stored[file][pointer.slice(1)];
    }
    return [200, { status: 'OK' }];
  }
  return { stored, answer };
}

function fakeKubernetes() {
  const held = new Map();
  const keyOf = ({ kind }, { name }) => `${kind}/${name}`;
  const world = { held, writes: 0 };
  let version = 0;
  function put(kind, object) {
    const metadata = { namespace: 'test', uid: randomUUID(), ...object.metadata, resourceVersion: `${++version}` };
    const stored = JSON.parse(JSON.stringify({ ...object, kind: kind.kind, metadata }));
    if (metadata.deletionTimestamp && !metadata.finalizers?.length) held.delete(keyOf(kind, metadata));
    else held.set(keyOf(kind, metadata), stored);
    return stored;
  }
  const get = (kind, ref) => held.get(keyOf(kind, ref));
  async function write(kind, object) {
    if (kind.kind === 'Event') return object;
    if (get(kind, object.metadata)?.metadata.resourceVersion !== object.metadata.resourceVersion)
      throw new ApiError(409, '');
    world.writes++;
    return put(kind, object);
  }
  const patch = (kind, ref, { metadata, data }) => {
    const live = get(kind, ref);
    return write(kind, {
      ...live,
      metadata: { ...live.metadata, ...metadata },
      data: data && { ...live.data, ...data },
    });
  };
  const context = {
    config: { clusterDomain: 'cluster.local' },
    log: { log() {}, debug() {} },
    cache: { has: () => true, get, ofCluster: ({ kind }) => [...held.values()].filter((one) => one.kind === kind) },
    follow: async (kind, ref) => get(kind, ref),
    kubernetes: {
      ...{ create: write, replace: write, replaceStatus: write, patch, dryRun: async () => {} },
      delete: async (kind, ref) => (world.writes++, held.delete(keyOf(kind, ref))),
    },
    async ensure(kind, object) {
      if (!isEqual(get(kind, object.metadata)?.data, object.data)) world.writes++;
      return put(kind, object);
    },
  };
  return Object.assign(world, { context, put, get });
}

const [CONFIG_MAP, SECRET] = [{ kind: 'ConfigMap' }, { kind: 'Secret' }];

export async function givenOperator(spec = {}) {
  const [fake, plugin, objects, world] = [
    await givenOpenSearch(),
    fakeIndexManagement(),
    fakeObjects(),
    fakeKubernetes(),
  ];
  const answer = (call) => objects.answer(call) ?? plugin.answer(call);
  fake.intercept = answer;
  const folder = mkdtempSync(join(tmpdir(), 'objects-'));
  cleanUps.push(() => rmSync(folder, { recursive: true }));
  const nodePools = [{ component: 'nodes', replicas: 1, roles: ['cluster_manager'] }];
  const cluster = { name: 'demo', namespace: 'test', uid: 'demo-uid' };
  cluster.spec = clusterSpec.parse({ general: { version: '3.5.0' }, nodePools, ...spec });
  const status = { clusterUUID: 'uuid-1', record: { jobs: [{ name: 'observer', lane: 'observe' }] } };
  world.put(CONFIG_MAP, { metadata: { name: 'observer' }, data: {} });
  world.held.set('OpenSearchCluster/demo', { metadata: { name: 'demo' }, spec: cluster.spec });
  const jobs = [];
  const warnings = {};

  /** Gives the Job that the reconcile asks for. */
  async function reconcile() {
    const resources = await objectsReconciler.observe(world.context, cluster, status);
    Object.assign(warnings, (await resources.saveResults({ jobs: new Map(), record: status.record })).warnings);
    return resources.desiredJobs({})[0];
  }

  function start({ call }) {
    const file = join(folder, 'order');
    writeFileSync(file, Buffer.from(world.get(SECRET, { name: 'demo-objects-order' }).data['objects.json'], 'base64'));
    jobs.push(givenJob(fake, 'objects', { ...call.input, file }));
    return jobs.at(-1);
  }

  async function finish(job) {
    await job.exit;
    if (job.get('result').outcome !== 'succeeded') throw new Error(job.log);
    const own = { labels: { ...clusterLabels('demo'), [labels.operation]: 'objects' }, ownerReferences: [cluster] };
    const data = { result: JSON.stringify(job.get('result')) };
    world.put(CONFIG_MAP, { metadata: { name: `job-${jobs.indexOf(job)}`, ...own }, data });
  }

  /** Runs reconciles and Jobs until a reconcile does nothing. */
  async function settle() {
    for (let reconciles = 0; reconciles < 200; reconciles++) {
      const before = world.writes;
      const job = await reconcile();
      if (job) await finish(start(job));
      else if (world.writes === before) return;
    }
    throw new Error('The controller never comes to rest.');
  }

  const gateway = createGateway({ urls: [fake.url] }, new AbortController().signal);
  const findDrift = driftFinder({ gateway, cluster });

  async function observe() {
    const { metadata, data } = world.get(CONFIG_MAP, { name: 'observer' });
    const found = await findDrift(JSON.parse(data.watched ?? '[]'), []).finally(gateway.reconnect);
    const drifted = JSON.stringify(found.drifted.map(({ ticket }) => ticket));
    world.put(CONFIG_MAP, { metadata, data: { ...data, drifted, creationDates: JSON.stringify(found.creationDates) } });
  }

  const resource = (manifest) => world.get(manifest, manifest.metadata);
  let clock = Date.now() - 3_600_000;

  /** Each resource is a second younger than the one before, and none is new enough to be part of a burst. */
  function put(...manifests) {
    for (const manifest of manifests) {
      const live = resource(manifest);
      const born = { creationTimestamp: new Date((clock += 1000)).toISOString() };
      const metadata = {
        ...born,
        ...live?.metadata,
        ...manifest.metadata,
        generation: (live?.metadata.generation ?? 0) + 1,
      };
      world.put(manifest, { ...live, ...manifest, metadata, spec: { deletionPolicy: 'Delete', ...manifest.spec } });
    }
  }

  /** By default so long ago that no successor is waited for. */
  function drop(manifest, { secondsAgo = 60 } = {}) {
    const live = resource(manifest);
    const deletionTimestamp = new Date(Date.now() - secondsAgo * 1000).toISOString();
    world.put(manifest, { ...live, metadata: { ...live.metadata, deletionTimestamp } });
  }

  return {
    ...{
      fake,
      answer,
      plugin,
      world,
      cluster,
      status,
      jobs,
      warnings,
      reconcile,
      start,
      finish,
      settle,
      observe,
      resource,
      put,
      drop,
    },
    stored: objects.stored,
    ready: (manifest) => conditionOf(resource(manifest), 'Ready'),
    apply: (...manifests) => (put(...manifests), settle()),
    remove: (...manifests) => (manifests.forEach((one) => drop(one)), settle()),
    /** A new process has the stored objects and nothing else; by then the history may have lost the Jobs. */
    restart() {
      for (const [key, object] of world.held) {
        if (key.startsWith('ConfigMap/job-')) world.held.delete(key);
        else if (object.spec !== cluster.spec) world.held.set(key, structuredClone(object));
      }
    },
  };
}

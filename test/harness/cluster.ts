/** One OpenSearchCluster as a test sees it. */
import { sortBy } from 'es-toolkit';
import { labels } from '../../shared/names.ts';
import { clientOf, endpointOf } from './cluster-client.ts';
import { waitsOf } from './cluster-waits.ts';
import { conditionOf, get, kubectl, list } from './kubernetes.ts';
import type { RunOptions } from './process.ts';
import { startWitness } from './witness.ts';

export type Cluster = ReturnType<typeof clusterAt>;
export type ClusterObjects = ReturnType<typeof objectsOf>;

function objectsOf(namespace: string, name: string) {
  const own = `${labels.cluster}=${name}`;
  const having = (label: string, value?: string) => `${own},${label}${value ? `=${value}` : ''}`;
  const resource = () => get(namespace, 'opensearchclusters', name);
  const inNamespace = (args: string[], options?: RunOptions) => kubectl(['-n', namespace, ...args], options);

  /** Changes the spec in place, as `kubectl edit` would. Keys that are deleted go. */
  async function edit(change: (spec) => unknown) {
    const { spec } = await resource();
    change(spec);
    const patch = JSON.stringify([{ op: 'replace', path: '/spec', value: spec }]);
    await inNamespace(['patch', 'opensearchclusters.opensearch-operator.io', name, '--type=json', '-p', patch]);
  }
  const editPool = (pool: string, change: (pool) => unknown) =>
    edit((spec) => change(spec.nodePools.find(({ component }) => component === pool)));

  return {
    namespace,
    name,
    kubectl: inNamespace,
    get: (plural: string, objectName: string) => get(namespace, plural, objectName),
    list: (plural: string, selector = own) => list(namespace, plural, selector),
    apply: (object: object) => inNamespace(['apply', '-f', '-'], { input: object }),
    resource,
    status: async () => (await resource()).status ?? {},
    condition: async (type: string) => conditionOf(await resource(), type),
    /** The pods of OpenSearch nodes. */
    pods: (pool?: string) => list(namespace, 'pods', having(labels.pool, pool)),
    workerPods: (operation?: string) => list(namespace, 'pods', having(labels.operation, operation)),
    /** Oldest first. */
    jobs: async (operation?: string) =>
      sortBy(await list(namespace, 'jobs', having(labels.operation, operation)), [
        (job) => job.metadata.creationTimestamp,
      ]),
    /** The logs of all Jobs of one operation. */
    jobLogs: (operation: string) => inNamespace(['logs', '-l', having(labels.operation, operation), '--tail=-1']),
    async secret(secretName: string, key: string) {
      const secret = await get(namespace, 'secrets', secretName);
      if (!secret?.data?.[key]) throw new Error(`Secret ${secretName} has no ${key}`);
      return Buffer.from(secret.data[key], 'base64').toString();
    },
    edit,
    editPool,
    /** A JSON merge patch of the spec: `null` removes a key. */
    patch: (spec: object) =>
      inNamespace([
        'patch',
        'opensearchclusters.opensearch-operator.io',
        name,
        '--type=merge',
        '-p',
        JSON.stringify({ spec }),
      ]),
    resize: (pool: string, replicas: number) => editPool(pool, (found) => (found.replicas = replicas)),
  };
}

export function clusterAt(namespace: string, name: string) {
  const objects = objectsOf(namespace, name);
  const waits = waitsOf(objects);
  const cleanUps: (() => unknown)[] = [];
  const cluster = {
    ...objects,
    ...waits,
    ...clientOf(endpointOf(objects)),
    /** `resize`, then `ready`. */
    async scale(pool: string, replicas: number) {
      await objects.resize(pool, replicas);
      await waits.ready();
    },
    startWitness: (options?: Parameters<typeof startWitness>[1]) => startWitness(cluster, options),
    onDestroy: (cleanUp: () => unknown) => void cleanUps.push(cleanUp),
    /** Deletes the namespace, and cuts its pods' farewells short: the next test needs the CPU. */
    async destroy() {
      for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
      await kubectl(['delete', 'namespace', namespace, '--wait=false', '--ignore-not-found']);
      await objects.kubectl(['delete', 'pods', '--all', '--grace-period=1', '--wait=false']);
    },
  };
  return cluster;
}

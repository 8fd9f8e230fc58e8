/** One cluster in its namespace, as a user sees it, whoever drives it. Both sides are timed by these same checks. */
import { randomBytes } from 'node:crypto';
import { mapValues, range } from 'es-toolkit';
import { connect } from '../../../shared/kubernetes/client.ts';
import { claims, pods, secrets, services } from '../../../shared/kubernetes/kinds.ts';
import { labels } from '../../../shared/names.ts';
import { clientOf } from '../../harness/cluster-client.ts';
import { isPodReady } from '../../harness/kubernetes.ts';
import { eventually } from '../../harness/wait.ts';

export const [NAME, POOL, NODES] = ['search', 'nodes', 3];
export const SET = `${NAME}-${POOL}`;
export const LAST = `${SET}-${NODES - 1}`;

const POLL = { seconds: 300, everyMs: 100 };

/** With a replica, each of three nodes holds two thirds of this. */
const MEGABYTES = 300;

export const kubernetes = connect();

/** Resolves to the objects of a kind as soon as `holds` is true of them. */
export async function when(kind, scope, holds: (objects) => unknown) {
  const { items, resourceVersion } = await kubernetes.listWithVersion(kind, scope);
  const objects = new Map(items.map((item) => [item.metadata.name, item]));
  if (holds(items)) return items;
  const signal = AbortSignal.timeout(600_000);
  for await (const { type, object } of kubernetes.watch(kind, scope, { resourceVersion, seconds: 600, signal })) {
    if (type === 'DELETED') objects.delete(object.metadata.name);
    else if (type !== 'BOOKMARK') objects.set(object.metadata.name, object);
    if (holds([...objects.values()])) return [...objects.values()];
  }
  throw new Error(`Never true of the ${kind.plural} in ${scope.namespace}: ${holds}`);
}

export type Site = ReturnType<typeof siteAt>;

export function siteAt(namespace: string) {
  const ofPool = { namespace, labelSelector: labels.pool };
  const secret = async (name: string) =>
    mapValues((await kubernetes.get(secrets, { namespace, name })).data, (value) => atob(value));
  let endpoint;
  const client = clientOf(async () => endpoint);

  /** By address, since DNS would remember for a while that the name did not exist. */
  async function findEndpoint() {
    const [service] = await when(services, { namespace, fieldSelector: `metadata.name=${NAME}` }, ([one]) => one);
    const [ca, { username, password }] = await Promise.all([secret(`${NAME}-ca`), secret(`${NAME}-admin-password`)]);
    const address = { host: service.spec.clusterIP, port: 9200, servername: `${NAME}.${namespace}.svc` };
    return { ...address, ca: ca['ca.crt'], auth: `${username}:${password}` };
  }

  const whenPods = (holds: (pods) => unknown) => when(pods, ofPool, holds);
  const whenClaims = (count: number) => when(claims, ofPool, ({ length }) => length === count);

  async function atRest(nodes: number, isNew = (_pod) => true) {
    await whenPods((all) => all.length === nodes && all.every((pod) => isPodReady(pod) && isNew(pod)));
    await whenClaims(nodes);
    await eventually('nothing to be left over', async () => (await client.leftovers()).length === 0, POLL);
    const health = `/_cluster/health?wait_for_nodes=${nodes}&wait_for_status=green&timeout=20s`;
    await eventually('green health', () => client.call('GET', health), POLL);
  }

  async function leasesAreCurrent() {
    const { indices } = await client.call('GET', '/data/_stats/docs?level=shards');
    return Object.values(indices.data.shards)
      .flat()
      .every(({ seq_no, retention_leases }) =>
        retention_leases.leases.every((lease) => lease.retaining_seq_no > seq_no.max_seq_no),
      );
  }

  return {
    ...client,
    namespace,
    whenPods,
    whenClaims,
    atRest,

    async firstWrite() {
      endpoint = await eventually('credentials', findEndpoint, POLL);
      await whenPods((all) => all.some(isPodReady));
      await eventually('a write', () => client.call('PUT', '/first/_doc/1', { written: true }), POLL);
    },

    /** Random text, which is stored and not indexed. */
    async fill() {
      await client.call('PUT', '/data?wait_for_active_shards=all', {
        settings: { number_of_shards: NODES, number_of_replicas: 1 },
        mappings: { enabled: false },
      });
      for (let bulk = 0; bulk < MEGABYTES / 5; bulk++) {
        const lines = range(50).map(() => `{"index":{}}\n{"text":"${randomBytes(75_000).toString('base64')}"}\n`);
        if ((await client.call('POST', '/data/_bulk', lines.join(''))).errors) throw new Error('A bulk write failed.');
      }
      await client.call('POST', '/_flush');
      // OpenSearch advances these every 30 s. Until then, chance decides whether a restart copies whole shards.
      await eventually('current retention leases', leasesAreCurrent, { seconds: 90, everyMs: 500 });
    },

    async megabytesOn(node: string) {
      const [row] = await client.call('GET', `/_cat/allocation/${node}?format=json&bytes=b`);
      return Number(row['disk.indices']) / 1e6;
    },
  };
}

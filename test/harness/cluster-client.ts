/** Requests to a cluster as its administrator makes them: through the client Service, over verified TLS. */
import { AWARENESS } from '../../shared/contracts/cluster-state.ts';
import type { ClusterObjects } from './cluster.ts';
import { type Endpoint, send } from './opensearch.ts';

const ENDPOINT_LIFE_MS = 2000;

export function endpointOf(cluster: ClusterObjects) {
  let known: { endpoint: Endpoint; at: number } | undefined;

  async function readEndpoint(): Promise<Endpoint> {
    const { general, security } = (await cluster.resource()).spec;
    const address = { host: `${general.serviceName ?? cluster.name}.${cluster.namespace}.svc`, port: general.httpPort };
    if (security?.enabled === false) return address;
    const credentials = security?.config?.adminCredentialsSecret?.name ?? `${cluster.name}-admin-password`;
    const [ca, username, password] = await Promise.all([
      cluster.secret(security?.tls?.http?.secret?.name ?? `${cluster.name}-ca`, 'ca.crt'),
      cluster.secret(credentials, 'username'),
      cluster.secret(credentials, 'password'),
    ]);
    return { ...address, ca, auth: `${username}:${password}` };
  }

  /** Follows a new CA or password as a client would, and keeps the old ones while the API server is away. */
  async function endpoint() {
    if (!known || Date.now() - known.at > ENDPOINT_LIFE_MS) {
      const read = await readEndpoint().catch((error) => known?.endpoint ?? Promise.reject(error));
      known = { endpoint: read, at: Date.now() };
    }
    return known.endpoint;
  }

  return endpoint;
}

export function clientOf(endpoint: () => Promise<Endpoint>) {
  /** Resolves to `{ status, body, certificate }` whatever the status. */
  const request = async (method: string, path: string, body?: object | string, overrides?: Partial<Endpoint>) =>
    send({ ...(await endpoint()), ...overrides }, method, path, body);

  /** Resolves to the body, and rejects unless the status is 2xx. */
  async function call(method: string, path: string, body?: object | string, overrides?: Partial<Endpoint>) {
    const reply = await request(method, path, body, overrides);
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  /** `{ awareness: { [attribute]: weights }, _version }`, or nothing if the cluster has never had routing weights. */
  const weights = async () =>
    (await call('GET', '/_cluster/state/metadata?filter_path=metadata.weighted_shard_routing')).metadata
      ?.weighted_shard_routing;

  return {
    endpoint,
    request,
    call,
    weights,
    /** Waits for every copy, unless `wait` is false. */
    async createIndex(index: string, settings: object, { wait = true } = {}) {
      const reply = await call('PUT', `/${index}?timeout=25s&wait_for_active_shards=${wait ? 'all' : 0}`, { settings });
      if (wait && !reply.shards_acknowledged) throw new Error(`Not every copy of ${index} has started`);
    },
    async addDocuments(index: string, count: number) {
      const lines = Array.from({ length: count }, (_, id) => `{"index":{"_id":"${id}"}}\n{"number":${id}}\n`);
      const { errors } = await call('POST', `/${index}/_bulk?refresh=true`, lines.join(''));
      if (errors) throw new Error(`Some documents were not added to ${index}`);
    },
    count: async (index: string) => (await call('GET', `/${index}/_count`)).count,
    /** The names of the nodes that have joined, sorted. */
    members: async () => (await call('GET', '/_cat/nodes?format=json&h=name')).map(({ name }) => name).sort(),
    shards: (index = '') => call('GET', `/_cat/shards/${index}?format=json`),
    uuid: async () => (await call('GET', '/')).cluster_uuid,
    /** What an operation may leave behind: allocation settings, voting exclusions and routing weights. */
    async leftovers() {
      const { persistent, transient } = await call('GET', '/_cluster/settings?flat_settings');
      const { metadata } = await call('GET', '/_cluster/state/metadata?filter_path=metadata.cluster_coordination');
      return [
        ...[...Object.entries(persistent), ...Object.entries(transient)]
          .filter(([key]) => /^cluster\.routing\.allocation\.(exclude\.|enable)/.test(key))
          .map(([key, value]) => `${key}=${value}`),
        ...metadata.cluster_coordination.voting_config_exclusions.map(({ node_name }) => `vote of ${node_name}`),
        ...(transient[AWARENESS]?.includes('pod_uid') ? [`${AWARENESS}=${transient[AWARENESS]}`] : []),
        ...((await weights())?.awareness.pod_uid ? ['weights for pod_uid'] : []),
      ];
    },
  };
}

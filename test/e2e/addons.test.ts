import { once } from 'node:events';
import { connect } from 'node:tls';
import { expect } from 'chai';
import { openConnection } from '../harness/connection.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { eventually } from '../harness/wait.ts';

const grpc = {
  enable: true,
  port: '9450-9460',
  host: ['0.0.0.0'],
  bindHost: ['0.0.0.0'],
  publishHost: ['localhost'],
  publishPort: 9450,
  nettyWorkerCount: 1,
  nettyExecutorCount: 2,
  maxConcurrentConnectionCalls: 50,
  maxConnectionAge: '1h',
  maxConnectionIdle: '2m',
  keepaliveTimeout: '10s',
  maxMsgSize: '5mb',
};

describe('a cluster with Dashboards, monitoring and gRPC', () => {
  cleanUpClusters();
  let cluster;

  before(async () => {
    cluster = await givenCluster({
      version: '3.5.0',
      spec: {
        // The sandbox can pull neither Dashboards nor the exporter. A plugin that the image has is not installed again.
        dashboards: { enable: true, tls: { enable: true } },
        general: { monitoring: { enable: true, pluginUrl: 'opensearch-security' }, grpc },
        networkPolicy: { enable: true, clients: [{ podSelector: {} }] },
        expose: { api: { hosts: ['search.example.com'], service: { type: 'NodePort' } } },
      },
    });
    await cluster.createIndex('orders', { number_of_replicas: 0 });
  });

  /** Requests with nothing but what the client's own Secret holds. */
  async function clientOf(name, overrides = {}) {
    const [username, password, ca] = await Promise.all(
      ['username', 'password', 'ca.crt'].map((key) => cluster.secret(`search-security-${name}`, key)),
    );
    const endpoint = { auth: `${username}:${password}`, ca, ...overrides };
    return async (request) => {
      const [method, path] = request.split(' ');
      return (await cluster.request(method, path, undefined, endpoint)).status;
    };
  }

  async function expectStatuses(client, expected) {
    const found = {};
    for (const request of Object.keys(expected)) found[request] = await client(request);
    expect(found).to.eql(expected);
  }

  it('lets Dashboards keep its own indices, at the address in its settings, and read no data', async () => {
    const { data } = await cluster.get('configmaps', 'search-dashboards-config');
    const { hostname } = new URL(JSON.parse(data['opensearch_dashboards.yml'])['opensearch.hosts'][0]);
    await expectStatuses(await clientOf('dashboards', { host: hostname, servername: hostname }), {
      'GET /_nodes': 200,
      'PUT /.kibana_1': 200,
      'GET /.kibana_1/_search': 200,
      'DELETE /.kibana_1': 200,
      'GET /orders/_search': 403,
      'DELETE /orders': 403,
      'GET /_plugins/_security/api/internalusers': 403,
    });
  });

  it('lets Prometheus read statistics and nothing else', async () => {
    await expectStatuses(await clientOf('monitoring'), {
      'GET /_cluster/health?level=shards': 200,
      'GET /_cluster/state/metadata': 200,
      'GET /_nodes/_local': 200,
      'GET /_nodes/_local/stats': 200,
      'GET /_stats': 200,
      'GET /_tasks': 200,
      'GET /orders/_search': 403,
      'PUT /mine': 403,
      'POST /_cluster/reroute': 403,
      'GET /_plugins/_security/api/internalusers': 403,
    });
  });

  it("serves gRPC through the Service, with the cluster's certificate", async () => {
    const { host, ca } = await cluster.endpoint();
    const socket = connect({ socket: await openConnection(host, 9450), ca, servername: host, ALPNProtocols: ['h2'] });
    await once(socket, 'secureConnect');
    expect(socket.alpnProtocol).to.equal('h2');
    socket.destroy();
  });

  it('exposes HTTP and gRPC, under a certificate for the host, and not the transport port', async () => {
    const { clusterIP, ports } = (await cluster.get('services', 'search-external')).spec;
    expect(ports.map(({ port }) => port)).to.eql([9200, 9450]);
    expect((await cluster.status()).url).to.equal(`https://search.example.com:${ports[0].nodePort}`);
    expect(await cluster.condition('UrlReady')).to.include({ status: 'True' });
    const servername = 'search.example.com';
    const root = await cluster.call('GET', '/', undefined, { host: clusterIP, servername });
    expect(root.cluster_name).to.equal('search');
    const { ca } = await cluster.endpoint();
    const socket = connect({ socket: await openConnection(clusterIP, 9450), ca, servername, ALPNProtocols: ['h2'] });
    await once(socket, 'secureConnect');
    expect(socket.alpnProtocol).to.equal('h2');
    socket.destroy();
  });

  it('is Ready while Dashboards is not, and says why of each add-on', async () => {
    await eventually(
      'the failed pull',
      async () => (await cluster.condition('DashboardsReady')).reason === 'ImagePullFailed',
    );
    expect(await cluster.condition('MonitoringReady')).to.include({ reason: 'ServiceMonitorsUnknown' });
    expect(await cluster.condition('Ready')).to.include({ status: 'True' });
    expect(await cluster.status()).to.include({ readyNodes: '1/1' });
  });

  it('follows a changed password, and removes the user with Dashboards, without a restart', async () => {
    const [{ metadata }] = await cluster.pods();
    const before = { dashboards: await clientOf('dashboards'), monitoring: await clientOf('monitoring') };
    const password = JSON.stringify({ stringData: { password: 'a "new" ${one}' } });
    await cluster.kubectl(['patch', 'secret', 'search-monitoring-password', '-p', password]);
    await cluster.patch({ dashboards: { enable: false } });
    await cluster.ready();
    for (const [name, client] of Object.entries(before)) {
      await eventually(`the old login of ${name} to fail`, async () => (await client('GET /_nodes')) === 401);
    }
    expect(await (await clientOf('monitoring'))('GET /_nodes')).to.equal(200);
    expect(await cluster.list('deployments')).to.eql([]);
    expect((await cluster.pods())[0].metadata.uid).to.equal(metadata.uid);
  });
});

import { expect } from 'chai';
import { labels } from '../../shared/names.ts';
import { everyNodeServes, lives, rotateCa } from '../harness/certificates.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';
import { installGatewayApi, LOOPBACK, startTraefik, uninstall } from './expose/traefik.ts';

const HOST = 'search.example.com';
const UI_HOST = 'logs.example.com';
const PROXIES = ['ingress', 'gateway'];
const route = (sectionName) => ({ parentRefs: [{ name: 'public', sectionName }] });

/** The sandbox has no image of Dashboards. This pod has its labels, port and certificate, and echoes the path. */
const standInForDashboards = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: {
    name: 'stand-in',
    labels: { [labels.cluster]: 'search', [labels.dashboards]: 'true' },
  },
  spec: {
    terminationGracePeriodSeconds: 0,
    securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: 'RuntimeDefault' } },
    volumes: [{ name: 'tls', secret: { secretName: 'search-dashboards-cert' } }],
    containers: [
      {
        name: 'echo',
        image: 'node:24-slim',
        command: [
          'node',
          '-e',
          `const [cert, key] = ['crt', 'key'].map((ending) => fs.readFileSync('/tls/tls.' + ending));
           https.createServer({ cert, key }, (request, response) => response.end(request.url)).listen(5601);`,
        ],
        volumeMounts: [{ name: 'tls', mountPath: '/tls' }],
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
      },
    ],
  },
};

describe('a cluster that is exposed', () => {
  cleanUpClusters();
  let cluster, traefik, firstLives;

  const says = (type, reason, pattern = /./) =>
    eventually(
      `${type} to be ${reason}`,
      async () => {
        const { metadata, status } = await cluster.resource();
        const condition = status.conditions.find((one) => one.type === type);
        expect(condition).to.include({ reason, observedGeneration: metadata.generation });
        return expect(condition.message).to.match(pattern);
      },
      { seconds: 60 },
    );

  /** The client verifies the proxy's certificate for the host, against the cluster's CA. */
  const through = (proxy, host = HOST) => ({
    host: LOOPBACK,
    port: traefik.ports[proxy],
    servername: host,
    headers: { host },
  });
  const answers = (proxy, statuses, host = HOST, path = '/') =>
    eventually(
      `${statuses} through the ${proxy}`,
      async () => {
        const reply = await cluster.request('GET', path, undefined, through(proxy, host));
        expect(statuses).to.include(reply.status);
        return reply;
      },
      { seconds: 20 },
    );

  before(async function () {
    needsSandbox(this);
    await uninstall();
    cluster = await givenCluster({ spec: { security: { tls: { caOverlap: '5s' } } } });
    firstLives = await lives(cluster);
  });

  after(async () => {
    await traefik?.stop();
    if (cluster) await uninstall();
  });

  afterEach(function () {
    if (this.currentTest.state === 'failed') console.log(traefik?.log.slice(-3000));
  });

  it("serves a certificate for a load balancer's address as soon as it says so", async () => {
    await cluster.patch({ expose: { api: { service: { type: 'LoadBalancer' } } } });
    await says('UrlReady', 'AddressPending');
    const assigned = { status: { loadBalancer: { ingress: [{ ip: '192.0.2.10' }, { hostname: 'lb.example.net' }] } } };
    await cluster.kubectl(['patch', 'service/search-external', '--subresource=status', '-p', JSON.stringify(assigned)]);
    await says('UrlReady', 'Exposed');
    expect((await cluster.status()).url).to.equal('https://lb.example.net:9200');
    const { clusterIP: host, ports } = (await cluster.get('services', 'search-external')).spec;
    const { status, certificate } = await cluster.request('GET', '/', undefined, {
      host,
      servername: 'lb.example.net',
    });
    expect([status, certificate.checkIP('192.0.2.10')]).to.eql([200, '192.0.2.10']);
    expect(ports.map(({ port }) => port)).to.eql([9200]);
  });

  it('names the kinds that absent and older CRDs of the Gateway API lack, and stays Ready', async () => {
    await cluster.patch({ expose: { api: { service: null, hosts: [HOST], route: route('api') } } });
    await says('UrlReady', 'CrdMissing', /BackendTLSPolicy.*HTTPRoute/);
    await installGatewayApi('1.2.1');
    await says('UrlReady', 'CrdMissing', /BackendTLSPolicy.*has not accepted HTTPRoute/);
    await installGatewayApi('1.5.1');
    await cluster.ready();
  });

  it('takes requests through an Ingress and a route, with no setting for the proxy', async () => {
    traefik = await startTraefik(cluster.namespace);
    const listener = (name, hostname, secret) => {
      const tls = { certificateRefs: [{ name: secret }] };
      return { name, hostname, port: traefik.ports.gateway, protocol: 'HTTPS', tls };
    };
    await cluster.apply({
      apiVersion: 'gateway.networking.k8s.io/v1',
      kind: 'Gateway',
      metadata: { name: 'public' },
      spec: {
        gatewayClassName: 'traefik',
        listeners: [listener('api', HOST, 'search-http-cert'), listener('ui', UI_HOST, 'search-dashboards-cert')],
      },
    });
    await cluster.patch({
      dashboards: { enable: true, tls: { enable: true }, basePath: '/logs' },
      expose: {
        api: { ingress: { className: 'traefik' } },
        dashboards: { hosts: [UI_HOST], ingress: { className: 'traefik' }, route: route('ui') },
      },
    });
    await cluster.apply(standInForDashboards);
    await says('UrlReady', 'Exposed');
    expect((await cluster.status()).url).to.equal(`https://${HOST}`);
    for (const proxy of PROXIES) {
      expect((await answers(proxy, [200])).body.cluster_name).to.equal('search');
      expect((await cluster.request('GET', '/', undefined, { ...through(proxy), auth: null })).status).to.equal(401);
      const document = { text: 'a'.repeat(2 ** 21) };
      await cluster.call('PUT', `/${proxy}/_doc/a%2Fb`, document, through(proxy));
      expect((await cluster.call('GET', `/${proxy}/_doc/a%2Fb?_source=false`))._id).to.equal('a/b');
      await cluster.call('DELETE', `/${proxy}`, undefined, through(proxy));
    }
    const inPlainText = { ...through('plain'), ca: undefined, auth: null };
    expect((await cluster.request('GET', '/', undefined, inPlainText)).status).to.equal(404);
  });

  it('sends the base path of Dashboards to the pods that have its certificate', async () => {
    await says('DashboardsUrlReady', 'Exposed');
    expect((await cluster.status()).dashboardsUrl).to.equal(`https://${UI_HOST}/logs`);
    for (const proxy of PROXIES) {
      expect((await answers(proxy, [200], UI_HOST, '/logs/app/home')).body).to.equal('/logs/app/home');
      await answers(proxy, [404], UI_HOST, '/');
    }
  });

  it("has the proxy verify the nodes' certificate, and repairs an edit of what it verifies", async () => {
    await cluster.patch({ paused: true });
    await says('UrlReady', 'Paused');
    const edit = (kind, spec) =>
      cluster.kubectl(['patch', kind, 'search-external', '--type=merge', '-p', JSON.stringify({ spec })]);
    await edit('serverstransport', { serverName: 'other.example.com' });
    await edit('backendtlspolicy', { validation: { hostname: 'other.example.com' } });
    try {
      for (const proxy of PROXIES) await answers(proxy, [500, 502]);
    } finally {
      await cluster.patch({ paused: false });
    }
    for (const proxy of PROXIES) await answers(proxy, [200]);
  });

  it('gives the proxy a new CA', async () => {
    const { current } = await rotateCa(cluster);
    for (const proxy of PROXIES)
      expect((await answers(proxy, [200])).certificate.verify(current.publicKey)).to.equal(true);
  });

  it('closes every address when the field is removed, and has restarted no node', async () => {
    // The Gateway shows the nodes' certificate, which loses the host but keeps the name of their Service.
    const endpoint = { ...through('gateway'), servername: (await cluster.endpoint()).host };
    const ask = () => cluster.request('GET', '/', undefined, endpoint);
    expect(await ask()).to.include({ status: 200 });
    await cluster.patch({ expose: null });
    const kinds = 'services,ingresses,httproutes,backendtlspolicies,serverstransports,secrets,configmaps';
    await eventually(
      'the objects to go',
      async () => (await cluster.kubectl(['get', kinds, '-l', labels.exposes, '-o', 'name'])) === '',
    );
    await eventually('the Gateway to know no route', async () => (await ask()).status === 404, { seconds: 20 });
    await everyNodeServes(cluster, 'a certificate without the host', (served) => !served.checkHost(HOST));
    await cluster.ready();
    expect(await cluster.status()).not.to.have.any.keys('url', 'dashboardsUrl');
    expect(await lives(cluster)).to.eql(firstLives);
  });
});

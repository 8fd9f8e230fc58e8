import { X509Certificate } from 'node:crypto';
import { expect } from 'chai';
import { backendTlsPolicies, httpRoutes, ingresses, serversTransports } from '../../controller/addons/expose/kinds.ts';
import { createCa, issueLeaf } from '../../controller/security/issue.ts';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { configMaps, defineKind, deployments, secrets, services } from '../../shared/kubernetes/kinds.ts';
import { annotations, API_VERSION, labels } from '../../shared/names.ts';
import { plugin } from '../harness/plugin.ts';
import { standInCrd } from '../harness/stand-in-crd.ts';
import { verifies } from '../unit/security/given.ts';
import { change, condition, create, filesOf, get, give, kubernetes, namespace } from './addons/given.ts';
import { revisions, runController, server, settingsOf, until } from './addons/given.ts';

const HOST = 'search.example.com';
const NGINX = 'nginx.ingress.kubernetes.io';
const quotas = defineKind('v1', 'ResourceQuota', 'resourcequotas');
const balanced = { service: { type: 'LoadBalancer' } };
const route = { parentRefs: [{ name: 'public', namespace: 'gateways', sectionName: 'https' }] };

const ref = (name) => ({ name, namespace });
const statusOf = async (name = 'logs') => (await get(clusters, name)).status;
const served = async (name = 'logs') => new X509Certificate((await filesOf(`${name}-security-node`))['http-tls.crt']);
const exposing = async (...kinds) => {
  const all = await Promise.all(
    kinds.map((kind) => kubernetes.list(kind, namespace, { labelSelector: labels.exposes })),
  );
  return all.flat().map(({ kind, metadata }) => `${kind} ${metadata.name}`);
};

/** Replaces the whole field, which a merge patch would not. */
async function expose(value, name = 'logs') {
  const patch = JSON.stringify([{ op: 'add', path: '/spec/expose', value }]);
  await server.kubectl(['patch', clusters.plural, name, '-n', namespace, '--type=json', '-p', patch]);
  await change({}, name);
}

/** Nothing watches an Ingress or a route, so an annotation spares the wait for the next reconcile. */
async function says(reason, pattern = /./, { type = 'UrlReady', name = 'logs' } = {}) {
  await kubernetes.patch(clusters, ref(name), { metadata: { annotations: { look: String(Math.random()) } } });
  await until(`${type} to be ${reason}`, async () => {
    expect(await condition(type, name)).to.include({ reason });
    return expect((await condition(type, name)).message).to.match(pattern);
  });
}

const setStatus = (kind, name, status) =>
  until('the status', async () => kubernetes.replaceStatus(kind, { ...(await get(kind, name)), status }));
const assign = (kind, name, ...ingress) => setStatus(kind, name, { loadBalancer: { ingress } });

async function install(...kinds) {
  const input = { apiVersion: 'v1', kind: 'List', items: kinds.map(standInCrd) };
  await server.kubectl(['apply', '-f', '-'], { input });
  await until('the CRDs', () => exposing(...kinds));
}

async function giveCertificate(secret, names) {
  const ca = await createCa('company', Date.now());
  const request = { commonName: 'search', unit: 'it', names, usages: ['server' as const] };
  const { cert, key } = await issueLeaf(ca, { ...request, issuedAt: Date.now(), notAfter: Date.now() + 3_600_000 });
  await give(secret, { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert });
  return ca.cert;
}

async function plan(edit, name = 'logs') {
  const { spec } = await get(clusters, name);
  const input = { apiVersion: API_VERSION, kind: clusters.kind, metadata: ref(name), spec: { ...spec, ...edit } };
  const { stdout, stderr } = await plugin(['plan', '-f', '-', '-o', 'json'], {
    input,
    env: { KUBECONFIG: server.kubeconfig },
  });
  expect(stderr).to.equal('');
  return JSON.parse(stdout).clusters[0].notes.join('\n');
}

describe('spec.expose, by the controller with its shipped rights', () => {
  runController({ audited: 'system:serviceaccount:opensearch-operator:opensearch-operator' });

  it("leaves alone a Service that has its name and the cluster's labels, and sends no proxy to it", async () => {
    await server.kubectl(['expose', '-n', namespace, 'service/logs', '--name=logs-external']);
    const { metadata } = await get(services, 'logs-external');
    const api = { hosts: [HOST], ingress: {} };
    expect(await plan({ expose: { api } })).to.match(/UrlReady will be false. Service "logs-external" already exists/);
    await expose({ api });
    await says('NameTaken', /Service "logs-external"/);
    expect(await condition('Stalled')).to.include({ status: 'False' });
    expect([await exposing(ingresses), (await statusOf()).url]).to.eql([[], undefined]);
    await expose({});
    await until('the condition to go', async () => !(await condition('UrlReady')));
    expect((await get(services, 'logs-external')).metadata).to.eql(metadata);
    await kubernetes.delete(services, metadata);
  });

  it("publishes only HTTP on a load balancer, and certifies the balancer's addresses without a restart", async () => {
    const before = [await revisions(), await filesOf('logs-transport-cert')];
    const service = { type: 'LoadBalancer', annotations: { a: 'b' }, loadBalancerSourceRanges: ['192.0.2.0/24'] };
    await expose({ api: { service } });
    await says('AddressPending', /no load balancer yet/);
    const { metadata, spec } = await get(services, 'logs-external');
    expect(metadata.annotations).to.include({ a: 'b' });
    expect(spec.loadBalancerSourceRanges).to.eql(['192.0.2.0/24']);
    expect(spec.ports.map(({ port, appProtocol }) => [port, appProtocol])).to.eql([[9200, 'tls']]);
    expect(spec.selector).to.include((await get(services, 'logs')).spec.selector);

    await assign(services, 'logs-external', { ip: '2001:db8::1' });
    // No node runs here, so no Job can find that the nodes serve the new certificate.
    await says('CertificatesLoading');
    expect((await statusOf()).url).to.equal('https://[2001:db8::1]:9200');
    await until('the address', async () => (await served()).checkIP('2001:db8::1'));
    await assign(services, 'logs-external', { ip: '192.0.2.7' }, { hostname: 'lb.example.net' });
    await until('the next address', async () => (await served()).checkHost('lb.example.net'));
    expect((await served()).checkIP('2001:db8::1')).to.equal(undefined);
    await until('the URL', async () => (await statusOf()).url === 'https://lb.example.net:9200');
    expect([await revisions(), await filesOf('logs-transport-cert')]).to.eql(before);
  });

  it('keeps a node port and the fields that others have set, through a change of type', async () => {
    const [port] = (await get(services, 'logs-external')).spec.ports;
    const theirs = { metadata: { annotations: { cloud: 'id' } }, spec: { ports: [{ ...port, nodePort: 30920 }] } };
    await server.kubectl(['patch', '-n', namespace, 'service/logs-external', '-p', JSON.stringify(theirs)]);
    const api = { hosts: ['192.0.2.1'], service: { type: 'NodePort' } };
    await expose({ api });
    await until('the URL', async () => (await statusOf()).url === 'https://192.0.2.1:30920');
    const { metadata, spec } = await get(services, 'logs-external');
    expect(metadata.annotations).to.include({ cloud: 'id' }).and.not.have.property('a');
    expect(spec).not.to.have.property('loadBalancerSourceRanges');
  });

  it('closes a load balancer whose source ranges a backup tool has written', async () => {
    const ranges = { loadBalancerSourceRanges: ['192.0.2.0/24'] };
    await expose({ api: { service: { type: 'LoadBalancer', ...ranges } } });
    const input = { apiVersion: 'v1', kind: 'Service', metadata: ref('logs-external'), spec: ranges };
    await server.kubectl(['apply', '--server-side', '--field-manager=backup-tool', '-f', '-'], { input });
    await expose({ api: { hosts: [HOST], service: {} } });
    await says('Exposed');
    const { spec } = await get(services, 'logs-external');
    expect(spec).to.include({ type: 'ClusterIP' }).and.not.have.property('loadBalancerSourceRanges');
  });

  it('writes an Ingress by which ingress-nginx verifies the nodes, with a Secret that holds no key', async () => {
    const ingress = { className: 'nginx', annotations: { [`${NGINX}/proxy-body-size`]: '10m' } };
    await expose({ api: { hosts: [HOST, 'other.example.com'], ingress } });
    await says('AddressPending', /No ingress controller/);
    const { metadata, spec } = await get(ingresses, 'logs-external');
    expect(metadata.annotations).to.include({
      [`${NGINX}/backend-protocol`]: 'HTTPS',
      [`${NGINX}/proxy-ssl-verify`]: 'on',
      [`${NGINX}/proxy-ssl-secret`]: 'team/logs-external-trust',
      [`${NGINX}/proxy-body-size`]: '10m',
    });
    const trust = await filesOf('logs-external-trust');
    expect(trust).to.have.all.keys('ca.crt');
    expect(verifies(trust['ca.crt'], (await served()).toString())).to.equal(true);
    expect((await served()).checkHost(metadata.annotations[`${NGINX}/proxy-ssl-name`])).to.be.a('string');
    const shown = new X509Certificate((await filesOf(spec.tls[0].secretName))['tls.crt']);
    expect(spec.rules.map(({ host }) => shown.checkHost(host))).to.eql([HOST, 'other.example.com']);
    expect((await get(services, 'logs-external')).spec).to.include({ type: 'ClusterIP' });

    await assign(ingresses, 'logs-external', { ip: '192.0.2.2' });
    await says('Exposed');
    expect((await statusOf()).url).to.equal(`https://${HOST}`);
  });

  it('writes nothing at rest', async () => {
    await change({ deletionProtection: true });
    const before = server.writes().length;
    await change({ deletionProtection: false });
    await change({ allowDrills: true });
    const written = server.writes().slice(before);
    expect(written.map(({ name }) => name)).to.include('logs-accepted-spec');
    expect(written.filter(({ name }) => /external|cert|security/.test(name))).to.eql([]);
  });

  it('gives the proxy a new CA even while the spec is invalid, and changes nothing else then', async () => {
    const maintenanceWindow = { schedule: '0 2 * * *', duration: '1h', timeZone: 'Nowhere/Land' };
    await change({ updateStrategy: { maintenanceWindow }, expose: null });
    await says('Paused');
    const old = (await served()).toString();
    await kubernetes.patch(clusters, ref('logs'), { metadata: { annotations: { [annotations.rotateCa]: 'now' } } });
    await until('a new certificate', async () => (await served()).toString() !== old);
    await until('its CA', async () =>
      verifies((await filesOf('logs-external-trust'))['ca.crt'], (await served()).toString()),
    );
    expect(await exposing(ingresses)).to.eql(['Ingress logs-external']);
    await change({ updateStrategy: { maintenanceWindow: null }, expose: { api: { hosts: [HOST], ingress: {} } } });
  });

  it("names a Secret that is missing or lacks the host, and Traefik's missing CRD", async () => {
    await expose({ api: { hosts: [HOST], ingress: { className: 'traefik', tlsSecretName: 'front' } } });
    await says('CrdMissing', /ServersTransport.*Secret "front" .*does not exist/);
    await install(serversTransports);
    await giveCertificate('front', ['elsewhere.example.org']);
    await says('HostNotInCertificate', /"front" is not valid for search.example.com/);
    await giveCertificate('front', ['*.example.com']);
    await says('Exposed');
    const { spec } = await get(serversTransports, 'logs-external');
    expect(spec).to.eql({ serverName: 'logs.team.svc', rootCAsSecrets: ['logs-external-trust'] });
  });

  it('goes on with the Ingress while a quota refuses the load balancer and the Gateway API is absent', async () => {
    const hard = { 'services.loadbalancers': '0' };
    await kubernetes.create(quotas, { metadata: ref('none'), spec: { hard } });
    await setStatus(quotas, 'none', { hard, used: hard });
    const api = { hosts: ['new.example.com'], ...balanced, ingress: {}, route };
    expect(await plan({ expose: { api } }))
      .to.match(/exposed at https:\/\/new.example.com, by Service \(LoadBalancer\), Ingress, .*lets in every address/)
      .and.match(/will be false. Kubernetes refuses the Service: .*exceeded quota/)
      .and.match(/will be false. Kubernetes does not serve HTTPRoute/);
    await expose({ api });
    await says('KubernetesRefused', /exceeded quota.*BackendTLSPolicy.*HTTPRoute/);
    expect((await get(ingresses, 'logs-external')).spec.rules[0].host).to.equal('new.example.com');
    expect(await condition('Stalled')).to.include({ status: 'False' });
    await kubernetes.delete(quotas, ref('none'));
  });

  it('replaces the Ingress with a route, and says what the Gateway says of the current spec', async () => {
    await install(httpRoutes, backendTlsPolicies);
    await expose({ api: { hosts: [HOST], route } });
    await says('AddressPending', /Gateway gateways\/public\/https has not accepted/);
    expect(await exposing(ingresses, serversTransports, secrets)).to.eql([]);
    const { validation } = (await get(backendTlsPolicies, 'logs-external')).spec;
    const { data } = await get(configMaps, validation.caCertificateRefs[0].name);
    expect(verifies(data['ca.crt'], (await served()).toString())).to.equal(true);

    // A reconcile just after the CRDs arrived may have created the route with the earlier hosts.
    const { generation } = (await get(httpRoutes, 'logs-external')).metadata;
    const answer = (status, reason) => {
      const conditions = [{ type: 'Accepted', status, reason, observedGeneration: generation }];
      return setStatus(httpRoutes, 'logs-external', { parents: [{ parentRef: route.parentRefs[0], conditions }] });
    };
    await answer('False', 'NotAllowedByListeners');
    await says('RouteRefused', /NotAllowedByListeners/);
    await answer('True', 'Accepted');
    await says('Exposed');
    await change({ expose: { api: { hosts: ['moved.example.com'] } } });
    await says('AddressPending');
  });

  it('keeps its objects in hibernation', async () => {
    const before = await exposing(services, httpRoutes);
    await change({ hibernate: true });
    await says('Hibernated');
    expect(await exposing(services, httpRoutes))
      .to.eql(before)
      .and.have.length(2);
    await change({ hibernate: false });
  });

  it('closes the address without the new rights, and finishes when it has them', async () => {
    const role = JSON.parse(await server.kubectl(['get', 'clusterrole', 'opensearch-operator', '-o', 'json']));
    const setRules = (rules) =>
      server.kubectl(['patch', 'clusterrole', 'opensearch-operator', '-p', JSON.stringify({ rules })]);
    await setRules(
      role.rules.filter(({ resources }) => !/ingresses|httproutes|serverstransports/.test(resources.join())),
    );
    await says('KubernetesRefused', /httproutes.*Apply the RBAC rules/);
    await expose({});
    await until('the Service to go', async () => (await exposing(services, configMaps)).length === 0);
    await says('KubernetesRefused');
    expect(await condition('Stalled')).to.include({ status: 'False' });

    await create('plain', { security: { enabled: false }, expose: { api: balanced, allowInsecure: true } });
    await assign(services, 'plain-external', { ip: '192.0.2.3' });
    await says('Exposed', /http:\/\/192.0.2.3:9200/, { name: 'plain' });

    await setRules(role.rules);
    await change({ allowDrills: false });
    await until('the condition to go', async () => !(await condition('UrlReady')));
    expect(await exposing(httpRoutes, backendTlsPolicies)).to.eql([]);
    expect(await statusOf()).not.to.have.property('url');
    expect((await served()).subjectAltName).not.to.include('example');
  });

  it('says in a plan that an address is given up, and closes it while a Secret that the nodes need is missing', async () => {
    const edit = { expose: { api: null, allowInsecure: true } };
    expect(await plan(edit, 'plain')).to.match(
      /no longer exposed. The operator deletes Service "plain-external".*released/,
    );
    await change({ ...edit, general: { keystore: [{ secret: { name: 'absent' } }] } }, 'plain');
    expect(await condition('Stalled', 'plain')).to.include({ reason: 'SecretMissing' });
    await until('the Service to go', async () => !(await get(services, 'plain-external')));
  });

  it('restarts nodes that cannot reload for a host in the spec, and never for an assigned address', async () => {
    const name = 'grpc';
    await create(name, { general: { version: '3.5.0', grpc: { enable: true } }, expose: { api: balanced } });
    const revision = async () => (await statusOf(name)).pools[0].revision;
    const first = await until('the nodes', revision);
    await assign(services, 'grpc-external', { ip: '192.0.2.4' });
    await says('HostNotInCertificate', /192.0.2.4.*spec.expose.api.hosts/, { name });
    expect((await get(services, 'grpc-external')).spec.ports.map(({ port }) => port)).to.eql([9200, 9400]);
    expect(await revision()).to.equal(first);
    await change({ expose: { api: { hosts: ['192.0.2.4'] } } }, name);
    await until('a new revision', async () => (await revision()) !== first);
    expect((await served(name)).checkIP('192.0.2.4')).to.equal('192.0.2.4');
  });

  it("says that the user's certificate lacks the host only if clients would see it", async () => {
    const name = 'own';
    await giveCertificate('inner', ['nodes.example.org']);
    const security = { tls: { http: { secret: { name: 'inner' } } } };
    await create(name, { security, expose: { api: { hosts: [HOST], ingress: {} } } });
    await says('HostNotInCertificate', /"inner" is not valid for search.example.com.*tlsSecretName/, { name });
    await assign(ingresses, 'own-external', { ip: '192.0.2.2' });
    await change({ expose: { api: { ingress: { tlsSecretName: '' } } } }, name);
    await says('Exposed', /./, { name });
    expect((await get(ingresses, 'own-external')).spec.tls).to.eql([{ hosts: [HOST] }]);
    expect((await get(serversTransports, 'own-external')).spec.serverName).to.equal('nodes.example.org');
  });

  describe('for Dashboards', () => {
    const type = 'DashboardsUrlReady';
    const name = 'logs-dashboards-external';
    const hosts = ['logs.example.com'];

    it('serves its base path, and marks the cookie secure unless a Service has a port without TLS', async () => {
      await change({
        dashboards: { enable: true, basePath: '/logs/' },
        expose: { dashboards: { hosts, ingress: {} } },
      });
      await assign(ingresses, name, { ip: '192.0.2.2' });
      await says('Exposed', /./, { type });
      expect((await statusOf()).dashboardsUrl).to.equal('https://logs.example.com/logs');
      const { metadata, spec } = await get(ingresses, name);
      expect(spec.rules[0].http.paths[0]).to.include({ path: '/logs', pathType: 'Prefix' });
      expect(metadata.annotations).not.to.have.property(`${NGINX}/backend-protocol`);
      const { template } = (await get(deployments, 'logs-dashboards')).spec;
      expect(template.metadata.labels).to.include((await get(services, name)).spec.selector);
      expect(await settingsOf()).to.include({ 'opensearch_security.cookie.secure': true });

      await change({ dashboards: { service: { type: 'NodePort' } } });
      expect((await get(services, 'logs-dashboards')).spec.type).to.equal('NodePort');
      expect(await settingsOf()).to.include({ 'opensearch_security.cookie.secure': false });
    });

    it('has the host in its certificate, and the proxy trusts the old CA until the pods are replaced', async () => {
      await change({ dashboards: { tls: { enable: true } } });
      const old = (await filesOf('logs-dashboards-cert'))['tls.crt'];
      expect(new X509Certificate(old).checkHost(hosts[0])).to.equal(hosts[0]);
      const trusted = async () => (await filesOf(`${name}-trust`))['ca.crt'];
      expect(verifies(await trusted(), old)).to.equal(true);

      const ca = await giveCertificate('ui', hosts);
      await change({ dashboards: { tls: { secret: { name: 'ui' } } } });
      expect(await trusted()).to.include(ca);
      expect(verifies(await trusted(), old)).to.equal(true);
      const { generation: observedGeneration } = (await get(deployments, 'logs-dashboards')).metadata;
      await setStatus(deployments, 'logs-dashboards', { observedGeneration, replicas: 1, updatedReplicas: 1 });
      await until('the old CA to go', async () => (await trusted()) === ca);
      await says('Exposed', /./, { type });
    });

    it('removes what a backup tool has brought back without owners or status', async () => {
      await change({ paused: true });
      for (const kind of [services, ingresses])
        await kubernetes.patch(kind, ref(name), { metadata: { ownerReferences: null } });
      await change({ expose: null });
      await setStatus(clusters, 'logs', { ...(await statusOf()), conditions: [] });
      await change({ paused: false });
      const left = () => exposing(services, ingresses, serversTransports, secrets);
      await until('the objects to go', async () => !(await left()).some((one) => one.includes(name)));
    });
  });
});

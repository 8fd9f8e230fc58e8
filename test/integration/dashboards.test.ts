import { X509Certificate } from 'node:crypto';
import { compareSync } from 'bcryptjs';
import { expect } from 'chai';
import { createCa, issueLeaf } from '../../controller/security/issue.ts';
import { clusters } from '../../shared/api/cluster/resource.ts';
import * as kinds from '../../shared/kubernetes/kinds.ts';
import { annotations, clusterLabels, labels } from '../../shared/names.ts';
import { everyField } from '../unit/dashboards/given.ts';
import { verifies } from '../unit/security/given.ts';
import {
  change,
  condition,
  create,
  example,
  filesOf,
  get,
  give,
  kubernetes,
  namespace,
  podOf,
  reports,
  revisions,
  rollingAfter,
  runController,
  server,
  settingsOf,
  until,
  userOf,
} from './addons/given.ts';

const { configMaps, deployments, networkPolicies, secrets, services } = kinds;

describe('Dashboards, by the controller with its shipped rights', () => {
  runController();

  it('adds Dashboards, with a user of its own and verified TLS, and restarts no node', async () => {
    const before = await revisions();
    await change({ dashboards: example.spec.dashboards });
    expect(await condition('DashboardsReady')).to.include({ status: 'False', reason: 'Starting' });
    expect(await revisions()).to.eql(before);

    const { username, password, cookie, 'ca.crt': ca } = await filesOf('logs-security-dashboards');
    expect(await filesOf('logs-dashboards-password')).to.eql({ username: 'kibanaserver', password });
    const user = await userOf(username);
    expect(user.opendistro_security_roles).to.eql(['kibana_server']);
    expect(compareSync(password, user.hash)).to.equal(true);

    const settings = await settingsOf();
    const served = (await filesOf('logs-http-cert'))['tls.crt'];
    expect(settings).to.include({ 'opensearch.ssl.verificationMode': 'full', 'server.ssl.enabled': true });
    expect(verifies(ca, served)).to.equal(true);
    expect(new X509Certificate(served).checkHost(new URL(settings['opensearch.hosts'][0]).hostname)).to.be.a('string');
    const own = (await filesOf('logs-dashboards-cert'))['tls.crt'];
    expect([verifies(ca, own), !!new X509Certificate(own).checkHost('logs-dashboards.team.svc')]).to.eql([true, true]);

    const visible = JSON.stringify(
      await Promise.all([configMaps, deployments, clusters].map((kind) => kubernetes.list(kind, namespace))),
    );
    expect(visible).not.to.include(password).and.not.include(cookie);
    expect((await podOf()).spec.containers[0].env.map(({ name }) => name)).not.to.include('OPENSEARCH_PASSWORD');
  });

  it('F31: starts no Dashboards until the cluster is restored from restoreFrom', async () => {
    const general = { version: '3.5.0', snapshotRepositories: [{ name: 'backups', type: 'fs' }] };
    const restoreFrom = { repository: 'backups', snapshot: 'nightly' };
    await create('seeded', { general, restoreFrom, security: { enabled: false }, dashboards: { enable: true } });
    await reports('DashboardsReady', 'Restoring', 'seeded');
    expect(await get(deployments, 'seeded-dashboards')).to.equal(undefined);
    await until('the record of the restore', async () => {
      const cluster = await get(clusters, 'seeded');
      cluster.status.record.applied.seed = 'done';
      return kubernetes.replaceStatus(clusters, cluster);
    });
    await until('Dashboards', () => get(deployments, 'seeded-dashboards'));
  });

  it('has pods that are restricted, and that only their own Service selects', async () => {
    const { metadata, spec } = await podOf();
    const disguised = await rollingAfter(() =>
      change({ dashboards: { labels: { [labels.pool]: 'nodes', team: 'a' } } }),
    );
    expect(disguised.metadata.labels).to.eql({ ...metadata.labels, team: 'a' });
    await kubernetes.create(kinds.pods, { metadata: { ...metadata, name: 'ui', namespace }, spec });

    const terms = (pairs) => Object.entries(pairs).map((pair) => pair.join('='));
    const selecting = [];
    for (const kind of [services, kinds.budgets, kinds.statefulSets]) {
      for (const object of await kubernetes.list(kind, namespace)) {
        const { matchLabels = object.spec.selector, matchExpressions = [] } = object.spec.selector;
        const labelSelector = [...terms(matchLabels), ...matchExpressions.map(({ key }) => key)].join();
        if ((await kubernetes.list(kinds.pods, namespace, { labelSelector })).length > 0)
          selecting.push(object.metadata.name);
      }
    }
    expect(selecting).to.eql(['logs-dashboards']);
  });

  it('reports its pods in a condition of its own', async () => {
    const deployment = await get(deployments, 'logs-dashboards');
    const status = {
      observedGeneration: deployment.metadata.generation,
      replicas: 1,
      updatedReplicas: 1,
      readyReplicas: 1,
    };
    await kubernetes.replaceStatus(deployments, { ...deployment, status });
    await reports('DashboardsReady', 'Running');
    expect(await condition('DashboardsReady')).to.include({ status: 'True' });
  });

  it('replaces its pods for a changed password, and for a new CA', async () => {
    await rollingAfter(() => give('logs-dashboards-password', { password: 'another' }));
    expect(compareSync('another', (await userOf('kibanaserver')).hash)).to.equal(true);

    const old = (await filesOf('logs-http-cert'))['tls.crt'];
    const rotation = { metadata: { annotations: { [annotations.rotateCa]: 'now' } } };
    await rollingAfter(() => kubernetes.patch(clusters, { name: 'logs', namespace }, rotation));
    const [{ 'tls.crt': served }, { 'ca.crt': ca }] = await Promise.all(
      ['logs-http-cert', 'logs-security-dashboards'].map(filesOf),
    );
    expect(served).not.to.equal(old);
    expect([verifies(ca, old), verifies(ca, served)]).to.eql([true, true]);
  });

  it('names a missing Secret without stalling the cluster, and leaves a user that is not its own alone', async () => {
    await change({ dashboards: { opensearchCredentialsSecret: { name: 'mine' } } });
    expect(await condition('DashboardsReady')).to.include({ reason: 'SecretMissing' });
    expect(await condition('Stalled')).to.include({ status: 'False' });
    await rollingAfter(() => give('mine', { username: 'ui', password: 'from-elsewhere' }));
    expect(await filesOf('logs-security-dashboards')).to.include({ username: 'ui', password: 'from-elsewhere' });
    expect([await userOf('ui'), await userOf('kibanaserver')]).to.eql([undefined, undefined]);
  });

  it('moves Dashboards to a new version only after the nodes, and once its image has been pulled', async () => {
    const claim = {
      metadata: {
        name: 'data-logs-nodes-0',
        namespace,
        labels: { ...clusterLabels('logs'), [labels.pool]: 'nodes' },
        annotations: { [annotations.version]: '2.19.1' },
      },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '30Gi' } } },
    };
    await kubernetes.create(kinds.claims, claim);
    await until('the old version', async () => (await get(clusters, 'logs')).status.version === '2.19.1');
    await change({ general: { version: '3.5.0' } });
    expect(await condition('DashboardsReady')).to.include({ reason: 'AwaitingUpgrade' });
    expect((await podOf()).spec.containers[0].image).to.match(/opensearch-dashboards:2.19.1$/);

    const upgraded = { metadata: { annotations: { [annotations.version]: '3.5.0' } } };
    const image = 'docker.io/opensearchproject/opensearch-dashboards:3.5.0';
    const strategy = async () => (await get(deployments, 'logs-dashboards')).spec.strategy.rollingUpdate;
    const { metadata, spec } = await rollingAfter(() => kubernetes.patch(kinds.claims, claim.metadata, upgraded));
    expect([spec.initContainers[0].image, spec.containers[0].image]).to.eql([image, image.replace('3.5.0', '2.19.1')]);

    await kubernetes.create(kinds.pods, { metadata: { ...metadata, name: 'pulling', namespace }, spec });
    const kubeletReports = async (state) => {
      const container = { name: spec.initContainers[0].name, image, imageID: '', ready: false, restartCount: 0, state };
      const status = { initContainerStatuses: [container] };
      await kubernetes.replaceStatus(kinds.pods, { ...(await get(kinds.pods, 'pulling')), status });
    };
    await kubeletReports({ waiting: { reason: 'ErrImagePull', message: 'not found' } });
    await reports('DashboardsReady', 'ImagePullFailed');
    expect((await condition('DashboardsReady')).message)
      .to.include(image)
      .and.include('stays on 2.19.1');
    expect(await strategy()).to.eql({ maxSurge: 1, maxUnavailable: 0 });

    const pod = await rollingAfter(() => kubeletReports({ terminated: { exitCode: 0 } }));
    expect([pod.spec.initContainers, pod.spec.containers[0].image]).to.eql([undefined, image]);
    expect(await strategy()).to.include({ maxSurge: 0 });
  });

  it("scales Dashboards to zero in hibernation, and removes it, but not a user's Service, when it is disabled", async () => {
    const replicas = async () => (await get(deployments, 'logs-dashboards')).spec.replicas;
    await change({ hibernate: true });
    expect(await replicas()).to.equal(0);
    await change({ hibernate: false });
    expect(await replicas()).to.equal(1);
    await server.kubectl(['expose', '-n', namespace, 'deployment/logs-dashboards', '--name=exposed']);
    await change({ dashboards: { enable: false } });
    await server.kubectl(['delete', '-n', namespace, 'service/exposed']);
    for (const kind of [deployments, services, configMaps]) {
      expect(
        await kubernetes.list(kind, namespace, { labelSelector: `${labels.dashboards},${labels.cluster}=logs` }),
      ).to.eql([]);
    }
    expect(await condition('DashboardsReady')).to.equal(undefined);
  });

  it("takes every field, and verifies a supplied certificate that lacks the Service's name", async () => {
    const ca = await createCa('company', Date.now());
    const request = { commonName: 'search', unit: 'it', names: ['search.example.com'], usages: ['server' as const] };
    const { cert, key } = await issueLeaf(ca, { ...request, issuedAt: Date.now(), notAfter: Date.now() + 3_600_000 });
    await give('public', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert });
    await give('branding', { logo: 'one' });
    await give('login', { password: 'given' });
    await create('full', { dashboards: everyField, security: { tls: { http: { secret: { name: 'public' } } } } });
    await reports('DashboardsReady', 'Starting', 'full');

    const { clusterIP } = (await get(services, 'full')).spec;
    const { spec } = await podOf('full');
    expect((await settingsOf('full'))['opensearch.hosts']).to.eql(['https://search.example.com:9200']);
    expect(spec.hostAliases).to.deep.include({ ip: clusterIP, hostnames: ['search.example.com'] });
    expect((await get(services, 'full-dashboards')).spec).to.deep.include({
      type: 'LoadBalancer',
      loadBalancerSourceRanges: ['192.0.2.0/24'],
    });
    const initial = JSON.parse((await filesOf('full-security-node'))['internal_users.yml']);
    expect(compareSync('given', initial.kibanaserver.hash)).to.equal(true);
    await rollingAfter(() => give('branding', { logo: 'two' }), 'full');
  });

  it('runs Dashboards beside a cluster without security, and writes nothing at rest', async () => {
    await create('open', {
      security: { enabled: false },
      dashboards: example.spec.dashboards,
      networkPolicy: { enable: true },
    });
    expect(await settingsOf('open'))
      .to.deep.include({ 'opensearch.hosts': ['http://open.team.svc:9200'] })
      .and.not.have.property('opensearch.username');
    const { 'ca.crt': ca, 'tls.crt': own } = await filesOf('open-dashboards-cert');
    expect(verifies(ca, own)).to.equal(true);

    const versions = async () =>
      (
        await Promise.all(
          [deployments, services, secrets, networkPolicies].map((kind) => kubernetes.list(kind, namespace)),
        )
      )
        .flat()
        .map(({ metadata }) => metadata.resourceVersion);
    const before = await versions();
    for (const name of ['open', 'full']) await change({ deletionProtection: true }, name);
    expect(await versions()).to.eql(before);
  });
});

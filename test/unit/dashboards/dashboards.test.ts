import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { isEqual } from 'es-toolkit';
import { serverCertificate } from '../../../controller/addons/dashboards/certificate.ts';
import { awaitImage, pullContainerName } from '../../../controller/addons/dashboards/image-pull.ts';
import { renderConfig, renderDeployment, renderService } from '../../../controller/addons/dashboards/objects.ts';
import { chooseRelease } from '../../../controller/addons/dashboards/release.ts';
import { dashboardsSettings } from '../../../controller/addons/dashboards/settings.ts';
import { createCa } from '../../../controller/security/issue.ts';
import { dashboardsSpec } from '../../../shared/api/cluster/dashboards-spec.ts';
import { givenCluster } from '../render/given.ts';
import { DAY, decoded, encoded, verifies } from '../security/given.ts';
import { everyField } from './given.ts';

function designOf(dashboards = {}) {
  const cluster = givenCluster({ dashboards });
  const spec = cluster.spec.dashboards;
  const { release } = chooseRelease(cluster, spec, {}, undefined);
  return { cluster, spec, release, host: { name: 'logs' }, followed: [], openShift: false };
}

describe('Dashboards', () => {
  it('is changed by every field that is not about a Secret', () => {
    const objects = (inputs) => [renderConfig(inputs), renderDeployment(inputs, undefined), renderService(inputs)];
    expect(everyField).to.have.all.keys(Object.keys(dashboardsSpec.shape));
    const idle = Object.keys(everyField).filter((field) =>
      isEqual(objects(designOf({ [field]: everyField[field] })), objects(designOf())),
    );
    expect(idle).to.eql(['enable', 'opensearchCredentialsSecret', 'tls']);
  });

  it('reads YAML in a string as a value, and keeps other text as it is', () => {
    const text = { title: 'Logs: #1', colour: '#fff', secret: '${SECRET}', pattern: '[a-z]+', id: '007' };
    const additionalConfig = { ...text, on: 'false', list: '- a\n- b', map: '{"a": "b"}', nested: { key: 1 } };
    expect(dashboardsSettings(designOf({ additionalConfig }))).to.deep.include({
      ...text,
      on: false,
      list: ['a', 'b'],
      map: { a: 'b' },
      'nested.key': 1,
    });
  });

  it('is probed under its base path', () => {
    const { containers } = renderDeployment(designOf({ basePath: '/logs/' }), undefined).spec.template.spec;
    expect(containers[0].readinessProbe.httpGet.path).to.equal('/logs/api/reporting/stats');
  });

  it('is probed where its settings and variables make it answer (F59)', () => {
    const probe = (dashboards) =>
      renderDeployment(designOf(dashboards), undefined).spec.template.spec.containers[0].readinessProbe;
    const prefix = (dashboards) => probe(dashboards).httpGet.path.replace('/api/reporting/stats', '');
    const settings = (basePath, rewriteBasePath?) => ({
      additionalConfig: { server: { basePath, ...(rewriteBasePath && { rewriteBasePath }) } },
    });
    const env = (variables) => ({ env: Object.entries(variables).map(([name, value]) => ({ name, value })) });
    expect(prefix(settings('/logs', 'true'))).to.equal('/logs');
    expect(prefix(settings('/logs'))).to.equal('');
    expect(prefix({ basePath: '/old', ...settings('/new') })).to.equal('/new');
    expect(prefix({ basePath: '/old', ...settings('/new', 'false') })).to.equal('');
    expect(prefix({ ...settings('/${TEAM}', true), ...env({ TEAM: 'ops' }) })).to.equal('/ops');
    expect(prefix(env({ SERVER_BASEPATH: '/logs', SERVER_REWRITEBASEPATH: 'true' }))).to.equal('/logs');
    expect(probe(env({ SERVER_SSL_ENABLED: 'true' })).httpGet.scheme).to.equal('HTTPS');
    const hidden = { name: 'SERVER_BASEPATH', valueFrom: { configMapKeyRef: { name: 'a', key: 'b' } } };
    expect(probe({ basePath: '/old', env: [hidden] }))
      .to.include.keys('tcpSocket')
      .and.not.have.any.keys('httpGet');
  });

  it('keeps its image and plugins until the last node is back, and never gets ahead of the cluster', () => {
    const old = { version: '2.19.1', image: 'old', plugins: ['old.zip'] };
    const choose = (summary, current, dashboards = {}) => {
      const { cluster, spec } = designOf(dashboards);
      const { release, held } = chooseRelease(cluster, spec, summary, current);
      return [release?.version, held?.reason];
    };
    const rollout = { done: 2, left: 1 };
    expect(choose({ version: '2.19.1' }, old)).to.eql(['2.19.1', 'AwaitingUpgrade']);
    expect(choose({ version: '3.5.0', rollout }, old)).to.eql(['2.19.1', 'AwaitingUpgrade']);
    expect(choose({ version: '2.19.1' }, undefined)).to.eql([undefined, 'AwaitingUpgrade']);
    expect(choose({ version: '3.5.0' }, old, { version: '3.6.0' })).to.eql(['2.19.1', 'AheadOfCluster']);
    expect(choose({ version: '3.5.0' }, old, { version: '3.5.1' })).to.eql(['3.5.1', undefined]);
    expect(choose({ version: '3.5.0', rollout }, undefined)).to.eql(['3.5.0', undefined]);
  });

  it('takes the version that was released with the cluster, unless the spec names another or an image', () => {
    const releaseFor = (version, dashboards = {}) => {
      const cluster = givenCluster({ general: { version }, dashboards });
      return chooseRelease(cluster, cluster.spec.dashboards, { version }, undefined).release;
    };
    for (const version of ['3.3.0', '3.3.1', '3.3.2']) expect(releaseFor(version).image).to.match(/:3.3.0$/);
    for (const own of [{ version: '3.3.2' }, { image: 'own' }])
      expect(releaseFor('3.3.2', own).version).to.equal('3.3.2');
  });

  it('keeps its version until a pod has run the new image, unless no pod could be lost', () => {
    const running = designOf();
    const wanted = { version: '3.6.0', image: 'new', plugins: [] };
    const podWith = (image, state) => ({
      status: { initContainerStatuses: [{ name: pullContainerName(image), state }] },
    });
    const next = (release, pods = [], design = running) =>
      awaitImage(release, renderDeployment(design, undefined), pods)?.nextImage;
    const done = { terminated: { exitCode: 0 } };
    expect(next(wanted, [podWith('other', done), podWith('new', { waiting: {} })])).to.equal('new');
    expect(next(wanted, [podWith('new', done)])).to.equal(undefined);
    expect(next(wanted, [], designOf({ replicas: 0 }))).to.equal(undefined);
    expect(next({ ...running.release, image: 'new' })).to.equal(undefined);
  });

  it("has the official image's tenants and read-only role, as far as the user's settings allow", () => {
    const secured = (additionalConfig = {}) =>
      dashboardsSettings({ ...designOf({ additionalConfig }), access: { secret: 'access' } as never });
    const [tenants, headers] = ['opensearch_security.multitenancy.enabled', 'opensearch.requestHeadersWhitelist'];
    expect(secured()).to.deep.include({
      [headers]: ['authorization', 'securitytenant'],
      [tenants]: true,
      'opensearch_security.multitenancy.tenants.preferred': ['Private', 'Global'],
      'opensearch_security.readonly_mode.roles': ['kibana_read_only'],
    });
    const ownList = secured({ 'opensearch.requestHeadersAllowlist': '["securitytenant", "x-user"]' });
    expect(ownList)
      .to.include({ [tenants]: true })
      .and.not.have.property(headers);
    for (const own of [{ [headers]: ['authorization'] }, { 'workspace.enabled': true }, { [tenants]: false }])
      expect(secured(own)).to.deep.include({ ...own, [tenants]: false });
    expect(Object.keys(dashboardsSettings(designOf())).join()).not.to.include('opensearch_security');
  });

  it("names its port's protocol, but never as HTTP to a load balancer", () => {
    const protocols = (type) =>
      [undefined, { secret: 'tls', revision: '1' }].map(
        (certificate) => renderService({ ...designOf({ service: { type } }), certificate }).spec.ports[0].appProtocol,
      );
    expect(protocols('ClusterIP')).to.eql(['http', 'https']);
    expect(protocols('LoadBalancer')).to.eql([undefined, 'tls']);
  });

  it("listens on the family of its pod's address", () => {
    const design = designOf();
    const script = renderConfig(design).data['start.sh'].replace(
      /^exec .*/m,
      `bash -c 'echo ${dashboardsSettings(design)['server.host']}'`,
    );
    const { env } = renderDeployment(design, undefined).spec.template.spec.containers[0];
    const { name } = env.find(({ valueFrom }) => valueFrom?.fieldRef?.fieldPath === 'status.podIP');
    const hostFor = (ip) =>
      String(execFileSync('bash', ['-c', script], { env: { ...process.env, CLUSTER_SECURED: 'true', [name]: ip } }));
    expect(['192.0.2.1', '2001:db8::1'].map(hostFor)).to.eql(['0.0.0.0\n', '::\n']);
  });

  it('renews its certificate when a third is left, from the CA that is named', async () => {
    const now = Date.now();
    const ca = await createCa('company', now);
    const stored = new Map([['company', { metadata: {}, data: encoded({ 'ca.crt': ca.cert, 'ca.key': ca.key }) }]]);
    const put = (_kind, secret) => stored.set(secret.metadata.name, secret).get(secret.metadata.name);
    const get = (_kind, { name }) => stored.get(name);
    const context = {
      config: { clusterDomain: 'cluster.local' },
      cache: { get },
      follow: get,
      kubernetes: { create: put, replace: put },
    };
    const { cluster } = designOf({ tls: { enable: true, duration: '720h', caSecret: { name: 'company' } } });
    const after = async (days) => (await serverCertificate(context, cluster, now + days * DAY)).revision;
    const first = await after(0);
    expect(await after(19)).to.equal(first);
    expect(await after(21)).not.to.equal(first);
    const renewed = decoded(stored.get('logs-dashboards-cert'))['tls.crt'];
    expect(verifies(ca.cert, renewed)).to.equal(true);
    expect(new X509Certificate(renewed).validToDate.getTime()).to.be.closeTo(now + 51 * DAY, 1000);
  });

  it('installs the plugins that it lacks, and drops the login where the cluster has no security', () => {
    const home = mkdtempSync(join(tmpdir(), 'dashboards-'));
    try {
      for (const folder of ['bin', 'plugins/securityDashboards', 'plugins/had'])
        mkdirSync(join(home, folder), { recursive: true });
      for (const tool of ['bin/opensearch-dashboards-plugin', 'opensearch-dashboards-docker-entrypoint.sh']) {
        writeFileSync(join(home, tool), '#!/bin/sh\necho "$*"\n', { mode: 0o755 });
      }
      const script = renderConfig(designOf()).data['start.sh'];
      const start = (CLUSTER_SECURED, ...plugins) =>
        execFileSync('bash', ['-c', script, '-', ...plugins], {
          cwd: home,
          env: { ...process.env, CLUSTER_SECURED },
        }).toString();
      expect(start('true', 'had', 'https://x.example/a?b&c')).to.equal(
        'install https://x.example/a?b&c\nopensearch-dashboards\n',
      );
      expect(start('false')).to.equal('remove securityDashboards\nopensearch-dashboards\n');
    } finally {
      rmSync(home, { recursive: true });
    }
  });
});

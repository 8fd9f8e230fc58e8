import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { uniq } from 'es-toolkit';
import { API_VERSION } from '../../shared/names.ts';
import { CLERK_PASSWORD, exampleFolder } from '../harness/example-folder.ts';
import { ANY_DISK, cleanUpClusters, trackCluster } from '../harness/given.ts';
import { conditionOf, createNamespace, namedContext } from '../harness/kubernetes.ts';
import { plugin } from '../harness/plugin.ts';
import { eventually, throughout } from '../harness/wait.ts';
import { recordHealth } from './gitops/health.ts';

describe('a cluster and its objects in a folder', () => {
  cleanUpClusters({ story: true });
  const folder = exampleFolder();
  const CLUSTER = 'OpenSearchCluster/staging-shop';
  const USER = 'OpensearchUser/staging-clerk';
  let cluster, health;

  const apply = () => cluster.kubectl(['apply', '--server-side', '--field-manager=gitops', '-k', folder.path]);
  const plan = (...flags) =>
    plugin(['plan', '-n', cluster.namespace, `--context=${namedContext() ?? 'sandbox'}`, '-k', folder.path, ...flags]);
  const search = (password = CLERK_PASSWORD, index = 'products') =>
    cluster.request('GET', `/${index}/_search?q=title:couch`, undefined, { auth: `clerk:${password}` });
  const allHealthy = () => health.reach(undefined, 'Healthy Current', 240);

  before(async () => {
    const namespace = `e2e-${randomBytes(3).toString('hex')}`;
    cluster = trackCluster(namespace, 'staging-shop');
    await createNamespace(namespace);
    folder.replace('cluster.yaml', '  general:\n', `  general:\n    additionalConfig: ${JSON.stringify(ANY_DISK)}\n`);
    health = await recordHealth(cluster);
  });

  it('are in progress from the first moment until they work, and never failed', async () => {
    await apply();
    await cluster.ready();
    await allHealthy();
    const stories = await health.stories();
    expect(Object.keys(stories)).to.have.length(5);
    for (const [name, story] of Object.entries<string[]>(stories)) {
      expect(story[0], name).to.equal('Progressing InProgress');
      expect(uniq(story), `${name}: ${await health.failures()}`).to.eql(['Progressing InProgress', 'Healthy Current']);
    }
    await eventually('the client Service', () => cluster.call('GET', '/'));
    await cluster.call('PUT', '/products/_doc/1?refresh=true', { title: 'Sofa' });
    expect((await search()).body.hits.total.value).to.equal(1);
  });

  it('do not change when the folder is applied again, as plan says', async () => {
    const versions = () =>
      cluster.kubectl([
        'get',
        'opensearch,secrets,statefulsets,pods',
        '-o',
        'jsonpath={.items[*].metadata.resourceVersion}',
      ]);
    let before;
    await eventually('the last Job to end', async () => {
      before = await versions();
      await throughout(4, async () => expect(await versions()).to.equal(before));
      return true;
    });
    await apply();
    const { code, stdout, stderr } = await plan('--prune', '--fail-on', 'change', 'unknown');
    expect(code, stdout + stderr).to.equal(0);
    await throughout(3, async () => expect(await versions()).to.equal(before));
  });

  it('follow a generated Secret and a widened role, as plan says, with no restart', async () => {
    const [{ metadata }] = await cluster.pods();
    await cluster.call('PUT', '/prices/_doc/1', { title: 'Sofa' });
    expect((await search(CLERK_PASSWORD, 'prices')).status).to.equal(403);
    folder.write('clerk.password', 'Another-passw0rd-for-the-till');
    folder.replace('access.yaml', '[products]', '[products, prices]');
    const { code, stdout } = await plan('--fail-on', 'disruption');
    expect(code).to.equal(0);
    expect(stdout).to.include('indexPermissions[0].indexPatterns: +prices').and.include('~ passwordFrom.name: ');
    await apply();
    await eventually(
      'the new login',
      async () => (await search('Another-passw0rd-for-the-till', 'prices')).status === 200,
    );
    await allHealthy();
    expect((await search()).status).to.equal(401);
    expect((await cluster.pods())[0].metadata.uid).to.equal(metadata.uid);
  });

  it('are failed while something stalls, and healthy once it is taken back', async () => {
    const missing = '  security: { config: { securityConfigSecret: { name: absent } } }\n';
    folder.replace('cluster.yaml', '  nodePools:\n', `${missing}  nodePools:\n`);
    folder.replace('access.yaml', 'key: clerk', 'key: absent');
    expect((await plan()).code).to.equal(2);
    await apply();
    for (const name of [CLUSTER, USER]) await health.reach(name, 'Degraded Failed');
    expect(await health.failures()).to.include('Secret "absent"');
    folder.replace('cluster.yaml', missing, '');
    folder.replace('access.yaml', 'key: absent', 'key: clerk');
    await apply();
    await allHealthy();
  });

  it('tell a request that has completed from one that has failed', async () => {
    const request = (kind, name, spec) =>
      cluster.apply({
        apiVersion: API_VERSION,
        kind,
        metadata: { name },
        spec: { opensearchCluster: { name: cluster.name }, ...spec },
      });
    await request('OpenSearchOperation', 'diagnose', { type: 'Diagnose' });
    await request('OpenSearchOperation', 'restart', { type: 'Restart', pool: 'absent' });
    await health.reach('OpenSearchOperation/diagnose', 'Healthy Current');
    await health.reach('OpenSearchOperation/restart', 'Degraded Failed');
  });

  it('are in progress while a pod waits for a machine (P15), and suspended while paused or hibernated', async () => {
    const { spec } = await cluster.resource();
    await cluster.patch({
      nodePools: [
        ...spec.nodePools,
        { component: 'more', replicas: 1, roles: [], diskSize: '1Gi', nodeSelector: { new: 'machine' } },
      ],
    });
    await cluster.reports(/^Reconciling Unschedulable/);
    expect(conditionOf(await cluster.resource(), 'Stalled').status).to.equal('False');
    await health.reach(CLUSTER, 'Progressing InProgress');
    await cluster.patch({ nodePools: spec.nodePools });
    await cluster.ready();
    await cluster.patch({ paused: true });
    await health.reach(CLUSTER, 'Suspended Current');
    await cluster.patch({ paused: null, hibernate: true });
    await cluster.until('Hibernated', ({ status }) => status.phase === 'Hibernated');
    await health.reach(CLUSTER, 'Suspended InProgress');
  });
});

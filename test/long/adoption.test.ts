import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { parse } from 'yaml';
import { cleanUpClusters, trackCluster } from '../harness/given.ts';
import { apply, createNamespace, kubectl } from '../harness/kubernetes.ts';
import { PASSWORD } from '../harness/old-clusters/nodes.ts';
import * as chart from '../harness/old-clusters/of-chart.ts';
import { applyOperatorCluster, THEIR_CRDS } from '../harness/old-clusters/of-operator.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { storyOf } from './adoption/story.ts';

async function inNewNamespace(name: string) {
  const namespace = `e2e-${randomBytes(3).toString('hex')}`;
  await createNamespace(namespace, 'baseline');
  return {
    cluster: trackCluster(namespace, name),
    namespace,
    helm: ['--kube-context=sandbox', `--namespace=${namespace}`],
  };
}

describe('adopting a cluster of the opensearch.org operator', () => {
  cleanUpClusters();
  const deleteCrds = () =>
    kubectl([
      'delete',
      'crd',
      '--ignore-not-found',
      '--timeout=60s',
      ...THEIR_CRDS.map(({ metadata }) => metadata.name),
    ]);
  before(async function () {
    needsSandbox(this);
    await apply(...THEIR_CRDS);
    await kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  });
  after(deleteCrds);

  it('keeps its data, CA, passwords and objects through an undo, the deletion of its CRDs and a killed controller', async () => {
    const { cluster, namespace } = await inNewNamespace('logs');
    const story = await storyOf(cluster, await applyOperatorCluster(cluster.kubectl, namespace));
    const put = (path: string, body: object) => story.client.call('PUT', `/_plugins/_security/api/${path}`, body);
    await put('roles/watcher', { cluster_permissions: ['cluster_monitor'] });
    await put('internalusers/app', { password: `${PASSWORD}-too` });
    await put('rolesmapping/watcher', { users: ['app'] });

    await story.preview();
    await story.takeOverAndGiveBack();
    await story.adopt('--yes', '--hold');
    await deleteCrds();
    await story.noNodeRestarted();
    await story.moveNodes();
    await story.end();
    const kinds = 'opensearchusers,opensearchroles,opensearchuserrolebindings';
    await cluster.kubectl(['wait', '--for=condition=Ready', kinds, '--all', '--timeout=90s']);
    await story.client.call('GET', '/_cluster/health', undefined, { auth: `app:${PASSWORD}-too` });
  });
});

describe('adopting Helm releases', () => {
  cleanUpClusters();
  before(function () {
    needsSandbox(this);
  });

  it('works from a manifest alone, rolls a node that cannot start back to the old template, and goes on once fixed', async () => {
    const { cluster, namespace, helm } = await inNewNamespace('shop');
    const groups = [
      { group: 'master', roles: 'master,', replicas: 3 },
      { group: 'data', roles: 'data,', replicas: 2 },
    ];
    for (const group of groups)
      await chart.installRelease(helm, group.group, chart.groupObjects({ ...group, env: chart.WITHOUT_SECURITY }));
    const story = await storyOf(cluster, { host: `shop-data.${namespace}.svc`, port: 9200 }, 5);
    const manifest = parse((await story.preview()).stdout);
    const broken = structuredClone(manifest);
    broken.spec.general.additionalConfig = { 'no.such.setting': true };

    await cluster.apply(broken);
    await cluster.reports(/RolledBack/, { seconds: 300 });
    for (const { group } of groups) await chart.uninstallRelease(helm, group);
    await cluster.until(
      'the old node to be back',
      ({ status }) => status.readyNodes === '5/5' && status.health === 'green',
      { seconds: 180 },
    );
    for (const { spec } of await cluster.pods()) expect(spec.containers[0].command).to.equal(undefined);

    await cluster.apply(manifest);
    await story.end();
  });
});

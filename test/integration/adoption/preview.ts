import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { claims, deployments } from '../../../shared/kubernetes/kinds.ts';
import { CONFIG, variables } from '../../harness/old-clusters/nodes.ts';
import { WITHOUT_SECURITY } from '../../harness/old-clusters/of-chart.ts';
import { outline, plugin } from '../../harness/plugin.ts';
import { givenOperatorCluster, givenReleases } from './given.ts';

const manifestsIn = ({ stdout }) => parseAllDocuments(stdout, { version: '1.1' }).map((document) => document.toJS());

async function expectRefusal(old, ...causes: string[]) {
  const before = await old.contents();
  const { code, stderr } = await old.adopt('--yes');
  expect(code, stderr).to.equal(1);
  for (const cause of causes) expect(stderr).to.contain(cause);
  expect(await old.contents()).to.eql(before);
  expect(await old.status()).to.eql({});
}

export function describePreview(api) {
  it('prints the manifests and the steps for a cluster of the older API group, and changes nothing', async () => {
    const old = await givenOperatorCluster(api(), { group: 'opensearch.opster.io' });
    const before = await old.contents();
    const result = await old.adopt();
    const [cluster, ...objects] = manifestsIn(result);
    expect(result.code, result.stderr).to.equal(0);
    expect(cluster.spec).to.deep.nested.include({ adopt: { from: 'Operator' }, 'general.serviceName': 'search' });
    expect(cluster.spec.nodePools[0].labels).to.include({ 'opensearch.org/opensearch-cluster': 'logs' });
    expect(objects.map(({ kind, spec }) => [kind, spec.adoptExisting])).to.eql(
      ['OpensearchRole', 'OpensearchUser', 'OpensearchUserRoleBinding'].map((kind) => [kind, true]),
    );
    expect(result.stderr).to.match(/opensearch\.opster\.io\/v1.*restarts 1 node.*run this again with --yes/s);

    const plan = await plugin(['plan', '-f', '-', '-o', 'json', ...old.flags], { input: cluster });
    expect(outline(JSON.parse(plan.stdout).clusters[0])).to.eql(['Run adopt', 'Restart logs-nodes-0']);
    expect(await old.contents()).to.eql(before);
  });

  it('makes one manifest of several releases, and prints no key', async () => {
    const group = { group: 'data', roles: 'data,ingest,', env: variables({ 'node.attr.tier': 'hot', TZ: 'no' }) };
    const old = await givenReleases(api(), [{ roles: 'master,' }, group], { secured: true });
    const result = await old.adopt();
    const [{ spec }, ...rest] = manifestsIn(result);
    expect([result.code, rest], result.stderr).to.eql([0, []]);
    expect(spec.general).to.deep.include({
      version: '3.5.0',
      serviceName: 'shop-data',
      additionalVolumes: [
        { name: 'certs', secret: { secretName: 'certs', defaultMode: 420 }, path: `${CONFIG}/certs` },
      ],
    });
    expect(spec.security).to.eql({
      tls: {
        transport: { secret: { name: 'certs' }, nodesDn: ['CN=node,OU=team'] },
        http: { secret: { name: 'certs' }, adminDn: ['CN=boss,OU=team'] },
      },
      config: { adminSecret: { name: 'shop-adopted-admin' } },
    });
    expect(spec.nodePools[0]).to.deep.nested.include({
      component: 'data',
      roles: ['data', 'ingest'],
      env: group.env,
      'persistence.pvc.name': 'shop-data',
    });
    expect(spec.nodePools[1].roles).to.eql(['cluster_manager']);
    expect(result.stdout + result.stderr).not.to.contain('PRIVATE KEY');
  });

  it('refuses a version that is too old, a change in progress and a running operator, all at once', async () => {
    const old = await givenOperatorCluster(api(), { version: '2.11.0', ready: false });
    const containers = [
      {
        name: 'manager',
        image: 'opensearchproject/opensearch-operator:2.8.0',
        args: [`--watch-namespace=${old.namespace}`],
      },
    ];
    const template = { metadata: { labels: { app: 'old' } }, spec: { containers } };
    const spec = { selector: { matchLabels: { app: 'old' } }, template };
    await api().kubernetes.create(deployments, { metadata: { name: 'old', namespace: 'default' }, spec });
    await expectRefusal(
      old,
      'runs OpenSearch 2.11.0',
      'waits for logs-nodes-0 to be ready',
      'Deployment default/old, still reconciles',
    );
  });

  it('refuses a claim that the operator would replace for being unlike its template', async () => {
    const old = await givenReleases(api(), [{ env: WITHOUT_SECURITY }]);
    const [{ metadata, spec }] = await old.list(claims);
    const other = { accessModes: ['ReadWriteMany'], resources: spec.resources };
    await api().kubernetes.create(claims, {
      metadata: { name: metadata.name.replace(/0$/, '1'), namespace: old.namespace },
      spec: other,
    });
    await expectRefusal(old, 'Claim shop-master-shop-master-1 has another storage class or other access modes');
  });

  it('needs no right to kinds that are not installed', async () => {
    const old = await givenOperatorCluster(api());
    const resources = ['opensearchclusters.opensearch.org', 'opensearchclusters.opensearch.opster.io'];
    await old.kubectl(['create', 'serviceaccount', 'ann']);
    const ann = `--serviceaccount=${old.namespace}:ann`;
    const asAnn = `--kubeconfig=${await api().server.kubeconfigFor(old.namespace, 'ann')}`;
    await old.kubectl(['create', 'role', 'old', '--verb=get,list', `--resource=${resources.join()}`]);
    await old.kubectl(['create', 'rolebinding', 'admin', '--clusterrole=admin', ann]);
    await old.kubectl(['create', 'rolebinding', 'old', '--role=old', ann]);
    expect((await old.adopt(asAnn)).stderr).to.match(/cannot list resource "opensearch(roles|user\w+)"/);
    const rest = ['roles', 'users', 'userrolebindings'].map((plural) => `opensearch${plural}.opensearch.org`);
    await old.kubectl(['create', 'role', 'rest', '--verb=get,list', `--resource=${rest.join()}`]);
    await old.kubectl(['create', 'rolebinding', 'rest', '--role=rest', ann]);
    expect((await old.adopt(asAnn)).stderr).to.contain('Steps to adopt this cluster');
  });

  it('refuses demo certificates', async () =>
    expectRefusal(await givenReleases(api(), [{}]), 'use the demo certificates'));

  it('refuses releases that differ in what all pools share', async () => {
    const groups = [{}, { group: 'data', roles: 'data,', version: '3.4.0' }].map((group) => ({
      ...group,
      env: WITHOUT_SECURITY,
    }));
    await expectRefusal(await givenReleases(api(), groups), 'The releases differ in image');
  });

  it('says so if there is no such cluster', async () => {
    const { code, stderr } = await plugin(['adopt', 'nothing', `--kubeconfig=${api().server.kubeconfig}`]);
    expect([code, stderr]).to.match(/^1,error: Namespace default has no cluster named "nothing"/);
  });
}

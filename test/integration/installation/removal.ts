/** Needs both `deploy` and `deploy/single-namespace` installed, and removes them. */
import { join } from 'node:path';
import { expect } from 'chai';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { connect } from '../../../shared/kubernetes/client.ts';
import { defineKind, serviceAccounts, statefulSets } from '../../../shared/kubernetes/kinds.ts';
import { GROUP, labels } from '../../../shared/names.ts';
import { PROJECT } from '../../harness/process.ts';
import { startController } from '../../harness/replica.ts';
import { eventually } from '../../harness/wait.ts';

const crds = defineKind('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'customresourcedefinitions');
const namespaces = defineKind('v1', 'Namespace', 'namespaces');
const CRD_REFUSED = 'Deleting this CRD would delete every resource of its kind';
const NAMESPACE_REFUSED = 'The operator shares this namespace with OpenSearchCluster "logs"';

/** That of `deploy`, that of `deploy/single-namespace`, and one without an operator. */
const HOMES = ['opensearch-operator', 'opensearch', 'team'];

const spec = {
  deletionProtection: true,
  general: { version: '3.5.0' },
  security: { enabled: false },
  nodePools: [{ component: 'nodes', replicas: 1, roles: ['cluster_manager', 'data'] }],
};

export function describeRemoval(given) {
  let server, kubernetes, untouched;
  const deploy = (folder = '') => join(PROJECT, 'deploy', folder);
  const until = (what, check) => eventually(what, check, { everyMs: 200 });

  /** A kubectl that waited for a policy to go would be ended, and fail the test. */
  const attempt = (args, input?) =>
    server.kubectl(args, { input, timeoutMs: 30_000 }).then(
      () => 'accepted',
      (error) => (error.killed ? expect.fail(`kubectl ${args.join(' ')} did not end`) : error.message),
    );
  const tryDeleting = (...what) => attempt(['delete', '--dry-run=server', ...what]);

  /** Everything whose deletion would stop a cluster. */
  async function standing() {
    const ours = (await kubernetes.listWithVersion(crds, { metadataOnly: true })).items.filter(({ metadata }) =>
      metadata.name.endsWith(GROUP),
    );
    const others = await Promise.all([namespaces, clusters, statefulSets].map((kind) => kubernetes.list(kind)));
    return [...ours, ...others.flat()].map(({ metadata }) => [metadata.name, metadata.uid, metadata.deletionTimestamp]);
  }

  before(async () => {
    server = given();
    kubernetes = connect({ kubeconfig: server.kubeconfig });
    await kubernetes.create(namespaces, { metadata: { name: 'team' } });
    for (const namespace of HOMES) await kubernetes.create(clusters, { metadata: { name: 'logs', namespace }, spec });

    // One controller, at home in `opensearch`. So the cluster in `opensearch-operator` is as an older controller left it.
    const replica = await startController([
      `--kubeconfig=${await server.kubeconfigFor('opensearch-operator', 'opensearch-operator')}`,
      '--own-namespace=opensearch',
      '--worker-image=worker',
    ]);
    const subject = '--serviceaccount=opensearch-operator:opensearch-operator';
    try {
      await server.kubectl([
        'create',
        'rolebinding',
        'lease',
        '-n=opensearch',
        '--role=opensearch-operator-manager',
        subject,
      ]);
      await until('the clusters to get their nodes', async () => (await kubernetes.list(statefulSets)).length === 3);
    } finally {
      replica.signal('SIGKILL');
    }
    expect(replica.log).not.to.include('ERROR');
    const marked = await kubernetes.list(serviceAccounts, undefined, { labelSelector: labels.inOperatorNamespace });
    expect(marked.map(({ metadata }) => metadata.namespace)).to.eql(['opensearch']);
    untouched = await standing();
  });

  it('refuses to delete a namespace only if it holds both the operator and a cluster', async () => {
    expect(await attempt(['delete', 'namespace', 'opensearch-operator'])).to.include(NAMESPACE_REFUSED);
    expect(await attempt(['delete', 'namespace', 'opensearch'])).to.include(NAMESPACE_REFUSED);
    expect(await tryDeleting('namespace', 'team')).to.equal('accepted');
    expect(await standing()).to.eql(untouched);
  });

  it("leaves other people's CRDs alone", async () =>
    expect(await tryDeleting('crd', 'prometheusrules.monitoring.coreos.com')).to.equal('accepted'));

  it('tells Flux and Argo CD to prune no CRD and no policy', async () => {
    const kinds = 'crd,validatingadmissionpolicies,validatingadmissionpolicybindings';
    const { items } = JSON.parse(await server.kubectl(['get', kinds, '-o=json']));
    const ours = items.filter(({ metadata }) => metadata.name.endsWith(GROUP));
    expect(ours).to.have.length.above(20);
    for (const { metadata } of ours) {
      expect(metadata.annotations, metadata.name).to.include({
        'kustomize.toolkit.fluxcd.io/prune': 'disabled',
        'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
      });
    }
  });

  it('keeps every cluster and its protection, whichever folders are deleted and however often', async () => {
    expect(await attempt(['delete', '-k', deploy('single-namespace')])).to.equal('accepted');
    // The policies first, as a tool that prunes in another order may delete them.
    const policies = 'validatingadmissionpolicybindings,validatingadmissionpolicies';
    await server.kubectl(['delete', policies, '--all', '--force', '--wait=false']);
    for (const folder of ['', '', 'definitions'])
      expect(await attempt(['delete', '-k', deploy(folder), '--ignore-not-found'])).to.include(CRD_REFUSED);
    const all = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
    expect(
      await attempt(['delete', `--raw=${all}?fieldSelector=metadata.name%3D${clusters.plural}.${GROUP}`]),
    ).to.include(CRD_REFUSED);

    expect(await server.kubectl(['get', 'deployments', '-A', '-o=name'])).to.equal('');
    expect((await server.kubectl(['get', policies, '-o=name'])).trim().split('\n')).to.have.length(8);
    expect(await attempt(['delete', 'namespace', 'opensearch'])).to.include(NAMESPACE_REFUSED);
    expect(await attempt(['delete', 'opensearchcluster', 'logs', '-n=team'])).to.include('is protected');
    expect(await standing()).to.eql(untouched);
  });

  it('deletes a CRD that is annotated for it, and no other', async () => {
    await server.kubectl(['annotate', 'crd', `opensearchtenants.${GROUP}`, `${GROUP}/allow-deletion=true`]);
    expect(await tryDeleting('crd', `opensearchtenants.${GROUP}`)).to.equal('accepted');
    expect(await tryDeleting('crd', `opensearchroles.${GROUP}`)).to.include(CRD_REFUSED);
  });
}

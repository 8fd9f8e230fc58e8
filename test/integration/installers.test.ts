/** Installers that have fewer rights than a cluster administrator: OLM's account for the operator, and a namespace's admin. */
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { writeBundle } from '../../deploy/packaging/bundle.ts';
import { kustomize, objectsIn } from '../../deploy/packaging/manifests.ts';
import { startApiServer } from '../harness/api-server.ts';
import { asOlmInstalls, readBundle } from '../harness/olm.ts';
import { PROJECT } from '../harness/process.ts';
import { startController } from '../harness/replica.ts';
import { eventually } from '../harness/wait.ts';

const outcome = (promise) => promise.then(() => 'accepted', String);

describe('installing with few rights', function () {
  this.timeout(180_000);
  let server, kubectl, folder;

  before(async () => {
    server = await startApiServer();
    kubectl = server.kubectl;
    folder = dirname(server.kubeconfig);
  });
  after(() => server?.stop());

  describe('the bundle', () => {
    let bundle, kubeconfig;

    async function applyPolicies(text) {
      writeFileSync(join(folder, 'policies.yaml'), text);
      const replica = await startController([`--kubeconfig=${kubeconfig}`, `--apply-policies=${folder}/policies.yaml`]);
      return { code: await replica.exited, log: replica.log };
    }
    const policies = () => bundle.others.find(({ data }) => data?.['policies.yaml']).data['policies.yaml'];

    before(async () => {
      const images = { controller: 'controller', worker: 'worker' };
      const given = {
        source: PROJECT,
        version: '1.0.0',
        committedAt: new Date().toISOString(),
        channel: 'stable',
        images,
      };
      writeBundle(join(folder, 'bundle'), given);
      bundle = readBundle(join(folder, 'bundle'));
      // OwnNamespace is the mode with the fewest rights. The other CRDs would only cost time.
      const list = asOlmInstalls(join(folder, 'bundle'), 'operators', ['operators']);
      list.items = list.items.filter(({ spec }) => !spec?.names || spec.names.kind === 'OpenSearchCluster');
      await kubectl(['apply', '--server-side', '-f', '-'], { input: list });
      await kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
      kubeconfig = await server.kubeconfigFor('operators', 'opensearch-operator');
    });

    it('protects a cluster from deletion, although it holds no policy', async () => {
      expect(bundle.others.filter(({ kind }) => kind.includes('Admission'))).to.eql([]);
      await kubectl(['create', '-f', join(PROJECT, 'deploy/examples/minimal.yaml')]);
      await kubectl(['patch', 'opensearchcluster/demo', '--type=merge', '-p={"spec":{"deletionProtection":true}}']);
      const tryDeleting = (what) => outcome(kubectl(['delete', what, '--dry-run=server']));
      expect(await tryDeleting('opensearchcluster/demo')).to.equal('accepted');

      // Each replica does this whenever its pod starts.
      for (const { code, log } of await Promise.all([applyPolicies(policies()), applyPolicies(policies())]))
        expect(code, log).to.equal(0);
      await eventually('the policy', async () =>
        (await tryDeleting('opensearchcluster/demo')).includes('is protected'),
      );
      expect(await tryDeleting('crd/opensearchclusters.opensearch-operator.io')).to.include('Deleting this CRD');
    });

    it('may write no other policy, and the pod then does not start', async () => {
      const { code, log } = await applyPolicies(policies().replaceAll('crd-protection.', 'other.'));
      expect(code).to.equal(1);
      expect(log).to.include('"other.opensearch-operator.io" is forbidden');
      expect((await applyPolicies('[{ kind: Secret, metadata: { name: a } }]')).log).to.include('a Secret is neither');
    });
  });

  it("lets a namespace's admin apply all of deploy/single-namespace but its RBAC (P12)", async () => {
    // No controller manager runs here, so this binds the roles that it would aggregate into `admin`.
    const roles = [
      'system:aggregate-to-admin',
      'system:aggregate-to-edit',
      'system:aggregate-to-view',
      'edit.opensearch-operator.io',
      'view.opensearch-operator.io',
    ];
    await kubectl(['apply', '-f', join(PROJECT, 'deploy/definitions/user-roles.yaml')]);
    const bindings = roles.map((name) => ({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata: { name, namespace: 'opensearch' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
      subjects: [{ kind: 'User', name: 'tenant' }],
    }));
    const items = [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'opensearch' } }, ...bindings];
    await kubectl(['create', '-f', '-'], { input: { apiVersion: 'v1', kind: 'List', items } });

    const installation = join(PROJECT, 'deploy/single-namespace');
    const apply = (...flags) => kubectl(['apply', '-k', installation, '-o=name', ...flags]);
    expect(await outcome(apply('--as=tenant', '--dry-run=server'))).to.include('attempting to grant RBAC permissions');
    const applied = [
      await apply('--selector=app.kubernetes.io/component=rbac'),
      await apply('--selector=app.kubernetes.io/component!=rbac', '--as=tenant'),
    ].map((names) => names.trim().split('\n'));
    expect(applied[1]).to.include('deployment.apps/opensearch-operator');
    expect(applied.flat()).to.have.length(objectsIn(kustomize(installation)).length);
  });
});

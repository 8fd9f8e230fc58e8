/** Who owns what, over the life of Helm's releases. It needs an API server, but no nodes. */
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { setFields } from '../../deploy/packaging/source.ts';
import { startApiServer } from '../harness/api-server.ts';
import { CHART, LONGEST_RELEASE } from '../harness/helm.ts';
import { cachedProgram, PROJECT, run } from '../harness/process.ts';
import { eventually } from '../harness/wait.ts';

const HOME = 'opensearch-operator';
const DEFINITIONS = 'crd,validatingadmissionpolicies,validatingadmissionpolicybindings';
const VERSION = 'app.kubernetes.io/version';
const ONE_NAMESPACE = ['--create-namespace', '--set=scope=namespace'];

const outcome = (promise) => promise.then(() => 'accepted', String);

for (const version of ['3', '4']) {
  describe(`releases of Helm ${version}`, () => {
    let server, kubectl, definitions;

    const helm = (namespace, ...args) =>
      run(cachedProgram('helm', version), [`--kubeconfig=${server.kubeconfig}`, `--namespace=${namespace}`, ...args]);
    // Helm 4 would apply on the server, where kubectl stays a manager of each field and every later change conflicts.
    const afterKubectl = version === '3' ? [] : ['--server-side=false'];
    const takeOver = ['--take-ownership', ...afterKubectl];
    const columns = (kinds, paths) => kubectl(['get', kinds, '-A', '--no-headers', `-o=custom-columns=${paths}`]);
    const standing = () => columns(DEFINITIONS, ':.metadata.name,:.metadata.uid,:.metadata.deletionTimestamp');
    const operators = async () => (await columns('deployments', ':.metadata.namespace')).match(/\S+/g) ?? [];

    async function expectProtected() {
      expect(await standing()).to.equal(definitions);
      const deletion = () => outcome(kubectl(['delete', 'opensearchcluster/demo', '--dry-run=server']));
      await eventually('the policy to refuse', async () => (await deletion()).includes('is protected'), {
        seconds: 20,
      });
    }

    before(async () => {
      server = await startApiServer();
      kubectl = server.kubectl;
      await kubectl(['apply', '-k', join(PROJECT, 'deploy')]);
      await kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
      await kubectl(['create', '-f', join(PROJECT, 'deploy/examples/minimal.yaml')]);
      await kubectl(['patch', 'opensearchcluster/demo', '--type=merge', '-p={"spec":{"deletionProtection":true}}']);
      definitions = await standing();
    });
    after(() => server?.stop());

    it('take over from kustomize only when asked, and make no second operator', async () => {
      const uid = () => columns('deployments', ':.metadata.uid');
      const before = await uid();
      expect(await outcome(helm(HOME, 'install', LONGEST_RELEASE, CHART))).to.include('invalid ownership metadata');
      await helm(HOME, 'install', LONGEST_RELEASE, CHART, ...takeOver);
      expect(await uid()).to.equal(before);
      await helm(HOME, 'upgrade', LONGEST_RELEASE, CHART, '--set=controller.replicas=1,config.concurrency=4');
      const [replicas, config] = (await columns('deployments', ':.spec.replicas,:..configMap.name')).match(/\S+/g);
      expect(replicas).to.equal('1');
      expect(await kubectl(['get', 'configmap', config, '-n', HOME, '-o=yaml'])).to.include('concurrency: 4');
      await expectProtected();
    });

    it("fit into half of a Secret's limit", async () => {
      const stored = await kubectl([
        'get',
        'secrets',
        '-n',
        HOME,
        '-l=owner=helm',
        '-o=jsonpath={.items[0].data.release}',
      ]);
      const { length } = Buffer.from(stored, 'base64');
      console.log(`The release takes ${length} bytes.`);
      expect(length).to.be.within(10_000, 2 ** 19);
    });

    it('refuse a second operator for all namespaces', async () => {
      const second = helm('default', 'install', 'second', CHART, '--set=install.definitions=false');
      expect(await outcome(second)).to.include('invalid ownership metadata');
      expect(await operators()).to.eql([HOME]);
    });

    it('leave the definitions at an uninstall, and find them again', async () => {
      await helm(HOME, 'uninstall', LONGEST_RELEASE);
      expect(await operators()).to.eql([]);
      await expectProtected();
      await helm(HOME, 'install', LONGEST_RELEASE, CHART, ...afterKubectl);
      expect(await operators()).to.eql([HOME]);
    });

    it('keep a newer field through a rollback, and go back without the definitions', async () => {
      const newer = join(dirname(server.kubeconfig), 'newer');
      await run('cp', ['--recursive', '--dereference', CHART, newer]);
      setFields(join(newer, 'Chart.yaml'), { version: '10.0.0-rc.1', appVersion: '10.0.0-rc.1' });
      const file = join(newer, 'source/crds/opensearchclusters.yaml');
      const schema = readFileSync(file, 'utf8');
      writeFileSync(file, schema.replace(/^( +)deletionProtection:$/m, '$1added: { type: string }\n$&'));
      await helm(HOME, 'upgrade', LONGEST_RELEASE, newer);
      const added = () => kubectl(['get', 'opensearchcluster/demo', '-o=jsonpath={.spec.added}']);
      await eventually('the newer schema', async () => {
        await kubectl(['patch', 'opensearchcluster/demo', '--type=merge', '-p={"spec":{"added":"kept"}}']);
        return added();
      });

      expect(await outcome(helm(HOME, 'rollback', LONGEST_RELEASE))).to.include('An older CRD would drop');
      expect(await columns('deployments', ':.metadata.labels')).not.to.include('10.0.0');
      await helm(HOME, 'upgrade', LONGEST_RELEASE, CHART, '--set=install.definitions=false');
      await helm(HOME, 'uninstall', LONGEST_RELEASE);
      expect(await added()).to.equal('kept');
      await expectProtected();
    });

    it('compare the versions of a CRD by number, and take any once the label is removed', async () => {
      const label = (to, ...flags) =>
        kubectl(['label', 'crd/opensearchroles.opensearch-operator.io', '--overwrite', `${VERSION}=${to}`, ...flags]);
      const tried = (to) => outcome(label(to, '--dry-run=server'));
      await label('10.10.10');
      for (const older of ['9.11.11', '10.9.11', '10.10.9']) expect(await tried(older)).to.include('An older CRD');
      for (const other of ['11.0.0', '10.10.11', 'main']) expect(await tried(other)).to.equal('accepted');
      await kubectl(['label', 'crd', '--all', `${VERSION}-`]);
      expect(await tried('0.0.1')).to.equal('accepted');
    });

    it('run in two namespaces, with the definitions in one release', async () => {
      await helm('red', 'install', 'search', CHART, ...ONE_NAMESPACE, ...takeOver);
      expect(await outcome(helm('blue', 'install', 'search', CHART, ...ONE_NAMESPACE))).to.include('invalid ownership');
      await helm('blue', 'install', 'search', CHART, ...ONE_NAMESPACE, '--set=install.definitions=false');
      expect(await operators()).to.have.members(['red', 'blue']);
      await helm('red', 'uninstall', 'search');
      expect(await operators()).to.eql(['blue']);
      await expectProtected();
    });

    it('install the RBAC apart from the controller (P12)', async () => {
      const flags = [...ONE_NAMESPACE, '--set=install.definitions=false'];
      await helm('green', 'install', 'rights', CHART, ...flags, '--set=install.controller=false');
      expect(await operators()).to.eql(['blue']);
      await kubectl([
        'create',
        'rolebinding',
        'tenant',
        '-n=green',
        '--user=tenant',
        '--clusterrole=system:aggregate-to-edit',
      ]);
      await kubectl([
        'create',
        'rolebinding',
        'reader',
        '-n=green',
        '--user=tenant',
        '--clusterrole=system:aggregate-to-view',
      ]);
      await helm(
        'green',
        '--kube-as-user=tenant',
        'install',
        'search',
        CHART,
        ...flags.slice(1),
        '--set=install.rbac=false',
      );
      expect(await operators()).to.have.members(['blue', 'green']);
    });
  });
}

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { claims } from '../../../shared/kubernetes/kinds.ts';
import { annotations, API_VERSION, clusterLabels, labels } from '../../../shared/names.ts';
import { exampleFolder } from '../../harness/example-folder.ts';
import { declare } from '../../harness/objects.ts';
import { plugin } from '../../harness/plugin.ts';
import { form } from './formed.ts';
import { listOf, manifest } from './given.ts';

const namespace = 'git';
const ofShop = { opensearchCluster: { name: 'staging-shop' } };
const object = (kind, name, spec = {}) => declare(kind, name, { ...ofShop, ...spec });
const request = (kind, name, spec) => ({
  apiVersion: API_VERSION,
  kind,
  metadata: { name },
  spec: { ...ofShop, ...spec },
});
const secret = (name, stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });
const reasonsOf = (results) => Object.fromEntries(results.map(({ name, refusal }) => [name, refusal?.reason]));

export function describeFolder(given) {
  let server, kubernetes;
  const kubectl = (args, options?) => server.kubectl(['-n', namespace, ...args], options);
  async function plan(args, input?) {
    const result = await plugin(['plan', '-n', namespace, ...args], { input, env: { KUBECONFIG: server.kubeconfig } });
    expect(result.stdout + result.stderr).not.to.contain('CANARY');
    return result;
  }
  async function planOf(...items) {
    const { code, stdout, stderr } = await plan(['-f', '-', '-o', 'json'], listOf(...items));
    expect(stderr).to.equal('');
    return { code, ...JSON.parse(stdout) };
  }
  const everything = 'opensearch,secrets,configmaps';
  const versions = () => kubectl(['get', everything, '-o', 'jsonpath={.items[*].metadata.resourceVersion}']);

  before(() => ({ server, kubernetes } = given()));

  it('shows a new folder whole, even before the namespace that it holds exists', async () => {
    const folder = exampleFolder();
    folder.write(
      'namespace.yaml',
      JSON.stringify({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }),
    );
    folder.replace('kustomization.yaml', 'resources:', 'resources:\n  - namespace.yaml');
    const { code, stdout, stderr } = await plan(['-k', folder.path]);
    expect([code, stderr], stdout).to.eql([0, '']);
    expect(stdout)
      .to.include('OpenSearchCluster git/staging-shop (new)')
      .and.include('namespace git does not exist yet');
    expect(stdout).to.match(/OpensearchUser git\/staging-clerk \(new\)[^]*passwordFrom.name: staging-passwords-\w+/);
  });

  describe('that has been applied', () => {
    let untouched;
    before(async () => {
      await server.kubectl(['create', 'namespace', namespace]);
      await kubectl(['apply', '--server-side', '-k', exampleFolder().path]);
      await form(kubernetes, { name: 'staging-shop', namespace });
      await kubectl(['apply', '-f', '-'], { input: listOf(secret('fixed', { password: 'CANARY-one' }), withPassword) });
      untouched = await versions();
    });
    const withPassword = object('User', 'fixed', { passwordFrom: { name: 'fixed', key: 'password' } });

    it('says that nothing changes', async () => {
      const { path } = exampleFolder();
      const { code, stdout } = await plan(['-k', path, '-l', 'app.kubernetes.io/part-of=shop', '--fail-on', 'change']);
      expect(stdout).to.include('Nothing changes.').and.include('Nothing changes in 4 other resources.');
      expect(code).to.equal(0);
    });

    it('shows a widened role (F46), and what pruning deletes, in Markdown', async () => {
      const folder = exampleFolder();
      folder.replace('access.yaml', '[read]', '[read, indices_all, "```\\n@everyone <img>"]');
      folder.replace('access.yaml', /---\n[^\n]*\nkind: OpensearchUserRoleBinding[^]*/, '');
      folder.replace('kustomization.yaml', '  - indices.yaml\n', '');
      const selected = ['-k', folder.path, '-l', 'app.kubernetes.io/part-of=shop'];
      const { code, stdout } = await plan([...selected, '-o', 'markdown', '--fail-on', 'deletion']);
      expect(code).to.equal(3);
      expect(stdout.split('\n').slice(0, 7)).to.eql([
        '## OpenSearch plan: 3 resources would change',
        '',
        '| Resource | Effect |',
        '| --- | --- |',
        '| `OpensearchUserRoleBinding git/staging-clerks` | Delete, which **deletes data**. |',
        '| `OpensearchRole git/staging-product-reader` | Update. |',
        '| `OpensearchIndex git/staging-products` | Delete. |',
      ]);
      expect(stdout).to.include(
        '````diff\n! indexPermissions[0].allowedActions: +indices_all, +```\\n@everyone <img>\n````',
      );
      expect(stdout).to.include('"products" stays in OpenSearch.');
    });

    it('reads folders as kubectl does (F48)', async () => {
      const { path } = exampleFolder();
      const plain = join(path, 'plain');
      mkdirSync(join(plain, 'below'), { recursive: true });
      writeFileSync(join(plain, 'a.json'), JSON.stringify(object('Tenant', 'top')));
      writeFileSync(join(plain, 'README.md'), 'not: [yaml');
      writeFileSync(join(plain, 'below/b.yml'), JSON.stringify(object('Tenant', 'below')));
      const [flat, deep, unbuilt, broken] = await Promise.all([
        plan(['-f', plain, '--fail-on', 'change']),
        plan(['-R', '-f', plain]),
        plan(['-f', path]),
        plan(['-k', plain]),
      ]);
      const tenants = ({ stdout }) => stdout.match(/(?<=OpensearchTenant git\/)\w+/g);
      expect([flat.code, tenants(flat), deep.code, tenants(deep)]).to.eql([3, ['top'], 0, ['top', 'below']]);
      expect([unbuilt.code, broken.code]).to.eql([1, 1]);
      expect(unbuilt.stderr).to.include(`is a kustomization. Use -k ${path}.`);
      expect(broken.stderr).to.match(/^error: cannot build .*plain: unable to find one of 'kustomization.yaml'/);
    });

    it('refuses the objects and requests that the operator would', async () => {
      const from = (name, key = 'password') => ({ passwordFrom: { name, key } });
      const copy = request('OpenSearchOperation', 'copy', { type: 'Diagnose' });
      const { code, resources } = await planOf(
        object('Role', 'mistyped', { clusterPermission: [] }),
        object('Role', 'expanded', { clusterPermissions: ['${env.STAGE}'] }),
        object('Role', 'twin', { name: 'product_reader' }),
        object('Role', 'lost', { opensearchCluster: { name: 'absent' } }),
        object('User', 'admin', from('fixed')),
        object('User', 'missing', from('absent')),
        object('User', 'keyless', from('given', 'other')),
        object('User', 'later', from('vaulted')),
        secret('given', { password: 'CANARY-given' }),
        { apiVersion: 'external-secrets.io/v1', kind: 'ExternalSecret', metadata: { name: 'vaulted' }, spec: {} },
        { ...copy, metadata: { name: 'copy', annotations: { [annotations.requestUid]: 'another' } } },
      );
      expect(code).to.equal(2);
      expect(reasonsOf(resources)).to.eql({
        mistyped: 'Rejected',
        expanded: 'InvalidSpec',
        twin: 'Conflict',
        lost: 'ClusterNotFound',
        admin: 'Reserved',
        missing: 'SecretMissing',
        keyless: 'SecretInvalid',
        later: undefined,
        copy: 'Copied',
      });
    });

    it("reserves the name of the operator's own admin in a cluster that is to be adopted", async () => {
      const adopted = { ...manifest(), metadata: { name: 'adopted' } };
      adopted.spec.adopt = { from: 'Helm' };
      const spec = { opensearchCluster: { name: 'adopted' }, passwordFrom: { name: 'fixed', key: 'password' } };
      const { resources } = await planOf(
        adopted,
        object('User', 'admin', spec),
        object('User', 'operator-admin', spec),
      );
      expect(reasonsOf(resources)).to.eql({ admin: undefined, 'operator-admin': 'Reserved' });
    });

    it('shows a new password, and the requests that would run', async () => {
      const { code, resources } = await planOf(
        secret('fixed', { password: 'CANARY-two' }),
        withPassword,
        request('OpenSearchOperation', 'restart', { type: 'Restart' }),
        request('OpenSearchRestore', 'back', { repository: 'r', snapshot: 's', replaceExisting: true }),
        request('OpenSearchSnapshot', 'keep', { repository: 'r' }),
      );
      expect(code).to.equal(0);
      expect(resources.map(({ action, disruption, deletes }) => [action, !!disruption, !!deletes])).to.eql([
        ['Update', false, false],
        ['Run', true, false],
        ['Run', false, true],
        ['Run', false, false],
      ]);
      expect(resources[0].changes.map(({ field }) => field)).to.eql(['the data of Secret fixed']);
    });

    it('shows an annotation that gives data up, in any namespace what pruning takes, and no digest of a password', async () => {
      const folder = exampleFolder();
      const consent = `  name: products\n  annotations: { ${annotations.acceptDataLoss}: '1' }\nspec:`;
      folder.replace('indices.yaml', '  name: products\nspec:', consent);
      folder.write('clerk.password', 'CANARY-changed');
      const unnamed = exampleFolder();
      unnamed.replace('kustomization.yaml', /configMapGenerator:[^]*(?=secretGenerator)/, '');
      unnamed.replace('cluster.yaml', /(?<=configMap:\s+name: )synonyms/, 'staging-synonyms');
      const selector = ['-l', 'app.kubernetes.io/part-of=shop'];
      const [accepted, emptied, missing] = await Promise.all([
        plan(['-k', folder.path, '-o', 'markdown', '--fail-on', 'deletion']),
        plugin(['plan', '-f', '-', ...selector], { env: { KUBECONFIG: server.kubeconfig } }),
        plan(['-k', unnamed.path, ...selector]),
      ]);
      expect(accepted.code).to.equal(3);
      expect(accepted.stdout)
        .to.include('The lost index is created again, empty.')
        .and.include('staging-passwords-… → staging-passwords-…');
      expect(emptied.stdout).to.include('OpenSearchCluster git/staging-shop (deleted)');
      expect(missing.stdout).to.include('Refused (ConfigMapMissing)');
    });

    it('names a kind that is misspelt', async () => {
      const { code, stderr } = await plan(['-f', '-'], { ...object('Role', 'r'), kind: 'OpenSearchRole' });
      expect([code, stderr]).to.eql([
        1,
        `error: standard input:1: ${API_VERSION} has no kind OpenSearchRole. Write OpensearchRole.\n`,
      ]);
    });

    const cluster = (name, edit = (_spec) => {}) =>
      manifest((spec) => {
        delete spec.general.keystore;
        edit(spec);
      }, name);

    it('refuses a missing or unusable Secret of the security plugin, and memory that no node can run in (F47)', async () => {
      const files = (name) => (spec) => (spec.security = { config: { securityConfigSecret: { name } } });
      const { code, clusters } = await planOf(
        cluster('missing', files('absent')),
        cluster('unusable', files('files')),
        secret('files', { 'roles.yml': 'a: [CANARY' }),
        cluster(
          'dashboards',
          (spec) => (spec.dashboards = { enable: true, tls: { enable: true, secret: { name: 'absent' } } }),
        ),
        cluster('heap', ({ nodePools }) => (nodePools[1].resources = { limits: { memory: '512Mi' } })),
        cluster('unit', ({ nodePools }) => (nodePools[0].resources = { requests: { memory: 4 } })),
      );
      expect(code).to.equal(2);
      expect(reasonsOf(clusters)).to.eql({
        missing: 'SecretMissing',
        unusable: 'SecretInvalid',
        dashboards: 'SecretMissing',
        heap: 'InvalidSpec',
        unit: 'InvalidSpec',
      });
    });

    it('has written nothing', async () => expect(await versions()).to.equal(untouched));

    it('says which cluster a deleted one resumes, and from how many claims (F99)', async () => {
      for (const name of ['data-kept-data-0', 'data-kept-data-1']) {
        const ours = { ...clusterLabels('kept'), [labels.pool]: 'data' };
        await kubernetes.create(claims, {
          metadata: { name, namespace, labels: ours, annotations: { [annotations.clusterUuid]: 'uuid-9' } },
          spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, volumeName: name },
        });
      }
      const { stdout } = await plan(['-f', '-'], cluster('kept'));
      expect(stdout).to.include('git/kept (resumes)\nIt resumes cluster uuid-9, with its data, from 2 kept claims.');
    });

    it('shows a cluster that pruning would delete, and refuses if it is protected', async () => {
      const pruned = async (spec) => {
        await kubernetes.patch(clusters, { name: 'staging-shop', namespace }, { spec });
        const { stdout } = await plan(['-f', '-', '--prune', '-o', 'json']);
        return JSON.parse(stdout).resources[0];
      };
      expect(await pruned({ deletionPolicy: 'Delete' })).to.include({
        action: 'Delete',
        deletes: 'Its claims are deleted, with all their data.',
      });
      expect((await pruned({ deletionProtection: true })).refusal.message).to.include('spec.deletionProtection');
    });
  });
}

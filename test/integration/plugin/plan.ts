import { expect } from 'chai';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { GROUP } from '../../../shared/names.ts';
import { outline, plugin } from '../../harness/plugin.ts';
import { keystore, listOf, manifest, ref } from './given.ts';

export function describePlan(given) {
  let server, kubernetes;
  before(() => ({ server, kubernetes } = given()));

  const run = (args, input?, kubeconfig = server.kubeconfig) =>
    plugin(args, { input, env: { KUBECONFIG: kubeconfig } });
  const apply = (input, ...flags) => server.kubectl(['apply', '-f', '-', ...flags], { input });
  async function plans(items, flags = [], kubeconfig?) {
    const { code, stdout, stderr } = await run(
      ['plan', '-f', '-', '-o', 'json', ...flags],
      listOf(...items),
      kubeconfig,
    );
    expect(stderr).to.equal('');
    expect(stdout).not.to.contain('CANARY');
    return Object.assign(JSON.parse(stdout).clusters, { code });
  }

  const everything = 'opensearchclusters,statefulsets,pods,pvc,configmaps,secrets,services,jobs,events,pdb,roles';
  const versions = () => server.kubectl(['get', everything, '-o', 'jsonpath={.items[*].metadata.resourceVersion}']);
  let untouched;
  before(async () => {
    // A plan would mention one that has not ended.
    await server.kubectl(['delete', 'opensearchoperations', '--all']);
    untouched = await versions();
  });

  it('finds nothing to do for the manifest that runs, even with --fail-on change', async () => {
    const { code, stdout } = await run(['plan', '-f', '-', '--fail-on', 'change'], manifest());
    expect(stdout).to.match(/^OpenSearchCluster default\/logs\n\nNothing changes\.\n$/);
    expect(code).to.equal(0);
  });

  it('lists restarts in order with their fields, and says what it could not know', async () => {
    const edited = manifest(({ general, nodePools }) => {
      delete general.additionalConfig['node.attr.rack'];
      nodePools[1].env[0].value = 'CANARY-other';
    });
    const { 0: plan, code } = await plans([edited], ['--fail-on', 'disruption']);
    expect(code).to.equal(3);
    const order = ['data-1', 'data-0', 'managers-2', 'managers-1', 'managers-0'];
    expect(outline(plan)).to.eql([...order.map((node) => `Restart logs-${node}`), 'Run settle']);
    expect(plan.steps[0].fields).to.have.members([
      'nodePools[data].env[INNOCENT].value',
      'additionalConfig.node.attr.rack',
    ]);
    expect(plan.steps[4].fields).to.eql(['additionalConfig.node.attr.rack']);
    expect(plan.unknown.join()).to.contain('Where the shards are');
  });

  it('previews a rename, a new disk, a setting, hibernation and a cluster that does not exist', async () => {
    const [rename, larger, smaller, setting, asleep, fresh, mistyped, limited] = await plans([
      manifest(({ nodePools }) => (nodePools[1].component = 'hot')),
      manifest(({ nodePools }) => (nodePools[1].diskSize = '2Gi')),
      manifest(({ nodePools }) => (nodePools[1].diskSize = '512Mi')),
      manifest((spec) => (spec.clusterSettings = { 'search.max_buckets': 5 })),
      manifest((spec) => (spec.hibernate = true)),
      manifest(({ general }) => delete general.snapshotRepositories, 'fresh'),
      manifest((spec) => (spec.backup = { repository: 'bakups' })),
      manifest(({ general }) => (general.version = '3.8.0'), 'limited'),
    ]);
    expect(mistyped.notes.join()).to.include('spec.backup.repository is "bakups"');
    expect(limited.notes.join()).to.include('over 256 characters');
    const removals = ['Remove logs-data-1', 'Remove logs-data-0', 'DeletePool data', 'Run settle'];
    expect(outline(rename)).to.eql(['Add logs-hot-0,logs-hot-1', ...removals]);
    expect(outline(larger)).to.eql(['GrowDisk logs-data-0', 'GrowDisk logs-data-1', 'Run join']);
    expect(outline(smaller)).to.eql(['Replace logs-data-1', 'Replace logs-data-0', 'Run settle']);
    expect(smaller.steps[0].fields).to.eql(['nodePools[data].diskSize']);
    expect(outline(setting)).to.eql(['Run settings']);
    expect(asleep.steps.map(({ outage }) => Boolean(outage))).to.eql([true, true]);
    expect(fresh.exists).to.equal(false);
    expect(outline(fresh)).to.eql([
      'Add fresh-managers-0,fresh-managers-1,fresh-managers-2',
      'Add fresh-data-0,fresh-data-1',
      'Run join',
    ]);
    expect([rename, larger, smaller, setting, asleep, fresh].flatMap(({ refusal }) => refusal ?? [])).to.eql([]);
  });

  it('puts the preflight, the maintenance window and a backup before an upgrade', async () => {
    const [plan] = await plans([
      manifest((spec) => {
        spec.general.version = '3.5.0';
        spec.backup = { repository: 'backups' };
        spec.updateStrategy = { maintenanceWindow: { schedule: '0 0 29 2 *', duration: '1s' } };
      }),
    ]);
    expect(outline(plan).slice(0, 4)).to.eql(['Run preflight', 'Wait', 'Run snapshot', 'Restart logs-data-1']);
    expect(plan.steps[3].fields).to.eql(['general.version']);
  });

  it("gives the API server's refusals and the planner's, with exit code 2", async () => {
    const all = await plans([
      manifest(({ general }) => (general.verison = '3.5.0')),
      manifest((spec) => (spec.security = { enabled: false })),
      manifest(({ general }) => (general.version = '2.19.0')),
      manifest(({ general }) => (general.keystore[0].secret.name = 'absent')),
      manifest(({ general }) =>
        Object.assign(general, { version: '3.5.0', additionalConfig: { 'knn.plugin.enabled': 'true' } }),
      ),
      manifest(() => {}, 'kubernetes'),
      manifest(({ general }) => (general.snapshotRepositories[0].settings.access_key = 'CANARY-refused')),
      manifest(({ nodePools }) => (nodePools[1].labels = { 'no spaces': 'x' })),
    ]);
    expect(all.code).to.equal(2);
    expect(all.map(({ refusal }) => refusal.reason)).to.eql([
      'Rejected',
      'Rejected',
      'DowngradeRefused',
      'SecretMissing',
      'RemovedSettings',
      'NameTaken',
      'Rejected',
      'TemplateRefused',
    ]);
    expect(all[0].refusal.message).to.contain('spec.general.verison');
  });

  it('restarts for a Secret in the same file only if its data differs, and for a new trusted name', async () => {
    const trusting = manifest((spec) => (spec.security = { tls: { transport: { nodesDn: ['CN=remote'] } } }));
    const [[same, trust], [other]] = await Promise.all([
      plans([keystore('CANARY-secret'), manifest(), trusting]),
      plans([keystore('CANARY-new'), manifest()]),
    ]);
    expect(same.steps).to.eql([]);
    expect(trust.steps[0].fields).to.eql(['security.tls (nodesDn)']);
    expect(other.steps[0].fields).to.eql(['the data of Secret s3']);
  });

  it('shows a Job for login and restarts for the audit log, and reads the Secrets of a provider', async () => {
    const ldap = { urls: ['ldaps://ldap.example.com'], userBase: 'dc=example', caSecret: { name: 'ldap-ca' } };
    const oidc = { issuer: 'https://login.example.com', clientId: 'search' };
    const ca = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'ldap-ca' }, stringData: { 'ca.crt': 'CANARY' } };
    const secured = (security) => manifest((spec) => (spec.security = security));
    const [login, audit, broken] = await plans([
      ca,
      secured({ login: { oidc, passwordLogin: false } }),
      secured({ audit: 'Stdout' }),
      secured({ login: { ldap } }),
    ]);
    expect(outline(login)).to.eql(['Run security']);
    expect(login.unknown.join()).to.include('LoginFailing');
    expect(login.notes.join()).to.include('refuse the passwords').and.include('group named "admin"');
    expect(outline(audit)).to.include('Run security');
    const restarts = audit.steps.filter(({ action }) => action === 'Restart');
    expect(restarts.map(({ fields }) => fields)).to.eql(Array(5).fill(['security.audit']));
    expect(broken.refusal.message).to.include('spec.security.login.ldap.caSecret): ca.crt must hold');
  });

  it('has written nothing', async () => {
    expect(untouched.split(' ')).to.have.length.above(25);
    expect(await versions()).to.equal(untouched);
  });

  it('refuses a config.yml in the same file whose domain would not start, and quotes no key (F98)', async () => {
    const naming = manifest((spec) => (spec.security = { config: { securityConfigSecret: { name: 'files' } } }));
    function withKey(key: string) {
      const text = `config: {dynamic: {authc: {sso: {http_authenticator: {type: jwt, config: {signing_key: ${key}}}}}}}`;
      return plans([{ ...keystore(''), metadata: { name: 'files' }, stringData: { 'config.yml': text } }, naming]);
    }
    const [[bad], [good]] = await Promise.all([withKey('CANARY!'), withKey('CANARY'.repeat(8))]);
    expect(bad.refusal.message).to.include('authc.sso.http_authenticator.config.signing_key: must be Base64');
    expect(good.refusal).to.equal(undefined);
  });

  it('needs no right to Secrets', async () => {
    const rules = [
      { apiGroups: [GROUP], resources: ['opensearchclusters'], verbs: ['get', 'create', 'patch'] },
      { apiGroups: [GROUP], resources: ['opensearchoperations', 'opensearchsnapshots'], verbs: ['list'] },
      {
        apiGroups: ['', 'apps', 'batch'],
        resources: ['pods', 'persistentvolumeclaims', 'configmaps', 'services', 'events', 'statefulsets', 'jobs'],
        verbs: ['get', 'list'],
      },
    ];
    const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'ci' } };
    const subjects = [{ kind: 'ServiceAccount', name: 'ci' }];
    await apply(
      listOf(
        { ...rbac, apiVersion: 'v1', kind: 'ServiceAccount' },
        { ...rbac, kind: 'Role', rules },
        {
          ...rbac,
          kind: 'RoleBinding',
          subjects,
          roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'ci' },
        },
      ),
    );
    const [plan] = await plans(
      [manifest(({ nodePools }) => (nodePools[1].replicas = 3))],
      [],
      await server.kubeconfigFor('default', 'ci'),
    );
    expect(outline(plan)).to.eql(['Add logs-data-2', 'Run join']);
    expect(plan.unknown).to.eql(['Whether Secret "s3" exists: you may not read it. It is taken to exist.']);
  });

  it('removes what a server-side apply would remove', async () => {
    await apply(
      manifest(() => {}, 'flux'),
      '--server-side',
      '--field-manager=flux',
    );
    const [plan] = await plans([manifest(({ nodePools }) => nodePools.pop(), 'flux')]);
    await kubernetes.delete(clusters, { ...ref, name: 'flux' });
    expect(plan.changes.map(({ field, to }) => [field, to])).to.eql([['nodePools[data]', undefined]]);
  });
}

import { expect } from 'chai';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { user as userKind } from '../../shared/api/objects/security.ts';
import { connect } from '../../shared/kubernetes/client.ts';
import { configMaps, defineKind, secrets } from '../../shared/kubernetes/kinds.ts';
import { annotations, clusterLabels } from '../../shared/names.ts';
import { startApiServer } from '../harness/api-server.ts';
import { secret } from '../harness/certificates.ts';
import { conditionOf } from '../harness/kubernetes.ts';
import { declare, listOf } from '../harness/objects.ts';
import { plugin } from '../harness/plugin.ts';
import { startInstalled } from '../harness/replica.ts';
import { eventually } from '../harness/wait.ts';
import { decoded, specWith } from '../unit/security/given.ts';

const quotas = defineKind('v1', 'ResourceQuota', 'resourcequotas');
const namespace = 'default';
const ref = (name) => ({ name, namespace });
const user = (name, spec = {}) => declare('User', name, { connectionSecret: { name: `${name}-login` }, ...spec });
const from = (name) => ({ passwordFrom: { name, key: 'password' } });

describe('connection Secrets and the CA, on a real API server', function () {
  this.timeout(120_000);
  let server, kubernetes, replica, asDeveloper;

  const apply = (input, ...flags) => server.kubectl(['apply', '-f', '-', ...flags], { input });
  const outcome = (writing) => writing.then(() => 'accepted', String);
  const until = (what, check) => eventually(what, check, { seconds: 30, everyMs: 200 });
  const warning = async () => conditionOf(await kubernetes.get(clusters, ref('demo')), 'CaNotPublished');
  const run = (args, kubeconfig, input?) =>
    plugin([...args, `--namespace=${namespace}`], { env: { KUBECONFIG: kubeconfig }, input });

  before(async () => {
    server = await startApiServer();
    kubernetes = connect({ kubeconfig: server.kubeconfig });
    replica = await startInstalled(server);
    await kubernetes.create(configMaps, { metadata: ref('demo-ca'), data: { 'ca.crt': 'theirs' } });
    await kubernetes.create(clusters, { metadata: ref('demo'), spec: specWith({}) });

    const rules = [
      { apiGroups: ['opensearch-operator.io'], resources: ['opensearchusers'], verbs: ['*'] },
      { apiGroups: ['opensearch-operator.io'], resources: ['opensearchclusters'], verbs: ['get'] },
      { apiGroups: [''], resources: ['configmaps'], resourceNames: ['demo-ca'], verbs: ['get'] },
      { apiGroups: [''], resources: ['secrets'], resourceNames: ['mine'], verbs: ['get'] },
    ];
    await apply({ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: 'developer' }, rules });
    await server.kubectl(['create', 'serviceaccount', 'developer']);
    await server.kubectl([
      'create',
      'rolebinding',
      'developer',
      '--role=developer',
      '--serviceaccount=default:developer',
    ]);
    asDeveloper = await server.kubeconfigFor(namespace, 'developer');
  });
  after(async () => {
    replica?.signal('SIGKILL');
    await server?.stop();
  });

  it('refuses a user without a password, and a name that the operator reads or needs', async () => {
    const refusal = (spec) => outcome(apply(declare('User', 'bad', spec), '--dry-run=server'));
    expect(await refusal({})).to.include('set passwordFrom, or set connectionSecret');
    expect(await refusal({ ...from('same'), connectionSecret: { name: 'same' } })).to.include('must differ');
    expect(await refusal({ connectionSecret: { name: 'other-admin-password' } })).to.include("a cluster's own Secrets");
    expect(await refusal({ connectionSecret: { name: 'africa' } })).to.equal('accepted');
  });

  it('lets nobody have a Secret copied that they may not read', async () => {
    const elsewhere = { opensearchCluster: { name: 'absent' } };
    const attempt = (manifest, ...flags) =>
      outcome(apply(manifest, '--as=system:serviceaccount:default:developer', ...flags));
    const DENIED = 'a copy from Secret "database", which you may not read';
    let count = 0;
    // The API server takes a moment to load a new policy.
    await until('the policy', async () =>
      (await attempt(user(`probe-${count++}`, { ...elsewhere, ...from('database') }))).includes(DENIED),
    );
    expect(await attempt(user('copy', { ...elsewhere, ...from('database') }), '--dry-run=server')).to.equal('accepted');
    expect(await attempt(user('copy', elsewhere))).to.equal('accepted');
    expect(await attempt(user('copy', { ...elsewhere, ...from('mine') }))).to.equal('accepted');
    expect(await attempt(user('copy', { ...elsewhere, ...from('database') }))).to.include(DENIED);
    expect(await attempt(declare('User', 'copy', { ...elsewhere, ...from('database') }))).to.equal('accepted');
    expect(await attempt(user('copy', { ...elsewhere, ...from('database') }))).to.include(DENIED);

    const given = { ...elsewhere, ...from('database') };
    await apply(user('given', given));
    expect(await attempt(user('given', { ...given, backendRoles: ['more'] }))).to.equal('accepted');
    expect(await attempt(user('given', { ...given, connectionSecret: { name: 'mine' } }))).to.include(DENIED);
    await server.kubectl(['delete', 'opensearchusers', '--all']);
  });

  it("leaves somebody else's ConfigMap alone, warns of it, and does not print it as the CA", async () => {
    expect((await until('the warning', warning)).message).to.include('"demo-ca" is somebody else');
    expect((await kubernetes.get(configMaps, ref('demo-ca'))).data).to.eql({ 'ca.crt': 'theirs' });
    expect(conditionOf(await kubernetes.get(clusters, ref('demo')), 'Stalled').status).to.equal('False');
    const command = ['credentials', 'demo', '--ca'];
    const [admin, developer] = await Promise.all([run(command, server.kubeconfig), run(command, asDeveloper)]);
    expect(admin.stdout).to.match(/^-----BEGIN CERTIFICATE/);
    expect([developer.code, developer.stdout]).to.eql([1, '']);
    expect(developer.stderr).to.include("is not the operator's");
  });

  it('prints the CA for somebody who may not read its Secret', async () => {
    await kubernetes.delete(configMaps, ref('demo-ca'));
    await server.kubectl(['annotate', 'opensearchcluster', 'demo', 'changed=now']);
    await until('the warning to go', async () => !(await warning()));
    const ca = decoded(await kubernetes.get(secrets, ref('demo-ca')))['ca.crt'];
    expect((await kubernetes.get(configMaps, ref('demo-ca'))).data).to.eql({ 'ca.crt': ca });
    expect(await run(['credentials', 'demo', '--ca'], asDeveloper)).to.eql({ code: 0, stdout: ca, stderr: '' });
  });

  it("warns that the admin's password is of no use while password login is off", async () => {
    const setLogin = (login) => kubernetes.patch(clusters, ref('demo'), { spec: { security: { login } } });
    const credentials = () => run(['credentials', 'demo'], server.kubeconfig);
    await setLogin({ oidc: { issuer: 'https://login.example.com', clientId: 'search' }, passwordLogin: false });
    const { stdout, stderr } = await credentials();
    expect(stderr).to.match(/refuses this password.*"demo-admin-cert"/);
    await setLogin(null);
    expect(await credentials()).to.eql({ code: 0, stdout, stderr: '' });
  });

  it('generates no password while a quota would refuse the Secret, and says so', async () => {
    const full = { hard: { secrets: '1' }, used: { secrets: '1' } };
    const quota = await kubernetes.create(quotas, { metadata: ref('full'), spec: { hard: full.hard } });
    await kubernetes.replaceStatus(quotas, { ...quota, status: full });
    const probe = ['create', 'secret', 'generic', 'probe', '--dry-run=server'];
    await until('the quota', async () => (await outcome(server.kubectl(probe))).includes('exceeded quota'));
    await apply(user('shop'));
    const stalled = async () => conditionOf(await kubernetes.get(userKind.kind, ref('shop')), 'Stalled');
    await until('the refusal', async () => (await stalled())?.status === 'True');
    expect((await stalled()).message).to.match(/"shop-login" is forbidden: exceeded quota/);

    await kubernetes.delete(quotas, ref('full'));
    await until('the password', () => kubernetes.get(secrets, ref('demo-user-passwords')));
    await until('the refusal to end', async () => (await stalled()).status === 'False');
    expect(await kubernetes.get(secrets, ref('shop-login')), 'before any Job has run').to.equal(undefined);
  });

  it('shows in plan', async () => {
    await apply(listOf([secret('theirs', { a: 'b' }), user('moved'), user('freed', from('mine')), user('pruned')]));
    const marks = { labels: clusterLabels('demo'), annotations: { [annotations.connection]: 'shop-login/shop' } };
    await kubernetes.create(secrets, { metadata: { ...ref('shop-login'), ...marks } });
    const manifests = listOf([
      { apiVersion: clusters.apiVersion, kind: clusters.kind, metadata: { name: 'demo' }, spec: specWith({}) },
      { ...user('shop'), metadata: { name: 'shop', annotations: { [annotations.rotatePassword]: '1' } } },
      user('moved', { connectionSecret: { name: 'elsewhere' } }),
      user('freed'),
      user('new'),
      user('rival', { connectionSecret: { name: 'shop-login' } }),
      user('second', { connectionSecret: { name: 'new-login' } }),
      user('taken', { connectionSecret: { name: 'theirs' } }),
    ]);
    const [all, limited] = await Promise.all([
      run(['plan', '-f', '-', '-o', 'json', '--prune'], server.kubeconfig, manifests),
      run(['plan', '-f', '-', '-o', 'json'], asDeveloper, listOf([user('new')])),
    ]);
    const says = Object.fromEntries(
      JSON.parse(all.stdout).resources.map(({ name, refusal, notes }) => [name, refusal?.message ?? notes.join(' ')]),
    );
    const REPLACED = 'A new password is generated, and the present one stops working.';
    expect(says).to.include({ shop: REPLACED, freed: REPLACED });
    expect(says.moved).to.match(/"elsewhere" gets the connection.*"moved-login" is deleted/);
    expect(says.new).to.match(/"new-login" gets the connection.*Its password is generated/);
    expect(says.rival).to.include('belongs to the user "shop"');
    expect(says.second).to.include('belongs to the user "new"');
    expect(says.taken).to.include('the operator did not make it for this user');
    expect(says.pruned).to.equal('Its connection Secret "pruned-login" is deleted.');
    expect(limited.code, limited.stderr).to.equal(0);
    expect(JSON.parse(limited.stdout).resources[0].unknown.join()).to.include('"new-login" is free');
  });
});

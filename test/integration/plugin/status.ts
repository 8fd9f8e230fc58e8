import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect } from 'chai';
import { reportAnnotation } from '../../../controller/runtime/leader-report.ts';
import { restores } from '../../../shared/api/backup/restore.ts';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { user } from '../../../shared/api/objects/security.ts';
import { configMaps, leases, roleBindings, roles, serviceAccounts } from '../../../shared/kubernetes/kinds.ts';
import { GROUP } from '../../../shared/names.ts';
import { VERSION } from '../../../shared/version.ts';
import { plugin } from '../../harness/plugin.ts';
import { manifest } from './given.ts';

const namespace = 'shop';
const at = (name) => ({ namespace, name });
const microTime = (secondsAgo) => new Date(Date.now() - secondsAgo * 1000).toISOString().replace('Z', '000Z');

export function describeStatus(given) {
  let server, kubernetes, tenant;
  const run = (args, kubeconfig = server.kubeconfig) => plugin(args, { env: { KUBECONFIG: kubeconfig } });

  /** `holds` has the reason and the message of each condition that is true. */
  async function create(kind, name, spec, holds, fields = {}) {
    const common = { status: 'True', observedGeneration: 1, lastTransitionTime: '2026-01-01T00:00:00Z' };
    const conditions = Object.entries(holds).map(([type, [reason, message]]) => ({ ...common, type, reason, message }));
    const created = await kubernetes.create(kind, { metadata: at(name), spec });
    await kubernetes.replaceStatus(kind, { ...created, status: { observedGeneration: 1, conditions, ...fields } });
  }

  /** The Lease as a leader last renewed it, with the report that `reporter` wrote. */
  const renew = (secondsAgo, reporter = 'pod-1_ab') =>
    kubernetes.apply(leases, {
      metadata: {
        ...at('opensearch-operator'),
        annotations: reportAnnotation(reporter, [{ name: 'service.backups', reportedAt: () => new Date(0) }]),
      },
      spec: { holderIdentity: 'pod-1_ab', leaseDurationSeconds: 15, renewTime: microTime(secondsAgo) },
    });

  before(async () => {
    ({ server, kubernetes } = given());
    await server.kubectl(['create', 'namespace', namespace]);
    const findings = {
      BackupFailing: ['BackupFailing', 'The snapshot failed. Fix the repository.'],
      DiskPressure: ['DiskPressure', 'The disk of orders-data-0 is full. Raise diskSize.'],
    };
    await create(clusters, 'orders', manifest().spec, findings, { health: 'green', phase: 'Running' });
    const missing = { Stalled: ['SecretMissing', 'Create the Secret "pw".'] };
    const userOf = (name) => ({ opensearchCluster: { name }, passwordFrom: { name: 'pw', key: 'pw' } });
    await create(user.kind, 'alice', userOf('orders'), missing);
    await create(user.kind, 'bob', userOf('orders'), { Ready: ['Synced', ''] });
    await create(user.kind, 'carol', userOf('another'), missing);
    const restore = { opensearchCluster: { name: 'orders' }, repository: 'backups', snapshot: 'one' };
    await create(restores, 'stuck', restore, { Stalled: ['RestoreFailed', 'Half done.'] });
    await create(restores, 'ended', restore, { Stalled: ['NoRoom', ''], Failed: ['NoRoom', ''] });

    const metadata = at('tenant');
    await kubernetes.create(serviceAccounts, { metadata });
    const rules = [{ apiGroups: [GROUP], resources: [clusters.plural, user.kind.plural], verbs: ['get', 'list'] }];
    await kubernetes.create(roles, { metadata, rules });
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'tenant' };
    await kubernetes.create(roleBindings, { metadata, roleRef, subjects: [{ kind: 'ServiceAccount', ...metadata }] });
    tenant = await server.kubeconfigFor(namespace, 'tenant');
    const data = { 'controller.clusters': 'Running', 'service.backups': 'Failing: no: really' };
    await kubernetes.create(configMaps, { metadata: at('opensearch-operator-status'), data });
  });

  it("shows a cluster's findings, the most telling first, and its stalled users and requests", async () => {
    const { stdout } = await run(['status', '-n', namespace]);
    expect(stdout)
      .to.match(/Warning: +DiskPressure: .*Raise diskSize\.\nWarning: +BackupFailing: .*Fix the repository\./)
      .and.match(/OpensearchUser\/alice +SecretMissing +Create the Secret "pw"\./)
      .and.match(/OpenSearchRestore\/stuck +RestoreFailed/);
    expect(stdout).not.to.match(/bob|carol|ended/);
  });

  it('lists the worst cluster first, as JSON', async () => {
    const listed = JSON.parse((await run(['status', '-A', '-o', 'json'])).stdout);
    expect(listed.clusters.map(({ name }) => name))
      .to.include.ordered.members(['orders'])
      .and.include('logs');
    expect(listed.clusters[0].findings.map(({ type }) => type)).to.eql(['DiskPressure', 'BackupFailing']);
    expect(listed.notes).to.eql([]);
  });

  it('shows a user what they may see, and says what they may not', async () => {
    const [all, nowhere, one, operator] = await Promise.all([
      run(['status', '-A', '-n', namespace], tenant),
      run(['status', '-A', '-n', 'default'], tenant),
      run(['status', '-n', namespace], tenant),
      run(['operator', '-n', namespace], tenant),
    ]);
    expect([all.code, nowhere.code, one.code, operator.code]).to.eql([1, 1, 0, 1]);
    expect(all.stdout).to.match(/shop +orders .*DiskPressure and 1 more\n\nYou may not .* only namespace shop\./);
    expect(nowhere.stderr).to.match(/^error: You may not list opensearchclusters .* nor in namespace default\./);
    expect(one.stdout).to.match(/alice[^]*the nodes are not shown\.\nYou may not list opensearchoperations, /);
    expect(operator.stderr).to.include('You need "get" on the Lease opensearch-operator');
  });

  it("shows the operator of the user's own namespace", async () => {
    await renew(0);
    expect((await run(['operator', '-n', namespace])).stdout)
      .to.match(new RegExp(`Leader: +pod-1\nVersion: +${VERSION}\n`))
      .and.match(/service\.backups +Failing +1970-01-01T00:00:00Z \(\d+d ago\) +no: really\n$/);
  });

  it('puts that operator into a report', async () => {
    const file = join(dirname(server.kubeconfig), 'shop.tar.gz');
    expect((await run(['report', 'orders', '-n', namespace, '--file', file])).code).to.equal(0);
    expect(gunzipSync(readFileSync(file)).toString()).to.include('no: really');
  });

  it("says that nobody leads once the Lease has expired, and takes no other leader's report", async () => {
    await renew(300, 'pod-0_cd');
    const flag = `--operator-namespace=${namespace}`;
    const [operator, all] = await Promise.all([run(['operator', flag]), run(['status', '-A', flag])]);
    expect(operator.stdout)
      .to.match(/Leader: +pod-1, whose Lease has expired\nVersion: +not reported\n/)
      .and.match(/service\.backups +Failing +- [^]*No replica leads/);
    expect(all.stdout).to.include('No replica of the operator in namespace shop leads');
  });
}

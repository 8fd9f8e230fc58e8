import { expect } from 'chai';
import { omit, toMerged } from 'es-toolkit';
import { copyName, markOf } from '../../controller/resources/rehearsal/identity.ts';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { operationKind } from '../../shared/api/operation/resource.ts';
import { connect } from '../../shared/kubernetes/client.ts';
import { claims, statefulSets } from '../../shared/kubernetes/kinds.ts';
import { API_VERSION } from '../../shared/names.ts';
import { startApiServer } from '../harness/api-server.ts';
import { conditionOf } from '../harness/kubernetes.ts';
import { plugin } from '../harness/plugin.ts';
import { startInstalled } from '../harness/replica.ts';
import { eventually } from '../harness/wait.ts';
import { compliant, documentedPlatform } from './teams/limits.ts';

describe("a rehearsal, with the operator's own rights and a platform team's limits", () => {
  const ref = (name) => ({ namespace: 'default', name });
  const until = (what, check) => eventually(what, check, { seconds: 30, everyMs: 100 });
  const outcome = (writing) => writing.then(() => 'accepted', String);
  let server, client, controller;

  const manifest = (name, rehearseUpgrade, type = 'RehearseUpgrade') => ({
    apiVersion: API_VERSION,
    kind: 'OpenSearchOperation',
    metadata: ref(name),
    spec: { opensearchCluster: { name: 'logs' }, type, rehearseUpgrade },
  });
  const ask = (name, rehearsal, type?) => client.apply(operationKind, manifest(name, rehearsal, type));
  const reaching = (name, reason) =>
    until(`${name} to say ${reason}`, async () => {
      const operation = await client.get(operationKind, ref(name));
      if (conditionOf(operation, 'Ready')?.reason !== reason) throw new Error(operation.status?.message);
      return operation;
    });

  /** No Job runs here, so this gives a rehearsal the status that it has when its copy on the new version is due. */
  async function givenDueCopy(name, rehearsal) {
    await ask(name, rehearsal);
    const operation = await reaching(name, 'ClusterNotFormed');
    const copy = copyName('logs', operation.metadata, 'new');
    const before = { indices: [], queries: [], archived: [], deprecations: [] };
    const result = { rehearsal: { from: '2.19.1', snapshot: 'taken', bytes: 40 * 2 ** 30, copy, before } };
    await client.replaceStatus(operationKind, { ...operation, status: { ...operation.status, result } });
    return copy;
  }

  before(async () => {
    server = await startApiServer();
    client = connect({ kubeconfig: server.kubeconfig });
    controller = await startInstalled(server);
    await server.kubectl(['apply', '-k', documentedPlatform(server)]);
    const unsaved = () => client.dryRun(clusters, { metadata: ref('x'), spec: omit(compliant, ['backup']) });
    await until('the policies', async () => expect(await outcome(unsaved())).to.include('Backups are required'));
    const spec = toMerged(compliant, { general: { version: '2.19.1' } });
    await until('the cluster', () => client.create(clusters, { metadata: ref('logs'), spec }));
    await eventually('the controller to lead', controller.leads, { seconds: 100 });
  });

  after(async () => {
    controller?.signal('SIGKILL');
    await server?.stop();
  });

  it('is refused at once if its manifest has a mistake, or is edited', async () => {
    const query = { name: 'a', index: 'orders', body: { size: 1 } };
    const version = '3.5.0';
    expect(await outcome(ask('a', undefined))).to.include('required by the type RehearseUpgrade');
    expect(await outcome(ask('a', { version }, 'Diagnose'))).to.include('only to the type RehearseUpgrade');
    expect(await outcome(ask('a', { version: '3.5' }))).to.include('must be an exact version');
    expect(await outcome(ask('a', { version, imageTag: 'other.example/image:1' }))).to.include('imageTag');
    expect(await outcome(ask('a', { version, queries: [query, query] }))).to.match(/duplicate/i);
    for (const index of ['remote:orders', 'orders/_close'])
      expect(await outcome(ask('a', { version, queries: [{ ...query, index }] }))).to.include('queries[0].index');

    await ask('back', { version: '2.19.0', queries: [query] });
    await reaching('back', 'DowngradeRefused');
    const edited = { version: '2.19.0', queries: [{ ...query, body: { size: 2 } }] };
    expect(await outcome(ask('back', edited))).to.include('cannot change');
  });

  it('is shown by plan, with its refusal if it has one', async () => {
    const items = [manifest('fine', { version: '3.5.0' }), manifest('lost', { version: '3.5.0', repository: 'other' })];
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    const { stdout } = await plugin(['plan', '-f', '-'], { input, env: { KUBECONFIG: server.kubeconfig } });
    expect(stdout)
      .to.include('It takes a snapshot in repository backups, and stops no node of cluster logs.')
      .and.include('on 2.19.1, and then one from docker.io/opensearchproject/opensearch:3.5.0.')
      .and.match(/Refused \(CannotRehearse\): .*Cluster logs declares backups\./);
  });

  it('needs no backups for its copy, and deletes it when time is up, with a claim that had no owner yet', async () => {
    const copy = await givenDueCopy('slow', { version: '3.5.0', timeout: '5s' });
    const { spec } = await until('the StatefulSet', () => client.get(statefulSets, ref(`${copy}-node`)));
    const [template] = spec.volumeClaimTemplates;
    expect(template.spec.resources.requests.storage).to.equal('50Gi');
    const { status } = await reaching('slow', 'RehearsalTimedOut');
    expect(status.message).to.include(`Its last state: Starting ${copy} on 3.5.0.`);
    await until('the copy to be deleted', async () => !(await client.get(clusters, ref(copy))));

    const claim = ref(`data-${copy}-node-0`);
    await client.create(claims, { metadata: { ...template.metadata, ...claim }, spec: template.spec });
    const isKept = (found) => found && !found.metadata.deletionTimestamp;
    await until('the claim to be deleted', async () => !isKept(await client.get(claims, claim)));
  });

  it('fails with the reason if a limit refuses its copy', async () => {
    await givenDueCopy('banned', { version: '3.6.0' });
    expect((await reaching('banned', 'CannotRehearse')).status.message).to.include('Version 3.6.0 is not allowed');
  });

  it('does not let a team pass its cluster off as a copy, to do without backups', async () => {
    await server.kubectl(['create', 'rolebinding', 'team', '--clusterrole=edit.opensearch-operator.io', '--user=team']);
    const metadata = { name: 'mine', annotations: markOf({ name: 'a', uid: 'b' }) };
    const input = {
      apiVersion: API_VERSION,
      kind: 'OpenSearchCluster',
      metadata,
      spec: { ...compliant, backup: null },
    };
    const create = () => outcome(server.kubectl(['create', '--as=team', '-f', '-'], { input }));
    await until('the refusal', async () => (await create()).includes('Backups are required'));
  });
});

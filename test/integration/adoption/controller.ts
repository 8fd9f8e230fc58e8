import { expect } from 'chai';
import { parse } from 'yaml';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import * as kinds from '../../../shared/kubernetes/kinds.ts';
import { labels } from '../../../shared/names.ts';
import { uninstallRelease, WITHOUT_SECURITY } from '../../harness/old-clusters/of-chart.ts';
import { theirKind } from '../../harness/old-clusters/of-operator.ts';
import { eventually, throughout } from '../../harness/wait.ts';
import { givenOperatorCluster, givenReleases } from './given.ts';

const draftOf = async (old) => parse((await old.adopt('--hold')).stdout.split(/^---$/m)[0]);
const notOurs = (contents) => contents.filter((one) => !one.labels?.[labels.cluster]);

async function takeOver(old) {
  const { code, stderr } = await old.adopt('--yes', '--hold', '--no-wait');
  expect(code, stderr).to.equal(0);
  await old.answer();
  await old.reaches('Owned');
}

export function describeController(api) {
  it('leaves nothing for the deletion of the old resources to take, and then has nobody to give the cluster to', async () => {
    const old = await givenOperatorCluster(api());
    await takeOver(old);
    await old.reports(/^Adopting: 1 node .* spec\.adopt\.hold/);
    expect((await old.adopt()).stdout.match(/^kind: .*/gm)).to.have.length(4);
    const inUse = async () =>
      (await old.contents()).filter(({ status }) => !status).map(({ name, uid }) => [name, uid]);
    const before = await inUse();
    const [role] = await old.list(theirKind('OpensearchRole'));
    expect([role.metadata.finalizers, role.status.existingRole]).to.eql([undefined, true]);
    const [user] = await old.list(theirKind('OpensearchUser'));
    expect(user.spec.opensearchCluster.name).to.equal('logs-has-been-adopted');

    await old.kubectl([
      'delete',
      'opensearchclusters.opensearch.org,opensearchroles.opensearch.org',
      '--all',
      '--cascade=foreground',
    ]);
    await throughout(2, async () => expect(await inUse()).to.eql(before));
    expect((await old.adopt('--undo')).stderr).to.contain('because the old resource has been deleted');
    expect((await api().kubernetes.get(clusters, old.ref)).spec.adopt).to.eql({ from: 'Operator', hold: true });
  });

  it('gives a release back as it was, and after a second adoption lets helm uninstall delete nothing', async () => {
    const old = await givenReleases(api(), [{}], { secured: true });
    const before = await old.contents();
    await takeOver(old);
    // As a pod has that our StatefulSet has made from the old template.
    await old.kubectl(['label', 'pod', 'shop-master-0', 'controller-revision-hash=ours', '--overwrite']);
    const undone = await old.adopt('--undo');
    expect(undone.code, undone.stderr).to.equal(0);
    await old.returnsTo(before);

    await old.settle(1);
    await takeOver(old);
    const names = async () =>
      (await Promise.all([kinds.statefulSets, kinds.services, kinds.configMaps].map(old.list)))
        .flat()
        .map(({ metadata }) => metadata.name);
    await uninstallRelease(old.flags, 'master');
    expect(await names()).to.include.members(['shop-master', 'shop-master-headless', 'shop-master-config']);
    const [{ spec }] = await old.list(kinds.statefulSets);
    expect(spec.volumeClaimTemplates[0].metadata.name).to.equal('shop-master');
    expect(spec.template.spec.containers[0].env.map(({ name }) => name)).not.to.include('cluster.initial_master_nodes');
  });

  it('refuses a manifest that describes another cluster, and touches nothing unasked', async () => {
    const old = await givenReleases(api(), [{ env: WITHOUT_SECURITY }]);
    const before = await old.contents();
    const { spec, ...manifest } = await draftOf(old);
    const apply = (changed) =>
      old.kubectl(['apply', '-f', '-'], { input: { ...manifest, spec: { ...spec, ...changed } } });
    await apply({ adopt: undefined });
    await old.reports(/^NameTaken/);
    await apply({ nodePools: [{ ...spec.nodePools[0], replicas: 3 }] });
    await old.reports(/^AdoptionRefused: .*Pool master needs replicas 1/);
    await apply({});
    await old.answer({ outcome: 'blocked', reason: 'AdoptionRefused', message: 'Its health is red.' });
    await old.reports(/^AdoptionRefused: The cluster is not adopted, and stays as it is. Its health is red/);
    expect(notOurs(await old.contents())).to.eql(before);
  });

  it('refuses before any change if a quota has no room for its budget, and needs none for a second StatefulSet', async () => {
    const old = await givenReleases(api(), [{ env: WITHOUT_SECURITY }]);
    const before = await old.contents();
    const quota = (name: string, limit: string) => old.kubectl(['create', 'quota', name, `--hard=count/${limit}=1`]);
    await quota('sets', 'statefulsets.apps');
    await quota('budgets', 'poddisruptionbudgets.policy');
    await old.adopt('--yes', '--hold', '--no-wait');
    await old.answer();
    await old.reports(/^AdoptionRefused: .*would refuse .*exceeded quota: budgets/);
    expect(notOurs(await old.contents())).to.eql(before);
    await old.kubectl(['delete', 'quota', 'budgets']);
    await old.kubectl(['annotate', clusters.plural + '.opensearch-operator.io', 'shop', 'retry=now']);
    await old.reaches('Owned');
  });

  it('refuses certificates that the old nodes would not accept', async () => {
    const old = await givenReleases(api(), [{}], { secured: true });
    const manifest = await draftOf(old);
    await old.kubectl(['apply', '-f', '-'], { input: { ...manifest, spec: { ...manifest.spec, security: {} } } });
    await old.reports(
      /^AdoptionRefused: .*An old node would refuse .* CA is not among.* serve clients a certificate from another CA/,
    );
  });

  it('leaves the finalizer on a deleted twin, which is all that keeps what that twin owns', async () => {
    const old = await givenOperatorCluster(api(), { group: 'opensearch.opster.io' });
    const [older, newer] = ['opensearch.opster.io', 'opensearch.org'].map((group) =>
      theirKind('OpenSearchCluster', group),
    );
    const { kubernetes } = api();
    const { spec, status } = await kubernetes.get(older, old.ref);
    const twin = await kubernetes.create(newer, { metadata: { ...old.ref, finalizers: ['Opensearch'] }, spec });
    await kubernetes.replaceStatus(newer, { ...twin, status });
    await kubernetes.delete(older, old.ref);
    await old.adopt('--yes', '--no-wait');
    await old.answer();
    await old.reports(/Checking that the old operator has stopped/);
    expect((await kubernetes.get(newer, old.ref)).metadata.finalizers).to.equal(undefined);
    expect((await kubernetes.get(older, old.ref)).metadata.finalizers).to.eql(['Opensearch']);
  });

  it('notices an old operator that runs elsewhere by the finalizer that it puts back', async () => {
    const old = await givenOperatorCluster(api());
    const before = await old.contents();
    await old.adopt('--yes', '--no-wait');
    await old.answer();
    const theirs = theirKind('OpenSearchCluster');
    await eventually('the finalizer to go', async () => !(await old.list(theirs))[0].metadata.finalizers, {
      everyMs: 100,
    });
    await api().kubernetes.patch(theirs, old.ref, { metadata: { finalizers: ['Opensearch'] } });
    await old.reports(/^AdoptionRefused: The old operator still reconciles/);
    expect(notOurs(await old.contents())).to.eql(before);
  });
}

/** Installs, in an empty sandbox, what release.test.ts has written and pushed. The nodes pull the images from its registry. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { LONGEST_RELEASE } from '../harness/helm.ts';
import { get, isPodReady, kubectl, list } from '../harness/kubernetes.ts';
import { asOlmInstalls } from '../harness/olm.ts';
import { cachedProgram, run } from '../harness/process.ts';
import { podUids } from '../harness/restart-watch.ts';
import { eventually } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';
import { isInsideSandbox } from '../sandbox/control.ts';
import { folderOf, recordOf, startRegistry, VERSIONS, WORK } from './release/registry.ts';

const { first, next } = VERSIONS;
const CRD = 'crd/opensearchclusters.opensearch-operator.io';
const POLICIES = 'validatingadmissionpolicies,validatingadmissionpolicybindings';

const helm = (...args) =>
  run(cachedProgram('helm'), ['--kube-context=sandbox', '--namespace=search-operator', ...args], {
    timeoutMs: 240_000,
  });

const controllers = () => list(undefined, 'pods', 'app.kubernetes.io/name=opensearch-operator');

describe('a release, installed', () => {
  cleanUpClusters({ story: true });
  let registry, cluster, witness, nodes;
  let edits = 0;

  const tryDeleting = (what) => cluster.kubectl(['delete', what, '--dry-run=server']).then(() => 'accepted', String);
  const tryDeletingCluster = () => tryDeleting(`opensearchcluster/${cluster.name}`);

  async function expectVersion(version) {
    const pods = await eventually(
      `two ready controllers of ${version}`,
      async () => {
        const found = await controllers();
        const isNew = (pod) => isPodReady(pod) && pod.spec.containers[0].image.includes(`:${version}@`);
        if (found.length === 2 && found.every(isNew)) return found;
        throw new Error(
          JSON.stringify(found.map(({ status }) => [status.initContainerStatuses, status.containerStatuses])),
        );
      },
      { seconds: 120 },
    );
    const [{ metadata, status }] = pods;
    expect(await kubectl(['logs', '-n', metadata.namespace, metadata.name])).to.include(`Starting version ${version}.`);
    const metrics = await (await fetch(`http://${status.podIP}:8081/metrics`)).text();
    expect(metrics).to.include(`opensearch_operator_build_info{version="${version}"} 1`);
    return metadata;
  }

  /** Only a working controller and a working Job can change a setting of the cluster. */
  async function expectManaged(version) {
    const limit = String(2000 + ++edits);
    await cluster.patch({ clusterSettings: { 'search.max_buckets': limit } });
    const stored = async () => (await cluster.call('GET', '/_cluster/settings?flat_settings')).persistent;
    await eventually('the setting', async () => (await stored())['search.max_buckets'] === limit, { seconds: 120 });
    await cluster.ready();
    expect((await cluster.jobs('settings')).at(-1).spec.template.spec.containers[0].image).to.include(
      recordOf(version).images.worker.digest,
    );
  }

  async function expectServingAlone() {
    await eventually('the controllers to stop', async () => (await controllers()).length === 0);
    await witness.wrote(witness.ids().length + 5);
  }

  before(async function () {
    if (!isInsideSandbox()) this.skip();
    expect(await kubectl(['get', 'crd', '-o=name']), 'run this in an empty sandbox').to.equal('');
    registry = await startRegistry(recordOf(first).registry.split('/')[0]);
  });
  after(() => registry?.stop());

  it('installs with Helm from the registry, and forms a cluster', async () => {
    const chart = `oci://${recordOf(first).registry}/charts/opensearch-job-operator`;
    await helm('install', LONGEST_RELEASE, chart, `--version=${first}`, '--plain-http', '--create-namespace');
    const { namespace, name } = await expectVersion(first);
    expect(await kubectl(['exec', '-n', namespace, name, '--', 'node', '/app/controller.mjs', '--version'])).to.equal(
      `${first}\n`,
    );

    cluster = await givenCluster({ pools: [pool('nodes', 1)], spec: { deletionProtection: true } });
    await eventually('the client Service', () => cluster.uuid());
    await cluster.createIndex('orders', { number_of_replicas: 0 });
    await cluster.addDocuments('orders', 200);
    witness = await cluster.startWitness({ replicas: 0 });
    nodes = await podUids(cluster);
  });

  it('upgrades the controller, the workers and the CRDs with Helm', async () => {
    await run('tar', ['-xzf', join(folderOf(next), `opensearch-job-operator-${next}.tgz`), '-C', WORK]);
    const chart = join(WORK, 'opensearch-job-operator');
    const file = join(chart, 'source/crds/opensearchclusters.yaml');
    writeFileSync(file, readFileSync(file, 'utf8').replace('  names:\n', '$&    shortNames: [upgraded]\n'));
    await helm('upgrade', LONGEST_RELEASE, chart, '--reuse-values');
    await expectVersion(next);
    expect(await kubectl(['get', CRD, '-o=jsonpath={.spec.names.shortNames[0]}'])).to.equal('upgraded');
    await expectManaged(next);
  });

  it('uninstalls with Helm, and leaves the cluster serving and protected', async () => {
    await helm('uninstall', LONGEST_RELEASE);
    await expectServingAlone();
    expect(await tryDeletingCluster()).to.include('is protected');
    expect(await tryDeleting(CRD)).to.include('Deleting this CRD would delete');
    expect(await kubectl(['get', POLICIES, '-o=jsonpath={..deletionTimestamp}'])).to.equal('');
  });

  it('installs from install.yaml, and deleting that file leaves the cluster serving and protected', async () => {
    const file = join(folderOf(next), 'install.yaml');
    await kubectl(['apply', '-f', file]);
    await expectVersion(next);
    await expectManaged(next);
    expect(await kubectl(['delete', '-f', file]).then(() => 'accepted', String)).to.include('Deleting this CRD would');
    await expectServingAlone();
    expect(await tryDeletingCluster()).to.include('is protected');
  });

  it("runs the bundle's Deployment for one namespace, which brings the protection with it", async () => {
    for (const name of (await kubectl(['get', POLICIES, '-o=name'])).match(/\S+opensearch-operator.io/g)) {
      await kubectl(['patch', name, '--type=merge', '-p={"metadata":{"finalizers":null}}']);
      await kubectl(['delete', name, '--ignore-not-found']);
    }
    await eventually('the protection to end', async () => (await tryDeletingCluster()) === 'accepted');

    await kubectl(['apply', '-f', '-'], {
      input: asOlmInstalls(join(folderOf(next), 'bundle'), 'operators', [cluster.namespace]),
    });
    await expectVersion(next);
    await eventually('the protection', async () => (await tryDeletingCluster()).includes('is protected'));
    await expectManaged(next);
    const { data } = await get('operators', 'configmaps', 'opensearch-operator-status');
    expect(
      Object.values(data).filter((status) => /^(Waiting|Failing)/.test(status)),
      JSON.stringify(data),
    ).to.eql([]);
  });

  it('has served throughout, and restarted no node', async () => {
    const seen = await witness.stop();
    console.log(`The witness saw ${JSON.stringify(seen)}.`);
    expect(seen).to.include({ ...UNHARMED, failedWrites: 0 });
    expect(await podUids(cluster)).to.eql(nodes);
    expect(await cluster.count('orders')).to.equal(200);
  });
});

import { expect } from 'chai';
import { range } from 'es-toolkit';
import { askRestore, askSnapshot, fsRepository, sharedVolume, singleNodeClaim } from '../harness/backups.ts';
import { applyCluster, cleanUpClusters, pool } from '../harness/given.ts';
import { eventually } from '../harness/wait.ts';

describe('a secured cluster of one node, on 3.5.0', () => {
  cleanUpClusters({ story: true });
  const password = ` p$ss*"wo'rd\\ é:\${HOME} `;
  const worker = {
    resources: { requests: { cpu: '11m', memory: '99Mi' } },
    labels: { team: 'search' },
    annotations: { 'example.com/owner': 'search' },
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    tolerations: [{ key: 'batch', operator: 'Exists' }],
    imagePullSecrets: [{ name: 'registry' }],
  };
  let cluster;
  const node = async () => Object.values((await cluster.call('GET', '/_nodes/settings,jvm?flat_settings')).nodes)[0];

  before(async () => {
    const additionalConfig = {
      'reindex.remote.allowlist': ['one.example:9200', '*.two.example:9200'],
      'http.max_warning_header_count': 42,
      'cluster.routing.allocation.balance.threshold': 1.5,
      'http.cors.enabled': true,
      'http.cors.allow-origin': '*',
      'node.attr.agent': '007',
    };
    cluster = await applyCluster({
      version: '3.5.0',
      objects: [singleNodeClaim],
      pools: [
        pool('nodes', 1, ['cluster_manager', 'data'], {
          jvm: '-Dexample.flag=on',
          env: [{ name: 'RACK', value: 'r1' }],
          additionalConfig: { 'node.attr.rack': '${RACK}' },
        }),
      ],
      spec: {
        general: {
          additionalConfig,
          additionalVolumes: [sharedVolume],
          snapshotRepositories: [fsRepository('backups')],
        },
        security: { config: { adminCredentialsSecret: { name: 'my-admin' } } },
        worker,
      },
    });
  });

  it('names a Secret that is missing, and forms by itself once it is there (F1, one replica)', async () => {
    await cluster.reports(/^Stalled .*my-admin/, { seconds: 60 });
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'my-admin' },
      stringData: { username: 'admin', password },
    });
    await cluster.stopsReporting(/^Stalled .*my-admin/);
    const { status } = await cluster.ready();
    expect(status.version).to.equal('3.5.0');
    expect((await eventually('the client Service', () => cluster.call('GET', '/'))).version.number).to.match(
      /^3\.5\.0/,
    );
  });

  it("uses the user's password byte for byte", async () => {
    const statusWith = async (text) => (await cluster.request('GET', '/', undefined, { auth: `admin:${text}` })).status;
    expect(await statusWith(password)).to.equal(200);
    expect(await statusWith(password.trim())).to.equal(401);
    expect(await statusWith('admin')).to.equal(401);
  });

  it('hands lists, numbers, booleans and "*" in additionalConfig to the node exactly (F15)', async () => {
    expect((await node()).settings).to.deep.include({
      'reindex.remote.allowlist': ['one.example:9200', '*.two.example:9200'],
      'http.max_warning_header_count': '42',
      'cluster.routing.allocation.balance.threshold': '1.5',
      'http.cors.enabled': 'true',
      'http.cors.allow-origin': '*',
      'node.attr.agent': '007',
      'node.attr.rack': 'r1',
    });
  });

  it('keeps the default heap, half the memory request, when jvm has no heap flag', async () => {
    const { jvm } = await node();
    expect(jvm.input_arguments).to.include('-Dexample.flag=on');
    expect(jvm.mem).to.include({ heap_init_in_bytes: 384 * 2 ** 20, heap_max_in_bytes: 384 * 2 ** 20 });
  });

  it('runs its Jobs as spec.worker asks', async () => {
    const pods = await cluster.workerPods();
    expect(pods).not.to.be.empty;
    for (const { metadata, spec } of pods) {
      expect(metadata.labels).to.include(worker.labels);
      expect(metadata.annotations).to.include(worker.annotations);
      expect(spec.containers[0].resources.requests).to.include(worker.resources.requests);
      expect(spec).to.deep.include({ nodeSelector: worker.nodeSelector, imagePullSecrets: worker.imagePullSecrets });
      expect(spec.tolerations).to.deep.include(worker.tolerations[0]);
    }
  });

  it('takes a backup, restores it over the live index, and gives the figures of both', async () => {
    await cluster.createIndex('orders', { number_of_shards: 2, number_of_replicas: 0 });
    await cluster.addDocuments('orders', 50);
    const taken = await (await askSnapshot(cluster, 'backup', { indices: ['orders'] })).ended();
    expect(taken, taken.message).to.include({ phase: 'Complete', indices: 1, documents: 50 });
    expect(taken.bytes).to.be.above(0);

    await cluster.call('DELETE', '/orders/_doc/1');
    await cluster.call('PUT', '/orders/_doc/2', { number: -2 });
    await cluster.call('PUT', '/orders/_doc/later?refresh=true', { number: 50 });
    const { snapshot } = taken;
    const restored = await (await askRestore(cluster, 'back', { snapshot, replaceExisting: true })).ended();
    expect(restored, restored.message).to.include({ phase: 'Complete', snapshot, indices: 1, documents: 50 });
    expect(restored.bytes).to.be.above(0);
    const { hits } = await cluster.call('GET', '/orders/_search?size=100&sort=number');
    expect(hits.hits.map(({ _id, _source }) => [_id, _source])).to.eql(
      range(50).map((number) => [String(number), { number }]),
    );
  });

  it('has a witness that notices lost writes, failed searches and red health', async () => {
    const witness = await cluster.startWitness({ shards: 1, replicas: 0 });
    await witness.wrote(3);
    for (const id of witness.ids().slice(0, 2)) await cluster.call('DELETE', `/${witness.index}/_doc/${id}`);
    await cluster.createIndex('homeless', { 'routing.allocation.require._name': 'nobody' }, { wait: false });
    await cluster.call('PUT', `/${witness.index}/_settings`, { 'blocks.read': true });
    await witness.wrote(witness.ids().length + 5);
    await cluster.call('PUT', `/${witness.index}/_settings`, { 'blocks.read': false });
    await cluster.call('DELETE', '/homeless');

    const report = await witness.stop();
    expect(report).to.include({ lostWrites: 2, wentRed: true });
    expect(report.failedSearches).to.be.above(0);
  });
});

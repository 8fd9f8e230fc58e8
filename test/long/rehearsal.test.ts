import { createReadStream } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect } from 'chai';
import { labels } from '../../shared/names.ts';
import { BACKUPS, fsRepository, sharedClaim, sharedVolume } from '../harness/backups.ts';
import { clusterAt } from '../harness/cluster.ts';
import { applyCluster, cleanUpClusters } from '../harness/given.ts';
import { requestOperation } from '../harness/operations.ts';
import { needsSandbox, serveToPods } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';

/** Every document has this text, and no status, Event or log may. */
const CANARY = 'canary-in-a-document';
const ARCHIVED = 'cluster.service.slow_master_task_logging_threshold';

const zipOf = (version) => `opensearch-knn-${version}.0-with-config.zip`;
const serveKnn = () =>
  serveToPods(
    createServer((request, response) => {
      const file = ['2.19.1', '3.5.0'].map(zipOf).find((name) => request.url === `/${name}`);
      if (file) createReadStream(join(process.env.OPERATOR_CACHE, 'plugins', file)).pipe(response);
      else response.writeHead(404).end();
    }),
  );

const synonyms = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'words' },
  data: { 'same.txt': 'tea, chai' },
};
const synonymsVolume = { name: 'words', path: '/usr/share/opensearch/config/words', configMap: { name: 'words' } };

async function givenShop({ general = {}, ...given }) {
  const storage = {
    additionalVolumes: [sharedVolume, synonymsVolume],
    snapshotRepositories: [fsRepository('backups')],
  };
  const spec = { general: { ...storage, ...general } };
  const cluster = await applyCluster({ secure: false, objects: [sharedClaim, synonyms], spec, ...given });
  await cluster.ready();
  await eventually('the client Service', () => cluster.call('GET', '/'));
  await cluster.call('PUT', '/orders', {
    settings: {
      number_of_shards: 2,
      'routing.allocation.require._name': 'search-nodes-0',
      'analysis.filter.same': { type: 'synonym', synonyms_path: 'words/same.txt' },
      'analysis.analyzer.default_search': { tokenizer: 'standard', filter: ['same'] },
      auto_expand_replicas: '0-1',
    },
    mappings: {
      properties: {
        number: { type: 'long' },
        note: { type: 'keyword' },
        item: { type: 'text' },
        price: { type: 'double' },
      },
    },
    aliases: { sales: {} },
  });
  const lines = Array.from({ length: 300 }, (_, number) => [
    { index: { _id: number } },
    { number, note: CANARY, item: ['tea', 'green tea', 'coffee'][number % 3], price: number / 7 },
  ]);
  const text = lines.flat().map((line) => `${JSON.stringify(line)}\n`);
  expect((await cluster.call('POST', '/orders/_bulk?refresh=true', text.join(''))).errors).to.equal(false);
  return cluster;
}

const query = (name, body, index = 'orders') => ({ name, index, body });
const tea = query('tea', { query: { match: { item: 'chai' } }, sort: ['_score', 'number'], size: 200 }, 'sales');
const totals = query('totals', { size: 0, aggs: { sum: { sum: { field: 'price' } }, top: { top_hits: {} } } });

const rehearse = (cluster, name, fields = {}) =>
  requestOperation(cluster, name, { type: 'RehearseUpgrade', rehearseUpgrade: { version: '3.5.0', ...fields } });

/** The names of everything in the namespace that belongs to a copy. */
async function leftovers(cluster) {
  const kinds = 'opensearchclusters,statefulsets,pods,pvc,secrets,configmaps,services,jobs,pdb';
  const names = (await cluster.kubectl(['get', kinds, '-o', 'name'])).split('\n');
  return names.filter((name) => /-rehearsal-\w+-(old|new)/.test(name));
}
const cleanedUp = (cluster) =>
  eventually(
    'the copies to be deleted',
    async () => {
      const left = await leftovers(cluster);
      if (left.length > 0) throw new Error(left.join());
      return true;
    },
    { seconds: 90 },
  );

const seconds = ({ startTime, completionTime }) => (Date.parse(completionTime) - Date.parse(startTime)) / 1000;
function print(status) {
  console.log(`      After ${seconds(status)} s: ${status.message}`);
  if (process.env.E2E_TRACE) console.log(JSON.stringify(status.result));
}

async function expectNoDocument(cluster) {
  const stored = await cluster.kubectl(['get', 'opensearch,events,configmaps', '-o', 'json']);
  const logs = await cluster.kubectl(['logs', '-l', `${labels.operation}=rehearse`, '--tail=-1']);
  expect(logs).to.include('Index orders holds 300 documents.');
  expect(stored + logs).not.to.include(CANARY);
}

describe('rehearsing an upgrade', () => {
  cleanUpClusters();

  describe('that passes, with security and a plugin', () => {
    let cluster, server, operation, status, copy, podUid;

    before(async function () {
      needsSandbox(this);
      server = await serveKnn();
      cluster = await givenShop({
        secure: true,
        general: { pluginsList: [`http://${server.address}/${zipOf('2.19.1')}`] },
      });
      podUid = (await cluster.pods())[0].metadata.uid;
      const place = { type: 'knn_vector', dimension: 2, method: { name: 'hnsw', engine: 'lucene' } };
      await cluster.call('PUT', '/places', { settings: { knn: true }, mappings: { properties: { place } } });
      for (const x of [1, 2, 3]) await cluster.call('PUT', `/places/_doc/${x}`, { place: [x, x] });
      await cluster.call('PUT', '/_index_template/events', { index_patterns: ['events'], data_stream: {} });
      await cluster.call('POST', '/events/_doc', { '@timestamp': '2030-01-01T00:00:00Z' });
      await cluster.call('PUT', '/_scripts/even', {
        script: { lang: 'painless', source: 'doc.number.value % 2 == 0' },
      });
      const persistent = {
        [ARCHIVED]: '20s',
        'search.max_buckets': 1234,
        'cluster.routing.allocation.require._name': 'search-nodes-0',
        'cluster.remote.itself.seeds': ['search-discovery:9300'],
      };
      await cluster.call('PUT', '/_cluster/settings', { persistent });
    });
    after(() => server?.close());

    it('compares the snapshot under both versions, while the cluster takes writes', async () => {
      const queries = [
        tea,
        totals,
        query('stored', { query: { script: { script: { id: 'even' } } }, sort: ['number'] }),
        query('near', { query: { knn: { place: { vector: [3, 3], k: 2 } } } }, 'places'),
        query('stream', {}, 'events'),
      ];
      operation = await rehearse(cluster, 'try', { queries, keep: true });
      await eventually(
        'the snapshot',
        async () => (await cluster.get('opensearchoperations', 'try')).status.result.rehearsal.snapshot,
      );
      await cluster.call('PUT', '/orders/_doc/late?refresh=true', { number: 1000, item: 'tea' });
      status = await operation.reaches('Complete', undefined, 300);
      print(status);

      const { rehearsal, findings, warnings, notProven } = status.result;
      expect(status.message).to.include('no difference in 3 indices, 304 documents and 5 queries');
      expect(rehearsal.after.queries.map(({ total }) => total)).to.eql([200, 300, 150, 2, 1]);
      expect(rehearsal.after.queries).to.eql(rehearsal.before.queries);
      expect(findings).to.eql([]);
      expect(warnings.join('\n')).to.match(new RegExp(`^Archived by 3.5.0.* ${ARCHIVED}$`, 'm'));
      expect(notProven.join()).to.include('both versions');
      copy = clusterAt(cluster.namespace, rehearsal.copy);
      await expectNoDocument(cluster);
    });

    it('keeps the new copy on request, with the settings, and apart from the cluster', async () => {
      expect((await leftovers(cluster)).filter((name) => name.includes('-old'))).to.eql([]);
      const about = await copy.call('GET', '/');
      expect(about.version.number).to.match(/^3\.5\.0\b/);
      expect(about.cluster_uuid).not.to.equal(await cluster.uuid());
      expect(await copy.count('orders')).to.equal(300);
      expect((await copy.call('GET', '/_cluster/settings?flat_settings')).persistent).to.eql({
        'search.max_buckets': '1234',
      });
      expect(await copy.secret(`${copy.name}-ca`, 'ca.crt')).not.to.equal(await cluster.secret('search-ca', 'ca.crt'));

      await copy.call('PUT', '/_cluster/settings', {
        transient: { 'cluster.remote.real.seeds': ['search-discovery:9300'] },
      });
      const remote = await copy.request('GET', '/real:orders/_search');
      expect(remote.status, JSON.stringify(remote.body)).to.be.within(400, 404);
      expect(JSON.stringify((await copy.request('GET', '/_remote/info')).body)).not.to.include('real');

      expect(await cluster.members()).to.eql(['search-nodes-0']);
      expect(await cluster.count('orders')).to.equal(301);
      expect((await cluster.pods())[0].metadata.uid).to.equal(podUid);
    });

    it('gives the copy no way to write to the repository', async () => {
      const refused = await copy.request('PUT', '/_snapshot/backups/mine?wait_for_completion=true');
      expect(JSON.stringify(refused.body)).to.match(/read-?only/i);
      const touch = ['exec', `${copy.name}-node-0`, '-c', 'opensearch', '--', 'touch', `${BACKUPS}/backups/file`];
      expect(await cluster.kubectl(touch).catch(String)).to.include('Read-only file system');
    });

    it('deletes the kept copy, with its volume and Secrets, when the operation is deleted', async () => {
      await operation.cancel();
      await cleanedUp(cluster);
      await cluster.destroy();
    });
  });

  describe('that would break something', () => {
    let cluster;
    before(async () => (cluster = await givenShop({})));
    after(() => cluster?.destroy());

    it('finds the query that loses its hits and the removed setting, and deletes the copies', async () => {
      await cluster.createIndex('tuned', { number_of_replicas: 0, 'store.hybrid.mmap.extensions': ['tim'] });
      // OpenSearch 3 has another BM25, whose scores are lower by a factor of 2.2.
      const relevant = query('relevant', { query: { match: { item: 'coffee' } }, min_score: 0.9 });
      const common = query('common', { query: { common: { item: { query: 'tea' } } }, sort: ['number'] });
      const operation = await rehearse(cluster, 'try', { queries: [tea, relevant, common] });
      const status = await operation.reaches('Failed', 'RehearsalFailed', 240);
      print(status);

      const { findings, warnings } = status.result;
      expect(findings).to.have.length(2);
      expect(findings[0]).to.match(/would refuse the upgrade.*"tuned" \(index.store.hybrid.mmap.extensions\)/);
      expect(findings[1]).to.equal('Query relevant matches 100 documents on 2.19.1, and 0 on 3.5.0.');
      expect(warnings.join('\n'))
        .to.match(/^Archived by 3.5.0.* Index "tuned": index.store.hybrid.mmap.extensions$/m)
        .and.match(/^Deprecated in 3.5.0. Query common: .*\[common\]/m);
      await cleanedUp(cluster);
    });

    it('quotes why a node of the new version does not start', async () => {
      await cluster.call('DELETE', '/tuned');
      await cluster.patch({ general: { additionalConfig: { 'compatibility.override_main_response_version': false } } });
      await cluster.ready();
      const status = await (await rehearse(cluster, 'again')).reaches('Failed', 'RehearsalFailed', 240);
      print(status);
      expect(status.result.findings.at(-1)).to.match(/A node of 3.5.0 does not start.*override_main_response_version/);
      await cleanedUp(cluster);
    });
  });

  describe('from 3.5', () => {
    let cluster;
    before(async () => (cluster = await givenShop({ version: '3.5.0' })));

    const copyOf = (name) =>
      eventually(
        `the copy of ${name} to have a claim`,
        async () => {
          const { copy } = (await cluster.get('opensearchoperations', name)).status.result.rehearsal;
          return (await cluster.get('persistentvolumeclaims', `data-${copy}-node-0`)) && copy;
        },
        { everyMs: 100 },
      );

    it('stops at a query that fails on the old version, and does not quote the document that it fails on', async () => {
      const script = { source: 'Integer.parseInt(doc.note.value) > 0' };
      const queries = [query('parse', { query: { script: { script } } }), query('typo', { query: { mach: {} } })];
      const direct = await cluster.request('POST', '/orders/_search', queries[0].body);
      expect(JSON.stringify(direct.body)).to.include(CANARY);

      const operation = await rehearse(cluster, 'typo', { indices: ['orders'], queries, keep: true });
      const status = await operation.reaches('Failed', 'RehearsalInconclusive', 180);
      print(status);
      expect(status.result.findings[0]).to.match(
        /^Query parse fails on 3.5.0.* 400 with search_phase_execution_exception\.$/,
      );
      expect(status.result.findings[1]).to.include('unknown query [mach]');
      await expectNoDocument(cluster);
      await operation.cancel();
      await cleanedUp(cluster);
    });

    it('leaves nothing when it is cancelled as its copy starts', async () => {
      const operation = await rehearse(cluster, 'cancelled');
      await copyOf('cancelled');
      await operation.cancel();
      await cleanedUp(cluster);
    });

    it('leaves nothing when it runs out of time', async () => {
      const operation = await rehearse(cluster, 'slow', { imageTag: 'absent', timeout: '45s' });
      await copyOf('slow');
      const status = await operation.reaches('Failed', 'RehearsalTimedOut', 60);
      print(status);
      await cleanedUp(cluster);
    });
  });
});

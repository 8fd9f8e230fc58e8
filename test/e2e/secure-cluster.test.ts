import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { range } from 'es-toolkit';
import { isWorking, watchDrainWorkers } from '../harness/drain-watch.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { isPodReady } from '../harness/kubernetes.ts';
import { OPERATOR_NAMESPACE } from '../harness/operator.ts';
import {
  killContainers,
  killController,
  needsSandbox,
  restartApiServer,
  writesByPods,
} from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';

describe('a secured cluster of one manager and two data nodes, on 2.19.1', () => {
  cleanUpClusters();
  let cluster;
  const names = (objects) => objects.map(({ metadata }) => metadata.name);
  const health = (expected, seconds) =>
    cluster.until(`health ${expected}`, ({ status }) => status.health === expected, { seconds });

  before(async () => {
    cluster = await givenCluster({ pools: [pool('manager', 1, ['cluster_manager']), pool('data', 2, ['data'])] });
    await eventually('the client Service', () => cluster.call('GET', '/'));
  });

  describe('once formed', () => {
    it('shows its state to kubectl get and kubectl wait', async () => {
      await cluster.kubectl(['wait', '--for=condition=Ready', 'opensearchcluster/search', '--timeout=10s']);
      await health('green', 30);
      const [heading, row] = (await cluster.kubectl(['get', 'opensearchclusters'])).split('\n');
      expect(heading).to.match(/HEALTH +NODES +VERSION +PHASE +READY +REASON +OPERATION/);
      expect(row).to.match(/^search +green +3(\/3)? +2\.19\.1 +\w+/);
      expect(await cluster.members()).to.eql(['search-data-0', 'search-data-1', 'search-manager-0']);
      expect((await cluster.status()).clusterUUID).to.equal(await cluster.uuid());
    });

    it('has a Job whose log tells a person how it formed', async () => {
      const log = await cluster.jobLogs('join');
      expect(log).to.match(/join/i);
      expect(log).not.to.match(/^\{/m);
      expect(log).not.to.include(await cluster.secret('search-admin-password', 'password'));
    });

    it('answers 401 without credentials and to admin:admin, and has no demo user', async () => {
      for (const auth of [null, 'admin:admin', 'kibanaserver:kibanaserver']) {
        expect((await cluster.request('GET', '/', undefined, { auth })).status, String(auth)).to.equal(401);
      }
      expect(await cluster.call('GET', '/_plugins/_security/api/internalusers')).to.have.all.keys('admin');
    });

    it('serves a certificate that verifies under every DNS name of its Services, and no other', async () => {
      const services = names(await cluster.list('services'));
      expect(services).to.have.members(['search', 'search-discovery', 'search-manager', 'search-data']);
      for (const service of services) {
        const short = `${service}.${cluster.namespace}`;
        for (const servername of [service, short, `${short}.svc`, `${short}.svc.cluster.local`]) {
          await cluster.call('GET', '/', undefined, { host: `${short}.svc`, servername });
        }
      }
      const refusal = await cluster
        .call('GET', '/', undefined, { servername: 'other.example' })
        .catch((error) => error);
      expect(refusal.code).to.equal('ERR_TLS_CERT_ALTNAME_INVALID');
    });

    it('keeps clients off the dedicated manager', async () => {
      const answered = new Set();
      for (let turn = 0; turn < 30; turn++) answered.add((await cluster.call('GET', '/')).name);
      expect([...answered]).to.have.members(['search-data-0', 'search-data-1']);
    });

    it('runs without mmap, and says so, exactly where vm.max_map_count is too low', async () => {
      const limit = await cluster.kubectl(['exec', 'search-data-0', '--', 'cat', '/proc/sys/vm/max_map_count']);
      const tooLow = Number(limit) < 262_144;
      const { nodes } = await cluster.call('GET', '/_nodes/search-data-0/settings?flat_settings');
      expect(Object.values(nodes)[0].settings['node.store.allow_mmap'] === 'false').to.equal(tooLow);
      await (tooLow ? cluster.reports : cluster.stopsReporting)(/vm\.max_map_count/, { seconds: 10 });
    });

    it("gives a worker's token its own result, and no Secret, pod or other ConfigMap", async () => {
      const observer = (await cluster.workerPods('observe')).find(isPodReady);
      await cluster.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'not-yours' } });
      const account = '/var/run/secrets/kubernetes.io/serviceaccount';
      async function askInPod(method, url, account) {
        const token = process.getBuiltinModule('fs').readFileSync(`${account}/token`, 'utf8');
        const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
        const headers = { authorization: `Bearer ${token}`, 'content-type': type };
        console.log((await fetch(url, { method, headers, body: method === 'GET' ? undefined : '{}' })).status);
      }
      const statusOf = async (method, path) => {
        const url = `https://kubernetes.default.svc/api/v1/namespaces/${cluster.namespace}/${path}?dryRun=All`;
        const script = `(${askInPod})(...${JSON.stringify([method, url, account])})`;
        const command = ['env', `NODE_EXTRA_CA_CERTS=${account}/ca.crt`, 'node', '-e', script];
        return Number(await cluster.kubectl(['exec', observer.metadata.name, '--', ...command]));
      };
      expect(await statusOf('PATCH', `configmaps/${observer.metadata.labels['job-name']}`)).to.equal(200);
      for (const [method, path] of [
        ['GET', 'secrets/search-admin-password'],
        ['GET', 'secrets'],
        ['GET', 'pods'],
        ['PATCH', 'pods/search-data-0'],
        ['DELETE', 'pods/search-data-0'],
        ['PATCH', 'configmaps/not-yours'],
        ['POST', 'configmaps'],
      ]) {
        expect(await statusOf(method, path), `${method} ${path}`).to.equal(403);
      }
    });

    it('causes no write but the Lease while idle, even when it is reconciled again', async function () {
      needsSandbox(this);
      const ours = ({ namespace }) => [cluster.namespace, OPERATOR_NAMESPACE, undefined].includes(namespace);
      const writesSince = (time) => writesByPods().filter((write) => write.at > time && ours(write));
      const butLease = (writes) => writes.filter(({ resource }) => resource !== 'leases');
      await eventually('the last writes of forming', () => butLease(writesSince(Date.now() - 5000)).length === 0);

      const start = Date.now();
      await cluster.kubectl(['annotate', 'opensearchcluster/search', 'example.com/note=look-again']);
      await throughout(25, () => expect(butLease(writesSince(start))).to.eql([]));
      expect(writesSince(start), 'renewals of the Lease').not.to.be.empty;
    });

    it('follows a change of health within 10 s', async () => {
      await cluster.createIndex('greedy', { number_of_replicas: 5 }, { wait: false });
      await health('yellow', 10);
      await cluster.call('DELETE', '/greedy');
      await health('green', 10);
    });

    it('still follows health after the API server has restarted', async function () {
      needsSandbox(this);
      await restartApiServer();
      await cluster.createIndex('greedy', { number_of_replicas: 5 }, { wait: false });
      await health('yellow', 90);
      await cluster.call('DELETE', '/greedy');
      await health('green', 30);
    });
  });

  describe('when scaled', () => {
    it('goes from 2 to 4 data nodes and back with no write lost, and is never red', async () => {
      const witness = await cluster.startWitness();
      await cluster.scale('data', 4);
      expect(await cluster.members()).to.have.length(5);
      await eventually('shards on both new nodes', async () => {
        const holders = (await cluster.shards(witness.index)).map(({ node }) => node);
        return holders.includes('search-data-2') && holders.includes('search-data-3');
      });
      await cluster.scale('data', 2);

      const report = await witness.stop();
      expect(report).to.include(UNHARMED);
      expect(report.acknowledged).to.be.above(20);
      expect(await cluster.members()).to.eql(['search-data-0', 'search-data-1', 'search-manager-0']);
      expect(names(await cluster.list('persistentvolumeclaims'))).not.to.include('data-search-data-3');
      expect(await cluster.leftovers()).to.eql([]);
    });

    it('names the index that blocks a drain, removes nothing, and cancels when the spec is put back', async () => {
      await cluster.createIndex('orders', { number_of_replicas: 1 });
      const before = (await cluster.pods('data')).map(({ metadata }) => metadata.uid);
      await cluster.resize('data', 1);
      await cluster.reports(/^Stalled .*orders/);
      expect((await cluster.get('statefulsets', 'search-data')).spec.replicas).to.equal(2);

      await cluster.scale('data', 2);
      expect((await cluster.pods('data')).map(({ metadata }) => metadata.uid)).to.eql(before);
      expect(await cluster.leftovers()).to.eql([]);
      await cluster.call('DELETE', '/orders');
    });

    it('finishes a drain, one worker at a time, though the controller and the worker are killed in it', async function () {
      needsSandbox(this);
      const throttle = (rate) =>
        cluster.call('PUT', '/_cluster/settings', { persistent: { 'indices.recovery.max_bytes_per_sec': rate } });
      const isMoving = async () => (await cluster.shards('ballast')).some(({ state }) => state === 'RELOCATING');
      const drainWorker = async () => (await cluster.workerPods('drain')).find(isWorking);
      // Eight megabytes on each node that no compression shrinks keep the drain going until the throttle is lifted.
      await cluster.call('PUT', '/ballast?wait_for_active_shards=all', {
        settings: { number_of_shards: 2, number_of_replicas: 0, 'routing.allocation.total_shards_per_node': 1 },
        mappings: { enabled: false },
      });
      for (const id of range(16))
        await cluster.call('PUT', `/ballast/_doc/${id}`, { noise: randomBytes(2 ** 20).toString('base64') });
      await cluster.call('POST', '/ballast/_flush');
      await cluster.call('PUT', '/ballast/_settings', { 'routing.allocation.total_shards_per_node': null });
      await throttle('40kb');
      const witness = await cluster.startWitness({ replicas: 0 });
      const stopWatching = watchDrainWorkers(cluster);

      await cluster.resize('data', 1);
      await eventually('a shard to be moving', isMoving);
      const first = await eventually('the drain worker', drainWorker);
      const drains = names(await cluster.jobs('drain'));
      const leader = async () =>
        (
          await cluster.kubectl(['get', 'leases', '-n', OPERATOR_NAMESPACE, '-o', 'jsonpath={..holderIdentity}'])
        ).trim();
      const deposed = await leader();
      expect(await killController()).to.be.above(0);
      await eventually('a new leader', async () => ![deposed, ''].includes(await leader()), { seconds: 90 });
      await throughout(5, async () =>
        expect(drains, 'the new leader adopts the Job').to.include.members(names(await cluster.jobs('drain'))),
      );

      expect(await killContainers(first)).to.equal(1);
      await eventually(
        'another worker',
        async () => ![undefined, first.metadata.uid].includes((await drainWorker())?.metadata.uid),
        { seconds: 90 },
      );
      expect(await isMoving(), 'both were killed in mid-drain').to.equal(true);
      await throttle(null);
      await cluster.ready();

      expect(Math.max(...(await stopWatching()).map((workers) => workers.length)), 'workers at once').to.equal(1);
      expect(await witness.stop()).to.include(UNHARMED);
      await cluster.call('POST', '/ballast/_refresh');
      expect(await cluster.count('ballast')).to.equal(16);
      expect(await cluster.members()).to.eql(['search-data-0', 'search-manager-0']);
      expect(await cluster.leftovers()).to.eql([]);
    });
  });

  describe('when everything goes at once', () => {
    let uuid;
    before(async () => {
      await cluster.ready();
      uuid = await cluster.uuid();
      await cluster.createIndex('kept', { number_of_shards: 2, number_of_replicas: 0 });
      await cluster.addDocuments('kept', 100);
    });

    async function expectTheSameCluster() {
      await eventually('every document', async () => (await cluster.count('kept')) === 100, { seconds: 240 });
      await cluster.ready();
      expect(await cluster.uuid()).to.equal(uuid);
      expect((await cluster.status()).clusterUUID).to.equal(uuid);
    }

    it('returns unaided as the same cluster after every pod is deleted (F2)', async () => {
      await cluster.kubectl(['delete', 'pods', '--all']);
      await expectTheSameCluster();
    });

    it('resumes with the same UUID, documents and password when the resource is deleted and applied again (F3)', async () => {
      const { spec } = await cluster.resource();
      const password = await cluster.secret('search-admin-password', 'password');
      await cluster.kubectl(['delete', 'opensearchcluster/search']);
      await eventually('the pods to go', async () => (await cluster.pods()).length === 0, { seconds: 120 });
      await cluster.apply({ ...cluster.manifest, spec });
      await expectTheSameCluster();
      expect(await cluster.secret('search-admin-password', 'password')).to.equal(password);
    });
  });
});

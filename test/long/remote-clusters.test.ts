import { X509Certificate } from 'node:crypto';
import { expect } from 'chai';
import { createCa } from '../../controller/security/issue.ts';
import { annotations, labels } from '../../shared/names.ts';
import { lives, secret } from '../harness/certificates.ts';
import type { Cluster } from '../harness/cluster.ts';
import { applyCluster, cleanUpClusters, pool } from '../harness/given.ts';
import { outline, plugin } from '../harness/plugin.ts';
import { eventually, throughout } from '../harness/wait.ts';

/** Each version is once the caller and once the remote. The pairs run side by side. */
const PAIRS = [
  { caller: '2.19.1', remote: '3.5.0', remoteNodes: 1 },
  { caller: '3.5.0', remote: '2.19.1', remoteNodes: 1 },
];

const DOCUMENTS = 25;
const quickRotation = { security: { tls: { caOverlap: '1s' } } };

interface Pair {
  search: Cluster;
  logs: Cluster;
}

const linkIs = (cluster: Cluster, field: string, state: string, seconds = 90) =>
  cluster.until(
    `${field} to be ${state}`,
    ({ metadata, status }) =>
      status.observedGeneration === metadata.generation && status[field]?.[0].state === state && status[field][0],
    { seconds },
  );

const searchLogs = (search: Cluster, query = '', overrides = {}) =>
  search.request('GET', `/logs:events/_search?size=${DOCUMENTS}${query}`, undefined, overrides);

async function findsAll(search: Cluster, query = '', overrides = {}) {
  const { body } = await searchLogs(search, query, overrides);
  expect(body.hits?.hits, JSON.stringify(body)).to.have.length(DOCUMENTS);
  return true;
}

const remoteSettings = async (search: Cluster) =>
  Object.keys((await search.call('GET', '/_cluster/settings?flat_settings')).persistent).filter((key) =>
    key.startsWith('cluster.remote.'),
  );

/** A change of compression makes the node close its connections, so the next search needs a new TLS handshake. */
async function reconnect(search: Cluster) {
  for (const value of [true, null])
    await search.call('PUT', '/_cluster/settings', { persistent: { 'cluster.remote.logs.transport.compress': value } });
}

const transportCa = (cluster: Cluster) => cluster.secret(`${cluster.name}-transport-cert`, 'ca.crt');
const nodeFile = (cluster: Cluster, file: string) => cluster.secret(`${cluster.name}-security-node`, file);
const isSignedBy = (pem: string, ca: string) => new X509Certificate(pem).verify(new X509Certificate(ca).publicKey);

const askForRotation = (cluster: Cluster) =>
  cluster.kubectl(['annotate', 'opensearchclusters', cluster.name, `${annotations.rotateCa}=1`]);

/** The body of every private key in the namespace, whether it is a file or a part of the security state. */
async function keysIn(cluster: Cluster) {
  const texts = (await cluster.list('secrets')).flatMap(({ data }) => Object.values<string>(data));
  const all = texts.map((text) => Buffer.from(text, 'base64').toString().replaceAll('\\n', '\n')).join('\n');
  return [...all.matchAll(/BEGIN PRIVATE KEY-----([^-]+)/g)].map(([, body]) => body);
}

async function pause(cluster: Cluster, paused: boolean) {
  await cluster.patch({ paused });
  await cluster.until(
    'the edit to be seen',
    ({ metadata, status }) => status.observedGeneration === metadata.generation,
  );
}

describe('search across clusters', () => {
  cleanUpClusters({ story: true });
  let pairs: Pair[];
  const forBoth = (story: (pair: Pair) => Promise<unknown>) => async () => void (await Promise.all(pairs.map(story)));

  before(async () => {
    pairs = await Promise.all(
      PAIRS.map(async ({ caller, remote, remoteNodes }) => {
        const pools = [pool('nodes', remoteNodes)];
        const logs = await applyCluster({ name: 'logs', version: remote, pools, spec: quickRotation });
        const remoteClusters = [{ name: 'logs', clusterRef: { name: 'logs', namespace: logs.namespace } }];
        const search = await applyCluster({ version: caller, spec: { ...quickRotation, remoteClusters } });
        await Promise.all([logs.ready({ seconds: 240 }), search.ready({ seconds: 240 })]);
        await eventually('the client Service', () => logs.call('GET', '/'));
        await logs.createIndex('events', { number_of_shards: 2, number_of_replicas: remoteNodes - 1 });
        await logs.addDocuments('events', DOCUMENTS);
        return { search, logs };
      }),
    );
  });

  it(
    'connects to nothing, and trusts nothing, without consent',
    forBoth(async ({ search, logs }) => {
      await linkIs(search, 'remoteClusters', 'RemoteNotAllowed');
      expect(await search.condition('RemoteClustersReady')).to.include({ status: 'False', reason: 'RemoteNotAllowed' });
      expect(await eventually('the client Service', () => remoteSettings(search))).to.eql([]);
      expect(await nodeFile(search, 'transport-ca.crt')).to.equal(await transportCa(search));
      expect(await nodeFile(logs, 'transport-ca.crt')).to.equal(await transportCa(logs));
    }),
  );

  it(
    'searches the remote once it agrees, which restarts only the remote, as the plan says',
    forBoth(async ({ search, logs }) => {
      const before = await lives(search);
      const pods = (await logs.pods()).map(({ metadata }) => metadata);
      const allowRemoteClusters = [{ name: 'search', namespace: search.namespace }];
      const { apiVersion, kind, spec } = await logs.resource();
      const input = { apiVersion, kind, metadata: { name: 'logs' }, spec: { ...spec, allowRemoteClusters } };
      const { stdout, stderr } = await plugin(['plan', '-n', logs.namespace, '-f', '-', '-o', 'json'], { input });
      const [plan] = JSON.parse(stdout || JSON.stringify(stderr)).clusters;
      expect(outline(plan)).to.include.members(pods.map(({ name }) => `Restart ${name}`));

      await logs.patch({ allowRemoteClusters });
      await linkIs(logs, 'allowRemoteClusters', 'Trusted', 240);
      await linkIs(search, 'remoteClusters', 'Connected', 60);
      await Promise.all([logs.ready(), search.ready()]);
      await findsAll(search);
      await findsAll(search, '&ccs_minimize_roundtrips=false');
      expect(await lives(search)).to.eql(before);
      expect(await search.condition('RemoteClustersReady')).to.include({ status: 'True' });
    }),
  );

  it(
    'gives neither side a key of the other, nor its CA on the HTTP port',
    forBoth(async ({ search, logs }) => {
      for (const [own, other] of [
        [search, logs],
        [logs, search],
      ]) {
        expect(await nodeFile(own, 'transport-ca.crt')).to.include(await transportCa(other));
        expect(await nodeFile(own, 'http-ca.crt')).to.equal(await own.secret(`${own.name}-ca`, 'ca.crt'));
        const theirs = await keysIn(other);
        expect(theirs).to.not.be.empty;
        expect((await keysIn(own)).filter((key) => theirs.includes(key))).to.have.length(0);
      }
    }),
  );

  it(
    "gives a user the roles that the remote maps to the user's backend role",
    forBoth(async ({ search, logs }) => {
      const password = `Pw-${crypto.randomUUID()}`;
      const api = '/_plugins/_security/api';
      await search.call('PUT', `${api}/internalusers/ann`, { password, backend_roles: ['analysts'] });
      const asAnn = { auth: `ann:${password}` };
      expect((await searchLogs(search, '', asAnn)).status).to.equal(403);
      const permissions = {
        index_patterns: ['events'],
        allowed_actions: ['read', 'indices:admin/shards/search_shards'],
      };
      await logs.call('PUT', `${api}/roles/events-reader`, { index_permissions: [permissions] });
      await logs.call('PUT', `${api}/rolesmapping/events-reader`, { backend_roles: ['analysts'] });
      await eventually('the role to apply', () => findsAll(search, '', asAnn), { seconds: 10 });
      await findsAll(search, '&ccs_minimize_roundtrips=false', asAnn);
    }),
  );

  it(
    'follows a rotation of both CAs, and serves a new certificate only once the other side trusts it',
    forBoth(async ({ search, logs }) => {
      const before = await Promise.all([search, logs].map(lives));
      const [oldOfSearch, oldOfLogs] = await Promise.all([search, logs].map(transportCa));
      await pause(search, true);
      await askForRotation(logs);
      await logs.until(
        'the HTTP port to switch',
        async () => !isSignedBy(await nodeFile(logs, 'http-tls.crt'), oldOfLogs),
      );
      await logs.ready();
      expect(isSignedBy(await nodeFile(logs, 'transport-tls.crt'), oldOfLogs)).to.equal(true);

      await pause(search, false);
      await askForRotation(search);
      let handshakes = 0;
      async function isOver() {
        await reconnect(search);
        await findsAll(search);
        handshakes++;
        const trusted = await Promise.all([search, logs].map((one) => nodeFile(one, 'transport-ca.crt')));
        return [oldOfSearch, oldOfLogs].every((old) => !trusted.join('').includes(old));
      }
      for (const end = Date.now() + 180_000; !(await isOver()); await throughout(2, () => findsAll(search)))
        expect(Date.now(), 'the time at which both old CAs are dropped').to.be.below(end);
      await Promise.all([logs.ready(), search.ready()]);
      await isOver();
      console.log(`      ${handshakes} searches on new connections, and none failed.`);
      expect(await Promise.all([search, logs].map(lives))).to.eql(before);
    }),
  );

  it(
    'refuses searches on open connections when consent is taken back, although the caller is paused',
    forBoth(async ({ search, logs }) => {
      const before = await lives(logs);
      await search.patch({ clusterSettings: { 'cluster.remote.logs.transport.ping_schedule': '30s' } });
      await search.ready();
      await pause(search, true);
      await findsAll(search);
      const startedAt = Date.now();
      await logs.patch({ allowRemoteClusters: null });
      await eventually('a refusal', async () => (await searchLogs(search)).status !== 200, {
        seconds: 60,
        everyMs: 250,
      });
      console.log(`      The remote refused searches after ${Date.now() - startedAt} ms.`);
      await logs.ready();
      expect((await search.call('GET', '/_remote/info')).logs).to.include({ connected: true });
      for (const query of ['', '&ccs_minimize_roundtrips=false']) {
        const { status, text } = await searchLogs(search, query);
        console.log(`      ${status} ${text.slice(0, 300)}`);
        expect(status).to.be.at.least(400);
      }
      expect(await nodeFile(logs, 'transport-ca.crt')).to.not.include(await transportCa(search));
      expect(await lives(logs)).to.eql(before);
      expect(await logs.condition('RemoteClustersReady')).to.equal(undefined);

      await pause(search, false);
      await linkIs(search, 'remoteClusters', 'RemoteNotAllowed');
      await search.ready();
      expect(await remoteSettings(search)).to.eql([]);
      expect(await search.call('GET', '/_remote/info')).to.eql({});
      expect(await nodeFile(search, 'transport-ca.crt')).to.not.include(await transportCa(logs));
    }),
  );

  /** The test's own second Service stands for a load balancer, whose name no certificate has by itself. */
  const hostOf = (logs: Cluster) => `door.${logs.namespace}.svc`;
  const allowedElsewhere = (logs: Cluster) => [{ name: 'search', caSecret: { name: 'their-ca' }, host: hostOf(logs) }];

  it(
    'links clusters by an address and Secrets with their CAs, and restarts neither',
    forBoth(async ({ search, logs }) => {
      const before = await Promise.all([search, logs].map(lives));
      const selector = { [labels.cluster]: 'logs', [labels.client]: 'true' };
      const door = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'door' } };
      await logs.apply({ ...door, spec: { selector, ports: [{ port: 9443, targetPort: 9300 }] } });
      await logs.apply(secret('their-ca', { 'ca.crt': await transportCa(search) }));
      await logs.patch({ allowRemoteClusters: allowedElsewhere(logs) });
      const address = `${hostOf(logs)}:9443`;
      await search.patch({ remoteClusters: [{ name: 'logs', address, caSecret: { name: 'their-ca' } }] });
      await linkIs(search, 'remoteClusters', 'SecretMissing');
      await search.apply(secret('their-ca', { 'ca.crt': await transportCa(logs) }));
      expect(await linkIs(search, 'remoteClusters', 'Connected')).to.include({ address });
      await Promise.all([logs.ready(), search.ready()]);
      await findsAll(search);
      expect(await Promise.all([search, logs].map(lives))).to.eql(before);
    }),
  );

  it(
    'shows that a remote elsewhere has taken its consent back, and given it again',
    forBoth(async ({ search, logs }) => {
      await logs.patch({ allowRemoteClusters: null });
      const { message } = await linkIs(search, 'remoteClusters', 'RemoteUnreachable', 60);
      expect(message).to.include('does not accept the subjects');
      await logs.patch({ allowRemoteClusters: allowedElsewhere(logs) });
      await linkIs(search, 'remoteClusters', 'Connected');
      await findsAll(search);
    }),
  );

  it(
    "restarts the remote to end a caller's connections, if another caller has the same subjects",
    forBoth(async ({ search, logs }) => {
      await logs.ready();
      await logs.apply(secret('other-ca', { 'ca.crt': (await createCa('other', Date.now())).cert }));
      const other = { name: 'other', caSecret: { name: 'other-ca' }, nodesDn: ['CN=search,OU=search'] };
      await logs.patch({ allowRemoteClusters: [other] });
      await logs.ready({ seconds: 240 });
      expect((await searchLogs(search)).status).to.be.at.least(400);
      const { message } = await linkIs(search, 'remoteClusters', 'RemoteUnreachable', 60);
      expect(message).to.include('cannot connect');
      expect(await eventually('the client Service', () => logs.count('events'))).to.equal(DOCUMENTS);
    }),
  );
});

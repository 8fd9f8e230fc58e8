import { createHmac, randomBytes, X509Certificate } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { createCa, DAY_MS } from '../../controller/security/issue.ts';
import { annotations } from '../../shared/names.ts';
import { everyNodeServes, secret } from '../harness/certificates.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { declare, listOf, objectsIn } from '../harness/objects.ts';
import { plugin } from '../harness/plugin.ts';
import { eventually } from '../harness/wait.ts';

const [BUCKETS, RATE, NUMBER] = ['search.max_buckets', 'indices.recovery.max_bytes_per_sec', 'cluster.metadata.number'];
const AWARENESS = 'cluster.routing.allocation.awareness.attributes';
/** OpenSearch accepts this one, and hides it from `GET _cluster/settings`. */
const HIDDEN = 'plugins.security.unsupported.passive_intertransport_auth_initially';
const PRIMARIES = 'cluster.routing.allocation.node_initial_primaries_recoveries';

const KEY = randomBytes(64);

function files(signing_key: string) {
  const http_authenticator = { type: 'jwt', challenge: false, config: { signing_key } };
  const jwt = { order: 1, http_authenticator, authentication_backend: { type: 'noop' } };
  return secret('files', { 'config.yml': stringify({ config: { dynamic: { authc: { jwt } } } }) });
}

function token() {
  const signed = [{ alg: 'HS512' }, { sub: 'ada' }].map((part) =>
    Buffer.from(JSON.stringify(part)).toString('base64url'),
  );
  return [...signed, createHmac('sha512', KEY).update(signed.join('.')).digest('base64url')].join('.');
}

describe('settings, passwords and certificates on 3.5.0', () => {
  cleanUpClusters();
  const declared = [
    declare('Role', 'reader', { clusterPermissions: ['cluster_monitor'] }),
    declare('User', 'ada', { passwordFrom: { name: 'ada', key: 'password' } }),
    declare('UserRoleBinding', 'readers', { users: ['ada'], roles: ['reader'] }),
    declare('ComponentTemplate', 'small', { template: { settings: { number_of_replicas: 0 } } }),
    declare('Index', 'orders', { settings: { number_of_replicas: 0 } }),
  ];
  let cluster;

  const eventsOf = async (reason: string) =>
    (await cluster.list('events', '')).filter((event) => event.reason === reason);
  const settings = () => cluster.call('GET', '/_cluster/settings?flat_settings');

  before(async () => {
    cluster = await givenCluster({
      name: 'demo',
      version: '3.5.0',
      objects: [files(KEY.toString('base64')), secret('ada', { password: 'her password' }), listOf(declared)],
      spec: {
        clusterSettings: { [BUCKETS]: 4321, [RATE]: '77MB', [NUMBER]: 1.5, [AWARENESS]: [], [HIDDEN]: false },
        security: { config: { securityConfigSecret: { name: 'files' } }, tls: { caOverlap: '5s' } },
      },
    });
    await objectsIn(cluster).reach('Synced', declared);
    await eventually('the client Service', settings);
  });

  it('puts back a setting that is changed in either layer, says so, and then rests (F51)', async () => {
    const before = await settings();
    expect(before.persistent).not.to.have.property(HIDDEN);
    const [persistent, transient] = [{ [BUCKETS]: 1 }, { [RATE]: '1mb', 'cluster.metadata.theirs': 'x' }];
    await cluster.call('PUT', '/_cluster/settings', { persistent, transient });
    const event = await eventually('an Event', async () => (await eventsOf('Drifted'))[0], { seconds: 30 });
    expect(event.message).to.include(BUCKETS).and.include(RATE).and.not.include(HIDDEN);
    await eventually('the repair', async () => (await settings()).persistent[BUCKETS] === '4321', { seconds: 20 });
    expect(await settings()).to.eql({ ...before, transient: { ...before.transient, 'cluster.metadata.theirs': 'x' } });

    await cluster.ready();
    await sleep(2000);
    const { metadata } = await cluster.resource();
    await sleep(17_000);
    expect((await cluster.resource()).metadata.resourceVersion).to.equal(metadata.resourceVersion);
    expect(await cluster.jobs('settings')).to.have.length(2);
  });

  it('refuses a malformed signing key, as plan does, and keeps the domain that works (F98)', async () => {
    const bad = files('hunter2 is no Base64');
    const input = [cluster.manifest, bad].map((one) => stringify(one)).join('---\n');
    const { code, stdout } = await plugin(['plan', '-n', cluster.namespace, '-f', '-'], { input });
    expect(stdout.replace(/\s+/g, ' ')).to.include('signing_key: must be Base64');
    expect(code).not.to.equal(0);
    await cluster.apply(bad);
    await cluster.reports(/SecretInvalid.*authc.jwt.http_authenticator.config.signing_key: must be/, { seconds: 15 });
    const bearer = { auth: null, headers: { authorization: `Bearer ${token()}` } };
    expect((await cluster.call('GET', '/_plugins/_security/authinfo', undefined, bearer)).user_name).to.equal('ada');
    const log = await cluster.kubectl(['logs', 'demo-nodes-0']);
    expect(JSON.stringify([stdout, log, await cluster.status(), await cluster.list('events', '')])).not.to.include(
      'hunter2',
    );
    await cluster.apply(files(KEY.toString('base64')));
    await cluster.ready();
  });

  it("lets kubectl wait for the admin's new password, also while an entry of the files is refused (F93)", async () => {
    async function change() {
      const password = randomBytes(16).toString('hex');
      const patch = ['-p', JSON.stringify({ stringData: { password } }), '-o', 'jsonpath={.metadata.resourceVersion}'];
      const version = await cluster.kubectl(['patch', 'secret', 'demo-admin-password', ...patch]);
      const wait = `--for=jsonpath={.status.adminPasswordVersion}=${version}`;
      await cluster.kubectl(['wait', 'opensearchcluster/demo', wait, '--timeout=30s']);
      expect((await cluster.request('GET', '/', undefined, { auth: `admin:${password}` })).status).to.equal(200);
      expect(await cluster.condition('AdminPasswordReady')).to.include({ status: 'True' });
    }
    await change();
    const setRoles = (text: string | null) => {
      const data = { 'roles.yml': text && Buffer.from(text).toString('base64') };
      return cluster.kubectl(['patch', 'secret', 'files', '--type=merge', '-p', JSON.stringify({ data })]);
    };
    await setRoles('all_access: {}');
    await change();
    await cluster.reports(/SecurityConfigRefused/, { seconds: 10 });
    await setRoles(null);
    await cluster.ready();
  });

  it('announces a rotation of an old CA 30 days ahead, and meanwhile renews under that CA (F92)', async () => {
    // The same key in a certificate with 100 days left makes the CA old.
    const text = await cluster.secret('demo-security-state', 'state.json');
    const { authority } = JSON.parse(text);
    const { cert: old } = await createCa('demo', Date.now(), 100 * DAY_MS, authority.key);
    const stringData = { 'state.json': text.replaceAll(JSON.stringify(authority.cert), JSON.stringify(old)) };
    await cluster.kubectl(['patch', 'secret', 'demo-security-state', '-p', JSON.stringify({ stringData })]);
    const { message } = await cluster.reports(/CaChanging/, { seconds: 15 });
    expect(Date.parse(/From (\S+),/.exec(message)[1])).to.be.closeTo(Date.now() + 30 * DAY_MS, 60_000);

    await cluster.patch({ security: { tls: { http: { duration: '1h' } } } });
    await everyNodeServes(cluster, 'a short certificate', ({ validToDate }) => +validToDate < Date.now() + DAY_MS, 30);
    await cluster.ready();
    expect((await cluster.request('GET', '/', undefined, { ca: authority.cert })).status).to.equal(200);
    expect(await cluster.condition('CaChanging')).to.include({ message });

    await cluster.kubectl(['annotate', 'opensearchcluster', 'demo', `${annotations.rotateCa}=now`]);
    const { publicKey } = new X509Certificate(old);
    await everyNodeServes(cluster, 'a certificate of the new CA', (served) => !served.verify(publicKey), 40);
    await cluster.stopsReporting(/CaChanging/, { seconds: 10 });
    const events = (await eventsOf('CaChanging')).map((event) => event.message);
    expect(events).to.have.length(2).and.include(message);
    await eventually(
      'the old CA to be dropped',
      async () => !(await cluster.secret('demo-ca', 'ca.crt')).includes(old),
    );
    await cluster.ready();
  });

  it('shows no drift while the shards of a restarted node recover (F97)', async () => {
    const [cert, key] = await Promise.all(
      ['tls.crt', 'tls.key'].map((file) => cluster.secret('demo-admin-cert', file)),
    );
    const { host: servername } = await cluster.endpoint();
    async function asAdmin(method: string, path: string, body?: object) {
      const [{ status }] = await cluster.pods();
      return cluster.request(method, path, body, {
        host: status.podIP,
        servername,
        auth: null,
        clientCertificate: { cert, key },
      });
    }
    const limitRecoveries = (most: number | null) =>
      asAdmin('PUT', '/_cluster/settings', { persistent: { [PRIMARIES]: most } });
    const counts = async () => [(await cluster.jobs('objects')).length, (await eventsOf('Drifted')).length];
    const before = await counts();

    expect((await limitRecoveries(0)).status).to.equal(200);
    await cluster.kubectl(['delete', 'pod', 'demo-nodes-0', '--grace-period=2']);
    await eventually('a red cluster', async () => (await asAdmin('GET', '/_cluster/health')).body.status === 'red');
    await cluster.until('the observer to see it', ({ status }) => status.health === 'red', { seconds: 30 });
    // Each read takes the plugin's time-out of 10 s, and the observer reads three files.
    const [reply] = await Promise.all([asAdmin('GET', '/_plugins/_security/api/roles'), sleep(42_000)]);
    await limitRecoveries(null);
    await cluster.ready({ patient: true, seconds: 60 });
    await sleep(11_000);
    expect(await counts()).to.eql(before);
    expect(`${reply.status} ${JSON.stringify(reply.body)}`).to.match(/^500 .*while retrieving configuration/);
    expect(await cluster.jobLogs('observe')).not.to.match(/Changed: (?!setting)/);
  });
});

import { expect } from 'chai';
import { mapValues } from 'es-toolkit';
import { annotations } from '../../shared/names.ts';
import { everyNodeServes, lives, secret } from '../harness/certificates.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { declare, objectsIn } from '../harness/objects.ts';
import { pluginPath } from '../harness/plugin.ts';
import { PROJECT } from '../harness/process.ts';
import { startReader } from '../harness/reader.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';
import { blocksByHeading } from '../unit/docs/pages.ts';

const user = (name, spec = {}) =>
  declare('User', name, { opensearchCluster: { name: 'logs' }, connectionSecret: { name: `${name}-login` }, ...spec });

describe('docs/applications.md', () => {
  cleanUpClusters();
  const sections = blocksByHeading('docs/applications.md');
  let cluster, objects, reader, nodes;

  const follow = (heading) => reader.follow(sections.get(heading));
  async function filesOf(name) {
    const found = await cluster.get('secrets', name);
    return found && mapValues(found.data, (value: string) => atob(value));
  }
  const publishedCa = async () => (await cluster.get('configmaps', 'logs-ca')).data['ca.crt'];
  /** With nothing but what the Secret holds. */
  async function logIn({ host, port, username, password, 'ca.crt': ca }) {
    const endpoint = { host, port: Number(port), ca, auth: `${username}:${password}` };
    return (await cluster.request('GET', '/_plugins/_security/authinfo', undefined, endpoint)).status;
  }
  const log = async () => (await cluster.kubectl(['logs', 'shop'])).trim().split('\n');
  /** Any change to a pod makes its kubelet refresh the volumes at once, and not within a minute or two. */
  const refreshVolumes = () => cluster.kubectl(['annotate', 'pod', 'shop', '--overwrite', `refreshed=${Date.now()}`]);
  async function storesAgain() {
    const before = (await log()).length;
    await eventually('a new order', async () => (await log()).slice(before).some((line) => /^Stored/.test(line)), {
      seconds: 30,
    });
  }

  before(async function () {
    needsSandbox(this);
    expect([...sections.keys()]).to.eql([
      'Create the user',
      'Run the application',
      'Rotate the password',
      'The CA alone',
    ]);
    const spec = { security: { tls: { caOverlap: '15s' } } };
    cluster = await givenCluster({ name: 'logs', version: '3.5.0', spec });
    objects = objectsIn(cluster);
    nodes = await lives(cluster);
    reader = await startReader(cluster.namespace, [
      // The sandbox has no route to a registry, and the checkout has both packages.
      [/^npm install .*/gm, `ln -s ${PROJECT}/node_modules`],
      ['npx esbuild', 'node_modules/.bin/esbuild'],
      ['kubectl opensearch', `${process.execPath} ${pluginPath()}`],
    ]);
  });
  after(() => reader?.close());

  it('gives a Secret that works as soon as the user is Ready', async () => {
    await follow('Create the user');
    const files = await filesOf('shop-opensearch');
    expect(await logIn(files)).to.equal(200);
    expect(files).to.include({ type: 'opensearch', uri: `https://logs.${cluster.namespace}.svc:9200` });
    expect((await cluster.get('opensearchusers', 'shop')).status.binding).to.eql({ name: 'shop-opensearch' });
  });

  it('runs the pod with the official client', async () => {
    await follow('Run the application');
    await storesAgain();
    expect((await log()).filter((line) => !line.startsWith('Stored order'))).to.eql([]);
    await cluster.call('POST', '/orders/_refresh');
    expect(await cluster.count('orders')).to.be.above(0);
  });

  it('rotates the password, which the pod follows, and shows it nowhere else', async () => {
    const old = await filesOf('shop-opensearch');
    await follow('Rotate the password');
    const rotated = await filesOf('shop-opensearch');
    expect([await logIn(rotated), await logIn(old)]).to.eql([200, 401]);
    await refreshVolumes();
    await storesAgain();
    const visible = await cluster.kubectl(['get', 'opensearch,configmaps,jobs,events', '-o', 'json']);
    expect(visible + (await cluster.jobLogs('objects')))
      .not.to.include(rotated.password)
      .and.not.include(old.password);
  });

  it('gives the CA alone, and both CAs before the node uses the new one', async () => {
    await follow('The CA alone');
    const old = await publishedCa();
    expect(await reader.follow([{ place: 'the test', language: 'sh', text: 'cat ca.crt\n' }])).to.equal(old);

    const [first] = await everyNodeServes(cluster, 'a certificate', () => true);
    await cluster.kubectl(['annotate', 'opensearchcluster', 'logs', `${annotations.rotateCa}=1`]);
    await eventually('both CAs', async () => (await filesOf('shop-opensearch'))['ca.crt'] !== old, { seconds: 15 });
    const both = await filesOf('shop-opensearch');
    expect(both['ca.crt'].match(/BEGIN CERT/g)).to.have.length(2);
    expect(both['ca.crt'])
      .to.include(old)
      .and.equal(await publishedCa());
    expect(await logIn(both)).to.equal(200);
    await everyNodeServes(cluster, 'a new certificate', ({ serialNumber }) => serialNumber !== first.serialNumber);
    expect(await logIn(both)).to.equal(200);

    await eventually('the old CA to go', async () => !(await filesOf('shop-opensearch'))['ca.crt'].includes(old));
    const after = await filesOf('shop-opensearch');
    expect([await logIn(after), await publishedCa()]).to.eql([200, after['ca.crt']]);
    expect(await lives(cluster), 'the node has not restarted').to.eql(nodes);

    // The client's open connection would outlast any CA, so the test ends it.
    await refreshVolumes();
    await cluster.kubectl(['delete', 'pod', 'logs-nodes-0', '--grace-period=2']);
    await eventually('the node', async () => (await logIn(after)) === 200, { seconds: 90 });
    await storesAgain();
    expect((await cluster.get('pods', 'shop')).status.containerStatuses[0].restartCount).to.equal(0);
  });

  it('keeps the password that works while OpenSearch refuses a new one', async () => {
    const passwordFrom = { name: 'chosen', key: 'password' };
    await objects.apply(secret('chosen', { password: 'the first' }), user('clerk', { passwordFrom }));
    await objects.reach('Synced', [user('clerk')]);
    await objects.apply(user('clerk', { passwordFrom, opendistroSecurityRoles: ['absent'] }));
    await objects.reach('RoleMissing', [user('clerk')]);
    await cluster.apply(secret('chosen', { password: 'the second' }));
    await throughout(6, async () => expect((await filesOf('clerk-login')).password).to.equal('the first'));
    expect(await logIn(await filesOf('clerk-login'))).to.equal(200);
    await objects.apply(user('clerk', { passwordFrom }));
    await objects.reach('Synced', [user('clerk')]);
    expect((await filesOf('clerk-login')).password).to.equal('the second');
    expect(await logIn(await filesOf('clerk-login'))).to.equal(200);
  });

  it('deletes the Secret with its user, and gives a retained user its password back', async () => {
    const [deleted, retained] = [user('temp'), user('kept', { deletionPolicy: 'Retain' })];
    await objects.apply(deleted, retained);
    await objects.reach('Synced', [deleted, retained]);
    const [temp, kept] = [await filesOf('temp-login'), await filesOf('kept-login')];
    await objects.remove(deleted, retained);
    expect([await filesOf('temp-login'), await logIn(temp)]).to.eql([undefined, 401]);
    expect([await filesOf('kept-login'), await logIn(kept)]).to.eql([kept, 200]);

    await cluster.kubectl(['delete', 'secret', 'kept-login']);
    await objects.apply(deleted, retained);
    await objects.reach('Synced', [deleted, retained]);
    expect(await filesOf('kept-login')).to.eql(kept);
    expect([await logIn(kept), await logIn(temp), await logIn(await filesOf('temp-login'))]).to.eql([200, 401, 200]);
    expect(reader.unusedSubstitutions()).to.eql([]);
  });
});

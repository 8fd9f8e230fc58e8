import { X509Certificate } from 'node:crypto';
import { expect } from 'chai';
import { everyNodeServes, lives, rotateCa, secret } from '../harness/certificates.ts';
import { applyCluster, cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { eventually } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';
import { authority, tlsFiles } from '../unit/security/pki.ts';

describe('generated certificates, one for each node, on 3.5.0', () => {
  cleanUpClusters({ story: true });
  const lasting = (duration) => ({ security: { tls: { http: { duration }, transport: { duration } } } });
  let cluster;

  before(async () => {
    const spec = { security: { tls: { caOverlap: '5s', transport: { perNode: true } } } };
    cluster = await givenCluster({ version: '3.5.0', pools: [pool('nodes', 2)], spec });
  });

  it('get a new CA with no outage and no restart', async () => {
    const [born, witness] = [await lives(cluster), await cluster.startWitness()];
    const { current } = await rotateCa(cluster);
    await everyNodeServes(cluster, 'a certificate of the new CA', (served) => served.verify(current.publicKey), 5);
    expect(await witness.stop()).to.include({ ...UNHARMED, failedWrites: 0 });
    expect(await lives(cluster)).to.eql(born);
  });

  it('are renewed after they have expired, and a node that could not start returns unaided (F17)', async () => {
    await cluster.patch(lasting('1m'));
    await everyNodeServes(cluster, 'a short-lived certificate', ({ validToDate }) => validToDate < Date.now() + 60_000);
    await cluster.patch({ paused: true });
    const failure = () =>
      cluster.request('GET', '/').then(
        () => '',
        ({ code }) => code,
      );
    await eventually('the expiry', async () => (await failure()) === 'CERT_HAS_EXPIRED', {
      seconds: 90,
      everyMs: 2000,
    });
    await cluster.kubectl(['delete', 'pod', 'search-nodes-1', '--grace-period=1']);
    const crashed = async () =>
      (await cluster.get('pods', 'search-nodes-1')).status.containerStatuses[0].restartCount > 0;
    await eventually('the node to refuse its certificate', crashed, { seconds: 90 });

    await cluster.patch({ paused: false, ...lasting(null) });
    await cluster.ready({ patient: true });
    await everyNodeServes(cluster, 'a valid certificate', ({ validToDate }) => validToDate > Date.now(), 5);
    expect(await cluster.members()).to.eql(['search-nodes-0', 'search-nodes-1']);
  });
});

describe("a user's own certificates, with keys in PKCS#1", () => {
  cleanUpClusters({ story: true });
  let cluster, ca;

  async function supply() {
    const files = await tlsFiles(ca, 'O=Example,CN=search', { names: [`search.${cluster.namespace}.svc`] });
    await cluster.apply(secret('mine', files));
    const { fingerprint256 } = new X509Certificate(files['tls.crt']);
    return (served) => served.fingerprint256 === fingerprint256;
  }

  before(async () => {
    const own = { generate: false, secret: { name: 'mine' } };
    ca = await authority('Example');
    cluster = await applyCluster({ spec: { security: { tls: { http: own, transport: own } } } });
    await cluster.reports(/SecretMissing.*"mine"/);
    await supply();
    await cluster.ready();
  });

  it('are served when their Secret is updated, with no restart (F18)', async () => {
    const born = await lives(cluster);
    await everyNodeServes(cluster, 'the new certificate', await supply());
    await cluster.ready();
    expect(await lives(cluster)).to.eql(born);
  });

  it('stay in use while their Secret is broken', async () => {
    await cluster.kubectl(['patch', 'secret', 'mine', '-p', JSON.stringify({ stringData: { 'tls.key': ca.key } })]);
    await cluster.reports(/tls.key is not the key of tls.crt/);
    expect((await cluster.request('GET', '/')).status).to.equal(200);
    await supply();
    await cluster.stopsReporting(/tls.key/);
  });

  it('are loaded by a restart when hot reload is off', async () => {
    await cluster.patch({ security: { tls: { http: { enableHotReload: false } } } });
    await cluster.ready();
    const before = await lives(cluster);
    await everyNodeServes(cluster, 'the new certificate', await supply(), 180);
    await cluster.ready();
    expect(await lives(cluster)).not.to.eql(before);
  });
});

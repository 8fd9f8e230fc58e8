import 'reflect-metadata';
import { KeyObject } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SubjectAlternativeNameExtension, X509CertificateGenerator } from '@peculiar/x509';
import { expect } from 'chai';
import { cleanUp, cleanUps, eventually, givenJob, givenOpenSearch, settling } from './given.ts';

async function selfSigned(name) {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await crypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const extensions = [new SubjectAlternativeNameExtension([{ type: 'dns', value: name }])];
  const options = { name: `CN=${name}`, keys, signingAlgorithm: algorithm, extensions };
  const cert = (await X509CertificateGenerator.createSelfSigned(options)).toString('pem');
  return { cert, key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }) };
}

describe('a worker of a secured cluster', () => {
  let fake, node, givenNode;
  beforeEach(async () => {
    const admin = await selfSigned('admin');
    node = await selfSigned('logs.test.svc');
    givenNode = () => givenOpenSearch({ ...node, ca: admin.cert, requestCert: true });
    const folder = mkdtempSync(join(tmpdir(), 'worker-tls-'));
    cleanUps.push(() => rmSync(folder, { recursive: true }));
    fake = await givenNode();
    fake.tls = { serverName: 'logs.test.svc' };
    for (const [name, text] of Object.entries({ ...admin, ca: node.cert })) {
      writeFileSync((fake.tls[name] = join(folder, name)), text);
    }
  });
  afterEach(cleanUp);

  it('sends nothing to a node whose certificate has another name', async () => {
    fake.tls.serverName = 'other.test.svc';
    const job = givenJob(fake, 'settle', settling);
    await eventually(() => job.get('progress'));
    expect(job.get('progress').message).to.contain("does not match certificate's altnames");
    expect(fake.calls).to.eql([]);
  });

  it('sends nothing to a node that it does not trust, and goes on once the mounted CA is renewed', async () => {
    writeFileSync(fake.tls.ca, (await selfSigned('stranger')).cert);
    const job = givenJob(fake, 'settle', settling);
    await eventually(() => job.get('progress'));
    expect(job.get('progress').message).to.contain('self-signed certificate');
    expect(fake.calls).to.eql([]);
    writeFileSync(fake.tls.ca, node.cert);
    await job.exit;
    expect(job.get('result').outcome).to.equal('succeeded');
  });

  it('does not finish joining until security is initialised on every node', async () => {
    const late = await givenNode();
    const at = ({ url }) => ({ http: { publish_address: `pod.svc/${new URL(url).host}` } });
    const answers = {
      '/_nodes/_all/http': [200, { nodes: { 'id-n-0': at(fake), 'id-n-1': at(fake), 'id-n-2': at(late) } }],
      '/_plugins/_security/health': [200, { status: 'UP' }],
    };
    fake.intercept = ({ path }) => answers[path];
    late.intercept = () => [503, { status: 'DOWN' }];
    const job = givenJob(fake, 'join', settling);
    await eventually(() => late.calls.length >= 2);
    expect(job.get('progress').message).to.equal('Waiting for the security plugin to initialise on n-2.');
    expect(job.get('result')).to.equal(undefined);
    late.intercept = fake.intercept;
    await job.exit;
    expect(job.get('result').outcome).to.equal('succeeded');
  });
});

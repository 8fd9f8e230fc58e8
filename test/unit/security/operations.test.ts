import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { expect } from 'chai';
import { certificateMark } from '../../../shared/certificate-mark.ts';
import { cleanUp, cleanUps, eventually, givenJob, givenOpenSearch } from '../worker/given.ts';
import { givenWorld } from './given.ts';

function mounted(order) {
  const folder = mkdtempSync(join(tmpdir(), 'order-'));
  cleanUps.push(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'order.json'), JSON.stringify(order));
  return join(folder, 'order.json');
}

async function resultOf(job) {
  await job.exit;
  return job.get('result');
}

describe('the certificates operation', () => {
  afterEach(cleanUp);
  const phases = [];

  before(async () => {
    const world = await givenWorld({ tls: { caOverlap: '1ms' } }).form();
    phases.push({ node: world.files('logs-security-node') });
    world.askForRotation('1');
    for (let phase = 1; phase <= 3; phase++) {
      world.now += 10;
      await world.succeed();
      const order = JSON.parse(world.files('logs-security-worker')['certificates.json']);
      phases.push({ node: world.files('logs-security-node'), order });
    }
  });

  async function listen(files, port) {
    const pems = { cert: files[`${port}-tls.crt`], key: files[`${port}-tls.key`], ca: files[`${port}-ca.crt`] };
    const server = createServer({ ...pems, requestCert: true }, (socket) => socket.on('error', () => {}).pipe(socket));
    cleanUps.push(() => void server.close());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server.address().port;
  }

  async function check(wanted, loaded) {
    const { order, node: files } = phases[wanted];
    const endpoint = async (port, phase) => ({
      port: await listen(phases[phase].node, port),
      certificate: certificateMark(new X509Certificate(files[`${port}-tls.crt`])),
    });
    const node = {
      name: 'n-0',
      host: '127.0.0.1',
      transport: await endpoint('transport', loaded),
      http: await endpoint('http', wanted),
    };
    const input = { file: mounted(order), stamp: order.stamp, nodes: [node], waitSeconds: 0.01 };
    return resultOf(givenJob(await givenOpenSearch(), 'certificates', input));
  }

  ['does not trust the new CA', 'serves another certificate', 'still trusts the old CA'].forEach((fault, before) => {
    it(`passes phase ${before + 1} of a rotation, but not while one port ${fault}`, async () => {
      expect(await check(before + 1, before + 1)).to.eql({ outcome: 'succeeded', output: { verified: ['n-0'] } });
      const result = await check(before + 1, before);
      expect(result.outcome).to.equal('blocked');
      expect(result.message).to.include(`the transport port of n-0 ${fault}`).and.not.include('http port');
    });
  });
});

describe('the security operation', () => {
  afterEach(cleanUp);
  const role = (name, value = {}) => ({ file: 'roles', path: [name], value });

  async function givenRoles(refuse = () => undefined) {
    const fake = await givenOpenSearch();
    const roles = { all_access: { static: true }, theirs: {}, former: {} };
    fake.intercept = ({ method, path, body }) => {
      if (!path.endsWith('/api/roles')) return undefined;
      if (method === 'GET') return [200, roles];
      const refusal = refuse(body);
      if (refusal) return refusal;
      for (const { op, path: pointer, value } of body) {
        if (op === 'add') roles[pointer.slice(1)] = value;
        else delete roles[pointer.slice(1)];
      }
      return [200, { status: 'OK' }];
    };
    const run = (entries, removed = [], stamp = 'a') =>
      givenJob(fake, 'security', { file: mounted({ stamp, entries, removed }), stamp: 'a' });
    return { fake, roles, run };
  }

  it("writes and removes its own entries through a conflict, and leaves others' (F19, entries made by REST)", async () => {
    let calls = 0;
    const { roles, run } = await givenRoles(() => (calls++ === 0 ? [409, { status: 'CONFLICT' }] : undefined));
    const result = await resultOf(run([role('a/b')], [role('former'), role('gone'), role('all_access')]));
    expect(result.outcome).to.equal('succeeded');
    expect(roles).to.have.all.keys('all_access', 'theirs', 'a~1b');
  });

  it('names what is built in or refused, hides secrets, and applies the rest', async () => {
    const { roles, run } = await givenRoles((edits) =>
      edits.some(({ path }) => path === '/bad')
        ? [400, { status: 'error', reason: 'Invalid key near hunter2' }]
        : undefined,
    );
    const job = run([role('one'), role('all_access'), role('bad', { config: { password: 'hunter2' } }), role('two')]);
    const { outcome, message } = await resultOf(job);
    expect(outcome).to.equal('blocked');
    expect(message).to.match(/"all_access" of roles.yml is built in.*"bad" of roles.yml: .*Invalid key/);
    expect(message + job.log).not.to.include('hunter2');
    expect(roles).to.deep.include({ one: { description: '' }, two: { description: '' }, all_access: { static: true } });
  });

  it('changes nothing while the kubelet has mounted another version', async () => {
    const { fake, run } = await givenRoles();
    const job = run([role('one')], [], 'older');
    await eventually(() => job.get('progress')?.reason === 'SecretNotMounted');
    expect(fake.changes()).to.eql([]);
  });
});

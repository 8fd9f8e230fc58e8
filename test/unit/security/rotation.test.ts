import { X509Certificate } from 'node:crypto';
import { expect } from 'chai';
import { createCa } from '../../../controller/security/issue.ts';
import { certificatesOf, DAY, givenWorld, verifies } from './given.ts';
import { authority, tlsFiles } from './pki.ts';

const CA_DAYS = 3650;

const announcedTime = (world) => Date.parse(/From (\S+),/.exec(world.last.findings.CaChanging)?.[1]);
const copiedCa = (world) => world.files('logs-ca')['ca.crt'];

async function settle(world, days = 0) {
  world.now += days * DAY;
  await world.reconcile();
  for (let step = 0; step < 5 && world.operations().length > 0; step++) await world.succeed();
  await world.reconcile();
}

function editState(world, edit) {
  const state = JSON.parse(world.files('logs-security-state')['state.json']);
  edit(state);
  world.give('logs-security-state', { 'state.json': JSON.stringify(state) });
}

/** A cluster whose CA has just come within two years of its end, and a client's copy of that CA. */
async function givenAged(tls = {}, daysLeft = 729.5) {
  const world = await givenWorld({ tls }).form();
  const copy = copiedCa(world);
  await settle(world, CA_DAYS - daysLeft);
  return { world, copy };
}

const isValid = (world, pem) => new X509Certificate(pem).validToDate.getTime() > world.now;

describe('a rotation of the CA that nobody asked for (F92)', () => {
  for (const [title, tls] of Object.entries({
    'the defaults': {},
    'a short caOverlap': { caOverlap: '5s' },
    'certificates that last three days': { http: { duration: '72h' }, transport: { duration: '72h' } },
  })) {
    it(`is announced 30 days ahead, and keeps to that time, with ${title}`, async () => {
      const { world, copy } = await givenAged(tls);
      const time = announcedTime(world);
      expect(time).to.be.closeTo(world.now + 30 * DAY, 1000);
      expect(world.last.findings.CaChanging).to.include('Secret "logs-ca"');
      const both = copiedCa(world);
      while (world.now + DAY < time) {
        await settle(world, 1);
        for (const port of ['http', 'transport'])
          expect(verifies(copy, world.served(port)) && isValid(world, world.served(port)), port).to.equal(true);
        expect([announcedTime(world), copiedCa(world)]).to.eql([time, both]);
      }
      await settle(world, 1.01);
      expect([verifies(copy, world.served()), verifies(both, world.served())]).to.eql([false, true]);
      expect(certificatesOf(copiedCa(world))).to.have.length(1);
      expect(world.last.findings.CaChanging).to.equal(undefined);
      expect(world.files('logs-security-state')['state.json']).not.to.include('previousCa');
    });
  }

  it('writes nothing while it waits, and honours a longer caOverlap', async () => {
    const { world } = await givenAged({ caOverlap: '2160h' });
    expect(announcedTime(world)).to.be.closeTo(world.now + 90 * DAY, 1000);
    world.writes = [];
    await settle(world, 60);
    expect(world.writes).to.eql([]);
  });

  for (const [daysLeft, notice] of [
    [33.1, 30],
    [20, 17],
    [2, 1],
  ]) {
    it(`gives ${notice} days if the CA has ${daysLeft} left`, async () => {
      const { world, copy } = await givenAged({}, daysLeft);
      expect(announcedTime(world)).to.be.closeTo(world.now + notice * DAY, 2000);
      expect(verifies(copy, world.served())).to.equal(true);
      await settle(world, notice + 0.01);
      expect([verifies(copy, world.served()), isValid(world, world.served())]).to.eql([false, true]);
    });
  }

  it('is not cut short while no node runs, nor when the resource comes back without its status', async () => {
    const { world, copy } = await givenAged();
    const time = announcedTime(world);
    world.state.pods = [];
    for (const formed of [true, false]) {
      world.state.formed = formed;
      await settle(world, 1);
      expect([verifies(copy, world.served()), announcedTime(world)]).to.eql([true, time]);
    }
    await settle(world, 29);
    expect(verifies(copy, world.served())).to.equal(false);
  });

  it('gives new nodes and pools their certificates meanwhile', async () => {
    const { world, copy } = await givenAged({ transport: { perNode: true } });
    world.pools = { nodes: 2, warm: 1 };
    await settle(world);
    expect(verifies(copy, world.files('logs-security-node')['transport-logs-warm-0.crt'])).to.equal(true);
    expect(new X509Certificate(world.served()).checkHost('logs-warm.prod.svc')).to.be.a('string');
  });

  it('stops trusting an admin that is removed meanwhile', async () => {
    const { world, copy } = await givenAged({ http: { adminDn: ['CN=gone'] } });
    world.security = {};
    await settle(world);
    expect(world.last.node.settings['plugins.security.authcz.admin_dn']).not.to.include('CN=gone');
    expect(verifies(copy, world.served())).to.equal(true);
  });

  it('gives way to one that somebody asks for', async () => {
    const { world, copy } = await givenAged();
    world.askForRotation('now');
    await settle(world, 1);
    expect(announcedTime(world)).to.be.closeTo(world.now + 300_000, 1000);
    await settle(world, 0.01);
    expect(verifies(copy, world.served())).to.equal(false);
  });

  it("gets its 30 days if the release began it, which kept no old key, and lets a new node's transport go ahead", async () => {
    const { world, copy } = await givenAged({ transport: { perNode: true } });
    editState(world, (state) => delete state.previousCa);
    await settle(world, 1);
    expect(announcedTime(world)).to.be.closeTo(world.now + 29 * DAY, 1000);
    world.pools = { nodes: 3 };
    await settle(world);
    expect(world.files('logs-security-node')).to.have.property('transport-logs-nodes-2.crt');
    expect(verifies(copy, world.served())).to.equal(true);
  });

  it('switches before a short certificate ends, if the release began it', async () => {
    const { world } = await givenAged({ http: { duration: '240h' } });
    editState(world, (state) => delete state.previousCa);
    await settle(world);
    expect(announcedTime(world)).to.be.closeTo(world.now + 7 * DAY, 2000);
  });
});

describe('a change of CA that somebody asked for (F92)', () => {
  const own = { secret: { name: 'mine' } };
  const names = ['search.example.com'];

  it('is announced with the end of caOverlap, also if the release began it', async () => {
    const world = await givenWorld().form();
    expect(Object.values(world.last.findings).filter(Boolean)).to.eql([]);
    world.askForRotation('1');
    await settle(world);
    expect(announcedTime(world)).to.be.closeTo(world.now + 300_000, 1000);
    editState(world, (state) => [delete state.previousCa, delete state.authority.requested]);
    await settle(world);
    expect(announcedTime(world)).to.be.closeTo(world.now + 300_000, 1000);
  });

  it('is announced for a supplied certificate, but not for a bundle that only gains a CA', async () => {
    const [ca, other] = await Promise.all([authority('Corp'), authority('Other')]);
    const files = await tlsFiles(ca, 'CN=search', { names });
    const world = givenWorld({ tls: { http: own, caOverlap: '1h' } });
    world.give('mine', files);
    await world.form();
    world.give('mine', { ...files, 'ca.crt': ca.cert + (await authority('Third')).cert });
    await settle(world);
    expect(world.last.findings.CaChanging).to.equal(undefined);
    world.give('mine', await tlsFiles(other, 'CN=search', { names }));
    await settle(world);
    expect(announcedTime(world)).to.be.closeTo(world.now + 3_600_000, 1000);
  });
});

describe("the end of a user's certificate", () => {
  const found = ({ last }) => Object.keys(last.findings).filter((name) => last.findings[name]);

  it('is reported in its last 30 days, or in the last quarter of a short life', async () => {
    const world = givenWorld({ tls: { http: { secret: { name: 'mine' } } } });
    const files = await tlsFiles(await authority('Corp'), 'CN=search', { names: ['search.example.com'] });
    world.give('mine', files);
    await world.form();
    const { validFromDate: from, validToDate: to } = new X509Certificate(files['tls.crt']);
    world.now = to.getTime() - Math.min(30 * DAY, (to.getTime() - from.getTime()) / 4) - 1000;
    await settle(world);
    expect(found(world)).to.eql([]);
    await settle(world, 0.001);
    expect(world.last.findings.CertificateExpiring)
      .to.include('The http certificate')
      .and.include(to.toISOString().slice(0, 19));
  });

  it("is reported to clients too if it is the CA's, until a new CA is announced", async () => {
    const world = givenWorld({ tls: { http: { caSecret: { name: 'mine' }, duration: '24h' } } });
    const supply = async () => {
      const { cert, key } = await createCa('Corp', world.now, 400 * DAY);
      world.give('mine', { 'ca.crt': cert, 'ca.key': key });
    };
    await supply();
    await world.form();
    await settle(world, 369.9);
    expect(found(world)).to.eql([]);
    await settle(world, 0.2);
    expect(found(world)).to.eql(['CertificateExpiring', 'CaChanging']);
    expect(world.last.findings.CaChanging).to.include('Your CA, which clients trust, ends at');
    await supply();
    await settle(world);
    expect([found(world), announcedTime(world) > world.now]).to.eql([['CaChanging'], true]);
  });
});

import { expect } from 'chai';
import { createCa } from '../../../controller/security/issue.ts';
import { DAY, encoded, verifies } from '../security/given.ts';
import { callerOf, DYNAMIC, givenClusters, givenLink, remoteOf } from './given.ts';

const SUBJECTS = ['CN=search,OU=search', 'CN=search-*,OU=search'];
const stateOf = (world, field) => world.status().fields[field][0].state;
const accepts = (one, other) => verifies(one.nodeFiles()['transport-ca.crt'], other.served('transport'));

function editState(world, name, edit) {
  const secret = world.secret(`${name}-security-state`);
  const state = JSON.parse(world.files(secret.metadata.name)['state.json']);
  edit(state.certificates.slots.transport.serving);
  world.restore({ ...secret, data: encoded({ 'state.json': JSON.stringify(state) }) });
}

describe('the trust between linked clusters', function () {
  this.timeout(30_000);

  it('needs both specs, with the right namespace', async () => {
    const { search, logs, settle } = await givenClusters('search', 'logs');
    search.rest.remoteClusters = [remoteOf('logs')];
    logs.rest.allowRemoteClusters = [{ name: 'search' }];
    await settle();
    expect([search.trusts(logs.ca()), logs.trusts(search.ca()), logs.callers()]).to.eql([false, false, ['nobody']]);
    expect(search.writes).to.eql([]);
    expect([stateOf(search, 'remoteClusters'), stateOf(logs, 'allowRemoteClusters')]).to.eql([
      'RemoteNotAllowed',
      'RemoteUnused',
    ]);
  });

  it('covers only the transport port, restarts only the remote, and then causes no write', async () => {
    const { search, logs, settle } = await givenLink();
    expect([accepts(search, logs), accepts(logs, search)]).to.eql([true, true]);
    expect([search.nodeFiles()['http-ca.crt'], logs.nodeFiles()['http-ca.crt']]).to.eql([search.ca(), logs.ca()]);
    expect([logs.callers(), search.callers()]).to.eql([SUBJECTS, undefined]);
    expect([logs.restarts, search.restarts, logs.last.node.settings[DYNAMIC]]).to.eql([1, 0, true]);
    expect(stateOf(logs, 'allowRemoteClusters')).to.equal('Trusted');
    search.writes = logs.writes = [];
    await settle();
    expect([search.writes, search.operations(), logs.operations()]).to.eql([[], [], []]);
  });

  it('counts as loaded only after the Jobs, of which the first waits for the restart', async () => {
    const { search, logs } = await givenClusters('search', 'logs');
    search.rest.remoteClusters = [remoteOf('logs')];
    logs.rest.allowRemoteClusters = [callerOf('search')];
    await logs.reconcile();
    await logs.reconcile();
    expect([logs.operations(), stateOf(logs, 'allowRemoteClusters')]).to.eql([[], 'RemoteConnecting']);
    logs.restart();
    await logs.reconcile();
    expect(logs.operations()).to.eql(['certificates', 'security']);
    expect(stateOf(logs, 'allowRemoteClusters')).to.equal('RemoteConnecting');
    await logs.succeed();
    expect(stateOf(logs, 'allowRemoteClusters')).to.equal('Trusted');
  });

  it('gives the Job a certificate that only the new list of CAs accepts', async () => {
    const { logs } = await givenLink();
    const before = logs.nodeFiles()['transport-ca.crt'];
    logs.rest.allowRemoteClusters = [];
    await logs.reconcile();
    const [{ cert }] = JSON.parse(logs.files('logs-security-worker')['certificates.json']).transport.accepted;
    expect([verifies(before, cert), verifies(logs.nodeFiles()['transport-ca.crt'], cert)]).to.eql([false, true]);
  });

  it("does not pass on a peer's own links or its nodesDn", async () => {
    const { search, logs, metrics, settle } = await givenLink('metrics');
    search.security.tls.transport = { nodesDn: ['CN=*'] };
    search.rest.remoteClusters.push(remoteOf('metrics'));
    metrics.rest.allowRemoteClusters = [callerOf('search')];
    await settle();
    expect([search.trusts(metrics.ca()), logs.trusts(metrics.ca()), logs.callers()]).to.eql([true, false, SUBJECTS]);
  });

  const endings = {
    'the consent is taken back': ({ logs }) => delete logs.rest.allowRemoteClusters,
    'the caller drops the remote': ({ search }) => delete search.rest.remoteClusters,
    'the caller is deleted': ({ remove }) => remove('search'),
  };
  for (const [what, end] of Object.entries(endings)) {
    it(`ends without a restart when ${what}`, async () => {
      const clusters = await givenLink();
      const { search, logs, settle } = clusters;
      end(clusters);
      await settle();
      expect([logs.trusts(search.ca()), logs.callers(), logs.restarts]).to.eql([false, ['nobody'], 1]);
    });
  }

  it('is not given back to open connections when a later caller, or another CA, has the same subjects', async () => {
    const { logs, settle } = await givenLink();
    delete logs.rest.allowRemoteClusters;
    await settle();
    for (const [place, name] of ['first-ca', 'second-ca'].entries()) {
      logs.give(name, { 'ca.crt': (await createCa(name, logs.now)).cert });
      logs.rest.allowRemoteClusters = [{ name: 'search', caSecret: { name } }];
      await settle();
      expect(logs.restarts).to.equal(2 + place);
    }
  });

  it('ends with a restart if another caller has the same subjects', async () => {
    const { search, logs, settle } = await givenLink();
    logs.give('their-ca', { 'ca.crt': (await createCa('other', logs.now)).cert });
    logs.rest.allowRemoteClusters = [{ name: 'search', caSecret: { name: 'their-ca' } }];
    await settle();
    expect([logs.trusts(search.ca()), logs.callers(), logs.restarts]).to.eql([false, SUBJECTS, 2]);
  });

  it('holds at every step while both CAs rotate', async () => {
    const { search, logs, settle } = await givenLink();
    const old = [search.ca(), logs.ca()];
    for (const one of [search, logs]) one.askForRotation('1');
    await settle(() => expect([accepts(search, logs), accepts(logs, search)]).to.eql([true, true]));
    expect(old.flatMap((ca) => [search.trusts(ca), logs.trusts(ca)])).to.eql([false, false, false, false]);
    expect([search.restarts, logs.restarts]).to.eql([0, 1]);
  });

  it('makes a rotation wait for a paused peer, with a warning, and for an hour at most', async () => {
    const { search, logs, settle } = await givenLink();
    search.state.paused = true;
    logs.askForRotation('1');
    await settle();
    expect(logs.last.findings.RemoteCaPending).to.equal(undefined);
    logs.now += 3_000_000;
    await settle();
    expect(accepts(search, logs)).to.equal(true);
    expect(logs.last.findings.RemoteCaPending).to.include('Waiting for search-team/search');
    logs.now += 600_000;
    await settle();
    expect([accepts(search, logs), logs.last.findings.RemoteCaPending]).to.eql([false, undefined]);
    search.state.paused = false;
    search.now = logs.now;
    await settle();
    expect(accepts(search, logs)).to.equal(true);
  });

  const faults = {
    'lost its state': [(search) => search.remove('search-security-state'), 'RemoteConnecting'],
    'a CA that is none': [(search) => editState(search, 'search', (one) => (one.cas = ['text'])), 'RemoteUnusable'],
    'a certificate that is none': [
      (search) =>
        editState(search, 'search', (one) =>
          Object.assign(one, { generated: undefined }, { leaves: { tls: { cert: '', key: '' } } }),
        ),
      'RemoteUnusable',
    ],
  };
  for (const [what, [spoil, state]] of Object.entries(faults)) {
    it(`stays as it was while the peer has ${what}`, async () => {
      const { search, logs } = await givenLink();
      const before = logs.nodeFiles();
      spoil(search);
      await logs.step();
      expect([logs.nodeFiles(), logs.callers(), stateOf(logs, 'allowRemoteClusters')]).to.eql([
        before,
        SUBJECTS,
        state,
      ]);
    });
  }

  it('takes from a Secret only the certificates that are valid now, and drops one when it expires', async () => {
    const { logs, settle } = await givenClusters('logs');
    const { now } = logs;
    const [expired, brief, early] = await Promise.all(
      [now - 2 * DAY, now, now + 9 * DAY].map((at) => createCa('x', at, DAY)),
    );
    logs.give('their-ca', { 'ca.crt': expired.cert + brief.key + brief.cert + early.cert });
    const entry = { name: 'west', caSecret: { name: 'their-ca' }, nodesDn: ['CN=west'], host: 'east.example.com' };
    logs.rest.allowRemoteClusters = [entry];
    await settle();
    expect([expired.cert, brief.key, brief.cert, early.cert].map(logs.trusts)).to.eql([false, false, true, false]);
    expect(logs.callers()).to.eql(['CN=west']);
    logs.now += 2 * DAY;
    await settle();
    expect([logs.trusts(brief.cert), stateOf(logs, 'allowRemoteClusters')]).to.eql([false, 'SecretInvalid']);
  });
});

import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { providerWatch } from '../../../worker/providers/watch.ts';
import { freePorts } from '../../harness/api-server.ts';
import { CLIENT, DASHBOARDS_URL, serveIdentityProvider } from '../../harness/identity-provider.ts';

async function onLoopback(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { address: `127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

describe("the observer's tries of login providers", function () {
  this.timeout(30_000);
  let provider, folder, good;
  before(async () => {
    provider = await serveIdentityProvider(onLoopback);
    folder = mkdtempSync(join(tmpdir(), 'providers-'));
    const dashboards = { url: DASHBOARDS_URL, scopes: [], clientSecret: CLIENT.secret };
    const { issuer, ca } = provider;
    good = { issuer, ca, clientId: CLIENT.id, audiences: [], usernameClaim: 'sub', groupsClaim: 'groups', dashboards };
  });
  after(() => {
    provider.close();
    rmSync(folder, { recursive: true });
  });

  const newWatch = () => providerWatch({ key: join(folder, 'tls.key') });
  function faults(providers, watch = newWatch(), pace = (ms) => ms) {
    writeFileSync(join(folder, 'providers.json'), JSON.stringify(providers));
    return watch(pace);
  }
  const wrongSecret = () => ({ ...good, dashboards: { ...good.dashboards, clientSecret: 'CANARY' } });

  it('find no fault without providers, and know nothing from a file that cannot be read', async () => {
    expect(await newWatch()((ms) => ms)).to.eql([]);
    expect(await faults({ oidc: 1 })).to.equal(undefined);
  });

  it('tell apart what can be wrong with an OpenID provider', async () => {
    const [port] = await freePorts(1);
    const faultWith = async (changes) => (await faults({ oidc: { ...good, ...changes } })).join();
    expect(await faultWith({})).to.equal('');
    expect(await faultWith({ ca: undefined })).to.match(/^spec.security.login.oidc: the certificate .* is not trusted/);
    expect(await faultWith({ issuer: `${good.issuer}/` })).to.include(`calls itself "${good.issuer}"`);
    expect(await faultWith({ issuer: `${good.issuer}/realms/none` })).to.include('answers with status 404');
    expect(await faultWith({ issuer: `https://127.0.0.1:${port}` })).to.include('cannot be reached (ECONNREFUSED)');
    expect(await faultWith(wrongSecret()))
      .to.include('refuses clientId')
      .and.not.include('CANARY');
  });

  it('repeat a refused password rarely, but try a new one at once', async () => {
    const watch = newWatch();
    const onlyRefusalsStand = (ms) => (ms >= 600_000 ? ms : 0);
    provider.requests = [];
    for (const oidc of [wrongSecret(), wrongSecret()])
      expect(await faults({ oidc }, watch, onlyRefusalsStand)).to.have.length(1);
    for (const oidc of [good, good]) expect(await faults({ oidc }, watch, onlyRefusalsStand)).to.eql([]);
    const count = (path) => provider.requests.filter((url) => url === path).length;
    expect([count('/token'), count('/jwks')]).to.eql([2, 3]);
  });

  it('name each LDAP server that is away, and a filter that is broken', async () => {
    const urls = (await freePorts(2)).map((port) => `ldap://127.0.0.1:${port}`);
    const ldap = { urls, startTls: false, users: { base: 'dc=example', filter: '(uid={0})' } };
    const away = urls.map((url) => `${url} cannot be reached (ECONNREFUSED)`).join('; ');
    expect(await faults({ ldap })).to.eql([`spec.security.login.ldap: ${away}.`]);
    const groups = { base: 'dc=example', filter: '(&(member={0})' };
    expect((await faults({ ldap: { ...ldap, groups } })).join()).to.include('groupFilter is not a valid LDAP filter');
  });
});

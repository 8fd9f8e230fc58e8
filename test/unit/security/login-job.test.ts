import { expect } from 'chai';
import { set, unset } from 'es-toolkit/compat';
import { PASSWORD_LOGIN } from '../../../shared/contracts/jobs/domains.ts';
import { fakeObjects } from '../objects/given.ts';
import { cleanUp, givenJob, givenOpenSearch } from '../worker/given.ts';
import { givenWorld } from './given.ts';
import { mounted, resultOf } from './job.ts';

const oidc = { issuer: 'https://login.example.com', clientId: 'search' };
const ldap = { urls: ['ldap://ldap.example.com'], startTls: false, userBase: 'ou=people', groupBase: 'ou=groups' };
const BY_REST = { http_enabled: true, order: 1, http_authenticator: { type: 'clientcert' } };

describe('the security Job and the domains of spec.security.login', () => {
  let fake, file, refused;
  const domains = () => file.config.dynamic;

  beforeEach(async () => {
    fake = await givenOpenSearch();
    const authc = { basic_internal_auth_domain: PASSWORD_LOGIN.value, by_rest: BY_REST };
    file = structuredClone({ config: { dynamic: { authc, authz: {} } } });
    refused = undefined;
    const { answer } = fakeObjects();
    fake.intercept = (call) => {
      if (!call.path.endsWith('/securityconfig')) return answer(call);
      if (call.method === 'GET') return [200, file];
      if (call.body.some(({ path }) => refused && path.endsWith(refused))) return [400, { reason: 'Too long' }];
      for (const { op, path, value } of call.body) (op === 'add' ? set : unset)(file, path.split('/').slice(1), value);
      return [200, { status: 'OK' }];
    };
  });
  afterEach(cleanUp);

  /** Runs the Job of a controller that has never known another spec. */
  async function apply(login?) {
    const order = (await givenWorld({ login }).form()).order();
    return resultOf(givenJob(fake, 'security', { file: mounted(order), stamp: order.stamp }));
  }

  it('takes back the domains of a restored security index, and gives the admin its password login again', async () => {
    const before = structuredClone(domains());
    await apply({ oidc, ldap, passwordLogin: false });
    expect(domains().authc.basic_internal_auth_domain.http_enabled).to.equal(false);
    expect(domains().authz).to.have.all.keys('operator_ldap');
    expect((await apply()).outcome).to.equal('succeeded');
    expect(domains()).to.eql(before);
  });

  it('keeps what the spec still asks for', async () => {
    await apply({ oidc, ldap, passwordLogin: false });
    await apply({ oidc, passwordLogin: false });
    expect(domains().authc).to.have.all.keys(
      'basic_internal_auth_domain',
      'by_rest',
      'operator_oidc',
      'operator_nobody',
    );
    expect([domains().authc.basic_internal_auth_domain.http_enabled, domains().authz]).to.eql([false, {}]);
  });

  it('leaves password login off if somebody else has turned it off', async () => {
    await apply({ oidc });
    domains().authc.basic_internal_auth_domain.http_enabled = false;
    await apply();
    expect(domains().authc).to.have.all.keys('basic_internal_auth_domain', 'by_rest');
    expect(domains().authc.basic_internal_auth_domain.http_enabled).to.equal(false);
  });

  it('leaves passwords on while OpenSearch refuses the domain that is to replace them', async () => {
    refused = 'authc/operator_ldap';
    const { outcome, message } = await apply({ ldap, passwordLogin: false });
    expect(outcome).to.equal('blocked');
    expect(message).to.match(/refused "operator_ldap".*password login is left as it is/);
    expect(domains().authc).to.eql({ basic_internal_auth_domain: PASSWORD_LOGIN.value, by_rest: BY_REST });
    refused = undefined;
    expect((await apply({ ldap, passwordLogin: false })).outcome).to.equal('succeeded');
    expect(domains().authc.basic_internal_auth_domain.http_enabled).to.equal(false);
  });
});

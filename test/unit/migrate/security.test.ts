import { expect } from 'chai';
import { stringify } from 'yaml';
import { migrated, theirs } from './given.ts';

const tls = { http: { generate: true }, transport: { generate: true } };
const withFiles = { security: { tls, config: { securityConfigSecret: { name: 'files' } } } };
const jwt = { type: 'jwt', config: { jwks_uri: 'https://login.example.com/keys' } };
const tokens = { order: 5, http_authenticator: jwt, authentication_backend: { type: 'noop' } };
const passwords = { order: 0, http_authenticator: { type: 'basic' }, authentication_backend: { type: 'internal' } };
const domains = (authc) => ({ 'config.yml': stringify({ config: { dynamic: { authc } } }) });

const secret = (content) => stringify({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'files' }, ...content });
const beside = (content, rest = {}) => migrated(`${theirs({ ...withFiles, ...rest })}---\n${secret(content)}`);

describe('migrate, for a secured cluster', () => {
  it('keeps the audit log in its index, and says so (F54)', () => {
    const { spec, notes } = migrated(theirs({ security: { tls } }));
    expect(spec.security.audit).to.equal('Index');
    expect(notes).to.include('spec.security.audit is set to "Index"').and.not.include('passwordLogin');
  });

  it('adds no audit log to a cluster that had none, or had another', () => {
    const general = { additionalConfig: { 'plugins.security.audit.type': 'webhook' } };
    const all = [
      migrated(theirs()),
      migrated(theirs({ security: { tls }, general })),
      beside({ stringData: { 'audit.yml': 'config: { enabled: false }' } }),
    ];
    for (const { spec } of all) expect(spec.security).not.to.have.any.keys('audit');
  });

  it('turns password login off if config.yml had none (F58)', () => {
    const file = domains({ tokens, passwords: { ...passwords, http_enabled: false } });
    const data = { 'config.yml': btoa(file['config.yml']), username: btoa('admin') };
    for (const content of [{ stringData: file }, { data }])
      expect(beside(content).spec.security.login).to.eql({ passwordLogin: false });
  });

  it('leaves it on, without a word, if config.yml had it or was absent', () => {
    for (const stringData of [domains({ tokens, passwords }), { 'roles.yml': '{}' }]) {
      const { spec, notes } = beside({ stringData });
      expect(spec.security).not.to.have.any.keys('login');
      expect(notes).not.to.include('passwordLogin');
    }
  });

  it("names a domain that the operator's own domain for passwords would hide (F58)", () => {
    const notesWith = (authc) => beside({ stringData: domains(authc) }).notes;
    const last = { ...passwords, order: 6 };
    expect(notesWith({ tokens, last })).to.include('no request would reach tokens.');
    for (const authc of [
      { tokens, basic_internal_auth_domain: last },
      { tokens: { ...tokens, order: 1 }, last },
    ])
      expect(notesWith(authc)).not.to.include('no request');
  });

  it('leaves it on with a note if it cannot know, or Dashboards needs it', () => {
    const cases = [
      [migrated(theirs(withFiles)), 'could not read'],
      [beside({ stringData: { 'config.yml': 'CANARY' }, sops: { version: '3' } }), 'could not read'],
      [beside({ stringData: domains({ tokens }) }, { dashboards: { enable: true } }), 'a lower order'],
    ];
    for (const [{ spec, notes }, why] of cases) {
      expect(spec.security).not.to.have.any.keys('login');
      expect(notes).to.include(why).and.not.include('CANARY');
    }
  });
});

import { expect } from 'chai';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { manifest } from './validation.ts';

const from = { name: 'company', key: 'secret' };
const oidc = { issuer: 'https://login.example.com/realms/staff', clientId: 'search' };
const ldap = { urls: ['ldaps://ldap.example.com'], caSecret: { name: 'company' }, userBase: 'dc=example' };
const dashboards = { enable: true };
const withLogin = (login, rest = {}) => ({ security: { login }, ...rest });
const withOidc = (fields, rest?) => withLogin({ oidc: { ...oidc, ...fields } }, rest);
const withLdap = (fields) => withLogin({ ldap: { ...ldap, ...fields } });
const hosts = ['logs.example.com'];
const exposedBy = (exposure) =>
  withOidc(
    { clientSecretFrom: from },
    { dashboards: { enable: true, tls: { enable: true } }, expose: { dashboards: exposure } },
  );

const mistakes = {
  'login without security': [{ security: { enabled: false, login: { oidc } } }, /login and audit need security/],
  'an audit log without security': [{ security: { enabled: false, audit: 'Index' } }, /login and audit need security/],
  'an unknown sink': [{ security: { audit: 'stdout' } }, /security.audit: Unsupported value/],
  'an issuer without TLS': [withOidc({ issuer: 'http://login.example.com' }), /oidc.issuer/],
  'an issuer with a password': [withOidc({ issuer: 'https://me:secret@login.example.com' }), /oidc.issuer/],
  'a variable in a client': [withOidc({ clientId: '$${env.HOME}' }), /oidc.clientId/],
  'Dashboards without a client secret': [withOidc({}, { dashboards }), /oidc.clientSecretFrom: .*is needed/],
  'Dashboards without a URL': [withOidc({ clientSecretFrom: from }, { dashboards }), /oidc.dashboardsUrl: .*is needed/],
  'a redirect to an assigned address': [
    exposedBy({ service: { type: 'LoadBalancer' } }),
    /oidc.dashboardsUrl: .*is needed/,
  ],
  'a redirect to a node port': [exposedBy({ hosts, service: { type: 'NodePort' } }), /oidc.dashboardsUrl: .*is needed/],
  'mixed schemes': [withLdap({ urls: ['ldaps://a', 'ldap://b'] }), /ldap.urls: .*must all be/],
  'LDAPS without a CA': [withLdap({ caSecret: undefined, startTls: false }), /ldap.caSecret: .*needed for TLS/],
  'StartTLS without a CA': [withLdap({ caSecret: undefined, urls: ['ldap://a'] }), /ldap.caSecret: .*needed for TLS/],
  'a bind without a password': [withLdap({ bindDn: 'cn=search' }), /bindPasswordFrom: .*or neither/],
  'a filter that ignores the name': [withLdap({ userFilter: '(uid=ada)' }), /userFilter: .*with \{0\}/],
  'no way to log in': [withLogin({ passwordLogin: false }), /passwordLogin: .*another way to log in/],
  'Dashboards without passwords': [
    withLogin({ ldap, passwordLogin: false }, { dashboards }),
    /while Dashboards is.*to hide only its form/,
  ],
  'monitoring without passwords': [
    withLogin({ ldap, passwordLogin: false }, { general: { monitoring: { enable: true } } }),
    /while monitoring is/,
  ],
};

const meant = {
  'both providers with Dashboards': withLogin(
    { ldap, oidc: { ...oidc, clientSecretFrom: from, dashboardsUrl: 'https://logs.example.com/ui' } },
    { dashboards },
  ),
  'a redirect to an Ingress': exposedBy({ hosts, ingress: {}, service: { type: 'NodePort' } }),
  "a redirect to a load balancer's name": exposedBy({ hosts, service: { type: 'LoadBalancer' } }),
  'a directory in the clear': withLdap({ caSecret: undefined, urls: ['ldap://a:389/'], startTls: false }),
  'a dollar sign, and POSIX groups': withLdap({ userFilter: '(uid={0}$)', groupFilter: '(memberUid={1})' }),
  'tokens of its own config.yml alone': {
    security: { login: { passwordLogin: false }, config: { securityConfigSecret: { name: 'files' } } },
  },
};

export function describeLogin({ tryOut, refusal }) {
  for (const [mistake, [changes, message]] of Object.entries(mistakes)) {
    it(`is refused for ${mistake}`, async () => {
      expect(await refusal(tryOut(manifest(changes)))).to.match(message);
    });
  }
  for (const [what, changes] of Object.entries(meant)) {
    it(`is accepted for ${what}`, async () => {
      const { spec } = await tryOut(manifest(changes));
      expect(clusterSpec.parse(spec).security).to.eql(spec.security);
    });
  }
}

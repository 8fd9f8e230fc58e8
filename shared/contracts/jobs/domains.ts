/** The domains that the operator writes into config.yml. */
import type { Entry, EntryRef } from './security.ts';

const domainRef = (group: 'authc' | 'authz', name: string): EntryRef => ({
  file: 'config',
  path: ['config', 'dynamic', group, name],
});

export const PASSWORD_LOGIN: Entry = {
  ...domainRef('authc', 'basic_internal_auth_domain'),
  value: {
    http_enabled: true,
    order: 4,
    http_authenticator: { type: 'basic', challenge: true },
    authentication_backend: { type: 'intern' },
  },
};

/** Those of `spec.security.login`. `nobody` exists exactly while password login is off. */
export const LOGIN_DOMAINS = {
  oidc: domainRef('authc', 'operator_oidc'),
  ldap: domainRef('authc', 'operator_ldap'),
  ldapGroups: domainRef('authz', 'operator_ldap'),
  nobody: domainRef('authc', 'operator_nobody'),
};

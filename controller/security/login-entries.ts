/** The entries of config.yml for `spec.security.login`. */
import { compact, uniq, uniqBy } from 'es-toolkit';
import { LOGIN_DOMAINS, PASSWORD_LOGIN } from '../../shared/contracts/jobs/domains.ts';
import {
  discoveryUrl,
  type LdapProvider,
  type OidcProvider,
  type Providers,
} from '../../shared/contracts/jobs/providers.ts';
import { type Entry, entryId } from '../../shared/contracts/jobs/security.ts';
import { nameProblem } from '../../shared/security-text.ts';
import { authcDomains, checksInternalPasswords, orderOf } from './domains.ts';

const domain = (name: keyof typeof LOGIN_DOMAINS, fields: object): Entry => ({
  ...LOGIN_DOMAINS[name],
  value: { http_enabled: true, ...fields },
});

/** By default the plugin does not offer TLS 1.3 to a provider. */
const trusting = (ca: string) => ({ pemtrustedcas_content: ca, enabled_ssl_protocols: ['TLSv1.3', 'TLSv1.2'] });

/** A node waits for a provider on a thread that also serves other connections, so it must give up soon. */
const WAIT_MS = 2000;

const oidcDomain = (oidc: OidcProvider, order: number) =>
  domain('oidc', {
    order,
    http_authenticator: {
      type: 'openid',
      challenge: false,
      config: {
        openid_connect_url: discoveryUrl(oidc.issuer),
        required_issuer: oidc.issuer,
        required_audience: oidc.audiences,
        subject_key: oidc.usernameClaim,
        roles_key: oidc.groupsClaim,
        idp_request_timeout_ms: WAIT_MS,
        idp_queued_thread_timeout_ms: WAIT_MS,
        ...(oidc.ca && { openid_connect_idp: { enable_ssl: true, ...trusting(oidc.ca) } }),
      },
    },
    authentication_backend: { type: 'noop' },
  });

const ldapConnection = ({ urls, startTls, ca, bind }: LdapProvider) => ({
  hosts: urls.map((url) => url.replace(/^ldaps?:\/\//, '')),
  enable_ssl: urls.some((url) => url.startsWith('ldaps:')),
  enable_start_tls: startTls,
  ...(ca && trusting(ca)),
  ...(bind && { bind_dn: bind.dn, password: bind.password }),
  connect_timeout: WAIT_MS,
  response_timeout: WAIT_MS,
  follow_referrals: false,
});

const ldapDomain = (ldap: LdapProvider, order: number) =>
  domain('ldap', {
    order,
    http_authenticator: { type: 'basic', challenge: true },
    authentication_backend: {
      type: 'ldap',
      config: {
        ...ldapConnection(ldap),
        userbase: ldap.users.base,
        usersearch: ldap.users.filter,
        username_attribute: ldap.usernameAttribute,
      },
    },
  });

/** The plugin would read the one as a regular expression, and expand the other. */
const isListable = (name: string) => !name.startsWith('/') && !nameProblem(name);

/** The plugin asks this domain about every user, however that user has logged in, unless it is to skip the name. */
const ldapGroups = (ldap: LdapProvider, internalUsers: string[]) =>
  ldap.groups &&
  domain('ldapGroups', {
    authorization_backend: {
      type: 'ldap',
      config: {
        ...ldapConnection(ldap),
        rolebase: ldap.groups.base,
        rolesearch: ldap.groups.filter,
        // Anybody who may create a group could name it "admin", but no DN is a name that is already mapped.
        rolename: 'dn',
        userrolename: 'disabled',
        // A user of the directory is found by DN. No other user may get the groups of a namesake there.
        userbase: ldap.users.base,
        usersearch: '(&(cn={0})(!(objectClass=*)))',
        skip_users: uniq(internalUsers.filter(isListable)).sort(),
      },
    },
  });

/**
 * A node on which no domain has started fails its readiness probe. This one always starts, and accepts nobody because it
 * reads no header.
 */
const nobodyDomain = (order: number) =>
  domain('nobody', {
    order,
    http_authenticator: { type: 'proxy', challenge: false },
    authentication_backend: { type: 'intern' },
  });

const disabledPasswordDomains = (entries: Entry[]) =>
  authcDomains(uniqBy([...entries, PASSWORD_LOGIN], entryId))
    .filter(checksInternalPasswords)
    .map((one): Entry => ({ ...one, value: { ...(one.value as object), http_enabled: false } }));

interface LoginInputs {
  providers: Providers;
  passwordLogin: boolean;
  /** The entries of the user's files. */
  entries: Entry[];
  internalUsers: string[];
}

/**
 * A domain that challenges ends the search for a request without a password, so tokens come before all other domains.
 * The directory comes after them all, so that an internal user never waits for it.
 */
export function loginEntries({ providers: { oidc, ldap }, passwordLogin, entries, internalUsers }: LoginInputs) {
  const orders = authcDomains(entries).map(orderOf).filter(Number.isInteger);
  const [first, last] = [Math.min(-9, ...orders) - 1, Math.max(99, ...orders) + 1];
  return compact([
    oidc && oidcDomain(oidc, first),
    ldap && ldapDomain(ldap, last),
    ldap && ldapGroups(ldap, internalUsers),
    ...(passwordLogin ? [] : [nobodyDomain(last + 1), ...disabledPasswordDomains(entries)]),
  ]);
}

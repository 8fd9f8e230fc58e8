import * as z from 'zod';

/** This file is beside the workers' key if `spec.security.login` names a provider. */
export const PROVIDERS_FILE = 'providers.json';

const oidcProvider = z.object({
  issuer: z.string(),
  ca: z.string().optional(),
  clientId: z.string(),
  audiences: z.array(z.string()),
  usernameClaim: z.string(),
  groupsClaim: z.string(),
  /** Absent unless Dashboards is enabled. */
  dashboards: z.object({ url: z.string(), scopes: z.array(z.string()), clientSecret: z.string() }).optional(),
});
export type OidcProvider = z.infer<typeof oidcProvider>;

const search = z.object({ base: z.string(), filter: z.string() });

const ldapProvider = z.object({
  urls: z.array(z.string()),
  startTls: z.boolean(),
  ca: z.string().optional(),
  bind: z.object({ dn: z.string(), password: z.string() }).optional(),
  users: search,
  usernameAttribute: z.string().optional(),
  groups: search.optional(),
});
export type LdapProvider = z.infer<typeof ldapProvider>;

/** The providers of `spec.security.login`, with the values of their Secrets. So it is only ever kept in a Secret. */
export const providers = z.object({ oidc: oidcProvider.optional(), ldap: ldapProvider.optional() });
export type Providers = z.infer<typeof providers>;

export const discoveryUrl = (issuer: string) => `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;

/** Reads the providers of `spec.security.login`, with their Secrets. */
import { attempt, uniq } from 'es-toolkit';
import type { LoginSpec } from '../../shared/api/cluster/login-spec.ts';
import type { LdapProvider, OidcProvider, Providers } from '../../shared/contracts/jobs/providers.ts';
import type { Reason } from '../../shared/reason.ts';
import { hasVariable } from '../../shared/security-text.ts';
import type { SecuritySources } from './desired.ts';
import { declaredDashboardsUrl } from './exposed-urls.ts';
import { bundle, certificatesIn } from './pem.ts';
import { UnusableError, type UserSecret, userSecret } from './user-secret.ts';

/** The state holds a CA up to three times, and a Secret is limited to 1 MiB. */
const MAX_CA_KIB = 32;
const MAX_VALUE_BYTES = 1024;

/** Returns only the certificates, so that a key in the same file goes no further. */
export function readProviderCa(secret: UserSecret) {
  const text = secret.text('ca.crt');
  if (text.length > MAX_CA_KIB * 1024) throw secret.invalid(`ca.crt may have at most ${MAX_CA_KIB} KiB`);
  const [, certificates] = attempt(() => certificatesIn(text));
  if (!certificates?.length) throw secret.invalid('ca.crt must hold whole certificates, as PEM');
  return bundle(certificates.map(String));
}

export function readProviderSecret(secret: UserSecret, key: string) {
  const value = secret.text(key);
  if (Buffer.byteLength(value) > MAX_VALUE_BYTES)
    throw secret.invalid(`${key} may have at most ${MAX_VALUE_BYTES} bytes`);
  if (hasVariable(value) || value.includes('\0'))
    throw secret.invalid(`${key} may hold neither a NUL nor \${env…}, which OpenSearch would replace`);
  return value;
}

function secretReader({ store }: SecuritySources, provider: keyof Providers) {
  const open = async (name: string, field: string) =>
    userSecret(await store.find(name), name, `spec.security.login.${provider}.${field}`);
  return {
    ca: async (ref?: { name: string }) => ref && readProviderCa(await open(ref.name, 'caSecret')),
    value: async ({ name, key }: { name: string; key: string }, field: string) =>
      readProviderSecret(await open(name, field), key),
  };
}

async function readOidc(inputs: SecuritySources, spec: NonNullable<LoginSpec['oidc']>): Promise<OidcProvider> {
  const read = secretReader(inputs, 'oidc');
  const { issuer, clientId, usernameClaim, groupsClaim, scopes, clientSecretFrom } = spec;
  const url = spec.dashboardsUrl ?? declaredDashboardsUrl(inputs.cluster);
  return {
    issuer,
    ca: await read.ca(spec.caSecret),
    clientId,
    audiences: uniq([clientId, ...(spec.extraAudiences ?? [])]),
    usernameClaim,
    groupsClaim,
    dashboards:
      inputs.cluster.spec.dashboards?.enable && clientSecretFrom && url
        ? { url, scopes, clientSecret: await read.value(clientSecretFrom, 'clientSecretFrom') }
        : undefined,
  };
}

async function readLdap(inputs: SecuritySources, spec: NonNullable<LoginSpec['ldap']>): Promise<LdapProvider> {
  const read = secretReader(inputs, 'ldap');
  const { urls, bindDn, bindPasswordFrom, groupBase } = spec;
  return {
    urls: urls.map((url) => url.replace(/\/$/, '')),
    startTls: spec.startTls && urls.every((url) => url.startsWith('ldap:')),
    ca: await read.ca(spec.caSecret),
    bind:
      bindDn && bindPasswordFrom
        ? { dn: bindDn, password: await read.value(bindPasswordFrom, 'bindPasswordFrom') }
        : undefined,
    users: { base: spec.userBase, filter: spec.userFilter },
    usernameAttribute: spec.usernameAttribute,
    groups: groupBase ? { base: groupBase, filter: spec.groupFilter } : undefined,
  };
}

/** A provider whose Secret is unusable stays as it was, and holds up no other. */
export async function wantedProviders(inputs: SecuritySources) {
  const { oidc, ldap } = inputs.cluster.spec.security.login ?? {};
  const earlier = inputs.before?.accounts.providers;
  const problems: Reason[] = [];
  const keeping =
    <Provider>(last: Provider) =>
    (error: unknown) => {
      if (!(error instanceof UnusableError)) throw error;
      problems.push(error.problem);
      return last;
    };
  const providers: Providers = {
    oidc: oidc && (await readOidc(inputs, oidc).catch(keeping(earlier?.oidc))),
    ldap: ldap && (await readLdap(inputs, ldap).catch(keeping(earlier?.ldap))),
  };
  return { providers, problems };
}

/** The part of the security state that follows from `spec.security.login`, `spec.security.audit` and the callers. */
import { compact, uniq } from 'es-toolkit';
import { user } from '../../shared/api/objects/security.ts';
import type { Providers } from '../../shared/contracts/jobs/providers.ts';
import type { Entry } from '../../shared/contracts/jobs/security.ts';
import { annotations } from '../../shared/names.ts';
import type { Context } from '../runtime/context.ts';
import { auditEntries } from './audit.ts';
import { CLIENT_USERS } from './client-users.ts';
import type { SecuritySources } from './desired.ts';
import { loginEntries } from './login-entries.ts';
import { memoized } from './memoize.ts';
import { SHARED } from './names.ts';
import { callerEntries } from './peer-trust.ts';
import { credentialsOf } from './rotation.ts';
import type { Accounts, Certificates, Managed } from './state.ts';
import { pluginSubject } from './subjects.ts';

interface Parts {
  providers: Providers;
  /** Whether every provider is as the spec has it. */
  isComplete: boolean;
  admin: string;
  clients: Accounts['clients'];
  entries: Entry[];
  certificates: Certificates;
}

function internalUsers({ cache }: Context, { cluster }: SecuritySources, { admin, clients, entries }: Parts) {
  const declared = cache.has(user.kind) ? cache.ofCluster(user.kind, cluster) : [];
  return [
    admin,
    ...Object.values(CLIENT_USERS),
    ...Object.values(clients ?? {}).map(({ username }) => username),
    ...entries.flatMap(({ file, path }) => (file === 'internal_users' ? path : [])),
    ...declared.map((resource) => user.nameOf(resource)),
  ];
}

const subjectOf = memoized(pluginSubject);

/** The names under which the Jobs' requests would be logged. */
const operatorNames = ({ slots }: Certificates) =>
  uniq(
    compact(credentialsOf(slots.admin).map(({ leaves }) => leaves[SHARED])).map(({ cert }) => subjectOf(cert)),
  ).sort();

export function wantedManaged(context: Context, inputs: SecuritySources, parts: Parts): Managed {
  const { login, audit } = inputs.cluster.spec.security;
  const { providers, entries } = parts;
  // Passwords keep working for as long as what is to replace them cannot be set up.
  const passwordsOff = login?.passwordLogin === false && (parts.isComplete || !!inputs.before?.accounts.passwordsOff);
  // A node logs until it restarts, so what keeps secrets and noise out of its log must stay until then.
  const sinks = compact([audit, ...inputs.pods.map(({ metadata }) => metadata.annotations?.[annotations.audit])]);
  const managed = [
    ...loginEntries({
      providers,
      passwordLogin: !passwordsOff,
      entries,
      internalUsers: providers.ldap?.groups ? internalUsers(context, inputs, parts) : [],
    }),
    ...(sinks.length > 0 ? auditEntries(entries, operatorNames(parts.certificates)) : []),
    ...callerEntries(inputs, parts.certificates),
  ];
  const wanted: Managed = {
    providers: (providers.oidc ?? providers.ldap) && providers,
    passwordsOff: passwordsOff || undefined,
    managed: managed.length > 0 ? managed : undefined,
    auditIndex: sinks.includes('Index') || undefined,
  };
  // It is compared with a state that has been stored, which has no undefined value.
  return JSON.parse(JSON.stringify(wanted)) as Managed;
}

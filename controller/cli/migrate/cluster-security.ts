/** Keeps the audit log that the other operator turned on, and keeps password login off where it was off. */
import { isEqual } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import { givenSetting } from '../../../shared/api/cluster/given-settings.ts';
import { PASSWORD_LOGIN as OUR_DOMAIN } from '../../../shared/contracts/jobs/domains.ts';
import type { Entry } from '../../../shared/contracts/jobs/security.ts';
import { AUDIT_TYPE } from '../../security/audit.ts';
import { authcDomains, checksInternalPasswords, orderOf } from '../../security/domains.ts';
import { type Source, wasSecured } from './cluster-defaults.ts';
import { type Finding, note, set } from './finding.ts';
import { fileOf } from './input-secrets.ts';
import { clusterMappings } from './role-mappings.ts';
import { securityFiles } from './security-files.ts';

const SECURITY = ['spec', 'security'];
const PASSWORD_LOGIN = [...SECURITY, 'login', 'passwordLogin'];

function auditLog(source: Source): Finding[] {
  const { spec } = source;
  if (spec.security.audit || spec.nodePools.some((pool) => givenSetting(spec, pool, AUDIT_TYPE))) return [];
  const entries = fileOf(source, 'audit.yml');
  if (entries?.some(({ path, value }) => path[1] === 'enabled' && String(value) === 'false')) return [];
  if (!spec.security.enabled && !spec.security.tls?.http)
    return [note([...SECURITY, 'audit'], "if the image's demo setup kept an audit log, set this to Index to keep one")];
  const unless = entries ? '' : ', unless your audit.yml turned it off';
  const why = `the other operator sent the audit log to the indices security-auditlog-*${unless}. Remove this line to have none`;
  return [set([...SECURITY, 'audit'], 'Index', why)];
}

/** The operator's own domain for passwords refuses a request without one, which then reaches no later domain. */
function hiddenDomains(entries: Entry[]): Finding[] {
  if (entries.some(({ path }) => isEqual(path, OUR_DOMAIN.path))) return [];
  const hidden = authcDomains(entries)
    .filter(
      (domain) => orderOf(domain) > orderOf(OUR_DOMAIN) && get(domain.value, 'http_authenticator.type') !== 'basic',
    )
    .map(({ path }) => path.at(-1));
  if (hidden.length === 0) return [];
  const why =
    `the operator adds ${OUR_DOMAIN.path.at(-1)} with order ${orderOf(OUR_DOMAIN)}, so no request would reach ${hidden.join(' or ')}. ` +
    'In config.yml, give that name to your own domain for passwords, or lower the orders';
  return [note([...SECURITY, 'config', 'securityConfigSecret'], why)];
}

function passwordLogin(source: Source): Finding[] {
  const { security, dashboards, general } = source.spec;
  if (security.login?.passwordLogin !== undefined) return [];
  const entries = fileOf(source, 'config.yml');
  if (!entries) {
    const why =
      'password login is on here even if your config.yml has no domain for it, and migrate could not read that file. ' +
      'If it has none, set this to false';
    return [note(PASSWORD_LOGIN, why)];
  }
  const domains = authcDomains(entries);
  if (domains.length === 0 || domains.some(checksInternalPasswords)) return hiddenDomains(entries);
  if (!dashboards?.enable && !general.monitoring?.enable)
    return [set(PASSWORD_LOGIN, false, 'your config.yml has no domain for the passwords of internal users')];
  const why =
    'your config.yml has no password login, but Dashboards and monitoring need it here, so it is on, with order 4. ' +
    'Give each domain for tokens a lower order, or OpenSearch refuses the tokens';
  return [note(PASSWORD_LOGIN, why)];
}

export const clusterSecurity = (source: Source) =>
  wasSecured(source) ? [auditLog, passwordLogin, securityFiles, clusterMappings].flatMap((part) => part(source)) : [];

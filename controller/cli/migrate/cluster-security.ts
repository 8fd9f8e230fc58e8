/** Keeps the audit log that the other operator turned on, and keeps password login off where it was off. */
import { attempt, mapValues } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import * as z from 'zod';
import { givenSetting } from '../../../shared/api/cluster/given-settings.ts';
import type { Entry } from '../../../shared/contracts/jobs/security.ts';
import { AUDIT_TYPE } from '../../security/audit.ts';
import { authcDomains, checksInternalPasswords } from '../../security/domains.ts';
import { entriesIn } from '../../security/files.ts';
import { userSecret } from '../../security/user-secret.ts';
import { type Source, wasSecured } from './cluster-defaults.ts';
import { type Finding, note, set } from './finding.ts';

const SECURITY = ['spec', 'security'];
const PASSWORD_LOGIN = [...SECURITY, 'login', 'passwordLogin'];

const texts = z.record(z.string(), z.string()).nullish();
const secretManifest = z.object({
  kind: z.literal('Secret'),
  metadata: z.object({ name: z.string(), namespace: z.string().nullish() }),
  data: texts,
  stringData: texts,
});

/** The entries of one file of `securityConfigSecret`, or `undefined` if the input does not show them. */
function fileOf({ spec, namespace, input }: Source, file: string): Entry[] | undefined {
  const name = spec.security.config?.securityConfigSecret?.name;
  if (!name) return [];
  const found = (JSON.parse(input) as unknown[])
    .flatMap((manifest) => (get(manifest, 'sops') ? [] : (secretManifest.safeParse(manifest).data ?? [])))
    .find(({ metadata }) => metadata.name === name && (!namespace || (metadata.namespace ?? namespace) === namespace));
  if (!found) return undefined;
  const data = { ...found.data, ...mapValues(found.stringData ?? {}, (text) => Buffer.from(text).toString('base64')) };
  return attempt(() => entriesIn(userSecret({ data }, name, 'securityConfigSecret'), file))[1] ?? undefined;
}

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
  if (domains.length === 0 || domains.some(checksInternalPasswords)) return [];
  if (!dashboards?.enable && !general.monitoring?.enable)
    return [set(PASSWORD_LOGIN, false, 'your config.yml has no domain for the passwords of internal users')];
  const why =
    'your config.yml has no password login, but Dashboards and monitoring need it here, so it is on, with order 4. ' +
    'Give each domain for tokens a lower order, or OpenSearch refuses the tokens';
  return [note(PASSWORD_LOGIN, why)];
}

export const clusterSecurity = (source: Source) =>
  wasSecured(source) ? [...auditLog(source), ...passwordLogin(source)] : [];

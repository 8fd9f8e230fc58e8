/** What `spec.security.audit` gives to the nodes, and to the security plugin's audit.yml. */
import { isPlainObject, union } from 'es-toolkit';
import type { AuditSink } from '../../shared/api/cluster/login-spec.ts';
import type { Entry } from '../../shared/contracts/jobs/security.ts';
import { jsonForYaml } from '../../shared/exact-values.ts';

export const AUDIT_TYPE = 'plugins.security.audit.type';

export const SINK_SETTINGS: Record<AuditSink, Record<string, string>> = {
  // Without a level of its own, the log would end when somebody makes the root logger quieter.
  Stdout: { [AUDIT_TYPE]: 'log4j', 'logger.audit': 'info' },
  Index: { [AUDIT_TYPE]: 'internal_opensearch' },
};

export const AUDIT_FILE = 'audit.yml';

const QUIET = ['AUTHENTICATED', 'GRANTED_PRIVILEGES'];

/** The plugin's own audit.yml. */
const STOCK = {
  enabled: true,
  audit: {
    enable_rest: true,
    disabled_rest_categories: QUIET,
    enable_transport: true,
    disabled_transport_categories: QUIET,
    ignore_users: ['kibanaserver'],
    ignore_requests: [],
    resolve_bulk_requests: false,
    log_request_body: true,
    resolve_indices: true,
    exclude_sensitive_headers: true,
  },
  compliance: {
    enabled: true,
    internal_config: true,
    external_config: false,
    read_metadata_only: true,
    read_watched_fields: {},
    read_ignore_users: ['kibanaserver'],
    write_metadata_only: true,
    write_log_diffs: false,
    write_watched_indices: [],
    write_ignore_users: ['kibanaserver'],
  },
};

/**
 * A new cluster logs nothing until the `security` Job has run. With the image's file it would log the bodies of requests
 * and the operator's own reads, into an index that was created before its template.
 */
export const INITIAL_AUDIT = jsonForYaml({
  _meta: { type: 'audit', config_version: 2 },
  config: { ...STOCK, enabled: false },
});

const entriesOf = (config: object) =>
  Object.entries(config).map(([key, value]: [string, unknown]): Entry => ({
    file: 'audit',
    path: ['config', key],
    value,
  }));

/** What returns when the field is removed. */
export const STOCK_AUDIT = entriesOf(STOCK);

/** By itself, the plugin leaves out only `Authorization`. */
const SECRET_HEADERS = '/(?i).*(auth|cookie|credential|jwt|key|password|secret|session|token).*/';

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The user's audit.yml may change what is logged, but cannot turn the log off or let credentials into it. */
export function auditEntries(fromFiles: Entry[], operators: string[]) {
  function given(key: string): Record<string, unknown> {
    const { value } = fromFiles.find(({ file, path }) => file === 'audit' && path[1] === key) ?? {};
    return isPlainObject(value) ? value : {};
  }
  const audit: Record<string, unknown> = { ...STOCK.audit, log_request_body: false, ...given('audit') };
  const compliance = { ...STOCK.compliance, ...given('compliance') };
  return entriesOf({
    audit: {
      ...audit,
      exclude_sensitive_headers: true,
      ignore_headers: union(listOf(audit.ignore_headers), [SECRET_HEADERS]),
      ignore_users: union(listOf(audit.ignore_users), operators),
    },
    compliance: { ...compliance, read_ignore_users: union(listOf(compliance.read_ignore_users), operators) },
    enabled: true,
  });
}

import { compact, isPlainObject } from 'es-toolkit';
import { securityEnabled } from './security-spec.ts';
import type { ClusterSpec } from './spec.ts';

/** An empty or disabled field requests nothing, so it is not reported as ignored. */
function inUse(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (isPlainObject(value)) return value.enable !== false && Object.keys(value).length > 0;
  return Boolean(value);
}

const pathsInUse = (fields: Record<string, unknown>) => Object.keys(fields).filter((path) => inUse(fields[path]));

export const SECURITY_OFF = 'security is off and anybody who reaches the cluster can read and write';

/** The paths of the fields that this spec sets and that have no effect without security. */
export function securityFields({ security: { tls, config }, dashboards, general: { monitoring } }: ClusterSpec) {
  return pathsInUse({
    'spec.dashboards.opensearchCredentialsSecret': dashboards?.enable && dashboards.opensearchCredentialsSecret?.name,
    'spec.general.monitoring.monitoringUserSecret': monitoring?.enable && monitoring.monitoringUserSecret,
    'spec.security.config.adminCredentialsSecret': config?.adminCredentialsSecret?.name,
    'spec.security.config.adminSecret': config?.adminSecret?.name,
    'spec.security.config.securityConfigSecret': config?.securityConfigSecret?.name,
    'spec.security.tls.http': tls?.http?.enabled !== false && tls?.http,
    'spec.security.tls.transport': tls?.transport?.enabled !== false && tls?.transport,
  });
}

/** The paths of the fields that this spec sets and that never have an effect. */
export function ignoredFields(spec: ClusterSpec): string[] {
  const { bootstrap, initHelper, confMgmt, dashboards, general, security } = spec;
  return pathsInUse({
    'spec.bootstrap': bootstrap,
    'spec.confMgmt': confMgmt,
    'spec.dashboards.tls.enableHotReload': dashboards?.enable && dashboards.tls?.enableHotReload,
    'spec.general.setVMMaxMapCount': general.setVMMaxMapCount,
    'spec.general.vendor': general.vendor,
    'spec.initHelper': initHelper,
    'spec.security.config.operatorClientCert': security.config?.operatorClientCert?.name,
  });
}

/** What to tell the user about all the fields that have no effect, if there are any. */
export function ignoredWarning(spec: ClusterSpec) {
  const ignored = ignoredFields(spec);
  const unsecured = securityEnabled(spec.security) ? [] : securityFields(spec);
  const sentences = compact([
    unsecured.length > 0 && `These fields have no effect, because ${SECURITY_OFF}: ${unsecured.join(', ')}.`,
    ignored.length > 0 && `These fields have no effect: ${ignored.join(', ')}.`,
  ]);
  return sentences.join(' ') || undefined;
}

/** The Secrets that the operator itself reads for a cluster, as opposed to those that only its pods mount. */
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { Resource } from '../../../shared/kubernetes/api.ts';
import { configMaps, secrets } from '../../../shared/kubernetes/kinds.ts';
import type { Reason } from '../../../shared/reason.ts';
import { missingVolume } from '../../addons/dashboards/reconcile.ts';
import { linksOf } from '../../remotes/links.ts';
import type { ReconcileContext } from '../../runtime/context.ts';
import { readLogin } from '../../security/accounts.ts';
import { readFiles } from '../../security/files.ts';
import { readPeerCa } from '../../security/peers.ts';
import { readProviderCa, readProviderSecret } from '../../security/providers.ts';
import { UnusableError, type UserSecret, userSecret } from '../../security/user-secret.ts';
import { ofVolume } from '../../workloads/render/followed.ts';

type Use = [field: string, name: string | undefined, read?: (secret: UserSecret) => unknown];

type Layer = { generate?: boolean; secret?: { name?: string }; caSecret?: { name?: string } } | undefined;

const ofLayer = (field: string, layer: Layer): Use[] => [
  [`${field}.secret`, layer?.generate ? undefined : layer?.secret?.name],
  [`${field}.caSecret`, layer?.caSecret?.name],
];

const ofKey = (field: string, ref: { name: string; key: string } | undefined): Use[] =>
  ref ? [[field, ref.name, (secret) => readProviderSecret(secret, ref.key)]] : [];

function usesOf(cluster: Cluster): Use[] {
  const { security, dashboards, general } = cluster.spec;
  const { tls, config, login: { oidc, ldap } = {} } = security;
  const ofDashboards = dashboards?.enable ? dashboards : undefined;
  const monitoring = general.monitoring?.enable ? general.monitoring : undefined;
  return [
    ...ofLayer('security.tls.transport', tls?.transport),
    ...ofLayer('security.tls.http', tls?.http),
    ['security.config.adminSecret', config?.adminSecret?.name],
    ['security.config.adminCredentialsSecret', config?.adminCredentialsSecret?.name, readLogin],
    ['security.config.securityConfigSecret', config?.securityConfigSecret?.name, readFiles],
    ['security.login.oidc.caSecret', oidc?.caSecret?.name, readProviderCa],
    ...ofKey('security.login.oidc.clientSecretFrom', ofDashboards && oidc?.clientSecretFrom),
    ['security.login.ldap.caSecret', ldap?.caSecret?.name, readProviderCa],
    ...ofKey('security.login.ldap.bindPasswordFrom', ldap?.bindPasswordFrom),
    ...ofLayer('dashboards.tls', ofDashboards?.tls?.enable ? ofDashboards.tls : undefined),
    ['dashboards.opensearchCredentialsSecret', ofDashboards?.opensearchCredentialsSecret?.name, readLogin],
    ['general.monitoring.monitoringUserSecret', monitoring?.monitoringUserSecret, readLogin],
    ...linksOf(cluster, () => undefined).map(({ field, name, caSecret }): Use => [
      `${field}[${name}].caSecret`,
      caSecret,
      readPeerCa,
    ]),
  ];
}

/** Each must exist. One that is among the manifests comes with its data, which is then read as the operator would. */
export async function secretProblems(context: ReconcileContext, cluster: Cluster) {
  const problems: Reason[] = [];
  for (const [field, name, read] of usesOf(cluster)) {
    if (!name) continue;
    const found = await context.follow(secrets, { name, namespace: cluster.namespace });
    try {
      const secret = userSecret(found, name, `spec.${field}`);
      if (found?.data) read?.(secret);
    } catch (error) {
      if (!(error instanceof UnusableError)) throw error;
      problems.push(error.problem);
    }
  }
  const volumes = cluster.spec.dashboards?.enable ? (cluster.spec.dashboards.additionalVolumes ?? []) : [];
  for (const { kind, name } of volumes.flatMap(ofVolume).filter(({ optional }) => !optional)) {
    const ref = { name, namespace: cluster.namespace };
    if (!(await context.follow<Resource>(kind === 'Secret' ? secrets : configMaps, ref)))
      problems.push(missingVolume(kind, name).problem);
  }
  return problems;
}

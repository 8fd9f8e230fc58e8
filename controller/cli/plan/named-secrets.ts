/** The Secrets that the operator itself reads for a cluster, as opposed to those that only its pods mount. */
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';
import type { Reason } from '../../../shared/reason.ts';
import type { ReconcileContext } from '../../runtime/context.ts';
import { readLogin } from '../../security/accounts.ts';
import { readFiles } from '../../security/files.ts';
import { UnusableError, type UserSecret, userSecret } from '../../security/user-secret.ts';

type Use = [field: string, name: string | undefined, read?: (secret: UserSecret) => unknown];

type Layer = { generate?: boolean; secret?: { name?: string }; caSecret?: { name?: string } } | undefined;

const ofLayer = (field: string, layer: Layer): Use[] => [
  [`${field}.secret`, layer?.generate ? undefined : layer?.secret?.name],
  [`${field}.caSecret`, layer?.caSecret?.name],
];

function usesOf({ spec: { security, dashboards, general } }: Cluster): Use[] {
  const { tls, config } = security;
  const ofDashboards = dashboards?.enable ? dashboards : undefined;
  const monitoring = general.monitoring?.enable ? general.monitoring : undefined;
  return [
    ...ofLayer('security.tls.transport', tls?.transport),
    ...ofLayer('security.tls.http', tls?.http),
    ['security.config.adminSecret', config?.adminSecret?.name],
    ['security.config.adminCredentialsSecret', config?.adminCredentialsSecret?.name, readLogin],
    ['security.config.securityConfigSecret', config?.securityConfigSecret?.name, readFiles],
    ['dashboards.opensearchCredentialsSecret', ofDashboards?.opensearchCredentialsSecret?.name, readLogin],
    ['general.monitoring.monitoringUserSecret', monitoring?.monitoringUserSecret, readLogin],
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
  return problems;
}

/** The pods behind an exposed Service: what they listen on, and how a proxy verifies them. */
import { basePathOf, DASHBOARDS_PORT } from '../../../shared/api/cluster/dashboards-spec.ts';
import type { Exposure, Target } from '../../../shared/api/cluster/expose-spec.ts';
import { type Cluster, serviceName } from '../../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import { deployments, secrets } from '../../../shared/kubernetes/kinds.ts';
import { dashboardsName, labels, OPERATOR } from '../../../shared/names.ts';
import { waiting } from '../../../shared/reason.ts';
import { ReasonError } from '../../../shared/reconcile/errors.ts';
import type { Context, ReconcileContext } from '../../runtime/context.ts';
import { cachedIn } from '../../runtime/metadata.ts';
import { INPUT_FILES } from '../../security/copies.ts';
import { pickServerName, workerAccess } from '../../security/mounts.ts';
import { qualified, secretNames, SHARED } from '../../security/names.ts';
import { bundle, certificatesIn } from '../../security/pem.ts';
import { openStore } from '../../security/store.ts';
import { readSupplied } from '../../security/supplied.ts';
import { userSecret } from '../../security/user-secret.ts';
import { grpcPorts } from '../../workloads/render/features.ts';
import { hasOnlyManagers } from '../../workloads/write/services.ts';
import { generatedSecretName } from '../dashboards/certificate.ts';
import { isRolledOut } from '../dashboards/objects.ts';

/** The Secret with the certificate that the pods serve. */
interface Tls {
  secret: string;
  generated: boolean;
}

/** One target of `spec.expose`, with what the rest of the spec says about its pods. */
export interface Exposed extends Exposure {
  cluster: Cluster;
  target: Target;
  selector: Record<string, string>;
  port: number;
  grpcPort?: number;
  /** Empty for the root. */
  path: string;
  /** Absent if the pods serve plain HTTP. */
  tls?: Tls;
}

function tlsOf(layer: { generate?: boolean; secret?: { name?: string } } | undefined, generated: string) {
  const own = layer?.generate ? undefined : layer?.secret?.name;
  return { secret: own || generated, generated: !own };
}

/** Some admission policies refuse two Services with one selector, so each selector differs in a label that all pods have. */
export function exposedOf(context: Context, cluster: Cluster, target: Target): Exposed | undefined {
  const { expose, general, security, dashboards } = cluster.spec;
  const exposure = expose?.[target];
  if (!exposure) return undefined;
  const having = (label: string) => ({ [labels.cluster]: cluster.name, [label]: 'true' });
  if (target === 'dashboards') {
    const tls = dashboards?.tls?.enable ? tlsOf(dashboards.tls, generatedSecretName(cluster)) : undefined;
    const path = dashboards ? basePathOf(dashboards) : '';
    return { ...exposure, cluster, target, selector: having(labels.dashboards), port: DASHBOARDS_PORT, path, tls };
  }
  const serving = having(hasOnlyManagers(context, cluster) ? labels.manager : labels.client);
  return {
    ...exposure,
    cluster,
    target,
    selector: { ...serving, [labels.managedBy]: OPERATOR },
    port: general.httpPort,
    grpcPort: grpcPorts(cluster)[0]?.port,
    path: '',
    tls: securityEnabled(security) ? tlsOf(security.tls?.http, secretNames(cluster.name).http) : undefined,
  };
}

/** What the pods serve. It holds no key. */
export interface Served {
  certificate: string;
  ca: string;
  /** A name that the certificate is valid for, whatever `hosts` becomes. */
  serverName: string;
  /** Some pods may still serve an earlier certificate. */
  loading: boolean;
}

/** These two Secrets hold what the nodes really serve, even while a Secret that the spec names is unusable. */
function servedByNodes(context: Context, cluster: Cluster): Served {
  const names = secretNames(cluster.name);
  const read = (name: string) => userSecret(cachedIn(context, secrets, cluster, name), name, "the operator's own");
  const [node, worker] = [read(names.node), read(names.worker)];
  const certificate = node.text(`http-${SHARED}.crt`);
  const { serverName } = workerAccess({ cluster, clusterDomain: context.config.clusterDomain }, [certificate]).tls;
  return { certificate, ca: worker.text('ca.crt'), serverName, loading: INPUT_FILES.certificates in worker.data };
}

async function secretOfDashboards(context: ReconcileContext, cluster: Cluster, { secret: name, generated }: Tls) {
  const found = await openStore(context, cluster).find(name);
  if (found ?? !generated) return userSecret(found, name, 'the certificate of Dashboards');
  throw new ReasonError(
    waiting('Starting', 'Dashboards has no certificate yet. The condition DashboardsReady says why.'),
  );
}

/** Until every pod has been replaced, some may serve a certificate of the CAs that the proxy had `before`. */
async function servedByDashboards(context: ReconcileContext, exposed: Exposed, tls: Tls, before: string) {
  const { cluster, ingress, route } = exposed;
  const secret = await secretOfDashboards(context, cluster, tls);
  const deployment = cachedIn(context, deployments, cluster, dashboardsName(cluster.name));
  const loading = !!deployment && !isRolledOut(deployment);
  // Only a proxy needs the issuers, which a user's Secret may lack.
  if (!ingress && !route) return { certificate: secret.text('tls.crt'), ca: '', serverName: '', loading };
  const { leaves, cas } = readSupplied('http', { secret }, Date.now());
  const certificate = leaves[SHARED]?.cert ?? '';
  const ours = qualified(
    { cluster, clusterDomain: context.config.clusterDomain },
    dashboardsName(serviceName(cluster)),
  );
  const serverName = pickServerName(ours, [certificate]);
  if (!serverName) throw secret.invalid('tls.crt has no DNS name, by which a proxy could verify it');
  const earlier = loading ? certificatesIn(before).map(String) : [];
  return { certificate, ca: bundle([...earlier, ...cas].sort()), serverName, loading };
}

/** `trusted` is the CA bundle that the proxy has now. It throws if a Secret is missing or unusable. */
export async function servedBy(context: ReconcileContext, exposed: Exposed, trusted = '') {
  const { cluster, target, tls } = exposed;
  if (!tls) return undefined;
  return target === 'api' ? servedByNodes(context, cluster) : servedByDashboards(context, exposed, tls, trusted);
}

import { compact, sortBy } from 'es-toolkit';
import type { DashboardsSpec } from '../../../shared/api/cluster/dashboards-spec.ts';
import { type Cluster, serviceName } from '../../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import type { Kind, Resource } from '../../../shared/kubernetes/api.ts';
import { configMaps, type Deployment, deployments, pods, secrets, services } from '../../../shared/kubernetes/kinds.ts';
import { dashboardsName, labels } from '../../../shared/names.ts';
import { type Reason, waiting } from '../../../shared/reason.ts';
import { fingerprint } from '../../cluster/fingerprints.ts';
import type { Context, ReconcileContext } from '../../runtime/context.ts';
import { isOwnedBy } from '../../runtime/metadata.ts';
import { serviceNames } from '../../security/names.ts';
import { UnusableError } from '../../security/user-secret.ts';
import { podProblemOf } from '../../workloads/read/pod-problems.ts';
import { ofVolume } from '../../workloads/render/followed.ts';
import type { AddonState, AddonInputs } from '../addon.ts';
import { serverCertificate } from './certificate.ts';
import { awaitImage } from './image-pull.ts';
import { isRolledOut, renderConfig, renderDeployment, renderService } from './objects.ts';
import { chooseRelease, releaseOf } from './release.ts';
import type { DashboardsInputs } from './settings.ts';

const ofDashboards = <T extends Resource>({ cache }: Context, kind: Kind<T>, cluster: Cluster) =>
  cache
    .ofCluster(kind, cluster)
    .filter(({ metadata }) => metadata.labels?.[labels.dashboards] && !metadata.deletionTimestamp);

async function remove(context: Context, cluster: Cluster) {
  for (const kind of [deployments, services, configMaps] as Kind<Resource>[]) {
    for (const { metadata } of ofDashboards(context, kind, cluster).filter((object) => isOwnedBy(object, cluster))) {
      await context.kubernetes.delete(kind, metadata, { uid: metadata.uid });
    }
  }
}

/** Dashboards verifies the host name that it connects to, so a supplied certificate's name needs a host alias. */
function hostOf({ cache, config }: Context, { cluster, access }: AddonInputs): DashboardsInputs['host'] {
  const service = { name: serviceName(cluster), namespace: cluster.namespace };
  const name = access?.serverName ?? `${service.name}.${service.namespace}.svc`;
  if (serviceNames({ cluster, clusterDomain: config.clusterDomain }).includes(name)) return { name };
  const ip = cache.get(services, service)?.spec?.clusterIP;
  if (!ip) throw new UnusableError('ServiceMissing', `Dashboards waits for Service "${service.name}".`);
  return { name, ip };
}

export const missingVolume = (kind: string, name: string) =>
  new UnusableError(`${kind}Missing`, `Dashboards needs ${kind} "${name}". Create it, or remove it from the spec.`);

async function followVolumes(context: ReconcileContext, cluster: Cluster, { additionalVolumes = [] }: DashboardsSpec) {
  const restarting: string[] = [];
  for (const wanted of additionalVolumes.flatMap(ofVolume)) {
    const { kind, name, restarts, optional } = wanted;
    const ref = { name, namespace: cluster.namespace };
    const object = await (kind === 'Secret' ? context.follow(secrets, ref) : context.follow(configMaps, ref));
    if (!object && !optional) throw missingVolume(kind, name);
    if (object && restarts) restarting.push(await fingerprint(context, cluster, wanted, object));
  }
  return restarting;
}

function readiness(context: Context, cluster: Cluster, deployment: Deployment, held?: Reason): AddonState {
  const { spec, status } = deployment;
  if (spec?.replicas === 0)
    return waiting(cluster.spec.hibernate ? 'Hibernated' : 'ScaledToZero', 'Dashboards is scaled to zero pods.');
  const ready = status?.readyReplicas ?? 0;
  const message = `${ready} of ${spec?.replicas} pods of Dashboards ${releaseOf(deployment)?.version} are ready.`;
  if (isRolledOut(deployment) && ready === spec?.replicas) {
    return { ready: true, reason: held?.reason ?? 'Running', message: compact([message, held?.message]).join(' ') };
  }
  const refusal = status?.conditions?.find(({ type, status }) => type === 'ReplicaFailure' && status === 'True');
  const own = sortBy(ofDashboards(context, pods, cluster), [({ metadata }) => metadata.name]);
  const problem = refusal
    ? waiting('PodRefused', refusal.message ?? '')
    : compact(own.map((pod) => podProblemOf(pod, Date.now())))[0];
  if (!problem) return held ?? waiting('Starting', message);
  return { ...problem, message: compact([problem.message, held?.message]).join(' ') };
}

export async function reconcileDashboards(context: ReconcileContext, addon: AddonInputs): Promise<AddonState> {
  const { cluster, summary, access, problem, unrestored } = addon;
  const { dashboards: spec, security, paused } = cluster.spec;
  const live = context.cache.get(deployments, { name: dashboardsName(cluster.name), namespace: cluster.namespace });
  if (paused) return live && readiness(context, cluster, live);
  if (!spec?.enable) return void (await remove(context, cluster));
  // This comes before anything that can fail, so that a missing Secret cannot keep pods running during hibernation.
  if (live?.spec?.replicas && cluster.spec.hibernate) {
    await context.kubernetes.patch(deployments, live.metadata, { spec: { replicas: 0 } });
  }
  if (securityEnabled(security) && !access) return problem;
  // Dashboards creates `.kibana_1` when it starts, which would block the restore of the saved objects.
  if (unrestored && !live) return problem ?? unrestored;
  const chosen = chooseRelease(cluster, spec, summary, releaseOf(live));
  if (!chosen.release) return chosen.held;
  const pulling = awaitImage(chosen.release, live, ofDashboards(context, pods, cluster));

  const inputs: DashboardsInputs = {
    cluster,
    spec,
    release: pulling?.release ?? chosen.release,
    nextImage: pulling?.nextImage,
    access,
    host: hostOf(context, addon),
    certificate: await serverCertificate(context, cluster),
    followed: await followVolumes(context, cluster, spec),
    openShift: context.config.openShift,
  };
  await context.ensure(configMaps, renderConfig(inputs));
  const deployment = await context.ensure(deployments, renderDeployment(inputs, live));
  await context.ensure(services, renderService(inputs));
  return problem ?? readiness(context, cluster, deployment, pulling?.held ?? chosen.held);
}

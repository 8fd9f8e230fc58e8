import { compact, difference } from 'es-toolkit';
import { type Cluster, clusters, serviceName } from '../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../shared/api/cluster/security-spec.ts';
import type { Kind, Manifest, Resource, Stored } from '../../shared/kubernetes/api.ts';
import * as kinds from '../../shared/kubernetes/kinds.ts';
import * as names from '../../shared/names.ts';
import { listed, type Reason, stalled } from '../../shared/reason.ts';
import type { Context } from '../runtime/context.ts';
import { isOurs } from '../runtime/ensure.ts';
import { isNumbered, ofPools, ownedMetadata, poolOf } from '../runtime/metadata.ts';
import { secretNames } from '../security/names.ts';
import { renderBudgets } from '../workloads/render/budgets.ts';
import { renderNetworkPolicies } from '../workloads/render/network-policies.ts';
import { renderServices } from '../workloads/render/services.ts';
import { claimStem } from '../workloads/render/volumes.ts';

type Wanted = [Kind<Resource>, string[]];

const namesOf = (objects: Manifest<Resource>[]) => objects.map(({ metadata }) => metadata.name);
const componentsOf = ({ spec }: Cluster) => spec.nodePools.map(({ component }) => component);

/** `adopted` has the UIDs of the objects that the cluster is about to take over. */
type Claimant = Cluster & { adopted?: Set<string> };

const isForeign = (object: Stored<Resource>, cluster: Claimant) =>
  !isOurs(object, { metadata: ownedMetadata(cluster, '') }) && !cluster.adopted?.has(object.metadata.uid);

/** The pools that have no StatefulSet yet. */
export const missingPools = (context: Context, cluster: Cluster) =>
  difference(componentsOf(cluster), compact(ofPools(context, kinds.statefulSets, cluster).map(poolOf)));

/** Of Secrets, only the operator's own state: a CA or a password that is there already is an input. */
function fixedNames(cluster: Cluster): Wanted[] {
  const { name, spec } = cluster;
  const { state, node, worker } = secretNames(name);
  const ofDashboards = (object: string) => (spec.dashboards?.enable ? [object] : []);
  return [
    [kinds.services, namesOf(renderServices(cluster, { pools: componentsOf(cluster), onlyManagers: false }))],
    [kinds.services, ofDashboards(names.dashboardsName(serviceName(cluster)))],
    [kinds.deployments, ofDashboards(names.dashboardsName(name))],
    [kinds.networkPolicies, namesOf(renderNetworkPolicies(cluster))],
    [kinds.serviceMonitors, spec.general.monitoring?.enable ? [names.monitorName(name)] : []],
    [kinds.budgets, namesOf(renderBudgets(cluster, { open: false, disrupting: false }))],
    [kinds.configMaps, [names.acceptedSpecName(name), names.bootstrapName(name)]],
    [kinds.configMaps, ofDashboards(names.dashboardsConfigName(name))],
    [kinds.secrets, securityEnabled(spec.security) ? [state, node, worker] : []],
    ...[kinds.serviceAccounts, kinds.roles, kinds.roleBindings].map((kind): Wanted => [kind, [names.workerName(name)]]),
  ];
}

async function takenObjects({ cache, kubernetes }: Context, cluster: Claimant, [kind, wanted]: Wanted) {
  const taken = wanted.map(async (name) => {
    const ref = { name, namespace: cluster.namespace };
    const live = (cache.has(kind) ? cache.get(kind, ref) : undefined) ?? (await kubernetes.get(kind, ref));
    return live && isForeign(live, cluster) && `${kind.kind} "${name}"`;
  });
  return compact(await Promise.all(taken));
}

/** A claim that nobody uses or owns is not taken: it is how a cluster's data is handed over. */
async function takenNodes({ kubernetes }: Context, cluster: Claimant, pools: string[], isNew: boolean) {
  const sets = pools.map((pool) => names.statefulSetName(cluster.name, pool));
  const [pods, claims] = await Promise.all([
    kubernetes.list(kinds.pods, cluster.namespace),
    kubernetes.list(kinds.claims, cluster.namespace),
  ]);
  const foreign = pods.filter((pod) => isForeign(pod, cluster));
  const running = foreign.filter(({ status }) => status?.phase !== 'Succeeded' && status?.phase !== 'Failed');
  const holderOf = ({ metadata: { name, labels: itsLabels, ownerReferences } }: Stored<kinds.Claim>) => {
    const user = running.find(({ spec }) =>
      spec?.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === name),
    );
    if (user) return `in use by pod "${user.metadata.name}"`;
    const other = itsLabels?.[names.labels.cluster] ?? cluster.name;
    if (other !== cluster.name) return `of cluster "${other}"`;
    const owner = ownerReferences?.find(({ apiVersion }) => apiVersion !== clusters.apiVersion);
    return owner && `owned by ${owner.kind} "${owner.name}"`;
  };
  const held = claims
    .filter((claim) => pools.some((pool) => isNumbered(claimStem(cluster, pool), claim)))
    .filter((claim) => isNew || isForeign(claim, cluster))
    .map((claim) => holderOf(claim) && `claim "${claim.metadata.name}" (${holderOf(claim)})`);
  const sameName = foreign.filter((pod) => sets.some((set) => isNumbered(set, pod)));
  return [...compact(held), ...sameName.map(({ metadata }) => `Pod "${metadata.name}"`)];
}

/**
 * Looks for other people's objects under the names of a new cluster, or of a new pool, before anything is written.
 * Once every pool has its StatefulSet it asks the API server nothing, and `ensure` guards each single write.
 */
export async function takenNames(context: Context, cluster: Claimant, isNew: boolean): Promise<Reason | undefined> {
  const pools = missingPools(context, cluster);
  const sets = pools.map((pool) => names.statefulSetName(cluster.name, pool));
  if (sets.length === 0 || (cluster.spec.paused && !isNew)) return undefined;
  const wanted: Wanted[] = [[kinds.statefulSets, sets], ...(isNew ? fixedNames(cluster) : [])];
  const found = await Promise.all([
    ...wanted.map((ofKind) => takenObjects(context, cluster, ofKind)),
    takenNodes(context, cluster, pools, isNew),
  ]);
  const taken = found.flat();
  if (taken.length === 0) return undefined;
  const message = `No workload is changed, because cluster "${cluster.name}" needs the names of objects that belong to somebody else: ${listed(taken, 20)}. Remove them, or choose other names.`;
  return stalled('NameTaken', message);
}

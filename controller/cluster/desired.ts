import { pick, uniq } from 'es-toolkit';
import type { ClusterRecord } from '../../shared/api/cluster/record.ts';
import { type Cluster, clusters, serviceName } from '../../shared/api/cluster/resource.ts';
import { milliseconds } from '../../shared/api/duration.ts';
import type { Connection } from '../../shared/contracts/jobs/protocol.ts';
import { ONLY_FILES_REFUSED } from '../../shared/contracts/jobs/security.ts';
import { digest } from '../../shared/digest.ts';
import { configMaps, pods, secrets } from '../../shared/kubernetes/kinds.ts';
import { discoveryServiceName } from '../../shared/names.ts';
import type { Desired } from '../../shared/planning/model.ts';
import { type Reason, stalled } from '../../shared/reason.ts';
import { problemOf } from '../../shared/reconcile/errors.ts';
import { besideOldNodes } from '../adoption/old-nodes.ts';
import type { OldTls } from '../adoption/trust.ts';
import { layerSettings, type Worker } from '../jobs/template.ts';
import { type Link, linksOf } from '../remotes/links.ts';
import { withRemoteSettings } from '../remotes/settings.ts';
import { connecting } from '../remotes/status.ts';
import type { ReconcileContext } from '../runtime/context.ts';
import { ofPools } from '../runtime/metadata.ts';
import type { Renewal } from '../security/renewal.ts';
import { secure, type Secured, securityForJobs } from '../security/secure.ts';
import { revisionInfoOf, shapeOf } from '../workloads/read/revision-info.ts';
import { allowsEviction } from '../workloads/render/budgets.ts';
import { smallestClaims } from '../workloads/read/claim-sizes.ts';
import { followedKey, followedObjects } from '../workloads/render/followed.ts';
import { isManager } from '../workloads/render/inputs.ts';
import { renderRevision, type Revision } from '../workloads/render/revision.ts';
import { claimTemplate } from '../workloads/render/stateful-set.ts';
import { refusedTemplates } from '../workloads/write/dry-run.ts';
import { desiredBackups } from './backups.ts';
import { fingerprint, migrateFingerprints } from './fingerprints.ts';

const findLinks = ({ cache }: ReconcileContext, cluster: Cluster): Link[] =>
  linksOf(cluster, (ref) => cache.get(clusters, ref));

/** What depends on Secrets' values, or on other namespaces. A preview has its own. */
const FROM_SECRETS = { secure, fingerprint, migrateFingerprints, renderRevision, findLinks };
export type FromSecrets = typeof FROM_SECRETS;

interface Options {
  renewal?: Renewal;
  /** Whether certificates are left as they are. */
  paused?: boolean;
  fromSecrets?: FromSecrets;
  /** Present while the cluster has nodes from before its adoption. */
  oldTls?: OldTls;
}

async function followObjects(context: ReconcileContext, cluster: Cluster, fromSecrets: FromSecrets) {
  await fromSecrets.migrateFingerprints(context, cluster);
  const followed: Record<string, string> = {};
  const missing: Reason[] = [];
  for (const wanted of followedObjects(cluster)) {
    const { kind, name, optional, restarts } = wanted;
    const ref = { name, namespace: cluster.namespace };
    const object = await (kind === 'Secret' ? context.follow(secrets, ref) : context.follow(configMaps, ref));
    if (object && restarts)
      followed[followedKey(wanted)] = await fromSecrets.fingerprint(context, cluster, wanted, object);
    const message = `The nodes need ${kind} "${name}", which does not exist. Create it, or take it out of the spec.`;
    if (!object && !optional) missing.push(stalled(`${kind}Missing`, message));
  }
  return { followed, missing };
}

/** The client Service has only ready nodes. The discovery Service answers when none is. */
function connectionOf(cluster: Cluster, tls: Connection['tls'], clusterDomain: string): Connection {
  const { httpPort, operatorClusterURL } = cluster.spec.general;
  const hosts = operatorClusterURL
    ? [operatorClusterURL]
    : [serviceName(cluster), discoveryServiceName(cluster.name)].map(
        (name) => `${name}.${cluster.namespace}.svc.${clusterDomain}`,
      );
  const addresses = hosts.map((host) => (/:\d+$/.test(host) ? host : `${host}:${httpPort}`));
  return { urls: addresses.map((address) => `${tls ? 'https' : 'http'}://${address}`), tls };
}

const WITHOUT_STATE = connecting("This cluster's security state cannot be used. Its other conditions say why.");

const withoutRevisions = (...problems: Reason[]) => ({ revisions: [] as Revision[], problems });

/** Reads the Secrets and ConfigMaps that the pods need, and renders each pool's revision if none is missing. */
async function renderRevisions(context: ReconcileContext, cluster: Cluster, security: Secured, from: FromSecrets) {
  const { clusterDomain, openShift, readNodes } = context.config;
  const { spec } = cluster;
  const { followed, missing } = await followObjects(context, cluster, from);
  if (missing.length > 0) return withoutRevisions(...missing);
  const possible = readNodes ? cluster : { ...cluster, spec: { ...spec, zoneAwareness: undefined } };
  const inputs = {
    security: security.node,
    clusterDomain,
    followed,
    openShift,
    smallestClaims: smallestClaims(context, cluster),
  };
  const rendered = spec.nodePools.map((pool) => from.renderRevision(possible, pool, inputs));
  const problems = spec.paused ? [] : await refusedTemplates(context, cluster, rendered);
  return problems.length > 0 ? withoutRevisions(...problems) : { revisions: rendered, problems };
}

/** Works out what the spec asks for, with the Secrets that it names. It throws if no Job could reach the nodes. */
export async function buildDesired(
  context: ReconcileContext,
  cluster: Cluster,
  record: ClusterRecord,
  { renewal, paused = cluster.spec.paused, fromSecrets = FROM_SECRETS, oldTls }: Options = {},
) {
  const { clusterDomain, log } = context.config;
  const { name, uid, generation, spec } = cluster;
  const { general, nodePools, updateStrategy } = spec;
  const formed = record.uuid !== undefined;
  const { security: retry } = record.retries;
  const refused = retry?.reason === ONLY_FILES_REFUSED ? retry.key : undefined;
  const inputs = { applied: record.applied, refused, pods: ofPools(context, pods, cluster), formed, renewal, paused };
  const links = fromSecrets.findLinks(context, cluster);
  const loaded = await fromSecrets
    .secure(context, cluster, { ...inputs, links })
    .catch((error) => ({ problem: problemOf(error) }));
  const unusable = 'problem' in loaded ? [loaded.problem] : [];
  const own = 'problem' in loaded ? securityForJobs(context, cluster, loaded.problem) : loaded;
  const security = oldTls ? besideOldNodes(context, cluster, own, oldTls) : own;
  const { revisions, problems } =
    unusable.length > 0
      ? withoutRevisions()
      : await renderRevisions(context, cluster, security, fromSecrets).catch((error) =>
          withoutRevisions(problemOf(error)),
        );
  const worker: Worker = {
    settings: layerSettings(context.config.worker, spec.security.config?.updateJob, spec.worker),
    security: security.worker,
    connection: connectionOf(cluster, security.tls, clusterDomain),
    log,
  };
  const transport = spec.security.tls?.transport;
  const window = updateStrategy.maintenanceWindow;
  const desired: Desired = {
    name,
    uid,
    generation,
    version: general.version,
    pools: nodePools.map((pool, position) => ({
      name: pool.component,
      replicas: pool.replicas,
      manager: isManager(pool),
      revision: revisions[position] && revisionInfoOf(revisions[position]),
      claim: shapeOf(claimTemplate(pool)),
      replacesLocalVolumes: pool.persistence?.replaceLocalVolumes,
      ...(pool.pdb?.enable && { ownBudget: allowsEviction(pool) ? 'open' : 'closed' }),
    })),
    paused: spec.paused,
    hibernate: spec.hibernate,
    drainBeforeRestart: general.drainDataNodes ?? false,
    batchSize: updateStrategy.maxUnavailable,
    steerSearches: updateStrategy.steerSearches,
    restartOnCordon: updateStrategy.restartOnCordon,
    lacksSpareCertificate: !!transport?.perNode && !transport.generate && !!transport.secret?.name,
    rejoinMs: milliseconds(updateStrategy.rejoinTimeout),
    window: window && { ...pick(window, ['schedule', 'timeZone']), durationMs: milliseconds(window.duration) },
    nodeSettings: uniq([general, ...nodePools].flatMap(({ additionalConfig }) => Object.keys(additionalConfig ?? {}))),
    clusterSettings: withRemoteSettings(spec.clusterSettings, links),
    ...desiredBackups(cluster),
    served: security.served,
    jobs: security.jobs,
    measured: nodePools.filter(({ autoscaling }) => autoscaling).map(({ component }) => component),
    // Without the security state the digest cannot be worked out, and another value would withdraw the running Jobs.
    worker: (unusable.length > 0 ? record.jobs.at(-1)?.worker : undefined) ?? digest([worker, security.workerKey]),
  };
  return {
    desired,
    /** What the spec asks of each pool; none while something that the pods need is missing. */
    revisions,
    worker,
    problems: [...problems, ...security.problems],
    /** See `Observed.incomplete`. */
    incomplete: unusable,
    ca: security.ca,
    certificatesExpireAt: security.expiresAt,
    certificateFindings: security.findings,
    adminPassword: security.adminPassword,
    clients: security.clients,
    clientProblems: security.clientProblems,
    links: security.links ?? links.map((link) => ({ ...link, obstacle: WITHOUT_STATE })),
  };
}

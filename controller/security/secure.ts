import { attemptAsync, compact, unionBy } from 'es-toolkit';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../shared/api/cluster/security-spec.ts';
import type { Connection } from '../../shared/contracts/jobs/protocol.ts';
import { ignoreStatus, type Stored } from '../../shared/kubernetes/api.ts';
import { type Pod, pods as podKind, secrets } from '../../shared/kubernetes/kinds.ts';
import { annotations, labels, userPasswordsName } from '../../shared/names.ts';
import type { DesiredJob } from '../../shared/planning/model.ts';
import { type Reason, stalled, waiting } from '../../shared/reason.ts';
import { ReasonError } from '../../shared/reconcile/errors.ts';
import type { Link } from '../remotes/links.ts';
import type { LinkState } from '../remotes/status.ts';
import type { ReconcileContext } from '../runtime/context.ts';
import { adminPassword, type AdminPassword } from './admin-password.ts';
import { advanceSecurityState, dueTime, type SecurityProgress } from './advance.ts';
import { clientAccess, type ClientAccess, type ClientProblems } from './clients.ts';
import { derivedSecrets } from './copies.ts';
import { certifiedHosts } from './exposed-hosts.ts';
import { certificateFindings } from './findings.ts';
import type { NodeSecurity, WorkerSecurity } from './identity.ts';
import { certificateJobs, securityJobs } from './jobs.ts';
import { lostState, markVolumes } from './loss.ts';
import { nodeSecurity, reloads, workerAccess, workerSecurity } from './mounts.ts';
import { clientSecretNames, type DnsScope, secretNames, SHARED } from './names.ts';
import { linkStates } from './peer-progress.ts';
import { type Peer, readPeers } from './peers.ts';
import { bundle } from './pem.ts';
import { trustedCas } from './rotation.ts';
import { advanceServed, loadedExpiries, type Served, servedBy } from './served.ts';
import { type Client, CLIENTS, parseSecurityState, securityState, type SecurityState, STATE_KEY } from './state.ts';
import { openStore, type Store } from './store.ts';

export interface SecurityInputs extends SecurityProgress {
  /** The nodes' pods. */
  pods: Stored<Pod>[];
  paused: boolean;
  links?: Link[];
}

export interface Secured {
  node: NodeSecurity;
  worker: WorkerSecurity;
  tls: Connection['tls'];
  /** Changes when running workers need new files. */
  workerKey: string;
  jobs: DesiredJob[];
  problems: Reason[];
  /** The CAs that clients should trust. */
  ca?: string;
  /** The first end among the certificates that are issued, or that a running node still holds. */
  expiresAt?: string;
  /** What the standing checks of certificates have found, by their names. */
  findings?: Record<string, string | undefined>;
  /** Absent if the admin's Secret was not read, as during a pause. */
  adminPassword?: AdminPassword;
  served?: Served;
  clients?: Partial<Record<Client, ClientAccess>>;
  clientProblems?: ClientProblems;
  /** Absent if the security state cannot be used. */
  links?: LinkState[];
}

export const UNSECURED: Secured = {
  node: { enabled: false, settings: {}, volumes: [], mounts: [], annotations: {}, restartKey: undefined },
  worker: { volumes: [], mounts: [] },
  tls: undefined,
  workerKey: 'unsecured',
  jobs: [],
  problems: [],
};

/**
 * While the state cannot be used, Jobs run with the files that the workers' Secret still has, so that they can clean up
 * and report health. It throws the problem if that Secret is missing too.
 */
export function securityForJobs({ cache, config }: ReconcileContext, cluster: Cluster, problem: Reason): Secured {
  if (!securityEnabled(cluster.spec.security)) return UNSECURED;
  const names = secretNames(cluster.name);
  const read = (name: string) => cache.get(secrets, { name, namespace: cluster.namespace })?.data;
  if (!read(names.worker)) throw new ReasonError(problem);
  const served = compact([read(names.node)?.[`http-${SHARED}.crt`]]).map((pem) =>
    Buffer.from(pem, 'base64').toString(),
  );
  return { ...UNSECURED, ...workerAccess({ cluster, clusterDomain: config.clusterDomain }, served) };
}

async function loadState(context: ReconcileContext, store: Store, cluster: Cluster, inputs: SecurityInputs) {
  const { name, namespace } = cluster;
  const names = secretNames(name);
  const [cached, node, worker] = await Promise.all([names.state, names.node, names.worker].map(store.find));
  const taken = [cached, node, worker].find(store.isForeign)?.metadata.name;
  if (taken) {
    const message = `Secret "${taken}" is not this cluster's, and the operator needs its name. Remove it, or rename the cluster.`;
    return { problem: stalled('SecretNameTaken', message) };
  }
  const stored = cached ?? (await context.kubernetes.get(secrets, { name: names.state, namespace }));
  const before = stored && parseSecurityState(stored);
  const problem = before ? undefined : await lostState(context, store, cluster, inputs);
  return problem ? { problem } : { stored, before, node };
}

/** Any change to a pod makes its kubelet refresh the volume at once, and not within a minute or two. */
async function promptReload({ kubernetes }: ReconcileContext, pods: Stored<Pod>[], annotation: string, stamp: string) {
  const patch = { metadata: { annotations: { [annotation]: stamp } } };
  for (const { metadata } of pods) {
    if (metadata.annotations?.[annotation] === stamp) continue;
    await kubernetes.patch(podKind, metadata, patch).catch(ignoreStatus(404));
  }
}

const observerPods = ({ cache }: ReconcileContext, cluster: Cluster) =>
  cache
    .ofCluster(podKind, cluster)
    .filter(({ metadata, status }) => metadata.labels?.[labels.operation] === 'observe' && status?.phase === 'Running');

function describe(
  scope: DnsScope & { peers: Peer[] },
  state: SecurityState,
  served: Served,
  pods: Stored<Pod>[],
  now: number,
) {
  const { certificates } = state;
  const forWorkers = workerSecurity(scope, certificates, now);
  const ends = Object.values(certificates.slots).map(({ serving }) => serving.notAfter);
  return {
    node: nodeSecurity(scope.cluster, certificates, now),
    ...forWorkers,
    clients: clientAccess(scope.cluster, state, forWorkers.tls.serverName, now),
    ca: bundle(trustedCas(certificates.slots.http, now)),
    expiresAt: new Date(Math.min(...ends, ...loadedExpiries(served, pods))).toISOString(),
    findings: certificateFindings(scope.cluster, state, now),
    served,
    links: linkStates(scope.peers, scope.cluster.name, certificates, now),
  };
}

/** Advances a cluster's Secrets by one step, and says what its pods need. `problem` means that nothing is usable yet. */
export async function secure(
  context: ReconcileContext,
  cluster: Cluster,
  inputs: SecurityInputs,
  now = Date.now(),
): Promise<{ problem: Reason } | Secured> {
  if (!securityEnabled(cluster.spec.security)) {
    if (!inputs.paused) await markVolumes(context, cluster);
    return UNSECURED;
  }
  const { pods } = inputs;
  const names = secretNames(cluster.name);
  const store = openStore(context, cluster);
  const { problem, stored, before, node } = await loadState(context, store, cluster, inputs);
  if (problem) return { problem };
  const peers = await readPeers(context, store, inputs.links ?? [], now);
  const scope = { cluster, clusterDomain: context.config.clusterDomain, peers };
  const paused = waiting('Paused', 'The cluster is paused, so its certificates have not been issued.');
  if (inputs.paused)
    return before
      ? { ...describe(scope, before, servedBy(node), pods, now), jobs: [], problems: [] }
      : { problem: paused };

  const { state, problems, clientProblems, loginSource, peerWarning } = await advanceSecurityState(
    context,
    { ...scope, store, pods, before, exposedHosts: certifiedHosts(context, cluster, 'api'), now },
    inputs,
  );
  if (!state) return { problem: stalled(problems[0]?.reason ?? '', problems.map(({ message }) => message).join(' ')) };
  const source = await store.write(stored, {
    name: names.state,
    // Parsing puts the keys in one order, so that an equal state is equal text.
    files: { [STATE_KEY]: JSON.stringify(securityState.parse(state)) },
    annotations: { [annotations.renewAt]: dueTime(cluster, state, now) },
  });
  await markVolumes(context, cluster);
  // Secrets whose data we do not keep in step still follow the deletion policy.
  const others = [
    names.password,
    userPasswordsName(cluster.name),
    ...CLIENTS.flatMap((client) => Object.values(clientSecretNames(cluster.name, client))),
  ]
    .filter((name) => context.cache.get(secrets, { name, namespace: cluster.namespace }))
    .map((name) => ({ name }));
  const served = advanceServed(servedBy(node), state.certificates, pods, now);
  await store.copy(
    source,
    unionBy(derivedSecrets(cluster, state, served, now), others, ({ name }) => name),
  );

  const { certificates, accounts } = state;
  if (!certificates.verified && reloads(cluster))
    await promptReload(context, pods, annotations.certificatesStamp, certificates.stamp);
  // The observer's finding should follow an edit of a provider at once. If the write is refused, it only follows later.
  if (!accounts.applied && (accounts.providers ?? before?.accounts.providers))
    await attemptAsync(() =>
      promptReload(context, observerPods(context, cluster), annotations.securityStamp, accounts.stamp),
    );
  const secured = describe(scope, state, served, pods, now);
  const jobs = [
    ...certificateJobs(cluster, certificates, secured.node, pods),
    ...securityJobs(accounts, inputs.applied.security),
  ];
  const findings = { ...secured.findings, RemoteCaPending: peerWarning };
  return {
    ...secured,
    findings,
    jobs,
    problems,
    clientProblems,
    adminPassword: adminPassword(loginSource, accounts, inputs),
  };
}

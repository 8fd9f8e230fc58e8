import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { compact, isEqual, sortBy } from 'es-toolkit';
import type { StandbyStatus } from '../../shared/api/backup/standby.ts';
import { ignoreStatus } from '../../shared/kubernetes/api.ts';
import { configMaps, pods } from '../../shared/kubernetes/kinds.ts';
import { OBSERVER_LANE } from '../../shared/planning/jobs/observer.ts';
import { counted, listed } from '../../shared/reason.ts';
import { statusOf } from '../cluster/status.ts';
import { readJobConfigMap } from '../jobs/observe.ts';
import { poolOf } from '../runtime/metadata.ts';
import { conditionOf, podProblemOf } from '../workloads/read/pod-problems.ts';
import { readRevisionInfo } from '../workloads/read/revision-info.ts';
import { describeAllClusters, readAllClusters } from './all-clusters.ts';
import { healthOf, summaryOf, titleOf } from './cluster-summary.ts';
import { leaderNote, operatorNamespaceOption, type OperatorOptions } from './operator.ts';
import { bold, noteLines, type Output, outputOption, plain, print, red, relative, table, yellow } from './output.ts';
import { type ClusterResource, findCluster, ownedBy, type Session, sessionOf } from './session.ts';
import { describeStalledResources, readStalledResources } from './stalled-resources.ts';

const WATCH_MS = 2000;

/** A watch reads the cluster's resources less often than the cluster, because that takes a list of every kind. */
const RESOURCES_MS = 15_000;

async function nodesOf(session: Session, resource: ClusterResource) {
  const { namespace } = resource.metadata;
  const observer = statusOf(resource).record?.jobs.find(
    ({ lane, withdrawnAt }) => lane === OBSERVER_LANE && !withdrawnAt,
  );
  const jobConfigMap = observer && (await session.kubernetes.get(configMaps, { name: observer.name, namespace }));
  const seen = jobConfigMap && readJobConfigMap(jobConfigMap).observation;
  const nodes = (await ownedBy(session, pods, resource)).filter(poolOf).map((pod) => ({
    name: pod.metadata.name,
    pool: poolOf(pod) ?? '',
    ordinal: Number(pod.metadata.name.split('-').at(-1)),
    version: readRevisionInfo(pod).version,
    state: pod.metadata.deletionTimestamp
      ? 'Terminating'
      : conditionOf(pod, 'Ready')?.status === 'True'
        ? 'Ready'
        : (podProblemOf(pod, Date.now())?.reason ?? 'NotReady'),
    elected: seen?.state === 'formed' && seen.manager === pod.metadata.name,
    host: pod.spec?.nodeName,
  }));
  return sortBy(nodes, ['pool', 'ordinal']);
}

function clusterReader(session: Session, name: string | undefined, options: OperatorOptions) {
  let resources: { at: number; reading: ReturnType<typeof readStalledResources> } | undefined;
  return async () => {
    const cluster = await findCluster(session, name);
    if (!resources || Date.now() - resources.at > RESOURCES_MS)
      resources = { at: Date.now(), reading: readStalledResources(session, cluster) };
    const [nodes, { stalled, note }, ofLeader] = await Promise.all([
      nodesOf(session, cluster).catch(ignoreStatus(403)),
      resources.reading,
      leaderNote(session, options),
    ]);
    const ofNodes = !nodes && 'You may not list pods or get ConfigMaps here, so the nodes are not shown.';
    const notes = compact([ofNodes, note, ofLeader]);
    return { ...summaryOf(cluster), nodes: nodes ?? [], stalledResources: stalled, notes };
  };
}

const describeLinks = (links: { name: string; state: string }[] | undefined) =>
  links && plain(links.map(({ name, state }) => `${name} (${state})`).join(', '));

function describeStandby({ snapshot, takenAt, promotedAt }: StandbyStatus) {
  if (promotedAt) return `promoted ${relative(promotedAt)}`;
  return takenAt ? `serves ${snapshot}, taken ${relative(takenAt)}` : 'no snapshot yet';
}

function describeOne(cluster: Awaited<ReturnType<ReturnType<typeof clusterReader>>>) {
  const { rollout, waitingFor, certificatesExpireAt: expiry, backup, pools = [], nodes } = cluster;
  const end = rollout?.estimatedCompletion ? `, ending about ${relative(rollout.estimatedCompletion)}` : '';
  const stall = cluster.findings.find(({ type }) => type === 'Stalled');
  const facts = [
    ['Phase', cluster.phase],
    ['Health', healthOf(cluster.health)],
    ['Version', cluster.version],
    ['URL', cluster.url && plain(cluster.url)],
    ['Dashboards', cluster.dashboardsUrl && plain(cluster.dashboardsUrl)],
    ['Nodes', cluster.readyNodes && `${cluster.readyNodes} ready`],
    ['Operation', cluster.operation && plain(cluster.operation)],
    ['Progress', rollout && `${rollout.done} of ${rollout.done + rollout.left} nodes${end}`],
    ['Stalled', stall && red(`${stall.reason}: ${stall.message}`)],
    ['Waiting', waitingFor && waitingFor !== stall?.message ? plain(waitingFor) : undefined],
    ['Remote clusters', describeLinks(cluster.remoteClusters)],
    ['Allowed clusters', describeLinks(cluster.allowRemoteClusters)],
    ['Older template', cluster.nodesWithOlderTemplate && plain(listed(cluster.nodesWithOlderTemplate))],
    ['Standby', cluster.standby && plain(describeStandby(cluster.standby))],
    ['Certificates', expiry && `expire ${relative(expiry)}`],
    [
      'Last backup',
      backup?.lastGoodAt ? `${plain(backup.lastGoodSnapshot ?? '')}, ${relative(backup.lastGoodAt)}` : 'none',
    ],
    ['Last verified', backup?.lastVerifiedAt && relative(backup.lastVerifiedAt)],
    ...(cluster.mounted ?? []).map(({ repository, indices }) => [
      'Mounted',
      `${counted(indices, 'index', 'indices')} from repository ${plain(repository)}`,
    ]),
    ...cluster.findings
      .filter(({ type }) => type !== 'Stalled')
      .map((finding) => ['Warning', yellow(`${titleOf(finding)}: ${finding.message}`)]),
  ];
  const ofPools = pools.map(({ name, nodes, ready, updated }) => [name, `${ready}/${nodes}`, `${updated}/${nodes}`]);
  const ofNodes = nodes.map(({ name, state, version, host, elected }) =>
    [name, state, version, host ?? '', elected ? 'elected manager' : ''].map(plain),
  );
  return [
    bold(`OpenSearchCluster ${cluster.namespace}/${cluster.name}`),
    ...table(facts.flatMap(([label, value]) => (value ? [[`${label}:`, value]] : []))),
    ...(pools.length > 0 ? ['', ...table([['POOL', 'READY', 'UP-TO-DATE'], ...ofPools])] : []),
    ...(nodes.length > 0 ? ['', ...table([['NODE', 'STATE', 'VERSION', 'HOST', ''], ...ofNodes])] : []),
    ...describeStalledResources(cluster.stalledResources),
    ...noteLines(cluster.notes),
  ];
}

interface Options extends Output, OperatorOptions {
  allNamespaces?: boolean;
  watch?: boolean;
}

async function show<T>(options: Options, read: () => Promise<T>, describe: (value: T) => string[]) {
  for (let last: T | undefined; ; await sleep(WATCH_MS)) {
    const now = await read();
    if (!isEqual(now, last)) {
      if (options.watch && !options.output) console.clear();
      if (last && options.output !== 'json' && !process.stdout.isTTY) console.log('---');
      print(options, now, describe);
    }
    if (!options.watch) return;
    last = now;
  }
}

export const statusCommand = new Command('status')
  .description("show a cluster's health, findings, pools, nodes and what it is doing")
  .argument('[cluster]', "default: the namespace's only one")
  .option('-A, --all-namespaces', 'one line for each cluster in every namespace, the worst first')
  .option('-w, --watch', 'print again whenever it changes')
  .addOption(operatorNamespaceOption())
  .addOption(outputOption())
  .action(async (name: string | undefined, options: Options, command: Command) => {
    if (name && options.allNamespaces) throw new Error('Give a cluster or --all-namespaces, not both.');
    const session = await sessionOf(command);
    if (options.allNamespaces) await show(options, () => readAllClusters(session, options), describeAllClusters);
    else await show(options, clusterReader(session, name, options), describeOne);
  });

/** `status --all-namespaces`. It lists the clusters and reads nothing for any one of them, so a fleet costs little. */
import { compact } from 'es-toolkit';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { ignoreStatus } from '../../shared/kubernetes/api.ts';
import { GROUP } from '../../shared/names.ts';
import { healthOf, type Summary, summaryOf, titleOf, worstFirst } from './cluster-summary.ts';
import { leaderNote, type OperatorOptions } from './operator.ts';
import { noteLines, plain, span, table, yellow } from './output.ts';
import type { Session } from './session.ts';

const FORBIDDEN = `You may not list ${clusters.plural} in all namespaces`;
const REMEDY = `To see them all, ask for a ClusterRoleBinding to the ClusterRole view.${GROUP}.`;

/** Falls back to the session's namespace for a user who may list only there. */
async function listVisible({ kubernetes, namespace }: Session) {
  const all = await kubernetes.list(clusters, undefined).catch(ignoreStatus(403));
  if (all) return { resources: all };
  const resources = await kubernetes.list(clusters, namespace).catch(ignoreStatus(403));
  if (!resources) throw new Error(`${FORBIDDEN}, nor in namespace ${namespace}. Give -n with one of yours. ${REMEDY}`);
  return { resources, onlyNamespace: namespace };
}

export async function readAllClusters(session: Session, options: OperatorOptions) {
  const [{ resources, onlyNamespace }, ofLeader] = await Promise.all([
    listVisible(session),
    leaderNote(session, options),
  ]);
  // A script must not take a part of the fleet for the whole.
  if (onlyNamespace) process.exitCode = 1;
  const partial = onlyNamespace && `${FORBIDDEN}, so this list has only namespace ${onlyNamespace}. ${REMEDY}`;
  return { clusters: worstFirst(resources.map(summaryOf)), onlyNamespace, notes: compact([partial, ofLeader]) };
}

function findingOf({ findings: [first, ...rest] }: Summary) {
  if (!first) return '';
  return yellow(titleOf(first) + (rest.length > 0 ? ` and ${rest.length} more` : ''));
}

const rowOf = (cluster: Summary) => [
  cluster.namespace,
  cluster.name,
  healthOf(cluster.health),
  ...[cluster.readyNodes, cluster.version, cluster.phase].map((text = '') => plain(text)),
  cluster.backup?.lastGoodAt ? span(Date.now() - Date.parse(cluster.backup.lastGoodAt)) : 'none',
  findingOf(cluster),
  ...[cluster.operation, cluster.waitingFor].map((text = '') => plain(text)),
];

export const describeAllClusters = ({ clusters, notes }: Awaited<ReturnType<typeof readAllClusters>>) => [
  ...table([
    ['NAMESPACE', 'NAME', 'HEALTH', 'NODES', 'VERSION', 'PHASE', 'BACKUP', 'FINDING', 'OPERATION', 'WAITING FOR'],
    ...clusters.map(rowOf),
  ]),
  ...noteLines(notes),
];

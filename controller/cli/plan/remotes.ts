/** A cluster's links as they would be once the manifests are applied, and what an edit of them means. */
import { compact, differenceBy, isEqual } from 'es-toolkit';
import { type Cluster, clusters, type OpenSearchCluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterSpec } from '../../../shared/api/cluster/spec.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { hasStatus, type Ref, type Stored } from '../../../shared/kubernetes/api.ts';
import { isCaller, type Link, linksOf, peersOf } from '../../remotes/links.ts';
import { keyOf } from '../../runtime/groups.ts';
import type { Session } from '../session.ts';
import type { DryRun } from './dry-run.ts';

/** `planned` are the dry runs of all clusters in the manifests. */
export async function previewLinks(
  { kubernetes }: Session,
  cluster: Cluster,
  status: ClusterStatus,
  { planned, unknown }: { planned: DryRun[]; unknown: DryRun['unknown'] },
) {
  const found = new Map<string, Stored<OpenSearchCluster> | undefined>();
  for (const peer of peersOf(cluster)) {
    try {
      const given = planned.findLast((run) => keyOf(run) === keyOf(peer))?.resource;
      found.set(keyOf(peer), given ?? (await kubernetes.get(clusters, peer)));
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      unknown(`Whether cluster ${keyOf(peer)} agrees to the link: you may not read it. It is taken to stay as it is.`);
    }
  }
  const isRead = (peer: Ref | undefined) => !peer || found.has(keyOf(peer));
  const asItIs = (link: Link): Link => ({
    ...link,
    refusal: undefined,
    address: isCaller(link) ? undefined : status.remoteClusters?.find(({ name }) => name === link.name)?.address,
  });
  return linksOf(cluster, (ref) => found.get(keyOf(ref))).map((link) => (isRead(link.peer) ? link : asItIs(link)));
}

const entriesOf = (cluster: Cluster, spec: ClusterSpec | undefined) =>
  spec ? linksOf({ ...cluster, spec }, () => undefined) : [];

const nameOf = ({ name, peer }: Link) => (peer ? keyOf(peer) : name);

/** Whether the edit adds, removes or changes a link that the nodes would have to load CAs for. */
export function changesTrust(cluster: Cluster, before: ClusterSpec | undefined, links: Link[]) {
  const sourceOf = ({ key, caSecret }: Link) => `${key} ${caSecret}`;
  const was = entriesOf(cluster, before);
  const added = differenceBy(links, was, sourceOf).filter(({ refusal }) => !refusal);
  return added.length + differenceBy(was, links, sourceOf).length > 0;
}

export const changesCallers = ({ spec }: Cluster, before: ClusterSpec | undefined) =>
  !isEqual(spec.allowRemoteClusters ?? [], before?.allowRemoteClusters ?? []);

export function remoteNotes(cluster: Cluster, before: ClusterSpec | undefined, links: Link[]) {
  const was = entriesOf(cluster, before);
  const [added, removed] = [differenceBy(links, was, ({ key }) => key), differenceBy(was, links, ({ key }) => key)];
  return compact([
    ...added.map(
      (link) =>
        `spec.${link.field}[${link.name}] is full node trust: whoever has the CA key of ${nameOf(link)} can read and change everything in this cluster.`,
    ),
    ...removed
      .filter(isCaller)
      .map(
        (link) =>
          `${nameOf(link)} can no longer search this cluster. If its nodes' subjects also match nodes that stay trusted, this cluster's nodes restart to end its connections.`,
      ),
    ...links.map(({ field, name, refusal }) => refusal && `spec.${field}[${name}]: ${refusal.message}`),
  ]);
}

/** The connection and the namespace that kubectl's flags select. */
import type { Command } from 'commander';
import { clusters, type OpenSearchCluster } from '../../shared/api/cluster/resource.ts';
import { ignoreStatus, type Kind, type Ref, type Resource, type Stored } from '../../shared/kubernetes/api.ts';
import { type Client, connect } from '../../shared/kubernetes/client.ts';
import { loadKubeConfig } from '../../shared/kubernetes/credentials.ts';
import { createTransport, type Request } from '../../shared/kubernetes/transport.ts';
import { labels } from '../../shared/names.ts';
import { listed } from '../../shared/reason.ts';
import { defaultNamespace, type KubectlFlags, startProxy } from './kubectl.ts';

const TIMEOUT_MS = 60_000;
const LOGIN_MS = 600_000;

export interface Session {
  kubernetes: Client;
  namespace: string;
  /** `-n` was given, so a manifest may not name another namespace. */
  namespaceGiven: boolean;
  /** For the calls that `kubernetes` lacks: logs, dry runs and the pod proxy. */
  stream: (request: Omit<Request, 'timeoutMs'> & { timeoutMs?: number }) => AsyncIterable<string>;
}

export type ClusterResource = Stored<OpenSearchCluster>;

export async function sessionOf(command: Command): Promise<Session> {
  const { namespace, ...flags } = command.optsWithGlobals<KubectlFlags & { namespace?: string }>();
  const contextNamespace = await defaultNamespace(flags);
  const proxy = await startProxy(flags);
  const exchange = createTransport(loadKubeConfig({ proxy }));
  // kubectl logs in at its first request, and a person may have to answer. The reply does not matter.
  await textOf(exchange({ method: 'GET', path: '/version', timeoutMs: LOGIN_MS })).catch(ignoreStatus(403, 404));
  return {
    kubernetes: connect({ proxy, timeoutMs: TIMEOUT_MS }),
    namespace: namespace || contextNamespace,
    namespaceGiven: Boolean(namespace),
    stream: (request) => exchange({ timeoutMs: TIMEOUT_MS, ...request }),
  };
}

export const textOf = async (chunks: AsyncIterable<string>) => (await Array.fromAsync(chunks)).join('');

/** Without a name, finds the namespace's only cluster. */
export async function findCluster({ kubernetes, namespace }: Session, name?: string): Promise<ClusterResource> {
  const named = name === undefined ? undefined : await kubernetes.get(clusters, { name, namespace });
  if (named) return named;
  const all = await kubernetes.list(clusters, namespace);
  const others = all.length > 0 ? ` It has ${listed(all.map(({ metadata }) => metadata.name))}.` : '';
  if (name !== undefined) throw new Error(`Namespace ${namespace} has no OpenSearchCluster "${name}".${others}`);
  if (all.length > 1) throw new Error(`Name one of the clusters in namespace ${namespace}.${others}`);
  if (!all[0]) throw new Error(`Namespace ${namespace} has no OpenSearchCluster.`);
  return all[0];
}

/** The objects that carry the cluster's label. */
export const ownedBy = <T extends Resource>({ kubernetes }: Session, kind: Kind<T>, { metadata }: ClusterResource) =>
  kubernetes.list(kind, metadata.namespace, { labelSelector: `${labels.cluster}=${metadata.name}` });

/** The resources that name the cluster in their spec. */
export async function listReferring<T extends Resource>(
  { kubernetes }: Session,
  kind: Kind<T>,
  { metadata }: { metadata: Required<Ref> },
) {
  const all = await kubernetes.list(kind, metadata.namespace);
  const named = (object: Resource & { spec?: { opensearchCluster?: { name?: string } } }) =>
    object.spec?.opensearchCluster?.name;
  return all.filter((object) => named(object) === metadata.name);
}

/** What the specs of two clusters agree on. It reads no Secret. */
import * as z from 'zod';
import { TRANSPORT_PORT } from '../../shared/api/cluster/general-spec.ts';
import { remoteSpec, type RemoteSpec } from '../../shared/api/cluster/remote-spec.ts';
import type { Cluster, OpenSearchCluster } from '../../shared/api/cluster/resource.ts';
import type { Ref, Stored } from '../../shared/kubernetes/api.ts';
import { type Reason, stalled, waiting } from '../../shared/reason.ts';
import { keyOf } from '../runtime/groups.ts';

/** One entry of `spec.remoteClusters` or `spec.allowRemoteClusters`. The cluster at its other end is the peer. */
export interface Link {
  field: keyof RemoteSpec;
  name: string;
  /** Stays the same for as long as the entry names the same peer. */
  key: string;
  /** For a peer of this operator. */
  peer?: Required<Ref>;
  /** For a peer elsewhere. */
  caSecret?: string;
  nodesDn?: string[];
  /** What the nodes dial. Only an entry of `remoteClusters` that is agreed has it. */
  address?: string;
  /** Why the peer has not agreed. */
  refusal?: Reason;
}

export type FindCluster = (ref: Required<Ref>) => Stored<OpenSearchCluster> | undefined;

/** Only these fields are read, so a mistake elsewhere in the peer's spec cuts no link. */
const peerSpec = remoteSpec.extend({ general: z.object({ serviceName: z.string().optional() }) });

const refIn = (own: string, { name, namespace = own }: Ref) => ({ name, namespace });

const remotesOf = (namespace: string, { remoteClusters = [] }: RemoteSpec) =>
  remoteClusters.flatMap(({ clusterRef }) => (clusterRef ? refIn(namespace, clusterRef) : []));

export const callersOf = (namespace: string, { allowRemoteClusters = [] }: RemoteSpec) =>
  allowRemoteClusters.flatMap((entry) => (entry.caSecret ? [] : refIn(namespace, entry)));

/** The clusters of this operator that the spec names, whether or not they agree. */
export const peersOf = ({ namespace, spec }: Cluster) => [...remotesOf(namespace, spec), ...callersOf(namespace, spec)];

/** The peer's spec, if it names this cluster in return. */
function agreeing(cluster: Cluster, peer: Required<Ref>, find: FindCluster, named: typeof remotesOf) {
  const resource = find(peer);
  const spec = resource?.metadata.deletionTimestamp ? undefined : peerSpec.safeParse(resource?.spec).data;
  return spec && named(peer.namespace, spec).some((ref) => keyOf(ref) === keyOf(cluster)) ? spec : undefined;
}

// A refusal reads the same whether or not the peer exists, so that it tells nothing of another namespace.
function remoteLinks(cluster: Cluster, find: FindCluster) {
  return (cluster.spec.remoteClusters ?? []).map(({ name, clusterRef, address, caSecret }): Link => {
    const field = 'remoteClusters';
    if (!clusterRef) return { field, name, key: `${field}:${name}`, address, caSecret: caSecret?.name };
    const peer = refIn(cluster.namespace, clusterRef);
    const link = { field, name, key: `${field}:${name}:${keyOf(peer)}`, peer } as const;
    const spec = agreeing(cluster, peer, find, callersOf);
    if (spec)
      return { ...link, address: `${spec.general.serviceName ?? peer.name}.${peer.namespace}.svc:${TRANSPORT_PORT}` };
    const message = `This operator runs no cluster ${keyOf(peer)} whose spec.allowRemoteClusters has {name: ${cluster.name}, namespace: ${cluster.namespace}}.`;
    return { ...link, refusal: stalled('RemoteNotAllowed', message) };
  });
}

export const UNUSED = 'RemoteUnused';

function callerLinks(cluster: Cluster, find: FindCluster) {
  return (cluster.spec.allowRemoteClusters ?? []).map(({ name, namespace, caSecret, nodesDn }): Link => {
    const field = 'allowRemoteClusters';
    if (caSecret) return { field, name, key: `${field}:${name}:${caSecret.name}`, caSecret: caSecret.name, nodesDn };
    const peer = refIn(cluster.namespace, { name, namespace });
    const message = `This operator runs no cluster ${keyOf(peer)} whose spec.remoteClusters names this one, so nothing is trusted.`;
    const refusal = agreeing(cluster, peer, find, remotesOf) ? undefined : waiting(UNUSED, message);
    return { field, name, key: `${field}:${name}:${keyOf(peer)}`, peer, refusal };
  });
}

export const linksOf = (cluster: Cluster, find: FindCluster) => [
  ...remoteLinks(cluster, find),
  ...callerLinks(cluster, find),
];

export const isCaller = ({ field }: Link) => field === 'allowRemoteClusters';

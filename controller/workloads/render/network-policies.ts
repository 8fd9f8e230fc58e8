import { DASHBOARDS_PORT } from '../../../shared/api/cluster/dashboards-spec.ts';
import { TRANSPORT_PORT } from '../../../shared/api/cluster/general-spec.ts';
import type { Peer } from '../../../shared/api/cluster/network-spec.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { Manifest } from '../../../shared/kubernetes/api.ts';
import type { NetworkPolicy } from '../../../shared/kubernetes/kinds.ts';
import { labels } from '../../../shared/names.ts';
import { callersOf } from '../../remotes/links.ts';
import { ownedMetadata } from '../../runtime/metadata.ts';
import { grpcPorts } from './features.ts';

const OWN_NAMESPACE: Peer[] = [{ podSelector: {} }];

/** In Istio's ambient mode, every connection between two pods arrives on this port. */
const AMBIENT_TUNNEL_PORT = 15008;

/** Kubernetes always lets in a pod's own node, but ambient mode gives the kubelet's probes these source addresses. */
const AMBIENT_PROBES = {
  from: ['169.254.7.127/32', 'fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128'].map((cidr) => ({ ipBlock: { cidr } })),
  // An empty list means every port, so the probes of a user's sidecar pass too.
  ports: [],
};

/** The policies limit only ingress. */
export function renderNetworkPolicies(cluster: Cluster): Manifest<NetworkPolicy>[] {
  const { networkPolicy, general, dashboards } = cluster.spec;
  if (!networkPolicy?.enable) return [];
  const { clients = OWN_NAMESPACE, dashboardsClients = OWN_NAMESPACE, remoteClusters = [] } = networkPolicy;
  const [tunnel, probes] = networkPolicy.istioAmbient ? [[AMBIENT_TUNNEL_PORT], [AMBIENT_PROBES]] : [[], []];
  // Kubernetes treats a rule without peers as allowing everybody, so such a rule is left out.
  const allow = (from: Peer[], ...ports: number[]) =>
    from.length > 0 ? [{ from, ports: [...ports, ...tunnel].map((port) => ({ protocol: 'TCP', port })) }] : [];
  const podsWith = (key: string, name = cluster.name) => ({
    podSelector: {
      matchLabels: { [labels.cluster]: name },
      matchExpressions: [{ key, operator: 'Exists' as const }],
    },
  });
  const [nodes, workers, ui] = [podsWith(labels.pool), podsWith(labels.operation), podsWith(labels.dashboards)];
  const callers = callersOf(cluster.namespace, cluster.spec).map(({ name, namespace }) => ({
    ...podsWith(labels.pool, name),
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
  }));
  const policy = (name: string, pods: typeof nodes, ingress: ReturnType<typeof allow>) => ({
    metadata: ownedMetadata(cluster, `${cluster.name}-${name}`),
    spec: { ...pods, policyTypes: ['Ingress'], ingress: [...ingress, ...probes] },
  });
  return [
    policy('nodes', nodes, [
      ...allow([nodes, workers], general.httpPort, TRANSPORT_PORT),
      ...allow(dashboards?.enable ? [ui] : [], general.httpPort),
      ...allow(clients, general.httpPort, ...grpcPorts(cluster).map(({ port }) => port)),
      ...allow([...remoteClusters, ...callers], TRANSPORT_PORT),
    ]),
    policy('workers', workers, []),
    ...(dashboards?.enable ? [policy('dashboards', ui, allow(dashboardsClients, DASHBOARDS_PORT))] : []),
  ];
}

/** The least that runs three secured nodes: the image's own entry point, no init container, and one probe. */
import { range } from 'es-toolkit';
import { configMaps, statefulSets } from '../../../shared/kubernetes/kinds.ts';
import { discoveryServiceName } from '../../../shared/names.ts';
import { ANY_DISK } from '../../harness/given.ts';
import type { Copies } from './floor.ts';
import { NAME, NODES, SET } from './site.ts';

const CONFIG = '/usr/share/opensearch/config';
const SECURITY = 'operator-security';

const tls = (layer: string) => ({
  [`plugins.security.ssl.${layer}.pemcert_filepath`]: `${SECURITY}/${layer}-tls.crt`,
  [`plugins.security.ssl.${layer}.pemkey_filepath`]: `${SECURITY}/${layer}-tls.key`,
  [`plugins.security.ssl.${layer}.pemtrustedcas_filepath`]: `${SECURITY}/${layer}-ca.crt`,
});

const SETTINGS = {
  'network.host': '0.0.0.0',
  'node.store.allow_mmap': false,
  'discovery.seed_hosts': [discoveryServiceName(NAME)],
  'cluster.initial_cluster_manager_nodes': range(NODES).map((ordinal) => `${SET}-${ordinal}`),
  ...tls('transport'),
  ...tls('http'),
  'plugins.security.ssl.http.enabled': true,
  'plugins.security.ssl.transport.enforce_hostname_verification': false,
  'plugins.security.nodes_dn': [`CN=${NAME},OU=${NAME}`],
  'plugins.security.allow_default_init_securityindex': true,
  ...ANY_DISK,
};

/** It keeps the heap, the DNS cache times, the resources and the certificates, so that only the pod differs. */
function barePod({ containers: [node], volumes, securityContext, affinity }) {
  const container = {
    name: node.name,
    image: node.image,
    resources: node.resources,
    securityContext: node.securityContext,
    env: [
      { name: 'OPENSEARCH_JAVA_OPTS', value: node.env.find(({ name }) => name === 'DEFAULT_JAVA_OPTS').value },
      { name: 'DISABLE_INSTALL_DEMO_CONFIG', value: 'true' },
      { name: 'DISABLE_PERFORMANCE_ANALYZER_AGENT_CLI', value: 'true' },
    ],
    volumeMounts: [
      ...node.volumeMounts.filter(({ name }) => name === 'data' || name === SECURITY),
      { name: 'settings', mountPath: `${CONFIG}/opensearch.yml`, subPath: 'opensearch.yml' },
    ],
    readinessProbe: {
      httpGet: { port: 9200, path: '/_plugins/_security/health', scheme: 'HTTPS' },
      periodSeconds: 1,
      timeoutSeconds: 5,
    },
    lifecycle: { preStop: { exec: { command: ['sleep', '5'] } } },
  };
  const settings = { name: 'settings', configMap: { name: 'settings' } };
  const kept = volumes.filter(({ name }) => name === SECURITY);
  return {
    containers: [container],
    volumes: [...kept, settings],
    securityContext,
    affinity,
    automountServiceAccountToken: false,
  };
}

export function bare(copies: Copies, namespace: string): Copies {
  const settings = { metadata: { namespace, name: 'settings' }, data: { 'opensearch.yml': JSON.stringify(SETTINGS) } };
  return copies.map(({ kind, objects }) => {
    if (kind === configMaps) return { kind, objects: [settings] };
    if (kind !== statefulSets) return { kind, objects };
    const [set] = structuredClone(objects);
    set.spec.template.spec = barePod(set.spec.template.spec);
    return { kind, objects: [set] };
  });
}

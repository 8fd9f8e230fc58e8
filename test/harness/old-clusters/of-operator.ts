/** A secured cluster `logs`, with the names, owners and finalizers that the opensearch.org operator gives one. */
import { range } from 'es-toolkit';
import { ANY_DISK } from '../given.ts';
import { standInCrd } from '../stand-in-crd.ts';
import { givenAuthority } from './certificates.ts';
import * as nodes from './nodes.ts';

const { object, mounted, variables } = nodes;

export const theirKind = (kind: string, group = 'opensearch.org') => ({
  apiVersion: `${group}/v1`,
  kind,
  plural: `${kind.toLowerCase()}s`,
});

export const THEIR_CRDS = [
  ...['OpenSearchCluster', 'OpensearchRole', 'OpensearchUser', 'OpensearchUserRoleBinding'].map((kind) =>
    theirKind(kind),
  ),
  theirKind('OpenSearchCluster', 'opensearch.opster.io'),
].map(standInCrd);

type Kubectl = (args: string[], options?: { input: object }) => Promise<string>;

async function createResource(kubectl: Kubectl, { apiVersion, kind }, name: string, finalizer: string, rest) {
  const manifest = object(apiVersion, kind, { name, finalizers: [finalizer] }, { spec: rest.spec });
  const created = JSON.parse(await kubectl(['create', '-o', 'json', '-f', '-'], { input: manifest }));
  await kubectl(['replace', '--subresource=status', '-f', '-'], { input: { ...created, status: rest.status } });
  return created;
}

/** `kubectl` works in the cluster's namespace. */
export async function applyOperatorCluster(
  kubectl: Kubectl,
  namespace: string,
  { replicas = 3, version = '2.19.1', group = 'opensearch.org' } = {},
) {
  const spec = {
    general: { version, serviceName: 'search', httpPort: 9200, additionalConfig: ANY_DISK },
    security: { tls: { transport: { generate: true, perNode: true }, http: { generate: true } } },
    nodePools: [
      {
        component: 'nodes',
        replicas,
        roles: ['cluster_manager', 'data'],
        diskSize: '1Gi',
        jvm: '-Xms384m -Xmx384m',
        pdb: { enable: true, maxUnavailable: 1 },
      },
    ],
  };
  const status = { phase: 'RUNNING', initialized: true };
  const owner = await createResource(kubectl, theirKind('OpenSearchCluster', group), 'logs', 'Opensearch', {
    spec,
    status,
  });
  const declare = (kind: string, name: string, fields: object) =>
    createResource(kubectl, theirKind(kind), name, 'opensearch.org/opensearch-data', {
      spec: { opensearchCluster: { name: 'logs' }, ...fields },
      status: { state: 'CREATED' },
    });
  await declare('OpensearchRole', 'watcher', { clusterPermissions: ['cluster_monitor'] });
  await declare('OpensearchUser', 'app', { passwordFrom: { name: 'app', key: 'password' } });
  await declare('OpensearchUserRoleBinding', 'app', { users: ['app'], roles: ['watcher'] });

  const { apiVersion, kind, metadata } = owner;
  const ownerReferences = [
    { apiVersion, kind, name: 'logs', uid: metadata.uid, controller: true, blockOwnerDeletion: true },
  ];
  const ofCluster = { 'opensearch.org/opensearch-cluster': 'logs' };
  const ofPool = { ...ofCluster, 'opensearch.org/opensearch-nodepool': 'nodes' };
  const owned = (name: string, labels?: object) => ({ name, labels, ownerReferences });
  const secret = (name: string, stringData: object) => object('v1', 'Secret', owned(name), { stringData });

  const { ca, issue, files } = await givenAuthority('logs');
  const pods = range(replicas).map((ordinal) => `logs-nodes-${ordinal}`);
  const transport = { 'ca.crt': ca.cert };
  for (const pod of pods) {
    const { cert, key } = await issue(pod, [pod, `${pod}.search.${namespace}.svc.cluster.local`]);
    Object.assign(transport, { [`${pod}.crt`]: cert, [`${pod}.key`]: key });
  }
  const paths = (port: string) =>
    [...['crt', 'key'].map((end) => `${port === 'http' ? 'tls' : '${HOSTNAME}'}.${end}`), 'ca.crt'].map(
      (file) => `tls-${port}/${file}`,
    );
  const settings = {
    ...nodes.securitySettings(paths, 'CN=logs-*,OU=logs', 'CN=admin,OU=logs'),
    'plugins.security.ssl.transport.enforce_hostname_verification': true,
  };
  const items = [
    object('v1', 'Secret', { name: 'app' }, { stringData: { password: `${nodes.PASSWORD}-too` } }),
    secret('logs-ca', { 'ca.crt': ca.cert, 'ca.key': ca.key }),
    secret('logs-transport-cert', transport),
    secret('logs-http-cert', files(await issue('logs', ['search', `logs.${namespace}.svc`]))),
    secret('logs-admin-cert', files(await issue('admin'))),
    secret('logs-admin-password', { username: 'admin', password: nodes.PASSWORD }),
    secret('logs-users', nodes.firstUsers()),
    nodes.settingsFile(owned('logs-config'), settings),
    nodes.service(owned('search', ofCluster), ofCluster),
    nodes.service(owned('search-nodes', ofPool), ofPool, true),
    nodes.service(owned('logs-discovery', ofCluster), ofCluster, true),
    nodes.budget(owned('logs-nodes-pdb'), ofPool),
    nodes.statefulSet({
      metadata: owned('logs-nodes', ofPool),
      spec: {
        replicas,
        serviceName: 'search',
        selector: { matchLabels: ofPool },
        updateStrategy: { type: 'OnDelete' },
      },
      claim: 'data',
      version,
      env: [
        nodes.podName('network.publish_host'),
        ...variables({
          'cluster.name': 'logs',
          'cluster.initial_master_nodes': pods.join(),
          'discovery.seed_hosts': 'logs-discovery',
          'network.bind_host': '0.0.0.0',
          'node.roles': 'cluster_manager,data',
        }),
      ],
      files: [
        {
          volume: { name: 'config', configMap: { name: 'logs-config' } },
          mount: { name: 'config', mountPath: `${nodes.CONFIG}/opensearch.yml`, subPath: 'opensearch.yml' },
        },
        mounted('logs-transport-cert', 'tls-transport'),
        mounted('logs-http-cert', 'tls-http'),
        mounted('logs-users', 'opensearch-security/internal_users.yml', 'internal_users.yml'),
      ],
    }),
  ];
  await kubectl(['create', '-f', '-'], { input: { apiVersion: 'v1', kind: 'List', items } });
  return {
    host: `search.${namespace}.svc`,
    servername: `logs.${namespace}.svc`,
    port: 9200,
    ca: ca.cert,
    auth: `admin:${nodes.PASSWORD}`,
  };
}

/** The parts of a cluster that somebody else runs on the official image. */
import { hashSync } from 'bcryptjs';
import { ANY_DISK } from '../given.ts';

export const CONFIG = '/usr/share/opensearch/config';
export const PASSWORD = 'As-it-always-was-1';

export const variables = (values: Record<string, string>) =>
  Object.entries(values).map(([name, value]) => ({ name, value }));
export const podName = (name: string) => ({ name, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } });

export const object = (apiVersion: string, kind: string, metadata: object, rest: object) => ({
  apiVersion,
  kind,
  metadata,
  ...rest,
});

const ports = [
  { name: 'http', port: 9200 },
  { name: 'transport', port: 9300 },
  { name: 'metrics', port: 9600 },
];

export const service = (metadata: object, selector: object, headless = false) =>
  object('v1', 'Service', metadata, {
    spec: { selector, ports, ...(headless && { clusterIP: 'None', publishNotReadyAddresses: true }) },
  });

export const budget = (metadata: object, matchLabels: object) =>
  object('policy/v1', 'PodDisruptionBudget', metadata, { spec: { maxUnavailable: 1, selector: { matchLabels } } });

export const settingsFile = (metadata: object, settings: object) =>
  object('v1', 'ConfigMap', metadata, {
    data: {
      'opensearch.yml': JSON.stringify({ 'node.store.allow_mmap': false, ...ANY_DISK, ...settings }, undefined, 1),
    },
  });

/** `files` gives the paths of a port's certificate, key and CA. */
export const securitySettings = (files: (port: string) => string[], nodes: string, admin: string) => ({
  ...Object.fromEntries(
    ['transport', 'http'].flatMap((port) =>
      ['pemcert', 'pemkey', 'pemtrustedcas'].map((file, place) => [
        `plugins.security.ssl.${port}.${file}_filepath`,
        files(port)[place],
      ]),
    ),
  ),
  'plugins.security.ssl.http.enabled': true,
  'plugins.security.nodes_dn': [nodes],
  'plugins.security.authcz.admin_dn': [admin],
  'plugins.security.allow_default_init_securityindex': true,
  'plugins.security.restapi.roles_enabled': ['all_access'],
});

export const firstUsers = () => ({
  'internal_users.yml': JSON.stringify({
    _meta: { type: 'internalusers', config_version: 2 },
    admin: { hash: hashSync(PASSWORD, 4), backend_roles: ['admin'] },
  }),
});

/** A volume of a Secret, and its mount below `config/`. */
export const mounted = (secretName: string, path: string, subPath?: string) => ({
  volume: { name: secretName, secret: { secretName } },
  mount: { name: secretName, mountPath: `${CONFIG}/${path}`, subPath },
});

export function statefulSet({ metadata, spec, claim, version, env, files, initContainers = [] }) {
  const node = {
    name: 'opensearch',
    image: `opensearchproject/opensearch:${version}`,
    env: [...variables({ OPENSEARCH_JAVA_OPTS: '-Xms384m -Xmx384m', DISABLE_INSTALL_DEMO_CONFIG: 'true' }), ...env],
    ports: ports.map(({ name, port }) => ({ name, containerPort: port })),
    readinessProbe: { tcpSocket: { port: 9200 }, periodSeconds: 2 },
    volumeMounts: [
      { name: claim, mountPath: '/usr/share/opensearch/data' },
      ...files.flatMap(({ mount }) => mount ?? []),
    ],
  };
  const pod = {
    securityContext: { fsGroup: 1000, runAsUser: 1000 },
    automountServiceAccountToken: false,
    initContainers,
    containers: [node],
    volumes: files.map(({ volume }) => volume),
  };
  const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  return object('apps/v1', 'StatefulSet', metadata, {
    spec: {
      podManagementPolicy: 'Parallel',
      ...spec,
      template: { metadata: { labels: metadata.labels }, spec: pod },
      volumeClaimTemplates: [{ metadata: { name: claim }, spec: storage }],
    },
  });
}

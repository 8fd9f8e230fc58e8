/** A cluster `shop`, as Helm releases whose objects have the names and the layout of those of OpenSearch's chart. */
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { cachedProgram, run } from '../process.ts';
import { givenAuthority } from './certificates.ts';
import * as nodes from './nodes.ts';

const { object, mounted, variables, CONFIG } = nodes;

/** The settings and Secrets of a secured cluster. The admin's certificate is not in the layout of `spec.security`. */
export async function chartSecurity(namespace: string) {
  const { ca, issue, files } = await givenAuthority('team');
  const admin = await issue('boss');
  const secret = (name: string, stringData: object) => object('v1', 'Secret', { name }, { stringData });
  const paths = () => ['certs/tls.crt', 'certs/tls.key', 'certs/ca.crt'];
  return {
    ca: ca.cert,
    secrets: [
      secret('certs', files(await issue('node', [`shop-master.${namespace}.svc`]))),
      secret('boss', { 'admin.pem': admin.cert, 'admin-key.pem': admin.key }),
      secret('users', nodes.firstUsers()),
    ],
    settings: {
      ...nodes.securitySettings(paths, 'CN=node,OU=team', 'CN=boss,OU=team'),
      'plugins.security.ssl.transport.enforce_hostname_verification': false,
    },
    files: [
      mounted('certs', 'certs'),
      mounted('users', 'opensearch-security/internal_users.yml', 'internal_users.yml'),
    ],
  };
}

export interface Group {
  group?: string;
  roles?: string;
  replicas?: number;
  version?: string;
  settings?: object;
  files?: object[];
  env?: object[];
}

export const WITHOUT_SECURITY = variables({ DISABLE_SECURITY_PLUGIN: 'true' });

/** The objects of the release that has the group's name. */
export function groupObjects({
  group = 'master',
  roles = 'master,data,',
  replicas = 3,
  version = '3.5.0',
  settings = {},
  files = [],
  env = [],
}: Group) {
  const name = `shop-${group}`;
  const selector = { 'app.kubernetes.io/name': 'opensearch', 'app.kubernetes.io/instance': group };
  const labels = { ...selector, 'helm.sh/chart': 'stand-in-1.0.0', 'app.kubernetes.io/managed-by': 'Helm' };
  const managers = roles.includes('master') && {
    'cluster.initial_master_nodes': range(replicas)
      .map((n) => `${name}-${n}`)
      .join(),
  };
  const copy = {
    name: 'configfile',
    image: `opensearchproject/opensearch:${version}`,
    command: ['cp', '/from/opensearch.yml', '/to'],
    volumeMounts: [
      { name: 'config', mountPath: '/from' },
      { name: 'config-emptydir', mountPath: '/to' },
    ],
  };
  return [
    nodes.settingsFile({ name: `${name}-config`, labels }, { 'network.host': '0.0.0.0', ...settings }),
    nodes.service({ name, labels }, selector),
    nodes.service({ name: `${name}-headless`, labels }, selector, true),
    nodes.budget({ name: `${name}-pdb`, labels }, selector),
    nodes.statefulSet({
      metadata: { name, labels },
      spec: { replicas, serviceName: `${name}-headless`, selector: { matchLabels: selector } },
      claim: name,
      version,
      env: [
        nodes.podName('node.name'),
        ...variables({
          'cluster.name': 'shop',
          'discovery.seed_hosts': 'shop-master-headless',
          'node.roles': roles,
          ...managers,
        }),
        ...env,
      ],
      initContainers: [copy],
      files: [
        { volume: { name: 'config', configMap: { name: `${name}-config` } } },
        {
          volume: { name: 'config-emptydir', emptyDir: {} },
          mount: { name: 'config-emptydir', mountPath: `${CONFIG}/opensearch.yml`, subPath: 'opensearch.yml' },
        },
        ...files,
      ],
    }),
  ];
}

/** `flags` choose the Kubernetes cluster and the namespace. */
export async function installRelease(flags: string[], release: string, objects: object[]) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'chart-'));
  writeFileSync(join(folder.path, 'Chart.yaml'), 'apiVersion: v2\nname: stand-in\nversion: 1.0.0\n');
  mkdirSync(join(folder.path, 'templates'));
  objects.forEach((one, place) => writeFileSync(join(folder.path, `templates/${place}.yaml`), JSON.stringify(one)));
  await run(cachedProgram('helm'), ['install', release, folder.path, ...flags]);
}

export const uninstallRelease = (flags: string[], release: string) =>
  run(cachedProgram('helm'), ['uninstall', release, ...flags]);

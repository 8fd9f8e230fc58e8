import { API_VERSION } from '../../../shared/names.ts';

export const ref = { name: 'logs', namespace: 'default' };

/** Every value that must never be shown begins with CANARY. */
export function manifest(edit = (_spec) => {}, name = 'logs') {
  const spec = {
    general: {
      version: '2.19.1',
      keystore: [{ secret: { name: 's3' } }],
      pluginsList: ['https://user:CANARY-url@plugins.example/a.zip?sig=CANARY-query'],
      additionalConfig: { 'plugins.alerting.mail.password': 'CANARY-setting', 'node.attr.rack': 'r1' },
      snapshotRepositories: [
        { name: 'backups', type: 's3', settings: { bucket: 'b', endpoint: 'https://me:CANARY-repository@s3.example' } },
      ],
    },
    nodePools: [
      { component: 'managers', replicas: 3, roles: ['cluster_manager'], diskSize: '1Gi' },
      {
        component: 'data',
        replicas: 2,
        roles: ['data'],
        diskSize: '1Gi',
        jvm: '-Xmx1g -Dproxy.password=CANARY-jvm',
        env: [{ name: 'INNOCENT', value: 'CANARY-env' }],
        annotations: { 'example.com/api-token': 'CANARY-annotation' },
        sidecarContainers: [{ name: 'shipper', image: 'shipper', args: ['-u', 'me:CANARY-argument'] }],
      },
    ],
  };
  edit(spec);
  return { apiVersion: API_VERSION, kind: 'OpenSearchCluster', metadata: { name }, spec };
}

export const keystore = (key) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's3' }, stringData: { key } });
export const listOf = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

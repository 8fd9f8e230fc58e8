/** The limits that docs/teams.md sets as its example, and clusters on either side of them. */
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROJECT } from '../../harness/process.ts';

const nodes = { component: 'nodes', replicas: 3, roles: ['cluster_manager', 'data'] };
export const pool = (fields) => ({ nodePools: [{ ...nodes, ...fields }] });
export const dashboards = (fields) => ({ dashboards: { enable: true, tls: { enable: true }, ...fields } });
const autoscaling = { minReplicas: 3, maxReplicas: 6, diskPercent: 70 };
export const compliant = {
  general: {
    version: '3.5.0',
    snapshotRepositories: [{ name: 'backups', type: 'fs', settings: { location: '/backups' } }],
  },
  backup: { schedule: '0 2 * * *', repository: 'backups' },
  nodePools: [nodes],
};

export const refused = {
  'another version': [{ general: { version: '3.50.0' } }, 'Version 3.50.0 is not allowed. Use 2.19 or 3.5'],
  'another version of Dashboards': [dashboards({ version: '3.4.0' }), 'Version 3.4.0'],
  'an image': [{ general: { image: 'other.example/opensearch:3.5.0' } }, 'Image other.example/opensearch:3.5.0'],
  'a mirror that only begins alike': [
    { general: { defaultRepo: 'registry.example.com.test' } },
    'Image registry.example.com.test/',
  ],
  'an image of Dashboards': [dashboards({ image: 'someone/dashboards' }), 'Image docker.io/someone/dashboards'],
  'the mirror of Dashboards alone': [
    { ...dashboards({}), general: { image: 'registry.example.com/opensearch', defaultRepo: 'other.example' } },
    'Image other.example/opensearch-dashboards',
  ],
  "a worker's image": [{ worker: { image: 'localhost/worker' } }, 'Image localhost/worker'],
  "an init container's image": [
    pool({ initContainers: [{ name: 'a', image: 'busybox' }] }),
    'Image docker.io/library/busybox',
  ],
  "a sidecar's image": [
    pool({ sidecarContainers: [{ name: 'a', image: 'other.example:5000/a' }] }),
    'Image other.example:5000/a',
  ],
  'security off': [{ security: { enabled: false } }, 'Leave spec.security on'],
  'HTTP without TLS': [{ security: { tls: { http: { enabled: false } } } }, 'Leave spec.security on'],
  'TLS off by a setting': [
    { general: { additionalConfig: { 'plugins.security.ssl.http.enabled': false } } },
    'may not set',
  ],
  'TLS off by a nested setting': [
    pool({ additionalConfig: { 'plugins.security': { ssl: { http: { enabled: false } } } } }),
    'may not set',
  ],
  'TLS off by a variable': [pool({ env: [{ name: 'plugins.security.disabled', value: 'true' }] }), 'may not set'],
  'Dashboards without TLS': [{ dashboards: { enable: true } }, 'Set spec.dashboards.tls.enable'],
  'consent to an insecure address': [{ expose: { allowInsecure: true } }, 'Leave spec.expose.allowInsecure unset'],
  'no backups': [{ backup: null }, 'Backups are required'],
  'too many nodes': [
    { nodePools: [nodes, { ...nodes, component: 'more', replicas: 10 }] },
    'may have 12 nodes, and this one asks for up to 13',
  ],
  'too many nodes by autoscaling': [pool({ autoscaling: { ...autoscaling, maxReplicas: 14 } }), 'asks for up to 14'],
  'a large disk by autoscaling': [pool({ autoscaling: { ...autoscaling, maxDiskSize: '1Ti' } }), 'a disk of 500Gi'],
  'a large disk': [pool({ diskSize: '1Ti' }), 'a disk of 500Gi at most'],
  'a large disk as a bare number': [pool({ diskSize: 501 }), 'a disk of 500Gi at most'],
  'much memory': [pool({ resources: { limits: { memory: '33Gi' } } }), '32Gi of memory at most'],
};

/** Writes the documented kustomization beside a copy of `deploy/`, and returns its folder. */
export function documentedPlatform(server) {
  const copy = dirname(server.kubeconfig);
  for (const folder of ['deploy', 'crds']) cpSync(join(PROJECT, folder), join(copy, folder), { recursive: true });
  const [, documented] = /```yaml\n(# platform\/kustomization.yaml[^`]+)```/.exec(
    readFileSync(join(PROJECT, 'docs/teams.md'), 'utf8'),
  );
  mkdirSync(join(copy, 'platform'));
  writeFileSync(join(copy, 'platform/kustomization.yaml'), documented);
  return join(copy, 'platform');
}

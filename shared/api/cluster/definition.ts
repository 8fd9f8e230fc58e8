import { standbyRules } from '../backup/standby.ts';
import { type Definition, READY_COLUMNS } from '../definition.ts';
import type { Rule } from '../validation.ts';
import { exposeRules } from './expose-spec.ts';
import { featureRules } from './feature-rules.ts';
import { remoteRules } from './remote-spec.ts';
import { clusters } from './resource.ts';
import { clusterSpec } from './spec.ts';
import { clusterStatus } from './status.ts';

/** A Job is named `<cluster>-<operation>-<suffix>`: 63 characters, less 2 dashes, 12 for the operation and 10 more. */
export const MAX_CLUSTER_NAME = 39;

/** Kubernetes adds 11 characters to a StatefulSet's name in a label of its pods. */
const MAX_STATEFUL_SET_NAME = 52;

const service = (root: string) =>
  `(has(${root}.spec.general.serviceName) ? ${root}.spec.general.serviceName : ${root}.metadata.name)`;

const nameRules: Rule[] = [
  {
    rule: `size(self.metadata.name) <= ${MAX_CLUSTER_NAME}`,
    message: `metadata.name may have at most ${MAX_CLUSTER_NAME} characters, because Jobs are named after it`,
  },
  {
    rule: "self.metadata.name.matches('^[a-z][-a-z0-9]*$')",
    message: 'metadata.name must begin with a letter and hold no dot, because Services are named after it',
  },
  {
    rule: `self.spec.nodePools.all(pool, size(self.metadata.name) + size(pool.component) < ${MAX_STATEFUL_SET_NAME})`,
    message: `<metadata.name>-<component> names a StatefulSet and may have at most ${MAX_STATEFUL_SET_NAME} characters`,
    fieldPath: '.spec.nodePools',
  },
  {
    rule: `self.spec.nodePools.all(pool, size(${service('self')}) + size(pool.component) < 63)`,
    message: '<serviceName>-<component> names a Service and may have at most 63 characters',
    fieldPath: '.spec.general.serviceName',
  },
  {
    rule: `${service('self')} != self.metadata.name + '-discovery'`,
    message: '<metadata.name>-discovery is the name of the discovery Service',
    fieldPath: '.spec.general.serviceName',
  },
  {
    rule: "!self.spec.nodePools.exists(pool, pool.component.matches('(^|-)discovery$'))",
    message: 'a component cannot end in the word discovery, which names the discovery Service',
    fieldPath: '.spec.nodePools',
  },
  {
    rule: `${service('self')} == ${service('oldSelf')}`,
    message: 'cannot change: StatefulSets and certificates are bound to it',
    fieldPath: '.spec.general.serviceName',
  },
];

const restoreRules: Rule[] = [
  {
    rule: '!has(self.spec.restoreFrom) || has(oldSelf.spec.restoreFrom)',
    message: 'is only for a new cluster: to restore into this one, create an OpenSearchRestore',
    fieldPath: '.spec.restoreFrom',
  },
  {
    rule: '!has(self.spec.restoreFrom) || has(self.spec.general.snapshotRepositories) && self.spec.general.snapshotRepositories.exists(one, one.name == self.spec.restoreFrom.repository)',
    message: 'must be among general.snapshotRepositories',
    fieldPath: '.spec.restoreFrom.repository',
  },
];

export const clusterDefinition: Definition = {
  kind: clusters,
  description: 'An OpenSearch cluster, on which every operation runs as a Job.',
  spec: clusterSpec,
  status: clusterStatus,
  rules: [...nameRules, ...restoreRules, ...standbyRules, ...featureRules, ...exposeRules, ...remoteRules],
  columns: [
    { name: 'Health', type: 'string', jsonPath: '.status.health' },
    { name: 'Nodes', type: 'string', jsonPath: '.status.readyNodes' },
    { name: 'Version', type: 'string', jsonPath: '.status.version' },
    { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
    ...READY_COLUMNS,
    { name: 'Operation', type: 'string', jsonPath: '.status.operation' },
    { name: 'URL', type: 'string', jsonPath: '.status.url', priority: 1 },
    { name: 'Backup', type: 'date', jsonPath: '.status.backup.lastGoodAt', priority: 1 },
    { name: 'Verified', type: 'date', jsonPath: '.status.backup.lastVerifiedAt', priority: 1 },
  ],
};

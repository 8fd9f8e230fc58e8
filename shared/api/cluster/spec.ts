import { isPlainObject, mapValues, omitBy } from 'es-toolkit';
import * as z from 'zod';
import { backupSpec } from '../backup/cluster-fields.ts';
import { restoreSource } from '../backup/fields.ts';
import { standbySpec } from '../backup/standby.ts';
import { ignoredObject } from '../fields.ts';
import { dynamicSettings } from '../settings.ts';
import { keyedBy, validations } from '../validation.ts';
import { adoptSpec } from './adoption.ts';
import { checksSpec } from './checks.ts';
import { dashboardsSpec } from './dashboards-spec.ts';
import { exposeSpec } from './expose-spec.ts';
import { generalSpec } from './general-spec.ts';
import { networkPolicySpec } from './network-spec.ts';
import { poolSpec } from './pool-spec.ts';
import { remoteFields } from './remote-spec.ts';
import { securitySpec } from './security-spec.ts';
import { updateStrategy } from './update-spec.ts';
import { workerSettings } from './worker-spec.ts';

const MAX_POOLS = 32;

const nodePools = z
  .array(poolSpec)
  .min(1)
  .max(MAX_POOLS)
  .meta({
    ...keyedBy('component'),
    ...validations({
      rule: "self.exists(pool, pool.replicas > 0 && pool.roles.exists(role, role in ['cluster_manager', 'master']))",
      message: 'one pool needs the role cluster_manager and at least one replica',
    }),
  });

const zoneAwareness = z.object({
  topologyKey: z
    .string()
    .min(1)
    .default('topology.kubernetes.io/zone')
    .describe('The label of Kubernetes nodes that names their zone.'),
  forcedZones: z
    .array(z.string().min(1))
    .optional()
    .describe("Every zone. When one is lost, no other zone takes more than its even share of a shard's copies."),
});

const SETTINGS_FIELDS = ['additionalConfig', 'clusterSettings'];

/** A null field counts as absent, as it does for the API server. A null setting is kept, so that it is reported. */
function dropEmptyKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(dropEmptyKeys);
  if (!isPlainObject(value)) return value;
  const present = omitBy(value as Record<string, unknown>, (field) => field === null);
  return mapValues(present, (field, key) => (SETTINGS_FIELDS.includes(key) ? field : dropEmptyKeys(field)));
}

export const clusterSpec = z.preprocess(
  dropEmptyKeys,
  z.object({
    general: generalSpec.describe('What all nodes share.'),
    nodePools: nodePools.describe('Groups of identical nodes. Each is one StatefulSet.'),
    security: securitySpec.describe('TLS and the security plugin. Both are on unless turned off.'),
    worker: workerSettings.optional().describe("Overrides the installation's settings for the pods of Jobs."),
    clusterSettings: dynamicSettings.prefault({}).describe('Dynamic cluster settings, applied without a restart.'),
    updateStrategy: updateStrategy.prefault({}).describe('How nodes restart.'),
    zoneAwareness: zoneAwareness.optional().describe('Spread nodes, and the copies of each shard, over zones.'),
    backup: backupSpec.optional().describe('Snapshots on a schedule and before each upgrade.'),
    restoreFrom: restoreSource.optional().describe('The snapshot that a new cluster starts from.'),
    adopt: adoptSpec.optional().describe('Take over the running cluster of this name, in place of forming one.'),
    standby: standbySpec.optional().describe("Follow another cluster's snapshots, and refuse writes until promoted."),
    checks: checksSpec.optional().describe('The standing checks, which warn of trouble that health does not show.'),
    paused: z.boolean().default(false).describe('Finish any clean-up, then only observe.'),
    hibernate: z.boolean().default(false).describe('Remove the pods and keep the volumes.'),
    allowDrills: z.boolean().default(false).describe('Let an OpenSearchOperation of the type Drill kill nodes.'),
    deletionProtection: z.boolean().default(false).describe('Make the API server refuse to delete this resource.'),
    deletionPolicy: z
      .enum(['Retain', 'Delete'])
      .default('Retain')
      .describe('Whether volumes, the CA and passwords outlive this resource.'),
    objectDeletionPolicy: z
      .enum(['Retain', 'Delete'])
      .default('Delete')
      .describe('With Retain, deleting the resource of a user, role, template or the like never deletes its object.'),
    bootstrap: ignoredObject('clusters form without a bootstrap pod.'),
    initHelper: ignoredObject('the init container uses the OpenSearch image.'),
    confMgmt: ignoredObject('scaling down always drains.'),
    dashboards: dashboardsSpec.optional().describe('OpenSearch Dashboards.'),
    expose: exposeSpec.optional().describe('Addresses outside Kubernetes for the REST API and Dashboards.'),
    ...remoteFields,
    networkPolicy: networkPolicySpec.optional().describe("NetworkPolicies for the cluster's pods."),
  }),
);

export type ClusterSpec = z.output<typeof clusterSpec>;
export type PoolSpec = z.output<typeof poolSpec>;

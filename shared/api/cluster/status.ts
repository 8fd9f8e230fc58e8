import * as z from 'zod';
import { backupStatus, mountedRepository } from '../backup/cluster-fields.ts';
import { restoredFigures } from '../backup/fields.ts';
import { standbyStatus } from '../backup/standby.ts';
import { condition } from '../condition.ts';
import { adoptionStage } from './adoption.ts';
import { poolScaling } from './autoscaling.ts';
import { clusterRecord } from './record.ts';
import { remoteStatusFields } from './remote-spec.ts';

export const phase = z.enum([
  'Pending',
  'Forming',
  'Running',
  'Degraded',
  'Scaling',
  'Updating',
  'Upgrading',
  'RollingBack',
  'Paused',
  'Hibernating',
  'Hibernated',
]);
export type Phase = z.infer<typeof phase>;

export const clusterStatus = z.object({
  observedGeneration: z.int().optional().describe('The generation of the spec that this status describes.'),
  phase: phase.optional().describe('What the cluster is doing.'),
  health: z
    .enum(['green', 'yellow', 'red', 'unknown'])
    .optional()
    .describe("OpenSearch's own health; unknown without a ready observer that reaches an elected manager."),
  readyNodes: z.string().optional().describe('Ready nodes out of those that the spec asks for, such as 2/3.'),
  version: z.string().optional().describe('The lowest version that is running.'),
  operation: z
    .string()
    .optional()
    .describe('What is being done now, such as "drain logs-data-3" or "wait for logs-data-2".'),
  clusterUUID: z.string().optional().describe("The cluster's UUID, once it has formed."),
  url: z.string().optional().describe('Where spec.expose.api serves the REST API.'),
  dashboardsUrl: z.string().optional().describe('Where spec.expose.dashboards serves Dashboards.'),
  certificatesExpireAt: z.string().optional().describe('When the first of the certificates expires.'),
  adminPasswordVersion: z
    .string()
    .optional()
    .describe("The resourceVersion of the admin's Secret, once OpenSearch has the password that it holds."),
  backup: backupStatus.optional().describe('The latest backups.'),
  mounted: z.array(mountedRepository).optional().describe('The repositories that mounted indices read from.'),
  pools: z
    .array(
      z.object({
        name: z.string().describe("The pool's component."),
        nodes: z.int().describe('The nodes that it has.'),
        ready: z.int().describe('Those that are ready.'),
        updated: z.int().describe('Those that the rollout has finished with, or need not change.'),
        revision: z.string().optional().describe('The revision that a new pod would run.'),
      }),
    )
    .optional()
    .describe('The state of each pool.'),
  restoredFrom: restoredFigures.optional().describe('What the operator restored for spec.restoreFrom.'),
  adoption: adoptionStage.optional().describe('How far spec.adopt has come. It can be undone until it is Moving.'),
  standby: standbyStatus.optional().describe('What a standby holds, and whether it has been promoted.'),
  nodesWithOlderTemplate: z
    .array(z.string())
    .optional()
    .describe('The nodes whose pods are from an earlier spec or an earlier operator. A restart brings one up to date.'),
  rollout: z
    .object({
      done: z.int().describe('Nodes that have been restarted, replaced or removed.'),
      left: z.int().describe('Nodes that have not, or are not back yet.'),
      estimatedCompletion: z.string().optional().describe('When it will end at the pace so far.'),
    })
    .optional()
    .describe('The progress of the change that is being rolled out.'),
  rolloutLimits: z
    .object({
      installation: z.string().describe('The namespace of the operator that has these settings.'),
      maxConcurrent: z.int().optional().describe('How many of its clusters may be in a rollout together.'),
      holdAfterRollbacks: z.int().optional().describe('How many rolled-back clusters make it hold new rollouts.'),
    })
    .optional()
    .describe("The operator's limits on rollouts, if it has any."),
  autoscaling: z
    .array(poolScaling)
    .optional()
    .describe("The autoscaler's sizes and decisions, for each pool that has a policy."),
  ...remoteStatusFields,
  conditions: z.array(condition).optional().describe('Ready, Reconciling and Stalled, and any warning that holds.'),
  record: clusterRecord.optional().describe("The operator's internal state. Do not edit it."),
});
export type ClusterStatus = z.infer<typeof clusterStatus>;

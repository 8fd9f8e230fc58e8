import * as z from 'zod';
import { repositoryName, snapshotName } from '../backup/fields.ts';
import { duration } from '../duration.ts';
import { dnsLabel } from '../fields.ts';
import { oneOffSpec } from '../one-off.ts';
import { atMostOneOf, type Rule, validations } from '../validation.ts';
import { rehearsalSpec } from './rehearsal.ts';

export const operationType = z.enum([
  'Restart',
  'Replace',
  'RetryFailedShards',
  'ForceMerge',
  'RotateCertificates',
  'Diagnose',
  'Drill',
  'Promote',
  'ListSnapshots',
  'DeleteSnapshot',
  'RehearseUpgrade',
]);
export type OperationType = z.infer<typeof operationType>;

/** The rules that guard availability. Those that guard a volume's data, or the last vote, cannot be waived. */
export const waivableRule = z.enum([
  'EveryNodePresent',
  'EveryShardAlive',
  'ShardsRecovered',
  'KeepLastCopy',
  'KeepQuorum',
  'OutsideMaintenanceWindow',
  'RolloutQueued',
]);
type WaivableRule = z.infer<typeof waivableRule>;

const forceMerge = z
  .object({
    indices: z
      .array(
        z
          .string()
          .max(255)
          .regex(/^[^,/\\?"<>|# _][^,/\\?"<>|# ]*$/)
          .refine((name) => !/^\.\.?$/.test(name), 'is not the name of an index'),
      )
      .min(1)
      .max(100)
      .describe('Names or patterns of the indices.'),
    maxSegments: z
      .int()
      .min(1)
      .optional()
      .describe('Segments to leave in each shard. Default: as OpenSearch sees fit.'),
    onlyExpungeDeletes: z.boolean().optional().describe('Merge only segments that hold deleted documents.'),
  })
  .meta(validations(atMostOneOf('maxSegments', 'onlyExpungeDeletes')));

const drill = z
  .object({
    target: z.enum(['DataNode', 'ElectedManager', 'Zone', 'AllNodes']).describe('What is killed.'),
    zone: z.string().min(1).max(63).optional().describe('With the target Zone: which one.'),
    timeout: duration.default('10m').describe('How long all nodes may take to rejoin and turn the cluster green.'),
  })
  .meta(
    validations({ rule: "has(self.zone) == (self.target == 'Zone')", message: 'zone and the target Zone go together' }),
  );

const rotateCertificates = z.object({
  ca: z
    .boolean()
    .default(false)
    .describe('Replace the generated CA too, and not only the certificates that it signed.'),
});

const snapshots = z.object({
  repository: repositoryName.describe('The repository.'),
  name: snapshotName.optional().describe('The snapshot to delete, or the only one to list.'),
});

const onlyWith = (field: string, ...types: OperationType[]): Rule => ({
  rule: `!has(self.${field}) || self.type in ${JSON.stringify(types)}`,
  message: `applies only to the type ${types.join(' or ')}`,
  fieldPath: `.${field}`,
});

const requiredBy = (field: string, type: OperationType): Rule => ({
  rule: `has(self.${field}) || self.type != '${type}'`,
  message: `is required by the type ${type}`,
  fieldPath: `.${field}`,
});

const mayWaiveOnly = (type: OperationType, ...rules: WaivableRule[]): Rule => ({
  rule: `!has(self.waive) || self.type != '${type}' || self.waive.all(rule, rule in ${JSON.stringify(rules)})`,
  message: `the type ${type} can waive only ${rules.join(', ')}`,
  fieldPath: '.waive',
});

export const operationSpec = oneOffSpec(
  {
    type: operationType.describe('What to do.'),
    pool: dnsLabel.optional().describe('Restart: only the nodes of this component.'),
    node: dnsLabel.optional().describe("Restart, Replace or a DataNode drill: only this node, by its pod's name."),
    waive: z.array(waivableRule).max(8).optional().describe('Safety rules to skip, by the names that status shows.'),
    forceMerge: forceMerge.optional().describe('For the type ForceMerge.'),
    rotateCertificates: rotateCertificates.optional().describe('For the type RotateCertificates.'),
    drill: drill.optional().describe('For the type Drill. The cluster must set spec.allowDrills.'),
    snapshots: snapshots.optional().describe('For the types ListSnapshots and DeleteSnapshot.'),
    rehearseUpgrade: rehearsalSpec.optional().describe('For the type RehearseUpgrade.'),
  },
  atMostOneOf('pool', 'node'),
  onlyWith('pool', 'Restart'),
  {
    rule: "!has(self.node) || self.type in ['Restart', 'Replace'] || (has(self.drill) && self.drill.target == 'DataNode')",
    message: 'applies only to the type Restart or Replace, or to a DataNode drill',
    fieldPath: '.node',
  },
  onlyWith('waive', 'Restart', 'Replace', 'Drill'),
  mayWaiveOnly('Replace', 'EveryNodePresent', 'ShardsRecovered', 'OutsideMaintenanceWindow'),
  mayWaiveOnly('Drill', 'OutsideMaintenanceWindow'),
  onlyWith('forceMerge', 'ForceMerge'),
  onlyWith('rotateCertificates', 'RotateCertificates'),
  onlyWith('drill', 'Drill'),
  requiredBy('node', 'Replace'),
  requiredBy('forceMerge', 'ForceMerge'),
  requiredBy('drill', 'Drill'),
  onlyWith('rehearseUpgrade', 'RehearseUpgrade'),
  requiredBy('rehearseUpgrade', 'RehearseUpgrade'),
  onlyWith('snapshots', 'ListSnapshots', 'DeleteSnapshot'),
  requiredBy('snapshots', 'ListSnapshots'),
  {
    rule: "self.type != 'DeleteSnapshot' || (has(self.snapshots) && has(self.snapshots.name))",
    message: 'is required, with a name, by the type DeleteSnapshot',
    fieldPath: '.snapshots',
  },
);
export type OperationSpec = z.output<typeof operationSpec>;

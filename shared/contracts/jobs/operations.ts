import * as z from 'zod';
import { returning } from '../../api/cluster/record.ts';
import { backupOperations } from './backups.ts';
import { membership, permit, stuckRecovery } from './membership.ts';
import { objects } from './objects.ts';
import { defineOperation } from './protocol.ts';
import { rehearse } from './rehearsal.ts';
import { diagnose, measure, merge, retry } from './requested.ts';
import { certificates, security } from './security.ts';
import { settingsResult } from './settings.ts';
import { follow, promote } from './standby.ts';

/** Allows no wildcard, comma or slash, because the name is used in allocation filters and URLs. */
const nodeName = z.string().regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/);

const nothing = z.object({});

const disruption = z.object({
  /** The first node must stop. The others may stop together with it. */
  nodes: z.array(z.object({ name: nodeName, podUid: z.string().optional() })).min(1),
  /** The nodes that the cluster is meant to keep. */
  expected: z.array(nodeName),
  /** The cluster-manager-eligible nodes among `expected`. Without it, any absent node counts as one. */
  managers: z.array(nodeName).optional(),
  returning: z.array(returning),
  /** Whether the node must leave the voting configuration, because it will not return as the same voter. */
  retire: z.boolean(),
  /** For a node that serves mounted indices and is not being removed, whether it does so again when it returns. */
  warmRole: z.enum(['kept', 'lost']).optional(),
  /** The names of the safety rules that the requester has waived. */
  waived: z.array(z.string()).optional(),
  /** Whether to send searches to other copies, and wait for the running ones, before the nodes may stop. */
  steerSearches: z.boolean().optional(),
});
export type RestartRequest = z.infer<typeof disruption>;

export const restart = defineOperation({ name: 'restart', request: disruption, result: permit });

/** Permits killing all of the requested nodes at once, if every node is present and the cluster is green. */
export const drill = defineOperation({ name: 'drill', request: disruption, result: permit });

const drainRequest = disruption.extend({
  /** Every node that will be drained, so that no shard moves to a node that is drained next. */
  leaving: z.array(nodeName).min(1),
  /** The node returns with its volume and its roles, so it may keep copies that no other node can take. */
  keepsVolume: z.boolean().optional(),
});
export type DrainRequest = z.infer<typeof drainRequest>;

export const drain = defineOperation({ name: 'drain', request: drainRequest, result: permit });

const settleRequest = z.object({ expected: z.array(nodeName), returning: z.array(returning) });
export type SettleRequest = z.infer<typeof settleRequest>;

/** Waits for new nodes, after forming, scaling up, growing disks and waking. */
export const join = defineOperation({ name: 'join', request: settleRequest, result: membership });

/** Waits for restarted nodes, and undoes what earlier Jobs changed. */
export const settle = defineOperation({ name: 'settle', request: settleRequest, result: membership });

export const observe = defineOperation({
  name: 'observe',
  request: z.object({
    lifetimeSeconds: z.number().positive(),
    measured: z.array(z.string()).optional(),
    /** Whether to report `lastCopies`, which makes the observer read every shard whenever the cluster state changes. */
    lastCopies: z.boolean().optional(),
    /** Whether to report `mounted`, which makes the observer read every index whenever the cluster state changes. */
    mounted: z.boolean().optional(),
    /** The cluster is a standby, whose staged copies do not make its health red. */
    standby: z.boolean().optional(),
  }),
  result: nothing,
});

/** Answers `blocked` if the cluster could not run `version`. */
export const preflight = defineOperation({
  name: 'preflight',
  request: z.object({
    version: z.string(),
    /** The keys that the spec will put into `opensearch.yml`. */
    nodeSettings: z.array(z.string()),
  }),
  result: nothing,
});

/** Answers `blocked` unless these are the cluster's only members, all on `version`, and no change is in progress. */
export const adopt = defineOperation({
  name: 'adopt',
  request: z.object({ nodes: z.array(nodeName), version: z.string() }),
  result: nothing,
});

/** Opens again each primary that refuses writes, and ends when this recovery is no longer stuck. */
export const reopen = defineOperation({
  name: 'reopen',
  request: stuckRecovery,
  result: z.object({ reopened: z.int() }),
});

/** Sets persistent cluster settings. */
export const settings = defineOperation({
  name: 'settings',
  request: z.object({
    set: z.record(z.string(), z.json()),
    /** Keys that the operator set earlier and that the spec no longer has. */
    unset: z.array(z.string()),
    /** Keys of `set` that no transient value may hide. */
    resetTransient: z.array(z.string()).optional(),
  }),
  result: settingsResult,
});

export const operations = {
  ...backupOperations,
  adopt,
  certificates,
  diagnose,
  drain,
  drill,
  follow,
  join,
  measure,
  merge,
  objects,
  observe,
  preflight,
  promote,
  rehearse,
  reopen,
  restart,
  retry,
  security,
  settings,
  settle,
};
export type OperationName = keyof typeof operations;
export type InputOf<Name extends OperationName> = z.infer<(typeof operations)[Name]['request']>;
export type OutputOf<Name extends OperationName> = z.infer<(typeof operations)[Name]['result']>;

/** An operation with its input. */
export type Call = { [Name in OperationName]: { operation: Name; input: InputOf<Name> } }[OperationName];

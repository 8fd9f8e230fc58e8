import * as z from 'zod';
import { checkName } from '../../api/cluster/checks.ts';
import { member } from '../../api/cluster/record.ts';
import { finding, intended } from './checks.ts';
import { defineOperation } from './protocol.ts';

/** The reason that a `measure` Job reports while it sees its victims running, and so would notice them stop. */
export const DRILL_ARMED = 'DrillArmed';

/** Watches a drill from before the kill until every node is back and the cluster is green. */
export const measure = defineOperation({
  name: 'measure',
  request: z.object({ victims: z.array(member).min(1), timeoutSeconds: z.number().positive() }),
  result: z.object({ secondsToElect: z.number().optional(), secondsToRecover: z.number() }),
});

export const diagnose = defineOperation({
  name: 'diagnose',
  /** With `intended`, the Job also runs the standing checks. `shown` names those whose findings stand. */
  request: z.object({ intended: intended.optional(), shown: z.array(checkName).optional() }),
  result: z.object({
    summary: z.string(),
    findings: z.array(z.string()),
    checks: z.object({ found: z.array(finding), passed: z.array(checkName), unknown: z.array(checkName) }).optional(),
  }),
});

/** Answers `blocked` if a shard that some node could take is still unassigned. */
export const retry = defineOperation({
  name: 'retry',
  request: z.object({}),
  result: z.object({ assigned: z.int() }),
});

export const merge = defineOperation({
  name: 'merge',
  request: z.object({
    indices: z.array(z.string()).min(1),
    maxSegments: z.int().optional(),
    onlyExpungeDeletes: z.boolean().optional(),
  }),
  result: z.object({ indices: z.int(), segmentsBefore: z.int(), segmentsAfter: z.int() }),
});

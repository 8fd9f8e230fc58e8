/**
 * What the leader says about itself, and how any replica or the plugin reads it. The times change all the while, so
 * they are an annotation of the Lease: the leader renews that anyway, and they cost no write of their own.
 */
import { attempt } from 'es-toolkit';
import * as z from 'zod';
import type { Kubernetes } from '../../shared/kubernetes/api.ts';
import { configMaps, type Lease, leases } from '../../shared/kubernetes/kinds.ts';
import { annotations } from '../../shared/names.ts';
import { VERSION } from '../../shared/version.ts';
import { type Reporting, STATUS_CONFIG_MAP } from './operator-status.ts';

export const LEASE = 'opensearch-operator';

/** The reader compares the leader's clock with its own, so it allows for a difference between them. */
const CLOCK_SKEW_MS = 30_000;

const leaderReport = z.object({ holder: z.string(), version: z.string(), parts: z.record(z.string(), z.string()) });

export function reportAnnotation(holder: string, parts: Reporting[]) {
  const times = Object.fromEntries(parts.map((part) => [part.name, part.reportedAt?.()]));
  return { [annotations.leaderReport]: JSON.stringify({ holder, version: VERSION, parts: times }) };
}

/** A leader that writes no report keeps its predecessor's on the Lease, so a report counts only for its own holder. */
function reportIn(lease: Lease | undefined) {
  const [, json] = attempt((): unknown => JSON.parse(lease?.metadata?.annotations?.[annotations.leaderReport] ?? ''));
  const report = leaderReport.safeParse(json).data;
  return report?.holder === lease?.spec?.holderIdentity ? report : undefined;
}

export const operatorStatus = z.object({
  leader: z
    .object({
      pod: z.string().describe('The replica that holds the Lease.'),
      version: z.string().optional().describe("The operator's version in that replica."),
      since: z.string().optional().describe('When it won the Lease.'),
      renewedAt: z.string().describe('When it last renewed the Lease.'),
      expired: z.boolean().describe('It has stopped renewing the Lease, and no replica has taken over.'),
    })
    .optional()
    .describe('Absent while no replica holds the Lease.'),
  parts: z.array(
    z.object({
      name: z.string().describe('controller.<name>, service.<name> or api.'),
      state: z.string().describe('Starting, Running, Waiting, Failing or Off.'),
      message: z.string().optional().describe('Why it is not running.'),
      reportedAt: z.string().optional().describe('When it started in this leader, or last ended a run or a reconcile.'),
    }),
  ),
});
export type OperatorStatus = z.infer<typeof operatorStatus>;

export function leaderOf(lease: Lease | undefined): OperatorStatus['leader'] {
  const { holderIdentity, acquireTime, renewTime, leaseDurationSeconds = 0 } = lease?.spec ?? {};
  if (!holderIdentity || !renewTime) return undefined;
  return {
    pod: holderIdentity.replace(/_[^_]*$/, ''),
    version: reportIn(lease)?.version,
    since: acquireTime,
    renewedAt: renewTime,
    expired: Date.now() - Date.parse(renewTime) > leaseDurationSeconds * 1000 + CLOCK_SKEW_MS,
  };
}

export async function readOperatorStatus(kubernetes: Kubernetes, namespace: string): Promise<OperatorStatus> {
  const [lease, published] = await Promise.all([
    kubernetes.get(leases, { namespace, name: LEASE }),
    kubernetes.get(configMaps, { namespace, name: STATUS_CONFIG_MAP }),
  ]);
  const times = reportIn(lease)?.parts;
  const parts = Object.entries(published?.data ?? {}).map(([name, text]) => {
    const [state = '', message] = text.split(/: (.*)/s);
    return { name, state, message, reportedAt: times?.[name] };
  });
  return { leader: leaderOf(lease), parts };
}

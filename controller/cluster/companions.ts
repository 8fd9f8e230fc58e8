import { compact } from 'es-toolkit';
import type { Cluster } from '../../shared/cluster/resource.ts';
import type { ClusterStatus } from '../../shared/cluster/status.ts';
import { hasStatus } from '../../shared/kubernetes/api.ts';
import { messageOf } from '../../shared/logging.ts';
import type { Summary } from '../../shared/planning/summary.ts';
import { type Reason, waiting } from '../../shared/reason.ts';
import { seedAhead } from '../backup/desired.ts';
import { keepDashboards } from '../dashboards/keep.ts';
import type { ReconcileContext } from '../manager/context.ts';
import { NotOurs } from '../manager/ensure.ts';
import { keepServiceMonitor } from '../monitoring/service-monitor.ts';
import type { Access } from '../security/clients.ts';
import type { Secured } from '../security/secure.ts';
import { Unusable } from '../security/user-secret.ts';
import { type Finding, finding } from './conditions.ts';

export interface Setting {
  cluster: Cluster;
  summary: Summary;
  /** Absent without security, and while the companion is off or has never had a usable Secret. */
  access?: Access;
  /** What is wrong with its Secret. */
  problem?: Reason;
  /** Set until the cluster has been restored from `restoreFrom`. */
  unrestored?: Reason;
  /** It has a condition, so something of it may be left to remove. */
  known: boolean;
}

/** Nothing, for a companion that is off and gone. */
export type Outcome = (Reason & { ready?: boolean }) | undefined;

/** What runs beside a cluster. Each has a condition of its own, and none holds up the cluster or its `Ready`. */
const COMPANIONS = [
  { type: 'DashboardsReady', client: 'dashboards', keep: keepDashboards },
  { type: 'MonitoringReady', client: 'monitoring', keep: keepServiceMonitor },
] as const;

/** For a round that does not get as far as them. */
export const earlierFindings = ({ conditions = [] }: ClusterStatus): Finding[] =>
  conditions.filter(({ type }) => COMPANIONS.some((companion) => companion.type === type));

function troubleIn(error: unknown): Reason {
  if (error instanceof Unusable) return error.problem;
  if (error instanceof NotOurs) return waiting('NameTaken', error.message);
  return waiting('KubernetesRefused', `Kubernetes refused a change: ${messageOf(error)}`);
}

export async function keepCompanions(
  context: ReconcileContext,
  cluster: Cluster,
  { clients, clientProblems }: Pick<Secured, 'clients' | 'clientProblems'>,
  summary: Summary,
  status: ClusterStatus,
): Promise<Finding[]> {
  const findings = COMPANIONS.map(async ({ type, client, keep }) => {
    const earlier = earlierFindings(status).find((found) => found.type === type);
    const setting = {
      cluster,
      summary,
      access: clients?.[client],
      problem: clientProblems?.[client],
      unrestored: seedAhead(cluster, status),
      known: !!earlier,
    };
    try {
      const outcome = await keep(context, setting);
      return outcome && finding(type, outcome.ready === true, outcome);
    } catch (error) {
      // A conflict comes of a change that brings another round.
      return hasStatus(error, 409) ? earlier : finding(type, false, troubleIn(error));
    }
  });
  return compact(await Promise.all(findings));
}

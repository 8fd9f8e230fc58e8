import { difference } from 'es-toolkit';
import type { Desired, Observed } from '../planning/model.ts';
import { plan } from '../planning/plan.ts';
import type { Reason } from '../reason.ts';
import { problemIn, problemOf } from './errors.ts';
import type { ClusterPorts } from './ports.ts';

function planWithinRateLimit(cluster: ClusterPorts, desired: Desired, observed: Observed) {
  const unlimited = plan(desired, observed);
  const jobStarts = unlimited.needsFresh ? Infinity : cluster.requestJobStarts(unlimited.jobStartsWanted);
  if (jobStarts >= unlimited.jobStartsWanted) return { observed, plan: unlimited };
  const limited = { ...observed, jobStarts };
  return { observed: limited, plan: plan(desired, limited) };
}

/** Observes the workloads and Jobs, and plans. If the plan needs uncached reads, it does both again. */
export async function decide(cluster: ClusterPorts, desired: Desired) {
  async function observe(fresh?: Observed['fresh']): Promise<Observed> {
    const observed = await cluster.observe(fresh);
    const incomplete = [...cluster.incomplete, ...(observed.incomplete ?? [])];
    return incomplete.length > 0 ? { ...observed, incomplete } : observed;
  }
  const draft = planWithinRateLimit(cluster, desired, await observe());
  if (!draft.plan.needsFresh) return draft;

  const refusedClaims = new Map<string, Reason>();
  async function checkClaims(pools: string[]) {
    for (const pool of pools) {
      const problem = await problemIn(() => cluster.checkClaim(pool));
      if (problem) refusedClaims.set(pool, problem);
    }
    return pools.some((pool) => refusedClaims.has(pool));
  }
  await checkClaims(draft.plan.newClaims);
  // A permit is checked against pods that are read after the budgets have closed, so no eviction can come between.
  const fresh =
    draft.observed.record.disruption?.stage === 'Spending'
      ? await cluster.closeBudgets(draft.plan.budget).catch((error) => ({ evicting: true, refusal: problemOf(error) }))
      : { evicting: false };
  const observed = { ...(await observe(fresh)), refusedClaims };
  const decided = planWithinRateLimit(cluster, desired, observed);
  // The uncached reads may show a claim to replace that the cache did not.
  const isRefused = await checkClaims(difference(decided.plan.newClaims, draft.plan.newClaims));
  return isRefused ? planWithinRateLimit(cluster, desired, observed) : decided;
}

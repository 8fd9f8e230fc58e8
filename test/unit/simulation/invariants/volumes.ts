import type { ClusterRecord } from '../../../../shared/api/cluster/record.ts';
import type { Desired } from '../../../../shared/planning/model.ts';
import type { Step } from '../../../../shared/planning/steps.ts';
import { demand, type Objects, type World } from '../world.ts';

/** The autoscaler's sizes count as the user's. */
export function noteDiskSizes({ blame: { diskSizes }, now }: World, { pools }: Desired) {
  for (const { name, claim } of pools) {
    if (claim) diskSizes.set(name, (diskSizes.get(name) ?? new Map()).set(claim.bytes, now));
  }
}

/** Whether `diskSize` has been above this at any time in the claim's life. */
const wasLowered = ({ blame }: World, { pool, bornWith, createdAt }: Objects['claims'], bytes: number) =>
  bornWith > bytes || [...blame.diskSizes.get(pool)].some(([size, at]) => size > bytes && at >= createdAt);

/** Judges a drain as it is decided on, and the deletion of the claim again. */
export function checkReplacement(world: World, { pools }: Desired, { disruption, good }: ClusterRecord) {
  const { action, job, request, nodes, move } = disruption;
  const claim = world.api.claims.get(nodes[0].name);
  const pool = pools.find(({ name }) => name === disruption.pool);
  if (action !== 'Replace' || job === 'none' || !pool?.claim || claim?.uid !== nodes[0].claimUid) return;
  const { bytes, storageClass } = pool.claim;
  demand(storageClass !== 'missing', 'no doomed change', () => `${claim.node} goes for a class that does not exist`);

  // A node cannot start on a volume that needs a role which an edit, or its rollback, has taken away.
  const revisions = world.revisions.get(pool.name);
  const targets = [pool.revision, revisions.find(({ id }) => id === good[pool.name]) ?? pool.revision];
  const had = (role: string) => claim.marks[role] || revisions.some((revision) => revision[role]);
  const mayLoseRole = ['data', 'manager'].some((role) => had(role) && targets.some((target) => !target[role]));
  if (move && claim.local && pool.replacesLocalVolumes) return;
  if (request || mayLoseRole || claim.storageClass !== (storageClass ?? claim.storageClass)) return;
  demand(wasLowered(world, claim, bytes), 'only an edit shrinks', () => `the claim of ${claim.node} is given up`);
  world.reached.add('an edit of diskSize shrank a claim');
}

export function checkClaimStep(world: World, step: Step, desired: Desired, record: ClusterRecord) {
  if (step.kind === 'deleteClaim') checkReplacement(world, desired, record);
  if (step.kind !== 'resizeClaim') return;
  const claim = world.api.claims.get(step.node);
  const asked = step.bytes >= claim.bytes || wasLowered(world, claim, step.bytes);
  demand(asked, 'only an edit shrinks', () => `the request of ${step.node} is lowered to ${step.bytes}`);
}

import { omit } from 'es-toolkit';
import { waiting } from '../../reason.ts';
import type { ObservedSet, RevisionInfo } from '../model.ts';
import { forEach, NEEDS_FRESH, type PlanState, type Pool, type StageResult } from '../state.ts';
import { seen, type Step } from '../steps.ts';
import { isOutdated, sameSpec, storedRevision } from './nodes.ts';
import { templateFor } from './roles.ts';
import { highestOn, isOlder, mayChangeTemplate } from './versions.ts';
import { sameShape } from './volumes.ts';

export const awaitSetController = (what: string, pool: string) => ({
  reasons: [waiting('TemplatePending', `Waiting for Kubernetes to take up the new ${what} of pool ${pool}.`)],
});

export const setTemplate = (set: ObservedSet, { id }: RevisionInfo, replicas = set.replicas): Step => ({
  kind: 'applySet',
  pool: set.pool,
  revision: id,
  replicas,
  claim: set.claim,
  seen: seen(set),
});

const withoutPool = ({ record }: PlanState, { name }: Pool) => ({ good: omit(record.good, [name]) });

function createSet(state: PlanState, pool: Pool): StageResult {
  const { observed, record, pools } = state;
  const replicas = Math.max(pool.nodes.length, pool.wanted);
  if (replicas === 0 && (!pool.spec || !record.uuid)) {
    if (!pool.good) return {};
    return observed.fresh ? { record: withoutPool(state, pool) } : NEEDS_FRESH;
  }
  // Where pods run without their StatefulSet, it comes back on their version unless they are next to be upgraded.
  const running = pool.nodes
    .map((node) => storedRevision(state, node))
    .find((info) => info && info.version !== pool.target?.version && !isOlder(info.version, highestOn(pool.nodes)));
  const upgraded = pool.nodes.some(({ pod, claim }) =>
    [pod?.revision.version, claim?.marks.version].includes(pool.target?.version),
  );
  const revision = running && !upgraded && !mayChangeTemplate(pool, pools) ? running : templateFor(state, pool);
  if (!revision) return {};
  if (!observed.fresh) return NEEDS_FRESH;
  const claim =
    revision.volume === 'claim' ? (pool.spec?.claim ?? pool.nodes.find((node) => node.claim)?.claim) : undefined;
  const shape = claim && { bytes: claim.bytes, storageClass: claim.storageClass, accessModes: claim.accessModes };
  return { steps: [{ kind: 'applySet', pool: pool.name, revision: revision.id, replicas, claim: shape }] };
}

function updateSet(state: PlanState, pool: Pool, set: ObservedSet): StageResult {
  const { observed, observation, pools } = state;
  const { name, spec, nodes } = pool;
  const replicas = Math.max(nodes.length, pool.wanted);
  const deleteSet: Step = { kind: 'deleteSet', pool: name, seen: seen(set) };
  const scaleSet: Step = { kind: 'scaleSet', pool: name, replicas, seen: seen(set) };

  if (!spec && replicas === 0) return { record: withoutPool(state, pool), steps: [deleteSet] };
  if (set.sleeping !== undefined) return { steps: [scaleSet] };
  // A claim template cannot be edited. The next reconcile creates the StatefulSet again, and it adopts the same pods.
  // While a new one is still adopting them, Kubernetes might delete a pod together with it.
  if (spec?.claim && set.claim && !sameShape(spec.claim, set.claim))
    return set.acknowledged ? { steps: [deleteSet] } : awaitSetController('StatefulSet', name);

  // A template changes when a pod is about to be made from it, or when no pod is left to restart for it.
  // Without a manager no permit comes, and the user may have to delete pods by hand.
  const needsManager = observation?.state === 'no-manager' && !!pool.target?.manager && !set.revision.manager;
  const due = replicas > nodes.length || nodes.some(({ pod }) => !pod) || !nodes.some(isOutdated) || needsManager;
  const target = templateFor(state, pool);
  // Another rendering of the template's own spec is for whichever pod is made next.
  const changes = target && target.id !== set.revision.id && (due || sameSpec(target, set.revision));
  if (!changes || !mayChangeTemplate(pool, pools)) return replicas > set.replicas ? { steps: [scaleSet] } : {};
  // The cache may not show yet that the later version has started.
  if (isOlder(target.version, set.revision.version) && !observed.fresh) return NEEDS_FRESH;
  return { steps: [setTemplate(set, target, replicas)] };
}

/** Creates, grows and wakes pools, all at once. Nothing here takes a node away. */
export const sizePools = (given: PlanState) =>
  forEach(given, given.pools, (state, pool) => {
    const { disruption } = state.record;
    // A pool must not regrow onto a claim that is being deleted, nor change under a permit.
    const hasPermit = disruption?.pool === pool.name && disruption.stage !== 'Preparing';
    if (!pool.set) return hasPermit && disruption.action === 'Remove' ? {} : createSet(state, pool);
    return pool.set.deleting || hasPermit ? {} : updateSet(state, pool, pool.set);
  });

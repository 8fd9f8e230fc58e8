import { difference, intersection, uniq } from 'es-toolkit';
import { AWARENESS } from '../../contracts/cluster-state.ts';
import { digest } from '../../digest.ts';
import { listed, type Reason, waiting } from '../../reason.ts';
import type { Desired, RevisionInfo } from '../model.ts';
import type { PlanState } from '../state.ts';
import { nodesOf } from './nodes.ts';

const awarenessOf = (revision?: RevisionInfo) => revision?.awareness ?? [];

/** The attributes that running managers insist on, by whether every data node has them and is to keep them. */
function attributesOf({ desired, observed, record, pools }: PlanState) {
  const enforced = uniq(observed.pods.flatMap(({ revision }) => (revision.manager ? awarenessOf(revision) : [])));
  if (enforced.length === 0) return { kept: [], dropped: [] };
  // While the spec cannot be rendered, what was switched off stays so.
  const overridden = record.settings.includes(AWARENESS) && !(AWARENESS in desired.clusterSettings);
  const unchanged = overridden ? [] : enforced;
  const wanted = desired.pools.flatMap(({ revision }) => (revision ? awarenessOf(revision) : unchanged));
  const lacking = nodesOf(pools).flatMap(({ pod, pool }) =>
    pod?.revision.data ? difference(awarenessOf(pool.spec?.revision), awarenessOf(pod.revision)) : [],
  );
  const kept = difference(intersection(enforced, wanted), lacking);
  return { kept, dropped: difference(enforced, kept) };
}

/**
 * The cluster settings to apply. A manager gives no shard to a node that lacks one of its attributes, so a cluster
 * setting overrides the managers' files for as long as a rollout leaves the two at odds.
 */
export function clusterSettingsOf(state: PlanState): Desired['clusterSettings'] {
  const { kept, dropped } = attributesOf(state);
  const { clusterSettings } = state.desired;
  return dropped.length > 0 ? { ...clusterSettings, [AWARENESS]: kept.join() } : clusterSettings;
}

export function awarenessInForce(state: PlanState): Reason | undefined {
  const { dropped } = attributesOf(state);
  return dropped.length > 0 && state.record.applied.settings !== digest(clusterSettingsOf(state))
    ? waiting('AwarenessChanging', `Switching off awareness of ${listed(dropped)} while nodes differ in it.`)
    : undefined;
}

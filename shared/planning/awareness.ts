import { difference, intersection, uniq } from 'es-toolkit';
import { digest } from '../digest.ts';
import { listed, waiting, type Reason } from '../reason.ts';
import type { Desired } from './model.ts';
import type { Round } from './round.ts';
import type { Pool } from './survey.ts';

export const AWARENESS = 'cluster.routing.allocation.awareness.attributes';

/** The attributes that running managers insist on, by whether the nodes are to keep them. */
function attributesOf({ observed }: Round, pools: Pool[]) {
  const enforced = uniq(observed.pods.flatMap(({ revision }) => (revision.manager && revision.awareness) || []));
  const wanted = pools.flatMap(({ spec, target }) => (spec ? (target ? (target.awareness ?? []) : enforced) : []));
  return { kept: intersection(enforced, wanted), dropped: difference(enforced, wanted) };
}

/**
 * The cluster settings to apply. Managers restart last, and until then would give no shard to a node that has come
 * back without an attribute, so a cluster setting overrides their files meanwhile.
 */
export function clusterSettingsOf(round: Round, pools: Pool[]): Desired['clusterSettings'] {
  const { kept, dropped } = attributesOf(round, pools);
  const { clusterSettings } = round.desired;
  return dropped.length > 0 ? { ...clusterSettings, [AWARENESS]: kept.join() } : clusterSettings;
}

export function awarenessInForce(round: Round, pools: Pool[]): Reason | undefined {
  const { dropped } = attributesOf(round, pools);
  return dropped.length > 0 && round.record.applied.settings !== digest(clusterSettingsOf(round, pools))
    ? waiting('AwarenessEnding', `Switching off awareness of ${listed(dropped)} before any node loses the attribute.`)
    : undefined;
}

import type { Reason } from '../../reason.ts';
import type { Disruption } from '../record.ts';
import type { Node } from '../survey.ts';

export type Target = Disruption['nodes'][number];

/** A disruption that a user has asked for: the head of the cluster's queue. */
export interface Request {
  key: string;
  action: 'Restart' | 'Replace' | 'Drill';
  /** Each field that is set narrows it. `pick` takes a single node. */
  scope: { pool?: string; node?: string; zone?: string; pick?: 'DataNode' | 'ElectedManager' };
  /** Reasons for waiting that the requester has set aside. */
  waived: string[];
  /** From an earlier report. A node is done once it no longer has this pod or, for `Replace`, this volume. */
  targets?: Target[];
}

/** What has become of the request in this round. */
export interface RequestReport {
  /** The end of a drill that took place is told by its `measure` errand. */
  state: 'queued' | 'running' | 'done' | 'failed';
  reason: Reason;
  /** To be stored, and given back with the request. Nothing is disrupted before that. */
  targets?: Target[];
  done?: number;
  job?: string;
}

/** The lane of the errand that measures a drill, under the request's key. */
export const DRILL_LANE = 'Drill';

export const targetOf = ({ name, pod, claim, host }: Node): Target => ({
  name,
  podUid: pod?.uid,
  claimUid: claim?.uid,
  ...(host && { firstPodUid: host.firstPodUid }),
});

/** Whether the node still has what the request is to take from it. */
export function isStillToGo({ action, targets }: Request, { name, pod, claim, host }: Node) {
  const target = targets?.find((candidate) => candidate.name === name);
  if (action === 'Replace' && target?.claimUid) return claim?.uid === target.claimUid;
  if (action === 'Replace' && target?.firstPodUid) return host?.firstPodUid === target.firstPodUid;
  return !!pod && pod.uid === target?.podUid;
}

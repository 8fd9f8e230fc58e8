import type { Reason } from '../../reason.ts';
import type { DisruptionRequest, Target } from '../disruption-request.ts';
import type { Node } from '../state.ts';

/** What has become of the request. */
export interface RequestReport {
  /** The end of a drill that took place comes from its `measure` Job. */
  state: 'queued' | 'running' | 'done' | 'failed';
  reason: Reason;
  /** The controller saves them and gives them back with the request. No node is stopped before that. */
  targets?: Target[];
  done?: number;
  job?: string;
}

export const targetOf = ({ name, pod, claim, host }: Node): Target => ({
  name,
  podUid: pod?.uid,
  claimUid: claim?.uid,
  ...(host && { firstPodUid: host.firstPodUid }),
});

/** Whether the node still has what the request is to take from it. */
export function isStillPending({ action, targets }: DisruptionRequest, { name, pod, claim, host }: Node) {
  const target = targets?.find((candidate) => candidate.name === name);
  if (action === 'Replace' && target?.claimUid) return claim?.uid === target.claimUid;
  if (action === 'Replace' && target?.firstPodUid) return host?.firstPodUid === target.firstPodUid;
  return !!pod && pod.uid === target?.podUid;
}

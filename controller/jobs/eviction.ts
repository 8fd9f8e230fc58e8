/** Tells a Job whose pod Kubernetes has evicted or preempted from one that has failed. */
import type { Job, Pod } from '../../shared/kubernetes/kinds.ts';
import { conditionOf } from '../workloads/read/pod-problems.ts';

const DISRUPTED = 'DisruptionTarget';

/**
 * An evicted pod is gone within seconds, and this rule leaves the cause in the Job's status. It does not say `Ignore`,
 * because Kubernetes would then start a second pod beside the planner's next Job.
 */
export const RECORD_EVICTION = {
  rules: [{ action: 'FailJob', onPodConditions: [{ type: DISRUPTED, status: 'True' }] }],
};

/** The pod shows it first. */
export const wasEvicted = ({ status }: Job, pod?: Pod) =>
  (!!pod && conditionOf(pod, DISRUPTED)?.status === 'True') ||
  !!status?.conditions?.some(({ reason, status }) => status === 'True' && reason === 'PodFailurePolicy');

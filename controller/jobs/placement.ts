/** Keeps Jobs off the Kubernetes nodes that have stopped renewing their Leases, which the scheduler still takes for ready. */
import { splitNames } from '../../shared/contracts/cluster-state.ts';
import type { Manifest } from '../../shared/kubernetes/api.ts';
import type { Job, Pod } from '../../shared/kubernetes/kinds.ts';
import { annotations, labels } from '../../shared/names.ts';
import type { Context } from '../runtime/context.ts';
import { statusesOf } from '../workloads/read/pod-problems.ts';

/** It bounds the size of a pod when a whole zone fails. */
const MOST_AVOIDED = 100;

const silentNodes = ({ nodeLeases }: Pick<Context, 'nodeLeases'>) => nodeLeases?.silent() ?? [];

/** The scheduler may overrule a preference, so the affinity is required. It narrows each of the user's own terms. */
export function avoidingSilentNodes(context: Pick<Context, 'nodeLeases'>, job: Manifest<Job>): Manifest<Job> {
  const avoided = silentNodes(context).slice(0, MOST_AVOIDED);
  const { metadata, spec } = job;
  if (avoided.length === 0 || !spec?.template.spec) return job;
  const { affinity } = spec.template.spec;
  // Kubernetes accepts one name in each requirement.
  const fields = avoided.map((name) => ({ key: 'metadata.name', operator: 'NotIn', values: [name] }));
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}];
  const nodeSelectorTerms = terms.map((term) => ({ ...term, matchFields: [...(term.matchFields ?? []), ...fields] }));
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  const pod = { ...spec.template.spec, affinity: { ...affinity, nodeAffinity } };
  return {
    metadata: { ...metadata, annotations: { ...metadata.annotations, [annotations.avoidedNodes]: avoided.join(',') } },
    spec: { ...spec, template: { ...spec.template, spec: pod } },
  };
}

/**
 * Whether another Job should take this one's place because of where its pod is. A worker that has begun may only have
 * lost its kubelet, so it is left until Kubernetes gives the node up. An observer's report is worth nothing without it.
 */
export function isMisplaced(context: Pick<Context, 'nodeLeases'>, job: Job | undefined, pod: Pod) {
  const silent = silentNodes(context);
  const host = pod.spec?.nodeName;
  // The node that has returned may be the only one that fits.
  if (!host)
    return splitNames(job?.metadata?.annotations?.[annotations.avoidedNodes]).some((name) => !silent.includes(name));
  const hasBegun = statusesOf(pod).some(({ state }) => state?.running);
  return silent.includes(host) && (!hasBegun || pod.metadata?.labels?.[labels.operation] === 'observe');
}

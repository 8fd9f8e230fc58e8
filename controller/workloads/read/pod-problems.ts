import type { Kubernetes, Stored } from '../../../shared/kubernetes/api.ts';
import type { Pod } from '../../../shared/kubernetes/kinds.ts';
import { stalled, waiting, type Reason } from '../../../shared/reason.ts';
import { dataVolumeIn } from '../../runtime/trim.ts';
import { crashCause } from '../render/reports.ts';
import { ageOf, latestEvent } from './events.ts';

/** Every new pod is unschedulable or unmounted for a moment, so problems are reported only after this long. */
export const GRACE_MS = 10_000;

/** An autoscaler needs minutes for a new machine, and a GitOps tool fails its sync as soon as it sees `Stalled`. */
const SCHEDULED_WITHIN_MS = 600_000;

/** The exit code of a node that has stopped cleanly. */
const AFTER_SIGTERM = 143;

const CANNOT_PULL = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];
const CANNOT_CREATE = ['CreateContainerConfigError', 'CreateContainerError'];

export const conditionOf = (pod: Pod, type: string) =>
  pod.status?.conditions?.find((condition) => condition.type === type);

export const statusesOf = ({ status }: Pod) => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

export const containerOf = (pod: Pod, name: string) => statusesOf(pod).find((container) => container.name === name);

/** The container that has failed, restarted and failed again. A single crash is not reported. */
export const crashLoopOf = (pod: Pod) =>
  statusesOf(pod).find(({ ready, restartCount, state }) => {
    const exitCode = state?.terminated?.exitCode;
    const wasStopped = pod.metadata?.deletionTimestamp && exitCode === AFTER_SIGTERM;
    return !ready && restartCount > 0 && !wasStopped && (exitCode ?? state?.waiting?.reason === 'CrashLoopBackOff');
  });

/** The pod's kubelet has stopped reporting: the node controller has marked the pod unready, or deletion is overdue. */
export const isOnDeadNode = (pod: Stored<Pod>, now: number) =>
  Date.parse(pod.metadata.deletionTimestamp ?? '') + GRACE_MS < now ||
  (conditionOf(pod, 'Ready')?.status === 'False' &&
    conditionOf(pod, 'ContainersReady')?.status === 'True' &&
    !pod.spec?.readinessGates);

/** Why the pod does not run, in Kubernetes' own words, as far as its status tells. */
export function podProblemOf(pod: Stored<Pod>, now: number): Reason | undefined {
  const { name } = pod.metadata;
  if (isOnDeadNode(pod, now)) {
    const advice =
      'If that machine is off for good, delete the Node or taint it node.kubernetes.io/out-of-service:NoExecute, and the pod moves.';
    return stalled('KubernetesNodeLost', `Pod ${name} is on ${pod.spec?.nodeName}, which does not answer. ${advice}`);
  }
  const scheduling = conditionOf(pod, 'PodScheduled');
  if (scheduling?.status === 'False' && ageOf(pod, now) > GRACE_MS) {
    const say = ageOf(pod, now) > SCHEDULED_WITHIN_MS ? stalled : waiting;
    return say('Unschedulable', `Pod ${name} cannot be scheduled: ${scheduling.message}`);
  }
  const looping = crashLoopOf(pod);
  if (looping) {
    const { message, reason, exitCode } = looping.state?.terminated ?? looping.lastState?.terminated ?? {};
    const cause = message && reason !== 'OOMKilled' ? crashCause(message) : `${reason}, exit code ${exitCode}`;
    return stalled('CrashLoop', `Container ${looping.name} of pod ${name} keeps failing: ${cause}`);
  }
  for (const { image, state } of statusesOf(pod)) {
    const { reason = '', message = reason } = state?.waiting ?? {};
    if (CANNOT_PULL.includes(reason))
      return stalled('ImagePullFailed', `Pod ${name} cannot pull image ${image}: ${message}`);
    if (CANNOT_CREATE.includes(reason)) return stalled('ContainerNotCreated', `Pod ${name} cannot start: ${message}`);
  }
  return undefined;
}

/** Finds an injected init container, such as Velero's `restore-wait`, that mounts the data volume and is not done. */
export const restorerOf = (pod: Pod, declared: string[]) =>
  pod.spec?.initContainers?.find(
    ({ name, volumeMounts, restartPolicy }) =>
      !declared.includes(name) &&
      !restartPolicy &&
      volumeMounts?.some((mount) => mount.name === dataVolumeIn(pod)) &&
      containerOf(pod, name)?.state?.terminated?.exitCode !== 0,
  )?.name;

/** Why a scheduled pod has started no container. Kubernetes reports that only in an Event. */
export async function mountProblemOf(kubernetes: Kubernetes, pod: Stored<Pod>, now: number) {
  const started = statusesOf(pod).some(({ state, restartCount }) => restartCount > 0 || !state?.waiting);
  if (started || !pod.spec?.nodeName || ageOf(pod, now) <= GRACE_MS) return undefined;
  const event = await latestEvent(kubernetes, pod, 'Warning');
  return event && event.reason !== 'FailedScheduling'
    ? waiting('PodNotStarted', `Pod ${pod.metadata.name} has not started: ${event.message}`)
    : undefined;
}

import type { Kubernetes, Stored } from '../../../shared/kubernetes/api.ts';
import type { Event, Pod } from '../../../shared/kubernetes/kinds.ts';
import { agreeing, listed, shortened } from '../../../shared/reason.ts';
import { latestEvent } from './events.ts';
import { conditionOf, GRACE_MS, statusesOf } from './pod-problems.ts';

const MAX_QUOTED = 300;

/** Once a container has passed its startup probe, the Events of that probe are out of date. */
const isProbeOf = (name: string, hasStarted: boolean) => (event: Event) =>
  event.reason === 'Unhealthy' &&
  !!event.involvedObject.fieldPath?.endsWith(`{${name}}`) &&
  !!event.message?.startsWith(hasStarted ? 'Readiness probe' : 'Startup probe');

/** Why a pod whose node runs is not ready. Kubernetes gives a probe's output only in an Event. */
export async function unreadyCauseOf(kubernetes: Kubernetes, pod: Stored<Pod>, now: number) {
  const readiness = conditionOf(pod, 'Ready');
  if (now - Date.parse(readiness?.lastTransitionTime ?? '') < GRACE_MS) return undefined;
  const { name } = pod.metadata;
  const unready = statusesOf(pod).filter(({ ready, state }) => !ready && state?.running);
  const [first] = unready;
  // A readiness gate is named in the condition.
  if (!first) return readiness?.message && `Kubernetes says of pod ${name}: ${readiness.message}`;

  const names = listed(unready.map((container) => container.name));
  const fact = `In pod ${name}, ${agreeing(unready.length, 'container')} ${names} ${agreeing(unready.length, 'is', 'are')} not ready`;
  const event = await latestEvent(kubernetes, pod, 'Warning', isProbeOf(first.name, first.started !== false));
  return event?.message ? `${fact}: ${shortened(event.message.trim(), MAX_QUOTED)}` : `${fact}.`;
}

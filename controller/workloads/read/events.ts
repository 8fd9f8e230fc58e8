import { maxBy } from 'es-toolkit';
import type { Kubernetes, Resource, Stored } from '../../../shared/kubernetes/api.ts';
import { events, type Event } from '../../../shared/kubernetes/kinds.ts';

const timeOf = (event: Stored<Event>) =>
  Date.parse(
    event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp,
  );

/** Kubernetes says only in an Event why it cannot create a pod, bind a claim or mount a volume. */
export async function latestEvent(
  kubernetes: Kubernetes,
  { metadata }: Stored<Resource>,
  type?: 'Warning',
  isWanted: (event: Event) => boolean = () => true,
) {
  const fieldSelector = `involvedObject.uid=${metadata.uid}${type ? `,type=${type}` : ''}`;
  const found = await kubernetes.list(events, metadata.namespace, { fieldSelector });
  // Event times are whole seconds. Of two Events in the same second, the warning is the more useful.
  return maxBy(found.filter(isWanted), (event) => timeOf(event) + Number(event.type === 'Warning'));
}

export const ageOf = ({ metadata }: Stored<Resource>, now: number) => now - Date.parse(metadata.creationTimestamp);

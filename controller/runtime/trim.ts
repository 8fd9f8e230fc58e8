import { omit, pick } from 'es-toolkit';
import type { Kind, Resource, Stored } from '../../shared/kubernetes/api.ts';
import { jobs, pods, statefulSets } from '../../shared/kubernetes/kinds.ts';
import type { Container, Job, Pod, StatefulSet } from '../../shared/kubernetes/kinds.ts';
import { claimName, DATA_VOLUME, ZONE_LABEL_VARIABLE } from '../../shared/names.ts';

type Status = NonNullable<Pod['status']>;

const trimStatuses = (containers: Status['containerStatuses']) =>
  containers?.map((container) => ({
    ...pick(container, ['name', 'image', 'ready', 'started', 'restartCount', 'state', 'lastState']),
    imageID: '',
  }));

/** A StatefulSet names the pod's volume after its claim template, which a pool may call something other than `data`. */
export const dataVolumeIn = ({ metadata, spec }: Pod) =>
  spec?.volumes?.find(
    ({ name, persistentVolumeClaim: claim }) => claim?.claimName === claimName(metadata?.name ?? '', name),
  )?.name ?? DATA_VOLUME;

/** Keeps an init container only if it waits for the pod's zone or mounts the data volume. */
function trimInitContainer({ name, restartPolicy, ...container }: Container, dataVolume: string): Container[] {
  const env = container.env?.filter((variable) => variable.name === ZONE_LABEL_VARIABLE) ?? [];
  const volumeMounts = (container.volumeMounts ?? []).flatMap((mount) =>
    mount.name === dataVolume ? { ...mount, name: DATA_VOLUME } : [],
  );
  return env.length + volumeMounts.length > 0 ? [{ name, restartPolicy, env, volumeMounts }] : [];
}

const trimPod = ({ spec, status, ...pod }: Pod): Pod => ({
  ...pod,
  spec: spec && {
    ...pick(spec, ['nodeName', 'activeDeadlineSeconds', 'readinessGates', 'schedulingGates']),
    containers: [],
    initContainers: spec.initContainers?.flatMap((one) => trimInitContainer(one, dataVolumeIn({ ...pod, spec }))),
  },
  status: status && {
    ...pick(status, ['phase', 'message', 'podIP', 'startTime', 'conditions']),
    containerStatuses: trimStatuses(status.containerStatuses),
    initContainerStatuses: trimStatuses(status.initContainerStatuses),
  },
});

const trimJob = (job: Job): Job => omit(job, ['spec']);

const trimSet = ({ spec, ...set }: StatefulSet): StatefulSet => ({
  ...set,
  spec: spec && { ...spec, template: { metadata: spec.template.metadata } },
});

const TRIMMERS = new Map<Kind<Resource>, (object: Resource) => Resource>([
  [pods, trimPod],
  [jobs, trimJob],
  [statefulSets, trimSet],
]);

/**
 * Trims an object for the cache. Pod specs would take most of the controller's memory, and it reads little of them.
 * So never compare a cached pod, Job or StatefulSet with `ensure`, and never write one back.
 */
export function trim(kind: Kind<Resource>, object: Stored<Resource>): Stored<Resource> {
  return { ...(TRIMMERS.get(kind)?.(object) ?? object), metadata: omit(object.metadata, ['managedFields']) };
}

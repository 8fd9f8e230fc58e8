import type { RecordedJob } from '../../shared/api/cluster/record.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import type { WorkerSettings } from '../../shared/api/cluster/worker-spec.ts';
import { type Connection, OBSERVER_PORT } from '../../shared/contracts/jobs/protocol.ts';
import type { Manifest } from '../../shared/kubernetes/api.ts';
import type { Job } from '../../shared/kubernetes/kinds.ts';
import { labels, OBJECTS_DIRECTORY, objectsSecretName, WORKER_CONTAINER, workerName } from '../../shared/names.ts';
import type { Config } from '../runtime/config.ts';
import { ownedMetadata, withoutOurs } from '../runtime/metadata.ts';
import type { WorkerSecurity } from '../security/identity.ts';
import { RECORD_EVICTION } from './eviction.ts';

/** Everything that is the same for all of a cluster's Jobs. */
export interface Worker {
  settings: WorkerSettings;
  security: WorkerSecurity;
  connection: Connection;
  log: Config['log'];
  /** See the request's field of this name. It is no part of the Jobs' digest. */
  podUids?: Record<string, string>;
}

/** Later layers win field by field; labels and annotations add up. */
export const layerSettings = (...layers: (WorkerSettings | undefined)[]): WorkerSettings =>
  layers.reduce<WorkerSettings>(
    (below, layer) => ({
      ...below,
      ...layer,
      labels: { ...below.labels, ...layer?.labels },
      annotations: { ...below.annotations, ...layer?.annotations },
    }),
    {},
  );

export const jobMetadata = (cluster: Cluster, { name, operation }: RecordedJob) =>
  ownedMetadata(cluster, name, { [labels.operation]: operation });

const sampledRecently = { httpGet: { path: '/readyz', port: OBSERVER_PORT }, timeoutSeconds: 5 };

const observerProbes = {
  readinessProbe: { ...sampledRecently, periodSeconds: 2, failureThreshold: 2 },
  livenessProbe: { ...sampledRecently, periodSeconds: 20, failureThreshold: 6 },
};

/** Only the Job that needs the users' passwords gets them. */
const withObjects = (cluster: Cluster, { volumes, mounts }: WorkerSecurity): WorkerSecurity => ({
  volumes: [...volumes, { name: 'order', secret: { secretName: objectsSecretName(cluster.name) } }],
  mounts: [...mounts, { name: 'order', mountPath: OBJECTS_DIRECTORY, readOnly: true }],
});

export function renderJob(cluster: Cluster, job: RecordedJob, { settings, security, log }: Worker): Manifest<Job> {
  const metadata = jobMetadata(cluster, job);
  const common = { labels: { ...withoutOurs(settings.labels), ...metadata.labels }, annotations: settings.annotations };
  const { volumes, mounts } = job.operation === 'objects' ? withObjects(cluster, security) : security;
  const container = {
    name: WORKER_CONTAINER,
    image: settings.image,
    imagePullPolicy: settings.imagePullPolicy,
    args: [
      '--namespace',
      cluster.namespace,
      '--request',
      job.name,
      '--log-format',
      log.format,
      '--log-level',
      log.level,
    ],
    resources: settings.resources,
    volumeMounts: mounts,
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    ...(job.operation === 'observe' && observerProbes),
  };
  return {
    metadata: { ...metadata, ...common },
    spec: {
      // The planner retries, sooner than Kubernetes would and never beside a worker that still runs.
      backoffLimit: 0,
      podFailurePolicy: RECORD_EVICTION,
      template: {
        metadata: common,
        spec: {
          restartPolicy: 'Never',
          serviceAccountName: workerName(cluster.name),
          automountServiceAccountToken: true,
          enableServiceLinks: false,
          terminationGracePeriodSeconds: 5,
          securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
          containers: [container],
          volumes,
          imagePullSecrets: settings.imagePullSecrets,
          nodeSelector: settings.nodeSelector,
          tolerations: settings.tolerations,
          affinity: settings.affinity,
          priorityClassName: settings.priorityClassName,
        },
      },
    },
  };
}

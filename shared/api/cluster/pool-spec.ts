import type * as k8s from '@kubernetes/client-node';
import * as z from 'zod';
import { MAX_SECONDS } from '../duration.ts';
import { absolutePath, dnsLabel, embedded, labelMap, placementFields, resources, stringMap, text } from '../fields.ts';
import { holdsNames, nameOf } from '../references.ts';
import { nodeSettings } from '../settings.ts';
import { atMostOneOf, validations } from '../validation.ts';
import { autoscalingSpec } from './autoscaling.ts';

export const MAX_REPLICAS = 200;

const role = z.enum([
  'cluster_manager',
  'master',
  'data',
  'ingest',
  'ml',
  'remote_cluster_client',
  'search',
  'transform',
  'warm',
]);

/** Sorts the roles, removes duplicates, and replaces `master` with `cluster_manager`. */
const roles = z
  .array(role)
  .max(16)
  .transform((names): string[] =>
    [...new Set(names.map((name) => (name === 'master' ? 'cluster_manager' : name)))].sort(),
  );

/**
 * A size with a digit other than zero. A CEL rule cannot say this: before Kubernetes 1.34, the estimate of its cost
 * ignores the length limit of a field that is an integer or a string, and the API server refuses the CRD.
 */
const SIZE_ABOVE_ZERO = /^(0*[1-9][0-9]*(\.[0-9]+)?|0+\.0*[1-9][0-9]*)([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$/;

/** No node fits on less than a mebibyte, so a smaller number without a unit means gibibytes. */
const diskSize = z
  .union([z.string().max(32).regex(SIZE_ABOVE_ZERO), z.int().min(1)])
  .transform((size) => (Number(size) < 2 ** 20 ? `${size}Gi` : String(size)));

const KEEPS_NAME =
  "cannot change: the pool's nodes would start on new, empty claims. Before an adoption has begun, delete the resource and apply it again";

const persistence = z
  .object({
    pvc: z
      .object({
        name: dnsLabel
          .meta(validations({ rule: 'self == oldSelf', message: KEEPS_NAME }))
          .optional()
          .describe(
            "The name of the claim template, with which each claim's name begins. Default: data. It cannot change.",
          ),
        storageClass: text
          .meta(nameOf('StorageClass'))
          .optional()
          .describe("The StorageClass. Default: the Kubernetes cluster's own."),
        accessModes: z
          .array(z.enum(['ReadWriteOnce', 'ReadWriteOncePod', 'ReadWriteMany']))
          .min(1)
          .optional()
          .describe('Default: ReadWriteOnce.'),
        labels: labelMap.optional().describe('Extra labels for new claims.'),
        annotations: stringMap.optional().describe('Extra annotations for new claims.'),
      })
      .optional()
      .describe('A PersistentVolumeClaim for each node.'),
    emptyDir: embedded<k8s.V1EmptyDirVolumeSource>().optional().describe('Data lives only as long as its pod.'),
    hostPath: z
      .object({
        path: absolutePath.describe('Each pod gets a sub-directory of this one.'),
        type: z.string().optional().describe('As in a hostPath volume.'),
      })
      .optional()
      .describe("A directory of the Kubernetes node, writable by the pod's user."),
    replaceLocalVolumes: z
      .boolean()
      .optional()
      .describe('Let the operator replace a local claim or a hostPath whose machine is marked for removal or deleted.'),
  })
  .meta(validations(atMostOneOf('pvc', 'emptyDir', 'hostPath')));

const podCount = z.union([z.string().regex(/^(100|[0-9]{1,2})%$/), z.int().min(0)]);

const pdb = z
  .object({
    enable: z.boolean().optional().describe("Take this pool's pods out of the cluster's budget and into this one."),
    minAvailable: podCount.optional().describe('Pods that must stay, as a number or a percentage.'),
    maxUnavailable: podCount.optional().describe('Pods that may be evicted, as a number or a percentage. Default: 1.'),
  })
  .meta(validations(atMostOneOf('minAvailable', 'maxUnavailable')));

const count = (description: string) =>
  z.int().min(0).meta(MAX_SECONDS).optional().describe(`${description} 0 keeps the default.`);

const timing = z.object({
  initialDelaySeconds: count('Seconds before the first check.'),
  periodSeconds: count('Seconds between checks.'),
  timeoutSeconds: count('Seconds that a check may take.'),
  failureThreshold: count('Failures in a row that fail the probe.'),
  successThreshold: z.int().min(0).max(1).optional().describe('Kubernetes allows only 1 for this probe.'),
});

const command = z.array(text).optional().describe('A command to run in place of the default check.');

const probes = z.object({
  startup: timing.extend({ command }).optional().describe('Passes once the node listens for HTTP.'),
  liveness: timing.optional().describe('Passes while the node listens for transport connections.'),
  readiness: timing
    .extend({ command, successThreshold: count('Successes in a row that pass the probe.') })
    .optional()
    .describe('Passes while the node itself answers requests.'),
});

const variable = z.object({
  name: z.string().min(1).describe('The name of the variable.'),
  value: text.optional().describe('Its value.'),
  valueFrom: embedded<k8s.V1EnvVarSource>()
    .meta(holdsNames({ Secret: ['secretKeyRef/name'], ConfigMap: ['configMapKeyRef/name'] }))
    .optional()
    .describe('Where to read its value, as in a container.'),
});

const containers = z
  .array(
    z.looseObject({ name: dnsLabel.describe('The name of the container.') }) as unknown as ReturnType<
      typeof embedded<k8s.V1Container>
    >,
  )
  .meta(
    holdsNames({
      Secret: ['env/valueFrom/secretKeyRef/name', 'envFrom/secretRef/name'],
      ConfigMap: ['env/valueFrom/configMapKeyRef/name', 'envFrom/configMapRef/name'],
    }),
  );

const replicas = z.int().min(0).max(MAX_REPLICAS);

export const poolSpec = z
  .object({
    component: dnsLabel.describe("The pool's name. Its StatefulSet is <cluster>-<component>."),
    replicas: replicas.describe('The number of nodes. With autoscaling, the number that a new pool starts with.'),
    roles: roles.describe('Node roles. An empty list makes coordinating-only nodes; master means cluster_manager.'),
    resources: resources.optional().describe('CPU and memory of each node.'),
    jvm: z
      .string()
      .optional()
      .describe(
        'JVM options. Unless you give -Xms or -Xmx, the heap is half the memory request, or else of the limit, or else 512m.',
      ),
    diskSize: diskSize
      .prefault('30Gi')
      .describe('The size of each claim, above zero. A bare number below 1048576 counts GiB.'),
    autoscaling: autoscalingSpec(replicas, diskSize)
      .optional()
      .describe('Let the load decide the size of this data pool.'),
    persistence: persistence.optional().describe('Where nodes keep their data. Default: a claim for each node.'),
    additionalConfig: nodeSettings.optional().describe('Settings for opensearch.yml, over those of general.'),
    env: z.array(variable).optional().describe('Environment variables of the node.'),
    ...placementFields,
    topologySpreadConstraints: z
      .array(embedded<k8s.V1TopologySpreadConstraint>())
      .optional()
      .describe('As in a pod. They replace the constraint that zoneAwareness adds.'),
    pdb: pdb.optional().describe("The pool's own PodDisruptionBudget."),
    probes: probes.optional().describe('Changes to the probes of the node.'),
    initContainers: containers.optional().describe("Containers that run before the operator's own init container."),
    sidecarContainers: containers.optional().describe('Containers that run beside the node.'),
  })
  .meta(
    validations(
      {
        rule: "!has(self.autoscaling) || 'data' in self.roles",
        message: 'needs the role data',
        fieldPath: '.autoscaling',
      },
      {
        rule: 'self.?persistence.?pvc.?name.hasValue() == oldSelf.?persistence.?pvc.?name.hasValue()',
        message: KEEPS_NAME,
        fieldPath: '.persistence.pvc.name',
      },
    ),
  );
